"""Loads every pair of a real extension wheel and a real torch, and holds `check` against it.

    PYTHONPATH=tests python tests/bench/ground_truth.py [TORCH ...]

Each torch is downloaded, used and deleted, which takes up to 6 GB at a time. What the loader did is
kept in the cache, so a later run only asks for the verdicts again; --reload forgets it.
"""

import argparse
import hashlib
import json
import os
import sys
import tempfile
from collections import Counter
from pathlib import Path

from support.loading import Extension, Outcome, faults_of_profile, load_all
from support.programs import CACHE, make_environment, wheelyard_json
from support.wheels import unpack

PYTHON = "3.10"
TORCHES = ["1.13.1", "2.0.1", "2.1.2", "2.3.1", "2.4.0", "2.4.1", "2.5.1", "2.6.0", "2.7.1"]
TORCHES += ["2.8.0", "2.9.1", "2.10.0", "2.11.0", "2.12.1", "2.13.0", "2.14.1"]
VISION = "torchvision/_C*.so torchvision/image*.so"
VISIONS = "0.14.1 0.15.2 0.18.1 0.19.0 0.19.1 0.21.0 0.23.0 0.25.0 0.28.0 0.29.1"
AUDIO = "torchaudio/lib/libtorchaudio.*so torchaudio/**/_torchaudio.*so"
AUDIOS = "0.13.1 2.3.1 2.4.0 2.6.0 2.8.0 2.9.1 2.11.0"
DIRECTML = "torch_directml/libdirectml.so torch_directml_native*.so"
WSL_DRIVER = "torch_directml/libd3d12.so torch_directml/libdxcore.so"
EXTENSIONS = [
    *(Extension(f"torchvision=={version}", VISION) for version in VISIONS.split()),
    *(Extension(f"torchaudio=={version}", AUDIO) for version in AUDIOS.split()),
    Extension("xformers==0.0.16", "xformers/_C*.so"),
    Extension("xformers==0.0.27.post2", "xformers/_C*.so"),
    Extension("xformers==0.0.32.post2", "xformers/_C.so xformers/flash_attn_3/_C.so"),
    Extension("xformers==0.0.35", "xformers/_C.so"),
    Extension("torchtext==0.18.0", "torchtext/lib/libtorchtext.so torchtext/_torchtext.so"),
    Extension("torchao==0.9.0", "torchao/_C*.so"),
    Extension("autoawq-kernels==0.0.7", "*.so"),
    Extension("torch-directml==0.1.13.1.dev230413", DIRECTML, WSL_DRIVER),
]


def observe(torch, unpacked):
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        os.environ["UV_CACHE_DIR"] = f"{scratch}/uv"
        python = make_environment(f"{scratch}/env", PYTHON, f"torch=={torch}")
        mapped, outcomes = load_all(python, unpacked)
        return {
            "outcomes": {e.requirement: [o.kind, o.name] for e, o in outcomes.items()},
            "mapped": mapped,
        }


def observations(torches, reload):
    folder = CACHE / "ground-truth" / hashlib.sha256(repr(EXTENSIONS).encode()).hexdigest()[:12]
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        unpacked = {e: unpack(e.wheel(PYTHON), Path(scratch, e.requirement)) for e in EXTENSIONS}
        for torch in torches:
            kept = folder / f"{torch}.json"
            if reload or not kept.exists():
                kept.write_text(json.dumps(observe(torch, unpacked)))
            yield torch, json.loads(kept.read_text())


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("torches", nargs="*", default=TORCHES)
    parser.add_argument("--reload", action="store_true")
    options = parser.parse_args()

    totals, faults, named = Counter(), [], 0
    for torch, seen in observations(options.torches, options.reload):
        for extension in EXTENSIONS:
            outcome = Outcome(*seen["outcomes"][extension.requirement])
            stack = ["--torch", torch, "--python", PYTHON, "--os", "linux"]
            verdict = wheelyard_json("check", extension.wheel(PYTHON), *stack, status=None)
            row = f"{torch:8}{extension.requirement:36}{verdict['verdict']:14}{outcome.kind}"
            print(row, outcome.name[:60], flush=True)
            totals[outcome.kind, verdict["verdict"]] += 1
            named += outcome.kind != "loads" and outcome.is_named_in(verdict)
            if not outcome.agrees_with(verdict):
                faults.append(f"{row}: {verdict['reasons'][0]}")
        faults += [f"{torch:8}{fault}" for fault in faults_of_profile(torch, seen["mapped"])]

    print(f"\n{totals.total()} pairs")
    for (kind, verdict), count in sorted(totals.items()):
        print(f"{count:5}  {kind:18}{verdict}")
    print(f"{named:5}  verdicts name the symbol or library that the loader named")
    print(f"{len(faults):5}  disagreements", *faults, sep="\n")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
