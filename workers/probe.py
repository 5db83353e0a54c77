"""Describes the running interpreter and its machine as JSON, without importing torch.

It runs in a user's environment, so it keeps to what Python 3.7 has.
"""

from __future__ import annotations

import sys

# Run with -c, Python puts the current folder first, where anything may shadow a module.
if sys.path and not sys.path[0]:
    del sys.path[0]

import contextlib
import csv
import ctypes
import importlib.util
import json
import os
import platform
import re
import subprocess
import sysconfig
from pathlib import Path

# cuInit's errors for a library that does not suit the kernel's driver, or the GPU.
DRIVER_MISMATCH, COMPAT_NOT_SUPPORTED = 803, 804


def output_of(*command: str) -> str:
    try:
        return subprocess.run(
            command, capture_output=True, text=True, errors="replace", timeout=20, check=True
        ).stdout
    except (OSError, subprocess.SubprocessError):
        return ""


def newest_glibcxx() -> str | None:
    """Asks the loader, because conda's Python finds another libstdc++ than the system's."""
    try:
        ctypes.CDLL("libstdc++.so.6")
        found = re.search(r"/.*libstdc\+\+\.so.*", Path("/proc/self/maps").read_text())
        data = Path(found.group()).read_bytes() if found else b""
    except OSError:
        return None
    numbers = [int(number) for number in re.findall(rb"GLIBCXX_3\.4\.(\d+)\0", data)]
    return f"3.4.{max(numbers)}" if numbers else None


def findable_dlls() -> list[str]:
    """In the system's folder, and in those that `import torch` registers."""
    folders = [Path(os.environ.get("SYSTEMROOT", ""), "System32"), Path(sys.exec_prefix, "bin")]
    folders += [
        Path(prefix, "Library", "bin") for prefix in (sys.exec_prefix, sys.base_exec_prefix)
    ]
    return sorted({path.name.lower() for folder in folders for path in folder.glob("*.dll")})


def findable_libraries() -> list[str]:
    names = re.findall(r"^\s+(\S+) \(", output_of("/sbin/ldconfig", "-p"), re.MULTILINE)
    folders = os.environ.get("LD_LIBRARY_PATH", "").split(os.pathsep)
    folders += ["/usr/lib", "/usr/lib64", f"/usr/lib/{platform.machine()}-linux-gnu"]
    if Path(sys.prefix, "conda-meta").is_dir():
        folders.append(os.path.join(sys.prefix, "lib"))
    for folder in folders:
        with contextlib.suppress(OSError):
            names += [name for name in os.listdir(folder) if ".so" in name]
    return sorted(set(names))


def driver_cuda(driver: str) -> str | None:
    """Asks the library that loads, since cuda-compat's is newer than the kernel's driver."""
    version = ctypes.c_int()
    try:
        library = ctypes.CDLL("libcuda.so.1")
        if library.cuDriverGetVersion(ctypes.byref(version)) != 0:
            return None
    except (OSError, AttributeError):
        return None
    # Starting the driver takes seconds, and only another library than its own can be refused.
    is_own = f"/libcuda.so.{driver}" in text_of(Path("/proc/self/maps"))
    status = library.cuInit(0) if not is_own and hasattr(library, "cuInit") else 0
    if status in (DRIVER_MISMATCH, COMPAT_NOT_SUPPORTED):
        return None
    return f"{version.value // 1000}.{version.value % 1000 // 10}"


def text_of(path: Path) -> str:
    try:
        return path.read_text(encoding="utf-8", errors="replace")
    except OSError:
        return ""


def project_of(text: str) -> str:
    return re.sub(r"[-_.]+", "-", re.split(r"[^\w.-]", text)[0]).lower()


def library_rows(record: str) -> list[str]:
    """torch's RECORD has 12,000 rows, and a pattern is fast only if it starts with plain text."""
    ends = [
        m.end() for name in (r"\.so[.\d]*", r"\.dll") for m in re.finditer(name + '"?,', record)
    ]
    return [record[record.rfind("\n", 0, end) + 1 : end] for end in sorted(ends)]


def describe_package(info: Path, installed: dict[str, Path]) -> dict[str, object]:
    """Extras that lead to nothing installed are most of all requirements, and decide nothing."""
    headers = text_of(info / "METADATA").partition("\n\n")[0]
    requires = re.findall(r"^Requires-Dist: *(.+)", headers, re.MULTILINE)
    # A requirement's URL may hold a token, and the probe is sent to the coordinator.
    requires = [re.sub(r"\s*@\s*\S+", "", r) for r in requires]
    paths = [f"/{row[0]}" for row in csv.reader(library_rows(text_of(info / "RECORD")))]
    name, _, version = info.stem.partition("-")
    return {
        "name": project_of(name),
        "version": version,
        "requires": [r for r in requires if "extra" not in r or project_of(r) in installed],
        "libraries": [path.lower() if os.name == "nt" else path for path in paths],
    }


def installed_packages(sites: list[str]) -> list[dict[str, object]]:
    """Of two copies of a project, Python imports the first."""
    infos = [info for site in reversed(sites) for info in Path(site).glob("*.dist-info")]
    installed = {project_of(info.name.partition("-")[0]): info for info in infos}
    return [describe_package(info, installed) for info in installed.values()]


def torch_site() -> str | None:
    spec = importlib.util.find_spec("torch")
    return str(Path(spec.origin).parent.parent) if spec and spec.origin else None


def main() -> None:
    rows = output_of(
        "nvidia-smi", "--query-gpu=name,compute_cap,driver_version", "--format=csv,noheader"
    ) or output_of("nvidia-smi", "--query-gpu=name,name,driver_version", "--format=csv,noheader")
    gpus = [
        [part.strip() for part in row.rsplit(",", 2)] for row in rows.splitlines() if "," in row
    ]
    libc, libc_version = platform.libc_ver()
    system = {"Linux": "linux", "Windows": "windows", "Darwin": "macos"}.get(platform.system())
    machine = platform.machine().lower()
    free_threaded = "t" if sysconfig.get_config_var("Py_GIL_DISABLED") else ""
    sites = [path for path in sys.path if os.path.isdir(path)]
    stack = {
        "python": "{}.{}.{}".format(*sys.version_info[:3]) + free_threaded,
        "os": system,
        "arch": {"amd64": "x86_64", "arm64": "aarch64"}.get(machine, machine),
        "glibc": libc_version if libc == "glibc" else None,
        "libstdcxx": newest_glibcxx() if system == "linux" else None,
        "probed": True,
        "libraries": findable_libraries() if system == "linux" else findable_dlls(),
        "packages": installed_packages(sites),
        "driver": gpus[0][-1] if gpus else None,
        "driver_cuda": driver_cuda(gpus[0][-1]) if gpus and system == "linux" else None,
        "gpus": [
            {"name": gpu[0], "capability": gpu[1] if re.fullmatch(r"\d+\.\d", gpu[1]) else None}
            for gpu in gpus
        ],
    }
    report = {
        "stack": stack,
        "interpreter": sys.executable,
        "torch_site": torch_site(),
        "sites": sites,
    }
    print("\n" + json.dumps(report))


main()
