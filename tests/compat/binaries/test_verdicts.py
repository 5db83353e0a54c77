"""`check` against the shipped atlas."""

import ctypes
import sys

import pytest
from support.binaries import elf_library, fatbin_of, pe_library
from support.programs import run, wheelyard, wheelyard_json
from support.wheels import download, make_wheel, unpack

DIRECTML = "torch-directml==0.1.13.1.dev230413"
TAG = "cp312-cp312-linux_x86_64"


def check(path, stack, verdict):
    result = wheelyard_json("check", path, *stack.split(), status=0 if verdict == "links" else 1)
    assert result["verdict"] == verdict, result["reasons"]
    return result | {"text": " ".join(result["reasons"])}


@pytest.fixture
def library(tmp_path):
    def write(*arguments, **options):
        (tmp_path / "a.so").write_bytes(elf_library(*arguments, **options))
        return tmp_path / "a.so"

    return write


def test_windows_wheel_for_a_newer_torch():
    wheel = download("torchaudio==2.3.0", "windows")
    assert check(wheel, "--torch 2.3.0 --os windows", "links")["missing"] == []
    result = check(wheel, "--torch 2.2.1 --os windows", "incompatible")
    assert "undefined procedure that c10.dll lacks" in result["text"]
    assert "c10::ParallelGuard::~ParallelGuard" in result["text"]
    assert "??1ParallelGuard@c10@@QEAA@XZ" in result["missing"]


def test_driver_call(library):
    path = library({"libcuda.so.1": ["cuLaunchKernel", "cuTensorMapEncodeTiled"]})
    text = check(path, "--driver 470.161.03", "incompatible")["text"]
    assert "cuTensorMapEncodeTiled" in text and "525.60.13" in text
    check(path, "--driver 525.60.13", "links")
    check(library({"libcuda.so.1": ["cuLaunchKernel"]}), "--driver 470.161.03", "links")
    check(library(weak=["cuTensorMapEncodeTiled"]), "--driver 470.161.03", "links")


def test_cublas_of_another_major():
    wheel = download("autoawq-kernels==0.0.7", "windows")
    result = check(wheel, "--torch 2.3.1 --cuda 11.8 --os windows", "incompatible")
    assert "needs cublas64_12.dll" in result["text"]
    # The atlas holds only PyPI's Windows builds, which have no CUDA.
    assert "torch add" in check(wheel, "--torch 2.3.1 --cuda 12.1 --os windows", "unknown")["text"]
    assert "c10_cuda.dll" in check(wheel, "--torch 2.3.1 --os windows", "incompatible")["text"]


@pytest.mark.parametrize(("ordinal", "verdict"), [(4, "links"), (5, "incompatible")])
def test_import_by_number_of_an_export_with_a_name(ordinal, verdict, tmp_path):
    files = {
        "demo/_C.pyd": pe_library({"helper.dll": [f"f @{ordinal} NONAME"]}),
        "demo/helper.dll": pe_library(exports=["f @4"]),
    }
    check(make_wheel(tmp_path, files, tag="cp312-cp312-win_amd64"), "--os windows", verdict)


def test_delay_loaded_dll_proves_nothing(tmp_path):
    for delayed, verdict in ([], "incompatible"), (["cublas64_12.dll"], "links"):
        (tmp_path / "a.pyd").write_bytes(pe_library({"cublas64_12.dll": ["f"]}, delayed=delayed))
        check(tmp_path / "a.pyd", "--torch 2.3.1 --cuda 11.8 --os windows", verdict)


