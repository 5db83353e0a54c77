"""The stamp, judged by Python's own zip, CSV and mail readers, and by uv."""

import csv
import email
import hashlib
import io
import random
import zipfile

import pytest
from packaging.utils import parse_wheel_filename
from support.binaries import elf_library
from support.gate import stamp
from support.programs import UV, find_python, run
from support.wheels import download, make_wheel, packed_bytes, record_hash, wheel_members

PINS = {"exact": "torch==2.13.0", "minor": "torch==2.13.*", "floor": "torch>=2.13.0", "none": None}
REQUIREMENTS = ["numpy>=1.26", "Typing_Extensions", "torch>=2.2", 'scipy; extra == "all"']
REWRITTEN = ("METADATA", "WHEEL", "RECORD")


def assert_sound(path):
    name, version, build, tags = parse_wheel_filename(path.name)
    info = f"{name.replace('-', '_')}-{version}.dist-info"
    with zipfile.ZipFile(path) as archive:
        rows = sorted(csv.reader(io.StringIO(archive.read(f"{info}/RECORD").decode())))
        assert [row[0] for row in rows] == sorted(archive.namelist())
        for member, *rest in rows:
            data = archive.read(member)
            truth = [record_hash(hashlib.sha256(data)), str(len(data))]
            assert rest == (["", ""] if member == f"{info}/RECORD" else truth)
        metadata, wheel = (
            email.message_from_bytes(archive.read(f"{info}/{f}")) for f in REWRITTEN[:2]
        )
    assert metadata["Version"] == str(version)
    assert sorted(wheel.get_all("Tag")) == sorted(map(str, tags))
    assert wheel["Build"] == ("".join(map(str, build)) or None)
    return metadata


def untouched(path):
    """What the stamp must keep of each member, by its name without the version."""
    with zipfile.ZipFile(path) as archive:
        modes = {member.filename: member.external_attr for member in archive.infolist()}
    return {
        name.split(".dist-info/")[-1].split(".data/")[-1]: (packed, modes[name])
        for name, packed in packed_bytes(path).items()
        if not name.endswith(("/", *(f".dist-info/{file}" for file in REWRITTEN)))
    }


def random_wheel(folder, rng):
    name = rng.choice(["demo", "Fused_Ops", "a.b"])
    version = rng.choice(["1.0", "2.0rc1", "0.3.post2+cu118", "1!4.dev5"])
    folders = [
        "pkg",
        "pkg/deep/er",
        f"{name}-{version}.data/platlib",
        f"{name}-{version}.dist-info",
    ]
    files = {}
    for number in range(rng.randrange(12)):
        leaf = "".join(rng.choices('ab ,"é中#%+', k=rng.randrange(6)))
        size = rng.choice([0, 1, 300, 300_000])
        files[f"{rng.choice(folders)}/{leaf}{number}"] = rng.choice([rng.randbytes, bytes])(size)
    requires = rng.sample(REQUIREMENTS, rng.randrange(5))
    members = list(wheel_members(files, name, version, "py3-none-any", requires).items())
    rng.shuffle(members)

    path = folder / f"{name}-{version}{rng.choice(['', '-7'])}-py2.py3-none-any.whl"
    with zipfile.ZipFile(path, "w") as archive:
        archive.mkdir("pkg")
        for member, data in members:
            entry = zipfile.ZipInfo(member)
            entry.external_attr = rng.choice([0o100644, 0o100755]) << 16
            method = rng.choice([zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED])
            archive.writestr(entry, data, method, compresslevel=rng.choice([0, 1, 9]))
    return path, requires


@pytest.mark.parametrize("seed", range(100))
def test_only_the_metadata_changes(seed, tmp_path):
    rng = random.Random(seed)
    raw, requires = random_wheel(tmp_path, rng)
    pin, remove, add = rng.choice(list(PINS)), rng.random() < 0.5, rng.choice([[], ["einops"]])
    edit = {"add": add, "remove": ["typing-extensions"] if remove else []}
    terms = {"metadata": {"torch_pin": pin, "requires": edit}, "build": rng.choice([None, "2"])}
    stamped = stamp(raw, tmp_path, **terms)

    metadata = assert_sound(stamped)
    public = parse_wheel_filename(raw.name)[1].public
    assert metadata["Version"] == f"{public}+cu130.torch2.13.0"
    kept = [r for r in requires if not (remove and r == "Typing_Extensions")]
    assert metadata.get_all("Requires-Dist", []) == [*kept, *add, *filter(None, [PINS[pin]])]
    assert untouched(stamped) == untouched(raw)

    with zipfile.ZipFile(stamped) as archive:
        assert {member.date_time[0] for member in archive.infolist()} == {2000}
    first = stamped.read_bytes()
    assert stamp(raw, tmp_path, **terms).read_bytes() == first


def test_real_wheel_installs(tmp_path):
    raw = download("torchvision==0.28.0")
    stamped = stamp(raw, tmp_path, python="3.10")
    assert stamped.name.startswith("torchvision-0.28.0+cu130.torch2.13.0-cp310-cp310-manylinux_2_")
    assert untouched(stamped) == untouched(raw)
    with zipfile.ZipFile(raw) as archive:
        before = email.message_from_bytes(archive.read("torchvision-0.28.0.dist-info/METADATA"))
    assert assert_sound(stamped).get_payload() == before.get_payload()

    python = ["--python", find_python("3"), "--python-version", "3.10"]
    run(UV, "pip", "install", "--no-cache", "--no-deps", *python, "-t", tmp_path / "site", stamped)
    assert (tmp_path / "site/torchvision/_C.so").exists()


@pytest.mark.parametrize(
    ("needs", "platform"),
    [
        ({"libc.so.6@GLIBC_2.2.5": ["f"], "libtorch_cpu.so": []}, "manylinux_2_17_x86_64"),
        ({"libc.so.6@GLIBC_2.32": ["f"], "libcudart.so.13": []}, "manylinux_2_32_x86_64"),
        ({"libstdc++.so.6@GLIBCXX_3.4.30": ["f"]}, "manylinux_2_35_x86_64"),
        ({"libstdc++.so.6@GLIBCXX_3.4.25": ["f"]}, "manylinux_2_31_x86_64"),
        ({"libgcc_s.so.1@GCC_3.0": ["f"]}, "manylinux_2_17_x86_64"),
        ({"libgcc_s.so.1@GCC_12.0.0": ["f"]}, "manylinux_2_35_x86_64"),
        ({"libgcc_s.so.1@GCC_99.0.0": ["f"]}, "linux_x86_64"),
        ({"libz.so.1@ZLIB_1.2.12": ["f"]}, "manylinux_2_37_x86_64"),
        ({"libatomic.so.1@LIBATOMIC_1.0": ["f"]}, "manylinux_2_24_x86_64"),
        ({"libavcodec.so.60": ["f"]}, "linux_x86_64"),
    ],
)
def test_platform_is_earned(needs, platform, tmp_path):
    raw = make_wheel(tmp_path, {"demo/_C.so": elf_library(needs)}, tag="cp312-cp312-linux_x86_64")
    assert stamp(raw, tmp_path).name.endswith(f"-cp312-cp312-{platform}.whl")
