"""A static site as `--server`, behind a real nginx. The coordinator's answers are the reference."""

import contextlib
import hashlib
import json
import os
import random
import shutil
import sqlite3
import subprocess
import urllib.parse

import peers
import pytest
from support.binaries import elf_library, fatbin_of
from support.farm import serving, write_matrix
from support.installers import Builder, User, file_server, stand_in_indexes
from support.peer import Peer, fail_smoke_on
from support.programs import TORCH, run, wheelyard, wheelyard_json
from support.public_wheels import EVERY_TORCH, UNTIL_2_12, binary
from support.servers import fetch, nginx
from support.wheels import download, make_wheel
from yard import Yard

TAG = "cp312-cp312-linux_x86_64"
STACK = ["--torch", TORCH, "--python", "3.12"]
UNKNOWN_TORCH, OWN_SYMBOL = "2.99.0", "_ZN3c105later8functionEv"
KEY = "Zq7signature9Xw"
QUESTIONS = [
    *([project, *STACK] for project in ("top", "base", "wide", "theirs", "old", "signed")),
    ["top", *STACK, "--gpu", "T4"],
    ["top", *STACK, "--driver", "470.57.02"],
    ["top", *STACK, "--os", "windows"],
    ["top", "--torch", "2.12.0", "--python", "3.11"],
    ["base==2.0", *STACK],
    *(["wide", "--torch", TORCH, "--python", python] for python in ("3.11", "3.13", "3.14")),
    ["theirs", *STACK, "--pre"],
    ["theirs[dev]<1.1", *STACK, "--gpu", "H100"],
    ["theirs", "--torch", "2.12.0", "--python", "3.12"],
    ["later", "--torch", UNKNOWN_TORCH, "--python", "3.12"],
    ["later", *STACK],
    ["failing", *STACK],
    ["thiers", *STACK],
]


def write_import(folder, name, version, symbol=EVERY_TORCH, requires=("torch",)):
    folder.mkdir(parents=True, exist_ok=True)
    files = {f"{name}/__init__.py": f"MARK = {version!r}".encode()}
    files[f"{name}/_C.so"] = binary(symbol, ("8.0", "9.0"), False)
    return make_wheel(folder, files, name, version, TAG, requires)


def write_torch(folder, version, symbol):
    files = {
        "torch/__init__.py": b"",
        "torch/version.py": f"__version__ = '{version}+cu130'\ncuda = '13.0'\n".encode(),
        "torch/lib/libc10.so": elf_library(exports=[symbol], soname="libc10.so"),
    }
    for name in ("libtorch_cpu.so", "libtorch.so", "libtorch_python.so"):
        files[f"torch/lib/{name}"] = elf_library({"libc10.so": []}, soname=name)
    return make_wheel(folder, files, "torch", version)


def build(farm, folder, name, status=0, axes=None, **env):
    matrix = write_matrix(folder, name=name, axes=axes, build={"env": env})
    farm.run("submit", matrix, "--wait", status=status)


@pytest.fixture(scope="module")
def stocked(tmp_path_factory):
    """Wheels that were built, that need each other, failed a test, were yanked or imported."""
    folder = tmp_path_factory.mktemp("stocked")
    files = folder / "files"
    with serving(folder / "state") as farm, file_server(files, KEY) as url:
        with Builder(farm.workers):
            build(farm, folder, "base", MARK="tested")
            build(farm, folder, "top", REQUIRES="base", MARK="top")
            build(farm, folder, "base", VERSION="1.5", MARK="newer")
            build(farm, folder, "base", VERSION="2.0")
        with Peer(farm.workers, decide=fail_smoke_on("3.14"), name="second"):
            build(farm, folder, "wide", 1, {"python": ["3.12", "3.13", "3.14"]}, ABI3="1")
        with Peer(farm.workers, decide=fail_smoke_on("3.12"), name="third"):
            failing = f"{url}/{write_import(files, 'failing', '1.0').name}"
            farm.run("import", failing, "--test", *STACK, "--cuda", "13.0")
            farm.run("status", "--wait", status=1)
        reason = f"see https://me:{KEY}@example.org/bug?key={KEY}"
        farm.run("yank", Yard(farm.state).wheel("base-2.0*").name, "--reason", reason)

        public = [
            write_import(files, "theirs", "1.0"),
            write_import(files, "theirs", "1.1", UNTIL_2_12),
            write_import(files, "theirs", "2.0rc1", requires=[f"x @ https://example.org/x?{KEY}"]),
            write_import(files, "old", "1.0", UNTIL_2_12),
            write_import(files, "later", "1.0", OWN_SYMBOL, [f"torch=={UNKNOWN_TORCH}"]),
        ]
        for wheel in public:
            farm.run("import", f"{url}/{wheel.name}")
        signed = write_import(files / "guarded", "signed", "1.0")
        farm.run("import", f"{url}/guarded/{signed.name}?key={KEY}")
        farm.run("import", write_import(folder, "local", "1.0"))
        farm.run("torch", "add", write_torch(folder, UNKNOWN_TORCH, OWN_SYMBOL))
        farm.run("torch", "add", write_torch(folder, TORCH, EVERY_TORCH), "--name", "private")
        farm.process.terminate()
        farm.process.wait()
        yield farm.state


