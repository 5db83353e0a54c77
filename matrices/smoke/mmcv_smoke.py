"""Checks two operators on the CPU, and on the GPU if the worker has one."""

import torch
from mmcv.ops import deform_conv2d, nms

torch.manual_seed(0)
for device in ["cpu", "cuda"] if torch.cuda.is_available() else ["cpu"]:
    boxes = torch.tensor([[0, 0, 10, 10], [1, 1, 10, 10], [20, 20, 30, 30.0]], device=device)
    _, kept = nms(boxes, torch.tensor([0.8, 0.9, 0.7], device=device), iou_threshold=0.5)
    assert kept.tolist() == [1, 2], device

    # With no offsets, a deformable convolution is a plain one.
    image, weight = torch.randn(1, 2, 8, 8), torch.randn(4, 2, 3, 3)
    offsets = torch.zeros(1, 2 * 3 * 3, 6, 6, device=device)
    found = deform_conv2d(image.to(device), offsets, weight.to(device)).cpu()
    torch.testing.assert_close(found, torch.conv2d(image, weight), rtol=1e-4, atol=1e-4)
