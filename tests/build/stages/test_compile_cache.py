"""Compiles shared between Pythons, with real nvcc and ccache."""

import os
import secrets
import shutil
import subprocess
import zipfile
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.farm import CELL, stages_run, write_matrix
from support.launcher import Stage
from support.programs import CACHE, NEWER_TORCH, TORCH, run, wheelyard, wheelyard_json

CUOBJDUMP = next(CACHE.glob("tools/lib/*/site-packages/nvidia/cu13/bin/cuobjdump"), "cuobjdump")


@pytest.fixture(scope="module")
def cold(tmp_path_factory):
    """The specimen on two Pythons, from an empty compile cache."""
    folder = tmp_path_factory.mktemp("cold")
    matrix = write_matrix(folder, axes={"python": ["3.11", "3.12"]})
    env = {**os.environ, "CCACHE_DIR": str(folder / "ccache")}
    state = folder / "state"

    def build(*flags):
        return wheelyard_json("build", matrix, "--state", state, *flags, env=env)["cells"]

    cells = build("--reset-cache")
    table = wheelyard("status", "--state", state).stdout
    return SimpleNamespace(**locals())


def hits_of(cell):
    return cell["compiles"]["cache_hits"], cell["compiles"]["total"]


def test_the_second_python_compiles_only_what_uses_python(cold):
    first, second = cold.cells
    assert (hits_of(first), hits_of(second)) == ((0, 2), (1, 2))
    assert first["compiles"]["saved_ms"] == 0 < second["compiles"]["saved_ms"]
    assert all(cell["compiles"]["spent_ms"] > 0 for cell in cold.cells)
    log = wheelyard("logs", "1", CELL, "--state", cold.state).stdout
    outcomes = {line.split()[-1]: line.split()[0] for line in log.splitlines() if " MB  " in line}
    assert outcomes == {"kernel/kernel.cu": "cached", "module.cpp": "compiled"}


def test_each_cell_shows_what_it_cost(cold):
    for cell in cold.cells:
        assert all(cell["times"][stage] > 0 for stage in ("build", "stamp", "audit", "smoke"))
        assert 100 << 20 < cell["peak_memory"] < 16 << 30
    [row] = [line for line in cold.table.splitlines() if line.startswith(CELL)]
    assert "iB" in row and row.endswith("1 of 2")


def test_the_release_shows_the_time_that_was_saved(cold):
    sums = wheelyard_json("status", "1", "--state", cold.state)["compiles"]
    assert sums["saved_ms"] == cold.cells[1]["compiles"]["saved_ms"]


def test_an_unchanged_matrix_compiles_nothing(cold):
    assert all(cell["reused"] for cell in cold.build())
    assert stages_run(cold.state) == ["snapshot"]


def test_a_cached_and_an_uncached_build_have_the_same_imports_and_gpu_code(cold, tmp_path):
    [uncached] = cold.build("--rebuild", "--no-cache", "--only", "py3.12")
    assert hits_of(uncached) == (0, 2)

    def substance(cell):
        wheel = cold.state / "wheels" / cell["channel"] / cell["wheel"]
        [binary] = wheelyard_json("inspect", wheel)["binaries"]
        with zipfile.ZipFile(wheel) as archive:
            library = archive.extract(binary["path"], tmp_path / cell["sha256"])
        run(CUOBJDUMP, "--extract-elf", "all", library, cwd=Path(library).parent)
        cubins = [path.read_bytes() for path in sorted(Path(library).parent.glob("*.cubin"))]
        assert cubins
        return binary["imports"], binary["needed"], binary["gpu_code"], cubins

    assert uncached["sha256"] != cold.cells[1]["sha256"]
    assert substance(uncached) == substance(cold.cells[1])


# What follows drives the launcher as a build does, without the seconds that importing torch takes.

KERNEL = """
#if __CUDA_ARCH__ == 800
#include "first.h"
#elif __CUDA_ARCH__ == 900
#include "second.h"
#else
#include "host.h"
#endif
#include <marker.h>
__global__ void fill(int *x) { *x = VALUE; }
"""
SPECS = "*cc1plus:\n+ -fwrapv\n"


def unshare(path, extra):
    """Changes a file that may be a hard link into the cache."""
    content, mode = path.read_bytes(), path.stat().st_mode
    path.unlink()
    path.write_bytes(content + extra)
    path.chmod(mode)


