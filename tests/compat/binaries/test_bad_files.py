"""Damaged and hostile files get a clear error, and exit status 2."""

import struct
import zipfile
import zlib

import pytest
from support.binaries import elf_library, fatbin_of, pe_library
from support.programs import wheelyard, wheelyard_json
from support.wheels import download, make_wheel, wheel_members, write_zip

NAME = "demo-1.0-py3-none-any.whl"
SOUND = list(wheel_members({"demo/__init__.py": b"x = 1\n"}).items())


def refusal(path):
    """Every command that reads the file says the same, on one line that names it."""
    message = wheelyard("inspect", path, status=2).stderr
    assert wheelyard("check", path, "--torch", "2.13.0", status=2).stderr == message
    assert message.count("\n") == 1
    return message


def patch_entry(path, name, offset, value):
    """Overwrites a u32 in a member's entry of the central directory."""
    data = bytearray(path.read_bytes())
    struct.pack_into("<I", data, data.rindex(name.encode()) - 46 + offset, value)
    path.write_bytes(data)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.99999])
def test_truncated_wheel(share, tmp_path):
    data = download("torchvision==0.28.0").read_bytes()
    (tmp_path / NAME).write_bytes(data[: int(len(data) * share)])
    assert f"{NAME} is not a sound wheel: it is cut short" in refusal(tmp_path / NAME)


@pytest.mark.parametrize("share", [0.01, 0.2, 0.8])
@pytest.mark.parametrize(("name", "make"), [("a.so", elf_library), ("a.pyd", pe_library)])
def test_truncated_binary(name, make, share, tmp_path):
    data = make({"other": ["f"]}, ["g"])
    data = data[: int(len(data) * share)]
    (tmp_path / name).write_bytes(data)
    for path in tmp_path / name, make_wheel(tmp_path, {name: data}):
        assert f"cannot read the binary {name}: it is cut short" in refusal(path)


def test_damaged_gpu_code(tmp_path):
    fatbin = bytearray(fatbin_of("8.0"))
    fatbin[20:24] = bytes(4)  # an entry with a header of no length would never end
    (tmp_path / "a.so").write_bytes(elf_library(fatbin=fatbin))
    assert "its GPU code is damaged" in refusal(tmp_path / "a.so")


@pytest.mark.filterwarnings("ignore:Duplicate name")
@pytest.mark.parametrize(
    ("name", "complaint"),
    [
        ("../up.py", "outside its folder"),
        ("demo/../../up.py", "outside its folder"),
        ("demo/../", "outside its folder"),
        ("/etc/absolute.py", "outside its folder"),
        ("C:/drive.py", "outside its folder"),
        ("demo\\..\\..\\up.py", "outside its folder"),
        ("demo/line\nbreak.py", "control code"),
        ("demo/__init__.py", "holds demo/__init__.py twice"),
        ("demo/./__init__.py", 'an empty or "." part'),
        ("demo//__init__.py", 'an empty or "." part'),
        ("other-1.0.dist-info/METADATA", "more than one .dist-info"),
    ],
)
def test_bad_member(name, complaint, tmp_path):
    assert complaint in refusal(write_zip(tmp_path / NAME, [*SOUND, (name, b"")]))


def test_bomb(tmp_path):
    with zipfile.ZipFile(write_zip(tmp_path / NAME, SOUND), "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("demo/zeros", bytes(300 << 20))
    assert "looks like a zip bomb" in refusal(tmp_path / NAME)


def test_bomb_that_hides_its_size(tmp_path):
    path = write_zip(tmp_path / NAME, [*SOUND, ("demo/zeros", bytes(20 << 20))])
    patch_entry(path, "demo/zeros", 24, 100)
    assert "demo/zeros is damaged" in refusal(path)


def test_bomb_of_overlapping_members(tmp_path):
    zeros, copies = bytes(10 << 20), [f"demo/copy{n}" for n in range(10)]
    path = write_zip(tmp_path / NAME, [("demo/zeros", zeros), *SOUND, *((c, b"") for c in copies)])
    packed = zipfile.ZipFile(path).getinfo("demo/zeros").compress_size
    for copy in copies:
        for offset, value in {16: zlib.crc32(zeros), 20: packed, 24: len(zeros), 42: 0}.items():
            patch_entry(path, copy, offset, value)
    assert "members overlap" in refusal(path)


def test_wrong_crc(tmp_path):
    path = write_zip(tmp_path / NAME, SOUND)
    patch_entry(path, "demo/__init__.py", 16, 1)
    assert "demo/__init__.py is damaged" in refusal(path)


def test_files_of_other_kinds(tmp_path):
    (tmp_path / "notes.so").write_text("INPUT(libother.so)\n")
    assert "neither ELF nor PE" in refusal(tmp_path / "notes.so")
    assert "no .dist-info/METADATA" in refusal(write_zip(tmp_path / NAME, SOUND[:1]))
    assert "absent.whl" in refusal(tmp_path / "absent.whl")


def test_symbol_that_demangles_without_end(tmp_path):
    # Each parameter is a pair of the one before it.
    references = ["S0_", *(f"S{digit}_" for digit in "123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")]
    symbol = "_Z1f1PISsSsE" + "".join(f"S_I{reference}{reference}E" for reference in references)
    (tmp_path / "a.so").write_bytes(elf_library({"libother.so": [symbol]}))
    assert f"    {symbol}\n" in wheelyard("inspect", tmp_path / "a.so", "--symbols").stdout


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (
            {"demo/__init__.py": b"x = 2\n"},
            "RECORD has the wrong sha256 or size for demo/__init__.py",
        ),
        ({"demo/extra.py": b""}, "RECORD does not list demo/extra.py"),
        ({"demo/__init__.py": None}, "RECORD lists demo/__init__.py, which the wheel lacks"),
        ({"demo-1.0.dist-info/RECORD": None}, "RECORD is missing"),
    ],
)
def test_record_is_checked(change, problem, tmp_path):
    members = [(name, data) for name, data in (dict(SOUND) | change).items() if data is not None]
    manifest = wheelyard_json("inspect", write_zip(tmp_path / NAME, members), status=1)
    assert manifest["problems"] == [problem]
