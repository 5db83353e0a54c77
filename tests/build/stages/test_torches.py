"""GPU code shared between torch releases, with real nvcc. A small header stands for each torch."""

import itertools
import json
import os
import secrets
import shutil
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from support.launcher import Stage
from support.programs import BUILD, CACHE, NEWER_TORCH, ROOT, TORCH, run

NVCC = "toolkits/cuda13.0-*/**/bin/nvcc"

TORCH_H = """\
#define TORCH_VERSION_MINOR 13
#define C10_WARP_SIZE 32
#define C10_CHECK(x) ((void)(x))
namespace c10 {
struct State { int seed; int offset; };
struct alignas(4) Pair { float first, second; };
constexpr int rounds = 10;
__device__ const int primes[] = {2, 3, 5, 7};
inline __device__ int unpack(State state) { return state.seed + state.offset; }
inline __device__ float widen(double x) { return x * 2; }
template <class T> struct Limits { static constexpr int digits = 24; };
inline __device__ void scale(float *x, int n) {
#pragma unroll 2
    for (int i = 0; i < n; i++) x[i] *= 3;
}
inline __device__ int shifted(int x) { asm("shl.b32 %0, %0, 1;" : "+r"(x)); return x; }
inline __device__ int twice(const int *in, int *out) { *out = *in; return *in; }
__attribute__((always_inline)) inline __device__ int square(int x) { return x * x; }
}
#define C10_LAUNCH_BOUNDS __launch_bounds__(128)
"""

KERNEL = """\
#include <cassert>
#include <torch.h>
namespace {
__global__ void C10_LAUNCH_BOUNDS fill(c10::State state, c10::Pair *pairs, float *x, int *n) {
    pairs[0] = pairs[*n];
    c10::scale(x, *n);
    x[0] = c10::unpack(state) * c10::rounds + c10::widen(x[1]) + c10::Limits<float>::digits;
    n[1] = n[2] / C10_WARP_SIZE + c10::primes[n[3]] + c10::shifted(n[4]) + c10::square(n[5]);
    n[6] = c10::twice((const int *)pairs, (int *)x);
#if TORCH_VERSION_MINOR >= 14
    n[7] = 1;
#endif
}
}
static __constant__ int bias = 4;
template <class T> __global__ void look_up(T *x) {
    const int table[] = {3, 1, 4, 1, 5, 9, 2, 6, 5, 3, 5, 8, 9, 7, 9, 3, 2, 3, 8, 4};
    *x = table[*x] + bias;
    CHECKED(*x);
}
template <class T> void launch(T *x);
template <> void launch(int *x) {
    C10_CHECK(x);
    fill<<<1, 1>>>({}, nullptr, nullptr, x);
    look_up<<<1, 1>>>(x);
}
void names_the_module() {}
"""

# All that a new torch brings without changing a kernel: moved lines, new host code, and GPU code
# that nothing calls, which shifts the numbers in the front end's names.
CHECK_H = """\
inline __host__ __device__ int describe(int i) {
    const int codes[] = {1, 7, 2, 9, 4, 4, 8, 3, 1, 7, 2, 9, 4, 4, 8, 3, 5, 5, 6, 0};
    return codes[i] + "a message"[i];
}
#undef C10_CHECK
#define C10_CHECK(x) [&] { if (describe(*(x))) __builtin_abort(); }()
"""
SAME_LINES_TORCH_H = TORCH_H + CHECK_H
NEXT_TORCH_H = "struct Tensor { long sizes[8]; };\n" + SAME_LINES_TORCH_H

CHANGES = {
    "a struct's layout": ("int seed; int offset;", "int seed; int device; int offset;"),
    "an inline device function": ("state.seed + state.offset", "state.seed - state.offset"),
    "a constant": ("rounds = 10", "rounds = 7"),
    "a table": ("{2, 3, 5, 7}", "{2, 3, 5, 11}"),
    "a macro": ("C10_WARP_SIZE 32", "C10_WARP_SIZE 64"),
    "an overload": (
        "template <",
        "inline __device__ float widen(float x) { return x; }\ntemplate <",
    ),
    "a specialisation": (
        "= 24; };",
        "= 24; };\ntemplate <> struct Limits<float> { static constexpr int digits = 23; };",
    ),
    "an unroll hint": ("unroll 2", "unroll 8"),
    "an alignment hint": ("alignas(4)", "alignas(8)"),
    "an aliasing hint": ("int *in, int *out", "int *__restrict__ in, int *__restrict__ out"),
    "an inlining hint": ("always_inline", "noinline"),
    "launch bounds": ("__launch_bounds__(128)", "__launch_bounds__(256)"),
    "inline assembly": ("%0, 1;", "%0, 2;"),
    "#if on the version": ("MINOR 13", "MINOR 14"),
}


