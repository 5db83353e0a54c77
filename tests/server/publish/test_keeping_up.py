"""Targets that are paused, down or rationed, and sites that are exported in parts."""

import contextlib
import json
import re
import sqlite3
import time
import urllib.parse

import peers
import pytest
from support.farm import serving, write_matrix
from support.manual import blocks
from support.peer import Peer
from support.programs import ROOT, UV, find_python, run
from support.wheels import make_wheel
from yard import CHANNEL, Yard, clean_environment, crawl

PROJECTS = ("first", "second", "third")


@pytest.fixture(scope="module")
def simulated(tmp_path_factory):
    folder = tmp_path_factory.mktemp("simulated")
    with serving(folder / "state") as farm, Peer(farm.workers):
        for name in PROJECTS:
            farm.run("submit", write_matrix(folder, name=name), "--wait")
    return farm.state


@pytest.fixture
def farm(simulated, tmp_path):
    """Its wheels come from a worker that builds nothing."""
    run("cp", "--archive", simulated, tmp_path / "state")
    return Yard(tmp_path / "state")


def wheel_of(farm, project):
    return farm.wheel(f"{project}-*").name


def connect(state):
    return contextlib.closing(sqlite3.connect(state / "wheelyard.db", isolation_level=None))


# Copies.


@pytest.mark.parametrize("how", ["restored", "served as it is", "from an earlier release"])
def test_a_copy_changes_no_target_until_it_is_told_to(farm, github, tmp_path, how):
    farm.run("backup", tmp_path / "backup")
    copy = Yard(tmp_path / ("restored" if how == "restored" else "backup"))
    if how == "restored":
        copy.run("restore", tmp_path / "backup")
    if how == "from an earlier release":
        with connect(copy.state) as database:
            database.execute("UPDATE farm SET paused = 0")
    copy.configure(github.target, {"name": "site", "folder": "../site"})

    for _ in range(2):
        with serving(copy.state) as coordinator, Peer(coordinator.workers):
            said = copy.run_plain("submit", write_matrix(tmp_path), "--wait", status=1).stderr
            assert "this farm is a copy" in said and copy.report()["state"] == "paused"
    assert "this farm is a copy" in copy.run_plain("status").stderr
    assert github.requests == [] and not (tmp_path / "site").exists()

    with serving(copy.state):
        assert copy.publish("site")["state"] == "current"
        assert (copy.report()["state"], github.requests) == ("paused", [])
        assert copy.publish()["state"] == "current"
    copy.configure({"name": "later", "folder": "../later"})
    with serving(copy.state):
        copy.wait_until_current()


# Targets that are down.


def test_a_change_that_has_not_reached_a_target_is_told(farm, tmp_path):
    (tmp_path / "mount").write_text("a file, where a folder should be")
    farm.configure({"name": "site", "folder": "../mount/site", "attempts": 1})
    wheel = wheel_of(farm, "first")
    with serving(farm.state) as coordinator, Peer(coordinator.workers):
        farm.run("submit", write_matrix(tmp_path, name="held"), "--hold", "--wait", status=1)
        submit = ["submit", write_matrix(tmp_path), "--wait"]
        for command in (["yank", wheel], ["promote", "4"], submit):
            said = farm.run_plain(*command, status=1).stderr
            assert "The target site is not up to date: cannot make the folder" in said

        (tmp_path / "mount").unlink()
        assert farm.run_plain("yank", wheel_of(farm, "second")).stderr == ""
        assert "data-yanked" in crawl(f"{tmp_path.as_uri()}/mount/site/whl/")[wheel]
    assert "not up to date" in farm.run_plain("yank", wheel, "--undo").stderr


# GitHub's hourly limit.


def pass_time(state, minutes):
    with connect(state) as database:
        database.execute("UPDATE target_writes SET at = at - ?", [minutes * 60_000])


