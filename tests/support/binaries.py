"""Small real binaries, from the real compilers and linkers, with chosen imports and exports."""

import json
import struct
import tempfile
from pathlib import Path

from support.programs import run


def c_source(imports, exports, weak=(), fatbin=b"", section=".nv_fatbin", unused=(), texts=()):
    """Assembler labels let C name any symbol, mangled or not."""
    lines = [f'__asm__(".globl {symbol}");' for symbol in unused]
    used = [*imports, *weak]
    for number, symbol in enumerate(used):
        attribute = " __attribute__((weak))" if symbol in weak else ""
        lines.append(f'void in{number}(void) __asm__("{symbol}"){attribute};')
    calls = "".join(f"in{number}();" for number in range(len(used)))
    lines.append(f"__attribute__((used)) static void use(void) {{ {calls} }}")
    for number, symbol in enumerate(exports):
        lines.append(f'void out{number}(void) __asm__("{symbol}"); void out{number}(void) {{}}')
    for number, text in enumerate(texts):
        lines.append(
            f"__attribute__((used)) static const char text{number}[] = {json.dumps(text)};"
        )
    if fatbin:
        lines.append(f'__attribute__((used, aligned(8), section("{section}")))')
        lines.append(f"static const unsigned char code[] = {{{','.join(map(str, fatbin))}}};")
    return "\n".join(lines)


def elf_library(needs=None, exports=(), soname=None, rpath=None, version=None, **options):
    """The bytes of a shared object.

    `needs` maps each library to the symbols that come from it; "libc.so.6@GLIBC_2.34" gives them a
    version. `version` is given to all of its own exports. The other options are those of c_source.
    """
    needs = needs or {}
    with tempfile.TemporaryDirectory() as folder:
        flags = ["-shared", "-fPIC", "-nostdlib", "-fno-builtin", "-s", "-Wl,--no-as-needed"]
        flags += ["-Wl,-z,noseparate-code,-z,norelro,--build-id=none"]
        for number, (library, symbols) in enumerate(needs.items()):
            name, _, its_version = library.partition("@")
            stub = Path(folder, f"stub{number}.so")
            stub.write_bytes(elf_library(exports=symbols, soname=name, version=its_version))
            flags.append(stub)
        if version:
            Path(folder, "versions").write_text(f"{version} {{ global: *; }};")
            flags.append("-Wl,--version-script=versions")
        flags += [f"-Wl,-soname,{soname}"] if soname else []
        flags += [f"-Wl,-rpath,{rpath}"] if rpath else []
        imports = [symbol for symbols in needs.values() for symbol in symbols]
        Path(folder, "a.c").write_text(c_source(imports, exports, **options))
        run("cc", "a.c", *flags, "-o", "a.so", cwd=folder)
        return Path(folder, "a.so").read_bytes()


def pe_library(needs=None, exports=(), delayed=(), definitions=(), fatbin=b"", texts=()):
    """The bytes of a DLL.

    `needs` maps each DLL to its symbols, and `delayed` names those DLLs that are delay-loaded. A
    symbol may go on as in a .def file ("name @7 NONAME"). `definitions` are further lines of the
    DLL's own .def file, such as forwarders.
    """
    needs = needs or {}
    with tempfile.TemporaryDirectory() as folder:
        flags = ["/dll", "/noentry", "/nodefaultlib", "/opt:noref", "/brepro", "/def:a.def"]
        flags += [f"/delayload:{dll}" for dll in delayed]
        for number, (dll, symbols) in enumerate(needs.items()):
            Path(folder, "in.def").write_text("\n".join([f"LIBRARY {dll}", "EXPORTS", *symbols]))
            run(
                "llvm-dlltool",
                "-m",
                "i386:x86-64",
                "-d",
                "in.def",
                "-l",
                f"{number}.lib",
                cwd=folder,
            )
            flags.append(f"{number}.lib")
        imports = [symbol.split()[0] for symbols in needs.values() for symbol in symbols]
        defined = [*(symbol.split()[0] for symbol in exports), "__delayLoadHelper2"]
        Path(folder, "a.c").write_text(
            c_source(imports, defined, (), fatbin, ".nv_fatb", (), texts)
        )
        Path(folder, "a.def").write_text("\n".join(["EXPORTS", *exports, *definitions]))
        run("clang", "--target=x86_64-pc-windows-msvc", "-c", "a.c", "-o", "a.obj", cwd=folder)
        run("lld-link", *flags, "a.obj", "/out:a.dll", cwd=folder)
        return Path(folder, "a.dll").read_bytes()


def fatbin_of(*targets, ptx_version=(9, 0)):
    """A fatbin with an entry, and no code, for each target such as "8.0", "9.0a" or "8.0+PTX"."""
    entries = b""
    for target in targets:
        arch, is_ptx = target.removesuffix("+PTX"), target.endswith("+PTX")
        flags = {"a": 1 << 20, "f": 1 << 21}.get(arch[-1], 0)
        number = int(arch.rstrip("af").replace(".", ""))
        fields = (1 if is_ptx else 2, 0x101, 64, 8, *reversed(ptx_version), number, flags)
        entries += struct.pack("<HHIQ8xHHI8xQ24x", *fields)
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(entries)) + entries
