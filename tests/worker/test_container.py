"""A worker inside a real podman container, whose glibc is older than this machine's."""

import json
import os
import shlex

import pytest
from support.farm import processes_naming, serving, wait_for, write_matrix
from support.machine import toolkit_environment
from support.programs import CACHE, run

IMAGE = CACHE / "test-image"


@pytest.fixture(scope="module")
def boxed(tmp_path_factory):
    """A worker's options, and the podman that it uses, with its storage kept apart."""
    if not (IMAGE / "done").exists():
        pytest.skip("the image needs root and micromamba; see tests/worker/setup")
    folder = tmp_path_factory.mktemp("podman")
    podman = folder / "podman"
    own = ["--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none"]
    own += [f"--{place}={folder / place}" for place in ("root", "runroot")]
    podman.write_text(f'#!/bin/sh\ncd {folder} && exec podman {shlex.join(own)} "$@"\n')
    podman.chmod(0o755)
    run("sh", "-c", f"tar -C {IMAGE}/system -c . | {podman} import --quiet - localhost/old:1")

    python, toolkit = toolkit_environment(folder / "env", IMAGE / "python/bin/python")
    options = ["--pull=never", "--network=none", "--ulimit=nofile=4096", "--ulimit=nproc=4096"]
    options += [f"--volume={folder}/env:{folder}/env", "--env=PATH=/usr/bin:/bin"]
    settings = {"image": "localhost/old:1", "engine": str(podman), "engine_options": options}
    settings |= {"python": str(python), "toolkits": [str(toolkit)]}
    (folder / "worker.yaml").write_text(json.dumps(settings))
    yield ["--config", folder / "worker.yaml"], podman
    run(podman, "system", "reset", "--force", status=None)


def test_a_cell_is_built_and_tested_inside_the_image(boxed, tmp_path):
    with serving(tmp_path / "state") as farm, farm.worker(*boxed[0]):
        (cell,) = farm.run("submit", write_matrix(tmp_path), "--wait")["cells"]
        offer = farm.run("workers")["workers"][0]["offer"]
        build = next(a["result"] for a in farm.run("logs")["attempts"] if a["stage"] == "build")
    assert cell["state"] == "published"
    assert offer["glibc"] == build["environment"]["glibc"] == "2.31"
    assert build["environment"]["variables"]["USER"] == "wheelyard"
    assert list(farm.state.glob("compiles/??/*")), "with no network, it reaches the farm's cache"
    assert "2.31" not in os.confstr("CS_GNU_LIBC_VERSION")


def test_a_container_ends_with_its_cell_and_with_its_worker(boxed, tmp_path):
    options, podman = boxed
    gate = tmp_path / "never"

    def is_gone():
        return not processes_naming(gate) and not run(podman, "ps", "--quiet").stdout

    with serving(tmp_path / "state") as farm, farm.worker(*options) as worker:
        farm.run("submit", write_matrix(tmp_path, build={"env": {"GATE": str(gate)}}))
        wait_for(lambda: processes_naming(gate), "the build")
        farm.run("cancel", status=None)
        wait_for(is_gone, "the container to end", 60)
        farm.run("retry")
        wait_for(lambda: processes_naming(gate), "the build")
        worker.kill()
        wait_for(is_gone, "the container to end", 60)
