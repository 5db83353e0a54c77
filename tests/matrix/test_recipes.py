"""Folders of recipes, `extends`, open axes and patterns of tags, through `plan` and `submit`."""

import contextlib
import functools
import http.server
import json
import os
import sqlite3
import subprocess
import threading

import pytest
from support.farm import git
from support.programs import BUILD, run, wheelyard, wheelyard_json
from support.recipes import TorchIndex, cell_id, publish_tag, torch_index, write_yaml

AXES = {"torch": "2.13.0", "cuda": "13.0", "python": "3.12", "os": "linux"}
CELL = cell_id("2.13.0")


@pytest.fixture(autouse=True)
def private_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELYARD_CACHE", str(tmp_path / "cache"))


def recipe(path, **keys):
    return write_yaml(path, **{"name": path.stem, "source": {"sdist": f"{path.stem}==1"}, **keys})


def ids(*argv, **options):
    return [cell["id"] for cell in wheelyard_json("plan", *argv, **options)["cells"]]


def test_maps_merge_rules_add_up_and_the_rest_is_replaced(tmp_path):
    write_yaml(
        tmp_path / "first.yaml",
        matrix={**AXES, "python": ["3.10", "3.11", "3.12"], "exclude": {"python": "3.10"}},
        build={
            "env": {"A": "1", "B": "1", "a": "1"},
            "requires": ["x"],
            "jobs": 2,
            "timeout": "1h",
        },
        overrides=[{"when": {"cuda": "13.0"}, "smoke": {"import": "one", "ops": "a::b"}}],
    )
    write_yaml(tmp_path / "second.yaml", Build={"Jobs": 3})
    path = recipe(
        tmp_path / "demo.yaml",
        extends=["first.yaml", "second.yaml"],
        matrix={"exclude": [{"python": "3.11"}]},
        build={"env": {"A": "2", "B": None}, "requires": ["y"], "timeout": None},
        overrides={"when": {"os": "linux"}, "smoke": {"import": "two"}},
    )
    assert ids(path) == [CELL]
    settings = wheelyard_json("plan", path, CELL)
    build, smoke = settings["build"], settings["smoke"]
    assert build["env"] == {"A": "2", "a": "1"}
    assert (build["requires"], build["jobs"], build["timeout"]) == (["y"], 3, 0)
    assert (smoke["import"], smoke["ops"]) == (["two"], ["a::b"])


def test_a_base_names_files_from_its_own_folder_and_the_farm_gets_the_whole_matrix(tmp_path):
    write_yaml(tmp_path / "shared/deep/axes.yaml", matrix=AXES, build={"before": "before.sh"})
    write_yaml(tmp_path / "shared/base.yaml", extends="deep/axes.yaml", smoke={"script": "s.py"})
    (tmp_path / "shared/deep/before.sh").write_text("true")
    (tmp_path / "shared/s.py").write_text("pass")
    path = recipe(tmp_path / "all/demo.yaml", extends="..\\shared\\base.yaml")
    wheelyard("submit", path, "--state", tmp_path / "state")

    with contextlib.closing(sqlite3.connect(tmp_path / "state/wheelyard.db")) as db:
        matrix, files = map(json.loads, db.execute("SELECT matrix, files FROM releases").fetchone())
    assert set(files) == {"../shared/deep/before.sh", "../shared/s.py"}
    assert matrix["matrix"] == AXES and "extends" not in matrix


@pytest.mark.parametrize(
    ("base", "place", "words"),
    [
        ("extends: demo.yaml", "base.yaml:1:10", "demo.yaml extends this file in turn"),
        ("extends: gone.yaml", "base.yaml:1:10", "there is no file gone.yaml"),
        ("extends: {a: b}", "base.yaml:1:10", "a file, or a list of files"),
        ("build:\n  jbos: 2", "base.yaml:2:3", 'did you mean "jobs"'),
        ("[a, b]", "base.yaml:1:1", "must be a map"),
    ],
)
def test_a_mistake_in_a_base_is_placed_there(tmp_path, base, place, words):
    (tmp_path / "base.yaml").write_text(base)
    recipe(tmp_path / "demo.yaml", extends="base.yaml", matrix=AXES)
    error = wheelyard("plan", "demo.yaml", cwd=tmp_path, status=2).stderr
    assert error.startswith(place) and words in error