def test_writes_are_rationed_by_the_hour_across_runs_and_a_yank_does_not_wait(farm, github):
    farm.configure(github.target | {"writes_per_hour": 12, "attempts": 1})
    for _ in range(2):
        report = farm.publish(status=1)
        assert (report["state"], report["failures"], len(github.writes())) == ("waiting", 0, 11)
        assert report["next_attempt_at"] / 1000 == pytest.approx(time.time() + 3600, abs=300)

    wheel = wheel_of(farm, "second")
    with serving(farm.state):
        farm.run_plain("yank", wheel, status=1)
    assert github.named()[wheel]["label"].startswith("YANKED") and len(github.writes()) == 12

    pass_time(farm.state, 50)
    assert farm.publish(status=1)["pending"] == 1
    pass_time(farm.state, 11)
    assert farm.publish()["state"] == "current"


def test_the_usual_ration_is_githubs_and_targets_there_share_it(farm, github):
    with connect(farm.state) as database:
        row = (github.url, "another", int(time.time() * 1000))
        database.executemany("INSERT INTO target_writes VALUES (?, ?, ?)", [row] * 447)
    assert "500 writes an hour" in farm.publish(status=1)["problem"]
    assert len(github.writes()) == 3


# Exports.


def test_a_narrower_export_keeps_the_other_projects_true(farm, tmp_path):
    site, first = tmp_path / "site", wheel_of(farm, "first")
    farm.run("export", site, "--project", "first")
    farm.run("yank", first)
    assert farm.run("export", site, "--project", "second")["wheels"] == 2
    wheels = crawl(f"{site.as_uri()}/whl/")
    assert wheels.keys() == {first, wheel_of(farm, "second")} and "data-yanked" in wheels[first]

    farm.run("export", site, "--project", "third")
    assert re.findall(r"### (\w+)", (site / "coverage.md").read_text()) == ["second", "third"]
    assert wheel_of(farm, "second") in (site / "index.html").read_text()


# A bucket as uv's extra index.


class PublicBucket(peers.Service):
    """As S3 answers strangers: a key that is missing is 404 only for those who may list."""

    def __init__(self, folder, actions):
        super().__init__()
        self.folder, self.actions = folder, actions

    def answer(self, method, path, headers, body):
        file = self.folder / urllib.parse.unquote(path[1:] + "index.html" * path.endswith("/"))
        if file.is_file() and "s3:GetObject" in self.actions:
            return 200, {"Content-Type": "text/html"}, file.read_bytes()
        return 404 if "s3:ListBucket" in self.actions else 403, {}, b""


def documented(language):
    (text,) = (text for _, text in blocks(ROOT / "docs/operators/publishing.md", language))
    return text


def test_uv_gets_dependencies_past_a_bucket_that_is_set_up_as_documented(farm, tmp_path):
    farm.run("export", tmp_path / "site/wheels")
    for project, version in (("helper", "1.0"), ("torch", CHANNEL.partition("/torch")[2])):
        folder = tmp_path / "pypi" / project
        folder.mkdir(parents=True)
        wheel = make_wheel(folder, {f"{project}.py": b""}, project, version)
        (folder / "index.html").write_text(f'<a href="{wheel.name}">{wheel.name}</a>')
    policy = [each["Action"] for each in json.loads(documented("json"))["Statement"]]

    def install(actions, settings=None, status=0):
        with PublicBucket(tmp_path / "site", actions) as bucket:
            text = (settings or "").replace("https://wheels.example.org", f"{bucket.url}/wheels")
            (tmp_path / "pyproject.toml").write_text(text)
            index = [] if settings else ["--extra-index-url", f"{bucket.url}/wheels/whl/{CHANNEL}/"]
            argv = [UV, "pip", "install", "--no-cache", "--python", find_python("3.12"), *index]
            argv += ["--index-url", (tmp_path / "pypi").as_uri(), "--reinstall", "--target", "into"]
            env = clean_environment() | {
                "XDG_CONFIG_HOME": str(tmp_path),
                "XDG_CONFIG_DIRS": "/dev",
            }
            return run(*argv, "first", "helper", cwd=tmp_path, env=env, status=status).stderr

    assert "403" in install(["s3:GetObject"], status=1)
    for said in (install(policy), install(["s3:GetObject"], documented("toml"))):
        assert "first==0.3+cu130" in said and "helper==1.0" in said
