"""A wheel is reused only if all that went into it is the same, and a dependency is waited for."""

import json
import sqlite3

import pytest
from support.channel import submit
from support.farm import StateFolder, serving, wait_for, write_matrix
from support.peer import Peer
from support.programs import NEWER_TORCH, TORCH

NEEDS_BASE = {"build": {"requires": ["base"]}}


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state") as farm:
        yield farm


def work_on(peer, project):
    """Each stage that was ordered, with the farm's wheels that came with it."""
    return [
        (order["stage"], [name[6:] for name in order["inputs"] if name.startswith(":farm:")])
        for order in peer.orders
        if order["project"] == project
    ]


def holding(project):
    return lambda order: None if (order["project"], order["stage"]) == (project, "build") else {}


def wait_until_it_waits(farm, release):
    def reason():
        return farm.run("status", release)["cells"][0]["reason"] or ""

    wait_for(lambda: reason().startswith("it waits for base"), "the cell to wait", 60)


@pytest.mark.parametrize(
    ("top", "redone"), [(NEEDS_BASE, ["build", "smoke"]), ({"REQUIRES": "base"}, ["smoke"])]
)
def test_a_new_wheel_of_a_dependency_redoes_the_stage_that_used_it(farm, top, redone):
    with Peer(farm.workers) as peer:
        submit(farm, name="base")
        submit(farm, name="top", **top)
        assert submit(farm, name="top", **top)[0]["reused"]
        [base] = submit(farm, name="base", CODE="changed")
        peer.orders.clear()
        submit(farm, name="top", **top)
        assert submit(farm, name="top", **top)[0]["reused"]
    assert [stage for stage, _ in work_on(peer, "top")] == redone
    assert work_on(peer, "top")[0][1] == [base["wheel"]]


def test_a_build_is_not_lent_to_a_python_with_another_wheel_of_its_dependency(farm):
    with Peer(farm.workers):
        submit(farm, ["3.11", "3.12"], name="base")
        cells = submit(farm, ["3.11", "3.12"], name="top", ABI3="1", **NEEDS_BASE)
    assert [cell["built_for"] for cell in cells] == [None, None]


def test_a_named_torch_is_built_against_anew(farm):
    with Peer(farm.workers, torch_sources=["patched"]) as peer:
        first, second = (submit(farm, build={"torch_source": "patched"})[0] for _ in range(2))
    assert [order["stage"] for order in peer.orders] == ["build", "smoke"] * 2
    assert first["sha256"] != second["sha256"]


@pytest.mark.parametrize(("top", "stage"), [(NEEDS_BASE, "build"), ({"REQUIRES": "base"}, "smoke")])
def test_a_cell_waits_for_its_dependency(farm, top, stage):
    with Peer(farm.workers, decide=holding("base"), slots=2) as peer:
        submit(farm, name="base", wait=False)
        submit(farm, name="top", wait=False, **top)
        wait_until_it_waits(farm, 2)
        peer.release(peer.orders[0])
        farm.run("status", "2", "--wait")
    assert dict(work_on(peer, "top"))[stage] == [farm.run("status", "1")["cells"][0]["wheel"]]


def test_a_queued_cell_waits_for_a_dependency_that_is_submitted_after_it(farm):
    submit(farm, name="top", wait=False, **NEEDS_BASE)
    wait_for(lambda: farm.cells()[0]["stage"] == "build", "the snapshot", 60)
    submit(farm, name="base", wait=False)
    with Peer(farm.workers, slots=2) as peer:
        farm.run("status", "1", "--wait")
    assert work_on(peer, "top")[0] == ("build", [farm.cells()[0]["wheel"]])


@pytest.mark.parametrize("end", ["failure", "cancel"])
def test_the_wait_ends_with_the_dependency(farm, end):
    with Peer(farm.workers, decide=holding("base"), slots=2) as peer:
        submit(farm, name="base", wait=False)
        submit(farm, name="top", wait=False, **NEEDS_BASE)
        wait_until_it_waits(farm, 2)
        if end == "cancel":
            farm.run("cancel", "1")
        else:
            peer.release(peer.orders[0], fault="package", reason="no")
        [cell] = farm.run("status", "2", "--wait", timeout=60)["cells"]
    assert cell["notes"][0].startswith("release 1 gave no wheel of base")
    assert work_on(peer, "top") == [("build", []), ("smoke", [])]


def test_packages_that_need_each_other_both_end(farm):
    for name, other in (("base", "top"), ("top", "base")):
        submit(farm, ["3.11", "3.12"], name=name, wait=False, ABI3="1", REQUIRES=other)
    with Peer(farm.workers, slots=2):
        for release in ("1", "2"):
            cells = farm.run("status", release, "--wait", timeout=60)["cells"]
            assert [cell["state"] for cell in cells] == ["published"] * 2


def test_build_does_not_wait_for_a_release_that_nothing_runs(tmp_path):
    folder = StateFolder(tmp_path / "state")
    submit(folder, name="base", wait=False)
    matrix = write_matrix(tmp_path, name="top", **NEEDS_BASE)
    [cell] = folder.run("build", matrix, status=1, timeout=120)["cells"]
    assert cell["state"] == "failed" and "waits for base, which release 1" in cell["reason"]


def test_a_loan_that_rested_on_imports_alone_is_not_reused(tmp_path):
    matrix = write_matrix(tmp_path, axes={"torch": [TORCH, NEWER_TORCH]})

    def builds(reach):
        def decide(order):
            return {"reach": reach} if order["stage"] == "build" else {}

        with serving(tmp_path / "state") as farm, Peer(farm.workers, decide=decide) as peer:
            farm.run("submit", matrix, "--wait")
        return [order["target"]["torch"] for order in peer.orders if order["stage"] == "build"]

    assert builds({"torch": "any", "stable_abi": True}) == [TORCH]
    assert builds({}) == []
    # As a release that knew nothing of what a build read would have left it.
    with sqlite3.connect(tmp_path / "state/wheelyard.db") as database:
        database.execute("UPDATE cells SET reach = ?", [json.dumps({"torch": "any"})])
    database.close()
    assert builds({}) == [NEWER_TORCH]
