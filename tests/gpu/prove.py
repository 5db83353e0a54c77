"""Proves `smoke.gpu` on a machine with an NVIDIA GPU, after scripts/setup:

    PYTHONPATH=tests python3 tests/gpu/prove.py [WORKER OPTIONS]

With `--python PATH` among the options, it uses that torch and needs no network.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

from support.farm import serving, wait_for
from support.programs import BUILD, ROOT, TORCH, run


def matrix(folder, stack, arch, gpu):
    path = folder / "matrix.yaml"
    settings = {
        "name": "yard-saxpy",
        "source": {"path": str(ROOT / "matrices/saxpy")},
        "matrix": {axis: stack[axis] for axis in ("torch", "cuda", "python", "os")},
        "build": {"gpu_archs": [arch]},
        "smoke": {"gpu": gpu, "script": str(ROOT / "matrices/saxpy_smoke.py")},
    }
    path.write_text(json.dumps(settings))
    return path


def evidence(farm, cell):
    return json.loads(farm.request(f"/api/v1/wheels/{cell['sha256']}")[2])["evidence"]


def hold(farm, why):
    def held():
        (cell,) = farm.cells()
        assert cell["state"] in ("queued", "running"), cell
        return why in (cell["reason"] or "") and cell["reason"]

    print("held:", wait_for(held, why, 3600))


def main(folder, options):
    print(run(BUILD / "wheelyard-worker", "check", *options).stdout)
    blind = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    with (
        serving(folder / "state") as farm,
        farm.worker("--name", "cpu", *options, env=blind),
        farm.worker("--name", "gpu", "--smoke-only", *options),
    ):
        wait_for(lambda: len(farm.worker_states()) == 2, "the workers")
        offer = farm.run("workers", "drain", "gpu")["workers"][1]["offer"]
        card = offer["gpus"][0]
        stack = offer["only"] or {
            "torch": TORCH,
            "cuda": "13.0",
            "python": "3.12",
            "os": "linux",
        }

        farm.run("submit", matrix(folder, stack, card["capability"], "required"))
        hold(farm, "gpu is drained")
        farm.run("workers", "resume", "gpu")
        passed = evidence(farm, farm.run("status", "--wait")["cells"][0])
        assert passed["gpu"] and passed["driver"] == offer["driver"], passed
        print(f"built without a GPU, and run on {passed['gpu']} with driver {passed['driver']}")

        # Code for one major version never runs on another.
        other = "9.0" if card["capability"].startswith("8.") else "8.0"
        farm.run("submit", matrix(folder, stack, other, "required"))
        hold(farm, "no worker has a GPU that can run the wheel")
        farm.run("cancel", status=None)
        (cell,) = farm.run("submit", matrix(folder, stack, other, "optional"), "--wait")["cells"]
        assert evidence(farm, cell)["gpu"] is None
        print(f"a wheel for {other} alone was published only when optional, and not as GPU-tested")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:])
