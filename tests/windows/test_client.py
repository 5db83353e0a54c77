"""wheelyard.exe under Wine, run from where its zip was unpacked."""

import json
import shutil

import pytest
from support.binaries import pe_library
from support.farm import wait_for
from support.programs import TORCH, wheelyard, wheelyard_json
from support.wheels import make_wheel
from windows.wine import HERE

STACK = ["--torch", TORCH, "--python", "3.12", "--os", "windows"]
GONE = "?SetDevice@cuda@c10@@YA?AW4cudaError@@H@Z"


@pytest.fixture
def mismatched(machine):
    """A wheel whose module imports what this torch lacks, in a folder with an awkward name."""
    folder = machine.drive / "Räder 轮子"
    folder.mkdir(exist_ok=True)
    module = pe_library({"c10.dll": [GONE]}, exports=["PyInit__C"])
    return make_wheel(folder, {"demo/_C.pyd": module}, name="demo", tag="cp312-cp312-win_amd64")


def test_init_reads_toml(machine, tmp_path):
    (tmp_path / "pyproject.toml").write_text("[project]\n  name = 'fused-ops'\n  x = 1.5\n")
    assert "name: fused-ops" in machine.wheelyard("init", tmp_path, "-o", "-").stdout
    (tmp_path / "pyproject.toml").write_text("[project\n")
    assert "pyproject.toml:1:" in machine.wheelyard("init", tmp_path, status=2).stderr


def test_inspect_and_check_answer_as_on_linux(machine, mismatched):
    assert machine.wheelyard_json("inspect", mismatched) == wheelyard_json("inspect", mismatched)
    verdict = machine.wheelyard_json("check", mismatched, *STACK, status=1)
    assert verdict == wheelyard_json("check", mismatched, *STACK, status=1)
    assert verdict["missing"] == [GONE]


def test_doctor_reads_a_paste_as_on_linux(machine):
    paste = (HERE.parent / "compat/doctor/cases/xlstm-jit-dll-module-zh/input.txt").read_text()
    here = wheelyard("doctor", input=paste, status=None)
    there = machine.wheelyard("doctor", input=paste.replace("\n", "\r\n"), status=here.returncode)
    assert there.stdout == here.stdout and "DLL" in there.stdout


def test_doctor_names_a_planted_mismatch(machine, environment, mismatched):
    assert machine.wheelyard_json("doctor", "--env", environment)["torch_faults"] == []
    machine.uv("pip", "install", "--python", environment, "--no-deps", mismatched)
    try:
        report = machine.wheelyard_json("doctor", "--env", environment, status=1)
    finally:
        machine.uv("pip", "uninstall", "--python", environment, "demo")
    assert (report["cause"], report["stack"]["os"]) == ("torch-version-mismatch", "windows")
    (extension,) = report["extensions"]
    assert (extension["project"], extension["verdict"]["missing"]) == ("demo", [GONE])
    assert "c10.dll lacks" in extension["verdict"]["reasons"][0]


def test_install_picks_the_tested_wheel_and_imports_it(published, environment):
    try:
        answer = published.ask("install", "winspec", "--env", environment)
    finally:
        published.machine.uv("pip", "uninstall", "--python", environment, "winspec")
    assert (answer["match"]["verdict"], answer["imported"]) == ("tested", True)
    assert "'" not in answer["match"]["install"], "cmd takes a single quote for text"


def test_submit_packs_a_folder_to_the_same_bytes_as_on_linux(farm):
    folder = farm.machine.drive / "Quelle 源"
    shutil.copytree(HERE / "specimen", folder)
    (folder / "größe 大.txt").write_text("line\r\n")
    axes = {"torch": TORCH, "cuda": "cpu", "python": "3.12", "os": "windows"}
    matrix = folder / "matrix.yaml"
    matrix.write_text(json.dumps({"name": "winspec", "source": {"path": "."}, "matrix": axes}))

    farm.ask("submit", matrix)
    wheelyard("submit", matrix, "--rebuild", "--state", farm.coordinator.state)

    def snapshot(release):
        return wait_for(lambda: farm.ask("status", release, status=None)["snapshot"], "a snapshot")

    assert snapshot("1") == snapshot("2")


def test_it_says_what_needs_a_coordinator(machine):
    assert "--server URL" in machine.wheelyard("status", status=2).stderr
    assert "unknown command" in machine.wheelyard("serve", status=2).stderr
