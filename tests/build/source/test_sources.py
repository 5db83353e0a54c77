"""Snapshots. The cells are for Windows, so they are skipped and nothing is compiled."""

import base64
import http.server
import io
import shutil
import ssl
import subprocess
import tarfile
import threading

import pytest
from support.farm import commit_all, git, write_matrix
from support.programs import run, wheelyard, wheelyard_json

PATCH = "--- a/setup.py\n+++ b/setup.py\n@@ -1 +1 @@\n-one\n+patched\n"


@pytest.fixture
def package(tmp_path):
    folder = tmp_path / "pâck age"
    folder.mkdir()
    (folder / "setup.py").write_text("one\n")
    return folder


@pytest.fixture
def snapshot(tmp_path):
    """Returns the snapshot's hash and files or, if it fails, the reason."""

    def snapshot(**source):
        matrix = write_matrix(tmp_path, axes={"os": "windows"}, source=source)
        status = wheelyard_json("build", matrix, "--state", tmp_path / "state", status=1)
        if not status["snapshot"]:
            assert status["cells"][0]["stage"] == "snapshot"
            return status["cells"][0]["reason"]
        with tarfile.open(tmp_path / "state/blobs" / status["snapshot"]) as tar:
            files = {m.name: tar.extractfile(m).read().decode() for m in tar if m.isfile()}
        return status["snapshot"], files

    return snapshot


def test_a_folder_hashes_by_its_files_alone(package, snapshot):
    before = snapshot(path=package.name)
    for litter in ("build/temp.linux/x.o", "a.egg-info/PKG-INFO", ".venv/pyvenv.cfg"):
        (package / litter).parent.mkdir(parents=True)
        (package / litter).write_text("litter")
    commit_all(package)
    (package / "setup.py").touch()
    assert snapshot(path=package.name) == before
    assert before[1] == {"setup.py": "one\n"}


def test_a_matrix_and_a_state_folder_inside_the_source_stay_out(tmp_path, snapshot):
    (tmp_path / "setup.py").write_text("one\n")
    assert snapshot(path=".")[1] == {"setup.py": "one\n"}


def test_git_by_tag_branch_commit_and_default(package, snapshot):
    first = commit_all(package)
    git(package, "tag", "--annotate", "--message=1.10", "1.10")
    git(package, "switch", "--quiet", "--create", "next")
    (package / "setup.py").write_text("two\n")
    commit_all(package)
    git(package, "switch", "--quiet", "main")
    for ref, text in {"1.10": "one\n", "next": "two\n", first: "one\n", first[:8]: "one\n"}.items():
        assert snapshot(git=package.name, ref=ref)[1] == {"setup.py": text}

    (package / "setup.py").write_text("three\n")
    commit_all(package)
    assert snapshot(git=str(package))[1] == {"setup.py": "three\n"}
    assert 'no tag, branch or commit "v9"' in snapshot(git=package.name, ref="v9")


def test_a_private_repository_opens_with_gits_credential_helper(package, snapshot, monkeypatch):
    class Server(http.server.BaseHTTPRequestHandler):
        """git's smart protocol, behind a password."""

        def answer(self):
            if self.headers["Authorization"] != "Basic " + base64.b64encode(b"me:secret").decode():
                self.send_response(401)
                self.send_header("WWW-Authenticate", 'Basic realm="git"')
                body = b""
            else:
                listing = self.command == "GET"
                argv = [
                    "git",
                    "upload-pack",
                    "--stateless-rpc",
                    *["--advertise-refs"] * listing,
                    package,
                ]
                asked = self.rfile.read(int(self.headers.get("Content-Length", 0)))
                body = b"001e# service=git-upload-pack\n0000" * listing
                body += subprocess.run(argv, input=asked, capture_output=True).stdout
                self.send_response(200)
                kind = "advertisement" if listing else "result"
                self.send_header("Content-Type", f"application/x-git-upload-pack-{kind}")
            self.send_header("Content-Length", str(len(body)))
            self.send_header("Connection", "close")
            self.end_headers()
            self.wfile.write(body)

        do_GET = do_POST = answer

    commit_all(package)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(package.parent / "gitconfig"))
    with http.server.HTTPServer(("127.0.0.1", 0), Server) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{server.server_port}/private.git"
        assert "it is private" in snapshot(git=url)
        git(
            package,
            "config",
            "--global",
            "credential.helper",
            "!echo username=me; echo password=secret; :",
        )
        assert snapshot(git=url)[1] == {"setup.py": "one\n"}

        git(package, "submodule", "add", package.as_uri(), "local")
        commit_all(package)
        assert "a remote repository cannot name a local one" in snapshot(git=url)
        server.shutdown()


