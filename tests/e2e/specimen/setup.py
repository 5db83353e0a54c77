"""A CUDA extension that compiles in seconds, and goes wrong in the way that FAULT names."""

import os
import subprocess
import sys

from setuptools import setup
from torch.utils.cpp_extension import BuildExtension, CppExtension, CUDAExtension

fault = os.environ.get("FAULT", "NONE")
if gate := os.environ.get("GATE"):
    # Waits for a file, in a session of its own as a compile server would be.
    print("waiting at the gate", flush=True)
    wait = "import os, sys, time\nwhile not os.path.exists(sys.argv[1]): time.sleep(0.1)"
    subprocess.run([sys.executable, "-c", wait, gate], start_new_session=True, check=True)

kind = CppExtension if fault == "NO_GPU_CODE" else CUDAExtension
sources = ["module.cpp"] + ([] if fault == "NO_GPU_CODE" else ["kernel/kernel.cu"])
setup(
    name="specimen",
    version="0.3",
    packages=["specimen"],
    python_requires=">=3.9",
    ext_modules=[kind("specimen._C", sources, define_macros=[(f"FAULT_{fault}", None)])],
    cmdclass={"build_ext": BuildExtension},
)
