"""A PEP 517 front end without isolation, run in the source: build.py ACTION QUESTION ANSWER."""

from __future__ import annotations

import functools
import importlib
import json
import os
import subprocess
import sys
import sysconfig
from importlib import metadata
from pathlib import Path
from typing import Any


def build_system() -> dict[str, Any]:
    path = Path("pyproject.toml")
    if not path.exists():
        return {}
    if sys.version_info >= (3, 11):
        import tomllib
    else:
        import tomli as tomllib
    table: dict[str, Any] = tomllib.loads(path.read_text("utf-8-sig")).get("build-system", {})
    return table


def unmet(question: dict[str, Any]) -> list[str]:
    """The requirements that this environment does not meet. The cell alone decides on torch."""
    from packaging.requirements import Requirement

    def is_met(text: str) -> bool:
        requirement = Requirement(text)
        if requirement.name.lower() == "torch":
            return True
        if requirement.marker and not requirement.marker.evaluate():
            return True
        try:
            version = metadata.version(requirement.name)
        except metadata.PackageNotFoundError:
            return False
        plain = not requirement.url and not requirement.extras
        return plain and requirement.specifier.contains(version, prereleases=True)

    wanted = [*build_system().get("requires", []), *question["requires"]]
    # All of them, so that what meets one is not replaced by something that fails another.
    return (
        []
        if all(map(is_met, wanted))
        else sorted(text for text in wanted if Requirement(text).name.lower() != "torch")
    )


def use_the_same_flags_for_every_python() -> None:
    """setuptools takes them from how the interpreter was built, search paths and all."""
    sysconfig.get_config_vars().update(
        CC="gcc",
        CXX="g++",
        CFLAGS="-fno-strict-overflow -Wsign-compare -DNDEBUG -g -O3 -Wall",
        LDSHARED="gcc -shared",
        LDCXXSHARED="g++ -shared",
    )


def wheel(question: dict[str, Any]) -> dict[str, str]:
    if sys.platform == "linux":
        use_the_same_flags_for_every_python()
    system = build_system()
    sys.path[:1] = [os.path.abspath(folder) for folder in system.get("backend-path", [])]
    module, _, inner = system.get("build-backend", "setuptools.build_meta:__legacy__").partition(
        ":"
    )
    backend: Any = functools.reduce(
        getattr, filter(None, inner.split(".")), importlib.import_module(module)
    )
    os.mkdir(question["folder"])
    return {"wheel": os.path.basename(backend.build_wheel(question["folder"]))}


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


def main(action: str, question: str, answer: str) -> None:
    act = {"unmet": unmet, "wheel": wheel, "repair": repair}[action]
    result = act(json.loads(Path(question).read_bytes()))
    Path(answer).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
