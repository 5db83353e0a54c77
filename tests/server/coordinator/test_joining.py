"""Tokens, TLS and the limits on strangers."""

import base64
import json
import os
import socket
import struct
import subprocess

import pytest
from support.farm import serving, started, wait_for, write_matrix
from support.peer import Peer, frame, hello, tls_context
from support.programs import BUILD, run, wheelyard, wheelyard_json

WORKER = BUILD / "wheelyard-worker"


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state", options=["--private", "--https", "127.0.0.1:0"]) as farm:
        yield farm


def with_token(token, variable="WHEELYARD_WORKER_TOKEN"):
    return {"env": {**os.environ, variable: token}}


def connect(farm):
    host, port = farm.workers.split(":")
    return socket.create_connection((host, int(port)), timeout=60)


def last_words(connection):
    """Everything that the coordinator says before it hangs up."""
    said = b""
    try:
        while piece := connection.recv(65536):
            said += piece
    except ConnectionResetError:
        pass
    return said


def test_joining_from_another_machine_is_two_commands(tmp_path, namespace):
    state = ["--state", tmp_path / "state"]
    config = tmp_path / "coordinator.yaml"
    config.write_text("workers: 0.0.0.0:8471\nhost: 192.0.2.1\n")
    serve = [*namespace, BUILD / "wheelyard", "serve", "--config", config, *state]
    with started(*serve, stdout=subprocess.PIPE) as coordinator:
        coordinator.stdout.readline()
        line = run(*namespace, BUILD / "wheelyard", "token", "create", "box", *state).stdout

        def workers():
            listed = run(*namespace, BUILD / "wheelyard", "workers", "--json", *state).stdout
            return json.loads(listed)["workers"]

        path = {"env": {**os.environ, "PATH": f"{BUILD}:{os.environ['PATH']}"}}
        with started(*namespace, "bash", "-c", line, **path):
            (worker,) = wait_for(workers, "the worker", 60)
        assert worker["state"] == "idle"
        assert worker["offer"]["glibc"] == os.confstr("CS_GNU_LIBC_VERSION").split()[1]
        assert worker["offer"]["cores"] == len(os.sched_getaffinity(0))
        assert min(worker["offer"]["memory"], worker["offer"]["disk"]) > 1 << 20

        # Once it listens beyond loopback, even a worker on loopback needs a token.
        assert "needs a token" in run(*namespace, WORKER, "127.0.0.1:8471", status=3).stderr
        assert "needs a token" in run(*namespace, WORKER, "192.0.2.1:8471", status=2).stderr

    secret = line.split("=")[1].split(".")[0].encode()
    assert not any(secret in p.read_bytes() for p in (tmp_path / "state").rglob("*") if p.is_file())


def test_strangers_are_refused_while_the_farm_works(farm, tmp_path):
    good, revoked = farm.new_token("good"), farm.new_token("revoked")
    maintainer, pin = farm.new_token("maintainer", "maintainer"), good.split(".")[1]
    wheelyard("token", "revoke", "revoked", "--state", farm.state)
    other = wheelyard_json("token", "create", "x", "--state", tmp_path / "other")["token"]
    silent, half_open = [connect(farm) for _ in range(50)], connect(farm)
    half_open.sendall(b"\x16\x03\x01\x02\x00")

    with Peer(farm.workers, good, decide=lambda o: None if o["stage"] == "build" else {}) as peer:
        wheelyard("submit", write_matrix(tmp_path), "--state", farm.state)
        (order,) = wait_for(lambda: peer.orders, "the build")
        for token, why in {
            f"wy_guess.{pin}": "wrong, or has been revoked",
            revoked: "wrong, or has been revoked",
            maintainer: "not a worker's",
            good.replace(pin, other.split(".")[1]): "its certificate is not the one",
            "": "needs a token",
        }.items():
            assert why in run(WORKER, farm.workers, status=3, **with_token(token)).stderr

        for first_words, why in {
            hello(good): b"only over TLS",
            hello(good, protocol=1): b"another version",
            frame(type="want", attempt=order["attempt"], sha256=order["inputs"][":source"]): b"",
            struct.pack(">II", 1 << 31, 0): b"",
            struct.pack(">II", 4 << 20, 0) + b" " * (200 << 10): b"",
            b"GET / HTTP/1.1\r\n\r\n": b"",
        }.items():
            with connect(farm) as connection:
                connection.sendall(first_words)
                said = last_words(connection)
                assert why in said if why else not said

        with tls_context().wrap_socket(connect(farm)) as member:
            member.sendall(
                hello(good, name="big", smoke_only=True) + struct.pack(">II", 0, 5 << 20)
            )
            assert b"welcome" in last_words(member)
        assert [last_words(connection) for connection in [*silent, half_open]] == [b""] * 51

        peer.release(order)
        wheelyard("status", "--wait", "--state", farm.state)
    metrics = farm.request("/metrics", Authorization=f"Bearer {maintainer}")[2].decode()
    assert "wheelyard_refused_connections_total 62\n" in metrics


