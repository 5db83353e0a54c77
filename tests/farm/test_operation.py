"""What the keeper of a farm sees and does: status, workers, metrics, gc and backups."""

import fcntl
import json
import os
import shutil
import sqlite3
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.farm import CELL, by_id, serving, stages_run, wait_for, write_matrix
from support.peer import Peer, fail_smoke_on
from support.programs import BUILD, TORCH, run, wheelyard

THREE = {"python": ["3.11", "3.12", "3.13"]}
FARM_FAULT = {"fault": "farm", "reason": "its compiler is missing"}


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state") as farm:
        yield farm


def hold_builds(order):
    return None if order["stage"] == "build" else {}


def reason(farm):
    return farm.cells()[0]["reason"] or ""


def age_blobs(state):
    for blob in (state / "blobs").iterdir():
        os.utime(blob, (0, 0))


def test_a_wheel_built_without_a_gpu_is_held_for_one_that_can_run_it(farm, tmp_path):
    hopper, ampere = ({"name": n, "capability": c} for n, c in [("H100", "9.0"), ("A10", "8.6")])
    with Peer(farm.workers, name="cpu") as cpu:
        farm.run("submit", write_matrix(tmp_path, smoke={"gpu": "required"}))
        wait_for(lambda: "no worker has a GPU," in reason(farm), "the reason")
        with Peer(farm.workers, name="hopper", gpus=[hopper]) as unsuited:
            wait_for(lambda: "code only for 8.0, and the H100" in reason(farm), "the reason")
            with Peer(farm.workers, name="ampere", gpus=[ampere], smoke_only=True):
                (cell,) = farm.run("status", "--wait")["cells"]
    assert ([order["stage"] for order in cpu.orders], unsuited.orders) == (["build"], [])
    wheel = json.loads(farm.request(f"/api/v1/wheels/{cell['sha256']}")[2])
    assert wheel["evidence"]["gpu"] == "A10"


def test_a_failing_worker_is_quarantined_and_its_jobs_go_elsewhere(farm, tmp_path):
    with Peer(farm.workers, name="bad", slots=3, decide=lambda order: FARM_FAULT) as bad:
        farm.run("submit", write_matrix(tmp_path, axes=THREE))
        wait_for(lambda: farm.worker_states() == {"bad": "quarantined"}, "the quarantine")
        assert "bad is in quarantine" in reason(farm)
        assert "its compiler is missing" in wheelyard("workers", "--state", farm.state).stdout
        with Peer(farm.workers, name="good"):
            farm.run("status", "--wait")
        assert len(bad.orders) == 3
        farm.run("workers", "resume", "bad")
        assert farm.worker_states()["bad"] == "idle"


def test_a_fault_of_the_package_is_not_retried(farm, tmp_path):
    with Peer(farm.workers, decide=lambda order: {"fault": "package", "reason": "no"}) as peer:
        status = farm.run("submit", write_matrix(tmp_path, axes=THREE), "--wait", status=1)
        assert [cell["fault"] for cell in status["cells"]] == ["package"] * 3
        assert (len(peer.orders), farm.worker_states()) == (3, {"peer": "idle"})


def test_a_drained_worker_finishes_and_takes_no_more_even_after_a_restart(tmp_path):
    with serving(tmp_path / "state") as farm, Peer(farm.workers, decide=hold_builds) as peer:
        farm.run("submit", write_matrix(tmp_path))
        (order,) = wait_for(lambda: peer.orders, "the build")
        (worker,) = farm.run("workers", "drain", "peer")["workers"]
        assert (worker["state"], worker["attempts"][0]["cell"]) == ("drained", CELL)
        peer.release(order)
        farm.run("workers", "drain", "peer", "--wait")
        wait_for(lambda: "peer is drained" in reason(farm), "the reason")
    with serving(tmp_path / "state") as farm, Peer(farm.workers) as peer:
        assert (farm.worker_states(), peer.orders) == ({"peer": "drained"}, [])
        farm.run("workers", "resume", "peer")
        farm.run("status", "--wait")
        farm.run("workers", "forget", "peer", status=2)


