"""A mirror of conda-forge on loopback, with its own certificate, named as conda's users name it."""

import functools
import hashlib
import http.server
import io
import json
import os
import ssl
import tarfile
import threading

import pytest
from support.old_system import SUBDIR, conda_command
from support.programs import run

PACKAGE = {"name": "only-on-the-mirror", "version": "1", "build": "0", "build_number": 0}
PATHS = {"paths_version": 1, "paths": [{"_path": "mark", "path_type": "hardlink"}]}


def write_channel(folder):
    index = {**PACKAGE, "depends": [], "subdir": SUBDIR}
    for subdir in (SUBDIR, "noarch"):
        (folder / subdir).mkdir(parents=True)
    path = folder / SUBDIR / "only-on-the-mirror-1-0.tar.bz2"
    with tarfile.open(path, "w:bz2") as archive:
        for name, content in {
            "info/index.json": index,
            "info/paths.json": PATHS,
            "mark": 1,
        }.items():
            member, data = tarfile.TarInfo(name), json.dumps(content).encode()
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))
    record = {**index, "sha256": hashlib.sha256(path.read_bytes()).hexdigest()}
    (folder / SUBDIR / "repodata.json").write_text(json.dumps({"packages": {path.name: record}}))
    (folder / "noarch/repodata.json").write_text('{"packages": {}}')


@pytest.fixture(scope="module")
def mirror(tmp_path_factory):
    folder = tmp_path_factory.mktemp("mirror")
    write_channel(folder / "remote/conda-forge")
    certificate, key = folder / "certificate.pem", folder / "key.pem"
    request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=mirror"
    request += " -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
    run("openssl", *request.split(), "-out", certificate, "-keyout", key)

    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield {"URL": f"https://127.0.0.1:{server.server_port}/remote", "PEM": str(certificate)}
        server.shutdown()


def fetch(folder, mirror, condarc, variables=(), status=0):
    (folder / "condarc").write_text(condarc, "utf-8-sig", newline="\r\n")
    env = {**os.environ, **mirror, "CONDARC": str(folder / "condarc"), "no_proxy": "127.0.0.1"}
    env |= {name: mirror[value] for name, value in dict(variables).items()}
    command = conda_command(folder, folder / "prefix", [PACKAGE["name"]])
    return run(*command, env=env, status=status, timeout=300)


@pytest.mark.parametrize(
    ("condarc", "variables"),
    [
        ("channel_alias: $URL\nssl_verify: $PEM\n", {}),
        ("custom_channels:\n  conda-forge: ${URL}/\nssl_verify: false\n", {}),
        ("mirrored_channels: {conda-forge: [$URL/conda-forge]}\n", {"CONDA_SSL_VERIFY": "PEM"}),
        ("channels: [defaults, $URL/conda-forge]\nssl_verify: $PEM\n", {}),
        ("channels:\n", {"CONDA_CHANNEL_ALIAS": "URL", "CONDA_SSL_VERIFY": "PEM"}),
    ],
)
def test_a_mirror_and_its_certificate_are_honoured(tmp_path, mirror, condarc, variables):
    fetch(tmp_path, mirror, condarc, variables)
    assert (tmp_path / "prefix/mark").exists()


def test_an_unknown_certificate_is_refused(tmp_path, mirror):
    assert "certificate" in fetch(tmp_path, mirror, "channel_alias: $URL\n", status=1).stderr


def test_broken_settings_are_named(tmp_path, mirror):
    assert "condarc is not a YAML map" in fetch(tmp_path, mirror, "a: [\n", status=1).stderr
