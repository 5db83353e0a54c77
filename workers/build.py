"""A PEP 517 front end without isolation, run in the source: build.py ACTION QUESTION ANSWER."""

from __future__ import annotations

import atexit
import functools
import gc
import importlib
import json
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from packaging.requirements import Requirement
    from packaging.specifiers import SpecifierSet

ADJUSTMENTS = Path(__file__).resolve().with_name("adjustments.log")

# What build scripts import without declaring it. No other name is ever looked up on an index.
PROVIDERS = {
    "Cython": "cython",
    "cffi": "cffi",
    "cpuinfo": "py-cpuinfo",
    "nanobind": "nanobind",
    "numpy": "numpy",
    "pkg_resources": "setuptools<81",
    "psutil": "psutil",
    "pybind11": "pybind11",
    "requests": "requests",
    "setuptools_scm": "setuptools-scm",
    "skbuild": "scikit-build",
    "toml": "toml",
    "tomli": "tomli",
    "tqdm": "tqdm",
    "yaml": "pyyaml",
}
# setuptools imports these, so a newer one needs newer ones of them too.
SETUPTOOLS_HELPERS = ("packaging", "wheel")


def note(key: str, sentence: str) -> None:
    with ADJUSTMENTS.open("a", encoding="utf-8") as log:
        log.write(f"{key} {sentence}\n")


def text_of(name: str) -> str:
    return Path(name).read_text("utf-8-sig", "replace") if os.path.isfile(name) else ""


def build_system() -> dict[str, Any]:
    text = text_of("pyproject.toml")
    if not text:
        return {}
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    table: dict[str, Any] = tomllib.loads(text).get("build-system", {})
    return table


def backend_name() -> str:
    return str(build_system().get("build-backend", "setuptools.build_meta:__legacy__"))


def metadata() -> Any:
    is_built_in = sys.version_info >= (3, 8)
    return importlib.import_module("importlib.metadata" if is_built_in else "importlib_metadata")


def name_of(requirement: Requirement) -> str:
    return re.sub(r"[-_.]+", "-", requirement.name).lower()


def applicable(texts: list[str]) -> list[Requirement]:
    """Those for this system and Python. The cell alone decides on torch."""
    from packaging.requirements import Requirement

    return [
        each
        for each in map(Requirement, texts)
        if name_of(each) != "torch" and (not each.marker or each.marker.evaluate({"extra": ""}))
    ]


def is_met(requirement: Requirement) -> bool:
    try:
        version = metadata().version(requirement.name)
    except ModuleNotFoundError:
        return False
    plain = not requirement.url and not requirement.extras
    return plain and requirement.specifier.contains(version, prereleases=True)


def is_possible(versions: SpecifierSet) -> bool:
    """If any version fits, then so does one that a clause names, or one just above that."""
    named = re.findall(r"[=<>](\d+(?:\.\d+)*)", str(versions))
    near = ["0", *named, *(f"{each}.0.0.1" for each in named), "1000000"]
    return any(map(versions.contains, near))


def uncap(requirement: Requirement, reason: str) -> None:
    from packaging.specifiers import SpecifierSet

    before = str(requirement)
    floors = [
        re.sub(r"^[=~]=+|\.\*$", lambda found: "" if found[0] == ".*" else ">=", str(clause))
        for clause in requirement.specifier
        if not clause.operator.startswith("<")
    ]
    requirement.specifier = SpecifierSet(",".join(floors))
    if str(requirement) != before:
        note("build_requires", f"took {before} as {requirement}, since {reason}")


def give_way(own: list[Requirement], firm: list[Requirement], whose: str) -> None:
    """Takes the cap off each of the package's own requirements that a firm one rules out."""
    for rival in firm:
        for each in own:
            if name_of(each) != name_of(rival) or is_possible(each.specifier & rival.specifier):
                continue
            uncap(each, f"{whose} requires {rival.name}{rival.specifier}")
            for helper in own if name_of(each) == "setuptools" else []:
                if name_of(helper) in SETUPTOOLS_HELPERS:
                    uncap(helper, "it goes with setuptools")


