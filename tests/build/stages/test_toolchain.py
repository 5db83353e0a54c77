"""The compiler that a worker fetches, and the systems on which its wheels load."""

import os
import re
import shutil
import zipfile
from pathlib import Path

import pytest
from support import old_system
from support.programs import CACHE, TORCH, run

PORTABLE = {"path": str(Path(__file__).with_name("portable"))}
DESCRIBED = "5050 71.06 /usr/lib 6422626 thrown 7"
SCRIPT = f"import torch, kit\nassert kit.describe() == {DESCRIBED!r}, kit.describe()"


def environment_of(yard):
    [build] = [attempt for attempt in yard.run("logs")["attempts"] if attempt["stage"] == "build"]
    return build["result"]["environment"]


def unpack(yard, cell):
    with zipfile.ZipFile(yard.path_of(cell)) as archive:
        archive.extractall(yard.folder / "site")
    return yard.folder / "site"


def test_with_no_settings_a_wheel_loads_on_the_oldest_system_that_torch_does(yard, cached):
    yard.write(source=PORTABLE, script=SCRIPT)
    [cell] = yard.build()
    assert int(cell["wheel"].split("manylinux_2_")[-1][:2]) <= 28
    site = unpack(yard, cell)
    assert "PATH" not in run("readelf", "--dynamic", *site.glob("*.so")).stdout

    torch = cached(f"envs/torch{TORCH}-cu130-py3.12-linux-*/lib/*/site-packages/torch")
    python = ["env", f"PYTHONPATH={site}:{torch.parent}", old_system.PYTHON, "-B", "-c"]
    report = """
import os, re
print(os.confstr("CS_GNU_LIBC_VERSION"))
print(*set(re.findall(r"/\\S*libstdc\\S*", open("/proc/self/maps").read())))
"""
    said = run(*old_system.enter(CACHE, site), *python, SCRIPT + report).stdout
    assert said.splitlines() == ["glibc 2.28", "/lib64/libstdc++.so.6"]


@pytest.mark.parametrize(("glibc", "string_abi"), [("2.17", 0), ("2.28", 1)])
def test_old_and_new_parts_of_libstdcxx_work_together(yard, glibc, string_abi):
    yard.write(build={"glibc": glibc})
    yard.build()
    environment = environment_of(yard)
    assert environment["toolchain"] == f"gcc12-glibc{glibc}"

    program = yard.folder / "library"
    options = ["-std=c++17", "-pthread", f"-D_GLIBCXX_USE_CXX11_ABI={string_abi}", "-o", program]
    compiler = shutil.which(environment["variables"]["CXX"], path=environment["variables"]["PATH"])
    run(compiler, f"{PORTABLE['path']}/library.cpp", *options)
    needed = re.findall(r"Name: GLIBCXX_3\.4\.(\d+)", run("readelf", "-V", program).stdout)
    assert max(map(int, needed)) <= {"2.17": 19, "2.28": 24}[glibc]
    assert run(*old_system.enter(yard.folder), program).stdout == "126 1 1\n"

    for flags, size in (([], 524288), (["--param=ggc-min-heapsize=9"], 9)):
        said = run(compiler, *flags, "-v", "-fsyntax-only", "-xc++", os.devnull).stderr
        assert re.search(r"GGC heuristics: .*heapsize=(\d+)", said)[1] == str(size)


@pytest.mark.slow
def test_a_workers_own_compiler_serves_until_one_can_be_fetched(yard, installed):
    yard.write()
    yard.build(*installed)
    assert environment_of(yard)["toolchain"] is None
    yard.build(*installed)
    assert not yard.passed("build")
    [cell] = yard.build()
    assert environment_of(yard)["toolchain"] == "gcc12-glibc2.28"
    assert (cell["state"], cell["outranked_by"]) == ("published", None)


def test_a_compiler_that_torch_refuses_gives_way_to_an_installed_one(yard, installed):
    programs = yard.folder / "programs"
    programs.mkdir()
    (programs / "c++").write_text("#!/bin/sh\necho gcc version 9.4.0\n")
    (programs / "c++").chmod(0o755)
    for name in ("gcc", "g++"):
        (programs / f"{name}-15").symlink_to(shutil.which(name))
    (programs / "g++-16").symlink_to(shutil.which("false"))  # which CUDA 13.0 refuses

    yard.write("BROKEN")
    yard.build(*installed, env={**os.environ, "PATH": f"{programs}:{os.environ['PATH']}"}, status=1)
    assert environment_of(yard)["variables"]["CXX"] == "g++-15"
