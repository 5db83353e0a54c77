"""CPU time of a real package's matrix: wheelyard, beside plain `pip wheel` and sccache.

  source scripts/environment; PYTHONPATH=tests python3 tests/bench/sharing_speed.py PACKAGE [LEG...]

PACKAGE is torch-scatter, flash-attn or causal-conv1d. With no leg, it only reports. Start legs
side by side, one command each, so that a machine whose speed drifts favours none.

  wheelyard  `wheelyard build` of all the cells, with their audits and smoke tests
  alone      the same for a matrix of only the last cell; its GPU code is the uncached one
  pip        `pip wheel` of the first cell
  pip-last   `pip wheel` of the last cell
  pip-all    `pip wheel` of every cell; without it, those not run count as the mean of the others
  sccache    `pip wheel` behind sccache: the first cell, another Python, and any other torch
"""

import statistics
import sys
from functools import partial

from sharing import Bench, Package
from support.programs import NEWER_TORCH, TORCH

FLASH_KERNELS = ["flash_fwd_hdim32_fp16_sm80.cu", "flash_fwd_hdim64_fp16_sm80.cu"]
ONE_OF_EACH = [(TORCH, "3.11"), (TORCH, "3.12"), (NEWER_TORCH, "3.11")]
PACKAGES = {
    "torch-scatter": (
        Package("torch-scatter"),
        [(TORCH, python) for python in ("3.10", "3.11", "3.12", "3.13", "3.14")],
    ),
    "flash-attn": (Package("flash-attn", kernels=FLASH_KERNELS), ONE_OF_EACH),
    "causal-conv1d": (Package("causal-conv1d"), ONE_OF_EACH),
}


def leg_of(peer, cell):
    return "-".join([peer, *cell])


def measure(bench, cells, leg):
    if leg in ("wheelyard", "alone"):
        bench.measure(leg, partial(bench.wheelyard, leg, cells[-1:] if leg == "alone" else cells))
    elif leg == "sccache":
        for cell in cells[:2] + [cell for cell in cells if cell[0] != TORCH]:
            action = partial(bench.sccache, cell, is_first=cell == cells[0])
            bench.measure(leg_of("sccache", cell), action)
    else:
        for cell in {"pip": cells[:1], "pip-last": cells[-1:], "pip-all": cells}[leg]:
            bench.measure(leg_of("pip", cell), partial(bench.pip, cell))


def costs_of(times):
    """From cells and their times, in order: the first, a further Python and a further torch."""
    first, *rest = times
    pythons = [time for cell, time in rest if cell[0] == first[0][0]]
    torches = [time for cell, time in rest if cell[0] != first[0][0]]
    return first[1], *(statistics.mean(each) if each else None for each in (pythons, torches))


def report_peer(name, times, pip):
    first, python, torch = costs_of(times)
    print(f"{name}: the first cell takes {first / pip:.2f}x `pip wheel`")
    if python:
        print(f"  each further Python takes {python / first:.1%} of the first cell")
        print(f"  five Pythons take {5 * pip / (first + 4 * python):.2f}x less than `pip wheel`")
    if python and torch:
        print(f"  each further torch takes {torch / first:.1%} of the first cell")
        ratio = 25 * pip / (first + 4 * torch + 20 * python)
        print(f"  5 torch x 5 Python, computed from those, take {ratio:.1f}x less")


def report_wheelyard(shared, alone, pip):
    cells = shared["cells"]
    for each in cells:
        counts = each["compiles"]
        stages = ", ".join(f"{stage} {time:.1f}" for stage, time in each["stages"].items())
        print(
            f"{leg_of('wheelyard', each['cell']):24} {each['cpu_s']:6.0f} s ({stages}); compilers "
            f"{counts['spent_ms'] / 1000:.1f} s; {counts['cache_hits']} of {counts['total']} hits; "
            f"GPU code alone of {counts['kernels_shared']} of {counts['kernels']} kernel files"
        )
    if pip:
        # The coordinator's own time is shared out evenly.
        rest = (shared["cpu_s"] - sum(each["cpu_s"] for each in cells)) / len(cells)
        report_peer("wheelyard", [(each["cell"], each["cpu_s"] + rest) for each in cells], pip)
        compilers = [(each["cell"], each["compiles"]["spent_ms"] / 1000) for each in cells]
        report_peer("wheelyard's compilers alone", compilers, pip)
    if alone:
        [uncached] = alone["cells"]
        [cached] = [each for each in cells if each["cell"] == uncached["cell"]]
        is_same = cached["gpu_code"] == uncached["gpu_code"]
        print(f"cached and uncached GPU code: {'byte-identical' if is_same else 'DIFFERENT'}")
        return is_same
    return True


def report(bench, cells):
    peers = {}
    for peer in ("pip", "sccache"):
        results = {cell: bench.result(leg_of(peer, cell)) for cell in cells}
        peers[peer] = [(cell, result["cpu_s"]) for cell, result in results.items() if result]
        for cell, time in peers[peer]:
            print(f"{leg_of(peer, cell):24} {time:6.0f} s {results[cell].get('hits') or ''}")
    pip = statistics.mean(time for _, time in peers["pip"]) if peers["pip"] else None
    if pip and peers["sccache"]:
        report_peer("sccache", peers["sccache"], pip)

    shared, alone = bench.result("wheelyard"), bench.result("alone")
    if alone and pip:
        ratio = alone["cpu_s"] / dict(peers["pip"]).get(cells[-1], pip)
        print(f"a matrix of one cell takes {alone['cpu_s']:.0f} s, {ratio:.2f}x `pip wheel`")
    return not shared or report_wheelyard(shared, alone, pip)


if __name__ == "__main__":
    package, cells = PACKAGES[sys.argv[1]]
    bench = Bench(sys.argv[1], package)
    if sys.argv[2:]:
        bench.prepare(cells)
    for leg in sys.argv[2:]:
        measure(bench, cells, leg)
    sys.exit(not report(bench, cells))
