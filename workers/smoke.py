"""One step of a smoke test, in a process of its own: smoke.py ACTION QUESTION ANSWER."""

from __future__ import annotations

import ctypes
import faulthandler
import gc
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

SITE = Path(sysconfig.get_path("platlib")).resolve()
DRIVER = re.compile(r"lib(cuda|nvidia-[\w-]+|nvcuvid)\.so")


class SmokeError(Exception):
    """The wheel loaded, but not as it should have."""


if sys.platform == "win32":
    # Microsoft's virus scanner puts DLLs of its own into other processes.
    SYSTEM = [
        os.path.expandvars(folder)
        for folder in (
            "%SystemRoot%",
            r"%ProgramData%\Microsoft\Windows Defender",
            r"%ProgramFiles%\Windows Defender",
        )
    ]

    def mapped_libraries() -> list[Path]:
        """In the order of loading."""
        kernel = ctypes.WinDLL("kernel32")
        this_process, size = ctypes.c_void_p(-1), ctypes.c_uint32()
        modules = (ctypes.c_void_p * 8192)()
        kernel.K32EnumProcessModules(
            this_process, modules, ctypes.sizeof(modules), ctypes.byref(size)
        )
        name = ctypes.create_unicode_buffer(32768)
        return [
            Path(re.sub(r"^\\\\\?\\(?=.:)", "", name.value)).resolve()
            for module in filter(None, modules)
            if kernel.GetModuleFileNameW(ctypes.c_void_p(module), name, len(name))
        ]

else:
    SYSTEM = ["/lib", "/lib64", "/usr/lib", "/usr/lib64"]

    def mapped_libraries() -> list[Path]:
        lines = Path("/proc/self/maps").read_text(errors="replace").splitlines()
        paths = (line[line.index("/") :] for line in lines if "/" in line)
        return [Path(path) for path in paths if re.search(r"\.so(\.\d+)*$", path)]


class LoaderWatch:
    """Windows does not say what a DLL lacks. This notes what is needed to work that out."""

    def __init__(self) -> None:
        self.folders = [sys.base_prefix]
        self.last_opened = ""
        sys.addaudithook(self.notice)

    def notice(self, event: str, arguments: tuple[Any, ...]) -> None:
        if event == "os.add_dll_directory":
            self.folders.append(os.fsdecode(arguments[0]))
        elif event == "ctypes.dlopen" and arguments[0]:
            self.last_opened = os.fsdecode(arguments[0])

    def refused_file(self, error: BaseException | None) -> str | None:
        """A package may catch the loader's error, and raise its own."""
        for _ in range(100):
            if error is None:
                break
            if isinstance(error, ImportError) and "DLL load failed" in str(error):
                return error.path
            if isinstance(error, OSError) and re.search(r"WinError 12[67]|find module", str(error)):
                return self.last_opened
            error = error.__cause__ or error.__context__
        return None

    def report(self, error: BaseException, path: Path) -> None:
        file = self.refused_file(error)
        if file:
            load = {
                "file": str(Path(file).resolve()),
                "loaded": [str(library) for library in mapped_libraries()],
                "folders": [str(Path(folder).resolve()) for folder in self.folders],
                "system": str(Path(SYSTEM[0], "System32").resolve()),
                "site": str(SITE),
            }
            path.write_text(json.dumps(load), encoding="utf-8")


def check_origins(libraries: set[Path]) -> None:
    """A library from anywhere else is one that users will not have."""
    homes = [sys.prefix, sys.base_prefix, os.environ["TMPDIR"], *sys.path, *SYSTEM]
    allowed = {Path(home).resolve() for home in homes}
    for library in sorted(libraries):
        if allowed.isdisjoint(library.parents) and not DRIVER.match(library.name):
            raise SmokeError(f"it loaded {library}, from outside the environment and the system")


def package(question: dict[str, Any]) -> dict[str, Any]:
    import torch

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
    if sys.platform == "win32" and hasattr(os, "add_dll_directory"):
        # A DLL has no RPATH: its package registers the folders, and delvewheel names them *.libs.
        folders = [*question.get("dll_folders", []), *SITE.glob("*.libs")]
        for folder in filter(os.path.isdir, folders):
            os.add_dll_directory(str(folder))
    path = str(SITE / question["binary"])
    name = question["binary"].split(".")[0].replace("/", ".")
    if hasattr(ctypes.CDLL(path), "PyInit_" + name.rpartition(".")[2]):
        loader = importlib.machinery.ExtensionFileLoader(name, path)
        spec = importlib.machinery.ModuleSpec(name, loader, origin=path)
        loader.exec_module(importlib.util.module_from_spec(spec))
    return {}


def script(question: dict[str, Any]) -> dict[str, Any]:
    import torch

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
    del sys.path[0]  # this script's folder, which holds the whole attempt
    question = json.loads(Path(question_path).read_bytes())
    watch = LoaderWatch() if sys.platform == "win32" and hasattr(sys, "addaudithook") else None
    gc.disable()  # torch's objects all last until the exit
    importlib.import_module("torch")
    gc.freeze()
    gc.enable()  # the wheel's are still collected then, where one of them may crash
    faulthandler.enable()
    if question.get("stub"):
        ctypes.CDLL(question["stub"])

    before = set(mapped_libraries())
    try:
        answer = {"package": package, "binary": binary, "script": script}[action](question)
    except Exception as error:
        if watch:
            watch.report(error, Path(answer_path).with_name("load.json"))
        raise
    added = set(mapped_libraries()) - before
    check_origins(added)
    answer["dll_folders"] = watch.folders if watch else []
    answer["loaded"] = [path.relative_to(SITE).as_posix() for path in added if SITE in path.parents]
    Path(answer_path).write_text(json.dumps(answer), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
