"""An extension that uses the parts of glibc and libstdc++ which have changed the most."""

import os

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

multiarch = os.uname().machine + "-linux-gnu"
extension = CUDAExtension(
    "kit",
    ["module.cpp", "kernel.cu"],
    # Packages do name the system's folders, and so does Debian's Python.
    include_dirs=["/usr/include"],
    library_dirs=[f"/usr/lib/{multiarch}"],
    libraries=["z", "m", "pthread"],
    extra_compile_args={"cxx": ["-fopenmp", "-O0"], "nvcc": []},
    extra_link_args=["-fopenmp"],
)
setup(name="kit", version="1.0", ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
