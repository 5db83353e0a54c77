"""Real workers building the specimen with real torch and nvcc, while things break around them."""

import hashlib
import json
import os
import random
import shutil
import subprocess
import uuid
from pathlib import Path

import pytest
from support.farm import (
    CELL,
    SPECIMEN,
    processes_naming,
    serving,
    stages_run,
    started,
    wait_for,
    write_matrix,
)
from support.peer import Peer
from support.programs import BUILD, CACHE, TORCH, run, wheelyard, wheelyard_json
from worker.wire import Wire

WORKER = BUILD / "wheelyard-worker"
BALLAST = 48 << 20


def gated_matrix(folder, ballast=0, **build):
    """The specimen, which waits for the file `gate`. Ballast makes every stage take a while."""
    package = shutil.copytree(SPECIMEN, folder / "package")
    text = random.Random(0).randbytes(ballast).hex().encode()
    for path in [package / "specimen/ballast.py"] if ballast else []:
        path.write_bytes(b"# " + text)
    build = {"env": {"GATE": str(folder / "gate")}, **build}
    return write_matrix(folder, source={"path": str(package)}, build=build), folder / "gate"


def wait_at(gate):
    wait_for(lambda: processes_naming(gate), "the build to reach the gate")


def attempts(state):
    return [
        (a["stage"], a["outcome"]) for a in wheelyard_json("logs", "--state", state)["attempts"]
    ]


def assert_published_whole(farm):
    (cell,) = farm.run("status", "--wait")["cells"]
    served = farm.request(f"/whl/cu130/torch{TORCH}/specimen/{cell['wheel']}")[2]
    assert hashlib.sha256(served).hexdigest() == cell["sha256"]


@pytest.mark.slow
def test_the_coordinator_is_killed_at_every_stage(tmp_path, installed):
    matrix, gate = gated_matrix(tmp_path, BALLAST)
    state = tmp_path / "state"
    with serving(state) as farm:
        address, token = farm.workers, farm.new_token("box")
    wheelyard("submit", matrix, "--state", state)

    env = {**os.environ, "WHEELYARD_WORKER_TOKEN": token}
    with started(WORKER, address, *installed, env=env, stderr=subprocess.PIPE) as worker:
        for stage in ["snapshot", "build", "stamp", "audit", "smoke", "publish"]:
            with serving(state, address, stderr=subprocess.PIPE) as farm:
                moment = ": passed" if stage == "publish" else f": {stage} specimen"
                next(line for line in farm.process.stderr if moment in line)
                if stage == "build":
                    wait_at(gate)
                if stage == "smoke":  # the coordinator logs an order before it sends it
                    next(line for line in worker.stderr if moment in line)
                farm.process.kill()
            gate.touch() if stage == "build" else None
            (cell,) = wheelyard_json("status", "--state", state)["cells"]
            assert cell["stage"] == stage
            assert (state / "wheels").exists() == (stage == "publish")
        with serving(state, address) as farm:
            assert_published_whole(farm)

    # The coordinator's own stages died with it. The worker's did not, and ran once each.
    assert attempts(state) == [
        *[("snapshot", "lost"), ("snapshot", "passed"), ("build", "passed")],
        *[("stamp", "lost"), ("stamp", "passed"), ("audit", "lost"), ("audit", "passed")],
        ("smoke", "passed"),
    ]


def test_a_killed_worker_loses_its_build_but_not_its_result(tmp_path, installed):
    matrix, gate = gated_matrix(tmp_path)
    name = uuid.uuid4().hex[:8]
    with serving(tmp_path / "state") as farm, Wire(farm.workers) as wire:
        argv = [WORKER, wire.address, "--name", name, *installed]
        farm.run("submit", matrix)
        with started(*argv) as worker:
            wait_at(gate)
            worker.kill()
            wait_for(lambda: not processes_naming(gate), "the build to die with its worker", 30)
        with started(*argv) as worker:
            wait_at(gate)
            wire.open = False
            wire.cut()
            gate.touch()
            wait_for(lambda: list(CACHE.glob(f"work/{name}-1/*/result.json")), "the result")
            worker.kill()
        wire.open = True
        with started(*argv):
            assert_published_whole(farm)
    assert attempts(farm.state)[1:4] == [
        ("build", "lost"),
        ("build", "passed"),
        ("stamp", "passed"),
    ]


