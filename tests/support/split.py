"""A package of several small kernels, whose build can be held while other workers join it."""

import re

from support.farm import wait_for, write_matrix
from support.programs import ROOT

MANY = ROOT / "tests/worker/many"


class HeldBuild:
    """The first attempt stops when it has compiled this many of the kernels a to e."""

    def __init__(self, folder, kernels):
        self.gate = folder / "gate"
        build = {"env": {"HOLD": f"{kernels}:{self.gate}"}}
        self.matrix = write_matrix(folder, name="many", source={"path": str(MANY)}, build=build)

    def wait_until_held(self):
        wait_for(self.gate.with_suffix(".reached").exists, "the build to be held")

    def release(self):
        self.gate.touch()


def builds(reply):
    return [attempt for attempt in reply["attempts"] if attempt["stage"] == "build"]


def files(attempt, how):
    """Those that its log lists as "compiled" or as "cached"."""
    return sorted(re.findall(rf"(?m)^{how} .* MB +(\S+)$", attempt["log"]))