class Cells:
    """Compiles one file, each time in a new attempt's folder, with one store for all."""

    def __init__(self, folder, nvcc):
        self.folder, self.nvcc, self.numbers = folder, nvcc, itertools.count()
        self.store = folder / "results"
        self.seed = ["--frandom-seed=1"] if "frandom-seed" in run(nvcc, "--help").stdout else []

    def prepare(self, torch, flags, kernel):
        root = self.folder / f"attempt {next(self.numbers)}"
        (root / "source").mkdir(parents=True)
        (root / "source/kernel.cu").write_text(kernel)
        (root / "torch.h").write_text(torch)
        (root / "results.json").write_text(json.dumps({"folder": str(self.store)}))
        words = ["-std=c++14", "-I..", "-DCHECKED(x)=", *flags, "-c", "kernel.cu", "-o", "kernel.o"]
        return root, [self.nvcc, *self.seed, *words]

    def compile(self, torch=TORCH_H, flags=("-arch=sm_80",), mode="cached", kernel=KERNEL):
        root, argv = self.prepare(torch, flags, kernel)
        done = run(BUILD / "tests/unit/build/nvcc_steps", root, mode, *argv, cwd=root / "source")
        path = root / "source/kernel.o"
        code = path.read_bytes() if path.exists() else None
        return SimpleNamespace(**json.loads(done.stdout), log=done.stderr, object=code, root=root)

    def plain(self, torch, flags, kernel=KERNEL):
        """What nvcc alone makes, under the same name for the source's folder."""
        root, argv = self.prepare(torch, flags, kernel)
        name = "--orig_src_path_name=/source/kernel.cu"
        done = run(*argv, "--keep", "-Xcudafe", name, cwd=root / "source")
        code = (root / "source/kernel.o").read_bytes()
        return SimpleNamespace(log=done.stderr, object=code, root=root)


@pytest.fixture
def nvcc(cached):
    """WHEELYARD_TEST_NVCC tries another toolkit."""
    return Path(os.environ.get("WHEELYARD_TEST_NVCC") or cached(NVCC))


@pytest.fixture
def old_nvcc(cached, tmp_path):
    """CUDA 12 takes no seed, and runs its steps in another order."""
    prefix, answer = CACHE / "test-cuda12", CACHE / "test-cuda12.json"
    if not answer.exists():
        specs = [f"cuda-{part}=12.4" for part in ("nvcc-tools", "nvcc-impl", "cudart-dev")]
        question = {"specs": specs, "prefix": str(prefix), "cache": str(tmp_path / "conda")}
        (tmp_path / "question").write_text(json.dumps(question))
        script = ROOT / "workers/conda.py"
        run(cached("envs/rattler-*/bin/python"), script, "install", tmp_path / "question", answer)
    return prefix / "bin/nvcc"


@pytest.fixture
def cells(tmp_path, nvcc):
    return Cells(tmp_path, nvcc)


@pytest.fixture(scope="module")
def firsts():
    return {}


@pytest.fixture
def first(cells, firsts):
    """The first torch's compile, which runs once, and a store that holds only its results."""
    if not firsts:
        firsts.update(compile=cells.compile(), store=cells.folder / "first")
        shutil.copytree(cells.store, firsts["store"])
    shutil.copytree(firsts["store"], cells.store, dirs_exist_ok=True)
    return firsts["compile"]


def test_the_next_torch_hits_and_gets_the_object_that_nvcc_makes(cells, first):
    assert first.understood and not first.hit and first.saved_ms == 0
    second = cells.compile(NEXT_TORCH_H)
    assert second.hit and second.saved_ms > 0
    assert second.object == cells.plain(NEXT_TORCH_H, ["-arch=sm_80"]).object
    assert second.object != first.object, "the host's code is the new torch's"


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_to_the_gpu_code_misses(cells, first, change):
    old, new = CHANGES[change]
    changed = cells.compile(TORCH_H.replace(old, new, 1))
    assert changed.status == 0 and not changed.hit
    assert changed.object != first.object


