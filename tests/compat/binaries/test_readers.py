"""`inspect` against readelf, objdump, llvm-readobj and cuobjdump."""

import re
import sysconfig
from pathlib import Path

import pytest
from packaging.version import Version
from support.binaries import elf_library, pe_library
from support.programs import make_environment, run, wheelyard, wheelyard_json
from support.wheels import download, unpack

CUOBJDUMP = Path(sysconfig.get_path("purelib"), "nvidia/cu13/bin/cuobjdump")


def readelf(path):
    def show(option):
        return run("readelf", "--wide", option, path).stdout

    imports, exports = set(), set()
    relocated = set(re.findall(r"^\w+ +\w+ R_\w+ +\w+ ([^@\s]+)", show("--relocs"), re.M))
    row = r"^ *\d+: (\w+) +\S+ \w+ +(GLOBAL|WEAK|UNIQUE) +\w+ +(?:\[.*\] +)?(\w+) ([^@\s]+)@*(\S*)"
    for value, binding, section, name, version in re.findall(row, show("--dyn-syms"), re.M):
        if section == "UND":
            imports.add((name, version or None, binding == "WEAK", name not in relocated))
        elif section != "ABS" or int(value, 16):
            exports.add(name)
    dynamic, versions = show("--dynamic"), show("--version-info")
    rpath = re.findall(r"Library r(?:un)?path: \[(.*)\]", dynamic)
    return {
        "machine": re.search(r"Machine:.*(X86-64|AArch64)", show("-h"))[1]
        .lower()
        .replace("-", "_"),
        "needed": re.findall(r"Shared library: \[(.*)\]", dynamic),
        "soname": next(iter(re.findall(r"Library soname: \[(.*)\]", dynamic)), None),
        "rpath": [folder for folder in "".join(rpath).split(":") if folder],
        "versions": re.findall(r"Flags: (?!BASE)\w+ +Index: \d+ +Cnt: \d+ +Name: (\S+)", versions),
        "exports": sorted(exports),
        "symbols": imports,
        "version_needs": {
            (block.split()[0], version)
            for block in versions.split("File: ")[1:]
            for version in re.findall(r"Name: (\S+)", block)
        },
    }


def elf_facts(binary):
    groups = binary["import_groups"]
    return {
        **{k: binary[k] for k in ("machine", "needed", "soname", "rpath", "versions", "exports")},
        "symbols": {(n, g["version"], g["weak"], g["unused"]) for g in groups for n in g["names"]},
        "version_needs": {(g["library"], g["version"]) for g in groups if g["version"]},
    }


def objdump(path):
    text = run("x86_64-w64-mingw32-objdump", "--private-headers", path).stdout
    imports = set()
    for dll, rows in re.findall(r"DLL Name: (\S+)\n.*\n((?:\t.+\n)*)", text):
        for thunk, name in re.findall(r"^\t(\w+)\s+\w+\s+(\S+)", rows, re.M):
            imports.add((dll, f"#{int(thunk, 16) & 0xFFFF}" if name == "<none>" else name))
    table = text.partition("[Ordinal/Name Pointer] Table")[2].split("\n\n")[0]
    names = re.findall(r"\[ *(\d+)\] (\S+)$", table, re.M)
    exports, forwarders = set(), {}
    row = r"\[ *(\d+)\] \+base\[ *(\d+)\] \w+ (?:Export RVA|Forwarder RVA -- (\S+))"
    by_index = {}
    for index, name in names:
        by_index.setdefault(index, []).append(name)
    for index, ordinal, forward in re.findall(row, text):
        for name in by_index.get(index, [f"#{ordinal}"]):
            exports.add(name)
            if forward:
                forwarders[name] = forward

    # objdump does not read the table of delay imports.
    delayed, listing = set(), run("llvm-readobj", "--coff-imports", path).stdout
    for block in listing.split("DelayImport {")[1:]:
        dll = re.search(r"Name: (\S+)", block)[1]
        delayed |= {(dll, n or f"#{o}") for n, o in re.findall(r"Symbol: (\S*) \((\d+)\)", block)}
    return {
        "imports": imports,
        "delayed": delayed,
        "exports": sorted(exports),
        "forwarders": forwarders,
    }


