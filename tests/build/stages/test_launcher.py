"""The cell decides on architectures and the C++ standard, with real nvcc and GCC."""

import re
import sys

import pytest
from support.launcher import Stage
from support.programs import CACHE, TORCH, run

CUOBJDUMP = next(CACHE.glob("tools/lib/*/site-packages/nvidia/cu13/bin/cuobjdump"), "cuobjdump")
ADJUST = {"gpu_archs": True, "cxx_standard": True}
KERNEL = "__global__ void fill(int *x) { %s; *x = 1; }\n"
SOURCES = {
    "plain.cu": KERNEL % "",
    "hopper.cu": KERNEL % 'asm volatile("wgmma.fence.sync.aligned;")',
    "ampere.cu": KERNEL % "x[1] = __reduce_add_sync(~0u, x[1])",
    "broken.cu": KERNEL % "no_such_function()",
    "new.cpp": "static_assert(__cplusplus >= 202002L);\n",
    "new.cu": "static_assert(__cplusplus >= 202002L);\n",
    "broken.cpp": "int x = undeclared;\n",
    "plain.c": "int class;\n",
}


def gencode(*numbers):
    return " ".join(f"-gencode arch=compute_{n},code=sm_{n}" for n in numbers)


@pytest.fixture
def stage(cached, tmp_path):
    """Makes a cell whose torch has only the header that asks for C++20."""
    cached(f"envs/torch{TORCH}-cu130-py3.12-linux-*/bin")
    toolkit = cached("toolkits/cuda13.0-*/**/bin/nvcc").parent.parent
    torch = tmp_path / "site/torch"
    (torch / "include/ATen").mkdir(parents=True)
    (torch / "__init__.py").touch()
    (torch / "include/ATen/ATen.h").write_text("#if __cplusplus < 202002L\n#error old\n#endif\n")
    env = {"PATH": "/usr/bin:/bin", "PYTHONPATH": str(torch.parent)}

    def make(*archs, adjust=ADJUST, **options):
        root = tmp_path / "an attempt"
        made = Stage(
            root, sys.executable, toolkit, env, archs, adjust=adjust, no_cache=True, **options
        )
        for name, text in SOURCES.items():
            (made.source / name).write_text(text)
        return made

    return make


def code_in(stage, name):
    listed = run(CUOBJDUMP, "--list-elf", "--list-ptx", stage.source / name).stdout
    return sorted(set(re.findall(r"sm_(\w+\.(?:cubin|ptx))", listed)))


def test_the_cell_decides_wherever_the_package_names_its_own(stage):
    cell = stage("8.0", "9.0+PTX")
    (cell.source / "flags").write_text(gencode(35))
    cell.shell(
        f'NVCC_APPEND_FLAGS="{gencode(75)}" "$CUDA_HOME/bin/nvcc" --options-file flags '
        "-ccbin $CC -std=c++20 -c plain.cu -o plain.o"
    )
    assert code_in(cell, "plain.o") == ["80.cubin", "90.cubin", "90.ptx"]
    [sentence] = cell.act("report")["environment"]["adjustments"]
    assert "8.0 9.0+PTX where the package names 3.5 7.5" in sentence
    assert cell.log.count(sentence) == 1


def test_older_architectures_are_left_out_and_reported(stage):
    cell = stage("7.5", "9.0")
    cell.shell("nvcc -arch=sm_80 -std=c++20 -c plain.cu")
    assert code_in(cell, "plain.o") == ["90.cubin"]
    environment = cell.act("report")["environment"]
    assert (environment["gpu_archs"], environment["left_out_archs"]) == (["9.0"], ["7.5"])
    assert "left out 7.5" in environment["adjustments"][0]


def test_a_file_keeps_the_part_of_a_shared_list_that_it_is_written_for(stage):
    cell = stage("7.5", "9.0", "12.0")
    flags = gencode(75, "90a", "120a")
    cell.shell(f"for f in plain ampere hopper; do nvcc {flags} -c $f.cu; done")
    assert code_in(cell, "plain.o") == ["120a.cubin", "75.cubin", "90a.cubin"]
    assert code_in(cell, "ampere.o") == ["120a.cubin", "90a.cubin"]
    assert code_in(cell, "hopper.o") == ["90a.cubin"]
    result = cell.act("report")
    assert "compiled hopper.cu for 9.0a alone" in "\n".join(result["environment"]["adjustments"])
    assert '"__reduce_add_sync" is undefined' in "\n".join(result["environment"]["adjustments"])
    assert "not every kernel has code for 7.5 12.0" in result["warnings"][0]


