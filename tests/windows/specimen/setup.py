"""Builds with MinGW. FAULT names what to get wrong."""

import os
import re
import subprocess
import sys
import sysconfig
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

FAULT = os.environ.get("FAULT", "")


def compile_dll(path, source, *more):
    path.parent.mkdir(parents=True, exist_ok=True)
    command = ["gcc", "-std=c11", "-shared", "-s", "-o", path, "dll.c", *more]
    Path("dll.c").write_text(source)
    subprocess.run(command, check=True)


def import_library(dll, names):
    Path("imports.def").write_text("\n".join([f"LIBRARY {dll}", "EXPORTS", *sorted(set(names))]))
    subprocess.run(["dlltool", "-d", "imports.def", "-l", f"{dll}.a"], check=True)
    return f"{dll}.a"


class Build(build_ext):
    def run(self):
        module = Path(self.get_ext_fullpath("winspec._C"))
        package = module.parent
        place = {"lacks-dll": Path(), "unsearched-folder": package / "libs"}.get(FAULT, package)
        helper = place / "helper.dll"
        compile_dll(helper, "float helper_factor(void) { return 3; }")
        if FAULT == "older-dll-first":
            compile_dll(package / "old/helper.dll", "int helper_version(void) { return 1; }")
        if not FAULT:
            driver = import_library("nvcuda.dll", ["cuInit"])
            flags = package / "registered/Flags.dll"
            compile_dll(flags, "int flags(void) { return 0; }")
            source = "int cuInit(int), flags(void); int start(void) { return cuInit(flags()); }"
            compile_dll(package / "driver.dll", source, driver, flags)

        source = Path("module.c").read_text()
        compile_dll(
            module,
            source,
            "-DMS_WIN64",
            "-DLACKS_PROCEDURE" if FAULT == "lacks-procedure" else "-DWHOLE",
            "-I" + sysconfig.get_path("include"),
            helper,
            import_library("torch_cpu.dll", re.findall(r"aoti_torch_\w+", source)),
            Path(sys.base_prefix, "python312.dll"),
        )


setup(
    name="winspec",
    version="1.0",
    packages=["winspec"],
    package_data={"winspec": ["*.txt"]},
    ext_modules=[Extension("winspec._C", [])],
    cmdclass={"build_ext": Build},
)
