"""A secret appears only where its owner sent it."""

import contextlib
import itertools
import json
import os
import re
import shutil
import sqlite3
import tarfile
from types import SimpleNamespace

import pytest
import yaml
from support import planted
from support.farm import StateFolder, serving, wait_for, write_matrix
from support.peer import Peer, frame
from support.planted import places_in, secret
from support.programs import BUILD, ROOT, run, wheelyard

MATRIX_ENV = {"HF_TOKEN": secret("matrix"), "FLAVOUR": secret("innocent"), "MODE": "fast"}
WORKER_ENV = {"LICENCE": secret("worker"), "CFLAGS": f"-O2 -DSEED={secret('flags')}"}
SENT_TO_BUILDS = {"worker", "flags", "proxy"}
SENT_TO_UV = SENT_TO_BUILDS | {"index", "uv", "git"}


def base_environment(path, place):
    """What both programs are started with. None of the machine's own settings is in it."""
    kept = {name: value for name, value in os.environ.items() if re.search("SAN_|^GCOV", name)}
    proxy = f"http://me:{secret('proxy')}@127.0.0.1:1"
    names = {"GITHUB_TOKEN": secret(place), "COLOUR": secret(place), "GIT_LOGIN": secret("git")}
    return {**kept, **names, "PATH": path, "https_proxy": proxy, "UV_NO_CONFIG": "1"}


def worker_options(folder, host, path):
    config = folder / "worker.yaml"
    sources = {"ours": f"http://me:{secret('index')}@{host}/index"}
    config.write_text(json.dumps({"env": WORKER_ENV, "torch_sources": sources, "no_cache": True}))
    env = base_environment(path, "workershell") | {
        "HOME": str(folder),
        "WHEELYARD_CACHE": str(folder / "cache"),
        "UV_DEFAULT_INDEX": sources["ours"],
        "UV_INDEX_OTHER_PASSWORD": secret("uv"),
        "UV_PUBLISH_TOKEN": secret("uvpublish"),
        "UV_PYTHON_DOWNLOADS": "never",
        "CXX": "g++",
        "CONDA_TOKEN": secret("conda"),
        "WHEELYARD_TOKEN": secret("maintainer"),
    }
    return ["--config", config], env


def write_sources(folder, notes):
    planted.write_stand_ins(folder / "web/files")
    planted.write_rattler(folder / "web/files", notes)
    planted.write_sdist(folder / "web/files", "dependency", notes)
    planted.write_sdist(folder / "web/files", "linked", notes)
    for file in list((folder / "web/files").iterdir()):
        project = folder / "web/index" / re.sub("[_.]", "-", file.name.split("-")[0])
        project.mkdir(parents=True)
        shutil.copy(file, project)
    (folder / "add.patch").write_text("--- /dev/null\n+++ b/added\n@@ -0,0 +1 @@\n+text\n")
    return planted.write_project(folder, "demo", notes)


def write_settings(state, host):
    targets = [
        {"name": "site", "folder": str(state.parent / "site")},
        {"name": "team", "pypiserver": f"http://{host}", "user": "me", "secret": "env:TEAM"},
    ]
    setup = [f"LICENCE={secret('setup')}", "echo $LICENCE", "false"]
    pool = {"name": "cluster", "max_workers": 1, "poll": "1s", "setup": setup}
    state.mkdir()
    (state / "coordinator.yaml").write_text(json.dumps({"targets": targets, "pools": [pool]}))


def releases(host, source):
    """Each is the sections of a matrix. Only the first passes."""
    linked = f"linked @ http://{host}/files/linked-1.0.tar.gz?key={secret('requirement')}"
    build = {"torch_source": "ours", "env": MATRIX_ENV, "gpu_archs": []}
    local = {"source": {"path": str(source), "patches": ["add.patch"]}}
    failing = {**MATRIX_ENV, "FAIL": "HF_TOKEN FLAVOUR CFLAGS LICENCE"}
    yield {**local, "build": {**build, "requires": ["dependency", linked]}}
    yield {**local, "build": {**build, "env": failing}}
    yield {"source": {"sdist": f"http://{host}/demo-1.0.tar.gz?t={secret('sdist')}"}}
    yield {"source": {"git": f"http://{host}/demo.git?t={secret('giturl')}"}}
    yield {**local, "build": {**build, "glibc": "2.17"}}  # for which a compiler is fetched


def submit_all(farm, folder, host, source):
    axes = {"cuda": "cpu", "python": planted.PYTHON}
    for number, sections in enumerate(releases(host, source), 1):
        farm.run("submit", write_matrix(folder, name="demo", axes=axes, **sections))
        yield
        wait_for(lambda n=number: has_ended_once(farm, n), f"release {number}", 180)
        farm.run("cancel", number, status=None)