@pytest.fixture
def farm(stocked, tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELYARD_CACHE", str(tmp_path / "cache"))
    run("cp", "--archive", stocked, tmp_path / "state")
    return Yard(tmp_path / "state")


@pytest.fixture
def site(farm, tmp_path):
    farm.run("export", tmp_path / "www/a/b")
    return tmp_path / "www/a/b"


@contextlib.contextmanager
def hosted(site, settings=""):
    with nginx(site.parents[2] / "nginx", site.parents[1], settings=settings) as url:
        yield f"{url}/a/b"


def which(server, *question, **options):
    options.setdefault("status", None)
    return wheelyard_json("which", *question, "--server", server, timeout=60, **options)


def failure(server):
    return wheelyard("which", "top", *STACK, "--server", server, status=3, timeout=60).stderr


def unpacked(path):
    return run(need_zstd(), "--decompress", "--stdout", path).stdout


def need_zstd():
    return shutil.which("zstd") or pytest.skip("zstd is not installed; run scripts/setup --tests")


def record(site, sha256):
    return json.loads(unpacked(site / f"catalog/{sha256}.zst"))


def store(site, value):
    (site / "plain").write_text(json.dumps(value))
    packed = subprocess.check_output([need_zstd(), "--stdout", site / "plain"])
    sha256 = hashlib.sha256(packed).hexdigest()
    (site / f"catalog/{sha256}.zst").write_bytes(packed)
    return sha256


def index_of(site):
    return record(site, json.loads((site / "catalog.json").read_text())["index"])


def rewrite(site, name, change_project=lambda project: None, change_shard=lambda shard: None):
    """Changes a project's files, and gives every file on the way there its true hash."""
    index = index_of(site)
    project = record(site, index["projects"][name])
    for group in project["groups"]:
        shard = record(site, group["file"])
        change_shard(shard)
        group["file"] = store(site, shard)
    change_project(project)
    index["projects"][name] = store(site, project)
    root = {"wheelyard_catalog": 1, "index": store(site, index)}
    (site / "catalog.json").write_text(json.dumps(root))


def as_the_site_would(answer, coordinator, url):
    """The coordinator's answer, with what only a coordinator has taken out."""
    text = json.dumps(answer).replace(coordinator.url, url).replace(f"me:{KEY}@", "")
    answer = json.loads(text.replace(f"?key={KEY}", ""))
    for wheel in (answer["match"] or {}).get("wheels", []):
        wheel["path"] = None
    return answer


# The same answers.


def test_which_answers_as_the_coordinator_does(farm, site):
    with serving(farm.state) as coordinator, hosted(site) as url:
        answers = {" ".join(question): which(url, *question) for question in QUESTIONS}
        for question in QUESTIONS:
            expected = as_the_site_would(which(coordinator.url, *question), coordinator, url)
            assert answers[" ".join(question)] == expected, question

    found = [answer["match"] for answer in answers.values() if answer["match"]]
    assert {match["verdict"] for match in found} >= {"tested", "links"}
    assert [wheel["wheel"][:8] for wheel in found[0]["wheels"]] == ["top-1.0+", "base-1.0"]
    assert answers[f"later --torch {UNKNOWN_TORCH} --python 3.12"]["match"]["verdict"] == "links"
    said = json.dumps(answers)
    for words in ("it was yanked", "failed its smoke test", "use torch 2.12", "did you mean"):
        assert words in said


def test_doctor_offers_the_sites_wheel(farm, site):
    paste = f"ImportError: /v/site-packages/theirs/_C.so: undefined symbol: {UNTIL_2_12}"
    with serving(farm.state) as coordinator, hosted(site) as url:
        own, expected = (
            wheelyard_json("doctor", "-", *STACK, "--os", "linux", "--server", server, input=paste)
            for server in (url, coordinator.url)
        )
    assert own == expected and f"theirs-1.0-{TAG}.whl" in json.dumps(own)


def test_the_nearest_torch_is_found_by_a_program_with_other_rules(site):
    def age(project):
        project["ruled_out"] = [keys.replace("@", "@other") for keys in project["ruled_out"]]

    expected = which(site.as_uri(), "old", *STACK)["nearest"]
    rewrite(site, "old", age)
    assert expected and which(site.as_uri(), "old", *STACK)["nearest"] == expected


# Installing.


@pytest.mark.parametrize("installer", ["pip", "uv"])
def test_install_takes_built_and_imported_wheels(site, tmp_path, installer):
    (tmp_path / "users").write_text("me:{PLAIN}" + KEY)
    guard = f"auth_basic site; auth_basic_user_file {tmp_path}/users;" * (installer == "uv")
    with stand_in_indexes(tmp_path / "indexes") as indexes, hosted(site, guard) as url:
        user = User(tmp_path, indexes, pip=installer == "pip")
        user.run(f"uv pip install torch=={TORCH}")
        server = url.replace("//", f"//me:{KEY}@") if guard else f"{url}/index.html"
        for project in ("top", "theirs"):
            argv = ["install", project, "--server", server, "--yes"]
            done = wheelyard(*argv, env=user.env, timeout=120, stdin=subprocess.DEVNULL)
            assert KEY not in done.stdout + done.stderr
    assert [user.value(name) for name in ("top", "base", "theirs")] == ["top", "tested", "1.0"]


def test_wheels_may_live_in_github_releases(farm, github, tmp_path):
    farm.configure(github.target, {"name": "pages", "folder": "../www/a/b", "wheels_at": "hub"})
    farm.publish()
    site = tmp_path / "www/a/b"
    assert not list(site.rglob("*.whl"))
    with stand_in_indexes(tmp_path / "indexes") as indexes, hosted(site) as url:
        match = which(url, "top", *STACK)["match"]
        assert [wheel["url"].startswith(github.url) for wheel in match["wheels"]] == [True, True]
        user = User(tmp_path, indexes, pip=False)
        user.run(match["install_uv"])
        assert "is signed by" in wheelyard("install", "top", "--server", url, env=user.env).stderr
    assert (user.value("top"), user.value("base")) == ("top", "tested")


# What a site holds.


def test_no_secret_no_local_path_and_no_private_torch_is_in_it(farm, stocked, tmp_path):
    report = farm.run("export", tmp_path / "out")
    assert (report["imported"], report["left_out"]) == (7, 1)
    text = "".join(map(unpacked, (tmp_path / "out").glob("catalog/*.zst")))
    assert "signed-1.0" in text and "example.org/bug" in text
    assert KEY not in text and str(stocked.parent) not in text and "local-1.0" not in text
    assert [profile["torch"] for profile in index_of(tmp_path / "out")["profiles"]] == [
        UNKNOWN_TORCH
    ]


def test_patterns_choose_imported_wheels_and_a_later_export_keeps_them(farm, tmp_path):
    out = tmp_path / "out"
    assert "import --test" in farm.run_plain("export", out, "--project", "local", status=2).stderr
    farm.run("export", out, "--project", "theirs")
    assert list(index_of(out)["projects"]) == ["theirs"]
    farm.run("yank", f"theirs-1.0-{TAG}.whl")
    farm.run("export", out, "--channel", "cu130/*", "--project", "old", "--project", "wide")
    assert list(index_of(out)["projects"]) == ["theirs", "wide"]
    assert "yanked" in json.dumps(which(out.as_uri(), "theirs==1.0", *STACK)["rejected"])


def test_a_catalog_file_of_somebody_elses_is_not_replaced(farm, tmp_path):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/catalog.json").write_text("[]")
    assert "--overwrite" in farm.run_plain("export", tmp_path / "out", status=2).stderr


def test_a_bucket_is_a_catalog_and_loses_unused_files_after_an_hour(farm, bucket, s3_server):
    def names():
        with contextlib.closing(sqlite3.connect(farm.state / "wheelyard.db")) as database:
            rows = database.execute("SELECT path FROM receipts WHERE path LIKE 'catalog/%'")
            return {path for (path,) in rows}

    farm.publish()
    farm.run("yank", farm.wheel("top-*").name)
    farm.publish()
    assert "yanked" in json.dumps(which(bucket.site, "top", *STACK)["rejected"])
    unused = {name.partition(".unused-")[0] for name in names() if ".unused-" in name}
    assert unused and all(fetch(f"{bucket.site}/{name}")[0] == 200 for name in unused)

    peers.signed("PUT", *(f"{bucket.site}/{name}.unused-1000" for name in unused))
    farm.publish()
    assert not unused & names()
    assert all(fetch(f"{bucket.site}/{name}")[0] == 404 for name in unused)
    assert which(bucket.site, "base", *STACK)["match"]


def test_a_file_that_is_used_again_is_kept(farm, site):
    before = set(os.listdir(site / "catalog"))
    wheel = farm.wheel("top-*").name
    farm.run("yank", wheel)
    farm.run("export", site)
    farm.run("yank", wheel, "--undo")
    for _ in range(2):
        for marker in site.glob("catalog/*.unused-*"):
            marker.rename(marker.with_suffix(".unused-1000"))
        farm.run("export", site)
    assert set(os.listdir(site / "catalog")) == before


# Servers and sites that are not as they should be.


class Host(peers.Service):
    """Serves whichever folder `choose` gives for the path."""

    def __init__(self, choose):
        super().__init__()
        self.choose, self.headers = choose, []

    def answer(self, method, path, headers, body):
        self.headers += headers.values()
        file = self.choose(path) / urllib.parse.unquote(path[1:])
        return (200, {}, file.read_bytes()) if file.is_file() else (404, {}, b"")


def test_a_reader_starts_again_if_the_site_is_replaced_under_it(farm, site, tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELYARD_TOKEN", KEY)
    farm.run("yank", farm.wheel("top-*").name)
    farm.run("export", tmp_path / "next")
    with Host(lambda path: site if len(host.requests) <= 2 else tmp_path / "next") as host:
        assert "yanked" in json.dumps(which(host.url, "top", *STACK)["rejected"])
    assert host.writes() == [] and KEY not in str(host.headers)


MISSING = {
    "404": "",
    "403": "error_page 404 =403 /none; location = /none { return 403; }",
    "a page": "try_files $uri /a/b/index.html;",
}


@pytest.mark.parametrize("settings", MISSING.values(), ids=MISSING)
def test_a_missing_file_is_an_error_and_never_a_wrong_answer(site, settings):
    with hosted(site, settings) as url:
        assert which(url, "top", *STACK, status=0)["match"]
        assert "did you mean" in which(url, "tops", *STACK, status=1)["notes"][0]
        (site / f"catalog/{index_of(site)['projects']['base']}.zst").unlink()
        assert "catalog cannot be read" in failure(url)
        (site / "catalog.json").unlink()
        assert "exports it again" in failure(url)


def test_a_later_format_asks_for_an_upgrade_and_later_keys_do_not(site):
    rewrite(site, "top", lambda project: project.update(later=[1]))
    assert which(site.as_uri(), "top", *STACK)["match"]
    (site / "catalog.json").write_text('{"wheelyard_catalog": 2, "index": {}}')
    assert "upgrade wheelyard" in failure(site.as_uri())


@pytest.mark.parametrize(
    "change",
    [
        {"wheel": None},
        {"summary": None},
        {"url": "file:///wheels/top.whl"},
        {"wheel": {"sha256": "../x"}},
        {"wheel": {"channel": "../.."}},
        {"wheel": {"tags": "py3"}},
        {"wheel": {"id": -1}},
        {"wheel": {"filename": f"other-1.0-{TAG}.whl"}},
        {"wheel": {"published_at": 0}},
        {"wheel": {"evidence": {}}},
    ],
    ids=str,
)
def test_a_malformed_entry_is_refused(site, change):
    def spoil(shard):
        (entry,), ((key, value),) = shard["entries"], change.items()
        entry[key] = entry[key] | value if isinstance(value, dict) else value

    rewrite(site, "top", change_shard=spoil)
    assert "is malformed" in failure(site.as_uri())


def test_a_file_that_unpacks_past_the_limit_is_refused(site):
    size = (128 << 20) + 1
    packed = subprocess.check_output([need_zstd(), f"--stream-size={size}"], input=b" " * size)
    sha256 = hashlib.sha256(packed).hexdigest()
    (site / f"catalog/{sha256}.zst").write_bytes(packed)
    (site / "catalog.json").write_text(json.dumps({"wheelyard_catalog": 1, "index": sha256}))
    assert "too large" in failure(site.as_uri())


# 10,000 wheels.


def fill(farm, folder, names):
    """Copies one imported wheel's rows under each name. Its manifest has real symbols of torch's,
    of which every copy lacks a few at random, so that no two are alike."""
    real = Yard(folder / "real")
    real.run("import", download("torchvision==0.28.0", python="3.12"))
    with contextlib.closing(sqlite3.connect(real.state / "wheelyard.db")) as database:
        binaries = json.loads(database.execute("SELECT manifest FROM manifests").fetchone()[0])
    groups = [group for each in binaries["binaries"] for group in each["import_groups"]]
    imports = {name for group in groups if not group["weak"] for name in group["names"]}
    symbols = sorted(
        name
        for name in imports
        if name.startswith(("_ZN2at", "_ZNK2at", "_ZN3c10")) and "cuda" not in name
    )[:60]
    assert len(symbols) == 60
    library = elf_library({"libtorch_cpu.so": symbols}, fatbin=fatbin_of("8.0"))
    farm.run("import", make_wheel(folder, {"demo/_C.so": library}, tag=TAG))
    chance = random.Random(1)
    with contextlib.closing(sqlite3.connect(farm.state / "wheelyard.db")) as database, database:
        manifest, ruled_out = database.execute(
            "SELECT manifest, ruled_out FROM manifests, wheels"
        ).fetchone()
        manifest = json.loads(manifest)
        (group,) = (g for g in manifest["binaries"][0]["import_groups"] if symbols[0] in g["names"])
        for project, version, torch, pin, tag in names:
            name = f"{project}-{version}+torch{torch}-{tag}.whl"
            row = [project, version, tag, pin, name, hashlib.sha256(name.encode()).hexdigest()]
            row += [chance.randrange(1 << 28), f"https://example.org/v{version}/{name}", ruled_out]
            added = database.execute(
                "INSERT INTO wheels (project, version, tags, torch_pin, filename, sha256, size,"
                " origin, ruled_out, build) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, 0)",
                row,
            )
            group["names"] = sorted(set(symbols) - set(chance.sample(symbols, 2)))
            manifest |= {"filename": name, "project": project, "version": f"{version}+torch{torch}"}
            manifest |= {"tags": [tag], "requires": [f"torch{pin}"]}
            summary = json.dumps({**manifest, "binaries": []})
            row = [added.lastrowid, summary, json.dumps(manifest)]
            database.execute("INSERT INTO manifests VALUES (?, ?, ?)", row)
        database.execute("UPDATE wheels SET origin = NULL WHERE id = 1")


TORCHES = [f"2.{minor}.{patch}" for minor in range(4, 14) for patch in (0, 1)]
TAGS = [f"cp3{n}-cp3{n}-linux_{cpu}" for n in range(10, 15) for cpu in ("x86_64", "aarch64")]
SHAPES = {
    "one project": [
        ("demo", f"1.{version}", torch, f"=={torch}" * (version % 2), tag)
        for version in range(50)
        for torch in TORCHES
        for tag in TAGS
    ],
    "one project, one tag and no pin": [
        ("demo", f"1.{version}", torch, "", TAG) for version in range(500) for torch in TORCHES
    ],
    "a hundred projects": [
        (f"demo{number or ''}", f"1.{version}", torch, "", TAG)
        for number in range(100)
        for version in range(10)
        for torch in TORCHES[10:]
    ],
}
HIT_AND_MISSES = [
    [*STACK, "--gpu", "A100"],
    [*STACK, "--gpu", "T4"],
    ["--torch", "2.1.0", "--python", "3.11"],
    ["--torch", TORCH, "--python", "3.15"],
]


@pytest.mark.parametrize("names", SHAPES.values(), ids=SHAPES)
def test_a_query_over_10000_wheels_reads_under_a_megabyte(tmp_path, names):
    farm, site, log = Yard(tmp_path / "state"), tmp_path / "www/a/b", tmp_path / "access.log"
    fill(farm, tmp_path, names)
    assert farm.run("export", site)["imported"] == 10000
    for number, stack in enumerate(HIT_AND_MISSES):
        with hosted(site, f"access_log {log};") as url:
            answer = which(url, "demo", *stack)
        assert answer == farm.run("which", "demo", *stack, status=None)
        assert bool(answer["match"]) == (number == 0)

        requests = log.read_text().splitlines()
        read = sum(int(line.split()[9]) + 400 for line in requests)  # with ample headers
        print(f"{' '.join(stack)}: {read} bytes in {len(requests)} requests")
        assert 1000 < read < 1_000_000
        log.unlink()
