import json
from pathlib import Path

import pytest
from support.farm import StateFolder
from support.programs import CACHE, TORCH

KIT = Path(__file__).parent / "kit"


class Yard(StateFolder):
    """A state folder, and a matrix for the kit beside it."""

    def __init__(self, folder):
        super().__init__(folder / "state")
        self.folder, self.matrix = folder, folder / "matrix.yaml"

    def write(self, traits="", axes=None, script=None, **sections):
        build = sections.pop("build", {})
        matrix = {
            "name": "kit",
            "source": {"path": str(KIT)},
            "matrix": {
                "torch": TORCH,
                "cuda": "13.0",
                "python": "3.12",
                "os": "linux",
                **(axes or {}),
            },
            "build": {
                "gpu_archs": "8.0",
                **build,
                "env": {"TRAITS": traits, **build.get("env", {})},
            },
            "audit": {"gpu_code": "jit"},
            **sections,
        }
        if script:
            (self.folder / "smoke.py").write_text(script)
            matrix.setdefault("smoke", {})["script"] = "smoke.py"
        self.matrix.write_text(json.dumps(matrix))

    def source(self, files):
        """Writes a project of its own, and gives the matrix's section for it."""
        for name, text in files.items():
            path = self.folder / "project" / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_text(text)
        return {"path": "project"}

    def build(self, *flags, **options):
        return self.run("build", self.matrix, *flags, **options)["cells"]

    def passed(self, stage):
        """The cells of the latest release that passed this stage themselves."""
        attempts = self.run("logs")["attempts"]
        return [a["cell"] for a in attempts if (a["stage"], a["outcome"]) == (stage, "passed")]

    def path_of(self, cell):
        return self.state / "wheels" / cell["channel"] / cell["wheel"]


@pytest.fixture
def cached(tmp_path):
    """Finds something that a build leaves in the cache, running one if none has."""

    def find(pattern):
        if not any(CACHE.glob(pattern)):
            (tmp_path / "first").mkdir()
            first = Yard(tmp_path / "first")
            first.write()
            first.build()
        return min(CACHE.glob(pattern))

    return find


@pytest.fixture
def yard(tmp_path):
    return Yard(tmp_path)
