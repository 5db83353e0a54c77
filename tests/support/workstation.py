"""A user's environment with a real torch, to break and to mend, and small extensions for it."""

import re
import shutil
import sysconfig
import tempfile
from pathlib import Path

import pytest

from support.binaries import elf_library
from support.mirror import mirror_of_sources, wheel_named
from support.programs import BUILD, TORCH, UV, make_environment, run
from support.public_wheels import LINUX, module_source

THREADS = "_ZN2at15get_num_threadsEv"
SUFFIX = ".cpython-312-x86_64-linux-gnu.so"
RELEASES = {
    "flash_attn": "Dao-AILab/flash-attention",
    "causal_conv1d": "Dao-AILab/causal-conv1d",
    "mamba_ssm": "state-spaces/mamba",
}
# Whatever else is on the machine's PATH, such as ninja or nvidia-smi, stays out of a test.
TOOLS = ["sh", "cc", "c++", "gcc", "g++", "x86_64-linux-gnu-gcc", "as", "ld", "sed", "which"]


def module(name, needs=None, archs=("8.0", "9.0")):
    """A real extension module that calls torch. `needs` adds imports, as for elf_library()."""
    needs = {**(needs or {}), "libtorch_cpu.so": [THREADS]}
    also = [symbol for symbols in needs.values() for symbol in symbols if symbol != THREADS]
    with tempfile.TemporaryDirectory() as folder:
        stubs = [Path(folder, f"stub{number}.so") for number in range(len(needs))]
        for stub, (library, symbols) in zip(stubs, needs.items(), strict=True):
            soname, _, version = library.partition("@")
            stub.write_bytes(elf_library(exports=symbols, soname=soname, version=version))
        Path(folder, "a.c").write_text(module_source(name, THREADS, archs, also))
        flags = ["-shared", "-fPIC", "-nostdlib", f"-I{sysconfig.get_path('include')}"]
        run("cc", "a.c", *flags, *stubs, "-o", "a.so", cwd=folder)
        return Path(folder, "a.so").read_bytes()


def extension(package, version, needs=None, code="", requires=("torch",), **options):
    """The listing of one wheel, which is laid out as flash-attn's are."""
    name = f"{package}-{version}-{LINUX}"
    init = f"import torch\nfrom {package}_cuda import VALUE\nMARK = {version!r}\n{code}"
    files = {
        f"{package}/__init__.py": init.encode(),
        f"{package}_cuda{SUFFIX}": module(f"{package}_cuda", needs, **options),
    }
    return {name: wheel_named(name, files, requires, label_inside=False)}


class Workstation:
    """A shell in which the environment is active, and the public sources are a mirror's."""

    def __init__(self, python, folder, mirror):
        self.python, self.folder, self.mirror = python, folder, mirror
        (self.site,) = python.parents[1].glob("lib/*/site-packages")
        self.tools = folder / "tools"
        self.tools.mkdir()
        for tool in [*filter(None, map(shutil.which, TOOLS)), UV, BUILD / "wheelyard"]:
            (self.tools / Path(tool).name).symlink_to(Path(tool).absolute())
        self.env = mirror.environment(folder / "cache") | {
            "PATH": f"{python.parent}:{self.tools}",
            "VIRTUAL_ENV": str(python.parents[1]),
            "PYTHONPYCACHEPREFIX": str(python.parents[2] / "bytecode"),
            "PYTHONDONTWRITEBYTECODE": "",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "TORCH_EXTENSIONS_DIR": str(folder / "extensions"),
        }

    def sh(self, script, input="", **options):
        """Gives both streams as one, as a terminal shows them."""
        argv = ["/bin/sh", "-ec", f"exec 2>&1\n{script}"]
        options.setdefault("cwd", self.folder)
        return run(*argv, env=self.env, input=input, timeout=600, **options).stdout

    def has_gpu(self, name, capability, driver="580.82.07"):
        program = self.tools / "nvidia-smi"
        program.write_text(f"#!/bin/sh\necho '{name}, {capability}, {driver}'\n")
        program.chmod(0o755)

    def save(self, wheels):
        for name, data in wheels.items():
            (self.folder / name).write_bytes(data)
        return " ".join(f"./{name}" for name in wheels)

    def install(self, wheels):
        self.sh(f"uv pip install --no-deps {self.save(wheels)}")

    def publish(self, package, version, torch=TORCH, repository=None, **options):
        minor = torch.rpartition(".")[0]
        wheels = extension(package, f"{version}+cu13torch{minor}cxx11abiTRUE", **options)
        self.mirror.release(repository or RELEASES[package], f"v{version}", wheels)

    def versions(self):
        return dict(re.findall(r"(?m)^(\S+)==(\S+)", self.sh("uv pip list --format freeze")))


@pytest.fixture(scope="session")
def shared_environment(tmp_path_factory):
    """One for all tests, since Python takes long to compile torch."""
    folder = tmp_path_factory.mktemp("workstation")
    python = make_environment(folder / "venv", "3.12", f"torch=={TORCH}", "numpy", "pillow", "pip")
    (folder / "frozen.txt").write_text(run(UV, "pip", "freeze", "--python", python).stdout)
    return python


@pytest.fixture
def workstation(shared_environment, tmp_path):
    frozen = shared_environment.parents[2] / "frozen.txt"
    run(UV, "pip", "sync", "--python", shared_environment, frozen)
    with mirror_of_sources() as mirror:
        yield Workstation(shared_environment, tmp_path, mirror)
