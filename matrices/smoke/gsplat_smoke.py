"""Renders one Gaussian, and compares it with its formula. The kernels need a GPU."""

import sys

import torch
from gsplat import rasterization

if not torch.cuda.is_available():
    print("skipped: gsplat has no kernel for the CPU")
    sys.exit()

torch.set_default_device("cuda")
SIZE, FOCAL, DEPTH, SCALE, OPACITY, BLUR = 32, 32.0, 4.0, 1.0, 0.8, 0.3
color = torch.tensor([1.0, 0.5, 0.25])
image, _, _ = rasterization(
    means=torch.tensor([[0.0, 0.0, DEPTH]]),
    quats=torch.tensor([[1.0, 0.0, 0.0, 0.0]]),
    scales=torch.full((1, 3), SCALE),
    opacities=torch.tensor([OPACITY]),
    colors=color[None],
    viewmats=torch.eye(4)[None],
    Ks=torch.tensor([[[FOCAL, 0, SIZE / 2], [0, FOCAL, SIZE / 2], [0, 0, 1]]]),
    width=SIZE,
    height=SIZE,
    eps2d=BLUR,
)
squares = (torch.arange(SIZE) + 0.5 - SIZE / 2) ** 2
variance = (FOCAL * SCALE / DEPTH) ** 2 + BLUR
alpha = OPACITY * torch.exp(-(squares[:, None] + squares) / (2 * variance))
torch.testing.assert_close(image[0], alpha[..., None] * color, rtol=0, atol=1e-3)
