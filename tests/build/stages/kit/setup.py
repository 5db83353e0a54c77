"""An extension that compiles in a moment, and has the traits that TRAITS lists."""

import importlib.util
import os
from importlib import metadata
from pathlib import Path

from setuptools import Extension, setup

traits = os.environ.get("TRAITS", "").split()
torch = Path(importlib.util.find_spec("torch").origin).parent
abi3 = "ABI3" in traits
Path("kit/built.py").write_text(
    f"torch = {metadata.version('torch')!r}\n"
    f"size = {os.environ.get('SIZE')!r}\n"
    f"jobs = {os.environ['MAX_JOBS']}\n"
)
extension = Extension(
    "kit._C",
    ["module.cpp"],
    define_macros=[(trait, None) for trait in traits] + [("Py_LIMITED_API", "0x03090000")] * abi3,
    include_dirs=[str(torch / "include"), str(torch / "include/torch/csrc/api/include")],
    library_dirs=[str(torch / "lib"), *filter(None, [os.environ.get("OUTSIDE")])],
    libraries=["torch_cpu", *["outside"] * ("OUTSIDE" in traits)],
    py_limited_api=abi3,
)
setup(
    name="kit",
    version="1.0",
    packages=["kit"],
    ext_modules=[extension],
    options={"bdist_wheel": {"py_limited_api": "cp39"}} if abi3 else {},
)
