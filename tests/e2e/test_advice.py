"""Each test breaks a real environment, gives `doctor` the real error, and does as it is told.

The commands are taken from the text that a user reads, and are run as they stand.
"""

import re

import pytest
from support.binaries import elf_library
from support.installers import file_server
from support.mirror import wheel_named
from support.public_wheels import EVERY_TORCH, LINUX, OLD_ABI, UNTIL_2_12, module_source
from support.workstation import SUFFIX, THREADS, extension, module

PLAIN_MODULE = module_source("ops", "getpid", ["8.0"])


def first_commands(report):
    advice = re.split(r"(?m)^Cause: .*\n|^(?=[\w-]+: [A-Z])(?!Stack|Environment)", report)[1]
    return re.search(r"(?m)(^  \S.*\n)+", advice)[0]


def follow_advice(workstation, failing, cause, then=None, doctor="wheelyard doctor", **options):
    """`then`, or else the line that failed, runs in the same shell as the commands."""
    error = workstation.sh(f"{failing} || exit 1", status=1, **options)
    report = workstation.sh(doctor, input=error, status=None)
    print(error, report, sep="\n")
    named = re.search(r"(?m)^Cause: ([\w-]+)", report)[1]
    commands = first_commands(report)
    if named == "unknown":
        assert commands.startswith("  wheelyard doctor --env ")
        report = workstation.sh(commands, status=1)
        print(report)
        named, commands = re.search(r"incompatible +(\S+)", report)[1], first_commands(report)
    assert named == cause
    # The build scripts of the real projects would download from GitHub.
    assert not re.search(r"pip install .*\b(flash-attn|mamba-ssm|causal-conv1d)(?! @)", commands)
    workstation.sh(commands + (then or failing), **options)


def importing(package):
    return f"python -c 'import {package}'"


def source_folder(workstation, preamble):
    folder = workstation.folder / "source"
    folder.mkdir()
    (folder / "ops.c").write_text(PLAIN_MODULE)
    (folder / "setup.py").write_text(
        f"{preamble}\nfrom setuptools import Extension, setup\n"
        "setup(name='ops', version='1', ext_modules=[Extension('ops', ['ops.c'])])\n"
    )
    return folder


def test_torchvision_of_another_torch(workstation):
    workstation.sh("uv pip install --no-deps torchvision==0.20.1")
    follow_advice(workstation, importing("torchvision"), "torch-version-mismatch")


@pytest.mark.parametrize(
    ("cause", "package", "needs"),
    [
        ("torch-version-mismatch", "mamba_ssm", {"libc10.so": [UNTIL_2_12]}),
        pytest.param(
            "cxx11-abi-mismatch", "flash_attn", {"libc10.so": [OLD_ABI]}, marks=pytest.mark.slow
        ),
        pytest.param(
            "cuda-version-mismatch",
            "causal_conv1d",
            {"libcudart.so.11.0": ["cudaFree"]},
            marks=pytest.mark.slow,
        ),
        pytest.param(
            "glibc-too-old",
            "flash_attn",
            {"libm.so.6@GLIBC_2.99": ["cospi"]},
            marks=pytest.mark.slow,
        ),
    ],
)
def test_a_wheel_that_does_not_load(workstation, cause, package, needs):
    workstation.install(extension(package, "2.8.0", needs))
    workstation.publish(package, "2.8.3")
    follow_advice(workstation, importing(package), cause)


def test_an_extension_before_torch(workstation):
    workstation.install(extension("flash_attn", "2.8.3", {"libc10.so": [EVERY_TORCH]}))
    (workstation.folder / "program.py").write_text("import flash_attn_cuda\n")
    # The command is the import itself, in the right order.
    follow_advice(workstation, "python program.py", "torch-not-imported", then=":")


def test_a_package_without_its_compiled_part(workstation):
    name = "flash_attn-2.8.3-py3-none-any.whl"
    files = {"flash_attn/__init__.py": b"import flash_attn_2_cuda"}
    workstation.install({name: wheel_named(name, files)})
    workstation.publish("flash_attn", "2.8.3")
    follow_advice(workstation, importing("flash_attn"), "extension-not-compiled")


