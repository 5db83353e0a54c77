"""Makes conda-forge's GCC build for an older system: sysroot.py age QUESTION ANSWER.

Its sysroot has an old glibc, but its libstdc++ and libgcc_s are new. So the linker is given copies
with only the old symbols, and takes whatever else the headers call from the static libraries.
The worker's own headers and libraries stay in reach, but only for what the sysroot lacks.
"""

from __future__ import annotations

import json
import platform
import re
import struct
import subprocess
import sys
from pathlib import Path

SYMBOL = re.compile(
    r"(\w+) (FUNC|OBJECT|TLS) +\w+ +DEFAULT +\d+ (\w+)@(@?)(GLIBCXX|CXXABI|GCC)_([\d.]+)$", re.M
)
SECTIONS = {"FUNC": ".text", "OBJECT": ".data", "TLS": '.section .tbss,"awT",%nobits'}
TYPES = {"FUNC": "function", "OBJECT": "object", "TLS": "tls_object"}
ARCHIVES = {"libstdc++.so.6": "libstdc++.a", "libgcc_s.so.1": "libgcc.a"}

# A facet that the system's library has not installed in its locales cannot be used at all.
NEVER_STATIC = re.compile(r"_ZNSt7__cxx11.*2idE")

SECTION_HEADER = struct.Struct("<4xI16xQQI20x")  # type, offset, size, link
SYMBOL_ENTRY = struct.Struct("<IBBHQQ")  # name, binding and type, visibility, section, value, size
SHT_SYMTAB, STB_GLOBAL = 2, 1

MULTIARCH = f"{platform.machine()}-linux-gnu"
WORKER_HEADERS = ["/usr/local/include", f"/usr/include/{MULTIARCH}", "/usr/include"]
WORKER_LIBRARIES = ["/usr/local/lib64", "/usr/local/lib", f"/usr/lib/{MULTIARCH}", "/usr/lib64"]

# Next to nothing of torch's headers is garbage, so GCC's first collections only cost time.
LARGER_HEAP = "--param=ggc-min-heapsize=524288"


def output(*argv: str | Path) -> str:
    return subprocess.check_output(argv, text=True).strip()


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def write_old_library(programs: str, soname: str, newest: dict[str, str], old: Path) -> set[str]:
    new = output(programs + "g++", f"-print-file-name={soname}")
    found = SYMBOL.findall(output(programs + "readelf", "--dyn-syms", "--wide", new))
    current = {name for _, _, name, is_default, _, _ in found if is_default}
    symbols = {
        name: (kind, size, f"{family}_{version}")
        for size, kind, name, _, family, version in sorted(found, key=lambda row: numbers(row[5]))
        if name in current
        if numbers(version) <= numbers(newest[family]) or NEVER_STATIC.match(name)
    }
    versions: dict[str, list[str]] = {}
    source = ['.section .note.GNU-stack,"",%progbits']
    for name, (kind, size, version) in symbols.items():
        versions.setdefault(version, []).append(name)
        # A program has its own copy of an object such as std::cout, of this size and alignment.
        source += [SECTIONS[kind], f".globl {name}", f".type {name}, %{TYPES[kind]}"]
        source += [".balign 32", f".size {name}, {size}", f"{name}: .zero {size}"]

    assembly, script = old.with_suffix(".s"), old.with_suffix(".map")
    assembly.write_text("\n".join(source) + "\n")
    script.write_text("".join(f"{v} {{ {'; '.join(names)}; }};\n" for v, names in versions.items()))
    linking = ["-shared", "-nostdlib", f"-Wl,-soname,{soname}", f"-Wl,--version-script={script}"]
    output(programs + "gcc", *linking, assembly, "-o", old)
    return set(symbols)


def undefine(elf: memoryview, names: set[str]) -> None:
    start, count = struct.unpack_from("<40xQ12xH", elf)
    sections = [
        SECTION_HEADER.unpack_from(elf, start + i * SECTION_HEADER.size) for i in range(count)
    ]
    for _, offset, size, link in (section for section in sections if section[0] == SHT_SYMTAB):
        strings = bytes(elf[sections[link][1] :][: sections[link][2]])
        for place in range(offset, offset + size, SYMBOL_ENTRY.size):
            name, info, is_hidden, *_ = SYMBOL_ENTRY.unpack_from(elf, place)
            if not is_hidden and strings[name : strings.index(0, name)].decode() in names:
                SYMBOL_ENTRY.pack_into(elf, place, name, STB_GLOBAL << 4 | info & 15, 0, 0, 0, 0)


def write_new_archive(programs: str, archive: str, old_symbols: set[str], new: Path) -> None:
    """A member that is linked for one new symbol must not bring its own copies of old ones.

    With a second empty string or a second number for a facet, the module would crash.
    """
    data = bytearray(Path(output(programs + "g++", f"-print-file-name={archive}")).read_bytes())
    place = len("!<arch>\n")
    while place < len(data):
        size, place = int(data[place + 48 : place + 58]), place + 60
        if data.startswith(b"\x7fELF", place):
            undefine(memoryview(data)[place : place + size], old_symbols)
        place += size + size % 2
    new.write_bytes(data)
    output(programs + "ranlib", new)


def hide_single_threaded(sysroot: Path) -> None:
    """libstdc++ uses this header of glibc 2.32 if it finds one, and would find the worker's."""
    header = sysroot / "usr/include/sys/single_threaded.h"
    if not header.exists():
        header.write_text("#pragma once\nenum { __libc_single_threaded };\n")


def edit_specs(specs: Path, first: Path) -> None:
    # Python and packages name folders that hold the worker's libc, so ours must come before them.
    ours = " ".join(["-L" + re.sub(r"\W", r"\\\g<0>", str(first)), "-L%R/lib64", "-L%R/usr/lib64"])
    libraries = " ".join(f"-L{folder}" for folder in WORKER_LIBRARIES)
    headers = " ".join(f"-idirafter {folder}" for folder in WORKER_HEADERS)

    # As it comes, it gives everything that it links a search path into its own folder.
    text = re.sub(r"-rpath [^}]+", "--exclude-libs libstdc++.a:libstdc++_new.a", specs.read_text())
    text = re.sub(r"%@?\{L\*\}", lambda theirs: f"{ours} {theirs[0]}", text)
    text = text.replace("%(link_libgcc)", f"%(link_libgcc) {libraries} --allow-shlib-undefined")
    text = text.replace("*cpp:\n", f"*cpp:\n%{{!nostdinc:{headers}}} ")
    text = text.replace("*cc1:\n", f"*cc1:\n{LARGER_HEAP} ")
    specs.unlink()  # it may be a link into the cache of packages, which must not change
    specs.write_text(text)


def main(question_path: str, answer_path: str) -> None:
    question = json.loads(Path(question_path).read_bytes())
    programs = question["programs"]
    folder = Path(output(programs + "g++", "-print-libgcc-file-name")).resolve().parent
    first = folder / "old"
    first.mkdir()
    edit_specs(folder / "specs", first)
    for soname, archive in ARCHIVES.items():
        name = soname.partition(".")[0]
        old, new = first / f"{name}_old.so", first / f"{name}_new.a"
        symbols = write_old_library(programs, soname, question["newest"], old)
        write_new_archive(programs, archive, symbols, new)
        (first / f"{name}.so").write_text(f"GROUP({old.name} {new.name})\n")
    hide_single_threaded(Path(output(programs + "g++", "-print-sysroot")))
    Path(answer_path).write_text("{}")


if __name__ == "__main__":
    main(*sys.argv[2:])
