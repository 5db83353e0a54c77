"""The atlas, and `torch add`, `list` and `diff`."""

import collections
import functools
import hashlib
import http.server
import os
import random
import re
import threading
from pathlib import Path
from types import SimpleNamespace

import pytest
import yaml
from support.binaries import c_source, elf_library
from support.programs import ROOT, UV, make_environment, run, wheelyard, wheelyard_json
from support.wheels import download, make_wheel, unpack

KEPT, PATCHED = "_ZN3c104keptERKSs", "_ZN3c107patchedEv"
NOISE = random.Random(1).randbytes(4 << 20)


def torch_files(*more_exports):
    """A small torch, laid out as PyPI's."""
    links = {"libc10.so": [], "libgomp.so.1": [], "libc.so.6": []}
    return {
        "torch/__init__.py": b"",
        "torch/version.py": b"__version__ = '2.14.9+cu130'\ncuda = '13.0'\n",
        "torch/lib/libc10.so": elf_library(exports=[KEPT, *more_exports], soname="libc10.so"),
        "torch/lib/libtorch_python.so": elf_library(links, soname="libtorch_python.so"),
        "torch/lib/libgomp.so.1": elf_library(soname="libgomp.so.1"),
        "torch/lib/libidle.so": elf_library(exports=["idle"], soname="libidle.so"),
    }


def torch_wheel(folder, *more_exports, requires=()):
    folder.mkdir(parents=True, exist_ok=True)
    tag = "py3-none-manylinux1_x86_64"
    return make_wheel(folder, torch_files(*more_exports), "torch", "2.14.9", tag, requires)


def sha256(path):
    return hashlib.sha256(path.read_bytes()).hexdigest()


@pytest.fixture
def index(tmp_path):
    """The folder listings of a web server, which counts what it sends of each wheel."""
    state = SimpleNamespace(ranges=True, sent=collections.Counter(), fails_below=None)

    class Handler(http.server.SimpleHTTPRequestHandler):
        def do_GET(self):
            path = Path(self.translate_path(self.path))
            if path.is_dir():
                links = [
                    f'<a href="{w.name}#sha256={sha256(w)}">{w.name}</a>'
                    for w in path.glob("*.whl")
                ]
                return self.reply(200, "".join(links).encode(), {"Content-Type": "text/html"})
            asked = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
            whole, ours = path.read_bytes(), "wheelyard" in self.headers["User-Agent"]
            status, body, headers = 200, whole, {}
            if asked and state.ranges:
                status, body = 206, whole[int(asked[1]) : int(asked[2]) + 1]
                headers = {"Content-Range": f"bytes {asked[1]}-{asked[2]}/{len(whole)}"}
                if ours and state.fails_below and 1 < int(asked[2]) < state.fails_below:
                    status, body, headers = 503, b"", {}
            state.sent[path.name] += len(body) * ours
            return self.reply(status, body, headers)

        def reply(self, status, body, headers):
            self.send_response(status)
            for name, value in {**headers, "Content-Length": len(body)}.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(body)

    handler = functools.partial(Handler, directory=tmp_path)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as httpd:
        threading.Thread(target=httpd.serve_forever, args=[0.01], daemon=True).start()
        state.url = f"http://127.0.0.1:{httpd.server_port}"
        path = os.pathsep.join([os.path.dirname(UV), os.environ["PATH"]])
        state.env = {**os.environ, "PATH": path, "UV_DEFAULT_INDEX": state.url, "UV_NO_CACHE": "1"}
        yield state
        httpd.shutdown()


@pytest.fixture
def extension(tmp_path):
    (tmp_path / "ext.so").write_bytes(elf_library({"libc10.so": [KEPT, PATCHED]}))
    return tmp_path / "ext.so"