def test_revoking_a_token_sends_its_worker_away(farm, tmp_path):
    (tmp_path / "token").write_text(f"\ufeff{farm.new_token('box')}\r\n")
    with farm.worker("--name", "box", "--token-file", tmp_path / "token") as worker:
        wait_for(lambda: farm.worker_states() == {"box": "idle"}, "the worker", 60)
        wheelyard("token", "revoke", "box", "--state", farm.state)
        assert worker.wait(60) == 3
    assert farm.worker_states() == {"box": "away"}
    assert wheelyard_json("token", "list", "--state", farm.state) == {"tokens": []}


def test_each_role_may_do_only_its_own(farm):
    def statuses(authorization):
        headers = {"Authorization": authorization} if authorization else {}
        asked = [("/healthz", None), ("/whl/", None), ("/api/v1/tokens", None), ("/api/v1/gc", {})]
        return [farm.request(path, body, **headers)[0] for path, body in asked]

    def basic(token):
        return "Basic " + base64.b64encode(f"anyone:{token}".encode()).decode()

    worker, reader, maintainer = (farm.new_token(r, r) for r in ("worker", "reader", "maintainer"))
    assert statuses(None) == statuses(f"Bearer {worker}") == [200, 401, 401, 401]
    assert statuses(f"Bearer {reader}") == statuses(basic(reader)) == [200, 200, 401, 401]
    assert statuses(basic(maintainer)) == [200, 200, 401, 401]
    assert statuses(f"Bearer {maintainer}") == [200, 200, 200, 200]
    wheelyard("token", "revoke", "maintainer", "--state", farm.state)
    assert statuses(f"Bearer {maintainer}") == [200, 401, 401, 401]


def test_a_maintainer_reaches_https_by_the_pin_in_the_token(farm, tmp_path):
    made = wheelyard_json("token", "create", "me", "--role", "maintainer", "--state", farm.state)
    assert made["join"] == f"export WHEELYARD_TOKEN={made['token']} WHEELYARD_SERVER={farm.https}"
    command = ["submit", write_matrix(tmp_path), "--server", farm.https]
    wheelyard(*command, **with_token(made["token"], "WHEELYARD_TOKEN"))
    wrong = made["token"].split(".")[0] + "." + "A" * 43
    assert "pinned" in wheelyard(*command, status=3, **with_token(wrong, "WHEELYARD_TOKEN")).stderr


def test_a_worker_reports_the_gpus_that_it_may_use(tmp_path):
    fake = tmp_path / "nvidia-smi"
    rows = (
        "0, GPU-aa, NVIDIA T4, 7.5, 15360, 580.65.06\n1, GPU-bb, NVIDIA H100, 9.0, 81559, 580.65.06"
    )
    fake.write_text(f"#!/bin/sh\necho '{rows}'\n")
    fake.chmod(0o755)
    env = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": "1"}
    with serving(tmp_path / "state") as farm, farm.worker(env=env):
        wait_for(farm.worker_states, "the worker", 60)
        offer = wheelyard_json("workers", "--state", farm.state)["workers"][0]["offer"]
    assert offer["gpus"] == [{"name": "NVIDIA H100", "capability": "9.0", "memory": 81559 << 20}]
    assert offer["driver"] == "580.65.06"


@pytest.mark.parametrize(("protocol", "cache"), [(2, None), (3, "c")])
def test_a_worker_builds_with_or_without_the_caches_messages(tmp_path, protocol, cache):
    with serving(tmp_path / "s") as farm, Peer(farm.workers, protocol=protocol, compile_cache="c"):
        (cell,) = farm.run("submit", write_matrix(tmp_path), "--wait")["cells"]
        (worker,) = farm.run("workers")["workers"]
    assert (cell["state"], worker["offer"]["compile_cache"]) == ("published", cache)
