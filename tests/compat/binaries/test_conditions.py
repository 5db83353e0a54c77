"""`incompatible` needs proof, and `links` needs the absence of doubt. The rest is `unknown`."""

import os
import sys

import pytest
from support.binaries import elf_library, fatbin_of, pe_library
from support.programs import run, wheelyard_json
from support.wheels import download, make_wheel, unpack

TAG = "py3-none-linux_x86_64"
CHECK_FAIL = "_ZN3c106detail14torchCheckFailEPKcS2_j"
CXX = {"libc10.so": [CHECK_FAIL + "S2_"]}
OLD_STRINGS = {"libc10.so": [CHECK_FAIL + "RKSs"]}
STABLE = {"libtorch_cpu.so": ["aoti_torch_get_dim"]}
FFMPEG5, FFMPEG6 = {"libmade-up-av.so.5": ["f"]}, {"libmade-up-av.so.6": ["f"]}


def assertions(*places):
    text = 'x INTERNAL ASSERT FAILED at "/a/torch/include/{}":{}, please report a bug to PyTorch. '
    return [text.format(*place.split(":")) for place in places]


OF_2_8 = assertions("ATen/core/ivalue.h:652", "c10/core/TensorImpl.h:1733", "own.h:7")


def check(wheel, stack, verdict, *words, **options):
    status = 0 if verdict == "links" else 1
    result = wheelyard_json("check", wheel, *stack.split(), status=status, **options)
    assert result["verdict"] == verdict, result["reasons"]
    said = " ".join(result["notes" if verdict == "links" else "reasons"])
    assert all(word in said for word in words), said


@pytest.fixture
def wheel(tmp_path):
    """Takes a map from each path to what its binary needs, or to the binary."""

    def make(binaries, **metadata):
        files = {p: b if isinstance(b, bytes) else elf_library(b) for p, b in binaries.items()}
        return make_wheel(tmp_path, files, tag=TAG, **metadata)

    return make


# Another minor of torch.


@pytest.mark.parametrize(
    ("label", "own", "other"),
    [
        ("cu130.torch2.14.1", "2.14.1", "2.13.0"),
        ("cu12torch2.8cxx11abitrue", "2.8.0", "2.9.1"),
        ("pt24cu121", "2.4.1", "2.5.1"),
        ("torch271", "2.7.1", "2.8.0"),
        ("torch213", "2.13.0", "2.1.2"),
    ],
)
def test_label(label, own, other, wheel):
    path = wheel({"demo/_C.so": CXX}, version=f"1.0+{label}")
    check(path, f"--torch {own}", "links")
    check(path, f"--torch {other}", "unknown", label, "crash")


@pytest.mark.parametrize(
    ("requires", "verdict"),
    [
        (["torch>=2.8,<2.9"], "unknown"),
        (["torch==2.8.0+cu128"], "unknown"),
        (["torch==2.9.0"], "links"),
        (["torch>=2.2"], "links"),
        (['torch==2.8.*; platform_machine != "aarch64" or "a" not in platform_release'], "unknown"),
        (['torch==2.8.*; extra == "torch"'], "unknown"),
        (["torch", 'torch==2.8.*; extra == "dev"'], "links"),
        (['torch==2.8.*; sys_platform == "darwin"'], "links"),
        (['torch<2.9; python_version < "3.10"', 'torch>=2.9; python_version >= "3.10"'], "links"),
        (['torch<2.9; python_version > "3.9"', 'torch>=2.9; python_version <= "3.9"'], "unknown"),
    ],
)
def test_requirement(requires, verdict, wheel):
    check(wheel({"demo/_C.so": CXX}, requires=requires), "--torch 2.9.1 --python 3.12", verdict)


def test_the_stable_abi_is_tied_to_no_minor(wheel):
    path = wheel({"demo/_C.so": STABLE}, version="1.0+torch2.9", requires=["torch==2.9.*"])
    check(path, "--torch 2.13.0", "links")


def test_headers(wheel, tmp_path):
    path = wheel({"demo/_C.so": elf_library(CXX, texts=OF_2_8)})
    check(path, "--torch 2.8.0", "links")
    for torch in "2.9.1", "2.4.1":
        check(path, f"--torch {torch}", "unknown", "headers of torch", "2.8")

    on_windows = [text.replace("/", "\\\\") for text in OF_2_8]
    (tmp_path / "a.pyd").write_bytes(pe_library(texts=on_windows))
    (binary,) = wheelyard_json("inspect", tmp_path / "a.pyd")["binaries"]
    assert binary["assertions"] == ["TensorImpl.h:1733", "ivalue.h:652", "own.h:7"]


def test_headers_of_a_real_wheel():
    """This one declares no torch at all."""
    check(download("torchcodec==0.7.0"), "--torch 2.9.1", "unknown", "headers of torch")


# Variants.


