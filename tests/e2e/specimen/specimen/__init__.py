import torch

from ._C import registers

if registers:
    _library = torch.library.Library("specimen", "DEF")
    _library.define("twice(Tensor x) -> Tensor")
    _library.impl("twice", lambda x: 2 * x, "CPU")