def pe_facts(binary):
    def imports(delayed):
        groups = [group for group in binary["import_groups"] if group["delayed"] == delayed]
        return {(group["library"], name) for group in groups for name in group["names"]}

    return {
        "imports": imports(False),
        "delayed": imports(True),
        "exports": binary["exports"],
        "forwarders": binary["forwarders"],
    }


def cuobjdump(path):
    if path.suffix in (".pyd", ".dll"):  # on Linux it reads no PE file, but it reads the section
        whole, path = path, path.with_suffix(".fatbin")
        run("x86_64-w64-mingw32-objcopy", "-O", "binary", "-j", ".nv_fatb", whole, path)
    found = {"cubin": set(), "ptx": set()}
    if path.stat().st_size == 0:
        return found
    done = run(CUOBJDUMP, "--dump-resource-usage", path, status=None)
    assert done.returncode == 0 or "does not contain device code" in done.stderr, done.stderr
    header = r"^Fatbin (elf|ptx) code:\n=+\narch = sm_(\d+)(\d[af]?)$"
    for kind, major, minor in re.findall(header, done.stdout, re.M):
        found["cubin" if kind == "elf" else kind].add(f"{major}.{minor}")
    return found


def gpu_facts(binary):
    return {kind: set(binary["gpu_code"][kind]) for kind in ("cubin", "ptx")}


def inspect_unpacked(wheel, folder):
    manifest = wheelyard_json("inspect", wheel)
    unpack(wheel, folder)
    libraries = {p for p in folder.rglob("*") if re.search(r"\.(so[.\d]*|pyd|dll)$", p.name)}
    assert libraries and libraries <= {folder / binary["path"] for binary in manifest["binaries"]}
    return manifest


@pytest.mark.parametrize(
    ("requirement", "os"),
    [
        ("torchvision==0.14.1", "linux"),
        ("torchvision==0.28.0", "linux"),
        ("torchvision==0.28.0", "linux-aarch64"),
        ("torchaudio==2.3.1", "linux"),
        ("xformers==0.0.32.post2", "linux"),
        ("torch-directml==0.1.13.1.dev230413", "linux"),
    ],
)
def test_elf_wheels(requirement, os, tmp_path):
    manifest = inspect_unpacked(download(requirement, os), tmp_path)
    needs = set()
    for binary in manifest["binaries"]:
        expected = readelf(tmp_path / binary["path"])
        assert elf_facts(binary) == expected, binary["path"]
        needs |= {version for _, version in expected["version_needs"]}

    glibc = [version.removeprefix("GLIBC_") for version in needs if version.startswith("GLIBC_2")]
    assert manifest["min_glibc"] == max(glibc, key=Version)


@pytest.mark.parametrize(
    ("requirement", "shows"),
    [
        ("torchvision==0.18.0", "exports"),
        ("xformers==0.0.32.post2", "imports"),
        ("torch-directml==0.1.13.1.dev230413", "imports"),
        ("shiboken2==5.15.2.1", "delayed"),
    ],
)
def test_pe_wheels(requirement, shows, tmp_path):
    shown = False
    for binary in inspect_unpacked(download(requirement, "windows"), tmp_path)["binaries"]:
        expected = objdump(tmp_path / binary["path"])
        assert pe_facts(binary) == expected, binary["path"]
        shown |= bool(expected[shows])
    assert shown


# CUDA 13's cuobjdump refuses some of the code that CUDA 12.1 and older wrote.
@pytest.mark.parametrize(
    ("requirement", "os", "among"),
    [
        ("torchvision==0.23.0", "linux", "7.0"),
        ("torchvision==0.28.0", "linux", "12.0"),
        ("torchvision==0.28.0", "linux-aarch64", "11.0"),
        ("xformers==0.0.32.post2", "linux", "9.0a"),
        ("xformers==0.0.32.post2", "windows", "8.0"),
    ],
)
def test_gpu_code_of_wheels(requirement, os, among, tmp_path):
    manifest = inspect_unpacked(download(requirement, os), tmp_path)
    for binary in manifest["binaries"]:
        assert gpu_facts(binary) == cuobjdump(tmp_path / binary["path"]), binary["path"]
    assert among in manifest["gpu_code"]["cubin"]


