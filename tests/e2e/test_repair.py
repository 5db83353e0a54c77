"""`doctor --env`, `--fix` and `--upgrade-torch`, with real torch, pip and uv."""

import json
import os
import pty
import re

import pytest
from support.binaries import elf_library, fatbin_of
from support.installers import file_server
from support.mirror import mirror_of_sources, wheel_named
from support.programs import NEWER_TORCH, TORCH, make_environment, wheelyard
from support.public_wheels import EVERY_TORCH, LINUX, UNTIL_2_12
from support.wheels import make_wheel
from support.workstation import SUFFIX, Workstation, extension, module

GONE = {"libc10.so": [UNTIL_2_12]}
MJUN = "mjun0812/flash-attention-prebuild-wheels"


def doctor(workstation, options="", **more):
    argv = ["doctor", "--json", "--env", *options.split()]
    return json.loads(wheelyard(*argv, env=workstation.env, input="", timeout=300, **more).stdout)


def causes(check):
    return {found["project"]: found["cause"] for found in check["extensions"]}


def one_command(report):
    return re.search(r"(?m)^  (wheelyard doctor .*--fix)$", report)[1]


def test_the_one_command_repairs_every_extension(workstation):
    workstation.has_gpu("NVIDIA H100", "9.0")
    workstation.install(extension("flash_attn", "2.8.0", GONE))
    workstation.install(extension("mamba_ssm", "2.2.0", archs=["8.0"]))
    workstation.install(extension("causal_conv1d", "1.5.0"))
    workstation.publish("flash_attn", "2.8.3")
    workstation.publish("mamba_ssm", "2.3.1")
    before = workstation.versions()

    report = workstation.sh("wheelyard doctor --env", status=1)
    assert [line.split() for line in report.split("\n\n")[1].splitlines()] == [
        ["PACKAGE", "VERSION", "VERDICT", "CAUSE"],
        ["causal-conv1d", "1.5.0", "links"],
        ["flash-attn", "2.8.0", "incompatible", "torch-version-mismatch"],
        ["mamba-ssm", "2.2.0", "incompatible", "gpu-arch-not-built"],
    ]
    assert workstation.mirror.requests == []

    command = one_command(report)
    unasked = workstation.sh(command, status=1)
    assert "replace flash-attn 2.8.0 with 2.8.3" in unasked and "add --yes" in unasked
    assert workstation.versions() == before

    workstation.sh(f"{command} --yes; python -c 'import flash_attn, mamba_ssm'")
    assert workstation.versions() == before | {"flash-attn": "2.8.3", "mamba-ssm": "2.3.1"}
    assert doctor(workstation, "--fix")["repair"]["changes"] == []


@pytest.mark.parametrize(("answer", "version"), [("n", "2.8.0"), ("y", "2.8.3")])
def test_a_terminal_is_asked(workstation, answer, version):
    workstation.sh("uv pip uninstall pip")
    workstation.install(extension("flash_attn", "2.8.0", GONE))
    workstation.publish("flash_attn", "2.8.3")
    keyboard, terminal = pty.openpty()
    os.write(keyboard, f"{answer}\n".encode())
    status = int(answer == "n")
    done = wheelyard("doctor", "--fix", env=workstation.env, stdin=terminal, status=status)
    os.close(keyboard)
    os.close(terminal)
    assert "Make these changes? [y/N]" in done.stderr
    assert workstation.versions()["flash-attn"] == version


def test_yes_does_not_trust_a_third_party_and_a_failed_import_is_undone(workstation):
    workstation.sh("uv pip uninstall pip")
    workstation.install(extension("flash_attn", "2.8.0", GONE))
    workstation.publish("flash_attn", "2.8.3", repository=MJUN, code="raise ImportError('no')")
    binary = workstation.site / f"flash_attn_cuda{SUFFIX}"
    before = workstation.versions(), binary.read_bytes()

    repair = doctor(workstation, "--fix --yes", status=1)["repair"]
    assert (repair["needs_consent"], repair["unfixed"]) == (True, ["flash-attn"])
    repair = doctor(workstation, "--fix --yes --trust mjun0812", status=1)["repair"]
    assert "undone" in repair["problem"] and not repair["installed"]
    assert (workstation.versions(), binary.read_bytes()) == before


