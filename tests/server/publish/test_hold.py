"""Held releases, and what `build` does about its targets."""

import json

import pytest
from support.farm import serving, stages_run
from support.programs import TORCH
from yard import CHANNEL, INSTALLERS, PUBLISHED, crawl_site, install

PAGE = f"/whl/{CHANNEL}/specimen/"
STACK = ["--torch", TORCH, "--python", "3.12"]


def test_a_held_wheel_can_be_tried_but_is_not_offered_until_promoted(farm, tmp_path):
    (cell,) = farm.run("status", "1")["cells"]
    assert (cell["state"], cell["channel"]) == ("held", None)
    assert farm.run("which", "specimen", *STACK, status=1)["match"] is None

    with serving(farm.state) as coordinator:
        for path in ("", cell["wheel"], cell["wheel"] + ".evidence.json"):
            assert coordinator.request(PAGE + path)[0] == 404
        held = ["--no-index", "--find-links", f"{coordinator.url}/held/1/"]
        for installer in INSTALLERS:
            assert list(install(installer, tmp_path, "specimen", *held).rglob("*.so"))
        assert coordinator.request("/api/v1/releases/1/promote", {})[0] == 401

        assert farm.run("promote", "1") == {"release": 1, "was_held": True, "promoted": 1}
        assert farm.run("promote", "1") == {"release": 1, "was_held": False, "promoted": 0}
        assert coordinator.request(PAGE + cell["wheel"])[0] == 200
    assert farm.run("status", "1")["cells"][0]["state"] == "published"
    assert farm.run("which", "specimen", *STACK)["match"]["sha256"] == cell["sha256"]


def test_a_cancel_rejects_a_held_wheel(farm):
    farm.run_plain("cancel", "1")
    assert farm.run("promote", "1")["promoted"] == 0
    assert farm.run("which", "specimen", *STACK, status=1)["match"] is None


@pytest.mark.parametrize("release", ["0", "99", "one", "1/cancel?"])
def test_only_a_release_can_be_promoted(farm, release):
    assert "release" in farm.run_plain("promote", release, status=2).stderr


def test_build_waits_for_its_targets_and_names_those_that_fail(farm, seed, tmp_path):
    """It builds the held release's source again, but with no hold, so it needs no compiler."""
    site = tmp_path / "site"
    (tmp_path / "mount").touch()
    bad = {"name": "bad", "folder": str(tmp_path / "mount/site"), "attempts": 1}
    farm.configure({"name": "site", "folder": str(site)}, bad)

    done = farm.run_plain("build", seed.parent / "matrix.yaml", "--json", status=1)
    (cell,) = json.loads(done.stdout)["cells"]
    assert cell["state"] == "published" and "build" not in stages_run(farm.state)
    assert crawl_site(site.as_uri()).keys() == {*PUBLISHED, cell["wheel"]}
    assert "target bad is not up to date: cannot make" in done.stderr
    assert "target site" not in done.stderr

    (tmp_path / "mount").unlink()
    farm.run_plain("build", seed.parent / "matrix.yaml")
    assert crawl_site((tmp_path / "mount/site").as_uri()).keys() == {*PUBLISHED, cell["wheel"]}
