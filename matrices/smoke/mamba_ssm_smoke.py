"""Compares the selective scan with its recurrence, step by step. The kernel needs a GPU."""

import sys

import torch
from mamba_ssm import selective_scan_fn

if not torch.cuda.is_available():
    print("skipped: mamba-ssm has no kernel for the CPU")
    sys.exit()

torch.manual_seed(0)
torch.set_default_device("cuda")
BATCH, CHANNELS, STATES, LENGTH = 2, 8, 4, 64
u, step = torch.randn(BATCH, CHANNELS, LENGTH), torch.rand(BATCH, CHANNELS, LENGTH)
a = -torch.rand(CHANNELS, STATES)
b, c = torch.randn(2, BATCH, STATES, LENGTH)

state, outputs = torch.zeros(BATCH, CHANNELS, STATES), []
for t in range(LENGTH):
    dt = step[:, :, t, None]
    state = (dt * a).exp() * state + dt * b[:, None, :, t] * u[:, :, t, None]
    outputs.append((state * c[:, None, :, t]).sum(-1))
found = selective_scan_fn(u, step, a, b, c)
torch.testing.assert_close(found, torch.stack(outputs, -1), rtol=1e-3, atol=1e-3)