def test_a_file_for_a_gpu_that_the_cell_lacks_still_links(stage):
    cell = stage("8.0")
    cell.shell(f"nvcc {gencode(80, '90a')} -c hopper.cu")
    assert code_in(cell, "hopper.o") == ["90a.cubin"]


def test_an_error_in_the_source_or_on_a_newer_gpu_is_not_hidden(stage):
    cell = stage("8.0", "9.0")
    (cell.source / "old.cu").write_text("#if __CUDA_ARCH__ >= 900\n#error too new\n#endif\n")
    assert "no_such_function" in cell.shell("nvcc -c broken.cu", status=None).stderr
    assert "too new" in cell.shell("nvcc -c old.cu", status=None).stderr
    assert [each["failed"] for each in cell.compiles()] == [True, True]


@pytest.mark.parametrize(
    "mistake", ['#include "absent.h"', "__device__ int x = 1 }", "static __device__ void f() {}"]
)
def test_a_mistake_in_the_code_for_an_older_gpu_fails_the_build(stage, mistake):
    cell = stage("7.5", "9.0")
    old = f"#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ < 800\n{mistake}\n#endif\n"
    (cell.source / "old.cu").write_text(old)
    cell.shell("! nvcc -Werror all-warnings -c old.cu")
    assert [each["failed"] for each in cell.compiles()] == [True]


def test_a_device_link_follows(stage):
    cell = stage("9.0")
    cell.shell("nvcc -arch=sm_75 -dc plain.cu; nvcc -arch=sm_75 -dlink plain.o -o linked.o")
    assert code_in(cell, "linked.o") == ["90.cubin"]


def test_link_time_optimisation_is_kept(stage):
    cell = stage("9.0")
    steps = cell.shell("nvcc -arch=sm_75 -dlto -dc plain.cu --verbose").stderr
    assert "-arch compute_90" in steps and ".ltoir" in steps and "compute_75" not in steps


def test_the_standard_is_raised_to_what_torch_requires(stage):
    cell = stage("8.0")
    cell.shell("$CXX -std=c++17 -c new.cpp; c++ -c new.cpp; nvcc -std=c++17 -c new.cu")
    assert cell.shell("$CC -Werror -c plain.c").stderr == ""
    adjustments = cell.act("report")["environment"]["adjustments"]
    assert len([each for each in adjustments if "C++20" in each and "names C++17" in each]) == 1


def test_each_adjustment_can_be_turned_off(stage):
    cell = stage("9.0", adjust={})
    cell.shell(f"nvcc {gencode(75)} -c plain.cu; ! $CXX -std=c++17 -c new.cpp")
    assert code_in(cell, "plain.o") == ["75.cubin"]
    environment = cell.act("report")["environment"]
    assert (environment["adjustments"], environment["left_out_archs"]) == ([], [])


def test_recording_compiles_nothing_and_the_check_finds_the_errors(stage):
    cell = stage("8.0", "9.0")
    cell.shell("$CC -c plain.c")
    cell.act("record")
    assert "release 13.0" in cell.shell("nvcc -V").stdout
    cell.shell('cp broken.cpp "$TMPDIR"; ! $CXX -c "$TMPDIR/broken.cpp"')
    for compiler, name, complaint in [
        ("nvcc -std=c++17", "new.cu", None),
        ("$CXX -std=c++17 -MMD -MF rule.d", "new.cpp", None),
        ("nvcc -MD -MF rule.d -MT x", "broken.cu", "no_such_function"),
        ("$CXX", "broken.cpp", "undeclared"),
    ]:
        cell.shell(f"{compiler} -c {name} -o made.o; $CXX -shared made.o -o made.so")
        reason = cell.act("check").get("reason")
        assert complaint in reason if complaint else not reason
        cell.state["result"].update(fault=None, reason=None)
    first, *others = cell.compiles("recorded.jsonl")
    assert (first["gpu_archs"], first["cxx_standard"], len(others)) == (["8.0", "9.0"], 20, 3)
    assert [each["source"] for each in cell.compiles()] == ["plain.c"]
