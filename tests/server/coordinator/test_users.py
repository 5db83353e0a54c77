"""Loopback is open to every user of a machine. A second one gets neither work nor a token."""

import contextlib
import json
import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest
from support.farm import serving, started, wait_for, write_matrix
from support.machine import require_root
from support.peer import frame
from support.programs import BUILD, UV, run

OTHER = 54321


@pytest.fixture
def other():
    """The words that run a program as another user, and a folder of that user's."""
    require_root("a second user")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        for program in (BUILD / "wheelyard", BUILD / "wheelyard-worker", UV):
            shutil.copy(program, folder)
        os.chown(folder, OTHER, OTHER)
        user = ["setpriv", f"--reuid={OTHER}", f"--regid={OTHER}", "--clear-groups"]
        env = ["env", "-i", "-C", folder, f"HOME={folder}", f"PATH={folder}:/usr/bin:/bin"]
        yield [*user, *env], Path(folder)


@contextlib.contextmanager
def served_by(other, workers="127.0.0.1:0"):
    ports = ["--http", "127.0.0.1:0", "--workers", workers]
    with started(*other[0], "wheelyard", "serve", "--json", *ports, stdout=subprocess.PIPE) as up:
        yield json.loads(up.stdout.readline())


@pytest.mark.parametrize("address", ["127.0.0.1:0", "[::1]:0"])
def test_another_user_is_a_worker_only_with_a_token(other, tmp_path, address):
    if "::" in address and not Path("/proc/net/if_inet6").exists():
        pytest.skip("this machine has no IPv6")
    worker = [*other[0], "wheelyard-worker", "--name", "other"]
    with serving(tmp_path / "state", address) as farm, farm.worker("--name", "own"):
        assert "another user" in run(*worker, farm.workers, status=3, timeout=60).stderr
        wait_for(lambda: farm.worker_states() == {"own": "idle"}, "the user's own worker", 60)

        (other[1] / "token").write_text(farm.new_token("other"))
        (other[1] / "token").chmod(0o644)
        with started(*worker, "--token-file", "token", farm.workers):
            wait_for(lambda: "other" in farm.worker_states(), "the worker with a token", 60)


def test_a_user_who_is_not_root_needs_no_token_either(other):
    with (
        served_by(other) as address,
        started(*other[0], "wheelyard-worker", address["workers"]),
    ):
        wait_for(lambda: "idle" in run(*other[0], "wheelyard", "workers").stdout, "the worker", 60)
        assert (
            "another user" in run(BUILD / "wheelyard-worker", address["workers"], status=3).stderr
        )


@contextlib.contextmanager
def listener_of_other():
    require_root("a second user")
    os.seteuid(OTHER)
    try:
        listener = socket.create_server(("127.0.0.1", 0))
    finally:
        os.seteuid(0)
    with listener:
        listener.settimeout(60)
        yield listener


def accept_as_other(listener):
    os.seteuid(OTHER)
    try:
        return listener.accept()[0]
    finally:
        os.seteuid(0)


def test_a_worker_takes_no_order_from_another_user(tmp_path):
    order = {"attempt": 1, "stage": "build", "project": "demo"}
    env = {**os.environ, "WHEELYARD_CACHE": str(tmp_path)}
    with listener_of_other() as listener:
        argv = [BUILD / "wheelyard-worker", listener.getsockname()[1]]
        with (
            started(*argv, env=env, stderr=subprocess.PIPE) as worker,
            accept_as_other(listener) as link,
        ):
            link.sendall(frame(type="welcome", farm="x") + frame(type="start", order=order))
            assert worker.wait(60) == 3
            said = worker.stderr.read()
    assert "another user listens" in said and "attempt" not in said


def assert_nobody_connected(listener):
    listener.setblocking(False)
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_the_owners_token_does_not_go_to_an_address_that_another_user_took(tmp_path):
    with serving(tmp_path / "state") as farm, listener_of_other() as listener:
        for host in ("127.0.0.1", "localhost"):
            stale = {"http": f"http://{host}:{listener.getsockname()[1]}"}
            (farm.state / "address").write_text(json.dumps(stale))
            farm.run_plain("token", "create", "box", status=3, timeout=60)
        assert_nobody_connected(listener)


@pytest.mark.parametrize("program", ["wheelyard", "wheelyard-client"])
def test_a_pinned_token_is_sent_only_over_https(tmp_path, program):
    with serving(tmp_path / "state", options=["--private", "--https", "127.0.0.1:0"]) as farm:
        env = {**os.environ, "WHEELYARD_TOKEN": farm.new_token("me", "maintainer")}
        command = [BUILD / program, "submit", write_matrix(tmp_path), "--server"]
        run(*command, farm.https.removeprefix("https://"), env=env)
        with socket.create_server(("127.0.0.1", 0)) as listener:
            for scheme in ("http", "HTTP"):
                url = f"{scheme}://127.0.0.1:{listener.getsockname()[1]}"
                assert "clear text" in run(*command, url, env=env, status=2, timeout=60).stderr
            assert_nobody_connected(listener)
