"""One cell of flash-attn's kernels on one-core workers, each with an empty cache of its own.

  source scripts/environment; PYTHONPATH=tests python3 tests/bench/workers_speed.py FILES [LEG...]

FILES is how many kernel files the cell has, from 4 to 8. With no leg it only reports.

  one     one worker
  two     two workers, each on a core of its own
  killed  one worker, which is killed after 80 % of the time that `twin` takes, and then another
  twin    the same as `one`, on the other core

The clock runs from the start of the build to its end. The CPU time is that of the coordinator, the
workers and all that they start. Run one leg at a time, on a machine that does nothing else, but
start `twin` together with `killed`: a machine's speed can drift by more than a kill costs.
`killed` gives its twin a start of three minutes, so that it knows that time before it needs it.
"""

import contextlib
import ctypes
import json
import os
import shutil
import sys
import time

from sharing import Bench, Package, cpu_so_far, interpreter, toolkit
from support.farm import serving, started, wait_for
from support.programs import BUILD, TORCH, UV

CELL = (TORCH, "3.12")
KERNELS = [
    f"flash_fwd_hdim{size}_{kind}{mask}_sm80.cu"
    for mask in ("_causal", "")
    for size in (32, 64)
    for kind in ("fp16", "bf16")
]
CORES = {"one": [0], "two": [0, 1], "killed": [0], "twin": [1]}
KILLED_AT = 0.8
TWIN_AHEAD_S = 180
PR_SET_CHILD_SUBREAPER = 36


class Leg:
    def __init__(self, bench, name, log):
        self.log, self.folder = log, bench.folder / f"{name}-farm"
        self.matrix = bench.matrix(name, [CELL])
        matrix = json.loads(self.matrix.read_text())
        del matrix["build"]["jobs"]  # so that each worker goes by its own cores
        self.matrix.write_text(json.dumps(matrix))
        self.options = ["--python", interpreter(*CELL), "--toolkit", toolkit()]
        shutil.rmtree(self.folder, ignore_errors=True)
        self.folder.mkdir()

    def worker(self, farm, core, cache):
        env = {**os.environ, "WHEELYARD_CACHE": str(self.folder / cache)}
        env["PATH"] += os.pathsep + os.path.dirname(UV)
        cpu = sorted(os.sched_getaffinity(0))[core]
        argv = [BUILD / "wheelyard-worker", farm.workers, "--name", f"core{core}", *self.options]
        return started("taskset", "--cpu-list", cpu, *argv, env=env, stderr=self.log)

    def builds(self, farm):
        attempts = json.loads(farm.request("/api/v1/releases/1/attempts")[2])["attempts"]
        return [attempt for attempt in attempts if attempt["stage"] == "build"]

    def wait_until(self, farm, condition):
        while not condition(builds := self.builds(farm)):
            assert "failed" not in [attempt["outcome"] for attempt in builds], builds
            time.sleep(1)
        return builds

    def run(self, cores, whole_time=None):
        before = cpu_so_far()
        with (
            serving(self.folder / "state", stderr=self.log) as farm,
            contextlib.ExitStack() as running,
        ):
            first, *_ = [
                running.enter_context(self.worker(farm, core, f"cache{core}")) for core in cores
            ]
            farm.run("submit", self.matrix)
            start = self.wait_until(farm, bool)[0]["started_at"] / 1000
            if whole_time:
                time.sleep(start + KILLED_AT * whole_time() - time.time())
                first.kill()
                first.wait()
                # With the same name and none of its attempts, it spares the wait for the lease.
                running.enter_context(self.worker(farm, 0, "cache-of-the-next"))
            builds = self.wait_until(farm, lambda builds: any(map(has_linked, builds)))
            farm.run("cancel", status=None)
        with contextlib.suppress(ChildProcessError):
            while os.wait():  # for the killed worker's processes
                continue
        assert not whole_time or builds[0]["outcome"] == "lost", "the build ended before the kill"
        shutil.rmtree(self.folder)
        return {
            "clock_s": next(filter(has_linked, builds))["finished_at"] / 1000 - start,
            "cpu_s": cpu_so_far() - before,
            "attempts": [
                {"worker": a["worker"], "outcome": a["outcome"], **compiles_of(a)} for a in builds
            ],
        }


def has_linked(attempt):
    return attempt["outcome"] == "passed" and not attempt["helps"]


def compiles_of(attempt):
    compiles = (attempt["result"] or {}).get("compiles") or {}
    return {key: compiles[key] for key in ("total", "cache_hits") if key in compiles}


def measure(bench, name):
    def twins_time():
        return wait_for(lambda: bench.result("twin"), "the leg `twin`", 2700)["clock_s"]

    def run(log):
        is_killed = name == "killed"
        time.sleep(TWIN_AHEAD_S if is_killed else 0)
        return Leg(bench, name, log).run(CORES[name], twins_time if is_killed else None)

    bench.measure(name, run)


def report(bench):
    one, two, killed, twin = legs = [bench.result(name) for name in CORES]
    for name, leg in zip(CORES, legs, strict=True):
        times = f"{leg['clock_s']:.0f} s by the clock, {leg['cpu_s']:.0f} s of CPU" if leg else ""
        print(f"{name:7}", times or "not run", *(leg["attempts"] if leg else []))
    if one and two:
        print(f"two workers are {one['clock_s'] / two['clock_s']:.2f} times as fast as one")
    if killed and twin:
        print(f"a kill at 80 % takes {killed['cpu_s'] / twin['cpu_s']:.2f} times the CPU")


if __name__ == "__main__":
    files, names = int(sys.argv[1]), sys.argv[2:]
    bench = Bench(f"workers-{files}", Package("flash-attn", kernels=KERNELS[:files]))
    if names:
        bench.prepare([CELL])
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    for name in names:
        measure(bench, name)
    report(bench)
