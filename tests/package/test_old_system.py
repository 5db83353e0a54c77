"""The wheel alone, on a system with glibc 2.28 and no compiler, patch or certificates."""

import http.server
import json
import os
import re
import ssl
import threading
from pathlib import Path

import pytest
from support import old_system
from support.farm import commit_all, write_matrix
from support.programs import CACHE, TORCH, UV, run

# The usual cache's environments belong to a Python that does not run on that system.
ITS_CACHE = CACHE / "test-package"


@pytest.fixture(scope="module")
def installed(wheel, tmp_path_factory):
    prefix = tmp_path_factory.mktemp("old") / "venv"
    run(*old_system.enter(prefix.parent), old_system.PYTHON, "-m", "venv", "--without-pip", prefix)
    run(UV, "pip", "install", "--link-mode=copy", "--python", prefix, wheel)
    return prefix


def on_old_system(installed, folder, *argv, bind=(), mounts=(), status=0, **variables):
    """Nothing but its own files and the folders are there, and the checkout is not."""
    env = {"HOME": str(folder), "WHEELYARD_SOURCES": "off", "PATH": os.environ["PATH"], **variables}
    enter = old_system.enter(installed, folder, *bind, network=True)
    return run(*enter, *mounts, installed / "bin/wheelyard", *argv, env=env, status=status)


def test_it_publishes_the_example(installed, tmp_path):
    uv_cache = Path(run(UV, "cache", "dir").stdout.strip())
    (CACHE / "toolkits").mkdir(exist_ok=True)
    if not ITS_CACHE.exists():
        ITS_CACHE.mkdir()
        (ITS_CACHE / "toolkits").symlink_to("../toolkits")
    # The package managers' own settings. Hard links to torch need both caches in one mount.
    settings = ("UV_", "CONDA_CHANNEL", "HTTPS_PROXY", "https_proxy", "SSL_CERT_FILE")
    variables = {name: value for name, value in os.environ.items() if name.startswith(settings)}
    variables |= {"WHEELYARD_CACHE": str(ITS_CACHE), "UV_CACHE_DIR": str(uv_cache)}
    bind = [os.path.commonpath([CACHE, uv_cache]), *filter(None, [variables.get("SSL_CERT_FILE")])]

    argv = ["build", "--example", "--only", f"torch{TORCH}-cu130-py3.12", "--json"]
    done = on_old_system(installed, tmp_path, *argv, bind=bind, **variables)
    (cell,) = json.loads(done.stdout)["cells"]
    assert cell["state"] == "published" and "manylinux_2_2" in cell["wheel"]
    ccache = [installed / "libexec/wheelyard/ccache", "--dir", ITS_CACHE / "ccache"]
    assert re.search(r"files_in_cache\s[1-9]", run(*ccache, "--print-stats").stdout)


def snapshot_of(installed, folder, source, **options):
    """Takes a source's snapshot. The build after it finds no torch, and needs no network."""
    matrix = write_matrix(folder, source=source)
    on_old_system(installed, folder, "build", matrix, status=None, UV_OFFLINE="1", **options)
    return on_old_system(installed, folder, "logs").stdout


def test_it_patches_a_git_repository(installed, tmp_path):
    (tmp_path / "demo").mkdir()
    (tmp_path / "demo/setup.py").write_text("one\n")
    commit_all(tmp_path / "demo")
    (tmp_path / "two.patch").write_text("--- a/setup.py\n+++ b/setup.py\n@@ -1 +1 @@\n-one\n+two\n")
    source = {"git": str(tmp_path / "demo"), "patches": "two.patch"}
    assert "patching file setup.py" in snapshot_of(installed, tmp_path, source)


@pytest.fixture(scope="module")
def https(tmp_path_factory):
    """The URL and the certificate of a server that answers 501 to any client that trusts it."""
    folder = tmp_path_factory.mktemp("https")
    key, certificate = folder / "key.pem", folder / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=ip -addext subjectAltName=IP:127.0.0.1"
    run("openssl", *request.split(), "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/demo-1.0.tar.gz", certificate
        server.shutdown()


@pytest.mark.parametrize("kind", ["sdist", "git"])
@pytest.mark.parametrize(
    ("place", "answer"),
    [
        ("/etc/pki/tls/certs/ca-bundle.crt", ": 501"),
        ("{}/share/wheelyard/cacert.pem", ": 501"),
        ("/etc/elsewhere.pem", "certificate"),
    ],
)
def test_it_trusts_the_systems_authorities_or_else_its_own(
    installed, https, tmp_path, kind, place, answer
):
    url, certificate = https
    mounts = ["--ro-bind", certificate, place.format(installed)]
    assert answer in snapshot_of(installed, tmp_path, {kind: url}, mounts=mounts)