def test_a_change_reviews_only_the_workers_that_it_is_about(farm, tmp_path):
    shared, own = farm.new_token("shared"), farm.new_token("own")
    with (
        Peer(farm.workers, shared, name="a") as a,
        Peer(farm.workers, shared, name="b") as b,
        Peer(farm.workers, own, name="c") as c,
    ):
        # Behind the coordinator's back, so that only a look at c's rows would show it.
        with sqlite3.connect(farm.state / "wheelyard.db") as database:
            database.execute("UPDATE workers SET drained = 1 WHERE name = 'c'")
            database.execute("DELETE FROM tokens WHERE name = 'own'")
        farm.run("workers", "drain", "a")
        farm.run("token", "revoke", "shared")
        wait_for(lambda: a.refusal and b.refusal, "both to be sent away", 60)
        farm.run("submit", write_matrix(tmp_path))
        wait_for(lambda: c.orders, "c to be given the build", 60)
    assert (a.refusal, b.refusal, c.refusal) == (*["the token has been revoked"] * 2, None)


def test_measures_give_an_estimate_and_an_allowance_of_memory(farm, tmp_path):
    with Peer(farm.workers, decide=hold_builds) as peer:
        farm.run("submit", write_matrix(tmp_path, axes=THREE))
        first = wait_for(lambda: peer.orders, "the build")[0]
        assert not farm.run("status")["finish_at"]
        peer.release(first, peak_memory=20 << 30, jobs=2)
        wait_for(lambda: any(cell["wheel"] for cell in farm.cells()), "the first wheel")
        with sqlite3.connect(farm.state / "wheelyard.db") as database:
            database.execute("UPDATE measures SET seconds = 3600 WHERE stage = 'build'")
        hours = (farm.run("status")["finish_at"] / 1000 - time.time()) / 3600
        assert round(hours) == 2
        assert peer.orders[1]["recipe"]["build"]["memory_per_job"] == 10 << 30
        assert "free worker" in wheelyard("status", "--state", farm.state).stdout


def test_health_and_metrics(farm, tmp_path):
    with Peer(farm.workers):
        farm.run("submit", write_matrix(tmp_path, axes=THREE), "--wait")
        families = text_string_to_metric_families(farm.request("/metrics")[2].decode())
    values = {(s.name, *s.labels.values()): s.value for f in families for s in f.samples}
    assert values["wheelyard_cells", "published", "publish"] == 3
    assert values["wheelyard_attempts_total", "passed"] == 13
    assert values["wheelyard_workers", "idle"] == 1
    assert json.loads(farm.request("/healthz")[2]) == {"status": "ok"}


def test_gc_keeps_what_is_published_or_unfinished(farm, tmp_path):
    matrix = write_matrix(tmp_path, axes=THREE)
    with Peer(farm.workers, decide=fail_smoke_on("3.11")):
        cells = by_id(farm.run("submit", matrix, "--wait", status=1))
    (tmp_path / "other").mkdir()
    (tmp_path / "other/setup.py").write_text("# unfinished")
    farm.run("submit", write_matrix(tmp_path / "other", source={"path": "."}))
    wait_for(lambda: farm.cells()[0]["stage"] == "build", "the snapshot")
    assert farm.run("gc")["files"] == 0
    age_blobs(farm.state)
    assert farm.run("gc")["releases"] == 0

    report = farm.run("gc", "--max-size", "1K", status=1)
    assert (report["releases"], report["over"]) == (1, True)
    kept = {blob.name for blob in (farm.state / "blobs").iterdir()}
    assert all(
        (cell["sha256"] in kept) == (cell["state"] == "published") for cell in cells.values()
    )
    wait_for(lambda: not any((farm.state / "trash").iterdir()), "the trash to go", 60)
    assert "on a peer" not in wheelyard("logs", "1", "--state", farm.state).stdout
    assert "gc" in wheelyard("retry", "1", "--state", farm.state, status=2).stderr

    with Peer(farm.workers):
        farm.run("status", "2", "--wait")
        farm.run("submit", matrix, "--wait")
    assert stages_run(farm.state).count("build") == 1