def test_atlas_is_whole():
    assert (ROOT / "data/atlas.book").stat().st_size <= 12 << 20
    versions = yaml.load((ROOT / "data/torch.yaml").read_text(), yaml.BaseLoader)["versions"]
    releases = [f"{row['minor']}.{n}" for row in versions[2:] for n in row["patches"].split()]
    wanted = [(torch, os) for torch in releases for os in ("linux", "linux-aarch64", "windows")]
    wanted += [(torch, os) for torch in ("1.13.1", "2.0.1") for os in ("linux", "windows")]
    profiles = wheelyard_json("torch", "list")["profiles"]
    assert sorted((p["torch"], p["os"]) for p in profiles) == sorted(wanted)
    assert wheelyard_json("torch", "list", "--missing", "pypi") == {"missing": []}
    assert "2.9.1 12.8 windows\n" in wheelyard("torch", "list", "--missing", "all").stdout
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
    assert (profile["torch"], profile["cuda"], profile["os"]) == ("2.14.9", "13.0", "linux")
    assert (profile["string_abi"], profile["official"]) == ("old", False)
    assert profile["sources"] == {wheel.name: sha256(wheel)}
    loaded = {library["name"] for library in profile["libraries"] if library["loaded"]}
    assert loaded == {"libc10.so", "libtorch_python.so", "libgomp.so.1"}

    assert wheelyard_json("torch", "list")["profiles"][-1] == profile
    assert "patched" in wheelyard("torch", "list").stdout
    assert wheelyard_json("check", extension, "--profile", "patched")["verdict"] == "links"


def test_added_build_serves_a_version_that_the_atlas_lacks(tmp_path):
    extension = tmp_path / "ext.so"
    extension.write_bytes(elf_library({"libc10.so": [PATCHED]}))
    assert wheelyard_json("check", extension, "--torch", "2.14.9", status=1)["verdict"] == "unknown"
    wheelyard("torch", "add", torch_wheel(tmp_path, PATCHED))
    assert (
        wheelyard_json("check", extension, "--torch", "2.14.9")["profile"] == "2.14.9+cu130-linux"
    )


def test_library_renamed_without_its_soname(tmp_path):
    """torch 1.13 loads libcudart-e409450e.so.11.0, which then answers to libcudart.so.11.0."""
    files = torch_files()
    files["torch/lib/libcudart-e409.so.12"] = elf_library(soname="libcudart.so.12")
    files["torch/lib/libtorch_python.so"] = elf_library({"libcudart-e409.so.12": []})
    wheelyard("torch", "add", make_wheel(tmp_path, files, "torch", "2.14.9"))
    (tmp_path / "ext.so").write_bytes(elf_library({"libcudart.so.12": []}))
    assert wheelyard_json("check", tmp_path / "ext.so", "--torch", "2.14.9")["verdict"] == "links"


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
    profile = wheelyard_json("torch", "add", make_wheel(tmp_path, files, "torch", "2.14.9"))
    assert {row["name"] for row in profile["libraries"] if row["loaded"]} & {*names} == preloaded


def test_add_url(tmp_path, index):
    wheel = torch_wheel(tmp_path)
    url = f"{index.url}/{wheel.name}"
    assert "sha256" in wheelyard("torch", "add", f"{url}#sha256={'0' * 64}", status=None).stderr
    assert all(profile["atlas"] for profile in wheelyard_json("torch", "list")["profiles"])
    profile = wheelyard_json("torch", "add", f"{url}#sha256={sha256(wheel)}")
    assert profile["sources"] == {wheel.name: sha256(wheel)}


def publish(folder, project, version, files, requires=()):
    (folder / project).mkdir(exist_ok=True)
    tag = "py3-none-manylinux1_x86_64"
    return make_wheel(folder / project, files, project.replace("-", "_"), version, tag, requires)


def publish_torch(folder, version):
    """Most of it is of no use to a profile."""
    files = torch_files(f"_ZN3c102v{version[-1]}Ev") | {"torch/test/libtest.so": NOISE}
    files["torch/version.py"] = f"__version__ = '{version}+cu130'\ncuda = '13.0'\n".encode()
    return publish(folder, "torch", version, files, ["nvidia-cublas"])


def publish_cublas(folder):
    library = elf_library(exports=["cublasCreate"], soname="libcublas.so.13", version="V13")
    return publish(folder, "nvidia-cublas", "13.0", {"nvidia/lib/libcublas.so.13": library + NOISE})


