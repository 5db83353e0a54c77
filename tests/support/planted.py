"""A farm with a distinct made-up secret in every place that can hold one.

The worker and uv are real. torch is a stand-in of a few lines, since nothing is compiled.
"""

import base64
import contextlib
import functools
import http.server
import json
import os
import re
import shutil
import sys
import tarfile
import threading
from pathlib import Path

from support.binaries import elf_library
from support.programs import TORCH, UV
from support.wheels import make_wheel, wheel_members

PYTHON = f"3.{sys.version_info.minor}"

TORCH_INIT = b"""
from types import SimpleNamespace
from . import version
__version__ = version.__version__
_C = SimpleNamespace(_GLIBCXX_USE_CXX11_ABI=True)
cuda = SimpleNamespace(
    is_available=bool, is_initialized=bool, device_count=int, get_arch_list=list)
"""
REQUIREMENT = b"""
class Requirement:
    marker, extras, specifier = None, (), ()
    def __init__(self, text):
        self.name, _, self.url = text.partition(" @ ")
    def __str__(self):
        return f"{self.name} @ {self.url}" if self.url else self.name
"""


def secret(place):
    return f"Zq7{place}9Xw"


def places_in(text):
    """The places whose secrets the text holds, or even the start or the end of one."""
    text = text if isinstance(text, str) else text.decode(errors="replace")
    return {start or end for start, end in re.findall(r"Zq7([a-z]+)|([a-z]+)9Xw", text)}


def write_stand_ins(folder, on_import=""):
    """Wheels of torch, and of the tools that every build's environment has."""
    folder.mkdir(parents=True)
    version = f"__version__ = '{TORCH}+cpu'\ncuda = hip = None\n".encode()
    library = elf_library(exports=["f"], soname="libc10.so")
    code = TORCH_INIT + on_import.encode()
    files = {"__init__.py": code, "version.py": version, "lib/libc10.so": library}
    make_wheel(folder, {f"torch/{path}": data for path, data in files.items()}, "torch", TORCH)
    files = {"packaging/__init__.py": b"", "packaging/requirements.py": REQUIREMENT}
    make_wheel(folder, files, "packaging", "99")
    for name in ("setuptools", "wheel", "ninja"):
        make_wheel(folder, {}, name, "99")


def offline_worker(folder, on_import=""):
    """The settings file and the variables of a worker whose torch source `ours` has stand-ins."""
    wheels, config = folder / "wheels", folder / "worker.yaml"
    write_stand_ins(wheels, on_import)
    config.write_text(json.dumps({"torch_sources": {"ours": str(wheels)}}))
    env = {"HOME": str(folder), "UV_FIND_LINKS": str(wheels), "CXX": "g++"}
    return config, env | {"UV_OFFLINE": "1", "UV_NO_CONFIG": "1"}


def write_rattler(folder, notes):
    """Importing it adds the environment to a file in `notes`, and then fails."""
    code = f"import os\nprint(os.environ, file=open('{notes}/rattler', 'a'))\n"
    make_wheel(folder, {"rattler.py": code.encode()}, "py_rattler", "0.30.0")
    make_wheel(folder, {}, "ruamel_yaml", "99")


def write_project(folder, name, notes):
    """Its build, and importing it, each add their environment to a file in `notes`."""
    root = folder / f"{name}-1.0"
    root.mkdir()
    shutil.copy(Path(__file__).with_name("planted_backend.py"), root)
    (root / "pyproject.toml").write_text(
        '[build-system]\nrequires = []\nbuild-backend = "planted_backend"\nbackend-path = ["."]\n'
        f'[project]\nname = "{name}"\nversion = "1.0"\n'
    )
    code = f"import os\nprint(os.environ)\nprint(os.environ, file=open('{notes}/smoke', 'a'))\n"
    members = wheel_members({f"{name}/__init__.py": code.encode()}, name)
    members = {path: data.decode() for path, data in members.items()}
    settings = {"name": name, "notes": str(notes / name), "members": members}
    (root / "settings.json").write_text(json.dumps(settings))
    return root


def write_sdist(folder, name, notes):
    with tarfile.open(folder / f"{name}-1.0.tar.gz", "w:gz") as sdist:
        root = write_project(notes.parent, name, notes)
        sdist.add(root, root.name)


def write_spies(folder, notes):
    """Programs that note their environment, their words and their parent's environment."""
    folder.mkdir()
    then = {name: f'exec {shutil.which(name)} "$@"' for name in ("git", "patch")}
    then |= {"uv": f'exec {UV} "$@"', "squeue": "true", "nvidia-smi": "false"}
    then |= {"sbatch": 'exec bash "${@: -1}"', "engine": "false"}
    for name, command in then.items():
        (folder / name).write_text(
            f'#!/bin/bash\nenv >>{notes}/{name}\necho {name} "$@" >>{notes}/words\n'
            "grep -qz ^attempt /proc/$PPID/cmdline &&\n"
            f"  cat /proc/$PPID/environ >>{notes}/above-{name}\n"
            f"{command}\n"
        )
        (folder / name).chmod(0o755)
    return f"{folder}:{Path(sys.executable).resolve().parent}:/usr/bin:/bin"


class _Handler(http.server.SimpleHTTPRequestHandler):
    """Files under /files, an index of those in /index for one password, and 401 for the rest."""

    def do_GET(self):
        login = base64.b64encode(f"me:{secret('index')}".encode()).decode()
        if self.path.startswith("/files/"):
            return super().do_GET()
        if self.path.startswith("/index/") and self.headers["Authorization"] == f"Basic {login}":
            return super().do_GET()
        return self.do_POST()

    do_HEAD = do_GET

    def do_POST(self):
        self.server.on_refusal()
        self.send_response(401)
        self.send_header("WWW-Authenticate", "Basic")
        self.send_header("Content-Length", "0")
        self.end_headers()

    def log_message(self, *arguments):
        pass


@contextlib.contextmanager
def web_server(folder, on_refusal):
    handler = functools.partial(_Handler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.on_refusal = on_refusal
        threading.Thread(target=server.serve_forever).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def note_deliveries(state, notes):
    """Notes the environment of each publisher of this state folder that is running now."""
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if os.fsencode(f"deliver\0{state}") in (process / "cmdline").read_bytes():
                with (notes / "deliver").open("ab") as file:
                    file.write((process / "environ").read_bytes())