def test_ordinals_delay_imports_and_forwarders(tmp_path):
    needs = {"now.dll": ["first", "five @5 NONAME"], "late.dll": ["second", "seven @7 NONAME"]}
    path = tmp_path / "demo.pyd"
    path.write_bytes(pe_library(needs, ["run", "x @90 NONAME"], ["late.dll"], ["go=other.there"]))
    (binary,) = wheelyard_json("inspect", path)["binaries"]
    assert binary["needed"] == ["now.dll"]
    assert pe_facts(binary) == objdump(path)
    assert pe_facts(binary) == {
        "imports": {("now.dll", "first"), ("now.dll", "#5")},
        "delayed": {("late.dll", "second"), ("late.dll", "#7")},
        "exports": ["#90", "go", "run"],
        "forwarders": {"go": "other.there"},
    }


@pytest.fixture(scope="module")
def toolkit(tmp_path_factory):
    folder = tmp_path_factory.mktemp("toolkit") / "env"
    make_environment(folder, "3", "cuda-toolkit[nvcc,cccl,cudart,nvvm,crt]==13.0.*")
    return next(folder.glob("lib/*/site-packages/nvidia/cu13"))


@pytest.mark.parametrize("compression", ["none", "speed", "size"])
def test_fatbins_from_nvcc(toolkit, compression, tmp_path):
    source, library = tmp_path / "kernel.cu", tmp_path / "kernel.so"
    source.write_text("__global__ void twice(float *x) { *x *= 2; }\n")
    flags = [f"--compress-mode={compression}"]
    flags += [] if compression == "none" else ["-Xfatbin=-compress-all"]
    for code in "sm_80", "sm_90a", "compute_90a", "sm_100f", "compute_120f", "compute_75":
        flags.append(f"-gencode=arch=compute_{code.split('_')[1]},code={code}")
    run(toolkit / "bin/nvcc", *flags, "-Xcompiler=-fPIC", "-c", source, "-o", tmp_path / "k.o")
    run("cc", "-shared", tmp_path / "k.o", "-o", library)

    dump = run(CUOBJDUMP, "--dump-ptx", library).stdout
    assert ("compressed" in dump) == (compression != "none")
    manifest = wheelyard_json("inspect", library)
    assert gpu_facts(manifest) == cuobjdump(library)
    assert manifest["gpu_code"] == {
        "cubin": ["8.0", "9.0a", "10.0f"],
        "ptx": ["7.5", "9.0a", "12.0f"],
        "ptx_version": re.search(r"^\.version (\S+)", dump, re.M)[1],
    }


def test_ptx_version_of_a_real_wheel(tmp_path):
    manifest = inspect_unpacked(download("torchvision==0.23.0"), tmp_path)
    dump = run(CUOBJDUMP, "--dump-ptx", tmp_path / "torchvision/_C.so").stdout
    assert {manifest["own_gpu_code"]["ptx_version"]} == set(
        re.findall(r"^\.version (\S+)", dump, re.M)
    )


@pytest.mark.parametrize(
    ("requirement", "expected"),
    [
        ("torchvision==0.14.1", {"string_abi": "old", "min_driver": "450.80.02"}),
        ("torchvision==0.23.0", {"string_abi": "cxx11", "min_driver": "525.60.13"}),
        ("torchvision==0.28.0", {"torch_abi": "cxx", "min_torch": None, "min_driver": "580"}),
    ],
)
def test_sums(requirement, expected):
    manifest = wheelyard_json("inspect", download(requirement))
    assert {key: manifest[key] for key in expected} == expected


@pytest.mark.parametrize(
    ("needs", "floor"),
    [
        ({"libstdc++.so.6@GLIBCXX_3.4.29": ["f"]}, "3.4.29"),
        ({"libstdc++.so.6@CXXABI_1.3.13": ["f"]}, "3.4.29"),
        ({"libstdc++.so.6": ["_ZSt21ios_base_library_initv"]}, "3.4.32"),
    ],
)
def test_libstdcxx_floor(needs, floor, tmp_path):
    (tmp_path / "a.so").write_bytes(elf_library(needs))
    assert wheelyard_json("inspect", tmp_path / "a.so")["min_libstdcxx"] == floor


def test_names_are_demangled_for_people():
    for requirement, os in ("torchvision==0.28.0", "linux"), ("torchvision==0.18.0", "windows"):
        text = wheelyard("inspect", download(requirement, os), "--symbols").stdout
        assert "\n    c10::detail::torchCheckFail" in text
