import os
from pathlib import Path

import pytest
from support.farm import serving
from support.programs import BUILD, ROOT, TORCH, UV, run
from windows.wine import HERE, TOOLS, WINE, Farm, Machine


@pytest.fixture(scope="session")
def packed():
    """The wheel and the zip. WHEELYARD_WINDOWS_BUILD names a folder that has them already."""
    if not (Path(WINE).exists() and (TOOLS / "recipe").exists()):
        pytest.skip("needs Wine and micromamba; install that, and run scripts/setup --tests")
    folder = Path(os.environ.get("WHEELYARD_WINDOWS_BUILD", BUILD / "windows"))
    if "WHEELYARD_WINDOWS_BUILD" not in os.environ:
        run(ROOT / "scripts/build-windows", folder, timeout=3000)
    return {path.suffix: path for path in folder.glob("wheelyard-*")}


@pytest.fixture(scope="session")
def machine(packed, tmp_path_factory):
    with Machine(tmp_path_factory.mktemp("wine") / "prefix").booted() as machine:
        machine.install(packed[".zip"])
        machine.install_visual_studio()
        yield machine


@pytest.fixture(scope="session")
def environment(machine):
    """A virtual environment with PyPI's Windows torch."""
    folder = machine.drive / "Umgebung ü"
    machine.uv("venv", "--python", "3.12", folder)
    # From Linux, which is ten times as fast at making its files.
    target = [
        "--target",
        folder / "Lib/site-packages",
        "--no-index",
        "--find-links",
        TOOLS / "wheels",
    ]
    target += ["--python-platform", "windows", "--python-version", "3.12"]
    run(UV, "pip", "install", "--quiet", *target, f"torch=={TORCH}", "packaging", "pip", "wheel")
    return folder


@pytest.fixture
def farm(machine, tmp_path):
    """A Linux coordinator, with no worker yet."""
    with serving(tmp_path / "state") as coordinator:
        yield Farm(machine, coordinator)


@pytest.fixture(scope="session")
def published(machine, tmp_path_factory):
    """A farm whose Windows worker has built the specimen, in environments of its own making."""
    folder = tmp_path_factory.mktemp("published")
    with serving(folder / "state") as coordinator:
        farm = Farm(machine, coordinator)
        with farm.worker():
            smoke = {"ops": ["winspec::scale"], "script": str(HERE / "specimen_smoke.py")}
            farm.submit(folder, smoke=smoke)
            cell = farm.outcome()
        assert cell["state"] == "published", farm.log()
        yield farm
