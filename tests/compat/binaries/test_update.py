"""`update`, and which data a program then uses."""

import functools
import hashlib
import http.server
import os
import shutil
import threading
from pathlib import Path

import pytest
from support.binaries import elf_library
from support.data_bundles import SAVED_NAME, bundle_bytes, save_bundle, version_in
from support.programs import ROOT, wheelyard, wheelyard_json
from support.wheels import make_wheel

TABLES = sorted(path.name for path in (ROOT / "data").glob("*.yaml"))
NEW_ROW = b"  - {minor: 2.99, patches: 0, python: 3.14, cuda: 13.2, pypi: 13.2}\n"
NEW_SHIM = "torch_made_up_shim"


def data(**changed):
    files = {name: (ROOT / "data" / name).read_bytes() for name in [*TABLES, "atlas.book"]}
    return files | {name.replace("_", "."): text for name, text in changed.items()}


def saved():
    path = Path(os.environ["WHEELYARD_CACHE"], SAVED_NAME)
    return hashlib.sha256(path.read_bytes()).hexdigest() if path.exists() else None


def version():
    return wheelyard_json("update", "--show")["version"]


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture
def newer_data(tmp_path):
    """A folder like data/ that knows torch 2.99.0, the first with a shim of our invention."""
    folder = shutil.copytree(ROOT / "data", tmp_path / "data")
    table = (folder / "torch.yaml").read_bytes()
    (folder / "torch.yaml").write_bytes(table.replace(b"\n\n# The GPU", b"\n" + NEW_ROW + b"# The"))
    files = {
        "torch/__init__.py": b"",
        "torch/version.py": b"__version__ = '2.99.0+cu132'\ncuda = '13.2'\n",
        "torch/lib/libc10.so": elf_library(exports=[NEW_SHIM], soname="libc10.so"),
        "torch/lib/libtorch_python.so": elf_library({"libc10.so": []}),
    }
    state = ["--state", tmp_path / "maker"]
    wheelyard("torch", "add", make_wheel(tmp_path, files, "torch", "2.99.0"), *state)
    (tmp_path / "libc.so.6").write_bytes(elf_library())
    wheelyard("torch", "pack", folder / "atlas.book", tmp_path / "libc.so.6", *state)
    return folder


def test_new_torch_with_the_same_program(tmp_path, newer_data, server):
    files = {"demo/_C.so": elf_library({"libc10.so": [NEW_SHIM]})}
    wheel = make_wheel(tmp_path, files, tag="cp310-abi3-linux_x86_64")
    check = functools.partial(wheelyard_json, "check", wheel, "--torch", "2.99", status=None)
    built_in = version()
    assert check()["verdict"] == "unknown"

    packed = wheelyard_json("update", "--pack", newer_data, tmp_path / "new.bundle")["version"]
    assert packed > built_in == version()
    assert wheelyard_json("update", f"{server}/new.bundle") == {"version": packed, "changed": True}
    assert (check()["verdict"], check()["profile"]) == ("links", "2.99.0+cu132-linux")
    assert wheelyard_json("inspect", wheel)["min_torch"] == "2.99"

    env = {**os.environ, "WHEELYARD_DATA_URL": f"{server}/new.bundle"}
    assert wheelyard_json("update", env=env) == {"version": packed, "changed": False}
    assert wheelyard_json("update", "--reset") == {"version": built_in, "changed": True}
    assert check()["verdict"] == "unknown"


def test_cached_verdicts_follow_the_data(tmp_path):
    """The catalog has ruled the wheel out for this torch, whose profile stays the same."""
    files = {"demo/_C.so": elf_library({"libnppc.so.12": []})}
    wheelyard("import", make_wheel(tmp_path, files, tag="cp312-cp312-linux_x86_64"))
    which = ["which", "demo", "--torch", "2.13.0", "--python", "3.12", "--os", "linux"]
    assert wheelyard_json(*which, status=1)["match"] is None

    table = data()["system.yaml"].replace(b"\nruntime: [", b"\nruntime: [libnppc.so.12, ")
    assert table != data()["system.yaml"]
    (tmp_path / "new.bundle").write_bytes(bundle_bytes(data(system_yaml=table)))
    wheelyard("update", tmp_path / "new.bundle")
    assert wheelyard_json(*which)["match"]["verdict"] == "links"


def altered(position):
    whole = bytearray(bundle_bytes(data()))
    whole[position] ^= 1
    return bytes(whole)


def without(name):
    return {other: text for other, text in data().items() if other != name}


def holed_atlas():
    atlas = data()["atlas.book"]
    return atlas[:-40_000] + bytes(40_000)