def has_ended_once(farm, release):
    """A fault of the farm's would be tried again, which shows nothing new."""
    attempts = farm.run("logs", release)["attempts"]
    failed = any(attempt["outcome"] == "failed" for attempt in attempts)
    return failed or farm.run("status", release, status=None)["finished"]


def public_paths(farm):
    """Every GET of the API's description, with each value that its parameters have here."""
    statuses = [farm.run("status", r["release"], status=None) for r in get(farm, "/releases")]
    cells = [cell for status in statuses for cell in status["cells"]]
    numbers = [status["release"] for status in statuses]
    values = {
        "release": numbers,
        "cell": {cell["id"] for cell in cells},
        "attempt": [a["id"] for n in numbers for a in farm.run("logs", n)["attempts"]],
        "sha256": {cell["sha256"] for cell in cells if cell["sha256"]},
        "project": ["demo", "specimen"],
    }
    routes = yaml.safe_load((ROOT / "schema/openapi.yaml").read_text())["paths"]
    for route in (route for route, methods in routes.items() if "get" in methods):
        names = re.findall(r"{(\w+)}", route)
        for chosen in itertools.product(*(values.get(name, ["any"]) for name in names)):
            yield "/api/v1" + route.format(**dict(zip(names, chosen, strict=True)))
    stack = f"torch=2.13.0&python={planted.PYTHON}&cuda=cpu&os=linux"
    yield from (f"/api/v1/which/demo?{stack}", "/", "/workers", "/metrics", "/healthz", "/whl/")
    for cell in (cell for cell in cells if cell["channel"]):
        page = f"/whl/{cell['channel']}/{cell['wheel'].split('-')[0]}/"
        yield from (page + cell["wheel"] + end for end in ("", ".metadata", ".evidence.json"))
        yield page


def get(farm, path):
    return json.loads(farm.request("/api/v1" + path)[2])[path.rpartition("/")[2]]


def public_replies(farm):
    return {path: farm.request(path)[2] for path in public_paths(farm)}


def leaks(texts):
    return {where: found for where, text in texts.items() if (found := places_in(text))}


def files_under(*folders):
    return {str(p): p.read_bytes() for f in folders for p in f.rglob("*") if p.is_file()}


@pytest.fixture(scope="module")
def seen(tmp_path_factory):
    """What the public, a maintainer and each child have seen of five releases."""
    folder = tmp_path_factory.mktemp("planted")
    notes, state = folder / "notes", folder / "state"
    notes.mkdir()
    source, path = write_sources(folder, notes), planted.write_spies(folder / "bin", notes)
    env = base_environment(path, "coordinatorshell") | {"TEAM": secret("target")}
    env |= {"HOME": str(folder), "WHEELYARD_CACHE": str(folder / "unit-cache")}
    with (
        planted.web_server(folder / "web", lambda: planted.note_deliveries(state, notes)) as host,
        (folder / "stderr").open("w") as stderr,
    ):
        write_settings(state, host)
        options, worker_env = worker_options(folder, host, path)
        with serving(state, env=env, stderr=stderr) as farm:
            steps = submit_all(farm, folder, host, source)
            next(steps)
            wait_for(lambda: farm.run("workers")["pools"][0]["trouble"], "the pool", 60)
            worker_env["WHEELYARD_WORKER_TOKEN"] = token = farm.new_token("box")
            with farm.worker(*options, env=worker_env, stderr=stderr):
                list(steps)
            wait_for((notes / "deliver").exists, "a sync", 60)
            public = public_replies(farm)
            tokens = [token.split(".")[0], farm.token]
        farm.run_plain("export", folder / "export")
    children = {file.name: file.read_text(errors="replace") for file in notes.iterdir()}
    return SimpleNamespace(
        folder=folder, farm=StateFolder(state), public=public, children=children, tokens=tokens
    )


def test_the_public_sees_no_secret(seen):
    assert leaks(seen.public) == {}
    assert leaks(files_under(seen.folder / "site", seen.folder / "export")) == {}
    assert places_in((seen.folder / "stderr").read_text()) == set()

    # It does see what there was to search.
    everything = b"\n".join(seen.public.values()).decode(errors="replace")
    for text in ("RuntimeError: refused: ***", "FLAVOUR=***", "MODE=fast", '"MODE": "fast"'):
        assert text in everything
    assert list((seen.folder / "export").rglob("*.evidence.json"))


@pytest.mark.parametrize(
    ("child", "sent"),
    [
        ("demo", SENT_TO_BUILDS | {"matrix", "innocent"}),
        ("smoke", SENT_TO_BUILDS),
        ("dependency", {"proxy"}),
        ("linked", {"proxy"}),
        ("uv", SENT_TO_UV),
        ("above-uv", {"proxy", "index", "uv", "git", "conda"}),
        ("rattler", {"proxy", "conda"}),
        ("git", {"proxy", "git"}),
        ("deliver", {"proxy", "target"}),
        ("patch", set()),
        ("above-patch", set()),
        ("sbatch", set()),
        ("squeue", set()),
        ("nvidia-smi", set()),
        ("words", set()),
    ],
)
def test_a_child_has_only_what_was_sent_to_it(seen, child, sent):
    assert places_in(seen.children[child]) == sent
    assert not [token for token in seen.tokens if token in seen.children[child]]


