"""The atlas, and `torch add`, `list` and `diff`."""

import functools
import hashlib
import http.server
import os
import threading

import pytest
import yaml
from support.binaries import elf_library
from support.programs import ROOT, UV, make_environment, run, wheelyard, wheelyard_json
from support.wheels import download, make_wheel, unpack

KEPT, PATCHED = "_ZN3c104keptERKSs", "_ZN3c107patchedEv"


def torch_files(*more_exports):
    """A small torch, laid out as PyPI's."""
    links = {"libc10.so": [], "libgomp.so.1": [], "libc.so.6": []}
    return {
        "torch/__init__.py": b"",
        "torch/version.py": b"__version__ = '2.5.0+cu124'\ncuda = '12.4'\n",
        "torch/lib/libc10.so": elf_library(exports=[KEPT, *more_exports], soname="libc10.so"),
        "torch/lib/libtorch_python.so": elf_library(links, soname="libtorch_python.so"),
        "torch/lib/libgomp.so.1": elf_library(soname="libgomp.so.1"),
        "torch/lib/libidle.so": elf_library(exports=["idle"], soname="libidle.so"),
    }


def torch_wheel(folder, *more_exports, requires=()):
    folder.mkdir(parents=True, exist_ok=True)
    tag = "py3-none-manylinux1_x86_64"
    return make_wheel(folder, torch_files(*more_exports), "torch", "2.5.0", tag, requires)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def server(tmp_path):
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{httpd.server_port}"
        httpd.shutdown()


@pytest.fixture
def extension(tmp_path):
    (tmp_path / "ext.so").write_bytes(elf_library({"libc10.so": [KEPT, PATCHED]}))
    return tmp_path / "ext.so"


def test_atlas_is_whole():
    assert (ROOT / "data/atlas.book").stat().st_size <= 15 << 20
    versions = yaml.load((ROOT / "data/torch.yaml").read_text(), yaml.BaseLoader)["versions"]
    wanted = {f"{row['minor']}.{row['patches'].split()[-1]}" for row in versions}
    wanted |= {"2.2.1", "2.3.0", "2.4.0"}
    profiles = wheelyard_json("torch", "list")["profiles"]
    assert sorted((p["torch"], p["os"]) for p in profiles) == sorted(
        (torch, os) for torch in wanted for os in ("linux", "windows")
    )
    for profile in profiles:
        assert any(name.startswith(f"torch-{profile['torch']}-") for name in profile["sources"])
        assert {len(digest) for digest in profile["sources"].values()} == {64}


def test_atlas_holds_the_real_exports():
    wheel = download("torch==1.13.1", "windows")
    profiles = wheelyard_json("torch", "list")["profiles"]
    (shipped,) = (profile for profile in profiles if profile["name"] == "1.13.1+cpu-windows")
    assert shipped["sources"] == {wheel.name: sha256(wheel)}
    added = wheelyard_json("torch", "add", wheel, "--name", "mine")
    assert (added["key"], added["libraries"]) == (shipped["key"], shipped["libraries"])
    difference = wheelyard_json("torch", "diff", "1.13.1+cpu-windows", "mine")
    assert difference["removed"] == difference["added"] == []


def test_add_wheel(tmp_path, extension):
    wheel = torch_wheel(tmp_path, PATCHED)
    profile = wheelyard_json("torch", "add", wheel, "--name", "patched")
    assert (profile["torch"], profile["cuda"], profile["os"]) == ("2.5.0", "12.4", "linux")
    assert (profile["string_abi"], profile["official"]) == ("old", False)
    assert profile["sources"] == {wheel.name: sha256(wheel)}
    loaded = {library["name"] for library in profile["libraries"] if library["loaded"]}
    assert loaded == {"libc10.so", "libtorch_python.so", "libgomp.so.1"}

    assert wheelyard_json("torch", "list")["profiles"][-1] == profile
    assert "patched" in wheelyard("torch", "list").stdout
    assert wheelyard_json("check", extension, "--profile", "patched")["verdict"] == "links"


def test_added_build_serves_a_version_that_the_atlas_lacks(tmp_path, extension):
    assert wheelyard_json("check", extension, "--torch", "2.5.0", status=1)["verdict"] == "unknown"
    wheelyard("torch", "add", torch_wheel(tmp_path, PATCHED))
    assert wheelyard_json("check", extension, "--torch", "2.5.0")["profile"] == "2.5.0+cu124-linux"


def test_library_renamed_without_its_soname(tmp_path):
    """torch 1.13 loads libcudart-e409450e.so.11.0, which then answers to libcudart.so.11.0."""
    files = torch_files()
    files["torch/lib/libcudart-e409.so.12"] = elf_library(soname="libcudart.so.12")
    files["torch/lib/libtorch_python.so"] = elf_library({"libcudart-e409.so.12": []})
    wheelyard("torch", "add", make_wheel(tmp_path, files, "torch", "2.5.0"))
    (tmp_path / "ext.so").write_bytes(elf_library({"libcudart.so.12": []}))
    assert wheelyard_json("check", tmp_path / "ext.so", "--torch", "2.5.0")["verdict"] == "links"