@pytest.mark.parametrize("flag", ["-fmad=false", "-Xptxas=-O0"])
def test_an_option_of_a_step_is_in_its_key(cells, first, flag):
    flags = ["-arch=sm_80", flag]
    assert cells.compile(flags=flags).object == cells.plain(TORCH_H, flags).object != first.object


SEVERAL = [
    "-gencode=arch=compute_80,code=[sm_80,sm_86]",
    "-gencode=arch=compute_120,code=sm_120",
    "-gencode=arch=compute_90,code=compute_90",
]
COMMANDS = {
    "relocatable code": (["-arch=sm_80", "-rdc=true"], NEXT_TORCH_H),
    "architectures of both back ends, in threads": ([*SEVERAL, "--threads", "2"], NEXT_TORCH_H),
    "numbered names in the PTX": (["-arch=sm_80", "-UCHECKED", "-DCHECKED=assert"], NEXT_TORCH_H),
}


@pytest.mark.parametrize("command", COMMANDS)
def test_a_hit_is_exact_with(cells, command):
    flags, torch = COMMANDS[command]
    assert not cells.compile(flags=flags).hit
    second = cells.compile(torch, flags)
    assert second.hit
    assert second.object == cells.plain(torch, flags).object


LIBRARY_KERNEL = """\
#include <torch.h>
#include <cuda/std/utility>
struct Wide { union { long parts[2]; double both; }; };
__global__ void add(Wide *x) { x[0] = x[x->parts[1]]; }
"""


@pytest.mark.parametrize(
    ("header", "standard"), [("struct S { union { int i; }; } s;", "c++17"), ("", "c++20")]
)
def test_a_number_in_the_name_of_a_type_is_no_miss(cells, header, standard):
    """A new torch brings unnamed types of its own, and may need a newer C++."""
    flags = ["-arch=sm_80", "-std=c++17"]
    assert not cells.compile("", flags, kernel=LIBRARY_KERNEL).hit
    flags[-1] = f"-std={standard}"
    second = cells.compile(header, flags, kernel=LIBRARY_KERNEL)
    assert second.hit
    assert second.object == cells.plain(header, flags, LIBRARY_KERNEL).object


def test_line_information_is_shared_only_while_the_lines_stay(cells):
    flags = ["-arch=sm_80", "-lineinfo"]
    cells.compile(flags=flags)
    second = cells.compile(SAME_LINES_TORCH_H, flags)
    assert second.hit
    assert second.object == cells.compile(SAME_LINES_TORCH_H, flags, "uncached").object
    assert not cells.compile("\n" + TORCH_H, flags).hit


def test_a_file_with_no_external_name_hits_where_nvcc_takes_no_seed(cells):
    """As in CUDA 12, nvcc then puts the id of its process in the kernels' names."""
    cells.seed, kernel = [], KERNEL.replace("void names_the_module() {}", "")
    first, second = cells.compile(kernel=kernel), cells.compile(SAME_LINES_TORCH_H, kernel=kernel)
    assert first.status == 0 and second.hit
    assert second.object == cells.compile(SAME_LINES_TORCH_H, mode="uncached", kernel=kernel).object


def test_the_same_text_skips_the_front_end_and_keeps_its_warnings(cells):
    kernel = "__global__ void k(int *x) { int idle; *x = 1; }\n"
    flags = ["-arch=sm_80", "-Xptxas", "-v"]
    first, second = (cells.compile(flags=flags, kernel=kernel) for _ in range(2))
    assert second.hit and second.object == first.object
    assert second.log == first.log
    assert "never referenced" in second.log and "registers" in second.log


def test_the_rule_for_make_is_the_one_that_nvcc_writes(cells):
    (cells.folder / "gpu only.h").write_text("struct Unused;\n")
    kernel = '#ifdef __CUDA_ARCH__\n#include "../../gpu only.h"\n#endif\nint x;\n'
    for flags in (["-MD", "-MF", "rule.d"], ["-MMD", "-MP", "-MT", "target", "-MF", "rule.d"]):
        ours, theirs = (
            cells.compile(flags=flags, kernel=kernel),
            cells.plain(TORCH_H, flags, kernel),
        )
        rule = (ours.root / "source/rule.d").read_text()
        assert "../../gpu\\ only.h" in rule
        assert rule.split() == (theirs.root / "source/rule.d").read_text().split()


FAULTS = {
    "the front end": ("int y = nope;", [], '"nope" is undefined'),
    "the front end's warnings": ("int idle;", ["-Werror=all-warnings"], "never referenced"),
    "the back end": ("int x = 0; atomicAdd(&x, 1);", ["-Werror=all-warnings"], "local memory"),
    "ptxas": ('asm("no.such.instruction;");', [], "ptxas"),
}


