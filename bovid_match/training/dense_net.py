"""The network behind the dense branch: a descriptor and a weight for every 4 x 4 pixel cell."""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

DESCRIPTOR_LENGTH = 128
_DIRECTIONS = 8


def layer(
    inputs: int, outputs: int, kernel: int = 3, stride: int = 1, dilation: int = 1
) -> nn.Sequential:
    padding = dilation * (kernel - stride) // 2
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, padding, dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class Edges(nn.Module):
    """Fixed first layer, after SIFT: root edge strength in 8 directions, at half resolution."""

    filters: Tensor

    def __init__(self) -> None:
        super().__init__()
        across = torch.outer(torch.tensor([1.0, 3, 3, 1]), torch.tensor([-1.0, -2, 2, 1])) / 24
        angles = [2 * math.pi * k / _DIRECTIONS for k in range(_DIRECTIONS)]
        filters = [math.cos(angle) * across + math.sin(angle) * across.T for angle in angles]
        self.register_buffer("filters", torch.stack(filters)[:, None])

    def forward(self, grey: Tensor) -> Tensor:
        edges = functional.conv2d(
            functional.pad(grey, (1, 1, 1, 1), "replicate"), self.filters, stride=2
        ).relu()
        strength = edges.mean(1, keepdim=True)
        nearby = functional.avg_pool2d(strength, 9, 1, 4, count_include_pad=False)
        return (
            edges / (nearby + 0.5 * strength.mean((2, 3), keepdim=True) + 0.1) + 0.04
        ).sqrt() - 0.2


class DenseNet(nn.Module):
    """Each descriptor sees 42 pixels, a quarter of the face.

    With a wider view, training settles for the rough shape of a blaze, which look-alikes share.
    """

    def __init__(self) -> None:
        super().__init__()
        self.edges = Edges()
        self.trunk = nn.Sequential(layer(_DIRECTIONS, 48, 4, 2), layer(48, 48), layer(48, 48))
        self.project = nn.Conv2d(48, DESCRIPTOR_LENGTH, 3, padding=2, dilation=2, bias=False)
        self.centre = nn.BatchNorm2d(DESCRIPTOR_LENGTH, affine=False)
        self.weigh = nn.Sequential(
            layer(48, 24, 2, 2),
            layer(24, 24),
            layer(24, 24, dilation=2),
            layer(24, 24, dilation=3),
            nn.Conv2d(24, 1, 1),
            nn.Upsample(scale_factor=2.0, mode="bilinear"),
            nn.Flatten(),
        )

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        """Map (n, 1, h, w) grey levels 0..255 to (n, cells, length) and weights (n, cells) in 0..1."""
        trunk = self.look(grey)
        descriptors = self.centre(self.project(trunk)).flatten(2).transpose(1, 2)
        return descriptors, self.weigh(trunk).sigmoid()

    def look(self, grey: Tensor) -> Tensor:
        trunk: Tensor = self.trunk(self.edges(grey).contiguous(memory_format=torch.channels_last))
        return trunk

    def describe(self, trunk: Tensor, photos: Tensor, cells: Tensor) -> Tensor:
        """Unit descriptors of chosen cells alone, which halves the cost of a training step."""
        side = trunk.shape[3]
        padded, wide = functional.pad(trunk.permute(0, 2, 3, 1), (0, 0, 2, 2, 2, 2)), side + 4
        corners = (photos * wide + cells // side) * wide + cells % side
        taps = torch.tensor([row * wide + column for row in (0, 2, 4) for column in (0, 2, 4)])
        patches = padded.flatten(0, 2).index_select(0, (corners[:, None] + taps).flatten())
        kernel = self.project.weight.permute(0, 2, 3, 1).flatten(1)
        projected = patches.view(len(cells), -1) @ kernel.T
        return functional.normalize(self.centre(projected[..., None, None]).flatten(1))
