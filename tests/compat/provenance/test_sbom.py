"""The SBOM in a published wheel, judged by CycloneDX's own library."""

import hashlib
import io
import json
import sys

import pytest
from cyclonedx.schema import SchemaVersion
from cyclonedx.validation.json import JsonStrictValidator
from packageurl import PackageURL
from support.binaries import elf_library, fatbin_of
from support.farm import serving, write_matrix
from support.launcher import Stage
from support.peer import Peer
from support.programs import TORCH
from support.signatures import libraries_in, sbom_text
from support.wheels import wheel_members, write_zip

LINKS = {"_ops.so": "libcudart_static.a libz.a", "_more.so": "libz.a"}
REPAIRED = "libjpeg-1a2b3c4d.so.62.3"


class Packer(Peer):
    """Its wheel has the same bytes every time."""

    def build(self, order):
        registers = {"libcudart.so.13": ["__cudaRegisterFatBinary"]}
        code = fatbin_of("8.0")
        files = {
            "specimen/__init__.py": b"",
            "specimen/_ops.so": elf_library(exports=["PyInit__ops"], fatbin=code),
            "specimen/_more.so": elf_library(exports=["PyInit__more"]),
            "specimen/_unwatched.so": elf_library(exports=["PyInit__unwatched"], fatbin=code),
            "specimen/_dynamic.so": elf_library(registers, ["PyInit__dynamic"], fatbin=code),
            f"specimen.libs/{REPAIRED}": elf_library(exports=["jpeg_read"], soname=REPAIRED),
            "specimen-0.3.dist-info/sboms/theirs.spdx.json": b"{}",
        }
        members = wheel_members(files, "specimen", "0.3", "cp312-cp312-linux_x86_64")
        result = super().build(order)
        wheel = self.blobs[order["attempt"]] = write_zip(io.BytesIO(), members.items()).getvalue()
        outputs = {":wheel": hashlib.sha256(wheel).hexdigest()}
        return result | {"outputs": outputs, "environment": {"static_links": LINKS}}


def publish(folder):
    with serving(folder / "state") as farm, Packer(farm.workers):
        farm.run("submit", write_matrix(folder), "--wait")
    (wheel,) = farm.state.glob("wheels/*/*/*.whl")
    return wheel


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    return publish(tmp_path_factory.mktemp("sbom"))


def test_it_is_valid_cyclonedx(wheel):
    validator, text = JsonStrictValidator(SchemaVersion.V1_6), sbom_text(wheel)
    assert validator.validate_str(text) is None
    assert validator.validate_str(text.replace('"library"', '"libary"')) is not None

    sbom = json.loads(text)
    own = PackageURL.from_string(sbom["metadata"]["component"]["purl"])
    assert (own.type, own.name, own.version) == ("pypi", "specimen", f"0.3+cu130.torch{TORCH}")
    assert sbom["dependencies"][0]["dependsOn"] == [c["bom-ref"] for c in sbom["components"]]
    assert "pkg:generic/libjpeg@62.3" in [each["purl"] for each in sbom["components"]]


def test_it_names_what_is_bundled_and_what_is_linked_statically(wheel):
    assert libraries_in(wheel) == {
        ("bundled", "libjpeg"): [f"specimen.libs/{REPAIRED}"],
        ("static", "libcudart"): ["specimen/_ops.so", "specimen/_unwatched.so"],
        ("static", "libz"): ["specimen/_more.so", "specimen/_ops.so"],
    }


def test_another_farm_makes_the_same_bytes_of_the_same_build(wheel, tmp_path):
    again = publish(tmp_path)
    assert (again.name, again.read_bytes()) == (wheel.name, wheel.read_bytes())


def test_the_linker_says_which_archives_it_used(tmp_path):
    (tmp_path / "toolkit/bin").mkdir(parents=True)
    (tmp_path / "toolkit/bin/nvcc").symlink_to("/bin/true")
    (tmp_path / "site/torch/include").mkdir(parents=True)
    (tmp_path / "site/torch/__init__.py").touch()
    env = {"PATH": "/usr/bin:/bin", "PYTHONPATH": str(tmp_path / "site")}
    cell = Stage(tmp_path / "an, attempt", sys.executable, tmp_path / "toolkit", env, no_cache=True)
    for name in ("used", "named", "idle"):
        (cell.source / f"{name}.c").write_text(f"int {name}(void) {{ return 1; }}\n")
        cell.shell(f"cc -fPIC -c {name}.c && ar rc lib{name}.a {name}.o")
    (cell.source / "a.c").write_text("int used(), named(); int f() { return used() + named(); }\n")
    inputs = "-L. -lused -lidle ./libnamed.a"
    cell.shell(f"cc -fPIC -c a.c && cc -shared a.o {inputs} -o two.so")
    cell.shell(f"cc -fPIC -shared a.c {inputs} -o one.so && cc -shared a.o -o none.so")
    cell.shell("mkdir other && cc -shared a.o -o other/one.so")
    cell.shell(f"cc -shared a.o {inputs} -Wl,-Map=own.map -o own.so && test -s own.map")
    cell.shell(f"/usr/bin/cc -shared a.o {inputs} -o plain.so && cmp plain.so two.so")

    both = "libnamed.a libused.a"
    links = cell.act("report")["environment"]["static_links"]
    assert links == {"one.so": both, "two.so": both, "none.so": ""}