@pytest.mark.parametrize("step", FAULTS)
def test_a_fault_fails_the_compile_and_is_not_kept_in(cells, step):
    code, flags, message = FAULTS[step]
    kernel = f"__global__ void k() {{\n#ifdef __CUDA_ARCH__\n{code}\n#endif\n}}\n"
    for _ in range(2):
        failed = cells.compile(flags=flags, kernel=kernel)
        assert failed.status != 0 and not failed.hit and failed.object is None
        assert message in failed.log and ".bc" not in failed.log


@pytest.mark.parametrize(
    "flags", [["--keep"], ["-E"], ["kernel.cu"], ["--no-such-option"], ["-Xptxas=-optf=kernel.cu"]]
)
def test_any_other_command_is_left_to_nvcc(cells, flags):
    other = cells.compile(flags=flags)
    assert not other.understood and other.object is None and other.log == ""


REAL_KERNEL = """\
#include <cstdint>
#include <c10/util/BFloat16.h>
#include <torch/headeronly/version.h>
namespace { __global__ void square(c10::BFloat16 *x) { *x = *x * *x; } }
int launch(c10::BFloat16 *x) { square<<<1, 1>>>(x); return TORCH_VERSION_MINOR; }
"""


def test_two_real_torches_share_a_kernel_through_the_launcher(nvcc, tmp_path):
    sharing = {"torches": True, "generation": secrets.randbits(48)}
    env = {"PATH": "/usr/bin:/bin", "CCACHE_DIR": str(tmp_path / "ccache")}

    def compile_under(name, torch, **build):
        pythons = sorted(CACHE.glob(f"envs/torch{torch}-cu130-py3.12-linux-*/bin/python"))
        if not pythons:
            pytest.skip(f"no build has fetched torch {torch} yet")
        [headers] = pythons[0].parents[1].glob("lib/*/site-packages/torch/include")
        stage = Stage(tmp_path / name, pythons[0], nvcc.parents[1], env, sharing=sharing, **build)
        (stage.source / "kernel.cu").write_text(REAL_KERNEL)
        stage.shell(f"nvcc -std=c++20 -arch=sm_80 -I{headers} -c kernel.cu -o kernel.o")
        [entry] = stage.compiles()
        return entry["hit"], (stage.source / "kernel.o").read_bytes()

    first, second = compile_under("first", TORCH), compile_under("second", NEWER_TORCH)
    uncached = compile_under("uncached", NEWER_TORCH, no_cache=True)
    assert [first[0], second[0], uncached[0]] == ["none", "gpu_code", "none"]
    assert first[1] != second[1] == uncached[1]


@pytest.mark.parametrize("which", ["nvcc", "old_nvcc"])
def test_another_worker_goes_on_from_the_steps_that_ended(which, request, tmp_path, monkeypatch):
    """Each has its toolkit in a cache folder of its own, and the matrix has no other torch."""
    nvcc = request.getfixturevalue(which)
    kernel = "#include <cuda_fp16.h>\n__global__ void k(half *x) { *x = __hadd(*x, *x); }\n"

    def compile_on(worker, flags="", status=0, **build):
        cache, toolkit = tmp_path / worker, tmp_path / worker / "toolkits/cuda"
        shutil.copytree(nvcc.parents[1], toolkit, symlinks=True, copy_function=os.link)
        (cache / "results").symlink_to(tmp_path / "farm")
        monkeypatch.setenv("WHEELYARD_CACHE", str(cache))
        env = {"PATH": "/usr/bin:/bin", "PYTHONPATH": str(tmp_path)}
        stage = Stage(cache / "work", sys.executable, toolkit, env, **build)
        (stage.source / "k.cu").write_text(kernel)
        stage.shell(f"nvcc -arch=sm_80 -lineinfo {flags} -c k.cu -o k.o", status=status)
        return stage.compiles()[0]["hit"], status or (stage.source / "k.o").read_bytes()

    (tmp_path / "farm").mkdir()
    (tmp_path / "torch").mkdir()
    (tmp_path / "torch/__init__.py").touch()
    compile_on("first", "-Xcompiler=-Xassembler,--fails", status=1)
    (hit, resumed), (_, uncached) = compile_on("next"), compile_on("other", no_cache=True)
    assert hit == "gpu_code"
    assert resumed == uncached and bytes(tmp_path) not in resumed
