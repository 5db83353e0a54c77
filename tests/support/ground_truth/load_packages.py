"""Installs packages beside a torch with their dependencies, and really imports them."""

import contextlib
import json
import re
import signal
import subprocess
import zipfile
from dataclasses import dataclass
from pathlib import Path

from support.programs import UV, run
from support.wheels import download


@dataclass(frozen=True)
class Package:
    requirement: str
    statement: str  # what a user runs to get at its compiled part
    undeclared: str = ""  # what it needs, but its requirements do not say

    def wheel(self, python):
        return download(self.requirement, python=python)


def links_torch(path):
    return re.search(r"\[lib(c10|torch|torch_cpu)\.so\]", run("readelf", "-d", path).stdout)


def outcome_of(report, wheel, site):
    """Many packages hide a failed load, so one works only if its binary is then in memory."""
    if report.get("signal"):
        return ["crashes", signal.Signals(report["signal"]).name]
    if report["error"]:
        return ["fails", " ".join(report["error"].replace(f"{site}/", "").split())[:300]]
    with zipfile.ZipFile(wheel) as archive:
        own = [name for name in archive.namelist() if re.search(r"\.so[.\d]*$", name)]
    own = [re.sub(r"^[^/]+\.data/\w+lib/", "", name) for name in own]
    wanted = [name for name in own if links_torch(site / name)] or own
    loaded = [name for name in wanted if name in report["mapped"]]
    return ["works", loaded[0]] if loaded else ["fails", "it imports, but without its binary"]


class Environment:
    """What it has at first is never replaced, whatever a package requires."""

    def __init__(self, python):
        self.python = python
        (self.site,) = python.parents[1].glob("lib/*/site-packages")
        self.pins = python.parents[1] / "pins.txt"
        self.pins.write_text(self.pip("freeze"))
        script = Path(__file__).with_name("load_on_request.py")
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self.loader = subprocess.Popen([python, "-I", script], text=True, **pipes)
        self.attempt("pass")

    def close(self):
        self.loader.communicate()

    def pip(self, *words):
        return run(UV, "pip", *words, "--quiet", "--python", self.python).stdout

    def attempt(self, statement):
        print(statement, file=self.loader.stdin, flush=True)
        return json.loads(self.loader.stdout.readline())

    @contextlib.contextmanager
    def installed(self, package, wheel):
        self.pip("install", "--overrides", self.pins, wheel, *package.undeclared.split())
        try:
            yield
        finally:
            self.pip("sync", self.pins)

    def load(self, package, wheel):
        return outcome_of(self.attempt(package.statement), wheel, self.site)
