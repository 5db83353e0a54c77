"""What a farm signs, judged by stock cosign and by `verify`."""

import hashlib
import json
import os
import shutil
import tarfile
import urllib.parse
from pathlib import Path

import pytest
from support.farm import CELL, SPECIMEN, StateFolder, commit_all, serving, wait_for, write_matrix
from support.peer import Peer
from support.programs import ROOT, TORCH, run, wheelyard, wheelyard_json
from support.signatures import SUFFIX, cosign_accepts, statement_of, with_statement

CHANNEL = f"whl/cu130/torch{TORCH}"
FROZEN = sorted((ROOT / "tests/server/db/formats").glob("*.tar.gz"))
PATCH = "--- /dev/null\n+++ b/patched.py\n@@ -0,0 +1 @@\n+PATCHED = True\n"


def sha256_of(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


def beside(wheel):
    return Path(f"{wheel}{SUFFIX}")


def refusal(*argv):
    answer = wheelyard_json("verify", *argv, status=1)
    assert (answer["verified"], answer["signer"], answer["statement"]) == (False, None, None)
    return answer["problem"]


def test_cosign_verifies_offline_and_refuses_a_changed_wheel_or_another_key(farm, tmp_path):
    wheel, key = farm.export(tmp_path / "site"), tmp_path / "site/signing-key.pub"
    assert cosign_accepts(wheel, beside(wheel), key, tmp_path)

    changed = tmp_path / wheel.name
    changed.write_bytes(wheel.read_bytes() + b"\0")
    assert not cosign_accepts(changed, beside(wheel), key, tmp_path)
    (tmp_path / "other.pub").write_text(wheelyard("key", "show").stdout)
    assert not cosign_accepts(wheel, beside(wheel), tmp_path / "other.pub", tmp_path)


def test_a_channel_and_a_site_give_the_same_bytes(farm, tmp_path):
    site = tmp_path / "site"
    wheel = farm.export(site)
    bundle = beside(wheel).read_bytes()
    listed = json.loads((site / f"provenance/{sha256_of(wheel)[:2]}.json").read_text())
    assert site / listed[sha256_of(wheel)] == beside(wheel)
    with serving(farm.state) as live:
        name = urllib.parse.quote(wheel.name)
        assert live.request(f"/{CHANNEL}/base/{name}{SUFFIX}")[2] == bundle
        assert live.request(f"/api/v1/provenance/{sha256_of(wheel)}")[2] == bundle
        assert live.request("/signing-key.pub")[2] == (site / "signing-key.pub").read_bytes()


def test_what_is_held_or_has_failed_is_not_signed(tmp_path):
    def fail_one(order):
        fails = (order["stage"], order["project"]) == ("smoke", "failing")
        return {"fault": "package", "reason": "it crashed"} if fails else {}

    with serving(tmp_path / "state") as farm, Peer(farm.workers, decide=fail_one) as peer:
        farm.run("submit", write_matrix(tmp_path, name="failing"), "--wait", status=1)
        farm.run("submit", write_matrix(tmp_path, name="held"), "--hold", "--wait")
        tested = [order["inputs"][":wheel"] for order in peer.orders if order["stage"] == "smoke"]
        assert [farm.request(f"/api/v1/provenance/{each}")[0] for each in tested] == [404, 404]
        farm.run("promote", "2")
        assert [farm.request(f"/api/v1/provenance/{each}")[0] for each in tested] == [404, 200]


def test_a_statement_says_how_the_wheel_was_made_and_nothing_private(tmp_path):
    commit = commit_all(shutil.copytree(SPECIMEN, tmp_path / "package"))
    (tmp_path / "add.patch").write_text(PATCH)
    source = {"git": str(tmp_path / "package"), "ref": "main", "patches": ["add.patch"]}
    env = {"MODE": "fast", "UPLOAD_TOKEN": "CANARY-token", "DATA": "/CANARY/data"}
    environment = {
        "nvcc": "13.0.88",
        "compiler": "g++ 12.2, from /opt/CANARY place/bin",
        "variables": env | {"CC": "/home/CANARY/gcc", "CXX": "C:\\CANARY\\cl.exe"},
        "packages": [
            "ninja==1.13",
            "own @ file:///CANARY/own.whl",
            "far @ https://me:CANARY@example.org/far.whl?CANARY",
        ],
        "adjustments": ["added -I/CANARY/include", "read ~/CANARY", "compiled ../CANARY/a.cu"],
    }

    def decide(order):
        return {"environment": environment} if order["stage"] == "build" else {}

    with serving(tmp_path / "state") as farm, Peer(farm.workers, decide=decide):
        farm.run("submit", write_matrix(tmp_path, source=source, build={"env": env}), "--wait")
    (wheel,) = farm.state.glob("wheels/*/*/*.whl")
    statement = farm.run("verify", wheel)["statement"]
    assert "CANARY" not in json.dumps(statement) and str(tmp_path) not in json.dumps(statement)
    assert statement["subject"] == [{"name": wheel.name, "digest": {"sha256": sha256_of(wheel)}}]

    definition = statement["predicate"]["buildDefinition"]
    inputs = {each["name"]: each["digest"] for each in definition["resolvedDependencies"]}
    (test,) = statement["predicate"]["wheelyard_smoke"]["tests"]
    assert inputs["source"] == {"gitCommit": commit}
    assert inputs["add.patch"] == {"sha256": sha256_of(tmp_path / "add.patch")}
    assert inputs["torch"] == {"wheelyardProfile": test["profile"]}
    assert definition["externalParameters"]["cell"] == CELL
    told = definition["internalParameters"]["environment"]
    assert (told["nvcc"], told["compiler"]) == ("13.0.88", "g++ 12.2, from <local path>")
    assert told["variables"]["MODE"] == "fast"
    assert told["packages"][::2] == ["ninja==1.13", "far @ https://example.org/far.whl"]

    said = farm.run_plain("verify", wheel).stdout
    assert all(words in said for words in (commit, "add.patch", "13.0.88", "Python 3.12, no GPU"))


@pytest.mark.parametrize("archive", FROZEN, ids=lambda path: path.name)
def test_wheels_of_an_earlier_release_keep_their_bytes_and_get_a_statement(archive, tmp_path):
    with tarfile.open(archive) as files:
        files.extractall(tmp_path)
    farm, site = StateFolder(tmp_path / "state"), tmp_path / "exported"
    before = {path.name: sha256_of(path) for path in farm.state.glob("wheels/*/*/*.whl")}
    key = farm.run("key", "show")["key"]
    farm.run("export", site)

    for wheel in site.rglob("*.whl"):
        statement = wheelyard_json("verify", wheel, "--key", key)["statement"]
        assert statement["subject"][0]["digest"]["sha256"] == before[wheel.name]
        assert statement["predicate"]["wheelyard_smoke"]["tests"]
    wheel = next(site.rglob("specimen-*.whl"))
    inputs = statement_of(beside(wheel).read_text())["predicate"]["buildDefinition"]
    assert {"snapshot", "torch"} <= {each["name"] for each in inputs["resolvedDependencies"]}
    assert cosign_accepts(wheel, beside(wheel), site / "signing-key.pub", tmp_path)


# `verify`.


def test_verify_takes_a_key_in_any_form_but_trusts_none_unasked(farm, tmp_path):
    wheel, pem = farm.export(tmp_path / "site"), tmp_path / "site/signing-key.pub"
    (tmp_path / "saved.pub").write_text("\ufeff" + pem.read_text().replace("\n", "\r\n"))
    for key in (pem, tmp_path / "saved.pub", farm.key()):
        assert wheelyard_json("verify", wheel, "--key", key)["key"] == farm.key()
    assert "which you do not know" in refusal(wheel)
    assert "another key" in refusal(wheel, "--key", farm.impostor(tmp_path / "other").key())
    assert "no Ed25519" in wheelyard("verify", wheel, "--key", beside(wheel), status=2).stderr

    wheelyard("trust", "add", "https://example.org/wheels/", pem)
    assert wheelyard_json("verify", wheel)["signer"] == "example.org/wheels"


def test_verify_refuses_whatever_was_changed(farm, tmp_path):
    wheel, key = farm.export(tmp_path / "site"), ["--key", farm.key()]
    bundle, changed = beside(wheel).read_text(), tmp_path / wheel.name
    changed.write_bytes(wheel.read_bytes() + b"\0")
    assert "--bundle" in refusal(changed, *key)
    assert "not the file that was signed" in refusal(changed, "--bundle", beside(wheel), *key)
    assert "no file with these bytes" in refusal(changed, "--server", (tmp_path / "site").as_uri())

    statement = statement_of(bundle)
    statement["subject"][0]["digest"]["sha256"] = sha256_of(changed)
    for text, words in [
        (with_statement(bundle, statement), "changed after it was signed"),
        (with_statement(bundle, {"subject": []}), "damaged"),
        (bundle[:-20], "not a Sigstore bundle"),
        ("", "not a Sigstore bundle"),
    ]:
        beside(changed).write_text(text)
        assert words in refusal(changed, *key)


# The key.


def test_the_key_is_private_and_a_backup_keeps_it(farm, tmp_path):
    farm.run("key", "rotate")
    farm.run("backup", tmp_path / "backup")
    restored = StateFolder(tmp_path / "restored")
    restored.run("restore", tmp_path / "backup")
    assert restored.run("key", "show") == farm.run("key", "show")
    for state in (farm.state, tmp_path / "backup", restored.state):
        assert (state / "signing-key.pem").stat().st_mode & 0o077 == 0

    wheel = farm.export(tmp_path / "site")
    private = (farm.state / "signing-key.pem").read_bytes().splitlines()[2]
    for path in filter(os.path.isfile, (tmp_path / "site").rglob("*")):
        assert private not in path.read_bytes()
    assert restored.run("verify", wheel)["verified"]


def test_a_damaged_key_is_reported_and_never_replaced(farm, tmp_path):
    (farm.state / "signing-key.pem").write_text("cut short")
    for command in (["key", "show"], ["export", tmp_path / "site"]):
        assert "from a backup" in farm.run_plain(*command, status=3).stderr
    farm.run_plain("key", "rotate", status=2)
    assert (farm.state / "signing-key.pem").read_text() == "cut short"


def test_an_operator_may_bring_a_key(farm, tmp_path):
    own = farm.state / "signing-key.pem"
    run("openssl", "genpkey", "-algorithm", "ed25519", "-out", own)
    for _ in range(2):
        public = run("openssl", "pkey", "-in", own, "-pubout").stdout
        assert farm.run_plain("key", "show").stdout.startswith(public)
        farm.run("key", "rotate")


def test_a_rotation_reaches_the_targets_and_orphans_no_wheel(farm, tmp_path):
    old_wheel, old_key = farm.export(tmp_path / "old"), farm.key()
    site = tmp_path / "site"
    targets = {"targets": [{"name": "site", "folder": str(site)}]}
    (farm.state / "coordinator.yaml").write_text(json.dumps(targets))

    def is_current():
        return farm.run_plain("targets", status=None).returncode == 0

    with serving(farm.state) as live:
        wait_for(is_current, "the target", 120)
        token = farm.run("token", "create", "one", "--role", "maintainer", "--project", "base")
        for headers in ({}, {"Authorization": f"Bearer {token['token']}"}):
            assert live.request("/api/v1/key/rotate", {}, **headers)[0] == 401
        keys = [farm.run("key", "rotate")["key"] for _ in range(2)]
        wait_for(is_current, "the target", 120)

    (wheel,) = site.rglob("base-*.whl")
    assert wheel.read_bytes() == old_wheel.read_bytes()
    for known in (old_key, *keys):
        assert wheelyard_json("verify", wheel, "--key", known)["key"] == keys[-1]
    assert wheelyard_json("verify", old_wheel, "--key", site / "signing-key.pub")["key"] == old_key
    assert cosign_accepts(wheel, beside(wheel), site / "signing-key.pub", tmp_path)


def test_a_key_cannot_claim_a_predecessor_that_did_not_name_it(farm, tmp_path):
    other = farm.impostor(tmp_path / "other")
    first = other.key()
    other.run("key", "rotate")
    pem = other.state / "signing-key.pem"
    pem.write_text(pem.read_text().replace(first, farm.key()))
    assert "another key" in refusal(other.export(tmp_path / "site"), "--key", farm.key())
