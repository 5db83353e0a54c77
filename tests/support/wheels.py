"""Real wheels from the package index, and small wheels of our own making."""

import base64
import csv
import hashlib
import io
import struct
import sys
import tempfile
import zipfile
from pathlib import Path

from support.programs import CACHE, run

PLATFORMS = {
    "windows": ["win_amd64"],
    "linux": ["manylinux2014_x86_64", *(f"manylinux_2_{n}_x86_64" for n in (24, 27, 28))],
    "linux-aarch64": ["manylinux2014_aarch64", *(f"manylinux_2_{n}_aarch64" for n in (27, 28))],
}


def download(requirement, os="linux", python="3.10"):
    """The wheel of a pinned requirement, such as torchvision==0.20.1. It stays in the cache."""
    folder = CACHE / "test-wheels" / f"{requirement.replace('==', '-')}-{os}-py{python}"
    if not list(folder.glob("*.whl")):
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder) as partial:
            pip = [sys.executable, "-m", "pip", "download", "--quiet", "--no-cache-dir"]
            wanted = [f"--python-version={python}", *(f"--platform={p}" for p in PLATFORMS[os])]
            run(*pip, "--no-deps", "--only-binary=:all:", *wanted, "-d", partial, requirement)
            (wheel,) = Path(partial).iterdir()
            wheel.rename(folder / wheel.name)
    return next(folder.glob("*.whl"))


def unpack(wheel, folder):
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return Path(folder)


def record_hash(digest):
    return "sha256=" + base64.urlsafe_b64encode(digest.digest()).decode().rstrip("=")


def record_text(rows):
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(rows)
    return text.getvalue()


def wheel_members(files, name="demo", version="1.0", tag="py3-none-any", requires=()):
    """`files`, which maps paths to bytes, with a sound .dist-info folder added."""
    info = f"{name}-{version}.dist-info"
    metadata = ["Metadata-Version: 2.1", f"Name: {name}", f"Version: {version}"]
    metadata += [f"Requires-Dist: {requirement}" for requirement in requires]
    members = {
        **files,
        f"{info}/METADATA": "\n".join([*metadata, ""]).encode(),
        f"{info}/WHEEL": f"Wheel-Version: 1.0\nRoot-Is-Purelib: false\nTag: {tag}\n".encode(),
    }
    rows = [(path, record_hash(hashlib.sha256(data)), len(data)) for path, data in members.items()]
    members[f"{info}/RECORD"] = record_text([*rows, (f"{info}/RECORD", "", "")]).encode()
    return members


def write_zip(path, members):
    """`members` is a list of (name, bytes), so that a name can come twice."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in members:
            archive.writestr(name, data)
    return path


def make_wheel(folder, files, name="demo", version="1.0", tag="py3-none-any", requires=()):
    members = wheel_members(files, name, version, tag, requires)
    return write_zip(Path(folder) / f"{name}-{version}-{tag}.whl", members.items())


def packed_bytes(wheel):
    """For each member: its method, and the sha256 of its bytes as they lie in the archive."""
    digests = {}
    with zipfile.ZipFile(wheel) as archive, open(wheel, "rb") as file:
        for member in archive.infolist():
            file.seek(member.header_offset + 26)
            file.seek(sum(struct.unpack("<HH", file.read(4))), io.SEEK_CUR)
            digest, left = hashlib.sha256(), member.compress_size
            while left and (piece := file.read(min(left, 1 << 20))):
                digest.update(piece)
                left -= len(piece)
            digests[member.filename] = (member.compress_type, digest.hexdigest())
    return digests
