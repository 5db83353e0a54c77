"""Which wheel `which` takes, and what `import` lets into the catalog."""

import hashlib
import json
import shutil
import sqlite3

import pytest
from support.binaries import elf_library, fatbin_of
from support.farm import serving, wait_for
from support.installers import file_server
from support.programs import (
    BUILD,
    NEWER_TORCH,
    ROOT,
    TORCH,
    make_environment,
    run,
    wheelyard,
    wheelyard_json,
)
from support.wheels import make_wheel

TAG = "cp312-cp312-linux_x86_64"
CXX = {"libc10.so": ["_ZN3c106detail14torchCheckFailEPKcS2_jS2_"]}
STACK = ["--torch", TORCH, "--python", "3.12"]
KINDS = {
    "pure": lambda: {"demo/__init__.py": b""},
    "cpu": lambda: {"demo/_C.so": elf_library(CXX)},
    "gpu": lambda: {"demo/_C.so": elf_library(CXX, fatbin=fatbin_of("8.0+PTX"))},
}


def offer(folder, *wheels):
    """Imports wheels given as "VERSION KIND"."""
    for wheel in wheels:
        version, kind = wheel.split()
        make_wheel(folder, KINDS[kind](), "demo", version, TAG, ["torch"])
    wheelyard("import", folder)


def version_of(entry):
    return entry["wheel"].split("-")[1]


HERE, THERE = f"+torch{TORCH}", f"+torch{NEWER_TORCH}"


@pytest.mark.parametrize(
    ("wheels", "question", "best"),
    [
        ([f"1.0{HERE} gpu", f"1.1{THERE} gpu"], ["demo"], f"1.0{HERE}"),
        (["1.0 gpu", f"1.1{THERE} gpu"], ["demo"], "1.0"),
        ([f"1.0rc1{HERE} gpu", f"1.1{THERE} gpu"], ["demo"], f"1.0rc1{HERE}"),
        (["1.0 pure", "2.0.dev1 pure", "2.0rc1 pure"], ["demo"], "1.0"),
        (["1.0 pure", "1.0.post1 pure", "1.0.post2.dev1 pure"], ["demo"], "1.0.post1"),
        (["2.0.dev1 pure", "2.0rc1 pure"], ["demo"], "2.0rc1"),
        (["1.0 pure", "2.0.dev1 pure"], ["demo", "--pre"], "2.0.dev1"),
        (["1.0 pure", "2.0b1 pure"], ["demo>=1.0a1"], "2.0b1"),
        (["1.0 pure", "2.0 pure"], ["demo<2"], "1.0"),
        (["1.0 gpu", "2.0 cpu"], ["demo"], "1.0"),
        (["1.0 gpu", "2.0 cpu"], ["demo", "--gpu", "RTX 4090"], "1.0"),
        (["1.0 gpu", "2.0 pure"], ["demo", "--gpu", "RTX 4090"], "2.0"),
    ],
)
def test_the_order(tmp_path, wheels, question, best):
    offer(tmp_path, *wheels)
    answer = wheelyard_json("which", *question, *STACK)
    assert version_of(answer["match"]) == best
    assert all(rejection["reasons"] for rejection in answer["rejected"])


def test_it_says_why_a_newer_wheel_lost(tmp_path):
    offer(tmp_path, "1.0 gpu", "2.0 cpu", "3.0rc1 gpu", f"4.0{THERE} gpu")
    rejected = wheelyard_json("which", "demo", *STACK)["rejected"]
    reasons = {version_of(entry): " ".join(entry["reasons"]) for entry in rejected}
    assert "no GPU code" in reasons["2.0"]
    assert "pre-release" in reasons["3.0rc1"]
    assert "2.14" in reasons[f"4.0{THERE}"]


def test_with_no_profile_the_wheel_for_this_torch_still_wins(tmp_path):
    offer(tmp_path, "1.0+torch2.99 gpu", "2.0 gpu", f"3.0{THERE} gpu")
    match = wheelyard_json("which", "demo", "--torch", "2.99.0", status=1)["match"]
    assert (version_of(match), match["verdict"]) == ("1.0+torch2.99", "unknown")


def test_a_wheel_for_another_torch_is_never_a_yes(tmp_path):
    offer(tmp_path, f"1.1{THERE} gpu")
    match = wheelyard_json("which", "demo", *STACK, status=1)["match"]
    assert (match["verdict"], match["other_torch"]) == ("unknown", True)
    assert "2.14" in wheelyard("which", "demo", *STACK, "--format", "pip", status=1).stderr


def test_a_gpu_user_is_told_of_a_wheel_with_no_gpu_code(tmp_path):
    offer(tmp_path, "1.0 gpu", "2.0 cpu")
    said = wheelyard("which", "demo", *STACK, "--gpu", "7.5", status=1).stdout
    assert f"demo-2.0-{TAG}.whl: unknown, and it has no GPU code" in said
    assert "no GPU code" in wheelyard("which", "demo==2.0", *STACK, "--format", "uv").stderr


def test_a_bad_specifier_is_refused():
    assert "specifier" in wheelyard("which", "demo=1", *STACK, status=2).stderr


