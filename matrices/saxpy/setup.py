"""Builds the GPU kernel whenever torch is a CUDA build, with or without a GPU in the builder."""

import torch
from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

if torch.version.cuda:
    extension = CUDAExtension(
        "yard_saxpy._C",
        ["csrc/saxpy.cpp", "csrc/kernel.cu"],
        define_macros=[("WITH_CUDA", None)],
    )
else:
    extension = CppExtension("yard_saxpy._C", ["csrc/saxpy.cpp"])

setup(ext_modules=[extension], cmdclass={"build_ext": BuildExtension})
