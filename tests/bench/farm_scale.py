"""500 simulated workers, over TLS on loopback, take one release through a real coordinator.

Run it from the checkout as `PYTHONPATH=tests python3 tests/bench/farm_scale.py [CELLS...]`. The
workers answer at once with a small wheel of their own for each cell, so the coordinator is the
bottleneck. It stamps and audits every wheel for real, in children, and syncs every commit.
"""

import asyncio
import json
import os
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from support.farm import serving, write_matrix
from support.peer import Peer

WORKERS = 500
PYTHONS = ["3.10", "3.11", "3.12", "3.13", "3.14"]


def cpu_seconds(pid):
    """Its own, and that of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    ticks = [int(field) / os.sysconf("SC_CLK_TCK") for field in fields[11:15]]
    return ticks[0] + ticks[1], ticks[2] + ticks[3]


def metric(farm, name):
    found = re.search(
        f"(?m)^wheelyard_{re.escape(name)} (\\d+)", farm.request("/metrics")[2].decode()
    )
    return int(found[1]) if found else 0


async def drive(farm, matrix, cells):
    smoked, token = asyncio.Semaphore(0), farm.new_token("crowd")

    def decide(order):
        if order["stage"] == "smoke":
            smoked.release()
        return {}

    tasks = []
    for number in range(WORKERS):
        name = f"worker-{number}"
        peer = Peer(farm.workers, token, decide, name=name, compile_cache=name)
        joined = asyncio.Event()
        tasks.append(asyncio.create_task(peer.run(joined.set)))
        await joined.wait()

    before, start = cpu_seconds(farm.process.pid), time.monotonic()
    await asyncio.to_thread(farm.run, "submit", matrix)
    for _ in range(cells):
        await smoked.acquire()
    published = 'cells{state="published",stage="publish"}'
    while await asyncio.to_thread(metric, farm, published) < cells:
        await asyncio.sleep(0.5)
    seconds, after = time.monotonic() - start, cpu_seconds(farm.process.pid)

    assert not any(task.done() for task in tasks), "a worker lost its connection"
    status = Path(f"/proc/{farm.process.pid}/status").read_text()
    return {
        "cells": cells,
        "cells a second": round(cells / seconds, 1),
        "own CPU ms a cell": round(1000 * (after[0] - before[0]) / cells, 2),
        "with children": round(1000 * (sum(after) - sum(before)) / cells, 2),
        "peak MiB": int(re.search(r"VmHWM:\s+(\d+)", status)[1]) // 1024,
        "worst stall ms": metric(farm, "longest_stall_milliseconds"),
    }


def measure(cells):
    with tempfile.TemporaryDirectory() as folder:
        shapes = [f"s{number}" for number in range(cells // len(PYTHONS) // 10)]
        axes = {"python": PYTHONS, "axes": {"shape": shapes, "size": [f"z{n}" for n in range(10)]}}
        matrix = write_matrix(folder, axes=axes)
        with serving(Path(folder, "state"), stderr=subprocess.DEVNULL) as farm:
            figures = asyncio.run(drive(farm, matrix, cells))
    print(json.dumps(figures), flush=True)
    return figures


if __name__ == "__main__":
    small, *_, large = results = [measure(int(cells)) for cells in sys.argv[1:] or (1000, 10000)]
    for key in ("own CPU ms a cell", "with children"):
        print(f"{key}: {large[key] / small[key]:.2f} times that at {small['cells']} cells")
