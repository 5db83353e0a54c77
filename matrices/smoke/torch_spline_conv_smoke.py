"""Checks a linear spline on the CPU, and on the GPU if the worker has one."""

import torch
from torch_spline_conv import spline_basis, spline_weighting

for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
    # Of five knots from 0 to 1, this is a quarter of the way from the second to the third.
    point, knots = torch.tensor([[0.3125]], device=device), torch.tensor([5], device=device)
    is_open = torch.ones(1, dtype=torch.uint8, device=device)
    basis, places = spline_basis(point, knots, is_open, 1)
    assert (basis.tolist(), places.tolist()) == ([[0.75, 0.25]], [[1, 2]]), device

    weights = torch.tensor([0.0, 4.0, 8.0, 0.0, 0.0], device=device).view(5, 1, 1)
    found = spline_weighting(torch.ones(1, 1, device=device), weights, basis, places)
    assert found.item() == 5, device
