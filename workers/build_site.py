"""Runs as sitecustomize in a package's build script, and in each Python that the script starts.

It makes torch report the cell's GPUs, and refuses the download of a finished wheel. settings.json,
beside it, says which of the two to do. Whichever has an effect adds a line to adjustments.log.
It also lets torch's builder use MAX_JOBS where a package has turned ninja off.
"""

from __future__ import annotations

import functools
import importlib
import io
import json
import os
import re
import sys
from importlib.machinery import ModuleSpec, PathFinder
from types import FrameType, ModuleType, SimpleNamespace
from typing import Any, Callable

HERE = os.path.dirname(os.path.abspath(__file__))
with open(os.path.join(HERE, "settings.json"), "rb") as settings_file:
    SETTINGS = json.load(settings_file)

GPU_NAME = "NVIDIA GPU"
GPU_MEMORY = 16 << 30
REFUSAL = "Not Found (wheelyard compiles this wheel; see build.adjust.downloads)"


@functools.lru_cache(maxsize=None)
def note(key: str, sentence: str) -> None:
    with open(os.path.join(HERE, os.pardir, "adjustments.log"), "a", encoding="utf-8") as log:
        log.write(f"{key} {sentence}\n")


def gpu_answers(torch: Any) -> dict[str, Callable[..., Any]]:
    """There is a device for each of the cell's architectures, and the oldest is the current one."""
    capabilities = [tuple(map(int, gpu.split("."))) for gpu in SETTINGS["gpus"]]

    def capability(device: Any = None) -> tuple[int, ...]:
        index = re.search(r"\d+$", str(device))  # 1, "cuda:1" or a torch.device
        return capabilities[int(index[0]) % len(capabilities) if index else 0]

    def properties(device: Any = None) -> SimpleNamespace:
        major, minor = capability(device)
        return SimpleNamespace(
            name=GPU_NAME,
            gcnArchName=GPU_NAME,
            major=major,
            minor=minor,
            total_memory=GPU_MEMORY,
            multi_processor_count=40,
            max_threads_per_multi_processor=1024,
            regs_per_multiprocessor=64 << 10,
            shared_memory_per_block=48 << 10,
            shared_memory_per_block_optin=64 << 10,
            shared_memory_per_multiprocessor=64 << 10,
            L2_cache_size=4 << 20,
            warp_size=32,
            is_integrated=0,
            is_multi_gpu_board=0,
        )

    return {
        "is_available": lambda: True,
        "device_count": lambda: len(capabilities),
        "current_device": lambda: 0,
        "get_device_capability": capability,
        "get_device_properties": properties,
        "get_device_name": lambda device=None: GPU_NAME,
        "get_arch_list": lambda: (torch._C._cuda_getArchFlags() or "").split(),
        "is_bf16_supported": lambda including_emulation=True: capabilities[0] >= (8, 0),
        "mem_get_info": lambda device=None: (GPU_MEMORY, GPU_MEMORY),
        "init": lambda: None,
        "set_device": lambda device: None,
    }


def is_told_the_truth(caller: FrameType, question: str) -> bool:
    """torch itself would go on to use the device. Its builder only chooses architectures."""
    module = caller.f_globals.get("__name__", "")
    if module == "torch.utils.cpp_extension":
        return question == "is_available"
    return bool(module.partition(".")[0] in ("torch", "triton"))


def report_gpus(torch: Any) -> None:
    def replace(question: str, answer: Callable[..., Any]) -> None:
        real = getattr(torch.cuda, question)

        @functools.wraps(real)
        def ask(*arguments: Any, **named: Any) -> Any:
            if is_told_the_truth(sys._getframe(1), question):
                return real(*arguments, **named)
            gpus = ", ".join(SETTINGS["gpus"])
            note("gpu", f"torch told the build script of a GPU for each of {gpus}")
            return answer(*arguments, **named)

        for name in ("cache_clear", "cache_info"):  # some torches cache device_count()
            if hasattr(real, name):
                setattr(ask, name, getattr(real, name))
        setattr(torch.cuda, question, ask)

    for question, answer in gpu_answers(torch).items():
        if hasattr(getattr(torch, "cuda", None), question):
            replace(question, answer)


def is_in_wheel_command() -> bool:
    """Whether setuptools is in the command that makes the wheel, and not in one of its parts."""
    frame: FrameType | None = sys._getframe()
    while frame:
        kinds = [kind.__name__ for kind in type(frame.f_locals.get("self")).__mro__]
        if "Command" in kinds:
            return "bdist_wheel" in kinds
        frame = frame.f_back
    return False