def test_a_wheel_for_numpy_1(workstation):
    workstation.sh("uv pip install cftime==1.6.3")
    follow_advice(workstation, importing("cftime"), "numpy-abi-mismatch")


@pytest.mark.slow
def test_a_module_that_torchvision_dropped(workstation):
    name = "upscaler-1.4-py3-none-any.whl"
    code = b"from torchvision.transforms.functional_tensor import rgb_to_grayscale"
    workstation.install({name: wheel_named(name, {"upscaler/__init__.py": code})})
    workstation.sh("uv pip install --no-deps torchvision==0.28.0")
    follow_advice(workstation, importing("upscaler"), "dependency-version-mismatch")


@pytest.mark.slow
def test_a_wheel_for_another_python(workstation):
    name = "flash_attn-2.8.3-cp310-cp310-linux_x86_64.whl"
    path = workstation.save({name: wheel_named(name, {"flash_attn/__init__.py": b""})})
    workstation.publish("flash_attn", "2.8.3")
    follow_advice(
        workstation, f"pip install {path}", "wheel-tag-unsupported", importing("flash_attn")
    )


def test_a_wheel_whose_name_and_metadata_differ(workstation):
    workstation.save(extension("fused_ops", "1.0+cu130"))
    with file_server(workstation.folder) as url:
        failing = f"pip install --no-index --find-links {url} fused-ops"
        follow_advice(workstation, failing, "wheel-metadata-mismatch", importing("fused_ops"))


def test_a_build_that_cannot_see_torch(workstation):
    folder = source_folder(workstation, "import torch")
    then = f"cd ..; {importing('ops')}"
    follow_advice(workstation, "pip install .", "build-isolation", then, cwd=folder)


def test_a_build_script_for_an_old_setuptools(workstation):
    folder = source_folder(workstation, "from setuptools.extern import packaging")
    failing, then = "pip install --no-build-isolation .", f"cd ..; {importing('ops')}"
    follow_advice(workstation, failing, "build-setuptools", then, cwd=folder)


@pytest.mark.slow
def test_a_build_on_demand_without_ninja(workstation):
    source = PLAIN_MODULE.replace("int from_torch(void)", 'extern "C" int from_torch(void)')
    (workstation.folder / "ops.cpp").write_text(source)
    (workstation.folder / "program.py").write_text(
        "from torch.utils.cpp_extension import load\nassert load('ops', ['ops.cpp']).VALUE"
    )
    follow_advice(workstation, "python program.py", "build-tool-missing")


@pytest.mark.slow
def test_an_editable_install_is_built_again_where_it_lies(workstation):
    folder = source_folder(workstation, "")
    workstation.sh("pip install --no-build-isolation -e source")
    (folder / f"ops{SUFFIX}").write_bytes(module("ops", {"libc10.so": [UNTIL_2_12]}))
    then = f"cd ..; {importing('torch, ops')}; pip list --editable"
    follow_advice(
        workstation,
        importing("torch, ops"),
        "torch-version-mismatch",
        then,
        doctor="wheelyard doctor - --env",
    )
    assert THREADS.encode() not in (folder / f"ops{SUFFIX}").read_bytes()


def follow_advice_on_torch(workstation, cause):
    """Without pip the commands are uv's, which can reinstall torch from its cache."""
    workstation.sh("uv pip uninstall pip")
    workstation.env["UV_OFFLINE"] = "1"
    follow_advice(workstation, importing("torch"), cause, doctor="wheelyard doctor - --env")


def test_a_library_of_torchs_that_was_uninstalled(workstation):
    workstation.sh("uv pip uninstall nvidia-cusparselt-cu13")
    follow_advice_on_torch(workstation, "not-a-wheel-mismatch")


def test_an_nccl_older_than_torchs(workstation):
    name = f"nvidia_nccl_cu13-2.0-{LINUX}"
    library = elf_library(exports=["ncclGetVersion"], soname="libnccl.so.2")
    workstation.install({name: wheel_named(name, {"nvidia/nccl/lib/libnccl.so.2": library}, ())})
    follow_advice_on_torch(workstation, "nvidia-lib-mismatch")