class Machine:
    """A source tree, a toolkit and a compiler, all of which a test may change."""

    def __init__(self, folder, toolkit):
        self.folder, self.builds = folder, 0
        self.source, self.toolkit = folder / "source", folder / "toolkit"
        self.system, self.compiler = folder / "system", folder / "compiler"
        for place in (self.source / "early", self.source / "late", self.system, self.compiler):
            place.mkdir(parents=True)
        (self.source / "kernel.cu").write_text(KERNEL)
        (self.source / "plain.cpp").write_text(
            '#include "host.h"\n#include <marker.h>\nint x = VALUE;\n'
        )
        for name in ("first.h", "second.h", "host.h"):
            (self.source / "late" / name).write_text("#define VALUE 1\n")
        (self.system / "marker.h").write_text("\n")

        self.toolkit.mkdir()
        for entry in toolkit.iterdir():
            if entry.name == "bin":
                shutil.copytree(entry, self.toolkit / "bin")
            else:
                (self.toolkit / entry.name).symlink_to(entry)
        shutil.copy(shutil.which("as"), self.compiler / "as")
        (self.compiler / "g++").write_text(f'#!/bin/sh\nexec g++ -B{self.compiler} "$@"\n')
        (self.compiler / "g++").chmod(0o755)
        self.env = {
            "PATH": "/usr/bin:/bin",
            "CXX": str(self.compiler / "g++"),
            "CCACHE_DIR": str(folder / "ccache"),
        }
        self.flags, self.no_cache = ["-O2"], False

    def compile(self, *names, torch=TORCH, python="3.12"):
        """Compiles the files in a new attempt's folder, and says which came from the cache."""
        self.builds += 1
        root = self.folder / f"attempt-{self.builds}"
        source = shutil.copytree(self.source, root / "source")
        venv = min(CACHE.glob(f"envs/torch{torch}-cu130-py{python}-linux-*/bin")).parent
        stage = Stage(root, venv / "bin/python", self.toolkit, self.env, no_cache=self.no_cache)
        env = stage.env

        [headers] = venv.glob("lib/*/site-packages/torch/include")
        folders = [f"-I{source}/early", f"-I{source}/late", f"-I{headers}", "-isystem", self.system]
        archs = [f"-gencode=arch=compute_{n},code=sm_{n}" for n in (80, 90)]
        for name in names:
            compiler = ["nvcc", *archs] if name.endswith(".cu") else [env["CXX"], "-MMD"]
            argv = [*compiler, *self.flags, *folders, "-c", source / name, "-o", f"{name}.o"]
            subprocess.run(argv, env=env, cwd=source, check=True)
            assert (source / f"{name}.o").stat().st_size > 0
        assert len(stage.compiles()) == len(names)
        return [each["source"] for each in stage.compiles() if each["hit"] == "call"]


@pytest.fixture(scope="module")
def machine(request, tmp_path_factory):
    """It needs what the cold build fetches."""
    needs = ["toolkits/cuda13.0-*/**/bin/nvcc"]
    needs += [f"envs/torch{TORCH}-cu130-py{python}-linux-*/bin" for python in ("3.11", "3.12")]
    if not all(any(CACHE.glob(pattern)) for pattern in needs):
        request.getfixturevalue("cold")
    toolkit = min(CACHE.glob(needs[0])).parent.parent
    machine = Machine(tmp_path_factory.mktemp("machine"), toolkit)
    assert machine.compile("kernel.cu", "plain.cpp") == []
    return machine


def test_the_same_code_hits_from_another_folder_and_python(machine):
    assert machine.compile("kernel.cu", "plain.cpp", python="3.11") == ["kernel.cu", "plain.cpp"]


def append(path):
    return lambda machine: unshare(machine.folder / path, b"\n")


def edit_ptxas_in_place(machine):
    path = machine.toolkit / "bin/ptxas"
    before = path.stat()
    path.write_bytes(path.read_bytes().replace(b"Copyright", b"COPYRIGHT", 1))
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


