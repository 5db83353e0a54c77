"""a * x + y as a torch operator."""

import torch

from ._C import built_for  # Loading _C also registers the operator.

__all__ = ["built_for", "saxpy"]


def saxpy(a: float, x: torch.Tensor, y: torch.Tensor) -> torch.Tensor:
    """Returns a * x + y for two float32 tensors of one shape on one device."""
    return torch.ops.yard_saxpy.saxpy(a, x, y)
