"""pip and uv with nothing but loopback to reach, and made-up wheels for them to choose from."""

import contextlib
import functools
import hashlib
import http.server
import importlib.util
import io
import os
import re
import threading
from pathlib import Path

from support.binaries import elf_library, fatbin_of
from support.peer import Peer
from support.programs import TORCH, UV, make_environment, run
from support.wheels import make_wheel, wheel_members, write_zip

PYTORCH = "https://download.pytorch.org/whl"


class _Files(http.server.SimpleHTTPRequestHandler):
    def do_GET(self):
        if "/guarded/" in self.path and not self.path.endswith(f"?key={self.server.key}"):
            return self.send_error(403)
        return super().do_GET()

    def log_message(self, *args):
        pass


@contextlib.contextmanager
def file_server(folder, key=None):
    """Gives its URL. What lies under guarded/ takes the query ?key=KEY."""
    handler = functools.partial(_Files, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        server.key = key
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def add_to_index(index, name, version, files):
    (index / name).mkdir(parents=True, exist_ok=True)
    make_wheel(index / name, files, name, version)


def add_torch(index, version, variant):
    cuda = f"{variant[2:-1]}.{variant[-1]}"
    files = {
        "torch/__init__.py": b"from torch.version import __version__",
        "torch/version.py": f"__version__ = '{TORCH}+{variant}'\ncuda = '{cuda}'\n".encode(),
    }
    add_to_index(index, "torch", version, files)


@contextlib.contextmanager
def stand_in_indexes(folder):
    """PyPI at URL/pypi, with a torch and somebody else's `base`; PyTorch's at URL/whl/cu126."""
    add_torch(folder / "pypi", TORCH, "cu130")
    add_torch(folder / "whl/cu126", f"{TORCH}+cu126", "cu126")
    add_to_index(folder / "pypi", "base", "9.0", {"base.py": b"MARK = 'from PyPI'"})
    with file_server(folder) as url:
        yield url


class User:
    """A new environment, and a shell in which `pip` and `uv` install into it."""

    def __init__(self, folder, indexes, pip=True):
        self.folder, self.indexes = folder, indexes
        self.python = make_environment(folder / ".venv", "3.12")
        (self.site,) = folder.glob(".venv/lib/*/site-packages")
        if pip:
            (self.site / "pip").symlink_to(Path(importlib.util.find_spec("pip").origin).parent)
            script = self.python.with_name("pip")
            script.write_text(f'#!/bin/sh\nexec "{self.python}" -m pip "$@"\n')
            script.chmod(0o755)
        self.env = {k: v for k, v in os.environ.items() if not re.match("PIP_|UV_", k)} | {
            "PATH": f"{self.python.parent}:{Path(UV).parent}:{os.environ['PATH']}",
            "VIRTUAL_ENV": str(folder / ".venv"),
            "no_proxy": "127.0.0.1",
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": f"{indexes}/pypi",
            "PIP_NO_CACHE_DIR": "1",
            "PIP_DISABLE_PIP_VERSION_CHECK": "1",
            "UV_CONFIG_FILE": os.devnull,
            "UV_DEFAULT_INDEX": f"{indexes}/pypi",
            "UV_CACHE_DIR": str(folder / "uv-cache"),
            "UV_PYTHON_DOWNLOADS": "never",
        }

    def redirected(self, text):
        text = text.replace(PYTORCH, f"{self.indexes}/whl")
        assert set(re.findall(r"https?://([^/:]+)", text)) <= {"127.0.0.1"}
        return text

    def run(self, line):
        return run("bash", "-c", self.redirected(line), env=self.env, cwd=self.folder)

    def sync(self, block):
        head = '[project]\nname = "app"\nversion = "0"\nrequires-python = "==3.12.*"\n'
        text = self.redirected(block).replace("[project]\n", head)
        (self.folder / "pyproject.toml").write_text(text)
        self.run("uv lock && uv sync --locked")

    def value(self, module, name="MARK"):
        code = f"import {module}; print({module}.{name})"
        return run(self.python, "-c", code, cwd=self.folder).stdout.strip()


class Builder(Peer):
    """Its wheels are as `build.env` says: VERSION, REQUIRES (joined by |), and a MARK to import."""

    def build(self, order):
        project, env = order["project"].replace("-", "_"), order["recipe"]["build"]["env"]
        tag = "cp{0}-cp{0}-linux_x86_64".format(order["target"]["python"].replace(".", ""))
        code = fatbin_of(*order["recipe"]["build"]["gpu_archs"])
        files = {
            f"{project}/_C.so": elf_library(exports=["PyInit__C"], fatbin=code),
            f"{project}/__init__.py": f"MARK = {env.get('MARK')!r}".encode(),
        }
        version, requires = env.get("VERSION", "1.0"), env.get("REQUIRES", "").split("|")
        members = wheel_members(files, project, version, tag, filter(None, requires))
        result = super().build(order)
        wheel = self.blobs[order["attempt"]] = write_zip(io.BytesIO(), members.items()).getvalue()
        return result | {
            "wheel": f"{project}-{version}-{tag}.whl",
            "outputs": {":wheel": hashlib.sha256(wheel).hexdigest()},
        }
