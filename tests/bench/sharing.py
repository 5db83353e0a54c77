"""What the benchmarks of shared compiles have in common: packages, peers and saved results.

A leg is one measured command. Its result is kept in the cache's bench/ folder, so a later run goes
on where this one stopped; delete the leg's .json file to measure it again. Every time is CPU time
in seconds, from an empty compile cache, with torch and the toolkit already downloaded.
"""

import contextlib
import fcntl
import hashlib
import json
import os
import re
import resource
import shutil
import subprocess
import sys
import tarfile
import tempfile
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

import yaml
from support.farm import started, wait_for
from support.programs import BUILD, CACHE, ROOT, UV, make_environment, run, wheelyard_json

FOLDER = CACHE / "bench"
TOOLKIT = "cuda-toolkit[nvcc,nvvm,crt,cccl,cudart,cublas,cusolver,cusparse,curand]==13.0.*"
SCCACHE = "sccache==0.16.0"

# flash-attn's own flags, and a module that costs nothing, in place of its flash_api.cpp.
FLASH_SETUP = """
import os
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

nvcc = ["-O3", "--expt-relaxed-constexpr", "--expt-extended-lambda", "--use_fast_math"]
nvcc += [f"-U__CUDA_NO_{kind}__" for kind in (
    "HALF_OPERATORS", "HALF_CONVERSIONS", "HALF2_OPERATORS", "BFLOAT16_CONVERSIONS")]
folders = ["csrc/flash_attn", "csrc/flash_attn/src", "csrc/cutlass/include"]
extension = CUDAExtension(
    "flash_kernels",
    ["module.cpp", *KERNELS],
    include_dirs=[os.path.abspath(folder) for folder in folders],
    extra_compile_args={"nvcc": nvcc},
)
setup(name="flash-kernels", version="1", packages=[], ext_modules=[extension],
      cmdclass={"build_ext": BuildExtension})
"""
MODULE = """
#include <Python.h>
static PyModuleDef module = {PyModuleDef_HEAD_INIT, "NAME"};
PyMODINIT_FUNC PyInit_NAME(void) { return PyModule_Create(&module); }
"""
WARM_SETUP = """
from setuptools import Extension, setup
import torch.utils.cpp_extension
setup(name="warm", version="1", ext_modules=[Extension("warm", ["module.cpp"])])
"""


@dataclass
class Package:
    """`recipe` names a file of matrices/. With `kernels`, only those of flash-attn's are built."""

    recipe: str
    archs: list = field(default_factory=lambda: ["8.0"])
    kernels: list = field(default_factory=list)


def cpu_so_far():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def pinned(name, requirement):
    folder = FOLDER / name
    if not folder.exists():
        run(UV, "pip", "install", "--python", sys.executable, "--target", folder, requirement)
    return folder


def toolkit():
    root = pinned("toolkit", TOOLKIT) / "nvidia/cu13"
    if not (root / "lib64").exists():
        (root / "lib/libcudart.so").symlink_to("libcudart.so.13")
        (root / "lib64").symlink_to("lib")
    return root


def provide_python(version):
    """Takes it from conda-forge, if it is neither on PATH nor among pyenv's."""
    folder = FOLDER / f"python{version}"
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    if any(pyenv.glob(f"versions/{version}.*")) or shutil.which(f"python{version}"):
        return
    if not folder.exists():
        run("micromamba", "create", "-y", "-p", folder, "-c", "conda-forge", f"python={version}")
    links = FOLDER / "pythons"
    links.mkdir(exist_ok=True)
    with contextlib.suppress(FileExistsError):
        (links / f"python{version}").symlink_to(folder / f"bin/python{version}")
    os.environ["PATH"] += f"{os.pathsep}{links}"


def interpreter(torch, python):
    folder = FOLDER / f"torch{torch}-py{python}"
    if not (folder / "bin/ninja").exists():
        shutil.rmtree(folder, ignore_errors=True)
        tools = ["pip", "setuptools", "wheel", "ninja", "packaging"]
        program = make_environment(folder, python, f"torch=={torch}", *tools)
        run(program, "-c", "import torch.utils.cpp_extension")
    return folder / "bin/python"