def test_cuts_and_damage_cost_no_build(tmp_path, installed):
    matrix, gate = gated_matrix(tmp_path, 16 << 20)
    with (
        serving(tmp_path / "state", stderr=subprocess.PIPE) as farm,
        Wire(farm.workers) as wire,
        started(WORKER, wire.address, *installed),
    ):
        farm.run("submit", matrix)
        wait_at(gate)
        wire.cut()
        wire.damage_at, wire.cut_at = wire.sent + (4 << 20), wire.sent + (12 << 20)
        gate.touch()
        assert_published_whole(farm)
        assert (wire.cuts, wire.damage_at) == (2, None)
        assert any("an upload was damaged" in line for line in farm.process.stderr)

    # Once damaged and once whole, and the cut cost at most a chunk.
    size = next((farm.state / "wheels").rglob("*.whl")).stat().st_size
    assert 2 * size < wire.sent < 2 * size + (4 << 20)
    assert stages_run(farm.state) == ["snapshot", "build", "stamp", "audit", "smoke"]
    log = wheelyard("logs", CELL, "--state", farm.state).stdout
    assert log.count("waiting at the gate") == 1


def test_a_wheel_that_is_damaged_on_its_worker_is_never_taken(tmp_path):
    with serving(tmp_path / "state") as farm:
        rotten = {"outputs": {":wheel": "0" * 64}}
        with Peer(farm.workers, decide=lambda order: rotten):
            (cell,) = farm.run("submit", write_matrix(tmp_path), "--wait", status=1)["cells"]
        assert (cell["fault"], cell["stage"]) == ("farm", "build")
        assert "damaged" in cell["reason"]
        assert not (farm.state / "wheels").exists()


def test_the_coordinators_disk_fills(tmp_path, installed, small_disk):
    matrix, gate = gated_matrix(tmp_path, 16 << 20)
    state = small_disk("300m") / "state"
    filler = state.parent / "filler"

    def leave(room):
        filler.unlink(missing_ok=True)
        filler.write_bytes(bytes(shutil.disk_usage(state).free - room))

    with serving(state, stderr=subprocess.PIPE) as farm, farm.worker(*installed):
        farm.run("submit", matrix)
        wait_at(gate)
        leave(8 << 20)
        assert farm.request("/healthz")[0] == 503
        gate.touch()
        next(line for line in farm.process.stderr if "No space left" in line)

        # With no room even for the database, it stops rather than forget anything.
        leave(0)
        for number in range(1000):
            if wheelyard("token", "create", number, "--state", state, status=None).returncode:
                break
        farm.process.kill()
        farm.process.wait()
        filler.unlink()
        with serving(state, farm.workers) as again:
            assert_published_whole(again)
    assert stages_run(state) == ["snapshot", "build", "stamp", "audit", "smoke"]


def test_a_workers_disk_fills(tmp_path, installed, small_disk):
    (tmp_path / "fill.sh").write_text(
        f"test -e {tmp_path}/once && exit 7\ntouch {tmp_path}/once\ncat /dev/zero > big\n"
    )
    matrix = write_matrix(tmp_path, build={"before": "fill.sh"})
    env = {**os.environ, "WHEELYARD_CACHE": str(small_disk("100m"))}
    with serving(tmp_path / "state") as farm, farm.worker(*installed, env=env):
        farm.run("submit", matrix)
        wait_for(lambda: "is full" in (farm.cells()[0]["reason"] or ""), "the reason")
        small_disk("1100m")
        farm.run("status", "--wait", status=1)
        results = [a["result"] for a in farm.run("logs")["attempts"][1:]]
    assert [result["fault"] for result in results] == ["farm", "package"]
    assert "the disk is full" in results[0]["reason"]


@pytest.fixture
def memory_limit():
    """The words that run a command in a control group with 1.5 GiB."""
    name = f"wheelyard-{uuid.uuid4().hex[:8]}"
    groups = Path("/proc/self/cgroup").read_text().splitlines()
    own = {line.split(":")[1]: line.split(":")[2] for line in groups}
    old = "memory" in own
    group = Path(f"/sys/fs/cgroup/memory{own['memory']}" if old else "/sys/fs/cgroup", name)
    try:
        group.mkdir()
        (group / ("memory.limit_in_bytes" if old else "memory.max")).write_text(str(1536 << 20))
    except OSError as error:
        pytest.skip(f"no control group can be made here: {error}")
    for swap in group.glob("memory.swappiness" if old else "memory.swap.max"):
        swap.write_text("0")
    yield ["sh", "-c", f'echo $$ > {group}/cgroup.procs && exec "$@"', "sh"]
    wait_for(lambda: not (group / "cgroup.procs").read_text(), "the group to empty", 30)
    group.rmdir()


