"""Compares causal attention with a plain softmax. The kernels need a GPU."""

import sys

import torch
from flash_attn import flash_attn_func

if not torch.cuda.is_available():
    print("skipped: flash-attn has no kernel for the CPU")
    sys.exit()

torch.manual_seed(0)
LENGTH, HEAD_SIZE = 256, 64
for dtype in (torch.float16, torch.bfloat16):
    q, k, v = torch.randn(3, 2, LENGTH, 4, HEAD_SIZE, device="cuda", dtype=dtype)
    scores = torch.einsum("bihd,bjhd->bhij", q.float(), k.float()) / HEAD_SIZE**0.5
    future = torch.ones(LENGTH, LENGTH, device="cuda", dtype=torch.bool).triu(1)
    weights = scores.masked_fill(future, -torch.inf).softmax(-1)
    expected = torch.einsum("bhij,bjhd->bihd", weights, v.float())
    found = flash_attn_func(q, k, v, causal=True).float()
    torch.testing.assert_close(found, expected, rtol=0.02, atol=0.02)
