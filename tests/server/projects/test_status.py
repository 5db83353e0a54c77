"""`status` for the farm and for a project."""

import sqlite3
import tarfile

import pytest
from support.channel import submit
from support.farm import StateFolder
from support.peer import Peer
from support.programs import NEWER_TORCH, ROOT, TORCH
from support.projects import counts, failing, settled, states, write_recipe

BOTH = ["3.11", "3.12"]
REMOVED_CALL = (
    "/work/{project}/py{python}/csrc/{project}.cu(12): error: torch {torch} has no member foo, "
    "which {project} needs"
)


def test_a_failure_counts_until_a_later_run_of_its_cell_passes(farm):
    reasons = {("alpha", "3.11"): "no"}
    with Peer(farm.workers, decide=failing(reasons)):
        submit(farm, BOTH, name="alpha", status=1)
        submit(farm, ["3.12"], name="alpha", CODE="changed")
        submit(farm, name="beta")

        report = farm.run("status", status=1)
        assert counts(report["farm"]) == {"published": 2, "failing": 1}
        assert states(farm, "Alpha") == {"3.11": "failing", "3.12": "published"}
        assert "wheelyard logs 1 torch" in farm.run_plain("status", status=1).stdout
        assert "FAILING build" in farm.run_plain("status", "alpha", status=1).stdout
        farm.run("status", "beta")
        # What follows one release is not troubled by another's failure.
        del report["farm"]
        assert report == farm.run("status", "latest") == farm.run("status", "--wait")

        reasons.clear()
        submit(farm, ["3.11"], name="alpha", CODE="changed")
    assert counts(farm.run("status")["farm"]) == {"published": 3}


def test_a_failed_upgrade_is_failing_though_the_old_wheel_is_served(farm):
    reasons = {}
    with Peer(farm.workers, decide=failing(reasons)):
        submit(farm, VERSION="1.0")
        reasons["specimen"] = "no"
        submit(farm, VERSION="2.0", status=1)
    submit(farm, VERSION="3.0", wait=False)
    assert states(farm, "specimen") == {"3.12": "building"}
    farm.run("cancel", "3", status=None)
    (cell,) = farm.run("status", "specimen", status=1)["cells"]
    assert (cell["state"], cell["release"], cell["version"]) == ("failing", 2, "1.0")

    farm.run("project", "specimen", "--dismiss")
    assert counts(farm.run("status", "specimen")) == {"published": 1}
    with Peer(farm.workers, decide=failing(reasons)):
        farm.run("retry", "2", "--wait", status=1)
    assert states(farm, "specimen") == {"3.12": "failing"}


def test_held_cancelled_and_yanked_cells(farm):
    with Peer(farm.workers):
        submit(farm, ["3.12"], "--hold", name="held")
        (cell,) = submit(farm, name="yanked")
    farm.run("yank", cell["wheel"])
    submit(farm, name="cancelled", wait=False)
    farm.run("cancel", "3", status=None)
    projects = farm.run("status", status=1)["farm"]["projects"]
    assert {project["name"]: counts(project) for project in projects} == {
        "cancelled": {"missing": 1},
        "held": {"held": 1},
        "yanked": {"missing": 1},
    }


def test_failures_with_one_cause_are_grouped_across_projects(farm, tmp_path):
    reasons = {"alpha": REMOVED_CALL, "beta": REMOVED_CALL}
    reasons[("gamma", "3.11")] = "a.cpp:3:1: fatal error: cub/cub.cuh: No such file or directory"
    reasons[("gamma", "3.12")] = "a.cpp:3:1: fatal error: nccl.h: No such file or directory"
    with Peer(farm.workers, decide=failing(reasons)):
        for name, torches in (("alpha", [TORCH, NEWER_TORCH]), ("beta", TORCH), ("gamma", TORCH)):
            farm.run("submit", write_recipe(tmp_path / "r", name, BOTH, axes={"torch": torches}))
        report = settled(farm)
    first, *others = report["failures"]
    assert first["cause"] == "*: error: torch * has no member foo, which * needs"
    assert (first["projects"], len(first["cells"])) == (["alpha", "beta"], 6)
    assert [group["cause"] for group in others] == [reasons["gamma", python] for python in BOTH]
    assert [(t["torch"], counts(t)) for t in report["torches"]] == [
        (NEWER_TORCH, {"failing": 2}),
        (TORCH, {"failing": 6}),
    ]
    (own,) = farm.run("status", "beta", status=1)["failures"]
    assert own["cause"] == f"*: error: torch {TORCH} has no member foo, which beta needs"
    metrics = farm.request("/metrics")[2].decode()
    assert 'wheelyard_project_cells{project="alpha",state="failing"} 4\n' in metrics
    assert 'wheelyard_project_attempts_total{project="beta",outcome="failed"} 2\n' in metrics


def test_a_recipe_decides_which_cells_count(farm, tmp_path):
    recipes = tmp_path / "recipes"
    write_recipe(recipes, "alpha", BOTH)
    with Peer(farm.workers, decide=failing({("alpha", "3.11"): "no"})):
        farm.run("sync", recipes, status=None)
        assert counts(settled(farm)) == {"published": 1, "failing": 1}
    farm.run("project", "alpha", "--dismiss")
    assert states(farm, "alpha")["3.11"] == "failing"

    write_recipe(recipes, "alpha", ["3.12", "3.13"])
    farm.run("sync", recipes, status=None)
    assert states(farm, "alpha") == {"3.12": "published", "3.13": "building"}
    farm.run("cancel", "2", status=None)
    submit(farm, name="beta", wait=False)
    assert counts(farm.run("status", status=1)["farm"]) == {
        "published": 1,
        "building": 1,
        "missing": 1,
    }


def test_an_unknown_project_is_bad_input(farm):
    assert "no release yet" in farm.run_plain("status", status=2).stderr
    submit(farm, wait=False)
    assert 'did you mean "specimen"' in farm.run_plain("status", "specimem", status=2).stderr
    assert "not a release or a project" in farm.run_plain("status", "../x", status=2).stderr


@pytest.mark.parametrize("archive", sorted(ROOT.glob("tests/server/db/formats/*.tar.gz")))
def test_every_older_state_folder_has_its_projects(archive, tmp_path):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path)
    database = sqlite3.connect(tmp_path / "state/wheelyard.db")
    rows = database.execute("SELECT project FROM releases UNION SELECT project FROM wheels")
    names = {name for (name,) in rows}
    database.close()

    report = StateFolder(tmp_path / "state").run("status", status=None)["farm"]
    assert names and names <= {project["name"] for project in report["projects"]}
    assert report["counts"]["published"]


def test_compile_hours_add_up_by_release_project_and_farm(farm):
    def decide(order):
        compiles = {"total": 2, "cache_hits": 1, "spent_ms": 3_600_000, "saved_ms": 5_400_000}
        return {"compiles": compiles} if order["stage"] == "build" else {}

    with Peer(farm.workers, decide=decide):
        for name, python in (("alpha", "3.11"), ("alpha", "3.12"), ("beta", "3.12")):
            submit(farm, [python], name=name)
    for words, builds in ((["1"], 1), (["alpha"], 2), ([], 3)):
        line = f"took {builds:.1f} hours of CPU time, and the cache saved {1.5 * builds:.1f} hours"
        assert line in farm.run_plain("status", *words).stdout
