"""What the keeper of a farm sees and does: status, workers and metrics."""

import json
import sqlite3
import time

import pytest
from prometheus_client.parser import text_string_to_metric_families
from support.farm import CELL, serving, wait_for, write_matrix
from support.peer import Peer
from support.programs import wheelyard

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
    assert values["wheelyard_cells", "specimen", "published", "publish"] == 3
    assert values["wheelyard_attempts_total", "passed"] == 13
    assert values["wheelyard_workers", "idle"] == 1
    assert json.loads(farm.request("/healthz")[2]) == {"status": "ok"}
