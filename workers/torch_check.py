"""Imports torch and says what it found: torch_check.py describe QUESTION ANSWER."""

from __future__ import annotations

import gc
import json
import os
import platform
import sys
import sysconfig
from pathlib import Path

import torch


def packages() -> set[str]:
    if sys.version_info < (3, 8):  # which has no importlib.metadata
        found = [each.stem for folder in sys.path for each in Path(folder).glob("*.*-info")]
        return {"==".join(name.split("-")[:2]) for name in found}
    from importlib import metadata

    return {f"{each.metadata['Name']}=={each.version}" for each in metadata.distributions()}


def main(answer: str) -> None:
    free_threaded = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    arch_flags = getattr(torch._C, "_cuda_getArchFlags", lambda: None)() or ""
    found = {
        "torch": str(torch.__version__),
        "cuda": torch.version.cuda or "cpu",
        "python": "{}.{}.{}".format(*sys.version_info[:3]) + free_threaded,
        "interpreter": os.path.realpath(sys.executable),
        "glibc": platform.libc_ver()[1] or None,
        "site": str(Path(torch.__file__).parent.parent),
        "gpu_archs": arch_flags.split(),
        "packages": sorted(packages(), key=str.lower),
    }
    if torch.cuda.is_available():
        found["gpu"] = torch.cuda.get_device_name()
        found["capability"] = "{}.{}".format(*torch.cuda.get_device_capability())
    Path(answer).write_text(json.dumps(found), encoding="utf-8")
    gc.freeze()  # spares the exit a collection of torch's objects


if __name__ == "__main__":
    main(sys.argv[3])
