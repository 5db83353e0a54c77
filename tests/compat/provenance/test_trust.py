"""`install`, `doctor --fix` and `update` remember a key, and then refuse what it has not signed."""

import contextlib
import hashlib
import http.server
import json
import shutil
import subprocess
import threading

import pytest
from support.binaries import elf_library
from support.data_bundles import SAVED_NAME
from support.farm import serving
from support.installers import User, file_server, stand_in_indexes
from support.programs import ROOT, TORCH, wheelyard, wheelyard_json
from support.wheels import make_wheel


@pytest.fixture
def user(tmp_path):
    (tmp_path / "user").mkdir()
    with stand_in_indexes(tmp_path / "indexes") as indexes:
        made = User(tmp_path / "user", indexes, pip=False)
        made.env["WHEELYARD_CACHE"] = str(tmp_path / "cache")
        made.run(f"uv pip install torch=={TORCH}")
        yield made


@pytest.fixture
def site(farm, tmp_path):
    """Its folder and its address."""
    farm.export(tmp_path / "site")
    with file_server(tmp_path / "site") as url:
        yield tmp_path / "site", url


def install(user, server, project="base", status=0):
    argv = ["install", project, "--server", server]
    return wheelyard(*argv, env=user.env, status=status, stdin=subprocess.DEVNULL).stderr


def refusal(user, server, project="top"):
    before = sorted(user.site.iterdir())
    said = install(user, server, project, status=3)
    assert "is refused" in said and sorted(user.site.iterdir()) == before
    return said


def remembered():
    return {each["site"]: each["keys"] for each in wheelyard_json("trust", "list")["sites"]}


def stop_signing(folder):
    """Makes a site like one that an earlier release exported."""
    root = json.loads((folder / "catalog.json").read_text())
    del root["signing_keys"]
    (folder / "catalog.json").write_text(json.dumps(root))
    shutil.rmtree(folder / "provenance")


def test_another_key_is_refused_until_the_first_is_forgotten(farm, site, user, tmp_path):
    folder, url = site
    name = url.removeprefix("http://")
    assert "Remembering" in install(user, url) and remembered() == {name: [farm.key()]}

    other = farm.impostor(tmp_path / "other")
    other.export(folder)
    for spelling in (url, f"{name}/index.html", f"http://me:word@{name}//"):
        assert f"`wheelyard trust forget {name}`" in refusal(user, spelling)
    assert remembered() == {name: [farm.key()]}

    wheelyard("trust", "forget", url)
    assert "no key is remembered" in wheelyard("trust", "forget", url, status=2).stderr
    install(user, url, "top")
    assert user.value("top") == "top" and remembered() == {name: [other.key()]}


def test_every_wheel_of_an_install_needs_its_own_signature(site, user):
    folder, url = site
    base, top = sorted(folder.rglob("*.sigstore.json"))
    shutil.copy(top, base)
    assert "not the file that was signed" in refusal(user, url)
    base.unlink()
    assert "no signature" in refusal(user, url)
    wheelyard("trust", "forget", url)
    assert "though 127.0.0.1" in refusal(user, url, "base")


def test_a_site_that_never_signed_works_but_none_may_stop(farm, site, user):
    folder, url = site
    stop_signing(folder)
    assert "does not sign" in install(user, url) and remembered() == {}
    farm.export(folder)
    install(user, url)
    stop_signing(folder)
    assert "no signature" in refusal(user, url)


def test_a_user_follows_a_rotation_and_drops_a_revoked_key(farm, site, user, tmp_path):
    folder, url = site
    install(user, url)
    before = farm.copy(tmp_path / "before")
    farm.run("key", "rotate")
    farm.export(folder)
    assert "successor" in install(user, url)
    assert [*remembered().values()] == [[farm.key(), before.key()]]
    before.export(folder)  # as a mirror that is behind would be
    install(user, url)

    farm.run("key", "rotate", "--revoke")
    farm.export(folder)
    install(user, url)
    assert [*remembered().values()] == [[farm.key()]]
    before.export(folder)
    assert before.key() in refusal(user, url)


def test_a_coordinator_is_checked_too(farm, user, tmp_path):
    other = farm.impostor(tmp_path / "other")
    with serving(farm.state) as live:
        wheelyard("trust", "add", live.url, other.key())
        assert farm.key() in refusal(user, live.url)
        wheelyard("trust", "forget", live.url)
        assert install(user, live.url, "top").count("is signed by") == 2
        farm.run("key", "rotate", "--revoke")
        assert "successor" in install(user, live.url)

        (wheel,) = farm.state.glob("wheels/*/*/top-*.whl")
        assert wheelyard_json("verify", wheel, "--server", live.url)["key"] == farm.key()