@pytest.mark.parametrize("ranges", [True, False])
def test_add_version(ranges, tmp_path, index):
    index.ranges = ranges
    torch, cublas = publish_torch(tmp_path, "2.14.9"), publish_cublas(tmp_path)
    profile = wheelyard_json("torch", "add", "2.14.9", "--os", "linux", env=index.env)
    assert (profile["name"], profile["official"]) == ("2.14.9+cu130-linux", True)
    assert profile["sources"] == {wheel.name: sha256(wheel) for wheel in (torch, cublas)}
    assert "libcublas.so.13" in [library["name"] for library in profile["libraries"]]
    assert (index.sent[torch.name] < len(NOISE) / 4) == ranges
    assert wheelyard_json("torch", "add", torch)["key"] == profile["key"]


def test_wheel_that_another_profile_has_is_not_read_again(tmp_path, index):
    cublas, profiles = publish_cublas(tmp_path), []
    for version in "2.14.8", "2.14.9":
        publish_torch(tmp_path, version)
        index.sent.clear()
        profiles.append(wheelyard_json("torch", "add", version, "--os", "linux", env=index.env))
    assert index.sent[cublas.name] < len(NOISE) / 4
    assert profiles[0]["libraries"] == profiles[1]["libraries"]
    difference = wheelyard_json("torch", "diff", "2.14.8", "2.14.9", "--os", "linux")
    assert (difference["removed"], difference["added"]) == (["_ZN3c102v8Ev"], ["_ZN3c102v9Ev"])


def test_server_that_fails_midway(tmp_path, index):
    publish_torch(tmp_path, "2.14.9")
    publish_cublas(tmp_path)
    index.fails_below = len(NOISE) // 2
    done = wheelyard("torch", "add", "2.14.9", "--os", "linux", env=index.env, status=3)
    assert "status 503" in done.stderr
    assert all(profile["atlas"] for profile in wheelyard_json("torch", "list")["profiles"])


def test_installed_torch_is_known_by_its_record_until_it_is_written(tmp_path):
    wheel = torch_wheel(tmp_path, PATCHED)
    site = unpack(wheel, tmp_path / "site")
    key = wheelyard_json("torch", "add", wheel)["key"]
    (record,) = site.glob("*.dist-info/RECORD")
    library = site / "torch/lib/libc10.so"
    library.write_bytes(library.read_bytes().replace(b"patched", b"patches"))
    installed = record.stat().st_mtime
    for written, is_same in (installed - 1, True), (installed + 1, False):
        os.utime(library, (written, written))
        assert (wheelyard_json("torch", "add", site)["key"] == key) == is_same


@pytest.mark.parametrize("style", ["gnu", "sysv"])
def test_symbols_are_looked_up_in_the_installed_libraries(style, tmp_path):
    names = [f"_ZN3c105f{number:04}Ev" for number in range(600)]
    site = unpack(torch_wheel(tmp_path), tmp_path / "site")
    (tmp_path / "c10.c").write_text(c_source([names[1]], names[::2]))
    flags = ["-shared", "-fPIC", f"-Wl,--hash-style={style},-soname,libc10.so"]
    run("cc", *flags, tmp_path / "c10.c", "-o", site / "torch/lib/libc10.so")
    next(site.glob("*.dist-info/WHEEL")).write_text("Tag: cp312-cp312-linux_x86_64\n")
    (tmp_path / "ext.so").write_bytes(elf_library({"libc10.so": names}))
    result = wheelyard_json("check", tmp_path / "ext.so", "--env", site, status=1)
    assert result["missing"] == names[1::2]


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
    assert "torch add 2.14.9" in wheelyard("torch", "diff", "2.14.9", "2.14.1", status=2).stderr


def test_what_is_no_torch(tmp_path):
    wheel = make_wheel(tmp_path, {"demo/__init__.py": b""})
    assert "not a wheel of torch" in wheelyard("torch", "add", wheel, status=2).stderr
