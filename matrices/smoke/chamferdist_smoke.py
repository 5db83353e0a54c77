"""Checks the distance on the CPU, and on the GPU if the worker has one."""

import torch
from chamferdist import ChamferDistance

for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
    source = torch.zeros(1, 4, 3, device=device)
    target = torch.ones(1, 5, 3, device=device)
    assert ChamferDistance()(source, target).item() == 4 * 3, device
