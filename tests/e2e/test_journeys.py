"""A stranger's one line, with real torch, pip, uv and uvx, on loopback copies of the sources.

tests/windows has the third journey, ComfyUI's.
"""

import json
import os
import re
import sysconfig
import zipfile
from pathlib import Path

import pytest
from support.binaries import elf_library
from support.farm import SPECIMEN
from support.mirror import dao_names, mirror_of_sources, wheel_named
from support.programs import BUILD, TORCH, UV, make_environment, run, wheelyard, wheelyard_json
from support.public_wheels import LINUX, UNTIL_2_12, module_source
from support.wheels import download, wheel_members

THREADS = "_ZN2at15get_num_threadsEv"
LABEL = "cu13torch2.13cxx11abiTRUE"


def extension(folder, filename, module, archs=("8.0", "9.0"), also=(), requires=("einops",)):
    """A wheel laid out as flash-attn's is. Its module really calls torch's C++ API."""
    package = filename.partition("-")[0]
    (folder / "module.c").write_text(module_source(module, THREADS, archs, also))
    (folder / "libtorch_cpu.so").write_bytes(
        elf_library(exports=[THREADS], soname="libtorch_cpu.so")
    )
    flags = ["-shared", "-fPIC", f"-I{sysconfig.get_path('include')}", "-L.", "-ltorch_cpu"]
    run("cc", "module.c", *flags, "-o", "module.so", cwd=folder)
    files = {
        f"{module}.cpython-312-x86_64-linux-gnu.so": (folder / "module.so").read_bytes(),
        f"{package}/__init__.py": f"import einops, torch\nfrom {module} import VALUE".encode(),
        "hopper/__init__.py": b"import a_module_for_its_developers",
    }
    return {filename: wheel_named(filename, files, ["torch", *requires], label_inside=False)}


@pytest.fixture(scope="module")
def tool(tmp_path_factory):
    """This build's program as a wheel, for uvx. tests/package has the one that is released."""
    script = "wheelyard-0.data/scripts/wheelyard"
    members = wheel_members({script: (BUILD / "wheelyard").read_bytes()}, "wheelyard", "0")
    path = tmp_path_factory.mktemp("tool") / "wheelyard-0-py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        for name, data in members.items():
            info = zipfile.ZipInfo(name)
            info.external_attr = 0o100755 << 16
            archive.writestr(info, data)
    return path


@pytest.fixture
def mirror():
    with mirror_of_sources() as running:
        yield running


class Shell:
    """A user's, on a machine whose nvidia-smi names a GPU."""

    def __init__(self, folder, mirror, tool, *path):
        self.folder, self.tool = folder, tool
        (folder / "driver").mkdir()
        folders = [*path, folder / "driver", Path(UV).parent, "/usr/bin", "/bin"]
        self.env = mirror.environment(folder / "cache") | {
            "PATH": os.pathsep.join(map(str, folders)),
            "UV_TOOL_DIR": str(folder / "tools"),
        }

    def has_gpu(self, name, capability):
        program = self.folder / "driver/nvidia-smi"
        program.write_text(f"#!/bin/sh\necho '{name}, {capability}, 580.82.07'\n")
        program.chmod(0o755)

    def run(self, *argv, **options):
        return run(*argv, env=self.env, cwd=self.folder, input="", timeout=600, **options)

    def uvx(self, *argv, **options):
        return self.run(UV, "tool", "run", "--from", self.tool, "wheelyard", *argv, **options)


def test_colab_wants_flash_attn(tmp_path, mirror, tool):
    """No environment is active: the Python on PATH has torch, and pip."""
    python = make_environment(tmp_path / "usr/local", "3.12", "pip", f"torch=={TORCH}")
    shell = Shell(tmp_path, mirror, tool, python.parent)
    torches = ["2.11", "2.12", "2.13"]
    liar, good = (f"flash_attn-{version}+{LABEL}-{LINUX}" for version in ("2.8.3.post1", "2.8.3"))
    for version, wheel in (
        ("2.8.3", extension(tmp_path, good, "flash_attn_2_cuda")),
        ("2.8.3.post1", extension(tmp_path, liar, "flash_attn_2_cuda", also=[UNTIL_2_12])),
    ):
        names = dao_names("flash_attn", version, torches, ["cu12", "cu13"])
        mirror.release("Dao-AILab/flash-attention", f"v{version}", names | wheel)

    shell.has_gpu("Tesla T4", "7.5")
    said = shell.uvx("install", "flash-attn", status=1).stdout
    assert "flash-attn 2 does not support this GPU" in said and mirror.requests == []

    shell.has_gpu("NVIDIA L4", "8.9")
    torch = next(tmp_path.glob("usr/local/lib/*/site-packages/torch/version.py"))
    before = torch.stat()
    done = shell.uvx("install", "flash-attn")
    assert f"Environment: {python.parent}/python" in done.stdout
    assert re.search(rf"Passed over:\n  {re.escape(liar)}\n.*materialize_cow_storage", done.stdout)
    assert f"Installed {good}, and it imports." in done.stdout and "with pip" in done.stderr
    assert mirror.downloads() == [liar, good]
    assert (torch.stat().st_ino, torch.stat().st_mtime_ns) == (before.st_ino, before.st_mtime_ns)
    shell.run(
        python, "-c", "import flash_attn, torch; assert flash_attn.VALUE == torch.get_num_threads()"
    )


