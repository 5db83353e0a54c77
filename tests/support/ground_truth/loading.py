"""Really loads extension wheels beside a torch, so that verdicts can be held against the loader."""

import json
import os
import re
import shutil
from dataclasses import dataclass
from pathlib import Path

from support.programs import run, wheelyard_json
from support.wheels import download

# Without its cache the loader cannot find a CUDA toolkit that the machine happens to have.
LOADER = ["/lib64/ld-linux-x86-64.so.2", "--inhibit-cache"]
RUNTIME = r"(lib(c|m|mvec|dl|rt|pthread|util|gcc_s|stdc\+\+|gomp|z)|ld-linux-x86-64)\.so"


@dataclass(frozen=True)
class Extension:
    requirement: str
    binaries: str  # patterns of those that its package cannot do without, in the order of loading
    driver: str = ""  # its stubs of a GPU driver's libraries, which stand in for the real ones

    def wheel(self, python):
        return download(self.requirement, python=python)

    def paths(self, folder):
        found = [sorted(folder.glob(pattern)) for pattern in self.binaries.split()]
        assert all(found), f"{self.requirement} lacks one of {self.binaries}"
        return [str(path) for paths in found for path in paths]


@dataclass(frozen=True)
class Outcome:
    kind: str  # loads, undefined symbol, missing library or other failure
    name: str  # the symbol or library that the loader named

    def is_named_in(self, verdict):
        return self.name in verdict["missing"] or self.name in " ".join(verdict["reasons"])

    def agrees_with(self, verdict):
        if self.kind == "loads":
            return verdict["verdict"] != "incompatible"
        if self.kind == "undefined symbol":
            return verdict["verdict"] == "incompatible"
        return verdict["verdict"] != "links"


def outcome_of(load, folders, mapped_by_torch):
    error = load["error"] or ""
    if found := re.search(r"undefined symbol: ([^\s,]+)|version `(\S+)' not found", error):
        return Outcome("undefined symbol", found[1] or found[2])
    if found := re.search(r"(\S+): cannot open shared object file", error):
        return Outcome("missing library", found[1])
    if error:
        return Outcome("other failure", error)
    for path in map(Path, set(load["mapped"]) - set(mapped_by_torch)):
        if not any(map(path.is_relative_to, folders)) and not re.match(RUNTIME, path.name):
            return Outcome("missing library", path.name)  # only this machine has it
    return Outcome("loads", "")


def load_all(python, unpacked):
    """`unpacked` maps each Extension to its folder. Returns torch's files, and the outcomes."""
    lists = [extension.paths(folder) for extension, folder in unpacked.items()]
    environment = python.parents[1].resolve()
    (environment / "driver").mkdir()
    for extension, folder in unpacked.items():
        for stub in extension.driver.split():
            shutil.copy(folder / stub, environment / "driver")

    script = Path(__file__).with_name("load_after_torch.py")
    env = {**os.environ, "LD_LIBRARY_PATH": str(environment / "driver")}
    report = json.loads(run(*LOADER, python, "-I", script, json.dumps(lists), env=env).stdout)
    return report["torch"], {
        extension: outcome_of(load, [environment, folder.resolve()], report["torch"])
        for (extension, folder), load in zip(unpacked.items(), report["loads"], strict=True)
    }


def faults_of_profile(torch, mapped):
    """Where the atlas differs from what `import torch` really mapped."""
    profiles = wheelyard_json("torch", "list")["profiles"]
    (profile,) = (p for p in profiles if p["atlas"] and (p["torch"], p["os"]) == (torch, "linux"))
    really = {path.partition("/site-packages/")[2] for path in mapped}
    return [
        f"{row['path']} is {'not ' if row['loaded'] else ''}loaded, against its profile"
        for row in profile["libraries"]
        if row["path"] and row["loaded"] != (row["path"] in really)
    ]
