"""The compiler and the libraries that the Linux wheel is built from, fetched from conda-forge."""

import fcntl
import hashlib
import json
import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

from licenses import packages_in

ROOT = Path(__file__).absolute().parents[2]
GLIBC = "2.28"
MACHINE = platform.machine()
SUBDIR = "linux-64" if MACHINE == "x86_64" else f"linux-{MACHINE}"

# The name that meson asks pkg-config for: the package, and its library unless the headers are all.
LIBRARIES = {
    "glib-2.0": ("glib", "glib-2.0"),
    "jansson": ("jansson", "jansson"),
    "libarchive": ("libarchive", "archive"),
    "libcrypto": ("openssl", "crypto"),
    "libcurl": ("libcurl", "curl"),
    "libgit2": ("libgit2", "git2"),
    "libisal": ("isa-l", "isal"),
    "libmicrohttpd": ("libmicrohttpd", "microhttpd"),
    "libssl": ("openssl", "ssl"),
    "libuv": ("libuv", "uv"),
    "libzip": ("libzip", "zip"),
    "libzstd": ("zstd", "zstd"),
    "sqlite3": ("libsqlite", "sqlite3"),
    "tomlplusplus": ("tomlplusplus", ""),
    "yaml-0.1": ("yaml", "yaml"),
}
TOOLS = ["ccache", "patch"]
# That GCC comes with libiberty.
BUILD_TOOLS = [f"gxx_impl_{SUBDIR} 12.4.*", f"sysroot_{SUBDIR} {GLIBC}.*", "pkg-config"]
# ICU alone would be half of the wheel, and libarchive's other builds link LZO, which is GPL-2.0.
CONSTRAINTS = ["icu <0a0", "libarchive * lgpl_*"]


def fetch(prefix: Path) -> None:
    """As a worker fetches its compilers, but for the oldest system and not for this one."""
    specs = [*sorted({package for package, _ in LIBRARIES.values()}), *TOOLS, *BUILD_TOOLS]
    question = {"specs": specs, "constraints": CONSTRAINTS, "prefix": str(prefix)}
    prefix.mkdir()
    (prefix / "question.json").write_text(json.dumps({**question, "cache": str(prefix / "cache")}))
    subprocess.run(
        [sys.executable, ROOT / "workers/conda.py", "install", "question.json", "answer.json"],
        cwd=prefix,
        env={**os.environ, "CONDA_OVERRIDE_GLIBC": GLIBC, "CONDA_OVERRIDE_ARCHSPEC": MACHINE},
        check=True,
    )


def describe(prefix: Path) -> None:
    """The packages' own .pc files would need the development files of all their dependencies."""
    versions = {package.name: package.version for package in packages_in(prefix)}
    includes = ["include", "include/glib-2.0", "lib/glib-2.0/include"]
    flags = " ".join(f'-isystem "{prefix / folder}"' for folder in includes)
    (prefix / "described").mkdir()
    for name, (package, library) in LIBRARIES.items():
        link = f'-L"{prefix}/lib" -l{library}' if library else ""
        (prefix / "described" / f"{name}.pc").write_text(
            f"Name: {name}\nDescription: {name}\nVersion: {versions[package]}\n"
            f"Cflags: {flags}\nLibs: {link}\n"
        )


def prepare() -> Path:
    """Fetches them once into wheelyard's cache."""
    caches = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    cache = Path(os.environ.get("WHEELYARD_CACHE") or caches / "wheelyard").absolute()
    recipe = Path(__file__).read_bytes()
    prefix = cache / "package" / f"libraries-{hashlib.sha256(recipe).hexdigest()[:12]}"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with open(prefix.parent / "lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (prefix / "described").exists():
            print("Fetching a compiler and libraries from conda-forge", flush=True)
            shutil.rmtree(prefix, ignore_errors=True)
            fetch(prefix)
            describe(prefix)
    return prefix