@pytest.mark.parametrize(
    ("code", "stack", "verdict", "proof"),
    [
        ("8.0", "--gpu H100", "incompatible", "compute capability 9.0 (H100), only for 8.0"),
        ("8.0 8.0+PTX", "--gpu H100", "links", ""),
        ("8.0 8.0+PTX", "--gpu H100 --driver 580.65.06", "links", ""),
        ("8.0 8.0+PTX", "--gpu 9.0 --driver 570.26", "incompatible", "PTX 9.0"),
        ("8.0+PTX", "--gpu RTX4090 --driver 570.26", "incompatible", "PTX 9.0"),
        ("8.0+PTX", "--gpu H100 --driver 570.26", "unknown", "cuda-compat"),
        ("8.0", "--gpu A100 --gpu T4", "incompatible", "7.5 (T4)"),
        ("7.0", "--gpu V100 --torch 2.8.0", "links", ""),
        ("7.0", "--gpu V100 --torch 2.13.0", "incompatible", "torch 2.13.0+cu130 has no GPU code"),
    ],
)
def test_gpu(code, stack, verdict, proof, library):
    assert proof in check(library(fatbin=fatbin_of(*code.split())), stack, verdict)["text"]


@pytest.mark.parametrize("os", ["linux", "windows"])
def test_directml(os):
    wheel = download(DIRECTML, os)
    check(wheel, f"--torch 1.13.1 --os {os}", "links")
    result = check(wheel, f"--torch 2.0.1 --os {os}", "incompatible")
    assert result["missing"] and "torch_directml_native" in result["text"]


def test_directml_module_by_itself(tmp_path):
    (native,) = unpack(download(DIRECTML, "windows"), tmp_path).glob("*.pyd")
    check(native, "--torch 1.13.1", "links")
    assert check(native, "--torch 2.0.1", "incompatible")["missing"]


def test_symbol_that_a_patch_release_broke(library):
    symbol = "_ZNK2at7Context20blasPreferredBackendEv"
    path = library({"libtorch_cpu.so": [symbol]})
    check(path, "--torch 2.4.0", "links")
    result = check(path, "--torch 2.4.1", "incompatible")
    assert result["missing"] == [symbol]
    assert "at::Context::blasPreferredBackend() const" in result["text"]


def test_symbol_in_a_library_that_is_not_linked(library):
    symbol = "_Z16THPVariable_WrapRKN2at10TensorBaseE"
    check(library({"libtorch_python.so": [symbol]}), "--torch 2.13.0", "links")
    result = check(library({"libc10.so": [symbol]}), "--torch 2.13.0", "incompatible")
    assert "a library that it does not link" in result["text"]


def test_import_that_the_loader_never_seeks(library):
    """GCC 13 leaves one in each user of <iostream>. On manylinux it has no version."""
    path = library(unused=["_ZSt21ios_base_library_initv", "_ZN2at7no_suchEv"])
    assert ctypes.CDLL(path)
    check(path, "--torch 2.13.0 --libstdcxx 3.4.25", "links")
    check(download("torchvision==0.28.0"), "--torch 2.13.0 --libstdcxx 3.4.25", "links")


@pytest.mark.parametrize(
    ("shim", "oldest", "too_old"),
    [("aoti_torch_library_init_def", "2.7", "2.6.0"), ("torch_from_blob", "2.11", "2.10.0")],
)
def test_stable_abi(shim, oldest, too_old, library):
    path = library({"libtorch_cpu.so": ["aoti_torch_get_dim", shim]})
    manifest = wheelyard_json("inspect", path)
    assert (manifest["torch_abi"], manifest["min_torch"]) == ("stable", oldest)
    assert check(path, f"--torch {too_old}", "incompatible")["missing"] == [shim]
    check(path, "--torch 2.14.1", "links")


def test_stable_abi_of_a_real_wheel():
    wheel = download("torchaudio==2.11.0")
    assert wheelyard_json("inspect", wheel)["torch_abi"] == "stable"
    for torch in "2.11.0", "2.14.1":
        check(wheel, f"--torch {torch}", "links")