def test_a_uv_project_wants_mamba_ssm(tmp_path, mirror, tool):
    """The project has no wheel for this torch, and Astral has. The environment has no pip."""
    shell = Shell(tmp_path, mirror, tool)
    shell.has_gpu("NVIDIA H100 80GB HBM3", "9.0")
    python = make_environment(tmp_path / ".venv", "3.12")
    (tmp_path / "pyproject.toml").write_text(
        '[project]\nname = "app"\nversion = "0"\nrequires-python = "==3.12.*"\n'
        "[tool.uv]\nenvironments = [\"sys_platform == 'linux'\"]\n"
    )
    shell.run(UV, "add", f"torch=={TORCH}")
    names = dao_names("mamba_ssm", "2.3.1", ["2.8", "2.9", "2.10"], ["cu12", "cu13"])
    mirror.release("state-spaces/mamba", "v2.3.1", names)
    name = "mamba_ssm-2.3.1+cu.13.0.torch.2.13-cp312-cp312-manylinux_2_24_x86_64.whl"
    wheels = {name.replace("2.13", "2.12"): None} | extension(tmp_path, name, "selective_scan_cuda")
    mirror.json_page("wheels.astral.sh/simple/cu130/mamba-ssm/", "wheels.astral.sh/files", wheels)

    refused = shell.uvx("install", "mamba-ssm", status=1)
    assert "built by Astral, a third party" in refused.stdout and "--trust Astral" in refused.stderr
    assert not list(tmp_path.glob(".venv/lib/*/site-packages/mamba*"))
    done = shell.uvx("install", "mamba-ssm", "--trust", "Astral")
    assert f"Environment: {python}" in done.stdout and "and it imports" in done.stdout
    assert mirror.downloads() == [name]

    shell.run("sh", "-c", re.search(r"^  (uv add .*)", done.stdout, re.M)[1] + " && uv sync")
    assert list(tmp_path.glob(".venv/lib/*/site-packages/selective_scan_cuda*"))


def test_real_wheels_under_each_others_names(tmp_path, mirror):
    python = make_environment(tmp_path / "env", "3.12", f"torch=={TORCH}")
    page, wheels = "download.pytorch.org/whl/cu130/torchvision/", {}
    for version in ("0.27.1", "0.28.0"):
        with zipfile.ZipFile(download(f"torchvision=={version}", python="3.12")) as archive:
            files = {n: archive.read(n) for n in archive.namelist() if ".dist-info/" not in n}
        # The one for torch 2.12 poses as the newest, and no longer says which torch it needs.
        claimed = version.replace("0.27.1", "0.28.1")
        name = f"torchvision-{claimed}+cu130-cp312-cp312-manylinux_2_28_x86_64.whl"
        wheels[name] = wheel_named(name, files, ["torch", "numpy", "pillow"])
    mirror.html_page(page, "download.pytorch.org/whl/cu130", wheels, hashes=True)
    argv = ["which", "torchvision", "--env", python, "--gpu", "H100"]
    answer = wheelyard_json(*argv, env=mirror.environment(tmp_path / "cache"))
    assert (answer["match"]["wheel"], answer["match"]["verdict"]) == (list(wheels)[1], "links")
    assert [entry["wheel"] for entry in answer["rejected"]] == list(wheels)[:1]


@pytest.mark.slow
def test_with_no_wheel_the_offered_line_builds_one(tmp_path):
    python = make_environment(tmp_path / "env", "3.12", f"torch=={TORCH}")
    (tmp_path / "none").mkdir()
    table = {
        "sources": [{"name": "empty", "publisher": "Us", "links": (tmp_path / "none").as_uri()}],
        "projects": [{"name": "specimen", "own": "empty", "source": str(SPECIMEN)}],
    }
    (tmp_path / "sources.yaml").write_text(json.dumps(table))
    env = {**os.environ, "WHEELYARD_SOURCES": str(tmp_path / "sources.yaml")}
    said = wheelyard(
        "install", "specimen", "--env", python, "--gpu", "L4", env=env, status=1
    ).stdout
    line = re.search(r"^  wheelyard (install .* --build.*)", said, re.M)[1]
    answer = wheelyard_json(*line.split(), env=env)
    assert (answer["match"]["verdict"], answer["imported"]) == ("tested", True)
    built = wheelyard_json("inspect", next(tmp_path.glob("default-state/wheels/**/*.whl")))
    assert built["gpu_code"]["cubin"] == ["8.9"]
