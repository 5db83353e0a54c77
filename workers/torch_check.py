"""Says what torch this Python has: torch_check.py describe QUESTION ANSWER.

Importing torch takes seconds, so that is done only for what its files cannot tell.
"""

from __future__ import annotations

import ctypes
import gc
import json
import os
import platform
import runpy
import sys
import sysconfig
from importlib.util import find_spec
from pathlib import Path
from typing import Any


def packages() -> set[str]:
    if sys.version_info < (3, 8):  # which has no importlib.metadata
        found = [each.stem for folder in sys.path for each in Path(folder).glob("*.*-info")]
        return {"==".join(name.split("-")[:2]) for name in found}
    from importlib import metadata

    return {f"{each.metadata['Name']}=={each.version}" for each in metadata.distributions()}


def from_files() -> dict[str, Any]:
    spec = find_spec("torch")
    if not spec or not spec.origin:
        raise ModuleNotFoundError("No module named 'torch'")
    torch = Path(spec.origin).parent
    version = runpy.run_path(str(torch / "version.py"))
    free_threaded = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    return {
        "torch": version["__version__"],
        "cuda": version["cuda"] or "cpu",
        "python": "{}.{}.{}".format(*sys.version_info[:3]) + free_threaded,
        "interpreter": os.path.realpath(sys.executable),
        "glibc": platform.libc_ver()[1] or None,
        "site": str(torch.parent),
        "packages": sorted(packages(), key=str.lower),
    }


def from_import() -> dict[str, Any]:
    import torch

    arch_flags = getattr(torch._C, "_cuda_getArchFlags", lambda: None)() or ""
    found: dict[str, Any] = {"gpu_archs": arch_flags.split()}
    if torch.cuda.is_available():
        found["gpu"] = torch.cuda.get_device_name()
        found["capability"] = "{}.{}".format(*torch.cuda.get_device_capability())
    return found


def can_load(library: str) -> bool:
    try:
        ctypes.CDLL(library)
    except OSError:
        return False
    return True


def main(question_path: str, answer_path: str) -> None:
    gc.disable()  # torch's objects all last until the exit
    question = json.loads(Path(question_path).read_bytes())
    found = from_files()
    if question["import"] or can_load(question["driver"]):
        found.update(from_import())
    Path(answer_path).write_text(json.dumps(found), encoding="utf-8")
    gc.freeze()


if __name__ == "__main__":
    main(*sys.argv[2:])