@pytest.mark.parametrize(
    ("soname", "rpath", "verdict"),
    [
        (None, "$ORIGIN/lib", "links"),
        ("libown.so", None, "links"),
        (None, "/build", "incompatible"),
    ],
)
def test_bundled_library(soname, rpath, verdict, tmp_path):
    files = {
        "demo/lib/libown.so": elf_library(exports=["f"], soname=soname),
        "demo/_C.so": elf_library({"libown.so": ["f"]}, rpath=rpath),
    }
    wheel = make_wheel(tmp_path, files, tag=TAG)
    paths = [unpack(wheel, tmp_path / "site") / name for name in files]
    load = "import ctypes, sys; [ctypes.CDLL(path) for path in sys.argv[1:]]"
    run(sys.executable, "-c", load, *paths, status=0 if verdict == "links" else 1)
    check(wheel, "--torch 2.13.0", verdict)


def test_library_that_was_bundled_for_another_binary(tmp_path):
    """As in torchvision, whose _C.so goes without the CUDA runtime that image.so brings."""
    files = {
        "demo.libs/libcudart.faf08d9a.so.13": elf_library(soname="libcudart.so.13"),
        "demo/image.so": elf_library(
            {"libcudart.faf08d9a.so.13": []}, rpath="$ORIGIN/../demo.libs"
        ),
        "demo/_C.so": elf_library({"libcudart.so.13": []}),
    }
    wheel = make_wheel(tmp_path, files, tag=TAG)
    check(wheel, "--torch 2.13.0", "links")
    assert "needs libcudart.so.13" in check(wheel, "--torch 2.10.0", "incompatible")["text"]


def test_optional_binaries_do_not_decide():
    result = check(download("torchaudio==2.3.1"), "--torch 2.3.1", "links")
    assert any("libavutil" in note for note in result["notes"])


@pytest.mark.parametrize(
    ("requirement", "verdict"),
    [
        ("nvidia-npp", "links"),
        ('nvidia-npp; platform_system == "Linux"', "links"),
        ('nvidia-npp; sys_platform == "win32"', "unknown"),
        ('nvidia-npp; extra == "video"', "unknown"),
        ("nvidia-npp-cu12", "unknown"),
    ],
)
def test_declared_dependency(requirement, verdict, tmp_path):
    files = {"demo/_C.so": elf_library({"libnppc.so.13": ["nppGetLibVersion"]})}
    check(make_wheel(tmp_path, files, tag=TAG, requires=[requirement]), "--torch 2.13.0", verdict)


@pytest.mark.parametrize(
    ("stack", "proof"),
    [
        ("--python 3.12", "Python 3.12"),
        ("--os windows", "not windows"),
        ("--os linux-aarch64", "aarch64"),
        ("--glibc 2.12", "needs glibc"),
        ("--libstdcxx 3.4.19", "GLIBCXX_"),
        ("--driver 550.54.14", "driver 580"),
        ("--cuda cpu", "libc10_cuda.so"),
    ],
)
def test_each_part_of_the_stack(stack, proof):
    wheel = download("torchvision==0.28.0")
    assert proof in check(wheel, f"--torch 2.13.0 {stack}", "incompatible")["text"]


def test_what_is_not_given_is_unchecked():
    result = check(download("torchvision==0.28.0"), "--torch 2.13.0", "links")
    assert set(result["unchecked"]) == {"os", "python", "glibc", "libstdcxx", "driver", "gpu"}


def test_torch_with_no_profile():
    result = check(download("torchvision==0.28.0"), "--torch 2.99.0 --cuda 13.0", "unknown")
    assert "no profile" in result["text"]


def test_all():
    wheel = download("torchvision==0.18.0", "windows")
    rows = wheelyard_json("check", wheel, "--all")["profiles"]
    atlas = [p for p in wheelyard_json("torch", "list")["profiles"] if p["os"] == "windows"]
    assert [row["torch"] for row in rows] == [profile["torch"] for profile in atlas]
    for row in rows:
        check(wheel, f"--torch {row['torch']} --os windows", row["verdict"])
    assert len(wheelyard("check", wheel, "--all").stdout.splitlines()) == len(rows)
    wheelyard("check", wheel, "--all", "--python", "3.12", status=1)


def test_changed_file_is_read_again(library):
    check(library(fatbin=fatbin_of("8.0")), "--gpu H100", "incompatible")
    check(library(fatbin=fatbin_of("9.0")), "--gpu H100", "links")
