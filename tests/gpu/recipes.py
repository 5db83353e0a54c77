"""Builds the recipes of matrices/ for this machine's GPU, and runs their smoke scripts on it.

    PYTHONPATH=tests python3 tests/gpu/recipes.py FOLDER [NAME...] [--sdists DIR] [--jobs N]

It uses the torch of the Python that runs it, which must also hold what the packages require. With
--sdists it needs no network. FOLDER keeps each build, so a second run does only what is left.
"""

import argparse
import json
import sys
from pathlib import Path

import torch
import yaml
from support.programs import ROOT, wheelyard

RECIPES = ROOT / "matrices"
LEFT_OUT = ["BACKWARD", "DROPOUT", "ALIBI", "SOFTCAP", "UNEVEN_K", "LOCAL"]
SWITCHES = " ".join(f"-DFLASHATTENTION_DISABLE_{feature}" for feature in LEFT_OUT)
SMALLER = {"flash-attn": {"NVCC_APPEND_FLAGS": SWITCHES, "CPPFLAGS": SWITCHES}}


def for_this_machine(name, options):
    matrix = yaml.load((RECIPES / f"{name}.yaml").read_text(), yaml.BaseLoader)
    del matrix["extends"]
    matrix["matrix"] = {
        "torch": torch.__version__.partition("+")[0],
        "cuda": torch.version.cuda,
        "python": "{}.{}".format(*sys.version_info),
        "os": "linux",
    }
    build = matrix.setdefault("build", {})
    build["gpu_archs"] = "{}.{}".format(*torch.cuda.get_device_capability())
    build.setdefault("env", {}).update(SMALLER.get(name, {}))
    if options.jobs:
        build["jobs"] = options.jobs
    if options.sdists:
        file = matrix["source"]["sdist"].replace("-", "_").replace("==", "-") + ".tar.gz"
        matrix["source"]["sdist"] = str(options.sdists.resolve() / file)
    matrix["smoke"].update(gpu="required", script=str(RECIPES / matrix["smoke"]["script"]))
    return matrix


def is_published(name, options):
    path = options.folder / f"{name}.yaml"
    path.write_text(json.dumps(for_this_machine(name, options)))
    argv = ["build", path, "--python", sys.executable, "--state", options.folder / name]
    done = wheelyard(*argv, status=None, timeout=None)
    print(f"== {name}\n{done.stderr}{done.stdout}", flush=True)
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("folder", type=Path)
    parser.add_argument("names", nargs="*")
    parser.add_argument("--sdists", type=Path)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    every = {path.stem for path in RECIPES.glob("*.yaml")} - {"defaults", "quickstart"}
    names = options.names or sorted(every)
    failed = [name for name in names if not is_published(name, options)]
    print(f"{len(names) - len(failed)} passed, {len(failed)} failed", *failed)
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
