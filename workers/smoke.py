"""One step of a smoke test, in a process of its own: smoke.py ACTION QUESTION ANSWER."""

from __future__ import annotations

import ctypes
import faulthandler
import importlib
import importlib.machinery
import importlib.util
import json
import os
import re
import runpy
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import Any

import torch

SITE = Path(sysconfig.get_path("platlib")).resolve()
SYSTEM = ("/lib", "/lib64", "/usr/lib", "/usr/lib64")
DRIVER = re.compile(r"lib(cuda|nvidia-[\w-]+|nvcuvid)\.so")


class SmokeError(Exception):
    """The wheel loaded, but not as it should have."""


def mapped_libraries() -> set[Path]:
    lines = Path("/proc/self/maps").read_text(errors="replace").splitlines()
    paths = (line[line.index("/") :] for line in lines if "/" in line)
    return {Path(path) for path in paths if re.search(r"\.so(\.\d+)*$", path)}


def check_origins(libraries: set[Path]) -> None:
    """A library from anywhere else is one that users will not have."""
    homes = [sys.prefix, sys.base_prefix, os.environ["TMPDIR"], *sys.path, *SYSTEM]
    allowed = {Path(home).resolve() for home in homes}
    for library in sorted(libraries):
        if allowed.isdisjoint(library.parents) and not DRIVER.match(library.name):
            raise SmokeError(f"it loaded {library}, from outside the environment and the system")


def package(question: dict[str, Any]) -> dict[str, Any]:
    for name in question["import"]:
        importlib.import_module(name)
    for name in question["ops"]:
        found = torch.ops
        try:
            for part in re.split(r"::|\.", name):
                found = getattr(found, part)
        except (AttributeError, RuntimeError):
            raise SmokeError(f"the operator {name} was never registered") from None
    return {}


def binary(question: dict[str, Any]) -> dict[str, Any]:
    """Loads it as a module if it is one, and otherwise as a library."""
    path = str(SITE / question["binary"])
    name = question["binary"].split(".")[0].replace("/", ".")
    if hasattr(ctypes.CDLL(path), "PyInit_" + name.rpartition(".")[2]):
        loader = importlib.machinery.ExtensionFileLoader(name, path)
        spec = importlib.machinery.ModuleSpec(name, loader, origin=path)
        loader.exec_module(importlib.util.module_from_spec(spec))
    return {}


def script(question: dict[str, Any]) -> dict[str, Any]:
    sys.argv = [question["script"]]
    try:
        runpy.run_path(question["script"], run_name="__main__")
    except SystemExit as exit:
        if exit.code:
            raise SmokeError(f"it exited with {exit.code!r}") from None
    if not torch.cuda.is_initialized() or torch.cuda.max_memory_allocated() == 0:
        return {}

    # A kernel fails after its launch has returned.
    torch.cuda.synchronize()
    query = ["nvidia-smi", "--query-gpu=driver_version", "--format=csv,noheader"]
    return {"used_gpu": True, "driver": subprocess.check_output(query, text=True).split()[0]}


def main(action: str, question_path: str, answer_path: str) -> None:
    faulthandler.enable()
    del sys.path[0]  # this script's folder, which holds the whole attempt
    question = json.loads(Path(question_path).read_bytes())
    if question.get("stub"):
        ctypes.CDLL(question["stub"])

    before = mapped_libraries()
    answer = {"package": package, "binary": binary, "script": script}[action](question)
    added = mapped_libraries() - before
    check_origins(added)
    answer["loaded"] = [path.relative_to(SITE).as_posix() for path in added if SITE in path.parents]
    Path(answer_path).write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