@pytest.mark.slow
def test_a_build_that_is_killed_for_memory_is_retried_with_fewer_jobs(
    tmp_path, installed, memory_limit
):
    (tmp_path / "hog.py").write_text(
        "import os, subprocess, sys\n"
        "hog = 'import sys; b = b\"x\" * (900 << 20); print(flush=True); sys.stdin.read()'\n"
        "jobs = [subprocess.Popen([sys.executable, '-c', hog], stdin=-1, stdout=-1)\n"
        "        for _ in range(int(os.environ['MAX_JOBS']))]\n"
        "[job.stdout.readline() for job in jobs]\n"
        "sys.exit(any([job.communicate() and job.returncode for job in jobs]))\n"
    )
    matrix = write_matrix(tmp_path, build={"before": "hog.py", "jobs": 2})
    with (
        serving(tmp_path / "state") as farm,
        started(*memory_limit, WORKER, farm.workers, *installed),
    ):
        farm.run("submit", matrix, "--wait")
        first, second = (a["result"] for a in farm.run("logs")["attempts"] if a["stage"] == "build")
    assert (first["out_of_memory"], first["jobs"], second["jobs"]) == (True, 2, 1)
    assert "memory ran out" in first["reason"]
    assert second["peak_memory"] > 900 << 20


def test_a_plain_kill_is_not_taken_for_want_of_memory(tmp_path, installed, memory_limit):
    (tmp_path / "die.sh").write_text("kill -9 $$\n")
    matrix = write_matrix(tmp_path, build={"before": "die.sh", "jobs": 2})
    argv = [BUILD / "wheelyard", "build", matrix, "--json", *installed]
    (cell,) = json.loads(run(*memory_limit, *argv, status=1).stdout)["cells"]
    assert (cell["fault"], "memory" in cell["reason"]) == ("package", False)


def test_a_build_that_goes_silent_is_killed_and_its_long_log_keeps_both_ends(tmp_path, installed):
    (tmp_path / "talk.sh").write_text(
        "echo first words; yes 'so much to say' | head -c 80M; echo last words\n"
        f"cat /proc/$PPID/environ /proc/$(ps -o ppid= $PPID | xargs)/environ > {tmp_path}/seen\n"
        f"env | cat - ../../*.json >> {tmp_path}/seen || true\n"
        f"setsid bash -c 'sleep 999; : {tmp_path}/sleeper' & sleep 999\n"
    )
    matrix = write_matrix(tmp_path, build={"before": "talk.sh", "silence": "45s"})
    name = uuid.uuid4().hex[:8]
    with serving(tmp_path / "state") as farm:
        secrets = {"WHEELYARD_WORKER_TOKEN": farm.new_token("box"), "WHEELYARD_TOKEN": farm.token}
        with farm.worker("--name", name, *installed, env={**os.environ, **secrets}):
            farm.run("submit", matrix)
            wait_for(lambda: processes_naming(tmp_path / "sleeper"), "the silence")
            (log,) = CACHE.glob(f"work/{name}-1/*/log")
            wait_for(lambda: log.stat().st_blocks * 512 < 34 << 20, "the log to be trimmed", 30)
            (cell,) = farm.run("status", "--wait", status=1)["cells"]
    assert "printed nothing for 45s" in cell["reason"]
    assert not processes_naming(tmp_path / "sleeper")

    log = wheelyard("logs", CELL, "--state", farm.state).stdout
    assert "first words" in log and "bytes left out]" in log and "last words" in log
    assert len(log) < 34 << 20
    seen = (tmp_path / "seen").read_text()
    assert "WHEELYARD_STATE" in seen
    assert "wy_" not in seen + log


def test_check_proves_a_box_or_says_why_not(installed, tmp_path):
    report = run(WORKER, "check", *installed).stdout
    assert "compiled for 8.0 by nvcc 13.0" in report and "memory" in report
    (tmp_path / "worker.yaml").write_text("env: {CC: /bin/false, CXX: /bin/false}")
    assert (
        "FAILED"
        in run(WORKER, "check", *installed, "--config", tmp_path / "worker.yaml", status=1).stdout
    )