@pytest.mark.parametrize(
    ("call", "preloaded"),
    [
        ('_preload_cuda_deps("nvrtc", "libnvrtc.so.*[0-9]")', {"libnvrtc.so.12"}),
        ("_preload_cuda_deps()", {"libnvrtc.so.12", "libnvrtc-builtins.so.12"}),
        ("_preload_cuda_deps(required=False)", {"libnvrtc.so.12", "libnvrtc-builtins.so.12"}),
    ],
)
def test_libraries_that_torch_loads_by_hand(call, preloaded, tmp_path):
    names = ["libnvrtc.so.12", "libnvrtc-builtins.so.12", "libnvblas.so.12"]
    files = torch_files() | {f"nvidia/lib/{name}": elf_library(soname=name) for name in names}
    files["torch/__init__.py"] = (
        'libraries = ["libnvrtc.so.*[0-9]", "libnvrtc-builtins.so.*[0-9]"]\n'
        f'try:\n    open("/proc/self/maps")\n    {call}\nexcept Exception:\n    pass\n'
    ).encode()
    profile = wheelyard_json("torch", "add", make_wheel(tmp_path, files, "torch", "2.5.0"))
    assert {row["name"] for row in profile["libraries"] if row["loaded"]} & {*names} == preloaded


def test_add_url(tmp_path, server):
    wheel = torch_wheel(tmp_path)
    url = f"{server}/{wheel.name}"
    assert "sha256" in wheelyard("torch", "add", f"{url}#sha256={'0' * 64}", status=None).stderr
    assert all(profile["atlas"] for profile in wheelyard_json("torch", "list")["profiles"])
    profile = wheelyard_json("torch", "add", f"{url}#sha256={sha256(wheel)}")
    assert profile["sources"] == {wheel.name: sha256(wheel)}


def test_add_version(tmp_path, server):
    """The folder listings of a plain web server make an index."""
    torch = torch_wheel(tmp_path / "torch", requires=["nvidia-cublas-cu12"])
    (tmp_path / "nvidia-cublas-cu12").mkdir()
    files = {"nvidia/cublas/lib/libcublas.so.12": elf_library(soname="libcublas.so.12")}
    cublas = make_wheel(tmp_path / "nvidia-cublas-cu12", files, "nvidia_cublas_cu12")
    path = os.pathsep.join([os.path.dirname(UV), os.environ["PATH"]])
    env = {**os.environ, "PATH": path, "UV_DEFAULT_INDEX": server, "UV_NO_CACHE": "1"}

    profile = wheelyard_json("torch", "add", "2.5.0", "--os", "linux", env=env)
    assert (profile["name"], profile["official"]) == ("2.5.0+cu124-linux", True)
    assert profile["sources"] == {wheel.name: sha256(wheel) for wheel in (torch, cublas)}
    assert "libcublas.so.12" in [library["name"] for library in profile["libraries"]]


def test_add_environment(tmp_path, extension):
    wheel = torch_wheel(tmp_path, PATCHED)
    python = make_environment(tmp_path / "env", "3")
    assert "no torch" in wheelyard("torch", "add", python, status=2).stderr
    run(UV, "pip", "install", "--no-cache", "--python", python, wheel)
    assert wheelyard_json("check", extension, "--env", python)["verdict"] == "links"

    places = wheel, python, tmp_path / "env", unpack(wheel, tmp_path / "copied")
    assert len({wheelyard_json("torch", "add", place)["key"] for place in places}) == 1

    # Someone rebuilds one library in place.
    library = next(tmp_path.glob("env/lib/*/site-packages/torch/lib/libc10.so"))
    library.write_bytes(torch_files()["torch/lib/libc10.so"])
    assert wheelyard_json("check", extension, "--env", python, status=1)["missing"] == [PATCHED]


def test_add_conda_layout(tmp_path, extension):
    """conda keeps the C++ libraries in the environment's own lib folder."""
    site = unpack(torch_wheel(tmp_path, PATCHED), tmp_path / "env/lib/python3.12/site-packages")
    (site / "torch/lib/libc10.so").rename(tmp_path / "env/lib/libc10.so")
    first = wheelyard_json("torch", "add", site)
    assert wheelyard_json("check", extension, "--profile", first["key"])["verdict"] == "links"

    (tmp_path / "env/lib/libc10.so").write_bytes(torch_files()["torch/lib/libc10.so"])
    assert wheelyard_json("torch", "add", site)["key"] != first["key"]


def test_builds_of_one_version_keep_apart(tmp_path):
    patched = wheelyard_json("torch", "add", torch_wheel(tmp_path / "a", PATCHED))
    plain = wheelyard_json("torch", "add", torch_wheel(tmp_path / "b"))
    assert plain["name"] == f"{patched['name']}-{plain['key'][:8]}"
    difference = wheelyard_json("torch", "diff", patched["name"], plain["key"][:12])
    assert (difference["removed"], difference["added"]) == ([PATCHED], [])
    assert "c10::patched()" in wheelyard("torch", "diff", patched["name"], plain["name"]).stdout


def test_diff_of_releases():
    difference = wheelyard_json("torch", "diff", "2.4.0", "2.4.1", "--os", "linux", status=None)
    assert "_ZNK2at7Context20blasPreferredBackendEv" in difference["removed"]
    assert "_ZN2at7Context20blasPreferredBackendEv" in difference["added"]
    text = wheelyard("torch", "diff", "2.6.0", "2.7.1", "--os", "linux", status=None).stdout
    assert "_GLIBCXX_USE_CXX11_ABI=1" in text
    assert "torch add 2.5.0" in wheelyard("torch", "diff", "2.5.0", "2.5.1", status=2).stderr


def test_what_is_no_torch(tmp_path):
    wheel = make_wheel(tmp_path, {"demo/__init__.py": b""})
    assert "not a wheel of torch" in wheelyard("torch", "add", wheel, status=2).stderr
