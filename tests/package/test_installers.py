"""However the wheel is installed, its programs find uv and the example with no help from PATH."""

import json
import os
import sys

import pytest
from support.installers import add_torch
from support.programs import TORCH, UV, find_python, make_environment, run


def pip(*argv, **variables):
    command = [sys.executable, "-m", "pip", "--python", find_python("3.12"), "install"]
    run(
        *command, "--ignore-installed", "--break-system-packages", *argv, env=os.environ | variables
    )


def with_pip_for_the_user(wheel, folder):
    pip("--user", wheel, PYTHONUSERBASE=str(folder))


def with_pip_in_a_folder(wheel, folder):
    pip("--target", folder, wheel)


def with_pipx(wheel, folder):
    places = {"PIPX_HOME": "home", "PIPX_BIN_DIR": "bin", "PIPX_MAN_DIR": "man"}
    env = os.environ | {name: str(folder / place) for name, place in places.items()}
    run(sys.executable, "-m", "pipx", "install", wheel, env=env)


def with_uv_as_a_tool(wheel, folder):
    env = os.environ | {
        "UV_TOOL_DIR": str(folder / "tools"),
        "UV_TOOL_BIN_DIR": str(folder / "bin"),
    }
    run(UV, "tool", "install", wheel, env=env)


@pytest.mark.parametrize(
    "install", [with_pip_for_the_user, with_pip_in_a_folder, with_pipx, with_uv_as_a_tool]
)
def test_the_programs_find_what_came_with_them(wheel, tmp_path, install):
    """With no Python and no network, the build gets as far as asking uv for them."""
    folder = tmp_path / "für mich"
    install(wheel, folder)
    program = folder / "bin/wheelyard"
    env = {"PATH": "/nonexistent", "HOME": str(tmp_path), "UV_OFFLINE": "1"}
    cell = f"torch{TORCH}-cu130-py3.12"
    done = run(program, "build", "--example", "--only", cell, "--json", status=1, env=env)
    assert json.loads(done.stdout)["cells"][0]["stage"] == "build"
    assert str(program.resolve().with_name("uv")) in run(program, "logs", env=env).stdout
    assert run(folder / "bin/wheelyard-worker", "--version", env=env).stdout.startswith("wheelyard")


def test_under_uvx_it_finds_the_users_environment(wheel, tmp_path):
    python = make_environment(tmp_path / ".venv", "3.12")
    add_torch(tmp_path, TORCH, "cu130")
    run(UV, "pip", "install", "--python", python, *tmp_path.glob("torch/*.whl"))
    uvx = [UV, "tool", "run", "--isolated", "--from", wheel]
    done = run(*uvx, "wheelyard", "which", "demo", "--json", cwd=tmp_path, status=1)
    assert json.loads(done.stdout)["interpreter"] == str(python)
