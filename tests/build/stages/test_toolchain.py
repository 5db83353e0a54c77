"""The compiler that a worker fetches, and the systems on which its wheels load."""

import platform
import zipfile
from pathlib import Path

from support import old_system
from support.programs import CACHE, TORCH, run

PORTABLE = {"path": str(Path(__file__).with_name("portable"))}
DESCRIBED = "5050 71.06 /usr/lib 6422626 thrown 7"
SCRIPT = f"import torch, kit\nassert kit.describe() == {DESCRIBED!r}, kit.describe()"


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


def test_the_sysroot_of_an_older_torch_gives_working_code(yard):
    yard.write(source=PORTABLE, build={"glibc": "2.17"}, script=SCRIPT)
    [cell] = yard.build()
    assert cell["wheel"].endswith(f"-manylinux_2_17_{platform.machine()}.whl")
