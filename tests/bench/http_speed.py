"""Loads a channel with wrk, beside pypiserver and nginx on the same wheels, and times heartbeats.

Run it from the checkout as `PYTHONPATH=tests python tests/bench/http_speed.py [FOLDER]`. A FOLDER
keeps the wheels for the next run; publishing them takes a smoke test each.
"""

import contextlib
import itertools
import random
import re
import selectors
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from support.binaries import elf_library, fatbin_of
from support.farm import serving, started, wait_for
from support.programs import BUILD, TORCH, make_environment, run, wheelyard
from support.servers import fetch, free_ports, nginx
from support.wheels import make_wheel

WHEELS, LARGE_BYTES = 12, 64 << 20
ROUNDS, SECONDS = 5, 4
CHANNEL = f"/whl/cu130/torch{TORCH}/demo/"
TAG = "cp312-cp312-manylinux_2_28_x86_64"
LARGE = f"demo-1.0-{TAG}.whl"

# What pip sends. pypiserver has only HTML, and answers with that.
ACCEPT = "application/vnd.pypi.simple.v1+json, application/vnd.pypi.simple.v1+html; q=0.1, "
ACCEPT += "text/html; q=0.01"


def publish(folder):
    (folder / "wheels").mkdir(parents=True)
    files = {"demo/__init__.py": b"", "demo/libkernels.so": elf_library(fatbin=fatbin_of("8.0"))}
    for minor in range(WHEELS):
        files["demo/data"] = random.randbytes(LARGE_BYTES * (minor == 0))
        make_wheel(folder / "wheels", files, "demo", f"1.{minor}", TAG, [f"torch=={TORCH}"])
    with serving(folder / "state") as coordinator, coordinator.worker():
        state = ["--state", coordinator.state]
        wheelyard("import", folder / "wheels", "--test", *state)
        for release in range(1, WHEELS + 1):
            wheelyard("status", release, "--wait", *state)


@contextlib.contextmanager
def pypiserver(folder):
    """At its best: with its cache of hashes, a production server and no log."""
    # A later watchdog reports each read as an event, upon which pypiserver hashes every wheel anew.
    packages = ["pypiserver==2.4.3", "gunicorn==23.0.0", "watchdog==2.2.1"]
    shutil.rmtree(folder / "env", ignore_errors=True)
    python, (port,) = make_environment(folder / "env", "3.12", *packages), free_ports(1)
    app = f"pypiserver:app(roots=[{str(folder / 'wheels')!r}], backend_arg='cached-dir')"
    options = ["--workers=2", f"--bind=127.0.0.1:{port}", "--log-level=error"]
    with started(python, "-m", "gunicorn", *options, app, stdout=subprocess.DEVNULL):
        yield f"http://127.0.0.1:{port}/simple/demo/"


@contextlib.contextmanager
def tapped_worker(coordinator):
    """An idle worker, whose link carries only heartbeats. Gives the times at which they passed."""
    beats = {"coordinator": [], "worker": []}
    host, port = coordinator.workers.split(":")

    def relay(ends):
        while True:
            for key, _ in ends.select():
                sender, receiver = key.data
                if not (data := key.fileobj.recv(65536)):
                    return
                beats[sender].append(time.monotonic())
                receiver.sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as tap, selectors.DefaultSelector() as ends:
        with started(BUILD / "wheelyard-worker", f"127.0.0.1:{tap.getsockname()[1]}"):
            near, far = tap.accept()[0], socket.create_connection((host, int(port)))
            ends.register(near, selectors.EVENT_READ, ("worker", far))
            ends.register(far, selectors.EVENT_READ, ("coordinator", near))
            thread = threading.Thread(target=relay, args=[ends], daemon=True)
            thread.start()
            yield beats
            assert thread.is_alive(), "the worker's link was dropped"
        thread.join()


def wrk(url, connections, accept):
    """Requests, and bytes, a second."""
    options = ["-t1", f"-c{connections}", f"-d{SECONDS}s", "--timeout=60s", f"-HAccept: {accept}"]
    report = run("wrk", *options, url).stdout
    assert "Non-2xx" not in report and "Socket errors" not in report, report
    amount, unit = re.search(r"Transfer/sec: +([\d.]+)(\w?)B", report).groups()
    requests = float(re.search(r"Requests/sec: +([\d.]+)", report)[1])
    return requests, float(amount) * 1024 ** ["", "K", "M", "G"].index(unit)


def compare(label, own, peer, unit):
    """Takes turns, so that whatever else the machine does falls on both."""
    rounds = [(own(), peer()) for _ in range(ROUNDS)]
    ratios = [ours / theirs for ours, theirs in rounds]
    ours, theirs = (statistics.median(side) for side in zip(*rounds, strict=True))
    print(f"{label}: {ours:,.0f} against {theirs:,.0f} {unit}; ", end="")
    print(f"ratio {statistics.median(ratios):.2f} ({min(ratios):.2f} to {max(ratios):.2f})")


def measure(folder):
    with (
        serving(folder / "state") as coordinator,
        pypiserver(folder) as their_page,
        nginx(folder / "nginx", folder / "wheels", "worker_processes auto; user root;") as site,
        tapped_worker(coordinator) as beats,
    ):
        page, file = coordinator.url + CHANNEL, coordinator.url + CHANNEL + LARGE
        their_file = f"{site}/{LARGE}"
        for url in (page, their_page):
            text = wait_for(lambda url=url: fetch(url)[2], url, seconds=60)
            assert text.count(b"#sha256=") == WHEELS
        assert fetch(file)[2] == fetch(their_file)[2] == (folder / "wheels" / LARGE).read_bytes()

        start = time.monotonic()
        for form, accept in {"JSON": ACCEPT, "HTML": "text/html"}.items():
            compare(
                f"project page as {form}, to pypiserver",
                lambda accept=accept: wrk(page, 32, accept)[0],
                lambda accept=accept: wrk(their_page, 32, accept)[0],
                "requests/s",
            )
        compare(
            "download, to nginx",
            lambda: wrk(file, 8, "*/*")[1] / 2**20,
            lambda: wrk(their_file, 8, "*/*")[1] / 2**20,
            "MiB/s",
        )
        for sender, times in beats.items():
            gaps = [b - a for a, b in itertools.pairwise(times) if a > start]
            print(f"{len(gaps)} heartbeats of the {sender}: {max(gaps):.3f} s apart at most")


with tempfile.TemporaryDirectory() as scratch:
    place = Path(sys.argv[1] if len(sys.argv) > 1 else scratch).resolve()
    if not (place / "state").exists():
        publish(place)
    measure(place)