@pytest.mark.parametrize("pattern", ["demo/torch-{}.{}/lib/libdemo.so", "demo/_C_pt{}{}.so"])
def test_a_binary_for_each_torch(pattern, wheel):
    path = wheel({pattern.format(2, 4): OLD_STRINGS, pattern.format(2, 8): CXX})
    for torch in "2.4.1", "2.8.0":
        check(path, f"--torch {torch}", "links")
    check(path, "--torch 2.9.1", "incompatible", "none for torch 2.9.1")


def test_one_binary_named_for_another_torch(wheel):
    check(wheel({"demo/torch2.8/_C.so": CXX}), "--torch 2.9.1", "unknown", "named for torch 2.8")


def test_a_binary_for_each_torch_that_only_its_headers_tell_apart(wheel):
    of_2_9 = assertions("ATen/core/ivalue.h:654", "c10/core/TensorImpl.h:1765")
    copies = {"demo/1/_C.so": OF_2_8, "demo/2/_C.so": of_2_9}
    path = wheel({name: elf_library(CXX, texts=texts) for name, texts in copies.items()})
    for torch, verdict in ("2.8.0", "links"), ("2.9.1", "links"), ("2.13.0", "unknown"):
        check(path, f"--torch {torch}", verdict)


def test_a_folder_for_each_cuda(wheel):
    files = {}
    for major in 11, 12:
        runtime = {f"libcudart.so.{major}": []}
        files[f"demo/cu{major}/libcore.so"] = elf_library(runtime, soname="libcore.so")
        files[f"demo/cu{major}/_C.so"] = elf_library({"libcore.so": []}, rpath="$ORIGIN")
    check(wheel(files), "--torch 2.8.0", "links", "libcudart.so.11")
    check(wheel(files), "--torch 2.13.0", "incompatible")


def test_falling_back_to_the_cpu_is_in_doubt(wheel):
    files = {"demo/ops_cpu.so": CXX, "demo/ops_cuda128.so": CXX | {"libcudart.so.12": []}}
    check(wheel(files), "--torch 2.13.0", "unknown", "libcudart.so.12", "can do without")
    check(wheel(files, version="1.0+cu128"), "--torch 2.13.0", "incompatible")


def test_names_that_differ_in_a_digit_may_not_be_variants(wheel):
    files = {"demo/conv1d.so": CXX, "demo/conv2d.so": {"libc10.so": ["_ZN2at7no_suchEv"]}}
    check(wheel(files), "--torch 2.13.0", "unknown", "at::no_such()")


def test_a_library_that_extends_a_module(wheel):
    files = {"demo/libops.so": elf_library(OLD_STRINGS | {"_C.so": []}, rpath="$ORIGIN")}
    for needs, verdict in (CXX, "unknown"), (OLD_STRINGS, "incompatible"):
        files["demo/_C.so"] = elf_library(needs, exports=["PyInit__C"])
        check(wheel(files), "--torch 2.13.0", verdict, "CXX11_ABI=0", "demo/libops.so")


# Libraries from elsewhere.


@pytest.fixture
def machine(tmp_path):
    """An environment to probe, with the folder `lib` on its loader's path."""
    run(sys.executable, "-m", "venv", "--without-pip", tmp_path / "env")
    (tmp_path / "lib").mkdir()
    (site,) = tmp_path.glob("env/lib/*/site-packages")
    env = {**os.environ, "LD_LIBRARY_PATH": str(tmp_path / "lib")}
    env["PATH"] = f"{tmp_path / 'lib'}{os.pathsep}{env['PATH']}"

    class Machine:
        def install(self, name, files=None, **metadata):
            unpack(make_wheel(tmp_path, files or {}, name, **metadata), site)

        def check(self, wheel, verdict, *words, flags=""):
            stack = f"--env {tmp_path / 'env'} --torch 2.13.0 {flags}"
            check(wheel, stack, verdict, *words, env=env)

    return Machine()


def test_system_library(wheel, machine, tmp_path):
    files = {"demo/core5.so": CXX | FFMPEG5, "demo/core6.so": CXX | FFMPEG6, "demo/util.so": {}}
    path = wheel(files, requires=["numpy"])
    check(path, "--torch 2.13.0", "unknown", "libmade-up-av.so.5", "the system must provide")
    machine.check(path, "incompatible", "libmade-up-av.so.6", "this machine")
    (tmp_path / "lib/libmade-up-av.so.6").write_bytes(elf_library(exports=["f"]))
    machine.check(path, "links")


def test_an_absolute_rpath_counts_only_on_a_machine_that_has_it(wheel, machine, tmp_path):
    path = wheel({"demo/_C.so": elf_library(FFMPEG5, rpath=tmp_path)})
    machine.check(path, "incompatible")
    (tmp_path / "libmade-up-av.so.5").write_bytes(elf_library(exports=["f"]))
    machine.check(path, "links")
    check(path, "--torch 2.13.0", "unknown")