def test_submodules_nest(tmp_path, package, snapshot):
    for name, inner in (("leaf", None), ("middle", "leaf"), (package.name, "middle")):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "name").write_text(name)
        commit_all(tmp_path / name)
        if inner:
            git(tmp_path / name, "submodule", "add", f"../{inner}", f"third/{inner}")
            commit_all(tmp_path / name)
    (tmp_path / "leaf/name").write_text("moved on")
    commit_all(tmp_path / "leaf")
    assert snapshot(git=package.name)[1]["third/middle/third/leaf/name"] == "leaf"
    assert "third/middle/name" not in snapshot(git=package.name, submodules=False)[1]


def test_patches_apply_or_say_why_not(tmp_path, package, snapshot):
    (tmp_path / "fix.patch").write_bytes(PATCH.replace("\n", "\r\n").encode())
    assert snapshot(path=package.name, patches=["fix.patch"])[1] == {"setup.py": "patched\n"}
    (tmp_path / "wide.patch").write_text(PATCH, "utf-16")
    assert "as UTF-16 does; save it as UTF-8" in snapshot(path=package.name, patches="wide.patch")
    (package / "old.txt").write_text("old\n")
    removal = "--- a/old.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-old\n"
    (tmp_path / "marked.patch").write_text(removal, "utf-8-sig")
    assert snapshot(path=package.name, patches="marked.patch")[1] == {"setup.py": "one\n"}
    (package / "setup.py").write_text("other\n")
    assert "fix.patch does not apply" in snapshot(path=package.name, patches="fix.patch")

    matrix = write_matrix(tmp_path, source={"path": package.name, "patches": "gone.patch"})
    assert 'names "gone.patch"' in wheelyard("build", matrix, status=2).stderr


def test_an_sdist_from_a_file_or_the_index(tmp_path, package, snapshot):
    shutil.make_archive(tmp_path / "demo-1.0", "gztar", tmp_path, package.name)
    assert snapshot(sdist="demo-1.0.tar.gz")[1] == {"setup.py": "one\n"}
    assert "csrc/causal_conv1d_fwd.cu" in snapshot(sdist="causal-conv1d==1.7.0")[1]
    assert "No solution found" in snapshot(sdist="causal-conv1d==0.0.0.1")


def test_an_sdist_cannot_leave_its_folder(tmp_path, snapshot):
    with tarfile.open(tmp_path / "bad.tar.gz", "w:gz") as tar:
        tar.addfile(tarfile.TarInfo("../escaped"), io.BytesIO())
    assert "leaves its folder" in snapshot(sdist="bad.tar.gz")


def test_a_subdir_must_hold_a_project(package, snapshot):
    assert "no pyproject.toml or setup.py in src" in snapshot(path=package.name, subdir="src")


@pytest.mark.parametrize("kind", ["sdist", "git"])
def test_ssl_cert_file_names_an_authority(tmp_path, snapshot, monkeypatch, kind):
    """The server has nothing, and says so only to a client that trusts it."""
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = "req -x509 -newkey rsa:2048 -nodes -subj /CN=localhost"
    run("openssl", *request.split(), "-keyout", key, "-out", certificate)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    monkeypatch.setenv("no_proxy", "localhost")
    with http.server.HTTPServer(("127.0.0.1", 0), http.server.BaseHTTPRequestHandler) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        source = {kind: f"https://localhost:{server.server_port}/demo-1.0.tar.gz"}
        assert "certificate" in snapshot(**source)
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert ": 501" in snapshot(**source)
        server.shutdown()