CHANGES = {
    "the source": ("kernel.cu", append("source/kernel.cu")),
    "a header of the first architecture alone": ("kernel.cu", append("source/late/first.h")),
    "a header of the second architecture alone": ("kernel.cu", append("source/late/second.h")),
    "a header of the host's pass alone": ("kernel.cu", append("source/late/host.h")),
    "a system header": ("plain.cpp", append("system/marker.h")),
    "a new header that is found first": (
        "plain.cpp",
        lambda machine: (machine.source / "early/host.h").write_text("#define VALUE 2\n"),
    ),
    "a flag": ("kernel.cu", lambda machine: machine.flags.append("-DUNUSED")),
    "a flag in nvcc's variables": (
        "kernel.cu",
        lambda machine: machine.env.update(NVCC_APPEND_FLAGS="--use_fast_math"),
    ),
    "a program that keeps its inode, size and time": ("kernel.cu", edit_ptxas_in_place),
    "nvcc": ("kernel.cu", append("toolkit/bin/nvcc")),
    "a program that nvcc runs": ("kernel.cu", append("toolkit/bin/ptxas")),
    "the compiler": ("plain.cpp", append("compiler/g++")),
    "the compiler behind nvcc": ("kernel.cu", append("compiler/g++")),
    "a program that the compiler runs": ("plain.cpp", append("compiler/as")),
    "the compiler's specs": (
        "plain.cpp",
        lambda machine: (machine.compiler / "specs").write_text(SPECS),
    ),
}


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_compiles_again(machine, change):
    name, make = CHANGES[change]
    assert machine.compile(name) == [name] or machine.compile(name) == [name]
    make(machine)
    assert machine.compile(name) == []


def test_the_folder_that_a_compiler_was_fetched_to_makes_no_difference(machine):
    (machine.compiler / "specs").write_text("*link_libgcc:\n%D -L\\/one\\/cache\n\n")
    machine.compile("plain.cpp")
    (machine.compiler / "specs").write_text("*link_libgcc:\n%D -L\\/other\\ cache\n\n")
    assert machine.compile("plain.cpp") == ["plain.cpp"]


def test_another_torch_compiles_again(machine):
    if not list(CACHE.glob(f"envs/torch{NEWER_TORCH}-cu130-py3.12-linux-*/bin")):
        pytest.skip(f"no build has fetched torch {NEWER_TORCH} yet")
    (machine.source / "versioned.cpp").write_text("#include <torch/headeronly/version.h>\n")
    assert machine.compile("versioned.cpp") == []
    assert machine.compile("versioned.cpp", python="3.11") == ["versioned.cpp"]
    assert machine.compile("versioned.cpp", torch=NEWER_TORCH) == []


def test_nvcc_may_be_a_link_as_it_is_on_conda_forge(machine, monkeypatch):
    machine.compile("kernel.cu")
    linked = machine.folder / "linked"
    (linked / "bin").mkdir(parents=True)
    (linked / "bin/nvcc").symlink_to(machine.toolkit / "bin/nvcc")
    monkeypatch.setattr(machine, "toolkit", linked)
    assert machine.compile("kernel.cu") == ["kernel.cu"]


def test_it_builds_without_ccache(machine, monkeypatch):
    machine.compile("plain.cpp")
    monkeypatch.setattr(machine, "no_cache", True)
    assert machine.compile("plain.cpp") == []


@pytest.mark.parametrize("verify", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_file_with_all_of_torchs_headers_serves_another_python(machine, tmp_path, verify):
    """As torch-scatter's files are: Python.h first, and then what brings in pybind11."""
    text = "#include <Python.h>\n#include <torch/extension.h>\n"
    text += "torch::Tensor twice(torch::Tensor x) { return x + x; }\n"
    sharing = {"pythons": True, "verify": verify, "generation": secrets.randbits(48)}
    hits = []
    for python in ("3.11", "3.12"):
        venv = min(CACHE.glob(f"envs/torch{TORCH}-cu130-py{python}-linux-*/bin")).parent
        env = {"PATH": "/usr/bin:/bin", "CCACHE_DIR": str(tmp_path / "ccache")}
        stage = Stage(tmp_path / python, venv / "bin/python", machine.toolkit, env, sharing=sharing)
        (stage.source / "twice.cpp").write_text(text)
        folders = "-I../torch/include -I../torch/include/torch/csrc/api/include -I../python"
        stage.shell(f"c++ -std=c++20 -O1 {folders} -c twice.cpp -o twice.o")
        hits += [(each["hit"], each["verification"]) for each in stage.compiles()]
    assert hits == [("none", "none"), ("python", "same" if verify else "none")]
