"""Projects that need each other."""

from support.channel import submit
from support.peer import Peer
from support.projects import counts, failing, settled, states, write_recipe

BOTH = ["3.11", "3.12"]


def builds(peer, project):
    """The farm's wheels that each build was given, by its Python."""
    return {
        order["target"]["python"]: sorted(n[6:] for n in order["inputs"] if n.startswith(":farm:"))
        for order in peer.orders
        if (order["project"], order["stage"]) == (project, "build")
    }


def test_a_cycle_among_unfinished_releases_is_refused_by_name(farm, tmp_path):
    recipes = tmp_path / "recipes"
    farm.run("submit", write_recipe(recipes, "a", needs=["B>=0.1"]))
    farm.run("submit", write_recipe(recipes, "b", needs=["c", "b[extra]"]))
    closing = write_recipe(recipes, "c", needs=["a"])
    refused = farm.run_plain("submit", closing, status=2).stderr
    assert "c needs a, which needs b, which needs c" in refused
    assert farm.run("status")["release"] == 2

    with Peer(farm.workers):  # once they are built, their wheels are there to build on
        settled(farm)
        farm.run("submit", closing, "--wait")


def test_a_cycle_in_a_folder_submits_nothing(farm, tmp_path):
    write_recipe(tmp_path / "recipes", "a", needs=["b"])
    write_recipe(tmp_path / "recipes", "b", needs=["a"])
    refused = farm.run_plain("sync", tmp_path / "recipes", status=2).stderr
    assert "a needs b, which needs a" in refused
    assert farm.run("status", "--list")["releases"] == []


def test_a_cell_is_built_only_on_the_farms_own_wheel_of_what_it_needs(farm, tmp_path):
    recipes, reasons = tmp_path / "recipes", {("zero", "3.11"): "no"}
    write_recipe(recipes, "atop", BOTH, needs=["middle"])
    write_recipe(recipes, "middle", BOTH, needs=["zero"])
    write_recipe(recipes, "zero", BOTH)
    with Peer(farm.workers, decide=failing(reasons), slots=4) as peer:
        farm.run("sync", recipes, status=None)
        assert counts(settled(farm)) == {"published": 3, "failing": 3}
        assert states(farm, "atop") == {"3.11": "failing", "3.12": "published"}
        (group,) = farm.run("status", "middle", status=1)["failures"]
        assert group["cause"].startswith("it needs zero, which the farm has not built")
        assert list(builds(peer, "middle")) == list(builds(peer, "atop")) == ["3.12"]

        reasons.clear()
        farm.run("retry", "1")
        assert counts(settled(farm)) == {"published": 6}
    for project, needed in (("middle", "zero"), ("atop", "middle")):
        wheels = {cell["python"]: [cell["wheel"]] for cell in farm.run("status", needed)["cells"]}
        assert builds(peer, project) == wheels


def test_a_version_that_no_recipe_builds_comes_from_the_index(farm, tmp_path):
    with Peer(farm.workers) as peer:
        write_recipe(tmp_path / "recipes", "zero", VERSION="2.0")
        farm.run("sync", tmp_path / "recipes", status=None)
        submit(farm, name="atop", build={"requires": ["zero<2"]})
    assert builds(peer, "atop") == {"3.12": []}
