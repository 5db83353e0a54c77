"""Coordinators, workers and matrices for tests. Everything stays on loopback."""

import contextlib
import json
import subprocess
import time
import urllib.error
import urllib.request
from pathlib import Path

from support.programs import BUILD, ROOT, TORCH, run, wheelyard, wheelyard_json

SPECIMEN = ROOT / "tests/e2e/specimen"
CELL = f"torch{TORCH}-cu130-py3.12-linux"


def write_matrix(folder, *, axes=None, **sections):
    """A matrix for the specimen, on one cell unless `axes` says more. JSON is YAML too."""
    matrix = {
        "name": "specimen",
        "source": {"path": str(SPECIMEN)},
        "matrix": {"torch": TORCH, "cuda": "13.0", "python": "3.12", "os": "linux", **(axes or {})},
        **sections,
        "build": {"gpu_archs": ["8.0"], **sections.get("build", {})},
    }
    path = Path(folder) / "matrix.yaml"
    path.write_text(json.dumps(matrix, indent=1))
    return path


def by_id(status):
    return {cell["id"]: cell for cell in status["cells"]}


def stages_run(state, release="latest"):
    return [a["stage"] for a in wheelyard_json("logs", release, "--state", state)["attempts"]]


def wait_for(condition, what, seconds=600):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.2)
    return found


def processes_naming(text):
    """The ids of live processes whose command line holds the text."""
    found = []
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        with contextlib.suppress(OSError):
            if str(text).encode() in path.read_bytes():
                found.append(int(path.parent.name))
    return found


def git(folder, *argv):
    settings = ["user.name=Test", "user.email=test@example.org", "protocol.file.allow=always"]
    return run("git", *(f for s in settings for f in ("-c", s)), "-C", folder, *argv).stdout.strip()


def commit_all(folder):
    git(folder, "init", "--quiet", "--initial-branch=main")
    git(folder, "add", "--all")
    git(folder, "commit", "--quiet", "--message=Change")
    return git(folder, "rev-parse", "HEAD")


@contextlib.contextmanager
def started(*argv, **options):
    process = subprocess.Popen([str(word) for word in argv], text=True, **options)
    try:
        yield process
    finally:
        process.terminate()
        process.communicate(timeout=60)


class _NoRedirect(urllib.request.HTTPRedirectHandler):
    def redirect_request(self, *args):
        return None


class StateFolder:
    """Runs commands on a state folder, with or without a coordinator there."""

    def __init__(self, state):
        self.state = state

    def run(self, *argv, **options):
        """Gives the JSON reply."""
        return wheelyard_json(*argv, "--state", self.state, **options)

    def run_plain(self, *argv, **options):
        """Gives the finished process, with what it said to a person."""
        return wheelyard(*argv, "--state", self.state, **options)


class Coordinator(StateFolder):
    def __init__(self, process, state):
        super().__init__(state)
        self.process = process
        address = json.loads(process.stdout.readline())
        self.url, self.https, self.workers = (address[key] for key in ("http", "https", "workers"))
        self.token = (state / "token").read_text().strip()

    def request(self, path, body=None, method=None, **headers):
        """Returns the status, the headers and the body, following no redirect."""
        data = json.dumps(body).encode() if isinstance(body, dict) else body
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        opener = urllib.request.build_opener(_NoRedirect, urllib.request.ProxyHandler({}))
        try:
            reply = opener.open(
                urllib.request.Request(self.url + path, data, headers, method=method)
            )
        except urllib.error.HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.headers, reply.read()

    def worker(self, *options, **settings):
        return started(BUILD / "wheelyard-worker", self.workers, *options, **settings)

    def new_token(self, name, role="worker"):
        return self.run("token", "create", name, "--role", role)["token"]

    def cells(self):
        return self.run("status", status=None)["cells"]

    def worker_states(self):
        return {worker["name"]: worker["state"] for worker in self.run("workers")["workers"]}


@contextlib.contextmanager
def serving(state, workers="127.0.0.1:0", options=(), **settings):
    argv = ["serve", "--json", "--state", state, "--http", "127.0.0.1:0", *options]
    argv += ["--workers", workers] if workers else []
    with started(BUILD / "wheelyard", *argv, stdout=subprocess.PIPE, **settings) as process:
        yield Coordinator(process, Path(state))
