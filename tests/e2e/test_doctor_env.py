"""`doctor --env` on real torches: installed for this machine, and unpacked for Windows."""

import re

import pytest
from support.binaries import elf_library, pe_library
from support.programs import (
    NEWER_TORCH,
    TORCH,
    UV,
    make_environment,
    run,
    wheelyard,
    wheelyard_json,
)
from support.wheels import make_wheel

VISION = "torchvision==0.28.0"  # belongs to TORCH
LINUX, WINDOWS = "cp312-cp312-linux_x86_64", "cp312-cp312-win_amd64"
MODULE = "demo_ops/_C.cpython-312-x86_64-linux-gnu.so"
GONE = "_ZN3c104cuda9SetDeviceEi"  # since torch 2.3


@pytest.fixture
def python(tmp_path):
    return make_environment(tmp_path / "env", "3.12", f"torch=={TORCH}")


def site_of(python):
    return next(python.parents[1].glob("lib/*/site-packages"))


def install(python, *what):
    run(UV, "pip", "install", "--quiet", "--python", python, "--no-deps", *what)


def install_for_windows(site, *what):
    platform = ["--python-platform", "windows", "--python-version", "3.12"]
    run(UV, "pip", "install", "--quiet", "--target", site, *platform, "--no-deps", *what)
    return site


def linux_wheel(folder, needs, **options):
    files = {"demo_ops/__init__.py": b"import torch\nfrom . import _C\n"}
    files[MODULE] = elf_library(needs, exports=["PyInit__C"], **options)
    return make_wheel(folder, files, name="yard_demo", tag=LINUX)


def windows_wheel(folder, needs):
    files = {"demo_ops/_C.pyd": pe_library(needs, exports=["PyInit__C"])}
    return make_wheel(folder, files, name="yard_demo", tag=WINDOWS)


def verdicts(report):
    return {found["project"]: found["verdict"]["verdict"] for found in report["extensions"]}


def reasons(report):
    return "\n".join(report["extensions"][0]["verdict"]["reasons"])


def test_a_sound_environment_passes_and_nothing_is_imported(python):
    install(python, VISION, "numpy")
    for package in ("torch", "torchvision"):
        init = site_of(python) / package / "__init__.py"
        text = init.read_text()
        init.unlink()  # it is a link into uv's cache
        init.write_text(f"raise SystemExit('imported')\n{text}")

    report = wheelyard_json("doctor", "--env", python)
    assert verdicts(report) == {"torchvision": "links"}
    assert report["torch_faults"] == []
    assert report["stack"]["torch"] == TORCH


def test_a_traceback_and_the_probe_together(python, tmp_path):
    install(python, linux_wheel(tmp_path, {"libc10_cuda.so": [GONE]}))
    traceback = run(python, "-c", "import demo_ops", status=1).stderr
    assert GONE in traceback

    alone = wheelyard_json("doctor", input=traceback)
    assert (alone["project"], alone["stack"].get("torch")) == ("demo-ops", None)

    both = wheelyard_json("doctor", "-", "--env", python, input=traceback)
    assert (both["cause"], both["project"]) == ("torch-version-mismatch", "yard-demo")
    assert both["stack"]["torch"] == TORCH
    assert both["symptoms"][0]["history"]["became"][0].startswith(
        "c10::cuda::SetDevice(signed char"
    )

    unrelated = wheelyard_json("doctor", "-", "--env", python, input="KeyError: 'lr'", status=1)
    assert (unrelated["cause"], unrelated["project"]) == ("unknown", None)

    report = wheelyard_json("doctor", "--env", python, status=1)
    assert (report["cause"], report["project"]) == ("torch-version-mismatch", "yard-demo")
    assert report["extensions"][0]["verdict"]["missing"] == [GONE]