@pytest.fixture
def folder(tmp_path):
    folder = tmp_path / "recipes"
    write_yaml(folder / "defaults.yaml", matrix=AXES)
    recipe(folder / "a.yml", extends="defaults.yaml", build={"requires": ["c"]})
    recipe(folder / "b/recipe.yaml", name="b", extends="../defaults.yaml")
    recipe(folder / "c.yaml", extends="defaults.yaml", matrix={"python": "3.11"})
    for ignored in ("_draft.yaml", ".hidden.yaml", "b/environment.yaml"):
        write_yaml(folder / ignored, name="not a recipe")
    return folder


def test_a_folder_or_several_files_go_in_the_order_of_their_dependencies(folder):
    def names(*argv):
        return [plan["name"] for plan in wheelyard_json("plan", *argv)["matrices"]]

    assert names(folder) == ["c", "a", "b"]
    assert names(folder / "a.yml", folder / "defaults.yaml", folder / "c.yaml") == ["c", "a"]
    assert names(folder, folder / "c.yaml", "--only", "py3.11") == ["c"]
    assert "picks no cell" in wheelyard("plan", folder, "--only", "py3.9", status=2).stderr
    releases = wheelyard_json("submit", folder)["releases"]
    assert [(r["release"], r["project"]) for r in releases] == [(1, "c"), (2, "a"), (3, "b")]


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"smoke": {"requires": ["a"]}}, "a needs c, which needs a"),
        ({"build": {"gpu_archs": "7.0"}}, "c.yaml: torch2.13.0"),
        ({"smoke": {"script": "gone.py"}}, 'c.yaml names "gone.py"'),
    ],
)
def test_one_bad_recipe_keeps_every_one_from_being_submitted(folder, tmp_path, keys, words):
    recipe(folder / "c.yaml", extends="defaults.yaml", **keys)
    assert words in wheelyard("submit", folder, "--state", tmp_path / "state", status=2).stderr
    assert not (tmp_path / "state").exists()


@pytest.fixture(scope="module")
def index():
    with torch_index() as index:
        for torch in ("2.9.1", "2.12.0", "2.12.1", "2.13.0", "3.0.0", "3.1.0rc1"):
            index.release(torch, ["cpu", "cu130", "rocm7.1"])
        index.release("2.12.1", ["cu126"], ["3.12", "3.14", "3.14t"], ["linux", "windows"])
        index.release("2.13.0", ["cu140"], ["3.16"])
        yield index


@pytest.mark.parametrize(
    ("axes", "expected"),
    [
        ({"torch": ">=2.13"}, [CELL, cell_id("3.0.0")]),
        ({"torch": ">=2.10, <2.13"}, [cell_id("2.12.0"), cell_id("2.12.1")]),
        ({"torch": ["<2.10", "newest"]}, [cell_id("2.9.1"), cell_id("3.0.0")]),
        ({"torch": "Newest 3"}, [cell_id("2.12.1"), CELL, cell_id("3.0.0")]),
        ({"torch": "newest 3", "cuda": "12.6"}, [cell_id("2.12.1", variant="cu126")]),
        ({"torch": ">=2.13", "exclude": {"torch": "3.0"}}, [CELL]),
        ({"cuda": ["all", "cpu"]}, [cell_id("2.13.0", variant="cpu"), CELL]),
        # The tables say that this torch has neither this CUDA nor this Python. The index knows.
        ({"cuda": "all", "python": "all"}, [CELL, cell_id("2.13.0", "3.16", "cu140")]),
        (
            {"torch": "2.12.1", "cuda": "<13", "python": ">3.12", "os": "windows"},
            [cell_id("2.12.1", python, "cu126", "windows") for python in ("3.14", "3.14t")],
        ),
        ({"include": {**AXES, "torch": "newest"}}, [CELL, cell_id("3.0.0")]),
    ],
)
def test_an_open_axis_takes_what_the_index_has(tmp_path, index, axes, expected):
    path = recipe(tmp_path / "demo.yaml", matrix={**AXES, **axes})
    assert ids(path, "--torch-index", index.url) == expected
    status = wheelyard_json("submit", path, "--torch-index", index.url)
    assert [(c["id"], c["state"]) for c in status["cells"]] == [(i, "queued") for i in expected]


