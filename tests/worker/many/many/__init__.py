import torch  # noqa: F401 (it loads the CUDA runtime)

from . import _C

assert _C.digits == 54321, "each object must be its own file's"