@contextlib.contextmanager
def meddling_proxy(live, change):
    """Passes requests on to a coordinator, and has `change` edit each match."""

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0))) or None
            status, _, body = live.request(self.path, sent)
            if "/which/" in self.path:
                answer = json.loads(body)
                change(answer["match"])
                body = json.dumps(answer).encode()
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

        do_POST = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def test_an_altered_answer_brings_in_nothing_unsigned(farm, user, tmp_path):
    extra = make_wheel(tmp_path, {"extra.py": b""}, "extra")

    def add_a_requirement(match):
        match["requirements"].append(f"extra @ {extra.as_uri()}")

    def pose_as_a_public_wheel(match):
        sha256 = hashlib.sha256(extra.read_bytes()).hexdigest()
        match["wheels"][0] |= {"project": "extra", "wheel": extra.name, "sha256": sha256}
        match["wheels"][0] |= {"url": extra.as_uri(), "path": None, "source": "PyPI"}

    with serving(farm.state) as live:
        with meddling_proxy(live, add_a_requirement) as url:
            install(user, url)
        with meddling_proxy(live, pose_as_a_public_wheel) as url:
            assert "no signature" in refusal(user, url, "base")
    assert user.value("base") == "base" and not (user.site / "extra.py").exists()


def test_a_channel_that_is_named_as_a_source_has_its_sites_key(farm, site, user, tmp_path):
    folder, url = site
    argv = ["install", "base", "--source", f"{url}/whl/cu130/torch{TORCH}/", "--dry-run"]
    assert "is signed by" in wheelyard(*argv, env=user.env).stderr
    assert remembered() == {url.removeprefix("http://"): [farm.key()]}
    wheel = farm.impostor(tmp_path / "other").export(folder)
    assert "but the key of" in wheelyard(*argv, env=user.env, status=3).stderr
    wheel.with_name(wheel.name + ".sigstore.json").unlink()
    assert "no signature" in wheelyard(*argv, env=user.env, status=3).stderr


def test_doctor_fixes_nothing_with_a_refused_wheel(farm, site, user, tmp_path):
    _, url = site
    (user.site / "torch/lib").mkdir()
    for name in ("libc10.so", "libtorch.so", "libtorch_cpu.so", "libtorch_python.so"):
        (user.site / "torch/lib" / name).write_bytes(elf_library(soname=name))
    files = {"base/__init__.py": b"", "base/_C.so": elf_library({"libc10.so": ["_ZN3c104goneEv"]})}
    broken = make_wheel(tmp_path, files, "base", "0.1", "cp312-cp312-linux_x86_64", ["torch"])
    user.run(f"uv pip install {broken}")
    argv = ["doctor", "--env", user.python, "--fix", "--yes", "--server", url]
    wheelyard("trust", "add", url, farm.impostor(tmp_path / "other").key())
    assert "is refused" in wheelyard(*argv, env=user.env, status=3).stderr
    wheelyard("trust", "forget", url)
    wheelyard(*argv, env=user.env, status=None)
    assert user.value("base") == "base"


def test_an_imported_wheel_is_signed_as_an_import(farm, site, user, tmp_path):
    folder, url = site
    (tmp_path / "theirs").mkdir()
    wheel = make_wheel(tmp_path / "theirs", {"demo.py": b"MARK = 1"}, requires=["torch"])
    with file_server(wheel.parent) as theirs:
        farm.run("import", f"{theirs}/{wheel.name}")
        farm.export(folder)
        with serving(farm.state) as live:
            for server in (url, live.url):
                assert "is signed by" in install(user, server, "demo")
    assert "imported from" in wheelyard("verify", wheel, "--server", url).stdout


def test_a_damaged_record_trusts_nobody(site, user, tmp_path):
    _, url = site
    install(user, url)
    (record,) = (tmp_path / "default-state/known-keys").iterdir()
    record.write_text("{")
    assert "trust forget" in install(user, url, "top", status=3)
    wheelyard("trust", "forget", url)
    install(user, url, "top")


# The data bundle.


def test_the_data_bundle_is_signed_the_same_way(farm, tmp_path, monkeypatch):
    monkeypatch.setenv("WHEELYARD_CACHE", str(tmp_path / "cache"))
    saved = tmp_path / "cache" / SAVED_NAME

    def pack(name, signer=None):
        key = ["--key", signer.state / "signing-key.pem"] if signer else []
        wheelyard("update", "--pack", ROOT / "data", tmp_path / name, *key)
        return tmp_path / name

    def is_refused(bundle, words):
        wheelyard("update", "--reset")
        return words in wheelyard("update", bundle, status=2).stderr and not saved.exists()

    unsigned, first = pack("unsigned"), pack("first", farm)
    assert "not signed" in wheelyard("update", unsigned).stderr and remembered() == {}
    wheelyard("update", first)
    assert remembered() == {"data": [farm.key()]}
    assert is_refused(unsigned, "`wheelyard trust forget data`")
    assert is_refused(pack("other", farm.impostor(tmp_path / "impostor")), "but the key of data")

    magic, contents, proofs, files = first.read_bytes().split(b"\n", 3)
    header = magic + b"\n" + contents + b" \n"
    proofs = json.loads(proofs) | {"sha256": hashlib.sha256(header).hexdigest()}
    (tmp_path / "changed").write_bytes(header + json.dumps(proofs).encode() + b"\n" + files)
    assert is_refused(tmp_path / "changed", "not the file that was signed")

    farm.run("key", "rotate")
    wheelyard("update", pack("second", farm))
    assert remembered()["data"][0] == farm.key()
