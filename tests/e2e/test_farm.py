"""`serve`, a worker in another process, and the commands that drive them."""

import shutil
import subprocess

import pytest
from support.farm import (
    CELL,
    SPECIMEN,
    commit_all,
    git,
    processes_naming,
    serving,
    stages_run,
    started,
    wait_for,
    write_matrix,
)
from support.programs import BUILD, TORCH, wheelyard, wheelyard_json


def test_git_with_a_submodule_survives_a_cancel_and_a_restart(tmp_path, monkeypatch):
    package, state, gate = tmp_path / "package", tmp_path / "state", tmp_path / "gate"
    shutil.copytree(SPECIMEN, package)
    commit_all(shutil.move(package / "kernel", tmp_path / "kernel"))
    commit_all(package)
    git(package, "submodule", "add", "../kernel", "kernel")
    commit = commit_all(package)
    git(package, "tag", "v0.3")
    source = {"git": package.as_uri(), "ref": "v0.3"}
    matrix = write_matrix(tmp_path, source=source, build={"env": {"GATE": str(gate)}})

    with serving(state) as first, first.worker("--name", "box"):
        server = ["--server", first.url]
        assert "WHEELYARD_TOKEN" in wheelyard("submit", matrix, *server, status=3).stderr
        monkeypatch.setenv("WHEELYARD_TOKEN", first.token)
        assert wheelyard_json("submit", matrix, *server)["release"] == 1

        wait_for(lambda: processes_naming(gate), "the build to start")
        (cell,) = wheelyard_json("status", *server)["cells"]
        assert (cell["state"], cell["stage"], cell["worker"]) == ("running", "build", "box")
        wheelyard("cancel", "1", CELL, *server)
        wait_for(lambda: not processes_naming(gate), "the cancelled build to end", seconds=20)
        assert wheelyard_json("status", *server, status=1)["cells"][0]["state"] == "cancelled"

        wheelyard("retry", *server)
        wait_for(lambda: processes_naming(gate), "the build to start again")
        first.process.kill()
        first.process.wait()
        gate.touch()

        with serving(state, first.workers) as second:
            argv = [BUILD / "wheelyard", "logs", "-f", CELL, "--server", second.url]
            with started(*argv, stdout=subprocess.PIPE) as logs:
                followed = logs.stdout.read()
            status = wheelyard_json("status", "--wait", "--server", second.url)

    assert (status["revision"], status["cells"][0]["state"]) == (commit, "published")
    assert stages_run(state) == ["snapshot", "build", "build", "stamp", "audit", "smoke"]
    assert followed.count("== building the wheel") == 2
    assert "kernel.cu" in followed and "`import specimen`" in followed


@pytest.mark.slow
def test_an_imported_wheel_enters_a_channel_only_after_its_smoke_test(tmp_path):
    wheelyard("build", write_matrix(tmp_path), "--state", tmp_path / "theirs")
    with serving(tmp_path / "theirs") as theirs, serving(tmp_path / "ours") as ours, ours.worker():
        index, state = f"{theirs.url}/whl/cu130/torch{TORCH}/", ["--state", ours.state]
        page = f"/whl/cu130/torch{TORCH}/specimen/"

        def match():
            return wheelyard_json("which", "specimen", "--torch", TORCH, *state)["match"]

        wheelyard("import", index, "--project", "specimen", *state)
        assert (match()["verdict"], ours.request(page)[0]) == ("links", 404)
        assert match()["url"].startswith(index)

        wheelyard("import", index + "specimen/", "--test", *state)
        wheelyard("status", "--wait", *state)
        assert (match()["verdict"], ours.request(page)[0]) == ("tested", 200)
        assert match()["url"].startswith(index)
