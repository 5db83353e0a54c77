"""Other people's servers, on loopback. tests/server/publish/setup puts them in the cache."""

import contextlib
import http.client
import signal
import socket
import subprocess
import urllib.parse

import pytest

from support.farm import wait_for
from support.programs import CACHE


def free_ports(count):
    with contextlib.ExitStack() as stack:
        sockets = [stack.enter_context(socket.socket()) for _ in range(count)]
        for each in sockets:
            each.bind(("127.0.0.1", 0))
        return [each.getsockname()[1] for each in sockets]


def fetch(url, method="GET", body=None, headers=None):
    """The status, the headers and the body; status 0 if nothing listens."""
    parts = urllib.parse.urlsplit(url)
    assert parts.hostname == "127.0.0.1", url
    with contextlib.closing(http.client.HTTPConnection(parts.netloc, timeout=60)) as connection:
        try:
            path = parts.path + (f"?{parts.query}" if parts.query else "")
            connection.request(method, path, body, headers or {})
            reply = connection.getresponse()
        except ConnectionError:
            return 0, {}, b""
        return reply.status, reply.headers, reply.read()


def need(program):
    if not program.exists():
        pytest.skip(f"{program.name} is not installed; run scripts/setup --tests")
    return program


@contextlib.contextmanager
def server(folder, url, *argv, stop=signal.SIGKILL):
    folder.mkdir(exist_ok=True)
    with open(folder / "log", "w") as log:
        process = subprocess.Popen([str(word) for word in argv], stdout=log, stderr=log, cwd=folder)
    try:
        wait_for(lambda: process.poll() is not None or fetch(url)[0], f"{argv[0]} to listen", 120)
        assert process.poll() is None, (folder / "log").read_text()
        yield url
    finally:
        process.send_signal(stop)
        process.wait()


def nginx(folder, root, processes="master_process off;", settings=""):
    """`settings` are further directives of its one server."""
    (port,) = free_ports(1)
    folder.mkdir(exist_ok=True)
    kinds = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")
    temporary = "".join(f"{kind}_temp_path {folder};" for kind in kinds)
    (folder / "nginx.conf").write_text(
        f"daemon off; {processes} pid {folder}/pid; error_log stderr; events {{}}\n"
        f"http {{ access_log off; sendfile on; tcp_nopush on; {temporary}\n"
        f"  types {{ text/html html; }} \n"
        f"  server {{ listen 127.0.0.1:{port}; root {root}; {settings} }} }}\n"
    )
    argv = [need(CACHE / "nginx/usr/sbin/nginx"), "-c", folder / "nginx.conf"]
    return server(folder, f"http://127.0.0.1:{port}", *argv, stop=signal.SIGTERM)
