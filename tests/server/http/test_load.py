"""I10: no client, however slow, large or foreign its request, keeps the others from theirs."""

import contextlib
import json
import re
import resource
import select
import socket
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest
from support.farm import serving, wait_for, write_matrix
from support.peer import Peer, fail_smoke_on
from support.programs import ROOT, TORCH, wheelyard

PAGE = f"/whl/cu130/torch{TORCH}/specimen/"
ERROR = "torch 2.3.0\nImportError: _C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi\n"
MIB = 1 << 20


@pytest.fixture
def farm(tmp_path):
    with serving(tmp_path / "state") as running:
        yield running


@pytest.fixture
def connect():
    """Opens a connection that lasts for the test, and sends it some bytes."""
    with contextlib.ExitStack() as stack:

        def to(farm, data=b""):
            address = ("127.0.0.1", int(farm.url.rsplit(":", 1)[1]))
            client = stack.enter_context(socket.create_connection(address, timeout=60))
            client.sendall(data)
            return client

        yield to


def post(path, size):
    return f"POST {path} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {size}\r\n\r\n".encode()


def status_of(client):
    with client.makefile("rb") as reply:
        return int(reply.readline().split()[1])


def is_closed(client):
    try:
        return bool(select.select([client], [], [], 0)[0]) and client.recv(1) == b""
    except ConnectionError:
        return True


