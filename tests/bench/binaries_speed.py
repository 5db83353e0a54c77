"""Times inspect, the stamp and check beside their peers, on a real wheel of over 100 MB.

    PYTHONPATH=tests python tests/bench/binaries_speed.py [inspect] [stamp] [check]

Commands take turns, and each figure is the median of their wall times. It needs GNU time, unzip,
and 20 GB of disk for a while.
"""

import csv
import hashlib
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from support.gate import GATE, terms_text
from support.programs import BUILD, CACHE, TORCH, UV, make_environment, run, wheelyard_json
from support.wheels import (
    download,
    packed_bytes,
    record_hash,
    record_text,
    wheel_members,
)

WHEELYARD = BUILD / "wheelyard"
LARGE, SMALL = "xformers==0.0.32.post2", "torchvision==0.28.0"
MIB = 1 << 20


def measure(*argv):
    """Seconds, and peak memory in MiB."""
    with tempfile.NamedTemporaryFile("r") as report:
        start = time.perf_counter()
        command = ["time", "--quiet", "-f", "%M", "-o", report.name, *map(str, argv)]
        done = subprocess.run(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        seconds = time.perf_counter() - start
        assert done.returncode == 0 or (done.returncode, argv[1]) == (1, "check"), done.stderr
        return seconds, int(report.read()) / 1024


def race(commands, rounds, before_each=lambda label: None):
    """Prints each command's figures, with its time as a ratio to that of the first."""
    samples = {label: [] for label in commands}
    for _ in range(rounds):
        for label, argv in commands.items():
            before_each(label)
            samples[label].append(measure(*argv))
    medians = {label: statistics.median(s for s, _ in runs) for label, runs in samples.items()}
    peer = next(iter(medians.values()))
    for label, seconds in medians.items():
        memory = max(m for _, m in samples[label])
        print(
            f"  {label:36}{seconds:8.3f} s {memory:6.0f} MiB {seconds / peer:7.3f}"
            f" of the first's time ({peer / seconds:.1f} times as fast)",
            flush=True,
        )


def heading(wheel):
    with zipfile.ZipFile(wheel) as archive:
        unpacked = sum(member.file_size for member in archive.infolist())
    size, load = wheel.stat().st_size, os.getloadavg()[0]
    print(f"{wheel.name}: {size / 1e6:.0f} MB, {unpacked / 1e6:.0f} MB unpacked; load {load:.1f}")


def tenfold(wheel):
    """The same wheel with ten copies of its package. Packing takes minutes, so it is kept."""
    path = CACHE / "test-wheels/tenfold" / wheel.name
    if path.exists():
        return path
    path.parent.mkdir(exist_ok=True)
    partial, rows = path.with_suffix(".partial"), []
    with zipfile.ZipFile(wheel) as old, zipfile.ZipFile(partial, "w", zipfile.ZIP_DEFLATED) as new:
        (record,) = (name for name in old.namelist() if name.endswith(".dist-info/RECORD"))
        for name, digest, size in csv.reader(old.read(record).decode().splitlines()):
            data = old.read(name)
            for copy in [name] if ".dist-info/" in name else [f"c{n}_{name}" for n in range(10)]:
                rows.append((copy, digest, size))
                if name != record:
                    new.writestr(copy, data)
        new.writestr(record, record_text(rows))
    return partial.rename(path)


def bench_inspect(scratch):
    wheel = download(LARGE)
    tools = make_environment(scratch / "auditwheel", "3.12", "auditwheel").parent
    for path, rounds in (wheel, 5), (tenfold(wheel), 3):
        heading(path)
        commands = {
            "unzip -t": ["unzip", "-tq", path],
            "inspect": [WHEELYARD, "inspect", path],
            "inspect --json": [WHEELYARD, "inspect", path, "--json"],
        }
        if path == wheel:
            commands["auditwheel show"] = [tools / "auditwheel", "show", path]
        race(commands, rounds)


def write_huge_wheel(folder):
    """A member of over 4 GiB, and a deflated one that starts past 4 GiB."""
    path, noise = folder / "demo-1.0-py3-none-any.whl", random.Random(1).randbytes(MIB)
    members, digest = wheel_members({"demo/__init__.py": b"x = 1\n" * 1000}), hashlib.sha256()
    with zipfile.ZipFile(path, "w") as archive:
        with archive.open("demo/weights.bin", "w", force_zip64=True) as member:
            for _ in range(4200):
                member.write(noise)
                digest.update(noise)
        row = record_text([("demo/weights.bin", record_hash(digest), 4200 * MIB)])
        members["demo-1.0.dist-info/RECORD"] += row.encode()
        for name, data in members.items():
            archive.writestr(name, data, zipfile.ZIP_DEFLATED)
    return path


def bench_stamp(scratch):
    python = make_environment(scratch / "installer", "3.12", "pip")
    for raw, rounds in (download(LARGE), 5), (write_huge_wheel(scratch), 1):
        heading(raw)
        out = scratch / "out"
        out.mkdir()
        terms = terms_text(platform="linux_x86_64")
        copy = ["cp", "--reflink=never", raw, out / "copy"]
        race({"cp": copy, "stamp": [GATE, "stamp", raw, terms, out]}, rounds)
        (out / "copy").unlink()

        (stamped,) = out.iterdir()
        before, after = packed_bytes(raw), packed_bytes(stamped)
        kept = [name for name in before if ".dist-info/" not in name and not name.endswith("/")]
        assert all(before[name] == after[name] for name in kept)
        assert zipfile.ZipFile(stamped).testzip() is None
        assert wheelyard_json("inspect", stamped)["problems"] == []
        for installer in [python, "-m", "pip", "install"], [UV, "pip", "install", "-p", python]:
            run(*installer, "--no-cache", "--no-deps", "--target", out / "site", stamped)
            shutil.rmtree(out / "site")
        print(
            f"  {len(kept)} members kept their packed bytes; zipfile, pip and uv accept the wheel"
        )
        shutil.rmtree(out)


def bench_check(scratch):
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    python = make_environment(scratch / "torch", "3.12", f"torch=={TORCH}")
    run(python, "-c", "import torch")  # compiles the .pyc files
    wheels = [download(LARGE), download(SMALL, python="3.12")]
    cache = scratch / "cache"
    os.environ["WHEELYARD_CACHE"] = str(cache)

    def forget(label):
        if "first" in label:
            shutil.rmtree(cache, ignore_errors=True)

    for wheel in wheels:
        heading(wheel)
        check = [WHEELYARD, "check", wheel, "--torch", TORCH, "--python", "3.12", "--gpu", "H100"]
        commands = {
            'python -c "import torch"': [python, "-c", "import torch"],
            "check, first run": check,
            "check, repeated": check,
            "check --env, first run": [WHEELYARD, "check", wheel, "--env", python],
            "check --env, repeated": [WHEELYARD, "check", wheel, "--env", python],
            "check --all, repeated": [WHEELYARD, "check", wheel, "--all"],
        }
        race(commands, 7, forget)


def main():
    benches = {"inspect": bench_inspect, "stamp": bench_stamp, "check": bench_check}
    for name in sys.argv[1:] or benches:
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            benches[name](Path(scratch))


if __name__ == "__main__":
    main()