@pytest.mark.parametrize("remote", [False, True])
def test_every_promised_hash_is_checked(tmp_path, remote):
    wheel = make_wheel(tmp_path, KINDS["pure"]())
    right = {n: hashlib.new(n, wheel.read_bytes()).hexdigest() for n in ("sha256", "sha512", "md5")}
    wrong = [f"sha256={'A' * 64}", f"SHA256={'a' * 64}", f"sha256={right['sha256'][1:]}"]
    wrong += [f"egg=demo&sha256={'a' * 64}", f"sha256={'a' * 64}&subdirectory=x", "sha256="]
    wrong += [f"sha512={'a' * 128}", f"md5={'a' * 32}"]
    with file_server(tmp_path) as site:
        url = f"{site}/{wheel.name}" if remote else wheel.as_uri()
        for fragment in wrong:
            assert "not the promised" in wheelyard("import", f"{url}#{fragment}", status=3).stdout
        wheelyard("which", "demo", *STACK, status=1)
        for name, digest in right.items():
            wheelyard("import", f"{url}#{name}={digest.upper()}")

        other = make_wheel(tmp_path, KINDS["pure"](), version="2.0")
        wheelyard(
            "import", f"{url.replace(wheel.name, other.name)}#sha256={right['sha256']}", status=3
        )


@pytest.mark.parametrize("hashes", [{"sha256": "A" * 64}, {"sha512": "a" * 128}, {"sha256": "a"}])
def test_an_indexs_hashes_are_checked(tmp_path, hashes):
    wheel = make_wheel(tmp_path, KINDS["pure"]())
    page = {"files": [{"url": wheel.name, "hashes": hashes}]}
    (tmp_path / "page.json").write_text(json.dumps(page))
    with file_server(tmp_path) as site:
        assert "not the promised" in wheelyard("import", f"{site}/page.json", status=3).stdout


def test_known_bytes_keep_their_name(tmp_path):
    wheel = make_wheel(tmp_path, KINDS["pure"]())
    renamed = shutil.copy(wheel, tmp_path / "demo-1.0-cp312-cp312-win_amd64.whl")
    wheelyard("import", wheel)
    before = wheelyard_json("which", "demo", *STACK)
    assert f"these bytes as {wheel.name}" in wheelyard("import", renamed, status=2).stdout
    assert wheelyard_json("which", "demo", *STACK) == before


@pytest.mark.parametrize("old_row", [False, True])
def test_only_a_maintainer_sees_an_imported_urls_query(tmp_path, old_row):
    (tmp_path / "guarded").mkdir()
    wheel, state = make_wheel(tmp_path / "guarded", KINDS["pure"]()), tmp_path / "state"
    with file_server(tmp_path, key="CANARY") as site:
        url = f"{site.replace('//', '//me:CANARY-PASSWORD@')}/guarded/{wheel.name}?key=CANARY"
        done = wheelyard("import", url, "--state", state)
        failed = wheelyard("import", url.replace("1.0", "7.0"), "--state", state, status=3)
    assert "query" in done.stderr
    assert "CANARY" not in done.stdout + done.stderr + failed.stdout + failed.stderr
    if old_row:
        with sqlite3.connect(state / "wheelyard.db") as db:
            db.execute("UPDATE wheels SET origin = ?", [url])

    paths = [f"wheels/{hashlib.sha256(wheel.read_bytes()).hexdigest()}", "which/demo?torch=2.13.0"]
    with serving(state) as farm:
        for path in paths:
            own = farm.request(f"/api/v1/{path}", Authorization=f"Bearer {farm.token}")[2]
            assert b"?key=CANARY" in own and b"PASSWORD" not in own
        for path in [*paths, "projects/demo/wheels", "overview", "choices"]:
            status, _, body = farm.request(f"/api/v1/{path}")
            assert status == 200 and b"CANARY" not in body
        farm.run("export", tmp_path / "site", status=None)
    for file in tmp_path.glob("site/**/*.*"):
        assert file.is_dir() or b"CANARY" not in file.read_bytes()


@pytest.mark.parametrize("renewer", ["serve", "import"])
def test_verdicts_of_other_rules_are_ignored_and_renewed(tmp_path, monkeypatch, renewer):
    state = tmp_path / "state"
    monkeypatch.setenv("WHEELYARD_STATE", str(state))
    offer(tmp_path, "1.0 gpu")
    keys = [profile["key"] for profile in wheelyard_json("torch", "list")["profiles"]]

    def marks():
        with sqlite3.connect(state / "wheelyard.db") as db:
            return db.execute("SELECT ruled_out FROM wheels WHERE project = 'demo'").fetchone()[0]

    fresh = marks()
    assert "0.1.0" not in fresh
    with sqlite3.connect(state / "wheelyard.db") as db:
        db.execute(
            "UPDATE wheels SET ruled_out = ?", [json.dumps([f"{k[:8]}@0.1.0;" for k in keys])]
        )
    assert wheelyard_json("which", "demo", *STACK)["match"]["verdict"] == "links"

    if renewer == "serve":
        with serving(state):
            wait_for(lambda: marks() == fresh, "the marks", 60)
    else:
        wheelyard("import", make_wheel(tmp_path, {"other.py": b""}, "other"))
    assert marks() == fresh


def test_the_client_does_not_say_that_no_wheel_breaks():
    diff = [BUILD / "wheelyard-client", "torch", "diff", TORCH, NEWER_TORCH]
    assert json.loads(run(*diff, "--json").stdout)["breaks"] is None
    assert "has no catalog" in run(*diff).stdout


def test_a_large_environment_is_answered_and_its_urls_stay_at_home(tmp_path):
    offer(tmp_path, "1.0 pure")
    python = make_environment(tmp_path / "env", "3.12")
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    for number in range(1000):
        (info := site / f"p{number}-1.0.dist-info").mkdir()
        requires = [*(f"p{n}" for n in range(10)), "own @ https://me:hunter2@example.org/own.whl"]
        (info / "METADATA").write_text("".join(f"Requires-Dist: {r}\n" for r in requires))
        (info / "RECORD").write_text("".join(f"p{number}/{n}.so,,\n" for n in range(10)))
    assert version_of(wheelyard_json("which", "demo", "--env", python)["match"]) == "1.0"
    probe = run(python, ROOT / "workers/probe.py").stdout
    assert '"own"' in probe and "hunter2" not in probe
