"""Times a channel's page while the coordinator is under each kind of load, beside the idle page.

Run it from the checkout as `PYTHONPATH=tests python tests/bench/load_speed.py`. It exits with 1 if
a load misses the target.
"""

import collections
import contextlib
import http.client
import itertools
import json
import math
import multiprocessing
import re
import resource
import socket
import sqlite3
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

from support.farm import serving, wait_for, write_matrix
from support.peer import Peer
from support.programs import TORCH

TARGET_MS, TARGET_MIB = 100, 512
INTERVAL_S = 0.01
CELLS, STALLED, CROWD = 50_000, 2_000, 8
LOG_MIB = 128
MIB = 1 << 20
PAGE = f"/whl/cu130/torch{TORCH}/specimen/"
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]

LINE = "epoch 12 step 3400 loss 0.2345 lr 1e-4 torch cuda:0 mem 1234MiB\n"
ERROR = "ImportError: _C.so: undefined symbol: _ZN3c104cuda9SetDeviceEi\n"
PASTE = json.dumps({"text": LINE * ((10 * MIB - len(ERROR)) // len(LINE)) + ERROR}).encode()


def address_of(farm):
    return "127.0.0.1", int(farm.url.rsplit(":", 1)[1])


def ask(address, method, path, body=None):
    """The status, once all of the reply has been read."""
    with contextlib.closing(http.client.HTTPConnection(*address, timeout=120)) as connection:
        connection.request(method, path, body)
        reply = connection.getresponse()
        while reply.read(MIB):
            pass
        return reply.status


def probe(address, pipe):
    """Times each request from when it was due, so that a stall counts for all that it delays.

    Each has a new connection, and every second one a query that no kept page can answer.
    """
    pipe.send("ready")
    delays, start = [], time.monotonic()
    end = math.inf
    for count in itertools.count():
        due = start + count * INTERVAL_S
        if pipe.poll(max(due - time.monotonic(), 0)):
            end = pipe.recv()
        if due > end:
            break
        began = min(due, time.monotonic())
        assert ask(address, "GET", PAGE + (f"?n={due}" if count % 2 else "")) == 200
        delays.append((time.monotonic() - began) * 1000)
    pipe.send(sorted(delays))


def peak_mib(farm):
    status = Path(f"/proc/{farm.process.pid}/status").read_text()
    return int(re.search(r"VmHWM:\s+(\d+)", status)[1]) / 1024


def measure(farm, label, load):
    """Prints a row, and says whether it met the target. The prober is a process of its own."""
    Path(f"/proc/{farm.process.pid}/clear_refs").write_text("5")  # forgets the last peak
    ours, theirs = multiprocessing.Pipe()
    prober = multiprocessing.Process(target=probe, args=[address_of(farm), theirs], daemon=True)
    prober.start()
    theirs.close()
    ours.recv()
    start = time.monotonic()
    outcome = load(farm) or ""
    seconds = time.monotonic() - start
    ours.send(time.monotonic())
    delays = ours.recv()
    prober.join()
    median, p99 = (delays[math.ceil(len(delays) * part) - 1] for part in (0.5, 0.99))
    peak = peak_mib(farm)
    figures = f"{median:.1f} | {p99:.1f} | {delays[-1]:.1f} | {peak:.0f}"
    print(f"| {label} | {seconds:.1f} | {len(delays)} | {figures} | {outcome} |", flush=True)
    return p99 <= TARGET_MS and peak < TARGET_MIB


def at_once(farm, count, tries, *request):
    """One that is refused tries again a second later, as the commands do."""

    def persist(_):
        for left in reversed(range(tries)):
            if (status := ask(address_of(farm), *request)) != 503 or not left:
                return status
            time.sleep(1)

    with ThreadPoolExecutor(count) as threads:
        statuses = list(threads.map(persist, range(count)))
    assert 200 in statuses and set(statuses) <= {200, 503}, statuses
    tally = collections.Counter(statuses)
    return f"{tally[200]} answered" + (f", {tally[503]} refused" if tally[503] else "")


def pastes(farm, count, tries=1):
    return at_once(farm, count, tries, "POST", "/api/v1/doctor", PASTE)


def statuses(farm, count, tries=1):
    return at_once(farm, count, tries, "GET", "/api/v1/releases/latest")


def query(farm, sql):
    with contextlib.closing(sqlite3.connect(farm.state / "wheelyard.db", timeout=60)) as db:
        return db.execute(sql).fetchone()[0]


def submit(farm, name):
    """Returns once the scheduler has every build, and has found that no worker can run them."""
    axes = {"a": [f"a{i}" for i in range(100)], "b": [f"b{i}" for i in range(CELLS // 500)]}
    matrix = write_matrix(farm.state.parent, name=name, axes={"python": PYTHONS, "axes": axes})
    farm.run_plain("submit", matrix)
    newest = "SELECT reason IS NOT NULL AND stage = 'build' FROM cells ORDER BY id DESC LIMIT 1"
    wait_for(lambda: query(farm, newest), "the builds to be queued")
    queued = "SELECT count(*) FROM jobs WHERE open AND release = (SELECT max(id) FROM releases)"
    assert query(farm, queued) == CELLS


def gc(farm):
    freed = farm.run("gc", "--keep", "1d")["freed"]
    assert freed > LOG_MIB * MIB * 0.9, freed
    return f"{freed / MIB:.0f} MiB freed"


@contextlib.contextmanager
def stalling(farm):
    """In turn: silent, stopped in its headers, stopped in its body, and idle after a page."""
    openings = [
        b"",
        b"GET /whl/ HTTP/1.1\r\nHost: localhost\r\nX-Filler: " + b"x" * 8000,
        b"POST /api/v1/doctor HTTP/1.1\r\nContent-Length: 9999999\r\n\r\n" + bytes(200_000),
        f"GET {PAGE} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode(),
    ]
    with contextlib.ExitStack() as stack:
        for opening in itertools.islice(itertools.cycle(openings), STALLED):
            stack.enter_context(socket.create_connection(address_of(farm), 60)).sendall(opening)
        yield


def among_stalled(*loads):
    """The stalled connections come first, and are renewed as the coordinator closes them."""

    def run(farm):
        with ThreadPoolExecutor() as threads:
            with stalling(farm):
                running = [threads.submit(load, farm) for load in loads]
                wait(running, timeout=5)
            while not all(load.done() for load in running):
                with stalling(farm):
                    wait(running, timeout=5)
        return "; ".join(filter(None, (load.result() for load in running)))

    return run


def prepare(state):
    """Publishes five wheels, then gives their release old age and large logs, for gc."""
    with serving(state) as farm, Peer(farm.workers, farm.new_token("peer")):
        farm.run("submit", write_matrix(state.parent, axes={"python": PYTHONS}), "--wait")
    with contextlib.closing(sqlite3.connect(state / "wheelyard.db")) as db, db:
        month = 30 * 86400_000
        db.execute("UPDATE releases SET created_at = created_at - ?", [month])
        db.execute(
            "UPDATE attempts SET started_at = started_at - ?1, finished_at = finished_at - ?1",
            [month],
        )
        pieces = [(MIB + piece * 65536,) for piece in range(LOG_MIB * 16)]
        db.executemany("INSERT INTO logs VALUES (1, ?, randomblob(65536))", pieces)


LOADS = {
    "Idle": lambda farm: time.sleep(3),
    f"{STALLED:,} stalled connections": among_stalled(lambda farm: time.sleep(4)),
    "Those, and a paste of 10 MiB": among_stalled(lambda farm: pastes(farm, 1, tries=30)),
    f"Those, and `gc` of {LOG_MIB} MiB of logs": among_stalled(gc),
    f"Those, and a submit of {CELLS:,} cells": among_stalled(lambda farm: submit(farm, "first")),
    "Those, and its status": among_stalled(lambda farm: statuses(farm, 1, tries=30)),
    f"{3 * CROWD} pastes at once": lambda farm: pastes(farm, 3 * CROWD),
    f"{CROWD} statuses at once": lambda farm: statuses(farm, CROWD),
    f"Stalled connections, {CROWD} pastes, {CROWD // 2} statuses and a submit": among_stalled(
        lambda farm: pastes(farm, CROWD, tries=30),
        lambda farm: statuses(farm, CROWD // 2, tries=30),
        lambda farm: submit(farm, "second"),
    ),
    "Idle again": lambda farm: time.sleep(3),
}

if __name__ == "__main__":
    most_files = resource.getrlimit(resource.RLIMIT_NOFILE)[1]
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))
    with tempfile.TemporaryDirectory() as scratch:
        prepare(Path(scratch) / "state")
        print("| Load | Seconds | Pages | Median ms | 99 % ms | Worst ms | Peak MiB | Outcome |")
        with serving(Path(scratch) / "state") as coordinator:
            met = [measure(coordinator, label, load) for label, load in LOADS.items()]
    sys.exit(0 if all(met) else 1)
