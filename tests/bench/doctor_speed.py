"""Times `doctor --env` on an environment of 300 packages against `python -c "import torch"`.

Run it from the checkout as `PYTHONPATH=tests python3 tests/bench/doctor_speed.py`. The environment
has the real packages below, and what they require. The rest are copies, under other names, of those
that do not come with torch, with all their files; so they hold extensions too.
"""

import itertools
import os
import re
import resource
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path

from support.programs import BUILD, TORCH, make_environment, wheelyard_json

PACKAGES = 300
REAL = [f"torch=={TORCH}", "torchvision", "torchaudio", "scipy", "pandas", "matplotlib", "requests"]
WITH_TORCH = r"(torch|triton|cuda_\w+|nvidia_\w+)-"


def seconds(argv, env):
    """By the clock, and of CPU, which other work on the machine disturbs less."""
    start, before = time.perf_counter(), resource.getrusage(resource.RUSAGE_CHILDREN)
    subprocess.run(argv, capture_output=True, env=env, check=False)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return time.perf_counter() - start, sum(after[:2]) - sum(before[:2])


def medians(argv, env, runs=3):
    times = [seconds(argv, env) for _ in range(runs + 1)][1:]
    return [statistics.median(column) for column in zip(*times, strict=True)]


def fill(site):
    """Each copy's RECORD lists the files of its original."""
    infos = sorted(site.glob("*.dist-info"))
    originals = itertools.cycle(info for info in infos if not re.match(WITH_TORCH, info.name))
    for number in range(PACKAGES - len(infos)):
        original = next(originals)
        copy = shutil.copytree(original, site / f"copy{number}_{original.name}")
        metadata = (copy / "METADATA").read_text()
        (copy / "METADATA").write_text(metadata.replace("\nName: ", f"\nName: copy{number}-", 1))
    return len(infos)


with tempfile.TemporaryDirectory() as scratch:
    env = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}
    env |= {"WHEELYARD_SOURCES": "off", "WHEELYARD_CACHE": scratch, "WHEELYARD_STATE": scratch}
    python = make_environment(Path(scratch, "env"), "3.12", *REAL)
    (site,) = Path(scratch).glob("env/lib/*/site-packages")
    real = fill(site)
    doctor = [BUILD / "wheelyard", "doctor", "--env", python]
    results = {
        "import torch": medians([python, "-c", "import torch"], env),
        "doctor --env, the first time": seconds(doctor, env),
        "doctor --env": medians(doctor, env),
        "doctor --upgrade-torch": medians([*doctor, "--upgrade-torch", "2.14.1"], env),
    }
    extensions = wheelyard_json(*doctor[1:], env=env)["extensions"]
    rows = sum(len(path.read_text().splitlines()) for path in site.glob("*.dist-info/RECORD"))
    print(f"{PACKAGES} packages ({real} distinct), {rows} files, {len(extensions)} extensions")
    for label, (clock, cpu) in results.items():
        ratio = cpu / results["import torch"][1]
        print(f"{label}: {clock:.2f} s; {cpu:.2f} s of CPU, {ratio:.2f} times that of import torch")