def test_the_wheel_is_one_that_the_other_packages_accept(workstation):
    name = "trainer-1.0-py3-none-any.whl"
    workstation.install({name: wheel_named(name, {}, ["flash-attn<2.8.3"])})
    workstation.install(extension("flash_attn", "2.8.0", GONE))
    for version in ("2.8.2", "2.8.3"):
        workstation.publish("flash_attn", version)
    (change,) = doctor(workstation, "--fix --dry-run --yes", status=1)["repair"]["changes"]
    assert change["to"].startswith("2.8.2") and workstation.versions()["flash-attn"] == "2.8.0"


def test_no_index_is_asked_for_a_package_of_the_users_own(workstation):
    workstation.install(extension("our_ops", "1.0", GONE))
    assert doctor(workstation, status=1)["fix_command"] is None
    assert doctor(workstation, "--fix --yes", status=1)["repair"]["unfixed"] == ["our-ops"]
    assert workstation.mirror.requests == []


def test_a_library_that_torch_has_lost_is_put_back(workstation):
    workstation.sh("uv pip uninstall pip nvidia-nvshmem-cu13")
    library = workstation.site / "nvidia/cusparselt/lib/libcusparseLt.so.0"
    library.unlink()
    workstation.env["UV_OFFLINE"] = "1"  # or else it may download the package again
    repair = doctor(workstation, "--fix --yes")["repair"]
    changed = {change["part"] for change in repair["changes"]}
    assert changed == {"nvidia-cusparselt-cu13", "nvidia-nvshmem-cu13"} and library.exists()


def test_eggs_and_source_folders_are_checked_and_a_rebuild_is_seen(workstation):
    source, egg = workstation.folder / "source", workstation.folder / "knn-0.1-py3.12.egg"
    for info, package in ((source / "raster.egg-info", "raster"), (egg / "EGG-INFO", "knn")):
        (info.parent / package).mkdir(parents=True)
        (info.parent / package / f"_C{SUFFIX}").write_bytes(module("_C", GONE))
        info.mkdir()
        (info / "PKG-INFO").write_text(f"Name: {package}\nVersion: 0.1\n")
        (info / "top_level.txt").write_text(f"{package}\n")
    (source / "setup.py").touch()
    (source / "raster/_C.cpython-310-x86_64-linux-gnu.so").write_bytes(module("_C", GONE))
    workstation.env["PYTHONPATH"] = f"{source}:{egg}"
    broken = "torch-version-mismatch"
    assert causes(doctor(workstation, status=1)) == {"raster": broken, "knn": broken}

    (source / f"raster/_C{SUFFIX}").write_bytes(module("_C"))
    assert causes(doctor(workstation, status=1)) == {"raster": "unknown", "knn": broken}


@pytest.mark.parametrize(
    ("gpu", "cause"),
    [
        (("Tesla V100", "7.0"), "gpu-arch-not-built"),
        (("A100", "8.0", "550.54.14"), "driver-too-old"),
    ],
)
def test_torch_itself_is_checked_against_the_gpu_and_the_driver(workstation, gpu, cause):
    workstation.has_gpu(*gpu)
    report = doctor(workstation, status=1)
    assert (report["cause"], report["project"]) == (cause, "torch")
    assert f"torch=={TORCH}" in report["advice"] and "/whl/cu126" in report["advice"]
    assert report["fix_command"].endswith("--fix")


def test_what_an_upgrade_would_break(workstation):
    assert doctor(workstation, f"--upgrade-torch {NEWER_TORCH}")["upgrade"]["extensions"] == []
    workstation.sh("uv pip install --no-deps torchvision==0.28.0 torchaudio==2.11.0")
    name = "trainer-1.0-py3-none-any.whl"
    workstation.install({name: wheel_named(name, {}, ["torch<2.14", "torch<2; extra == 'old'"])})
    before = workstation.versions()

    report = workstation.sh(f"wheelyard doctor --upgrade-torch {NEWER_TORCH}", status=1)
    print(report)
    assert re.search(r"(?m)^torchaudio +2.11.0 +links +links$", report)
    assert re.search(r"(?m)^torchvision +0.28.0 +links +.* torch-version-mismatch$", report)
    assert re.findall(r"(?m)^trainer .*", report) == ["trainer 1.0 requires torch<2.14."]
    assert "torchvision==0.29.1" in report and NEWER_TORCH in one_command(report)
    assert workstation.versions() == before and workstation.mirror.requests == []


# To be able to undo a change of torch, --fix first copies gigabytes, so these have a small torch.


