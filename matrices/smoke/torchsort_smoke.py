"""Checks that a soft rank is nearly a hard one, on the CPU and on the GPU if there is one."""

import torch
from torchsort import soft_rank

for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
    values = torch.tensor([[8.0, 0.0, 5.0, 3.0]], device=device)
    ranks = soft_rank(values, regularization_strength=0.01)
    torch.testing.assert_close(ranks.cpu(), torch.tensor([[4.0, 1, 3, 2]]), rtol=0, atol=1e-3)
