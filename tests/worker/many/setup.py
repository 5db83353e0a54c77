"""Kernels in several small files, compiled one at a time. HOLD makes the build wait on its way."""

import os
import time

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

KERNELS = ["a", "b", "c", "d", "e"]


def hold(compiled):
    """HOLD is "COUNT:FILE". The first build to have compiled COUNT kernels waits for FILE."""
    count, _, gate = os.environ.get("HOLD", "").partition(":")
    if count == str(compiled) and not os.path.exists(gate + ".reached"):
        open(gate + ".reached", "w").close()
        while not os.path.exists(gate):
            time.sleep(0.1)


class Build(build_ext):
    def build_extension(self, extension):
        nvcc = os.path.join(os.environ["CUDA_HOME"], "bin", "nvcc")
        os.makedirs(self.build_temp, exist_ok=True)
        for compiled, name in enumerate(KERNELS):
            hold(compiled)
            output = os.path.join(self.build_temp, f"{name}.o")
            self.spawn([nvcc, "-c", f"{name}.cu", "-Xcompiler=-fPIC", "-o", output])
            extension.extra_objects.append(output)
        super().build_extension(extension)


libraries = [os.path.join(os.environ.get("CUDA_HOME", ""), name) for name in ("lib", "lib64")]
module = Extension("many._C", ["module.c"], libraries=["cudart"], library_dirs=libraries)
module.language = "c++"
setup(
    name="many",
    version="0.1",
    packages=["many"],
    ext_modules=[module],
    cmdclass={"build_ext": Build},
)
