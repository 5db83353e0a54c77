"""A project's share of the workers, and its retention."""

import contextlib
import json
import sqlite3

import pytest
from support.channel import submit
from support.farm import StateFolder, serving, wait_for
from support.peer import Peer
from support.projects import settled

PYTHONS = ["3.11", "3.12", "3.13", "3.14"]
NO_CACHE = "--no-cache"  # or the builds of a release would wait for its first


def queue(farm, name, pythons):
    submit(farm, pythons, NO_CACHE, name=name, wait=False)
    wait_for(lambda: all(cell["stage"] == "build" for cell in farm.cells()), "the snapshot")


def builds(peer):
    return [order["project"] for order in peer.orders if order["stage"] == "build"]


def test_more_releases_give_a_project_no_more_workers(farm):
    for python in PYTHONS:
        queue(farm, "many", [python])
    queue(farm, "one", PYTHONS)
    with Peer(farm.workers, decide=lambda order: None, slots=4) as peer:
        wait_for(lambda: len(peer.orders) == 4, "the slots to fill")
    assert sorted(builds(peer)) == ["many", "many", "one", "one"]


@pytest.mark.parametrize(("share", "order"), [(1, "abababab"), (2, "abbabbaa")])
def test_projects_take_turns_at_a_single_slot(farm, share, order):
    queue(farm, "a", PYTHONS)
    submit(farm, name="b", wait=False)
    farm.run("cancel", "2", status=None)
    farm.run("project", "b", "--share", share)
    queue(farm, "b", PYTHONS)
    with Peer(farm.workers) as peer:
        settled(farm)
    assert "".join(builds(peer)) == order


def test_a_project_keeps_its_releases_for_its_own_time(tmp_path):
    state = tmp_path / "state"
    with serving(state) as farm, Peer(farm.workers):
        for name in ("brief", "usual", "lasting"):
            submit(farm, name=name)
    folder = StateFolder(state)
    folder.run("project", "brief", "--keep", "1d")
    folder.run("project", "lasting", "--keep", "90d")

    def query(sql):
        with contextlib.closing(sqlite3.connect(state / "wheelyard.db")) as database, database:
            return [row[0] for row in database.execute(sql)]

    query("UPDATE releases SET created_at = created_at - 10 * 86400000")
    query("UPDATE attempts SET finished_at = finished_at - 10 * 86400000")
    expired = "SELECT project FROM releases WHERE expired ORDER BY id"
    with serving(state):  # which has no `gc` in its settings
        assert wait_for(lambda: query(expired), "gc") == ["brief"]
    folder.run("gc", "--keep", "7d")
    assert query(expired) == ["brief", "usual"]
    folder.run("project", "lasting", "--keep", "default")
    assert folder.run("gc", "--keep", "7d")["releases"] == 1


def test_a_bad_setting_changes_nothing(farm):
    submit(farm, wait=False)
    farm.run("project", "specimen", "--share", "2", "--keep", "1h")
    for words in (["specimen", "--share", "0"], ["specimen", "--keep", "soon"], ["--share", "2"]):
        farm.run_plain("project", *words, status=2)
    farm.run_plain("project", "other", "--share", "2", status=2)
    for body in ({"share": 1001}, {"keep": -1}, {"share": "two"}):
        reply = farm.request(
            "/api/v1/projects/specimen", body, Authorization=f"Bearer {farm.token}"
        )
        assert reply[0] == 400 and json.loads(reply[2])["error"]
    assert farm.run("project")["projects"] == [{"name": "specimen", "share": 2, "keep": 3600}]
