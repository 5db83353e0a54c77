"""Checks two searches on the CPU, and on the GPU if the worker has one."""

import torch
from torch_cluster import fps, knn

torch.manual_seed(0)
for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
    points, queries = torch.rand(100, 3, device=device), torch.rand(10, 3, device=device)
    _, nearest = knn(points, queries, k=1)
    assert torch.equal(nearest, (queries[:, None] - points).norm(dim=-1).argmin(1)), device

    line = torch.tensor([[0.0], [1.0], [9.0], [4.0]], device=device)
    assert fps(line, ratio=0.75, random_start=False).tolist() == [0, 2, 3], device
