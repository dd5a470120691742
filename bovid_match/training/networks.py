"""SheepFaceNet (Li et al., 2024, Table 2) and its baseline, MobileFaceNet (Chen et al., 2018)."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

PAPER_SIDE = 112
EMBEDDING_LENGTH = 512
_FLAT = 12.0  # grey levels; haze and night are evened out, but not a contrast below this
_SQUEEZE = 4  # the paper gives none; this and the length above reproduce its 1.36 M parameters

# Each row is a number of blocks, then their inner channels, output channels and stride.
_STAGES = (
    (1, 128, 64, 2),
    (4, 128, 64, 1),
    (1, 256, 128, 2),
    (6, 256, 128, 1),
    (1, 512, 128, 2),
    (2, 256, 128, 1),
)

Activation = Callable[[int], nn.Module]


def _swish(channels: int) -> nn.Module:
    return nn.SiLU()


def _unit(
    inputs: int,
    outputs: int,
    kernel: int,
    stride: int,
    activation: Activation,
    depthwise: bool = False,
) -> nn.Sequential:
    groups = inputs if depthwise else 1
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, kernel // 2, groups=groups, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), activation(outputs))


class UnevenConv(nn.Module):
    """A 1 x 1 convolution in two groups, of a quarter and three quarters of the channels.

    With `swap`, the two halves of the output then change places. Both steps are folded into one
    sparse matrix, since a processor multiplies the zeros faster than it splits and joins maps.
    """

    def __init__(self, inputs: int, outputs: int, swap: bool) -> None:
        super().__init__()
        self.small = nn.Conv2d(inputs // 4, outputs // 4, 1, bias=False)
        self.large = nn.Conv2d(3 * inputs // 4, 3 * outputs // 4, 1, bias=False)
        self.swap = swap

    def matrix(self) -> Tensor:
        small = functional.pad(self.small.weight, (0, 0, 0, 0, 0, self.large.in_channels))
        large = functional.pad(self.large.weight, (0, 0, 0, 0, self.small.in_channels, 0))
        outputs, inputs = 4 * self.small.out_channels, 4 * self.small.in_channels
        groups = torch.cat([small, large])
        swapped = groups.roll(outputs // 2, 0) if self.swap else groups
        return swapped.reshape(outputs, inputs, 1, 1)  # tells the ONNX exporter its shape

    def forward(self, maps: Tensor) -> Tensor:
        return functional.conv2d(maps, self.matrix())


class SqueezeExcite(nn.Module):
    def __init__(self, channels: int) -> None:
        super().__init__()
        narrow = channels // _SQUEEZE
        self.gate = nn.Sequential(
            nn.AdaptiveAvgPool2d(1),
            nn.Conv2d(channels, narrow, 1),
            nn.SiLU(),
            nn.Conv2d(narrow, channels, 1),
            nn.Sigmoid(),
        )

    def forward(self, maps: Tensor) -> Tensor:
        gate: Tensor = self.gate(maps)
        return maps * gate


class Residual(nn.Module):
    """A block that starts as the identity, which lets a short run train a deep network."""

    def __init__(self, block: nn.Sequential) -> None:
        super().__init__()
        self.block = block
        *_, last = (m for m in block.modules() if isinstance(m, nn.BatchNorm2d))
        nn.init.zeros_(last.weight)

    def forward(self, maps: Tensor) -> Tensor:
        change: Tensor = self.block(maps)
        return maps + change


def _seesaw(inputs: int, inner: int, outputs: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        UnevenConv(inputs, inner, swap=True),
        nn.BatchNorm2d(inner),
        nn.SiLU(),
        _unit(inner, inner, 3, stride, _swish, depthwise=True),
        SqueezeExcite(inner),
        UnevenConv(inner, outputs, swap=False),
        nn.BatchNorm2d(outputs),
    )


def _bottleneck(inputs: int, inner: int, outputs: int, stride: int) -> nn.Sequential:
    return nn.Sequential(
        _unit(inputs, inner, 1, 1, nn.PReLU),
        _unit(inner, inner, 3, stride, nn.PReLU, depthwise=True),
        _unit(inner, outputs, 1, 1, nn.Identity),
    )


class FaceNet(nn.Module):
    """Maps (n, 3, side, side) RGB levels 0..255 to (n, 512) embeddings, not yet of unit length.

    The two networks share their stages and differ in block and activation. `side` is a multiple
    of 16; it changes only the size of the global depthwise convolution.
    """

    def __init__(self, name: str = "sheepfacenet", side: int = PAPER_SIDE) -> None:
        super().__init__()
        block, activation = NETWORKS[name]
        self.name, self.side = name, side
        layers: list[nn.Module] = [
            _unit(3, 64, 3, 2, activation),
            _unit(64, 64, 3, 1, activation, depthwise=True),
        ]
        channels = 64
        for count, inner, outputs, stride in _STAGES:
            for _ in range(count):
                made = block(channels, inner, outputs, stride)
                layers.append(Residual(made) if stride == 1 else made)
                channels = outputs
        self.trunk = nn.Sequential(*layers, _unit(channels, 512, 1, 1, activation))
        # The global depthwise convolution: one weight for each channel at each place of the map.
        self.places = nn.Parameter(1 + 0.5 * torch.randn(512, side // 16, side // 16))
        self.head = nn.Sequential(
            nn.BatchNorm1d(512),
            nn.Linear(512, EMBEDDING_LENGTH, bias=False),
            nn.BatchNorm1d(EMBEDDING_LENGTH),
        )

    def forward(self, pixels: Tensor) -> Tensor:
        """In training, smaller photos work too, which makes the first steps cheap."""
        centred = pixels - pixels.mean((1, 2, 3), keepdim=True)
        contrast = (centred.square().mean((1, 2, 3), keepdim=True) + _FLAT**2).sqrt()
        maps = self.trunk(centred / contrast)
        places: Tensor = self.places
        if self.training and pixels.shape[3] != self.side:
            places = functional.interpolate(places[None], maps.shape[2:], mode="bilinear")[0]
        embeddings: Tensor = self.head((maps * places).mean((2, 3)))
        return embeddings

    def batch(self, photos: Sequence[np.ndarray]) -> Tensor:
        """Stack uint8 RGB photos as an input on this network's device."""
        return torch.from_numpy(np.stack(photos)).to(self.places.device).permute(0, 3, 1, 2).float()


NETWORKS: dict[str, tuple[Callable[[int, int, int, int], nn.Sequential], Activation]] = {
    "sheepfacenet": (_seesaw, _swish),
    "mobilefacenet": (_bottleneck, nn.PReLU),
}
