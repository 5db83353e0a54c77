"""A bare system with glibc 2.28 and GCC 8's runtime, as old as any that torch's wheels run on.

It has a shell, coreutils and Python 3.12, and no compiler, patch or certificate authorities.
A suite that uses it lists bubblewrap in its packages.txt.
"""

import fcntl
import json
import os
import platform
import shutil
import sys

import pytest

from support.programs import CACHE, ROOT, UV, run

FOLDER = CACHE / "test-old-system"
PYTHON = FOLDER / "programs/bin/python3.12"
SUBDIR = {"x86_64": "linux-64", "aarch64": "linux-aarch64"}[platform.machine()]


def conda_command(scratch, prefix, specs):
    """The words that install from conda-forge as a worker does."""
    question = {"specs": specs, "prefix": str(prefix), "cache": str(scratch / "downloads")}
    (scratch / "question.json").write_text(json.dumps(question))
    tools = ["--no-project", "--python", sys.executable, "--with=py-rattler==0.30.*,ruamel.yaml"]
    files = [scratch / "question.json", scratch / "answer.json"]
    return [UV, "run", *tools, ROOT / "workers/conda.py", "install", *files]


def fetch(name, *specs):
    run(*conda_command(FOLDER, FOLDER / name, specs))
    return FOLDER / name


def make():
    shutil.rmtree(FOLDER, ignore_errors=True)
    root = FOLDER / "root"
    for name in ("usr/bin", "etc"):
        (root / name).mkdir(parents=True)
    old = fetch("old", f"sysroot_{SUBDIR}=2.28", "libstdcxx-ng=8", "libgcc-ng=8")
    programs = fetch("programs", "python=3.12", "bash", "coreutils")

    [libraries] = old.glob("*/sysroot/lib64")
    shutil.copytree(libraries, root / "usr/lib64", symlinks=True, ignore=without_data)
    for name in ("libstdc++.so.6", "libgcc_s.so.1"):
        shutil.copy(old / "lib" / name, root / "usr/lib64")
    shutil.copy(programs / "lib/libz.so.1", root / "usr/lib64")
    # Python's search path would lead a module to these newer ones.
    for pattern in ("libstdc++*", "libgcc_s*", "libgomp*", "libatomic*"):
        for newer in (programs / "lib").glob(pattern):
            newer.unlink()

    for program in (programs / "bin").iterdir():
        (root / "usr/bin" / program.name).symlink_to(program)
    (root / "usr/bin/sh").unlink(missing_ok=True)
    (root / "usr/bin/sh").symlink_to("bash")
    for name, target in {"bin": "usr/bin", "lib": "usr/lib64", "lib64": "usr/lib64"}.items():
        (root / name).symlink_to(target)
    (root / "etc/passwd").write_text(f"user:x:{os.getuid()}:{os.getgid()}::/tmp:/bin/sh\n")
    for name in ("old", "downloads"):
        shutil.rmtree(FOLDER / name)


def without_data(folder, names):
    return [name for name in names if name in ("locale", "gconv", "debug") or name.endswith(".a")]


def enter(*folders, network=False):
    """The words that run a command there. Each of the folders keeps its path, and is writable."""
    if (
        not shutil.which("bwrap")
        or run("bwrap", "--bind", "/", "/", "true", status=None).returncode
    ):
        pytest.skip("a system with glibc 2.28 needs bubblewrap, and the right to use it")
    CACHE.mkdir(parents=True, exist_ok=True)
    with FOLDER.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (FOLDER / "done").exists():
            make()
            (FOLDER / "done").touch()

    words = ["bwrap", "--die-with-parent", "--dev", "/dev", "--proc", "/proc", "--tmpfs", "/tmp"]
    words += ["--ro-bind", "/sys", "/sys", "--setenv", "PATH", "/usr/bin"]
    words += ["--unsetenv", "LD_LIBRARY_PATH", "--chdir", "/tmp"]
    for name in ("usr", "bin", "lib", "lib64", "etc/passwd"):
        words += ["--ro-bind", FOLDER / "root" / name, f"/{name}"]
    for name in ("/etc/resolv.conf", "/etc/hosts"):
        words += ["--ro-bind-try", name, name] if network else []
    for folder in folders:
        words += ["--bind", folder, folder]
    words += ["--ro-bind", FOLDER / "programs", FOLDER / "programs"]
    return words if network else [*words, "--unshare-net"]
