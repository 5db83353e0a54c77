"""`torch add VERSION` finds each kind of build with the real uv, in indexes that are folders."""

import os

import pytest
from support.binaries import elf_library
from support.programs import UV, wheelyard_json
from support.wheels import make_wheel


def add_torch(index, version, tag):
    (index / "torch").mkdir(parents=True, exist_ok=True)
    files = {
        "torch/__init__.py": b"",
        "torch/version.py": f"__version__ = '{version}'\ncuda = '12.4'\n# {index.name}".encode(),
        **{f"torch/lib/{n}": elf_library(soname=n) for n in ("libc10.so", "libtorch_python.so")},
    }
    wheel = make_wheel(index / "torch", files, "torch", version, tag)
    with open(index / "torch/index.html", "a") as page:
        page.write(f'<a href="{wheel.name}">{wheel.name}</a>\n')
    return wheel.name


@pytest.fixture
def sources_of(tmp_path):
    path = os.pathsep.join([os.path.dirname(UV), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "UV_NO_CACHE": "1"}
    env["UV_DEFAULT_INDEX"] = (tmp_path / "pypi").as_uri()
    index = tmp_path.as_uri() + "/{variant}"
    return lambda *argv: [
        *wheelyard_json("torch", "add", *argv, "--index", index, env=env)["sources"]
    ]


def test_a_free_threaded_python(tmp_path, sources_of):
    wheel = add_torch(tmp_path / "pypi", "2.6.0", "cp313-cp313-manylinux1_x86_64")
    assert sources_of("2.6.0", "--os", "linux", "--python", "3.13t") == [wheel]


def test_a_build_without_a_local_label(tmp_path, sources_of):
    add_torch(tmp_path / "pypi", "2.5.1", "cp310-cp310-manylinux2014_aarch64")
    add_torch(tmp_path / "cu124", "2.5.1+cu124", "cp310-cp310-linux_x86_64")
    wheel = add_torch(tmp_path / "cu124", "2.5.1", "cp310-cp310-linux_aarch64")
    assert sources_of("2.5.1", "--os", "linux-aarch64", "--cuda", "12.4") == [wheel]
