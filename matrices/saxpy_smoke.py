"""Checks the operator's numbers on the CPU, and on the GPU if the worker has one."""

import torch
import yard_saxpy

assert torch.__version__.startswith(yard_saxpy.built_for())

for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
    x = torch.arange(1000, dtype=torch.float32, device=device)
    y = torch.ones_like(x)
    assert torch.equal(yard_saxpy.saxpy(2.0, x, y), 2 * x + y), device
    print(f"saxpy is right on {device}")
