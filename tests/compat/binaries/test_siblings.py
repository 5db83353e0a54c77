"""Official builds of torch that have no profile, and are judged by those that have one."""

import pytest
from support.binaries import elf_library, fatbin_of, pe_library
from support.programs import wheelyard_json
from support.wheels import download

CORE = "_ZN3c1019UndefinedTensorImpl10_singletonE"
STREAM = "_ZN3c104cuda20getCurrentCUDAStreamEa"
BLAS = "_ZN2at4cuda24getCurrentCUDABlasHandleEv"
CORE_PE = "??0ParallelGuard@c10@@QEAA@_N@Z"
OLD_SHIM, SHIM_OF_2_10 = "aoti_torch_get_dim", "torch_call_dispatcher"


def check(path, stack, verdict, *words):
    result = wheelyard_json("check", path, *stack.split(), status=0 if verdict == "links" else 1)
    text = " ".join(result["reasons"] + result["notes"])
    assert result["verdict"] == verdict, text
    assert all(word in text for word in words), text
    assert ("inferred" in text) == result["inferred"]
    return result


@pytest.fixture
def binary(tmp_path):
    def write(needs, make=elf_library, **options):
        path = tmp_path / ("a.so" if make is elf_library else "a.pyd")
        path.write_bytes(make(needs, **options))
        return path

    return write


@pytest.mark.parametrize(
    ("torch", "os", "vision", "sibling"),
    [
        ("2.7.0+cu126", "linux", "0.22.0", None),
        ("2.9.0+cu126", "linux", "0.24.0", "2.9.0+cu128-linux"),
        ("2.9.0+cu128", "linux", "0.24.0", None),
        ("2.9.1+cu126", "linux", "0.24.1", "2.9.1+cu128-linux"),
        ("2.12.0+cu130", "linux", "0.27.0", None),
        ("2.9.1", "linux-aarch64", "0.24.1", None),
        ("2.9.1+cu128", "windows", "0.24.1", "2.9.1+cpu-windows"),
    ],
)
def test_each_torch_with_its_torchvision(torch, os, vision, sibling):
    """PyPI has one torchvision for each OS and CPU, so it stands in for that of another CUDA."""
    stack = f"--torch {torch} --os {os} --python 3.10"
    stack += " --gpu H100 --driver 580.65.06" * (os == "linux")
    result = check(download(f"torchvision=={vision}", os), stack, "links")
    assert (result["profile"] if result["inferred"] else None) == sibling


def test_wheel_for_another_release_or_cuda():
    check(download("torchvision==0.25.0"), "--torch 2.9.1+cu126", "incompatible", "undefined")
    wheel = download("torchvision==0.24.1")
    check(wheel, "--torch 2.9.1+cu130", "incompatible", "libcudart.so.12")
    check(wheel, "--torch 2.9.1+cpu", "incompatible", "libc10_cuda.so")


@pytest.mark.parametrize(
    ("needs", "build", "verdict"),
    [
        ({"libc10.so": [CORE]}, "cpu", "links"),
        ({"libc10.so": [CORE]}, "rocm6.4", "unknown"),
        ({"libc10.so": [CORE]}, "cu118", "unknown"),  # PyTorch made none
        ({"libc10.so": ["_ZN3c106absentEv"]}, "cu126", "incompatible"),
        ({"libc10.so": ["_ZN3c106absentEv"]}, "rocm6.4", "incompatible"),
        ({"libc10.so": [CORE, "own_kernel"], "libcudart.so.12": []}, "cu126", "unknown"),
        ({"libc10_cuda.so": [STREAM], "libtorch_cuda.so": [BLAS]}, "cu130", "links"),
        ({"libc10.so": [CORE, STREAM]}, "cu126", "incompatible"),  # it is not linked
        ({"libc10_cuda.so": ["_ZN3c104cuda6absentEv"]}, "cu126", "incompatible"),
        ({"libtorch_cuda.so": ["_ZN2at4cuda6absentEv"]}, "cu130", "unknown"),
        (
            {"libtorch_cuda.so": ["_ZN2at6native6mbtopk18computeDigitCumSumEPsPjj"]},
            "cu130",
            "unknown",
        ),
        ({"libc10.so": [CORE], "libcudart.so.13@libcudart.so.13": ["cudaFree"]}, "cu130", "links"),
        ({"libc10.so": [CORE], "libcudnn.so.8": []}, "cu126", "unknown"),
        ({"libc10.so": [CORE], "libnppc.so.12": []}, "cu126", "unknown"),
    ],
)
def test_what_a_sibling_shows(binary, needs, build, verdict):
    check(binary(needs), f"--torch 2.9.1+{build}", verdict)


def test_call_that_is_newer_than_the_builds_toolkit(binary):
    """The sibling has CUDA 12.8, which brought this call."""
    path = binary({"libc10.so": [CORE], "libcudart.so.12@libcudart.so.12": ["cudaStreamGetDevice"]})
    check(path, "--torch 2.9.1+cu128", "links")
    check(path, "--torch 2.9.1+cu129", "links")
    check(path, "--torch 2.9.1+cu126", "unknown", "cudaStreamGetDevice")


def test_sibling_with_the_other_string_abi_is_none(binary):
    path = binary({"libc10.so": ["_ZN3c106detail14torchCheckFailEPKcS2_jRKSs"]})
    check(path, "--torch 2.6.0+cu118", "links", "2.6.0+cu124-linux")
    check(path, "--torch 2.6.0+cu126", "incompatible")


def test_gpu_code_is_not_inferred(binary):
    path = binary({"libc10.so": [CORE]}, fatbin=fatbin_of("12.0"))
    check(path, "--torch 2.9.1+cu130 --gpu 12.0", "links")
    check(path, "--torch 2.9.1+cu126 --gpu 12.0", "incompatible", "no GPU code")
    check(path, "--torch 2.7.1+cu118 --gpu 12.0", "unknown", "which GPUs")


def test_windows_cuda_build(binary):
    stack = "--torch 2.9.1+cu128 --os windows"
    check(binary({"c10.dll": [CORE_PE]}, pe_library), stack, "links")
    cuda = {"c10_cuda.dll": ["?device_count@cuda@c10@@YACXZ"]}
    result = check(binary({"c10.dll": [CORE_PE], **cuda}, pe_library), stack, "unknown")
    assert ["c10_cuda.dll" in reason for reason in result["reasons"]] == [True]
    check(binary({"c10.dll": ["?absent@c10@@YAXXZ"], **cuda}, pe_library), stack, "incompatible")


@pytest.mark.parametrize(
    ("shim", "torch", "verdict"),
    [
        (OLD_SHIM, "2.9.2", "links"),
        (SHIM_OF_2_10, "2.9.2", "incompatible"),
        (SHIM_OF_2_10, "2.10.1", "links"),
        (OLD_SHIM, "2.10.0.dev20251101+cu128", "links"),
        (SHIM_OF_2_10, "2.10.0.dev20251101+cu128", "unknown"),
        (SHIM_OF_2_10, "2.9.0.dev20250801+cu128", "incompatible"),
        (OLD_SHIM, "2.99.0+cu130", "unknown"),
    ],
)
def test_stable_abi_between_two_releases(binary, shim, torch, verdict):
    check(binary({"libtorch_cpu.so": [shim]}), f"--torch {torch}", verdict)


def test_only_the_stable_abi_carries_over(binary):
    check(binary({"libc10.so": [CORE]}), "--torch 2.9.2", "unknown", "no profile")
    check(download("torchaudio==2.11.0"), "--torch 2.13.1", "links", "2.13.0+cu130-linux")