def unmet(question: dict[str, Any]) -> list[str]:
    """Nothing if this environment will do; otherwise all that a new one must have."""
    own = applicable([*build_system().get("requires", []), *question["asked"]])
    matrix = applicable(question["requires"])
    if question["adjust"]:
        give_way(own, applicable(metadata().requires("torch") or []), "torch")
        give_way(own, matrix, "the matrix")
    # All of them, so that what meets one is not replaced by something that fails another.
    return [] if all(map(is_met, own + matrix)) else sorted(map(str, own + matrix))


def packages(question: dict[str, Any]) -> list[str]:
    found = {f"{each.metadata['Name']}=={each.version}" for each in metadata().distributions()}
    return sorted(found, key=str.lower)


def use_the_same_flags_for_every_python() -> None:
    """setuptools takes them from how the interpreter was built, search paths and all."""
    sysconfig.get_config_vars().update(
        CC="gcc",
        CXX="g++",
        CFLAGS="-fno-strict-overflow -Wsign-compare -DNDEBUG -g -O3 -Wall",
        LDSHARED="gcc -shared",
        LDCXXSHARED="g++ -shared",
    )


def uses_cmake() -> bool:
    texts = [backend_name(), *build_system().get("requires", [])]
    texts.append(re.sub(r"#.*", "", text_of("setup.py")))
    return any(re.search(r"(?i)cmake|scikit.build|skbuild", text) for text in texts)


def cmake_variables(archs: str) -> dict[str, str]:
    """CMake reads these itself, however the build runs it."""
    from importlib.util import find_spec

    torch, toolkit = find_spec("torch"), os.environ.get("CUDA_HOME")
    variables = {}
    if torch and torch.origin:
        variables["Torch_DIR"] = str(Path(torch.origin).parent / "share/cmake/Torch")
    if toolkit and archs:
        variables["CUDAARCHS"] = archs
        variables["CUDAToolkit_ROOT"] = variables["CUDA_PATH"] = toolkit
        variables["CUDACXX"] = shutil.which("nvcc", path=os.path.join(toolkit, "bin")) or ""
        if sys.platform != "win32":
            variables["CUDAHOSTCXX"] = shutil.which(os.environ.get("CXX", "").split(" ")[0]) or ""
    return {name: value for name, value in variables.items() if value}


def adjust_cmake(cell: dict[str, Any], settings: dict[str, str]) -> None:
    """Whatever the matrix sets, in build.env or in build.config_settings, stays as it is."""
    archs = ";".join(
        arch.replace(".", "").replace("+PTX", "") + ("" if "+PTX" in arch else "-real")
        for arch in cell["gpu_archs"]
    )
    for name, value in cmake_variables(archs).items():
        os.environ.setdefault(name, value)

    defines = {"CMAKE_CUDA_ARCHITECTURES": os.environ["CUDAARCHS"]} if archs else {}
    if cell["standard"] > 17:  # a lower one could only take the place of the project's default
        defines["CMAKE_CXX_STANDARD"] = defines["CMAKE_CUDA_STANDARD"] = str(cell["standard"])
    given = os.environ.get("CMAKE_ARGS", "") + os.environ.get("SKBUILD_CMAKE_DEFINE", "")
    told = []
    for name, value in defines.items():
        if name not in given and f"cmake.define.{name}" not in settings:
            settings[f"cmake.define.{name}"] = value
            told.append(f", {name}={value}")
    note("cmake", "gave CMake the cell's compilers and torch" + "".join(told))


def move_defines_to_variable(settings: dict[str, str]) -> None:
    """Only scikit-build-core's own backend takes them as settings. Others read CMAKE_ARGS."""
    prefix = "cmake.define."
    keys = [key for key in settings if key.startswith(prefix)]
    options = [f"-D{key[len(prefix) :]}={settings.pop(key)}" for key in keys]
    if options:
        os.environ["CMAKE_ARGS"] = " ".join([*options, os.environ.get("CMAKE_ARGS", "")]).strip()


