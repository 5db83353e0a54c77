"""The package that `wheelyard-worker check` builds."""

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CUDAExtension

setup(
    name="wheelyard-check",
    version="1",
    ext_modules=[CUDAExtension("wheelyard_check", ["kernel.cu"])],
    cmdclass={"build_ext": BuildExtension},
)
