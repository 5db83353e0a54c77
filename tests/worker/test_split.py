"""Real workers with real nvcc, each with a cache folder of its own, on one cell."""

import contextlib
import json
import os
import shutil

from support.farm import serving, wait_for
from support.programs import UV
from support.split import HeldBuild, builds, files


@contextlib.contextmanager
def worker(farm, installed, cache, name):
    """Its toolkit is in its cache folder, as one that it had fetched would be."""
    python, toolkit = installed[1], cache / "toolkits/cuda"
    shutil.copytree(installed[3], toolkit, symlinks=True, copy_function=os.link)
    token = farm.new_token(cache.name)
    env = {**os.environ, "WHEELYARD_CACHE": str(cache), "WHEELYARD_WORKER_TOKEN": token}
    env["PATH"] += os.pathsep + os.path.dirname(UV)
    with farm.worker("--name", name, "--python", python, "--toolkit", toolkit, env=env) as process:
        yield process


def wait_for_a_result(farm):
    def ended():
        attempts = builds(json.loads(farm.request("/api/v1/releases/1/attempts")[2]))
        return any(attempt["outcome"] in ("passed", "failed") for attempt in attempts)

    wait_for(ended, "an attempt to end")


def test_an_idle_worker_compiles_a_part_and_no_file_is_compiled_twice(tmp_path, installed):
    build = HeldBuild(tmp_path, kernels=2)
    with serving(tmp_path / "state") as farm, worker(farm, installed, tmp_path / "one", "links"):
        farm.run("submit", build.matrix)
        build.wait_until_held()
        # Its attempts' folders are past the length that a socket's path may have.
        with worker(farm, installed, tmp_path / ("deep" * 20) / "other", "helps"):
            wait_for_a_result(farm)
            build.release()
            (cell,) = farm.run("status", "--wait")["cells"]
        linked, helped = builds(farm.run("logs"))

    assert cell["state"] == "published"
    assert (helped["worker"], helped["outcome"]) == ("helps", "passed"), helped["log"]
    assert files(helped, "compiled") == ["c.cu", "d.cu", "e.cu", "module.c"]
    assert files(linked, "cached") == files(helped, "compiled")
    assert files(linked, "compiled") == ["a.cu", "b.cu"]


def test_a_killed_worker_loses_no_file_that_it_had_compiled(tmp_path, installed):
    build = HeldBuild(tmp_path, kernels=4)
    with serving(tmp_path / "state") as farm:
        with worker(farm, installed, tmp_path / "one", "box") as process:
            farm.run("submit", build.matrix)
            build.wait_until_held()
            process.kill()
        # With the same name and none of its attempts, it spares the wait for the lease.
        with worker(farm, installed, tmp_path / "another" / "machine", "box"):
            wait_for_a_result(farm)
        lost, passed = builds(farm.run("logs"))

    assert (lost["outcome"], passed["outcome"]) == ("lost", "passed")
    assert files(passed, "cached") == ["a.cu", "b.cu", "c.cu", "d.cu"]
    assert files(passed, "compiled") == ["e.cu", "module.c"]
