"""Compares the convolution with a sum over sliding windows. The kernel needs a GPU."""

import sys

import torch
from causal_conv1d import causal_conv1d_fn

if not torch.cuda.is_available():
    print("skipped: causal-conv1d has no kernel for the CPU")
    sys.exit()

torch.manual_seed(0)
WIDTH = 4
x, weight = torch.randn(2, 16, 128, device="cuda"), torch.randn(16, WIDTH, device="cuda")
windows = torch.nn.functional.pad(x, (WIDTH - 1, 0)).unfold(-1, WIDTH, 1)
expected = (windows * weight[:, None]).sum(-1)
torch.testing.assert_close(causal_conv1d_fn(x, weight), expected, rtol=1e-4, atol=1e-4)
