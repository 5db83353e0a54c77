import ctypes
import os
import shutil
from pathlib import Path

import torch
import winspec

assert torch.ops.winspec.scale(torch.tensor([1.0, 2.0])).tolist() == [3.0, 6.0]

package = Path(winspec.__file__).parent
assert ctypes.CDLL(str(package / "driver.dll")).start() == 34, "the stub's answer"
assert (package / "größe 大.txt").read_text() == (package / "linked.txt").read_text() == "kept"
assert not shutil.which("nvcc") and "CUDA_PATH" not in os.environ
