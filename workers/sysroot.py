"""Makes conda-forge's GCC link for an older system: sysroot.py age QUESTION ANSWER.

Its sysroot has an old glibc, but its libstdc++ is new. So the linker is given a libstdc++ with only
the old symbols, and takes whatever else the headers call from the static library.
"""

from __future__ import annotations

import json
import re
import subprocess
import sys
from pathlib import Path

SYMBOL = re.compile(
    r"(FUNC|OBJECT|TLS) +\w+ +DEFAULT +\d+ (\w+)@@?(GLIBCXX|CXXABI)_([\d.]+)$", re.M
)
SECTIONS = {"FUNC": ".text", "OBJECT": ".data", "TLS": '.section .tbss,"awT",%nobits'}
TYPES = {"FUNC": "function", "OBJECT": "object", "TLS": "tls_object"}


def output(*argv: str | Path) -> str:
    return subprocess.check_output(argv, text=True).strip()


def numbers(version: str) -> list[int]:
    return [int(part) for part in version.split(".")]


def replace(path: Path, text: str) -> None:
    """The file may be a link into micromamba's cache, which must not change."""
    path.unlink()
    path.write_text(text)


def write_old_library(programs: str, new: Path, newest: dict[str, str]) -> Path:
    found = SYMBOL.findall(output(programs + "readelf", "--dyn-syms", "--wide", new))
    symbols = {
        name: (kind, f"{family}_{version}")
        for kind, name, family, version in sorted(found, key=lambda row: numbers(row[3]))
        if numbers(version) <= numbers(newest[family])
    }
    versions: dict[str, list[str]] = {}
    source = ['.section .note.GNU-stack,"",%progbits']
    for name, (kind, version) in symbols.items():
        versions.setdefault(version, []).append(name)
        source += [SECTIONS[kind], f".globl {name}", f".type {name}, %{TYPES[kind]}"]
        source += [f".size {name}, 8", f"{name}: .zero 8"]

    old = new.with_name("libstdc++_old.so")
    assembly, script = old.with_suffix(".s"), old.with_suffix(".map")
    assembly.write_text("\n".join(source) + "\n")
    script.write_text("".join(f"{v} {{ {'; '.join(names)}; }};\n" for v, names in versions.items()))
    linking = [
        "-shared",
        "-nostdlib",
        "-Wl,-soname,libstdc++.so.6",
        f"-Wl,--version-script={script}",
    ]
    output(programs + "gcc", *linking, assembly, "-o", old)
    return old


def main(question_path: str, answer_path: str) -> None:
    question = json.loads(Path(question_path).read_bytes())
    programs = question["programs"]
    folder = Path(output(programs + "g++", "-print-libgcc-file-name")).parent
    library = Path(output(programs + "g++", "-print-file-name=libstdc++.so"))
    static = output(programs + "g++", "-print-file-name=libstdc++.a")
    old = write_old_library(programs, library, question["newest"])
    replace(library, f'INPUT("{old}" "{static}")\n')

    # As it comes, it gives everything that it links a search path into its own folder.
    specs = folder / "specs"
    replace(specs, re.sub(r"-rpath [^}]+", "--exclude-libs libstdc++.a", specs.read_text()))
    Path(answer_path).write_text("{}")


if __name__ == "__main__":
    main(*sys.argv[2:])
