"""A PEP 517 front end without isolation, run in the source: build.py ACTION QUESTION ANSWER."""

from __future__ import annotations

import functools
import importlib
import json
import os
import sys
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


def wheel(question: dict[str, Any]) -> dict[str, str]:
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


def main(action: str, question: str, answer: str) -> None:
    result = {"unmet": unmet, "wheel": wheel}[action](json.loads(Path(question).read_bytes()))
    Path(answer).write_text(json.dumps(result), encoding="utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
