"""What the front end changes in a build, so that the cell decides rather than setup.py."""

import functools
import http.server
import json
import re
import shutil
import sys
import threading

import pytest
from support.programs import NEWER_TORCH, ROOT, find_python, make_environment, run

CURIOUS_SETUP = """
import json, os, subprocess, sys, urllib.error, urllib.request
from setuptools import setup
{imports}

def fetch(name):
    try:
        return urllib.request.urlopen(f"{url}/{{name}}").status
    except urllib.error.HTTPError as error:
        return error.code

if "bdist_wheel" in sys.argv:
    ask = '''
import json, torch
cuda = torch.cuda
gpus = [cuda.get_device_capability(i) for i in range(cuda.device_count())]
current = cuda.is_available() and cuda.get_device_properties(cuda.current_device()).major
print(json.dumps([gpus, current]))'''
    seen = {{
        "gpus": json.loads(subprocess.check_output([sys.executable, "-c", ask])),
        "downloads": [fetch(name) for name in {files}],
    }}
    print("seen:", json.dumps(seen))
open("kit.py", "w").close()
{end}
"""
FILES = ["Kit-1.0%2Bcu13-py3-none-any.whl", "headers-1.0-py3-none-any.whl", "kit-1.0.tar.gz"]


@pytest.fixture
def downloads(tmp_path):
    folder = tmp_path / "downloads"
    folder.mkdir()
    for name in FILES:
        (folder / name.replace("%2B", "+")).touch()
    handler = functools.partial(http.server.SimpleHTTPRequestHandler, directory=folder)
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def environment_of(yard):
    [build] = [each for each in yard.run("logs")["attempts"] if each["stage"] == "build"]
    return build["result"]["environment"], build["log"]


def seen_in(log):
    return json.loads(re.search("^seen: (.*)", log, re.M)[1])


def test_a_setup_py_gets_gpus_and_its_imports_but_no_finished_wheel(yard, downloads):
    end = "setup(name='kit', version='1.0', py_modules=['kit'], setup_requires=['six'])"
    setup = CURIOUS_SETUP.format(
        imports="import pkg_resources", url=downloads, files=FILES, end=end
    )
    capped = "[build-system]\nrequires = ['setuptools>=62,<75', 'packaging<24']\n"
    source = yard.source({"setup.py": setup, "pyproject.toml": capped})
    yard.write(
        axes={"torch": NEWER_TORCH},
        source=source,
        build={"gpu_archs": ["9.0a", "12.0+PTX", "8.6"]},
    )
    yard.build()
    environment, log = environment_of(yard)
    assert seen_in(log) == {"gpus": [[[8, 6], [9, 0], [12, 0]], 8], "downloads": [404, 200, 200]}
    assert any(package.startswith("six==") for package in environment["packages"])
    for words in [
        "as setuptools>=62, since torch requires setuptools>=",
        "took packaging<24 as packaging",
        "added setuptools<81, since the build imports pkg_resources (build.adjust.build_requires)",
        "a GPU for each of 8.6, 9.0, 12.0 (build.adjust.gpu)",
        "refused the download of Kit-1.0+cu13-py3-none-any.whl",
    ]:
        [sentence] = [each for each in environment["adjustments"] if words in each]
        assert log.count(f"== adjusted: {sentence}") == 1


def test_adjustments_can_be_turned_off(yard, downloads):
    setup = CURIOUS_SETUP.format(imports="", url=downloads, files=FILES, end="import psutil")
    adjust = {"gpu": False, "downloads": False, "build_requires": False}
    yard.write(
        source=yard.source({"setup.py": setup}),
        build={"adjust": adjust, "env": {"CUDA_VISIBLE_DEVICES": "-1"}},
    )
    [cell] = yard.build(status=1)
    environment, log = environment_of(yard)
    assert seen_in(log) == {"gpus": [[], False], "downloads": [200, 200, 200]}
    assert "Add the package that has psutil to build.requires" in cell["reason"]
    assert environment["adjustments"] == []


WILFUL_SETUP = """
import shutil, subprocess
from setuptools import Extension, setup
from torch.utils.cpp_extension import BuildExtension

subprocess.check_call(["pip", "uninstall", "kit", "-y"])
print("pip is", shutil.which("pip"))
setup(
    name="kit",
    version="1.0",
    ext_modules=[
        Extension("kit", ["a.c", "b.c"], extra_compile_args=["-wrapper", "sh,meet.sh"]),
        Extension("spare", ["broken.c"], optional=True),
    ],
    cmdclass={"build_ext": BuildExtension.with_options(use_ninja=False)},
)
"""
MEET = """
case $1 in */cc1) touch started.$$ ;; esac
timeout 60 sh -c 'until [ $(ls started.* | wc -l) -ge 2 ]; do sleep 0.1; done' && exec "$@"
"""
MODULE = """
#include <Python.h>
static PyModuleDef kit = {PyModuleDef_HEAD_INIT, "kit"};
PyMODINIT_FUNC PyInit_kit(void) { return PyModule_Create(&kit); }
"""


@pytest.mark.slow
def test_a_setup_py_that_runs_pip_shuns_ninja_and_ignores_an_error(yard):
    """Neither of the two files compiles until the other has started."""
    files = {"a.c": MODULE, "b.c": "int b;", "broken.c": "}", "meet.sh": MEET}
    yard.write(
        source=yard.source({"setup.py": WILFUL_SETUP, **files}),
        build={"env": {"MAX_JOBS": "2"}, "no_cache": True},
    )
    [cell] = yard.build()
    _, log = environment_of(yard)
    assert re.search(r"^pip is .*/work/env/bin/pip$", log, re.M)
    assert any("broken.c did not compile, and the build went on" in each for each in cell["notes"])


