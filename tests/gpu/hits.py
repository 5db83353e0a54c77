"""Runs wheels whose GPU code came from the compile cache on a real GPU, in two steps.

    PYTHONPATH=tests python3 tests/gpu/hits.py build FOLDER TORCH ARCH MATRIX...
    python3 tests/gpu/hits.py run FOLDER

`build` needs no GPU. It builds each matrix for another torch, then for TORCH on Python 3.11, and
then for TORCH on 3.12. FOLDER gets that last wheel, for which no GPU code may have been compiled,
and its smoke script. `run` needs only the folder, and that torch on Python 3.12.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

PYTHON = "3.12"


def build_from_hits(path, folder, torch, arch, scratch):
    import yaml
    from support.programs import TORCH, wheelyard_json

    matrix = yaml.load(path.read_text(), yaml.BaseLoader)
    matrix.pop("extends", None)
    script = path.parent / matrix["smoke"].pop("script")
    if "path" in matrix["source"]:
        matrix["source"]["path"] = str(path.parent / matrix["source"]["path"])
    axes = {"torch": [torch, TORCH], "cuda": "13.0", "python": ["3.11", PYTHON], "os": "linux"}
    matrix["matrix"] = {**axes, "exclude": [{"torch": TORCH, "python": PYTHON}]}
    matrix.setdefault("build", {})["gpu_archs"] = [arch]
    (scratch / "matrix.yaml").write_text(json.dumps(matrix))

    options = ["--reset-cache"]
    for stack in [(TORCH, "3.11"), (torch, "3.11"), (torch, PYTHON)]:
        options += ["--only", "torch{}-cu130-py{}-linux".format(*stack), "--state", scratch / "s"]
        status = wheelyard_json("build", scratch / "matrix.yaml", *options, timeout=None)
        [cell] = [each for each in status["cells"] if (each["torch"], each["python"]) == stack]
        counts, options = cell["compiles"], []
        print(cell["wheel"], counts, flush=True)
        if stack == (torch, "3.11"):
            assert counts["kernels_shared"] == counts["kernels"] > 0, "the torches share no code"
    assert counts["cache_hits"] + counts["kernels_shared"] >= counts["kernels"]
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