def small_torch(folder, version, label, cuda, archs):
    files = {
        "torch/__init__.py": b"import nvidia.cudnn",
        "torch/version.py": f"__version__ = '{version}+{label}'\ncuda = '{cuda}'\n".encode(),
        "torch/lib/libc10.so": elf_library(exports=[EVERY_TORCH], soname="libc10.so"),
        "torch/lib/libtorch_python.so": elf_library({"libc10.so": [], "libtorch_cpu.so": []}),
        "torch/lib/libtorch_global_deps.so": elf_library(),
        "torch/lib/libtorch_cpu.so": elf_library(soname="libtorch_cpu.so"),
        "torch/lib/libtorch_cuda.so": elf_library(fatbin=fatbin_of(*archs)),
    }
    folder.mkdir(parents=True, exist_ok=True)
    version = version if label == "cu130" else f"{version}+{label}"
    make_wheel(folder, files, "torch", version, requires=[f"nvidia-cudnn-{label[:4]}"])


def cudnn(index, cuda, code=""):
    """Its packages for two versions of CUDA have the same files."""
    folder = index / f"pypi/nvidia-cudnn-{cuda}"
    folder.mkdir(exist_ok=True)
    files = {"nvidia/cudnn/__init__.py": f"# {cuda}\n{code}".encode()}
    make_wheel(folder, files, f"nvidia_cudnn_{cuda}", "9.1" if code else "9.2")


def labelled(version, torch):
    name = f"flash_attn-{version}+cu13torch{torch}cxx11abiTRUE-{LINUX}"
    binary = elf_library({"libc10.so": [EVERY_TORCH]}, ["PyInit__C"], fatbin=fatbin_of("8.0"))
    return {name: wheel_named(name, {"flash_attn/__init__.py": b"", "flash_attn/_C.so": binary})}


@pytest.fixture
def small(tmp_path):
    index = tmp_path / "index"
    for version in (TORCH, NEWER_TORCH):
        small_torch(index / "pypi/torch", version, "cu130", "13.0", ["8.0"])
    small_torch(index / "cu126/torch", TORCH, "cu126", "12.6", ["7.0"])
    cudnn(index, "cu13")
    python = make_environment(tmp_path / "small/venv", "3.12")
    with mirror_of_sources() as mirror, file_server(index) as url:
        small = Workstation(python, tmp_path / "small", mirror)
        small.url = url
        small.env = {k: v for k, v in small.env.items() if not re.match("PIP_|UV_", k)} | {
            "UV_CONFIG_FILE": os.devnull,
            "UV_DEFAULT_INDEX": f"{small.url}/pypi",
            "UV_CACHE_DIR": str(tmp_path / "uv-cache"),
        }
        small.sh(f"uv pip install torch=={TORCH}")
        yield small


def test_an_upgrade_is_made_only_if_every_extension_has_a_wheel(small):
    small.install(labelled("2.8.3", "2.13"))
    small.mirror.release("Dao-AILab/flash-attention", "v2.8.3", labelled("2.8.3", "2.13"))
    options = f"--upgrade-torch {NEWER_TORCH} --fix --yes"
    assert "flash-attn would stop working" in doctor(small, options, status=1)["repair"]["problem"]
    assert small.versions()["torch"] == TORCH

    wheels = small.folder / "wheels"
    wheels.mkdir()
    for name, data in labelled("2.8.4", "2.14").items():
        (wheels / name).write_bytes(data)
    assert doctor(small, f"{options} --source {wheels}")["repair"]["installed"]
    assert small.versions() == {
        "torch": NEWER_TORCH,
        "nvidia-cudnn-cu13": "9.2",
        "flash-attn": "2.8.4+cu13torch2.14cxx11abitrue",
    }


def test_torch_is_changed_for_a_gpu_that_it_lacks_or_else_put_back(small, tmp_path):
    small.has_gpu("Tesla V100", "7.0")
    options = f"--fix --yes --torch-index {small.url}/{{variant}}"
    before = small.versions()
    cudnn(tmp_path / "index", "cu12", "raise ImportError('no')")
    assert "undone" in doctor(small, options, status=1)["repair"]["problem"]
    assert small.versions() == before
    small.sh("python -c 'import torch'; uv cache clean")

    cudnn(tmp_path / "index", "cu12")
    assert doctor(small, options)["repair"]["installed"]
    assert small.versions()["torch"] == f"{TORCH}+cu126"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        ("--upgrade-torch banana", "banana"),
        ("--upgrade-torch 2.0.1", "3.12"),
        ("--fix error.txt", "--env"),
        ("--fix --torch 2.14.1", "--upgrade-torch"),
        ("--yes", "--fix"),
    ],
)
def test_bad_input(small, options, complaint):
    assert complaint in small.sh(f"wheelyard doctor --env {options}", status=2)