def refuses(url: str) -> bool:
    """Sources still come, and so do the wheels of other projects that a build takes files from."""
    from urllib.parse import unquote, urlsplit

    filename = unquote(urlsplit(url).path).rpartition("/")[2]
    project = re.sub(r"[_.]+", "-", filename.partition("-")[0]).lower()
    if not filename.endswith(".whl"):
        return False
    if project != SETTINGS["project"] and not is_in_wheel_command():
        return False
    note("downloads", f"refused the download of {filename}, so that the source is compiled")
    return True


def guard_urllib(request: Any) -> None:
    real = request.OpenerDirector.open

    def open_url(opener: Any, fullurl: Any, *arguments: Any, **named: Any) -> Any:
        url = getattr(fullurl, "full_url", fullurl)
        if refuses(url):
            raise request.HTTPError(url, 404, REFUSAL, {}, io.BytesIO())
        return real(opener, fullurl, *arguments, **named)

    request.OpenerDirector.open = open_url


def guard_requests(requests: Any) -> None:
    real = requests.Session.send

    def send(session: Any, request: Any, **named: Any) -> Any:
        if not refuses(request.url):
            return real(session, request, **named)
        response = requests.Response()
        response.status_code, response.reason, response.raw = 404, REFUSAL, io.BytesIO()
        response.url, response.request = request.url, request
        return response

    requests.Session.send = send


def overlap_compiles(compiler: Any, jobs: int) -> None:
    """Each command stays as it is, and compile() still returns only when all have ended."""
    from concurrent.futures import ThreadPoolExecutor

    runner = "call" if hasattr(compiler, "call") else "spawn"  # by the version of setuptools
    real_compile, real_run = compiler.compile, getattr(compiler, runner)
    failures: list[Exception] = []

    def run(command: list[str], named: dict[str, Any]) -> None:
        try:
            if not failures:
                real_run(command, **named)
        except Exception as failure:
            failures.append(failure)

    def compile_all(*arguments: Any, **named: Any) -> Any:
        with ThreadPoolExecutor(jobs) as pool:
            setattr(compiler, runner, lambda command, **more: pool.submit(run, command, more))
            try:
                objects = real_compile(*arguments, **named)
            finally:
                setattr(compiler, runner, real_run)
        if failures:
            first = failures[0]
            failures.clear()
            raise importlib.import_module("distutils.errors").CompileError(first)
        return objects

    compiler.compile = compile_all


def use_all_jobs(cpp_extension: Any) -> None:
    """Turning ninja back on would not do: it compiles in another folder, and takes C for C++."""
    real = cpp_extension.BuildExtension.build_extensions

    def build_extensions(builder: Any) -> None:
        jobs = os.environ.get("MAX_JOBS", "")
        is_serial = not getattr(builder, "use_ninja", False) and not builder.parallel
        if is_serial and builder.compiler.compiler_type == "unix" and jobs.isdigit():
            overlap_compiles(builder.compiler, max(int(jobs), 1))
        real(builder)

    cpp_extension.BuildExtension.build_extensions = build_extensions


class AfterImport:
    """A finder that changes a module once it has loaded. Most Pythons never load any of them."""

    def __init__(self, changes: dict[str, Callable[[Any], None]]) -> None:
        self.changes = changes

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.changes:
            return None
        others = [finder for finder in sys.meta_path if finder is not self]
        specs = (
            each.find_spec(name, path, target) for each in others if hasattr(each, "find_spec")
        )
        spec = next(filter(None, specs), None)
        loader: Any = spec and spec.loader
        if loader and hasattr(loader, "exec_module"):
            load = loader.exec_module

            def load_and_change(module: ModuleType) -> None:
                load(module)
                if module.__name__ == name:
                    self.changes[name](module)

            loader.exec_module = load_and_change
        return spec


def run_hidden_sitecustomize() -> None:
    """The interpreter or the matrix may have one of its own, further along the path."""
    spec = PathFinder.find_spec(__name__, [p for p in sys.path if os.path.abspath(p) != HERE])
    if spec and spec.loader:
        from importlib.util import module_from_spec

        spec.loader.exec_module(module_from_spec(spec))


def main() -> None:
    changes: dict[str, Callable[[Any], None]] = {"torch.utils.cpp_extension": use_all_jobs}
    if SETTINGS["gpus"]:
        changes["torch"] = report_gpus
    if SETTINGS["project"]:
        changes.update({"urllib.request": guard_urllib, "requests": guard_requests})
    for name in changes.keys() & sys.modules.keys():
        changes.pop(name)(sys.modules[name])
    sys.meta_path.insert(0, AfterImport(changes))
    run_hidden_sitecustomize()


main()
