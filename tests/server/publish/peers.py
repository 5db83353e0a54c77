"""Real servers on loopback, and a relay that can stand between one and the farm."""

import base64
import contextlib
import hashlib
import http.client
import http.server
import json
import threading
from pathlib import Path

from support.programs import CACHE, run
from support.servers import fetch, free_ports, need, server

PEERS = CACHE / "publish-peers/bin"
USER, SECRET = "farm", "correct-horse-battery"


@contextlib.contextmanager
def seaweedfs(folder):
    """Anybody may read; only USER may list and write."""
    keys = [{"accessKey": USER, "secretKey": SECRET}]
    identities = [
        {"name": USER, "credentials": keys, "actions": ["Admin", "Read", "Write", "List"]},
        {"name": "anonymous", "actions": ["Read"]},
    ]
    (folder / "identities.json").write_text(json.dumps({"identities": identities}))
    flags = [
        f"-{part}.port{kind}"
        for part in ("s3", "master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    ports = free_ports(len(flags))
    with server(
        folder,
        f"http://127.0.0.1:{ports[0]}",
        *(need(CACHE / "seaweedfs/bin/weed"), "server", "-dir=.", "-master.telemetry=false"),
        *("-ip=127.0.0.1", "-ip.bind=127.0.0.1", "-master.volumeSizeLimitMB=64", "-volume.max=200"),
        *("-s3", "-s3.config=identities.json", "-s3.port.iceberg=0"),
        *("-s3.localSocket=s3.sock", "-filer.localSocket=filer.sock"),
        *(f"{flag}={port}" for flag, port in zip(flags, ports, strict=True)),
    ) as url:
        yield url
    for port in ports:  # it has no option to put these elsewhere
        for leftover in Path("/tmp").glob(f"seaweedfs-*-{port}.sock"):
            leftover.unlink()


def signed(method, *urls, body=""):
    """Requests to seaweedfs as its user. A URL may hold a range of curl's, such as [1-9]."""
    signature = ["--aws-sigv4", "aws:amz:us-east-1:s3", "--user", f"{USER}:{SECRET}"]
    signature += ["--header", "x-amz-content-sha256: UNSIGNED-PAYLOAD", "--noproxy", "*"]
    run("curl", "--silent", "--fail", *signature, "-X", method, "--data-binary", body, *urls)


def pypiserver(folder):
    """It wants USER for an upload, and sends those who ask for what it lacks to a dead port."""
    port, dead = free_ports(2)
    (folder / "packages").mkdir(parents=True)
    digest = base64.b64encode(hashlib.sha1(SECRET.encode()).digest()).decode()
    (folder / "users").write_text(f"{USER}:{{SHA}}{digest}\n")
    return server(
        folder,
        f"http://127.0.0.1:{port}",
        *(need(PEERS / "pypi-server"), "run", "--host=127.0.0.1", f"--port={port}"),
        *("--passwords=users", f"--fallback-url=http://127.0.0.1:{dead}/", "packages"),
    )


@contextlib.contextmanager
def devpi(folder):
    """It mirrors nothing, and has USER."""
    (port,) = free_ports(1)
    data = f"--serverdir={folder}/data"
    run(need(PEERS / "devpi-init"), data, "--no-root-pypi", f"--root-passwd={SECRET}")
    argv = [PEERS / "devpi-server", data, "--host=127.0.0.1", f"--port={port}", "--offline-mode"]
    with server(folder, f"http://127.0.0.1:{port}", *argv) as url:
        devpi_make(f"{url}/{USER}", password=SECRET)
        yield url


def devpi_make(url, **settings):
    """Makes a user or an index, as the server's administrator."""
    headers = {"Content-Type": "application/json", "Accept": "application/json"}
    headers["Authorization"] = "Basic " + base64.b64encode(f"root:{SECRET}".encode()).decode()
    status, _, body = fetch(url, "PUT", json.dumps(settings), headers)
    assert status in (200, 201), body
    return url


class Service(http.server.ThreadingHTTPServer):
    """A server of our own. answer() gives a status, headers and a body, or None to hang up."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def __exit__(self, *problem):
        self.shutdown()
        self.server_close()

    def writes(self):
        return [(method, path) for method, path in self.requests if method != "GET"]


class _Handler(http.server.BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def serve(self):
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        method = self.command.replace("HEAD", "GET")
        self.server.requests.append((method, self.path))
        answer = self.server.answer(method, self.path, self.headers, body)
        if answer is None:
            self.close_connection = True
            return
        status, headers, content = answer
        with contextlib.suppress(ConnectionError):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(content)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(content * (self.command != "HEAD"))

    do_GET = do_HEAD = do_PUT = do_POST = do_PATCH = do_DELETE = serve

    def log_message(self, *args):
        pass


class Relay(Service):
    """Passes requests on to a real server. A test replaces `meddle` to get in their way."""

    def __init__(self, behind):
        super().__init__()
        self.behind = behind
        self.recover()

    def recover(self):
        self.meddle = lambda method, path, body, forward: forward(body)

    def answer(self, method, path, headers, body):
        def forward(content):
            kept = {name: value for name, value in headers.items() if name != "Expect"}
            status, heard, reply = fetch(self.behind + path, method, content, kept)
            return status, {n: heard[n] for n in ("Content-Type", "Location") if n in heard}, reply

        return self.meddle(method, path, body, forward)