def test_a_coordinator_collects_by_itself_only_with_the_setting(tmp_path):
    state = tmp_path / "state"
    with serving(state) as farm, Peer(farm.workers):
        (cell,) = farm.run("submit", write_matrix(tmp_path), "--wait")["cells"]
    age_blobs(state)
    snapshot = state / "blobs" / farm.run("status")["snapshot"]
    with sqlite3.connect(state / "wheelyard.db") as database:
        database.execute("UPDATE releases SET created_at = 1")

    def tick_once():
        """A target's first delivery starts in a tick, after that tick's gc."""
        with serving(state) as again:
            wait_for(lambda: again.run_plain("targets", status=None).returncode == 0, "a tick", 60)

    (state / "coordinator.yaml").write_text("targets: [{name: site, folder: ../site}]\n")
    tick_once()
    assert snapshot.exists()

    with open(state / "coordinator.yaml", "a") as config:
        config.write("gc: {keep: 30d}\n")
    tick_once()
    assert not snapshot.exists() and not any((state / "trash").iterdir())
    assert (state / "blobs" / cell["sha256"]).exists()


def test_a_backup_is_restored_from_a_read_only_disk(farm, tmp_path, small_disk):
    farm.new_token("box")
    disk = small_disk("10m")
    farm.run("backup", disk / "backup")
    run("mount", "-o", "remount,ro", disk)
    wheelyard("restore", disk / "backup")
    assert "box" in wheelyard("token", "list").stdout


def test_a_backup_made_during_a_release_restores_and_finishes_it(tmp_path):
    def hold_one(order):
        return None if (order["stage"], order["target"]["python"]) == ("smoke", "3.13") else {}

    backup, restored = tmp_path / "backup", tmp_path / "restored"
    with serving(tmp_path / "state") as farm:
        token = farm.new_token("box")
        with Peer(farm.workers, token, decide=hold_one, slots=3):
            farm.run("submit", write_matrix(tmp_path, axes=THREE))
            expected = [("publish", "published")] * 2 + [("smoke", "running")]
            wait_for(lambda: [(c["stage"], c["state"]) for c in farm.cells()] == expected, "two")
            farm.run("backup", backup)
            farm.run("backup", backup, status=2)
    shutil.rmtree(farm.state)

    wheelyard("restore", backup, "--state", restored)
    assert (restored / "identity.pem").stat().st_mode & 0o077 == 0
    with serving(restored) as farm:
        assert farm.new_token("another").split(".")[1] == token.split(".")[1]
        with Peer(farm.workers, token):
            cells = farm.run("status", "--wait")["cells"]
        for cell in cells:
            served = farm.request(f"/whl/cu130/torch{TORCH}/specimen/{cell['wheel']}")[2]
            assert served == (restored / "blobs" / cell["sha256"]).read_bytes()
    assert stages_run(restored).count("build") == 3

    (backup / "blobs" / cells[0]["sha256"]).write_bytes(b"rot")
    refused = wheelyard("restore", backup, "--state", tmp_path / "third", status=3)
    assert "damaged" in refused.stderr
    assert not list(tmp_path.glob("third*"))


def test_a_workers_gc_removes_the_least_recently_used_that_is_not_locked(tmp_path):
    envs = tmp_path / "envs"
    for age, name in enumerate(["new", "linked", "old", "locked"]):
        (envs / name).mkdir(parents=True)
        if name == "linked":
            os.link(envs / "new/file", envs / "linked/file")
        else:
            (envs / name / "file").write_bytes(bytes(1 << 20))
        os.utime(envs / name, (1000 - age, 1000 - age))
    with open(envs / "locked.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_SH)
        env = {**os.environ, "WHEELYARD_CACHE": str(tmp_path)}
        said = run(BUILD / "wheelyard-worker", "gc", "--max-size", "1.5M", env=env).stdout
    assert sorted(path.name for path in envs.iterdir() if path.is_dir()) == [
        "linked",
        "locked",
        "new",
    ]
    assert "the excess is in use" in said
