"""The Windows wheel, as pip and uv install it."""

import zipfile
from pathlib import PurePosixPath

import pytest
from support.programs import wheelyard
from support.wheels import make_wheel

UV_VERSION = "99"


@pytest.fixture(scope="module")
def wheels(machine, packed):
    """Options that find the wheel, and a wheel with the real uv.exe that it depends on."""
    folder = machine.drive / "wheels"
    folder.mkdir()
    (folder / packed[".whl"].name).symlink_to(packed[".whl"])
    uv = {f"uv-{UV_VERSION}.data/scripts/uv.exe": (machine.programs / "uv.exe").read_bytes()}
    make_wheel(folder, uv, "uv", UV_VERSION, "py3-none-win_amd64")
    return ["--find-links", folder]


def test_its_dlls_take_no_name_that_another_package_could_want(packed):
    names = [PurePosixPath(name) for name in zipfile.ZipFile(packed[".whl"]).namelist()]
    scripts = {name.name for name in names if name.parent.name == "scripts"}
    assert packed[".whl"].name.endswith("-py3-none-win_amd64.whl")
    assert {"wheelyard.exe", "wheelyard-worker.exe", "wheelyard-libcurl.dll"} <= scripts
    assert all(name.startswith("wheelyard") for name in scripts)
    licensed = {name.parts[3].split("-")[0] for name in names if "bundled" in name.parts}
    assert {"libcurl", "openssl", "vc14_runtime", "glib2.0", "libuv1", "mingw"} <= licensed


def test_pip_installs_both_programs(machine, environment, wheels):
    folder = machine.drive / "von pip"
    python = environment / "Scripts/python.exe"
    machine.run(
        python, "-m", "pip", "install", "--no-index", *wheels, "--prefix", folder, "wheelyard"
    )
    for name in ("wheelyard", "wheelyard-worker"):
        answer = machine.run(folder / f"Scripts/{name}.exe", "--version").stdout
        assert answer.split()[1] == wheelyard("--version").stdout.split()[1]


def test_uvx_runs_it(machine, wheels):
    answer = machine.uv("tool", "run", "--python", "3.12", *wheels, "wheelyard", "--version")
    assert answer.stdout.split() == wheelyard("--version").stdout.split()


def test_it_runs_where_uv_copies_a_tool(machine, wheels):
    folder = machine.drive / "tools"
    argv = ["tool", "install", "--python", "3.12", *wheels, "wheelyard"]
    machine.run(machine.programs / "uv.exe", *argv, env={"UV_TOOL_BIN_DIR": machine.name(folder)})
    answer = machine.run(folder / "wheelyard.exe", "--version")
    assert answer.stdout.split() == wheelyard("--version").stdout.split()
