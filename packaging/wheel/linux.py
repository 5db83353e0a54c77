"""The manylinux wheel, whose programs find their libraries through a relative run path."""

import os
import re
import shutil
import subprocess
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path

import libraries
import licenses

HERE = Path(__file__).parent.absolute()
# Not lib/, which `pip install --target` leaves out.
PRIVATE = "libexec/wheelyard"
GLIBC_LIBRARY = re.compile(r"(ld-linux.*|lib(c|dl|m|pthread|resolv|rt|util))\.so\.\d+")


def patchelf(*arguments: str | Path) -> str:
    return subprocess.check_output(["patchelf", *arguments], text=True)


def add(original: Path, copy: Path) -> Path:
    shutil.copyfile(original, copy)
    copy.chmod(0o755)
    return original


class Portable:
    requires = ("py-rattler == 0.30.*", "ruamel.yaml", "wheel >= 0.40")
    platform = f"manylinux_{libraries.GLIBC.replace('.', '_')}_{libraries.MACHINE}"

    @cached_property
    def prefix(self) -> Path:
        return libraries.prepare()

    def tool(self, name: str) -> str:
        return f"{self.prefix}/bin/{libraries.MACHINE}-conda-linux-gnu-{name}"

    def setup_arguments(self) -> list[str]:
        """They also keep out the machine's own libraries, and any flags in its variables."""
        names = {"c": "gcc", "cpp": "g++", "ar": "ar", "nm": "nm", "readelf": "readelf"}
        programs = {key: self.tool(name) for key, name in names.items()}
        programs["pkg-config"] = f"{self.prefix}/bin/pkg-config"
        native = self.prefix / "native.ini"
        text = "[binaries]\n" + "".join(f"{key} = {path!r}\n" for key, path in programs.items())
        text += f"[properties]\npkg_config_libdir = {str(self.prefix / 'described')!r}\n"
        if not native.exists() or native.read_text() != text:
            native.write_text(text)
        link = [f"-Wl,-rpath-link,{self.prefix}/lib", "-pthread", "-Wl,-z,relro,-z,now"]
        harden = ["-fstack-protector-strong", "-D_FORTIFY_SOURCE=2"]
        return [
            f"--native-file={native}",
            f"-Dc_args={[*harden, f'-I{HERE}/include', '-Wno-deprecated-declarations']}",
            f"-Dcpp_args={harden}",
            f"-Dc_link_args={link}",
            f"-Dcpp_link_args={link}",
            "-Db_pie=true",
            "-Dpkg_config_path=",
        ]

    def finish(self, binary: Path, way: str) -> None:
        subprocess.run([self.tool("strip"), binary], check=True)
        # Under the builder's path, OpenSSL and others would look for their settings.
        prefix = os.fsencode(self.prefix)
        nowhere = b"/nonexistent".ljust(len(prefix), b"/")
        binary.write_bytes(binary.read_bytes().replace(prefix, nowhere))
        # RPATH comes before a user's LD_LIBRARY_PATH, and RUNPATH would come after it.
        patchelf("--remove-rpath", binary)
        patchelf("--force-rpath", "--set-rpath", f"$ORIGIN{way}", binary)

    def add_libraries(self, binary: Path, folder: Path) -> Iterator[Path]:
        for name in patchelf("--print-needed", binary).split():
            if not GLIBC_LIBRARY.fullmatch(name) and not (folder / name).exists():
                yield add(self.prefix / "lib" / name, folder / name)
                yield from self.add_libraries(folder / name, folder)

    def bundle(self, data: Path, terms: Path) -> None:
        private = data / "data" / PRIVATE
        used = [add(self.prefix / "bin" / name, private / name) for name in libraries.TOOLS]
        # From each folder, the way to the libraries once the wheel is installed.
        ways = {data / "scripts": f"/../{PRIVATE}/lib", private: "/lib", private / "lib": ""}
        for binary in [path for folder in ways for path in folder.iterdir() if path.is_file()]:
            used += self.add_libraries(binary, private / "lib")
        for folder, way in ways.items():
            for binary in filter(Path.is_file, folder.iterdir()):
                self.finish(binary, way)

        authorities = self.prefix / "ssl/cacert.pem"
        shutil.copy(authorities, data / "data/share/wheelyard")
        (demangler,) = self.prefix.glob("lib/gcc/*/*/libiberty.a")
        toml = self.prefix / "include/toml++/toml.h"
        licenses.copy(self.prefix, [*used, authorities, demangler, toml], terms)