def test_a_library_in_doubt_hides_no_proof(wheel):
    gone = "_ZNK2at7Context20blasPreferredBackendEv"
    path = wheel({"demo/_C.so": {"libtorch_cpu.so": [gone]} | FFMPEG5})
    check(path, "--torch 2.4.0", "unknown")
    check(path, "--torch 2.4.1", "incompatible", "blasPreferredBackend")


def test_library_of_a_dependency(wheel, machine):
    requires = ['engine; sys_platform == "linux"', 'other; sys_platform == "win32"']
    path = wheel({"demo/_C.so": CXX | {"libinfer.so.10": ["f"]}}, requires=requires)
    library = {"runtime_libs/libinfer.so.10": elf_library(exports=["f"])}
    check(path, "--torch 2.13.0", "unknown", "libinfer.so.10", "a dependency (engine)")
    machine.check(path, "unknown", "a dependency (engine)")

    machine.install("engine", requires=["runtime_libs>=1"])
    machine.check(path, "unknown", "a dependency (runtime-libs)")
    machine.install("runtime_libs")
    machine.check(path, "incompatible", "libinfer.so.10")
    machine.install("unrelated", library)
    machine.check(path, "unknown", "the installed unrelated")
    machine.install("runtime_libs", library)
    machine.check(path, "links")


def test_library_of_an_extra(wheel, machine):
    path = wheel({"demo/_C.so": {"libengine.so": ["f"]}}, requires=['engine; extra == "fast"'])
    check(path, "--torch 2.13.0", "unknown", "the optional dependency engine")
    machine.check(path, "incompatible")
    machine.install("engine", {"engine/libengine.so": elf_library(exports=["f"])})
    machine.check(path, "links")


def test_runtime_of_another_cuda_from_a_dependency(wheel):
    files = {"demo/_C.so": {"libcudart.so.12": []}}
    check(wheel(files, requires=["other"]), "--torch 2.13.0", "incompatible")
    check(wheel(files, requires=["other-cu12"]), "--torch 2.13.0", "unknown", "other-cu12")


# The GPU and its driver.


@pytest.mark.parametrize(
    ("needs", "metadata", "verdict"),
    [
        (CXX, {}, "unknown"),
        (STABLE, {}, "unknown"),
        ({}, {"version": "1.0+cpu"}, "unknown"),
        ({}, {}, "links"),
        (CXX, {"requires": ["triton>=3"]}, "links"),
    ],
)
def test_no_gpu_code(needs, metadata, verdict, wheel):
    path = wheel({"demo/_C.so": needs}, **metadata)
    check(path, "--torch 2.13.0 --gpu H100", verdict, "no GPU code")
    check(path, "--torch 2.13.0", "links", "no GPU code")


def test_wheels_that_need_no_gpu_code(wheel):
    for files in {"demo.py": b""}, {"demo/_C.so": CXX | {"libcublas.so.13": []}}:
        result = wheelyard_json("check", wheel(files), "--torch", "2.13.0", "--gpu", "H100")
        assert not any("GPU code" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("version", "status", "verdict"),
    [(12020, 0, "incompatible"), (13000, 0, "links"), (13000, 804, "incompatible")],
)
def test_the_driver_library_that_loads_decides(version, status, verdict, wheel, machine, tmp_path):
    source = f"int cuDriverGetVersion(int *v) {{ *v = {version}; return 0; }}"
    source += f"int cuInit(int flags) {{ return {status}; }}"
    run("cc", "-shared", "-fPIC", "-xc", "-", "-o", tmp_path / "lib/libcuda.so.1", input=source)
    (tmp_path / "lib/nvidia-smi").write_text("#!/bin/sh\necho 'NVIDIA H100, 9.0, 535.183.01'\n")
    (tmp_path / "lib/nvidia-smi").chmod(0o755)
    binary = elf_library({"libcudart.so.13": []}, fatbin=fatbin_of("9.0"))
    machine.check(wheel({"demo/_C.so": binary}), verdict)


@pytest.mark.parametrize(("gpu", "is_told"), [("7.5", True), ("8.6", False), ("12.0", False)])
def test_a_gpu_that_only_some_files_have_code_for(gpu, is_told, wheel):
    files = fatbin_of("7.5", "8.0", "8.0+PTX") + fatbin_of("8.0", "8.0+PTX")
    path = wheel({"demo/_C.so": elf_library(STABLE, fatbin=files)})
    result = wheelyard_json("check", path, "--torch", "2.13.0", "--python", "3.12", "--gpu", gpu)
    assert any(f"demo/_C.so have no code for {gpu}" in each for each in result["notes"]) == is_told


def test_a_machine_with_no_driver(wheel, machine, tmp_path):
    (tmp_path / "lib/nvidia-smi").write_text("#!/bin/sh\nexit 9\n")
    (tmp_path / "lib/nvidia-smi").chmod(0o755)
    path = wheel({"demo/_C.so": {"libnvidia-made-up.so.1": []}})
    machine.check(path, "unknown", "a GPU's driver")
    machine.check(path, "links", flags="--driver 580")
