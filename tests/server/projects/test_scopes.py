"""A maintainer's token that is limited to some projects."""

import json
import os

import pytest
import yaml
from support.channel import submit
from support.farm import commit_all, write_matrix
from support.peer import Peer
from support.programs import ROOT, TORCH, wheelyard
from support.projects import write_recipe
from support.wheels import make_wheel

SECRET = "Zq7secret9Xw"


@pytest.fixture
def token(farm):
    return farm.run("token", "create", "team", "--project", "Mine")["token"]


@pytest.fixture
def as_team(farm, token):
    env = {**os.environ, "WHEELYARD_TOKEN": token}
    return lambda *argv, status=0: wheelyard(*argv, "--server", farm.url, env=env, status=status)


def test_it_maintains_its_own_project(farm, as_team, tmp_path):
    recipe = write_recipe(tmp_path / "recipes", "mine")
    with Peer(farm.workers):
        as_team("submit", recipe, "--hold", "--wait")
        as_team("promote", "1")
        as_team("retry", "1", "py3.12", "--from", "smoke", "--wait")
        as_team("yank", farm.cells()[0]["wheel"])
        wheel = make_wheel(tmp_path, {"mine/__init__.py": b""}, "mine")
        as_team("import", wheel, "--test", "--torch", TORCH, "--python", "3.12")
    as_team("submit", write_recipe(tmp_path / "recipes", "mine", CODE="changed"))
    as_team("cancel", "3", status=None)
    assert farm.cells()[0]["state"] == "cancelled"
    as_team("project", "mine", "--dismiss")
    assert farm.run("token", "list")["tokens"][0]["projects"] == ["mine"]


def test_every_route_that_needs_a_token_refuses_it_for_another_project(farm, token, tmp_path):
    with Peer(farm.workers, name="box"):
        (cell,) = submit(farm, name="theirs")
    before = farm.run("status")
    imported = {"origin": "https://example.org/w.whl", "manifest": {"filename": cell["wheel"]}}
    bodies = {
        "/releases": {"matrix": write_matrix(tmp_path, name="theirs").read_text()},
        "/wheels": {**imported, "sha256": cell["sha256"]},
        "/yank": {"wheel": cell["wheel"]},
        "/tokens": {"name": "wider", "role": "maintainer"},
    }
    values = {"project": "theirs", "release": "latest", "worker": "box", "action": "drain"}
    values |= {"token": "team"}
    paths = yaml.safe_load((ROOT / "schema/openapi.yaml").read_text())["paths"]
    guarded = [
        (method, path)
        for path, methods in paths.items()
        for method in ("get", "post")
        if "security" in methods.get(method, {})
    ]
    assert len(guarded) > 10
    for method, path in guarded:
        body = bodies.get(path, {}) if method == "post" else None
        url = "/api/v1" + path.format(**values)
        status, _, reply = farm.request(url, body, Authorization=f"Bearer {token}")
        assert status == 401 and b"the token team" in reply, (path, reply)
    assert farm.run("status") == before


def test_it_cannot_give_its_project_more_of_the_farm(farm, as_team):
    submit(farm, name="mine", wait=False)
    assert "whole farm" in as_team("project", "mine", "--share", "9", status=None).stderr
    assert farm.run("project", "mine")["projects"][0]["share"] == 1


def test_it_reads_only_its_own_secrets(farm, token):
    def decide(order):
        return {"environment": {"variables": {"KEY": SECRET}}} if order["stage"] == "build" else {}

    def read(path):
        return farm.request(f"/api/v1{path}", Authorization=f"Bearer {token}")[2].decode()

    with Peer(farm.workers, decide=decide):
        # A peer's log is "build on a peer", which these matrices make a secret.
        for name in ("mine", "theirs"):
            submit(farm, name=name, KEY=SECRET, TOKEN="build on a peer")
    for release, is_own in ((1, True), (2, False)):
        attempts = read(f"/releases/{release}/attempts")
        (build,) = (a["id"] for a in json.loads(attempts)["attempts"] if a["stage"] == "build")
        assert (SECRET in attempts) == is_own
        assert ("build on a peer" in read(f"/attempts/{build}/log")) == is_own


def test_it_cannot_build_from_another_projects_source(farm, token, as_team, tmp_path):
    with Peer(farm.workers):
        submit(farm, name="theirs")
    matrix = write_matrix(tmp_path, name="mine", source={"path": "source"}).read_text()
    body = {"matrix": matrix, "files": {"source": farm.run("status")["snapshot"]}}
    status, _, reply = farm.request("/api/v1/releases", body, Authorization=f"Bearer {token}")
    assert status == 401 and b"not uploaded with this token" in reply

    repository = tmp_path / "repository"
    repository.mkdir()
    (repository / "setup.py").touch()
    commit_all(repository)
    for git in (str(repository), repository.as_uri()):
        refused = as_team(
            "submit", write_matrix(tmp_path, name="mine", source={"git": git}), status=None
        )
        assert "coordinator's own disk" in refused.stderr
    assert farm.run("status")["release"] == 1


def test_a_build_cannot_publish_under_another_name(farm, as_team, tmp_path):
    def decide(order):
        return {"wheel": "theirs-9-cp312-cp312-linux_x86_64.whl"}

    with Peer(farm.workers, decide=decide):
        as_team("submit", write_recipe(tmp_path / "recipes", "mine"), "--wait", status=1)
    assert [project["name"] for project in farm.run("project")["projects"]] == ["mine"]


@pytest.mark.parametrize("words", [["--role", "worker", "--project", "a"], ["--project", "a b"]])
def test_a_bad_scope_makes_no_token(farm, words):
    farm.run_plain("token", "create", "team", *words, status=2)
    assert farm.run("token", "list")["tokens"] == []