BAD = (
    {
        "empty": (lambda: b"", "not a data bundle"),
        "a web page": (lambda: b"<html>\n<p>Sign in</p>\n", "not a data bundle"),
        "cut in its header": (lambda: bundle_bytes(data())[:300], "header is cut short"),
        "cut at its end": (lambda: bundle_bytes(data())[:-1], "cut short"),
        "longer": (lambda: bundle_bytes(data()) + b"\n", "follow its end"),
        "altered version": (lambda: altered(32), "altered"),
        "altered table": (lambda: altered(5000), "does not have its hash"),
        "altered atlas": (lambda: altered(-5000), "atlas.book does not have its hash"),
        "later format": (lambda: bundle_bytes(data(), format=2), "upgrade wheelyard"),
        "odd version": (lambda: bundle_bytes(data(), "tomorrow"), "no version"),
        "no atlas": (lambda: bundle_bytes(without("atlas.book")), "lacks atlas.book"),
        "bad atlas": (
            lambda: bundle_bytes(data(atlas_book=holed_atlas())),
            "atlas.book is damaged",
        ),
        "empty table": (lambda: bundle_bytes(data(torch_yaml=b"# nothing\n")), "missing or empty"),
        "short row": (
            lambda: bundle_bytes(
                data(torch_yaml=data()["torch.yaml"].replace(b"patches: 0, ", b""))
            ),
            "needs minor, patches",
        ),
    }
    | {
        f"unknown key in {name}": (lambda n=name: bundle_bytes(data() | {n: b"new: 1\n"}), name)
        for name in TABLES
    }
    | {"no YAML": (lambda: bundle_bytes(data(gpus_yaml=b"gpus: [\n")), "gpus.yaml:")}
)


@pytest.mark.parametrize("fault", BAD)
def test_bad_bundle_changes_nothing(fault, tmp_path):
    make, complaint = BAD[fault]
    save_bundle(tmp_path / "cache", {}, version_in(60))
    before = saved(), version()
    (tmp_path / "bad.bundle").write_bytes(make())
    assert complaint in wheelyard("update", tmp_path / "bad.bundle", status=2).stderr
    (tmp_path / "bad.bundle").unlink()
    assert (saved(), version()) == before


def test_older_bundle_changes_nothing(tmp_path):
    path = tmp_path / "a.bundle"
    path.write_bytes(bundle_bytes(data(), "2020-01-01T00:00:00Z"))
    assert "older" in wheelyard("update", path, status=1).stdout
    assert saved() is None

    save_bundle(tmp_path / "cache", {}, version_in(7200))
    before = saved()
    path.write_bytes(bundle_bytes(data(), version_in(3600)))
    assert wheelyard_json("update", path, status=1)["changed"] is False
    assert saved() == before


def test_saved_bundle_that_the_program_has_outgrown(tmp_path):
    built_in, table = version(), b"gpus: [{capability: 9.0, names: [Imaginary]}]\n"
    (tmp_path / "a.so").write_bytes(elf_library())
    for made, known in ("2020-01-01T00:00:00Z", False), (built_in, False), (version_in(60), True):
        save_bundle(tmp_path / "cache", {"gpus.yaml": table}, made)
        done = wheelyard("check", tmp_path / "a.so", "--gpu", "Imaginary", status=None)
        assert (done.returncode == 0, version()) == (known, made if known else built_in)


def test_saved_bundle_that_cannot_be_read(tmp_path):
    built_in = version()
    save_bundle(tmp_path / "cache", {"torch.yaml": b"key_of_a_later_program: 1\n"})
    done = wheelyard("torch", "list", "--missing", "all")
    assert "built-in torch.yaml" in done.stderr and "2.9.1 12.6 linux" in done.stdout

    (tmp_path / "cache" / SAVED_NAME).write_bytes(b"wheelyard-data 1\n")
    assert "wheelyard update" in wheelyard("update", "--show").stderr
    assert version() == built_in


def test_where_a_bundle_may_come_from(tmp_path, server):
    whole = bundle_bytes(data(), signatures=[{"keyid": "for a later program"}])
    (tmp_path / "a.bundle").write_bytes(whole)
    url = f"{server}/a.bundle"
    assert "404" in wheelyard("update", f"{server}/absent", status=3).stderr
    assert "SHA-256" in wheelyard("update", f"{url}#sha256={'0' * 64}", status=2).stderr

    # The server stands in as a proxy, so nothing would leave this machine even without the refusal.
    env = {**os.environ, "http_proxy": server, "no_proxy": "", "NO_PROXY": ""}
    refusal = wheelyard("update", "http://data.invalid/a.bundle", status=2, env=env).stderr
    assert "not encrypted" in refusal
    assert saved() is None

    wheelyard("update", f"{url}#sha256={hashlib.sha256(whole).hexdigest()}")
    assert saved() == hashlib.sha256(whole).hexdigest()