def test_a_job_is_not_told_of_the_coordinators_cache(seen):
    assert "WHEELYARD_CACHE" not in seen.children["sbatch"]


def test_a_maintainer_sees_the_matrix_but_not_the_workers_secrets(seen):
    (build,) = (a for a in seen.farm.run("logs", 2)["attempts"] if a["stage"] == "build")
    assert f"refused: {secret('matrix')} {secret('innocent')} " in build["log"]
    assert build["result"]["environment"]["variables"]["FLAVOUR"] == secret("innocent")
    stored = set().union(*leaks(files_under(seen.farm.state)).values())
    assert stored == {"matrix", "innocent", "requirement", "sdist", "giturl", "setup"}


def test_a_workers_folder_is_closed_to_other_users(tmp_path):
    env = {**os.environ, "WHEELYARD_CACHE": str(tmp_path / "cache")}
    with serving(tmp_path / "state") as farm, farm.worker("--name", "box", env=env):
        wait_for(farm.worker_states, "the worker", 60)
        assert (tmp_path / "cache/work/box-1").stat().st_mode & 0o077 == 0


def test_an_engine_has_only_what_a_container_is_to_have(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    options, env = worker_options(
        tmp_path, "127.0.0.1:1", planted.write_spies(tmp_path / "b", notes)
    )
    settings = {"image": "any", "engine": "engine", "engine_options": ["--env", "NAMED"]}
    options[1].write_text(json.dumps(json.loads(options[1].read_text()) | settings))
    run(
        BUILD / "wheelyard-worker",
        "check",
        *options,
        env=env | {"NAMED": secret("named")},
        status=3,
    )
    assert places_in((notes / "engine").read_text()) == {"proxy", "index", "uv", "named"}
    assert places_in((notes / "words").read_text()) == set()


def test_no_offset_and_no_break_in_a_log_gives_a_secret_away(tmp_path):
    text = b"." * ((1 << 20) - 8) + secret("innocent").encode() + b"\n"
    with serving(tmp_path / "state") as farm, Peer(farm.workers, decide=lambda o: None) as peer:
        farm.run("submit", write_matrix(tmp_path, build={"env": MATRIX_ENV}))
        attempt = wait_for(lambda: peer.orders, "the build", 60)[0]["attempt"]

        def read(offset):
            return farm.request(f"/api/v1/attempts/{attempt}/log?offset={offset}")[2]

        for start, end in (0, 1 << 20), (1 << 20, len(text)):
            piece = frame(text[start:end], type="log", attempt=attempt, offset=start)
            peer.loop.call_soon_threadsafe(peer.writer.write, piece)
            wait_for(lambda end=end: read(end - 1), "the log", 60)
            assert all(set(read(at)) <= set(b".*\n") for at in range(len(text) - 20, end))
        whole = b""
        while more := read(len(whole)):
            whole += more
    assert whole == text.replace(secret("innocent").encode(), b"*" * len(secret("innocent")))


def test_what_an_older_state_folder_stored_is_not_served(tmp_path):
    with tarfile.open(ROOT / "tests/server/db/formats/5.tar.gz") as archive:
        archive.extractall(tmp_path)
    (database,) = tmp_path.rglob("wheelyard.db")
    with contextlib.closing(sqlite3.connect(database)) as db, db:
        reason = f"{secret('innocent')} {secret('worker')} http://example.org/?t={secret('sdist')}"
        variables = json.dumps({"variables": MATRIX_ENV | WORKER_ENV})
        source = f"http://example.org/?t={secret('sdist')}"
        db.execute("UPDATE releases SET source = json_set(source, '$.sdist', ?)", [source])
        db.execute(
            "UPDATE cells SET reason = ?, recipe = json_set(recipe, '$.build.env', json(?))",
            [reason, json.dumps(MATRIX_ENV)],
        )
        db.execute(
            "UPDATE attempts SET result = json_set(result, '$.environment', json(?))", [variables]
        )
        db.execute(
            "UPDATE attempts SET result = json_set(result, '$.reason', ?) WHERE outcome = 'failed'",
            [reason],
        )
        db.execute(
            "UPDATE logs SET bytes = CAST(? AS BLOB) WHERE attempt IN "
            "(SELECT id FROM attempts WHERE worker != 'coordinator')",
            [secret("workershell")],
        )
    with serving(database.parent) as farm:
        assert leaks(public_replies(farm)) == {}
        assert "workershell" in places_in(farm.run_plain("logs", "1").stdout)
    wheelyard("export", tmp_path / "export", "--state", database.parent)
    assert leaks(files_under(tmp_path / "export")) == {}
