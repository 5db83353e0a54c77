"""Runs wheelyard's programs, and makes real torch environments."""

import json
import os
import shutil
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("WHEELYARD_BUILD", ROOT / "build"))
CACHE = Path(
    os.environ.get("WHEELYARD_CACHE")
    or Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "wheelyard"
)
UV = shutil.which("uv") or str(CACHE / "tools/bin/uv")

# The quick start's releases. Each further one costs the cache about 5 GB.
TORCH, NEWER_TORCH = "2.13.0", "2.14.1"


def run(*argv, status=0, **options):
    """Runs a command, and checks its exit status unless `status` is None."""
    options.setdefault("timeout", 1500)
    done = subprocess.run([str(word) for word in argv], capture_output=True, text=True, **options)
    assert status is None or done.returncode == status, (
        f"{argv} gave {done.returncode}:\n{done.stdout[-4000:]}\n{done.stderr[-4000:]}"
    )
    return done


def wheelyard(*argv, **options):
    return run(BUILD / "wheelyard", *argv, **options)


def wheelyard_json(*argv, **options):
    return json.loads(wheelyard(*argv, "--json", **options).stdout)


def find_python(version):
    """An interpreter that uv can find, here or among pyenv's."""
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    path = os.pathsep.join([os.environ["PATH"], *map(str, pyenv.glob("versions/*/bin"))])
    found = run(UV, "python", "find", "--system", version, env={**os.environ, "PATH": path})
    return found.stdout.strip()


def make_environment(folder, python, *requirements):
    """A new virtual environment. uv links its files from the cache, so torch takes seconds."""
    run(UV, "venv", "--quiet", "--python", find_python(python), folder)
    if requirements:
        run(UV, "pip", "install", "--quiet", "--python", folder, *requirements)
    return Path(folder) / "bin/python"
