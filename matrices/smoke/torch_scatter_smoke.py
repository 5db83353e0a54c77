"""Checks two reductions on the CPU, and on the GPU if the worker has one."""

import torch
from torch_scatter import scatter_max, segment_csr

for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
    values = torch.tensor([3.0, 7.0, 1.0, 5.0, 2.0], device=device)
    largest, places = scatter_max(values, torch.tensor([0, 1, 1, 0, 2], device=device))
    assert (largest.tolist(), places.tolist()) == ([5, 7, 2], [3, 1, 4]), device
    assert segment_csr(values, torch.tensor([0, 2, 5], device=device)).tolist() == [10, 8], device
