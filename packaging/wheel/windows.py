"""The Windows wheel, cross-built with the folder that scripts/windows/libraries prints.

Windows finds a program's DLLs only beside it, and that folder is shared with other packages and is
on PATH. So each DLL gets a name that nothing else asks for.
"""

import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import licenses

TOOLS = "x86_64-w64-mingw32"
PART_OF_WINDOWS = ("api-ms-", "ucrt")


class Cross:
    requires = ("delvewheel >= 1.10", "wheel >= 0.40")
    platform = "win_amd64"

    def __init__(self, prefix: Path) -> None:
        self.prefix = prefix
        self.dlls = {
            path.name.lower(): path
            for path in prefix.glob("conda/Library/bin/*.dll")
            if not path.name.startswith(PART_OF_WINDOWS)
        }

    def setup_arguments(self) -> list[str]:
        return [f"--cross-file={self.prefix}/cross.ini"]

    def add_dlls(self, binary: Path) -> Iterator[Path]:
        headers = subprocess.check_output([f"{TOOLS}-objdump", "-p", binary], text=True)
        changes: list[str] = []
        for name in re.findall(r"DLL Name: (\S+)", headers):
            if original := self.dlls.get(name.lower()):
                copy = binary.with_name(f"wheelyard-{name.lower()}")
                changes += ["-change", name, copy.name]
                if not copy.exists():
                    shutil.copyfile(original, copy)
                    yield original
                    yield from self.add_dlls(copy)
        if changes:
            command = [sys.executable, "-m", "delvewheel", "replace-needed", *changes]
            subprocess.run([*command, binary], check=True)

    def bundle(self, data: Path, terms: Path) -> None:
        used: list[Path] = []
        for program in sorted(data.glob("scripts/*.exe")):
            subprocess.run([f"{TOOLS}-strip", program], check=True)
            used += self.add_dlls(program)
        licenses.copy(self.prefix / "conda", used, terms)
        # What is linked statically has one file each, which is Debian's.
        for file in filter(Path.is_file, (self.prefix / "licenses").iterdir()):
            shutil.copy(file, terms)
        shutil.copy("/usr/share/doc/mingw-w64-common/copyright", terms / "mingw-w64")
        shutil.copy("/usr/share/doc/gcc-mingw-w64-base/copyright", terms / "gcc")
        for name in ("GPL-2", "GPL-3", "LGPL-2.1"):
            shutil.copy(f"/usr/share/common-licenses/{name}", terms)
