"""Runs wheels whose GPU code came from the compile cache on a real GPU, in two steps.

    PYTHONPATH=tests python3 tests/gpu/hits.py build FOLDER TORCH ARCH MATRIX...
    python3 tests/gpu/hits.py run FOLDER

`build` needs no GPU. It builds each matrix for two other torches, and then for TORCH on Python
3.11 and 3.12. FOLDER gets the last wheel, whose GPU code another torch has compiled, and
its smoke script. `run` needs only the folder, and that torch on Python 3.12.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PYTHON = "3.12"


def build_from_hits(path, folder, torch, arch, scratch):
    import yaml
    from support.programs import NEWER_TORCH, TORCH, wheelyard, wheelyard_json

    matrix = yaml.load(path.read_text(), yaml.BaseLoader)
    matrix.pop("extends", None)
    script = path.parent / matrix["smoke"].pop("script")
    if "path" in matrix["source"]:
        matrix["source"]["path"] = str(path.parent / matrix["source"]["path"])
    matrix.setdefault("build", {})["gpu_archs"] = [arch]

    def build_cells(torches, pythons, *options):
        matrix["matrix"] = {"torch": torches, "cuda": "13.0", "python": pythons, "os": "linux"}
        (scratch / "matrix.yaml").write_text(json.dumps(matrix))
        argv = ["build", scratch / "matrix.yaml", "--state", scratch / "s", *options]
        cells = wheelyard_json(*argv, timeout=None)["cells"]
        log = wheelyard("logs", "--state", scratch / "s").stdout
        print(*re.findall(r"(?m)^(?:---- build .*|\S+ +[\d.]+ s .*)$", log), sep="\n", flush=True)
        return cells

    build_cells([TORCH, NEWER_TORCH], ["3.11"], "--reset-cache")
    first, cell = build_cells([torch], ["3.11", PYTHON])
    counts = first["compiles"]
    assert counts["kernels_shared"] == counts["kernels"] > 0, "the torches share no GPU code"
    shutil.copy(scratch / "s/wheels" / cell["channel"] / cell["wheel"], folder)
    shutil.copy(script, folder / f"{cell['wheel']}.py")


def build(folder, torch, arch, *matrices):
    Path(folder).mkdir(exist_ok=True)
    for matrix in matrices:
        with tempfile.TemporaryDirectory() as scratch:
            build_from_hits(Path(matrix).resolve(), Path(folder), torch, arch, Path(scratch))


def run(folder):
    wheels = sorted(Path(folder).glob("*.whl"))
    assert wheels, f"{folder} has no wheel"
    for wheel in wheels:
        with tempfile.TemporaryDirectory() as site, zipfile.ZipFile(wheel) as archive:
            archive.extractall(site)
            code = (
                "import runpy, sys, torch; runpy.run_path(sys.argv[1]); torch.cuda.synchronize()\n"
                "assert torch.cuda.max_memory_allocated()\n"
                "print(sys.argv[1][:-3], 'passed on', torch.cuda.get_device_name())"
            )
            env = {**os.environ, "PYTHONPATH": site}
            subprocess.run([sys.executable, "-c", code, f"{wheel}.py"], env=env, check=True)


if __name__ == "__main__":
    {"build": build, "run": run}[sys.argv[1]](*sys.argv[2:])