CMAKE_PROJECT = {
    "pyproject.toml": """
[build-system]
requires = ["scikit-build-core"]
build-backend = "scikit_build_core.build"
[project]
name = "kit"
version = "1.0"
""",
    "CMakeLists.txt": """
cmake_minimum_required(VERSION 3.25)
project(kit LANGUAGES NONE)
if(WITH_KERNELS STREQUAL "13.0")
  enable_language(CUDA)
  add_library(kernel SHARED kernel.cu)
  install(TARGETS kernel DESTINATION kit)
endif()
message(STATUS "told ${CMAKE_CUDA_ARCHITECTURES} and ${CMAKE_CUDA_STANDARD}")
""",
    "kernel.cu": "__global__ void twice(float *x) { *x *= 2; }\n",
    "kit/__init__.py": "",
}


def test_cmake_is_told_the_cell_and_the_config_settings(yard):
    yard.write(
        axes={"torch": NEWER_TORCH},
        source=yard.source(CMAKE_PROJECT),
        build={
            "gpu_archs": ["8.6", "9.0+PTX"],
            "config_settings": {"cmake.define.WITH_KERNELS": "{cuda}"},
            "preflight": "always",
        },
        audit={},
    )
    [cell] = yard.build()
    environment, log = environment_of(yard)
    assert "told 86-real;90 and 20" in log and "1 CUDA file for 8.6, 9.0+PTX" in log
    assert any("(build.adjust.cmake)" in each for each in environment["adjustments"])
    assert cell["compiles"]["total"] >= 1


@pytest.mark.parametrize(
    ("own", "matrix", "adjust", "taken"),
    [
        ("tool<75", [], True, ["tool"]),
        ("tool==60.1", [], True, ["tool>=60.1"]),
        ("tool~=69.0", [], True, ["tool>=69.0"]),
        ("tool==69.*", [], True, ["tool>=69"]),
        ("tool<=77.0.2,!=5", [], True, ["tool!=5"]),
        ("tool<77.0.4", [], True, ["tool<77.0.4"]),
        ("tool<80,>77.0.3", [], True, ["tool<80,>77.0.3"]),
        ("tool<75", [], False, ["tool<75"]),
        ("other<2", ["other>=2"], True, ["other", "other>=2"]),
        ("other", ["tool<75"], True, ["other", "tool<75"]),
    ],
)
def test_only_a_cap_that_cannot_be_met_gives_way(tmp_path, own, matrix, adjust, taken):
    torch = tmp_path / "site/torch-2.14.1.dist-info"
    torch.mkdir(parents=True)
    (torch / "METADATA").write_text(
        "Name: torch\nVersion: 2.14.1\nRequires-Dist: tool>=77.0.3\n"
        "Requires-Dist: other>=9; extra == 'more'\n"
    )
    (tmp_path / "pyproject.toml").write_text(f"[build-system]\nrequires = ['{own}', 'torch<2']")
    (tmp_path / "build.py").write_text((ROOT / "workers/build.py").read_text())
    (tmp_path / "q").write_text(json.dumps({"requires": matrix, "asked": [], "adjust": adjust}))
    run(sys.executable, "build.py", "unmet", "q", "a", cwd=tmp_path, env={"PYTHONPATH": "site"})
    assert json.loads((tmp_path / "a").read_text()) == taken
    assert (tmp_path / "adjustments.log").exists() == (own != taken[0])


RENAMED_SETUP = """
import requests
from setuptools import setup
from setuptools.command.build_py import build_py
from wheel.bdist_wheel import bdist_wheel

def fetching(command):
    class Fetching(command):
        def run(self):
            print(command.__name__, requests.get("{url}").status_code)
            super().run()
    return Fetching

commands = dict(bdist_wheel=fetching(bdist_wheel), build_py=fetching(build_py))
setup(name="fork", version="1.0", py_modules=["setup"], cmdclass=commands)
"""


def test_python_3_7_runs_the_front_end_and_a_wheel_under_another_name_is_refused(
    tmp_path, downloads
):
    try:
        find_python("3.7")
    except AssertionError:
        pytest.skip("there is no Python 3.7")
    tools = ["setuptools", "wheel", "packaging", "tomli", "importlib-metadata", "requests"]
    python = make_environment(tmp_path / "env", "3.7", *tools)
    source, site, own = (tmp_path / name for name in ("source", "adjust", "own"))
    for folder in (source, site, own):
        folder.mkdir()
    shutil.copy(ROOT / "workers/build.py", tmp_path)
    shutil.copy(ROOT / "workers/build_site.py", site / "sitecustomize.py")
    (site / "settings.json").write_text(json.dumps({"gpus": [], "project": "fork"}))
    (own / "sitecustomize.py").write_text("print('the hidden one ran')")
    (source / "setup.py").write_text(RENAMED_SETUP.format(url=f"{downloads}/{FILES[1]}"))

    def ask(action, **question):
        (tmp_path / "q").write_text(json.dumps(question))
        env = {"PYTHONPATH": f"{site}:{own}"}
        said = run(python, "../build.py", action, "../q", "../a", cwd=source, env=env).stdout
        return json.loads((tmp_path / "a").read_text()), said

    answer, said = ask("wheel", folder="dist", config_settings={}, cmake=None)
    assert answer == {"wheel": "fork-1.0-py3-none-any.whl"}
    assert {"the hidden one ran", "bdist_wheel 404", "build_py 200"} <= {*said.splitlines()}
    assert ask("unmet", requires=["wheel", "six"], asked=[], adjust=False)[0] == ["six", "wheel"]