def test_the_index_is_pytorchs_unless_the_public_sources_are_off(tmp_path, index):
    public = TorchIndex(index.mirror, "download.pytorch.org")
    public.release("2.13.0")
    path = recipe(tmp_path / "demo.yaml", matrix={**AXES, "torch": "all", "cuda": "all"})
    assert "--torch-index" in wheelyard("plan", path, status=2).stderr
    env = index.mirror.environment(tmp_path / "cache")
    assert ids(path, env=env) == [CELL]
    public.release("2.14.0")
    assert ids(path, env=env) == [CELL, cell_id("2.14.0")]
    with public.down():
        assert "status 500" in wheelyard("plan", path, env=env, status=3).stderr


def test_a_file_with_no_label_is_the_build_that_pypi_has(tmp_path):
    (tmp_path / "simple/torch").mkdir(parents=True)
    for name in ("2.10.0-1", "2.13.0", "9.0.0"):
        for platform in ("manylinux_2_28_x86_64", "win_amd64", "macosx_11_0_arm64"):
            (tmp_path / f"simple/torch/torch-{name}-cp312-cp312-{platform}.whl").touch()
    axes = {**AXES, "torch": "all", "cuda": "all", "os": ["linux", "windows"]}
    found = ids(recipe(tmp_path / "demo.yaml", matrix=axes), "--torch-index", tmp_path / "simple")
    assert found == [cell_id("2.10.0", variant="cu128"), CELL]


@pytest.mark.parametrize(
    ("axes", "words"),
    [
        ({"torch": "newest three"}, "write it as newest 3"),
        ({"torch": "newest 0"}, "write it as newest 3"),
        ({"torch": ">=2.6, 2.9"}, "values or comparisons"),
        ({"cuda": "newest"}, "not a CUDA build"),
        ({"os": "all"}, "not an OS"),
    ],
)
def test_a_bad_open_axis_is_refused(tmp_path, axes, words):
    path = recipe(tmp_path / "demo.yaml", matrix={**AXES, **axes})
    assert words in wheelyard("plan", path, status=2).stderr


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("served") / "demo"
    publish_tag(folder, "v1.10.0")
    for tag in ("v1.9.0", "v1.9.0.post1", "v2.0.0rc1", "vnext", "tool-7.0", "v0.9"):
        git(folder, "tag", tag)
    git(folder, "branch", "v9.0")
    return folder


@pytest.mark.parametrize("program", ["wheelyard", "wheelyard-client"])
@pytest.mark.parametrize(
    ("pattern", "tag"),
    [("v*", "v1.10.0"), ("v1.?.*", "v1.9.0.post1"), ("v[2-9]*", "v2.0.0rc1"), ("*", "tool-7.0")],
)
def test_a_pattern_is_the_newest_tag_by_version(tmp_path, repository, program, pattern, tag):
    source = {"git": os.path.relpath(repository, tmp_path), "ref": pattern}
    path = recipe(tmp_path / "demo.yaml", source=source, matrix=AXES)
    assert json.loads(run(BUILD / program, "plan", path, "--json").stdout)["ref"] == tag


class GitHandler(http.server.BaseHTTPRequestHandler):
    """The first request of git's smart protocol, which is all that listing the refs takes."""

    def __init__(self, repository, *args):
        self.repository = repository
        super().__init__(*args)

    def do_GET(self):
        if not self.path.startswith("/demo/info/refs"):
            return self.send_error(404)
        argv = ["git", "upload-pack", "--stateless-rpc", "--advertise-refs", self.repository]
        body = b"001e# service=git-upload-pack\n0000" + subprocess.check_output(argv)
        self.send_response(200)
        self.send_header("Content-Type", "application/x-git-upload-pack-advertisement")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        return self.wfile.write(body)


def test_tags_are_listed_over_http(tmp_path, repository):
    def plan(url, ref, status):
        path = recipe(tmp_path / "demo.yaml", source={"git": url, "ref": ref}, matrix=AXES)
        return wheelyard_json("plan", path, status=status)

    handler = functools.partial(GitHandler, repository)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}"
        assert plan(f"{url}/demo", "v*", 0)["ref"] == "v1.10.0"
        assert 'no tag that matches "w*"' in plan(f"{url}/demo", "w*", 2)["error"]
        error = plan(f"{url}/gone?token=hunter2", "v*", 3)["error"]
        assert "cannot list the tags" in error and "hunter2" not in error
        server.shutdown()
