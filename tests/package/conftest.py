import os
import shutil
import sys
from pathlib import Path

import pytest
from support.farm import commit_all
from support.programs import ROOT, make_environment, run


def as_repository(folder):
    """The working tree, as pip is told of a commit."""
    for name in run("git", "-C", ROOT, "ls-files", "-z").stdout.split("\0")[:-1]:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(ROOT / name, folder / name)
    return f"git+{folder.as_uri()}@{commit_all(folder)}"


@pytest.fixture(scope="session")
def venv(tmp_path_factory):
    """pip has installed this tree there from git, or else the wheel that WHEELYARD_WHEEL names."""
    folder = tmp_path_factory.mktemp("from git")
    python = make_environment(folder / "venv", "3.12")
    pip = [sys.executable, "-m", "pip", "--python", python, "--cache-dir", folder / "cache"]
    run(*pip, "install", os.environ.get("WHEELYARD_WHEEL") or as_repository(folder / "clone"))
    shutil.rmtree(folder / "clone", ignore_errors=True)
    return folder / "venv"


@pytest.fixture(scope="session")
def wheel(venv):
    """pip keeps the wheel that it has built from a commit."""
    named = os.environ.get("WHEELYARD_WHEEL")
    return Path(named) if named else next(venv.parent.glob("cache/wheels/**/wheelyard-*.whl"))
