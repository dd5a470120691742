"""A depthwise convolution of stride 2 that a processor can train in bfloat16.

PyTorch's own gradient for it has no vector code there, and takes a third of a training step.
"""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.grad import conv2d_weight


class StridedDepthwise(nn.Conv2d):
    def __init__(self, channels: int) -> None:
        super().__init__(channels, channels, 3, stride=2, padding=1, groups=channels, bias=False)

    def forward(self, maps: Tensor) -> Tensor:
        if maps.is_cpu and maps.dtype == torch.bfloat16:
            return _Convolution.apply(maps, self.weight.to(maps.dtype))  # type: ignore[no-untyped-call]
        return super().forward(maps)


class _Convolution(torch.autograd.Function):
    """The input's gradient is a convolution of stride 1 over the output's, with zeros between."""

    @staticmethod
    def forward(context: Any, maps: Tensor, weight: Tensor) -> Tensor:
        context.save_for_backward(maps, weight)
        return functional.conv2d(maps, weight, stride=2, padding=1, groups=len(weight))

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, Tensor]:
        maps, weight = context.saved_tensors
        spread = torch.zeros_like(maps)
        spread[:, :, ::2, ::2] = gradient
        return (
            functional.conv2d(spread, weight.flip(2, 3), padding=1, groups=len(weight)),
            conv2d_weight(maps, weight.shape, gradient, 2, 1, groups=len(weight)),
        )