def gpu_code(wheel):
    """A hash of every cubin and PTX in each of the wheel's libraries."""
    [cuobjdump] = CACHE.glob("tools/lib/*/site-packages/nvidia/cu13/bin/cuobjdump")
    hashes = {}
    with zipfile.ZipFile(wheel) as archive:
        for name in (name for name in archive.namelist() if name.endswith(".so")):
            with tempfile.TemporaryDirectory() as folder:
                library = archive.extract(name, Path(folder) / "wheel")
                for kind in ("elf", "ptx"):
                    run(cuobjdump, f"--extract-{kind}", "all", library, cwd=folder, status=None)
                parts = [path.read_bytes() for path in Path(folder).iterdir() if path.is_file()]
            plain = re.sub(r"\.cpython-[^.]*", "", name)
            hashes[plain] = sorted(hashlib.sha256(part).hexdigest() for part in parts)
    assert any(hashes.values()), f"{wheel} has no GPU code"
    return hashes


class Bench:
    """One package. A cell is a pair of a torch and a Python, such as ("2.13.0", "3.12")."""

    def __init__(self, name, package):
        self.package, self.folder = package, FOLDER / name
        self.folder.mkdir(parents=True, exist_ok=True)
        text = (ROOT / f"matrices/{package.recipe}.yaml").read_text()
        self.recipe = yaml.load(text, yaml.BaseLoader)
        for key in ("extends", "overrides"):
            self.recipe.pop(key, None)
        source = self.recipe["source"]
        source["patches"] = [str(ROOT / "matrices" / path) for path in source.get("patches", [])]
        self.recipe.get("smoke", {}).pop("script", None)
        self.source = self.folder / "source"

    def result(self, leg):
        path = self.folder / f"{leg}.json"
        return json.loads(path.read_text()) if path.exists() else None

    def measure(self, leg, action):
        """Runs action(log), unless the leg has a result. It may return more to keep."""
        if self.result(leg):
            return
        with (self.folder / f"{leg}.log").open("w") as log:
            kept = action(log)
        (self.folder / f"{leg}.json").write_text(json.dumps(kept, indent=1))

    def prepare(self, cells):
        """Fetches all that the cells need. One process does it, and those beside it wait."""
        with (FOLDER / "lock").open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            for _, python in cells:
                provide_python(python)
            if not self.source.exists():
                self.unpack(cells[0])
        if self.package.kernels:
            self.recipe = {"name": "flash-kernels", "source": {"path": str(self.source)}}

    def unpack(self, cell):
        """No worker has Windows here, so this release ends once it has its patched snapshot."""
        state, partial = self.folder / "snapshot", self.folder / "partial"
        matrix = self.matrix("snapshot", [cell], system="windows")
        snapshot = wheelyard_json("build", matrix, "--state", state, status=1)["snapshot"]
        with tarfile.open(state / "blobs" / snapshot) as archive:
            archive.extractall(partial)
        if kernels := [f"csrc/flash_attn/src/{name}" for name in self.package.kernels]:
            for path in partial.glob("csrc/flash_attn/src/*.cu"):
                if path.name not in self.package.kernels:
                    path.unlink()
            for part in ("csrc/flash_attn/src", "csrc/cutlass/include"):
                shutil.copytree(partial / part, partial / "few" / part)
            (partial / "few/setup.py").write_text(FLASH_SETUP.replace("KERNELS", repr(kernels)))
            (partial / "few/module.cpp").write_text(MODULE.replace("NAME", "flash_kernels"))
        (partial / "few" if kernels else partial).rename(self.source)
        shutil.rmtree(partial, ignore_errors=True)
        shutil.rmtree(state)

    def matrix(self, name, cells, system="linux", recipe=None):
        """Writes a matrix of just these cells."""
        torches, pythons = (sorted({cell[axis] for cell in cells}) for axis in (0, 1))
        others = [(t, p) for t in torches for p in pythons if (t, p) not in cells]
        axes = {"torch": torches, "cuda": "13.0", "python": pythons, "os": system}
        recipe = recipe or self.recipe
        build = {**recipe.get("build", {}), "gpu_archs": self.package.archs, "jobs": 2}
        matrix = {**recipe, "matrix": axes, "build": build}
        if others:
            axes["exclude"] = [{"torch": torch, "python": python} for torch, python in others]
        path = self.folder / f"{name}.yaml"
        path.write_text(json.dumps(matrix))
        return path

    def warm(self, cells):
        """Has wheelyard fetch each cell's environment and toolkit, by building next to nothing."""
        for torch, python in cells:
            source = FOLDER / f"warm-{torch}-{python}"
            if (source / "done").exists():
                continue
            source.mkdir(exist_ok=True)
            (source / "setup.py").write_text(WARM_SETUP)
            (source / "module.cpp").write_text(MODULE.replace("NAME", "warm"))
            recipe = {"name": "warm", "source": {"path": str(source)}, "audit": {"gpu_code": "jit"}}
            matrix = self.matrix(source.name, [(torch, python)], recipe=recipe)
            with tempfile.TemporaryDirectory() as state:
                wheelyard_json("build", matrix, "--state", Path(state) / "state")
            (source / "done").touch()

    def pip_wheel(self, name, cell, log, path="", **variables):
        """`pip wheel` of a fresh tree, without build isolation. Returns its CPU time."""
        program, tree = interpreter(*cell), self.folder / f"{name}-tree"
        shutil.rmtree(tree, ignore_errors=True)
        shutil.copytree(self.source, tree, symlinks=True)
        # Some setup.py files would first look for a finished wheel on the network.
        forcing = re.findall(r"\w+_FORCE_BUILD", (tree / "setup.py").read_text())
        env = {
            **dict.fromkeys(forcing, "TRUE"),
            **self.recipe.get("build", {}).get("env", {}),
            "PATH": f"{path}{program.parent}:{toolkit()}/bin:/usr/bin:/bin",
            "CUDA_HOME": str(toolkit()),
            "FORCE_CUDA": "1",
            "MAX_JOBS": "2",
            "TORCH_CUDA_ARCH_LIST": ";".join(self.package.archs),
            **variables,
        }
        argv = [program, "-m", "pip", "wheel", "-v", "--no-deps", "--no-build-isolation", "."]
        before = cpu_so_far()
        subprocess.run(argv, stdout=log, stderr=log, check=True, cwd=tree, env=env)
        seconds = cpu_so_far() - before
        shutil.rmtree(tree)
        return seconds

    def pip(self, cell, log):
        name = f"pip-{'-'.join(cell)}"
        return {"cpu_s": self.pip_wheel(name, cell, log, TORCH_NO_COMPILER_WRAPPER="1")}

    def sccache(self, cell, log, is_first):
        """Its server does the compiling, so that runs as a child. Later cells find its cache."""
        program = pinned("sccache", SCCACHE) / "bin/sccache"
        cache, shims = self.folder / "sccache-cache", self.folder / "sccache-shims"
        if is_first:
            shutil.rmtree(cache, ignore_errors=True)
        shims.mkdir(exist_ok=True)
        (shims / "ccache").write_text(
            f'#!/bin/sh\nexec {program} "$@"\n'
        )  # torch prefers this name
        (shims / "ccache").chmod(0o755)
        interpreter(*cell), toolkit()

        with tempfile.TemporaryDirectory() as folder:
            socket = Path(folder) / "socket"
            settings = {"SCCACHE_DIR": str(cache), "SCCACHE_SERVER_UDS": str(socket)}
            serving = {"SCCACHE_START_SERVER": "1", "SCCACHE_NO_DAEMON": "1"}
            env = {**settings, "PATH": "/usr/bin:/bin", "SCCACHE_IDLE_TIMEOUT": "0"}
            with started(program, env={**env, **serving}, stdout=log, stderr=log) as server:
                wait_for(socket.exists, "sccache's server")
                client = self.pip_wheel("sccache", cell, log, f"{shims}:", **settings)
                before = cpu_so_far()
                stats = run(program, "--show-stats", "--stats-format=json", env=env).stdout
                run(program, "--stop-server", env=env)
                server.wait()
        counts = json.loads(stats)["stats"]
        assert counts["compile_requests"], "the build did not go through sccache"
        return {"cpu_s": client + cpu_so_far() - before, "hits": counts["cache_hits"]["counts"]}

    def wheelyard(self, name, cells, log, *options):
        """One `wheelyard build` of the cells, with their audits and smoke tests."""
        self.warm(cells)
        state = self.folder / f"{name}-state"
        shutil.rmtree(state, ignore_errors=True)
        argv = [BUILD / "wheelyard", "build", self.matrix(name, cells), "--state", state]
        before = cpu_so_far()
        subprocess.run([*argv, "--reset-cache", *options], stdout=log, stderr=log, check=True)
        total = cpu_so_far() - before

        attempts = wheelyard_json("logs", "--state", state)["attempts"]
        reports = {cell["id"]: cell for cell in wheelyard_json("status", "--state", state)["cells"]}
        built = []
        for id_ in (attempt["cell"] for attempt in attempts if attempt["stage"] == "build"):
            cell = reports[id_]
            stages = {
                a["stage"]: a["result"]["cpu_ms"] / 1000 for a in attempts if a["cell"] == id_
            }
            built.append(
                {
                    "cell": [cell["torch"], cell["python"]],
                    "cpu_s": sum(stages.values()),
                    "stages": stages,
                    "compiles": cell["compiles"],
                    "gpu_code": gpu_code(state / "wheels" / cell["channel"] / cell["wheel"]),
                }
            )
        return {"cpu_s": total, "cells": built}