def peak_mib(farm):
    status = Path(f"/proc/{farm.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) >> 10


def database(farm):
    return contextlib.closing(sqlite3.connect(farm.state / "wheelyard.db", timeout=30))


def release(farm, folder, decide=lambda order: {}, **sections):
    with Peer(farm.workers, farm.new_token(f"peer{time.time_ns()}"), decide):
        return farm.run("submit", write_matrix(folder, **sections), "--wait", status=None)["cells"]


def test_reads_do_not_wait_for_the_writer(farm, tmp_path):
    (cell,) = release(farm, tmp_path)
    reads = [PAGE, PAGE + cell["wheel"], "/healthz", "/metrics", "/api/v1/releases/1"]
    reads += ["/api/v1/workers", f"/api/v1/which/specimen?torch={TORCH}"]
    owner = {"Authorization": f"Bearer {farm.token}"}
    with ThreadPoolExecutor() as threads, database(farm) as rival:
        rival.execute("BEGIN IMMEDIATE")
        change = threads.submit(farm.request, "/api/v1/tokens", {"name": "late"}, **owner)
        assert [farm.request(path)[0] for path in reads] == [200] * len(reads)
        assert not change.done()
        rival.rollback()
        assert change.result()[0] == 201


def test_threads_give_the_same_answers_from_the_first_request(farm):
    with ThreadPoolExecutor(8) as threads:
        texts = [ERROR + " " * (n % 2 * 100_000) for n in range(24)]
        replies = list(threads.map(lambda t: farm.request("/api/v1/doctor", {"text": t}), texts))
    assert {status for status, _, _ in replies} == {200}
    assert len({body for _, _, body in replies}) == 1


def test_a_coordinator_stops_cleanly_with_requests_in_its_queues(farm, connect):
    body = json.dumps({"text": "a line of a log\n" * 60_000 + ERROR}).encode()
    clients = [connect(farm, post("/api/v1/doctor", len(body)) + body) for _ in range(10)]
    assert status_of(clients[0]) == 200
    farm.process.terminate()
    assert farm.process.wait(60) == 0


def test_the_oldest_silent_connection_gives_way(tmp_path, connect):
    def few_files():
        resource.setrlimit(resource.RLIMIT_NOFILE, (400, 400))

    with serving(tmp_path / "state", preexec_fn=few_files) as farm:
        silent = [connect(farm) for _ in range(300)]
        assert farm.request("/healthz")[0] == 200
        assert is_closed(silent[0]) and not is_closed(silent[-1])
        assert farm.new_token("box")


def test_requests_that_crawl_are_closed(farm, connect):
    silent = connect(farm)
    crawling = [
        connect(farm, b"GET /"),
        connect(farm, b"GET /whl/ HTTP/1.1\r\nX-Filler: "),
        connect(farm, post("/api/v1/doctor", MIB)),
    ]

    def all_closed():
        for client in crawling:
            with contextlib.suppress(ConnectionError):
                client.send(b"x")
        return all(map(is_closed, [silent, *crawling]))

    wait_for(all_closed, "the deadlines", seconds=90)


@pytest.mark.parametrize(
    ("path", "size", "status"),
    [("/api/v1/yank", 15 * MIB, 401), ("/nowhere", MIB, 404), ("/api/v1/doctor", 17 * MIB, 400)],
)
def test_a_refusal_does_not_wait_for_the_body(farm, connect, path, size, status):
    assert status_of(connect(farm, post(path, size))) == status


def test_stalled_bodies_take_bounded_memory_and_give_way(farm, connect):
    for _ in range(30):
        with contextlib.suppress(ConnectionError):
            connect(farm, post("/api/v1/doctor", 16 * MIB) + bytes(15 * MIB))
    assert peak_mib(farm) < 400 or "libasan" in Path(f"/proc/{farm.process.pid}/maps").read_text()
    paste = {"text": ERROR + " " * 8 * MIB}
    wait_for(lambda: farm.request("/api/v1/doctor", paste)[0] == 200, "room for a paste", 60)


def test_a_paste_with_no_room_is_told_to_try_again(farm, connect):
    """Bodies that keep moving keep their room."""
    holders = [connect(farm, post("/api/v1/doctor", 16 * MIB)) for _ in range(4)]
    for _ in range(15 * 16):
        for holder in holders:
            holder.sendall(bytes(MIB // 16))

    def refusal():
        for holder in holders:
            holder.sendall(bytes(1024))
        status, headers, _ = farm.request("/api/v1/doctor", bytes(10 * MIB))
        return status == 503 and headers

    assert wait_for(refusal, "a refusal", seconds=15)["Retry-After"] == "1"
    assert farm.request("/whl/")[0] == 200


def test_a_query_has_a_limit_on_its_values(farm):
    status, _, reply = farm.request("/api/v1/doctor", {"text": ERROR, "x": [{}] * 200_000})
    assert (status, b"JSON values" in reply) == (400, True)
    assert farm.request("/api/v1/doctor", {"text": '\\",[{' * 200_000})[0] == 200


def test_pages_are_kept_until_a_published_wheel_changes(farm, tmp_path):
    def generation():
        with database(farm) as db:
            return db.execute("SELECT count FROM channel_changes").fetchone()

    (cell,) = release(farm, tmp_path)
    before, page = generation(), farm.request(PAGE)[2]
    (failed,) = release(farm, tmp_path, fail_smoke_on("3.13"), axes={"python": "3.13"})
    assert failed["state"] == "failed"
    assert (generation(), farm.request(PAGE)[2]) == (before, page)

    farm.run("yank", cell["wheel"])
    assert b"data-yanked" in farm.request(PAGE)[2] and b"data-yanked" not in page
    (later,) = release(farm, tmp_path, axes={"python": "3.14"})
    assert b"cp314" in farm.request(PAGE)[2], later


def test_a_failure_that_was_fixed_stops_counting(farm, tmp_path):
    def counts():
        text = farm.request("/metrics")[2].decode()
        found = re.findall(
            r'wheelyard_cells{project="(\w+)",state="(\w+)",stage="\w+"} (\d+)', text
        )
        return {(project, state): int(count) for project, state, count in found}

    both = {"python": ["3.12", "3.13"]}
    release(farm, tmp_path, fail_smoke_on("3.13"), axes=both)
    release(farm, tmp_path, name="other")
    others = {("other", "published"): 1}
    assert counts() == {("specimen", "published"): 1, ("specimen", "failed"): 1, **others}
    release(farm, tmp_path, axes={"python": "3.13"}, build={"env": {"FIXED": "1"}})
    assert counts() == {("specimen", "published"): 2, **others}


def test_loopback_answers_only_to_local_and_configured_names(tmp_path):
    settings = tmp_path / "settings.yaml"
    settings.write_text("{host: farm.example.org, allowed_hosts: [wheels.example.org]}")
    known = ["localhost", "LocalHost.:80", "a.localhost", "127.0.0.2:1", "[::1]:8470"]
    known += ["farm.example.org", "Wheels.Example.org:443", "flag.example", socket.gethostname()]
    foreign = ["other.example", "localhost.other.example", "127.0.0.1.other.example:80"]
    foreign += ["wheels.example.org.other.example", "notlocalhost", "192.0.2.1", "[::2]", ""]
    options = ["--config", settings, "--allow-host", "flag.example"]
    with serving(tmp_path / "state", options=options) as farm:
        for path in ("/whl/", "/healthz", "/api/v1/releases", "/"):
            answers = {host: farm.request(path, Host=host)[0] for host in known + foreign}
            assert answers == dict.fromkeys(known, 200) | dict.fromkeys(foreign, 403)
        assert b"allowed_hosts" in farm.request("/", Host="other.example")[2]
    refusal = wheelyard("serve", "--allow-host", "https://wheels.example.org", status=2)
    assert "no scheme" in refusal.stderr


WILDCARD = """
import pathlib, subprocess, sys
from support.farm import serving
subprocess.run("ip link set lo up && ip address add 192.0.2.1/32 dev lo", shell=True, check=True)
for names in ([], ["--allow-host", "wheels.example.org"]):
    with serving(pathlib.Path(sys.argv[1]), options=["--http", "0.0.0.0:8470", *names]) as farm:
        for address in ("127.0.0.1", "192.0.2.1"):
            farm.url = f"http://{address}:8470"
            print(farm.request("/whl/", Host="other.example")[0])
"""


def test_a_wildcard_listener_is_as_strict_over_loopback(tmp_path):
    alone = ["unshare", "--net"]
    if subprocess.run([*alone, "ip", "link"], capture_output=True).returncode != 0:
        pytest.skip("a network namespace needs root and iproute2")
    argv = [*alone, sys.executable, "-c", WILDCARD, tmp_path / "state"]
    printed = subprocess.check_output(argv, cwd=ROOT / "tests", text=True, timeout=120)
    assert printed.split() == ["403", "200", "403", "403"]


def test_another_sites_page_cannot_post(tmp_path):
    with serving(tmp_path / "state", options=["--allow-host", "wheels.example.org"]) as farm:

        def status(**headers):
            return farm.request("/api/v1/doctor", {"text": ERROR}, **headers)[0]

        assert status() == status(Origin=farm.url) == 200
        assert status(Origin="http://wheels.example.org") == 200
        assert status(Origin="https://proxy.example", Sec_Fetch_Site="same-origin") == 200
        assert status(Origin="http://other.example") == status(Origin="null") == 403
        assert status(Origin="http://127.0.0.1:1", Sec_Fetch_Site="same-site") == 403