def call_hook(name: str, question: dict[str, Any], *arguments: str) -> Any:
    settings = question["config_settings"]
    if sys.platform == "linux":
        use_the_same_flags_for_every_python()
    if question["cmake"] and uses_cmake():
        adjust_cmake(question["cmake"], settings)
    if backend_name() != "scikit_build_core.build":
        move_defines_to_variable(settings)

    sys.path[:0] = map(os.path.abspath, build_system().get("backend-path", []))
    module, _, inner = backend_name().partition(":")
    backend = functools.reduce(
        getattr, filter(None, inner.split(".")), importlib.import_module(module)
    )
    is_required = name == "build_wheel"
    if not is_required and not hasattr(backend, name):
        return None
    return getattr(backend, name)(*arguments, settings or None)


def requires(question: dict[str, Any]) -> dict[str, Any]:
    """setuptools would run setup.py, and import torch, only to give back its setup_requires."""
    is_setuptools = backend_name().startswith("setuptools.build_meta")
    wanted: list[str] = []
    if not is_setuptools or "setup_requires" in text_of("setup.py") + text_of("setup.cfg"):
        wanted += call_hook("get_requires_for_build_wheel", question) or []
    if question["may_add"] and is_setuptools and uses_cmake() and not shutil.which("cmake"):
        note("build_requires", "added cmake, which setup.py names and the worker lacks")
        wanted.append("cmake")
    return {"requires": wanted}


def wheel(question: dict[str, Any]) -> dict[str, Any]:
    os.makedirs(question["folder"], exist_ok=True)
    return {"wheel": os.path.basename(call_hook("build_wheel", question, question["folder"]))}


def provider_for(failure: BaseException | None, question: dict[str, Any]) -> str | None:
    """A script may have answered the failed import with an error of its own."""
    while failure and question.get("may_add"):
        module = failure.name if isinstance(failure, ModuleNotFoundError) else None
        if module in PROVIDERS and PROVIDERS[module] not in question["asked"]:
            note("build_requires", f"added {PROVIDERS[module]}, since the build imports {module}")
            return PROVIDERS[module]
        failure = failure.__cause__ or failure.__context__
    return None


def repair(question: dict[str, Any]) -> dict[str, str]:
    """Bundles what the wheel needs, but for what comes with torch or the driver."""
    site, python, folder = Path(question["site"]), question["python"], question["folder"]
    windows = sys.platform == "win32"
    places = [site / "torch/lib", *site.glob("nvidia/*/lib"), *site.glob("nvidia/*/bin")]
    brought = {
        path.name for place in places for path in place.glob("*.dll" if windows else "*.so*")
    }
    excluded = sorted({*brought, "nvcuda.dll" if windows else "libcuda.so.1", *question["exclude"]})

    toolkit = [os.path.join(home, "lib64") for home in [os.environ.get("CUDA_HOME")] if home]
    libraries = filter(None, [os.environ.get("LD_LIBRARY_PATH"), *toolkit])
    os.environ["LD_LIBRARY_PATH"] = os.pathsep.join(libraries)
    os.environ["PATH"] += os.pathsep + os.path.dirname(python)
    tool = [python, "-m", "delvewheel" if windows else "auditwheel", "repair", "-w", folder]
    subprocess.run(
        [*tool, *(f"--exclude={name}" for name in excluded), question["wheel"]], check=True
    )
    [name] = os.listdir(folder)
    return {"wheel": name}


def answer_to(action: str, question: dict[str, Any]) -> Any:
    act = {each.__name__: each for each in (unmet, packages, requires, wheel, repair)}[action]
    try:
        return act(question)
    except BaseException as failure:
        provider = provider_for(failure, question)
        if not provider:
            raise
        return {"requires": [provider], "again": True}


def main(action: str, question_path: str, answer_path: str) -> None:
    # This script's folder has the compilers' link to torch.
    sys.path[:] = [each for each in sys.path if Path(each).resolve() != ADJUSTMENTS.parent]
    gc.set_threshold(100_000)  # `import torch` makes many objects, and next to no garbage
    # This runs after the build's own handlers, and spares the time of taking torch apart.
    atexit.register(os._exit, 0)
    try:
        answer = answer_to(action, json.loads(Path(question_path).read_bytes()))
        Path(answer_path).write_text(json.dumps(answer), encoding="utf-8")
    except BaseException:
        atexit.unregister(os._exit)
        raise


if __name__ == "__main__":
    main(*sys.argv[1:])