@pytest.mark.slow
def test_a_missing_operator_is_traced_among_several_broken_extensions(python, tmp_path):
    cuda_12 = linux_wheel(tmp_path, {"libc10.so": [], "libcudart.so.12": ["cudaFree"]})
    install(python, "torchvision==0.20.1", "numpy", "pillow", cuda_12)
    traceback = run(python, "-c", "import torchvision", status=1).stderr
    assert wheelyard_json("doctor", input=traceback, status=1)["cause"] == "unknown"

    both = wheelyard_json("doctor", "-", "--env", python, input=traceback)
    assert (both["cause"], both["project"]) == ("torch-version-mismatch", "torchvision")

    report = wheelyard_json("doctor", "--env", python, status=1)
    causes = {found["project"]: found["cause"] for found in report["extensions"]}
    assert causes == {"torchvision": "torch-version-mismatch", "yard-demo": "cuda-version-mismatch"}
    assert re.findall(r"(?m)^(\S+):", report["advice"]) == list(causes)


def test_a_library_at_an_absolute_rpath_counts_while_it_exists(python, tmp_path):
    library = tmp_path / "libhelper.so.1"
    library.write_bytes(elf_library(exports=["helper"], soname=library.name))
    needs = {"libc10.so": [], library.name: ["helper"]}
    install(python, linux_wheel(tmp_path, needs, rpath=str(tmp_path)))
    assert verdicts(wheelyard_json("doctor", "--env", python)) == {"yard-demo": "links"}

    library.unlink()
    assert library.name in reasons(wheelyard_json("doctor", "--env", python, status=1))


@pytest.mark.parametrize(
    "library", ["torch/lib/libtorch_cpu.so", "nvidia/cusparselt/lib/libcusparseLt.so.0"]
)
def test_a_torch_that_lacks_a_library(python, library):
    (site_of(python) / library).unlink()
    name = library.rpartition("/")[2]
    assert name in run(python, "-c", "import torch", status=1).stderr

    report = wheelyard_json("doctor", "--env", python, status=1)
    assert report["cause"] == "not-a-wheel-mismatch"
    assert report["torch_faults"] == [f"torch needs {name}, which is not installed"]


def test_no_torch(tmp_path):
    python = make_environment(tmp_path / "env", "3.12")
    assert "torch is not installed" in wheelyard("doctor", "--env", python, status=1).stdout
    assert "no installed torch" in wheelyard("doctor", "--env", tmp_path, status=2).stderr


def test_windows_wheels_that_belong_together(tmp_path):
    site = install_for_windows(tmp_path / "site", f"torch=={TORCH}", VISION)
    report = wheelyard_json("doctor", "--env", site)
    assert verdicts(report) == {"torchvision": "links"}
    assert (report["stack"]["os"], report["stack"]["accelerator"]) == ("windows", "cpu")


def test_windows_procedure_not_found_gets_its_name(tmp_path):
    site = install_for_windows(tmp_path / "site", f"torch=={NEWER_TORCH}", "torchvision==0.20.1")
    paste = "ImportError: DLL load failed while importing _C: Die angegebene Prozedur wurde nicht"
    assert wheelyard_json("doctor", input=paste, status=1)["cause"] == "unknown"

    report = wheelyard_json("doctor", "-", "--env", site, input=paste)
    assert (report["cause"], report["project"]) == ("torch-version-mismatch", "torchvision")
    assert "undefined procedure" in reasons(report)


def test_windows_module_not_found_gets_its_name(tmp_path):
    wheel = windows_wheel(tmp_path, {"c10_cuda.dll": ["anything"]})
    site = install_for_windows(tmp_path / "site", f"torch=={TORCH}", wheel)
    paste = "ImportError: DLL load failed while importing _C: 找不到指定的模块。"

    report = wheelyard_json("doctor", "-", "--env", site, input=paste)
    assert (report["cause"], report["project"]) == ("cpu-torch-cuda-wheel", "yard-demo")
    assert "c10_cuda.dll" in reasons(report)


def test_windows_torch_that_lacks_a_dll(tmp_path):
    site = install_for_windows(tmp_path / "site", f"torch=={TORCH}")
    (site / "torch/lib/libiomp5md.dll").unlink()
    faults = wheelyard_json("doctor", "--env", site, status=1)["torch_faults"]
    assert "torch/lib/torch_cpu.dll needs libiomp5md.dll, which is not installed" in faults
