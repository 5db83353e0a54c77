"""Times `which` over a catalog of 10,000 wheels against `python -c "import torch"`.

Run it from the checkout as `PYTHONPATH=tests python3 tests/bench/which_speed.py`. The catalog is
one project: 50 versions, each for 20 builds of torch and 10 tags. Every wheel has the real manifest
of torchvision 0.28.0, renamed. Every other version has no torch pin.

It also times `which` on the public sources with a warm cache, probing an environment. The sources
are loopback copies, with 5,760 wheels a project in 60 releases. `--public` times only that.
"""

import hashlib
import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
import zipfile
from pathlib import Path

from support.farm import serving
from support.mirror import dao_names, mirror_of_sources, wheel_named
from support.programs import BUILD, CACHE, TORCH, make_environment, run, wheelyard, wheelyard_json
from support.wheels import download

TAGS = [
    f"cp3{n}-cp3{n}-manylinux_2_28_{cpu}" for n in range(10, 15) for cpu in ("x86_64", "aarch64")
]
QUESTIONS = {
    "a hit": ["--torch", TORCH, "--python", "3.12", "--gpu", "H100"],
    "a miss by torch": ["--torch", "2.5.1", "--python", "3.12"],
    "a miss by driver": ["--torch", TORCH, "--python", "3.12", "--driver", "550.54.14"],
    "a miss by Python": ["--torch", TORCH, "--python", "3.15"],
}


def median_seconds(argv, runs, env=os.environ):
    env = {name: value for name, value in env.items() if name != "PYTHONDONTWRITEBYTECODE"}
    times = []
    for _ in range(runs + 1):
        start = time.perf_counter()
        subprocess.run(argv, capture_output=True, env=env, check=False)
        times.append(time.perf_counter() - start)
    return statistics.median(times[1:])


def fill_catalog(folder):
    tags = ["--python-version", "3.12", "--platform", "manylinux_2_28_x86_64"]
    run(
        CACHE / "tools/bin/pip", "download", "--no-deps", *tags, "-d", folder, "torchvision==0.28.0"
    )
    wheelyard("import", folder, "--state", folder / "seed")
    with sqlite3.connect(folder / "seed/wheelyard.db") as db:
        text, ruled_out = db.execute("SELECT manifest, ruled_out FROM manifests, wheels").fetchone()
    manifest = json.loads(text)
    profiles = wheelyard_json("torch", "list")["profiles"]
    torches = [profile["torch"] for profile in profiles if profile["os"] == "linux"][-20:]

    with serving(folder / "state") as coordinator:
        for version in range(50):
            for torch in torches:
                for tag in TAGS:
                    name = f"demo-1.{version}+torch{torch}-{tag}.whl"
                    requires = [f"torch=={torch}" if version % 2 else "torch"]
                    entry = {
                        "origin": f"https://example.org/{name}",
                        "sha256": hashlib.sha256(name.encode()).hexdigest(),
                        "ruled_out": json.loads(ruled_out),
                        "manifest": {
                            **manifest,
                            "filename": name,
                            "tags": [tag],
                            "requires": requires,
                        },
                    }
                    token = f"Bearer {coordinator.token}"
                    assert (
                        coordinator.request("/api/v1/wheels", entry, Authorization=token)[0] == 200
                    )
    print(f"{50 * len(torches) * len(TAGS)} wheels, with manifests of {len(text) // 1024} KiB")


def time_catalog(folder, peer):
    fill_catalog(folder)
    for label, stack in QUESTIONS.items():
        argv = ["which", "demo", *stack, "--state", folder / "state"]
        assert (wheelyard_json(*argv, status=None)["match"] is not None) == (label == "a hit")
        report(label, median_seconds([BUILD / "wheelyard", *argv], 15), peer)


def files_of(requirement):
    with zipfile.ZipFile(download(requirement, python="3.12")) as archive:
        return {n: archive.read(n) for n in archive.namelist() if ".dist-info/" not in n}


def time_public(folder, python, peer):
    """The wheels that are read have the binaries of torchvision."""
    name = "flash_attn-2.59+cu13torch2.13cxx11abiTRUE-cp312-cp312-linux_x86_64.whl"
    older = name.replace("flash_attn", "mamba_ssm").replace("2.13", "2.12")
    with mirror_of_sources() as mirror:
        for minor in range(60):
            names = dao_names(
                "flash_attn", f"2.{minor}", ["2.11", "2.12", "2.13"], ["cu12", "cu13"]
            )
            if name in names:
                names[name] = wheel_named(name, files_of("torchvision==0.28.0"))
            mirror.release("Dao-AILab/flash-attention", f"v2.{minor}", names)
            names = dao_names("mamba_ssm", f"2.{minor}", ["2.10", "2.11", "2.12"], ["cu12", "cu13"])
            if older in names:
                names[older] = wheel_named(older, files_of("torchvision==0.27.1"))
            mirror.release("state-spaces/mamba", f"v2.{minor}", names)
        env = mirror.environment(folder / "cache")
        for label, wanted in (("hit", "flash-attn"), ("miss by torch", "mamba-ssm")):
            argv = ["which", wanted, "--env", python, "--state", folder / "no-state"]
            answer = wheelyard_json(*argv, env=env, status=None)
            assert answer["match" if label == "hit" else "nearest"]
            mirror.requests.clear()
            own = median_seconds([BUILD / "wheelyard", *argv], 15, env)
            assert mirror.requests == []
            report(f"a public {label}, with the probe", own, peer)


def report(label, own, peer):
    print(f"{label}: {own * 1000:.0f} ms, {peer / own:.1f} times faster")


with tempfile.TemporaryDirectory() as scratch:
    os.environ["WHEELYARD_SOURCES"] = "off"
    folder = Path(scratch)
    python = make_environment(folder / "env", "3.12", f"torch=={TORCH}")
    peer = median_seconds([python, "-c", "import torch"], 5)
    print(f"import torch: {peer * 1000:.0f} ms")
    time_public(folder, python, peer)
    if "--public" not in sys.argv:
        time_catalog(folder, peer)
