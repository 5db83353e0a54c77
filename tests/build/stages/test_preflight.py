"""The preflight, as `plan --preflight` and before a long build."""

import uuid

import pytest
from support.farm import CELL
from support.programs import NEWER_TORCH, wheelyard

# It builds as torch's builder does, but without the seconds that importing torch takes.
SETUP = """
import glob, importlib.util, os, subprocess
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

torch = os.path.dirname(importlib.util.find_spec("torch").origin)
flags = ["-std=c++17", f"-I{torch}/include", "-Ithird_party/tiles/include", "-DTILE=4"]
with open("runs", "a") as runs:
    runs.write("run\\n")

class Build(build_ext):
    def build_extension(self, extension):
        for kernel in sorted(glob.glob("*.cu")) if not os.getenv("KIT_NO_CUDA", "") else []:
            nvcc = ["nvcc", "-Xcompiler=-fPIC", "-arch=sm_80", *flags]
            if not os.path.exists(kernel + ".o"):
                subprocess.run([*nvcc, "-c", kernel, "-o", kernel + ".o"], check=True)
            extension.extra_objects.append(kernel + ".o")
        super().build_extension(extension)
        subprocess.run(os.getenv("AFTER", "true"), shell=True, check=True)

extension = Extension("kit", ["host.cpp"], extra_compile_args=flags)
setup(name="kit", version="1.0", ext_modules=[extension], cmdclass={"build_ext": Build})
"""
KERNEL = "__global__ void twice(float *x) { *x *= TILE; }\n"
PROJECT = {"setup.py": SETUP, "host.cpp": "int tile = TILE;\n", "kernel.cu": KERNEL}
JIT_PROJECT = {
    "setup.py": "from setuptools import setup\nsetup(name='kit', py_modules=['kit'])",
    "kit.py": "from torch.utils.cpp_extension import load\nops = load('ops', ['kernel.cu'])",
    "kernel.cu": KERNEL,
}
NEEDS_CXX20 = "#if __cplusplus < 202002L\n#error C++20 or later is required\n#endif\n"


def preflight(yard, status):
    [found] = yard.run("plan", "--preflight", yard.matrix, status=status)["preflight"]
    return found


def test_plan_reports_files_architectures_and_flags_once_for_all_pythons(yard):
    source = yard.source({**PROJECT, "other.cu": KERNEL, "host.cpp": NEEDS_CXX20})
    axes = {"torch": NEWER_TORCH, "python": ["3.12", "3.11"]}
    yard.write(source=source, axes=axes, build={"gpu_archs": ["8.0", "9.0+PTX"]}, audit={})
    found = preflight(yard, 0)
    host, kernels = found["build"]["groups"]
    assert (found["outcome"], found["build"]["complete"]) == ("passed", True)
    assert (host["cuda"], host["files"]) == (False, ["host.cpp"])
    assert (kernels["files"], kernels["gpu_archs"]) == (
        ["kernel.cu", "other.cu"],
        ["8.0", "9.0+PTX"],
    )
    assert {"-DTILE=4", "-std=c++20"} <= {*host["flags"]} & {*kernels["flags"]}
    assert found["build"]["checked"] == ["host.cpp", "kernel.cu"]
    assert any("(build.adjust.cxx_standard)" in each for each in found["adjustments"])
    assert not yard.state.exists()


@pytest.mark.parametrize(
    ("files", "build", "advice"),
    [
        (
            {**PROJECT, "setup.py": SETUP.replace('not os.getenv("KIT_NO', 'os.getenv("KIT')},
            {},
            "compiles no CUDA file: the build leaves out the source's .cu files. Set the variable "
            "that turns them on in build.env; setup.py reads KIT_CUDA",
        ),
        (
            {**PROJECT, ".gitmodules": '[submodule "t"]\r\n\tpath = third_party/tiles\r\n'},
            {},
            "the submodule third_party/tiles is empty, but host.cpp takes headers from it; run",
        ),
        (
            {**PROJECT, "host.cpp": NEEDS_CXX20},
            {"adjust": {"cxx_standard": False}},
            "The C++ standard is wrong; set build.adjust.cxx_standard to true",
        ),
        (JIT_PROJECT, {}, "only at run time (JIT). To publish it as it is, set audit.gpu_code"),
    ],
    ids=["no kernel", "submodule", "standard", "jit"],
)
def test_plan_says_what_to_do(yard, files, build, advice):
    yard.write(source=yard.source(files), build=build, audit={})
    done = wheelyard("plan", "--preflight", yard.matrix, status=1)
    assert f"preflight of {CELL}" in done.stdout
    assert advice in done.stdout.splitlines()[-1]


def test_a_long_build_stops_at_a_fault_before_it_compiles(yard):
    kernels = {f"k{number}.cu": KERNEL for number in range(8)}
    source = yard.source({**PROJECT, **kernels, "k0.cu": "__global__ void f() { no_such_name; }"})
    yard.write(source=source, audit={})
    [cell] = yard.build(status=1)
    assert cell["reason"].startswith("the preflight of k0.cu failed")
    assert "no_such_name" in cell["reason"] and cell["compiles"]["total"] == 0


def test_a_preflight_that_cannot_finish_leaves_nothing_behind_and_is_not_repeated(yard):
    # The check of the object stops the preflight, and the last command ends the real build.
    after = "test -s kernel.cu.o && echo runs: $(cat runs) && false"
    unused = {f"vendored/{uuid.uuid4()}.cu": KERNEL for _ in range(8)}
    yard.write(source=yard.source({**PROJECT, **unused}), build={"env": {"AFTER": after}})
    [cell] = yard.build(status=1)
    log = yard.run("logs")["attempts"][-1]["log"]
    assert "may not hold for the real build" in log and "the preflight passed" in log
    assert "checking the syntax" not in log, "two files are quicker to compile"
    assert "\nruns: run\n" in log and cell["compiles"]["total"] == 2

    (yard.folder / "project/host.cpp").write_text("edited")
    [cell] = yard.build(status=1)
    assert "edited" in cell["reason"]
    assert "== preflight" not in yard.run("logs")["attempts"][-1]["log"]


def test_a_header_that_the_build_generates_with_its_own_program_is_no_fault(yard):
    generate = """
subprocess.run("cc -c gen.c && cc gen.o -o gen && ./gen > made.h", shell=True, check=True)
extension = """
    files = {
        "setup.py": SETUP.replace("\nextension = ", generate),
        "gen.c": '#include <stdio.h>\nint main(void) { return puts("#define MADE 1") < 0; }',
        "kernel.cu": '#include "made.h"\n__global__ void f(int *x) { *x = MADE; }',
    }
    yard.write(source=yard.source({**PROJECT, **files}))
    found = preflight(yard, 0)
    assert "kernel.cu" not in found["build"]["checked"]
    assert any("may generate headers" in note and "MADE" in note for note in found["notes"])
