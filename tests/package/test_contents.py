"""What the Linux wheel holds, and what it asks of a system."""

import os
import platform
import re
import zipfile

import pytest
from support.programs import CACHE, run, wheelyard

MAX_BYTES = 30_000_000
GLIBC = r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util))\.so\.\d"


@pytest.fixture(scope="module")
def binaries(venv):
    private = [path for path in (venv / "libexec").rglob("*") if path.is_file()]
    return [*venv.glob("bin/wheelyard*"), *private]


def test_it_is_one_small_wheel_for_every_python(wheel):
    version = wheelyard("--version").stdout.split()[1]
    assert wheel.name == f"wheelyard-{version}-py3-none-manylinux_2_28_{platform.machine()}.whl"
    assert wheel.stat().st_size < MAX_BYTES


def test_no_python_stands_in_front_of_a_program(binaries):
    assert {"wheelyard", "wheelyard-worker", "ccache", "patch"} <= {path.name for path in binaries}
    assert {path.read_bytes()[:4] for path in binaries} == {b"\x7fELF"}


def test_it_takes_nothing_but_glibc_from_the_system(binaries):
    headers = run("objdump", "--private-headers", *binaries).stdout
    outside = set(re.findall(r"NEEDED +(\S+)", headers)) - {path.name for path in binaries}
    assert [name for name in outside if not re.fullmatch(GLIBC, name)] == []
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", headers))) <= 28
    assert all(
        re.fullmatch(r"\$ORIGIN[\w./]*", each) for each in re.findall(r"PATH +(.*)", headers)
    )


def test_no_library_reads_settings_from_the_builders_folders(binaries):
    assert [path.name for path in binaries if os.fsencode(CACHE) in path.read_bytes()] == []


def test_a_users_library_path_replaces_none_of_its_libraries(venv, tmp_path):
    for library in venv.glob("libexec/wheelyard/lib/*"):
        (tmp_path / library.name).write_text("conda's, or Colab's")
    for program in ("bin/wheelyard", "libexec/wheelyard/ccache"):
        assert run(venv / program, "--version", env={"LD_LIBRARY_PATH": str(tmp_path)}).stdout


def test_everything_bundled_has_its_terms(wheel):
    with zipfile.ZipFile(wheel) as archive:
        names = archive.namelist()
        (sources,) = (name for name in names if name.endswith("licenses/bundled/SOURCES.txt"))
        listed = set(re.findall(r"(?m)^(\S+) \d.*-feedstock", archive.read(sources).decode()))
    assert {"ccache", "patch", "ca-certificates", "libglib", "libstdcxx", "tomlplusplus"} <= listed
    with_terms = set(re.findall(r"licenses/bundled/([^/\n]+)/", "\n".join(names)))
    assert listed - with_terms == {"libsqlite"}  # which is in the public domain
    assert any(name.endswith(".dist-info/licenses/NOTICE") for name in names)
