"""Times `doctor` on pastes of 1.25 to 10 MiB, ordinary and hostile.

    PYTHONPATH=tests python tests/bench/paste_speed.py [SHAPE...]

Each figure is the least processor time of three runs. The last column is the time for 10 MiB over
that for 5 MiB: 2 if the time is linear, 4 if it is quadratic.
"""

import itertools
import resource
import sys
import tempfile
from pathlib import Path

from support.programs import ROOT, wheelyard

MIB = 1 << 20
SIZES = [10 * MIB // part for part in (8, 4, 2, 1)]
REPORTS = "\n".join(
    path.read_text() for path in sorted(ROOT.glob("tests/compat/doctor/cases/*/*.txt"))
)
COMPILING = (
    "  [{n}/9000] /usr/local/cuda/bin/nvcc -I/opt/env/lib/python3.12/site-packages/torch/include"
    " -c /src/kernel_{n}.cu -o /src/build/kernel_{n}.o -O3 -gencode arch=compute_80,code=sm_80\n"
)

# Each gives the nth piece of a paste.
SHAPES = {
    "build-log": lambda n: COMPILING.format(n=n),
    "all-reports": lambda n: REPORTS,
    "one-line": lambda n: REPORTS.replace("\n", " "),
    "one-word": lambda n: "a" * 4096,
    "spaces": lambda n: " " * 4096,
    "empty-lines": lambda n: "\n" * 4096,
    "quotes": lambda n: "> \n" * 1024,
    "distinct-errors": lambda n: f"ImportError: /a/b{n}.so: undefined symbol: _ZN2at6f{n:05}Ev\n",
    "endless-symbol": lambda n: "undefined symbol: _ZN\n" + "3c10\n" * 999,
    "near-misses": lambda n: "torch install GPU 0 NVIDIA DLL load version Error loading (from ",
    "wrapped": lambda n: f"{n:080}\n",
    "utf-16": lambda n: "\0".join(COMPILING.format(n=n)) + "\0",
}


def paste_of(shape, size):
    text = bytearray()
    for n in itertools.count():
        if len(text) >= size:
            return text[:size]
        text += shape(n).encode()


def processor_time(path):
    def spent():
        usage = resource.getrusage(resource.RUSAGE_CHILDREN)
        return usage.ru_utime + usage.ru_stime

    before = spent()
    assert wheelyard("doctor", path, status=None).returncode in (0, 1)
    return spent() - before


def main():
    print(f"{'':16}" + "".join(f"{size / MIB:6g} MiB" for size in SIZES) + "    growth")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "paste.txt")
        for name in sys.argv[1:] or SHAPES:
            times = []
            for size in SIZES:
                path.write_bytes(paste_of(SHAPES[name], size))
                times.append(min(processor_time(path) for _ in range(3)))
            figures = "".join(f"{seconds:8.2f} s" for seconds in times)
            print(f"{name:16}{figures}{times[-1] / times[-2]:10.1f}", flush=True)


if __name__ == "__main__":
    main()
