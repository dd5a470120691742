"""The network behind the keypoint branch: EdgePoint2-E64 (Yao et al., 2025).

Its descriptors are twice as long, as 64 values fill 256 bits poorly.
"""

from pathlib import Path

import onnx
import torch
from torch import Tensor, nn
from torch.nn import functional

DESCRIPTOR_LENGTH = 128


def _conv(inputs: int, outputs: int, kernel: int = 3, groups: int = 1) -> nn.Conv2d:
    return nn.Conv2d(inputs, outputs, kernel, padding=kernel // 2, groups=groups)


def _enlarged(maps: Tensor, factor: float) -> Tensor:
    return functional.interpolate(maps, scale_factor=factor, mode="bilinear")


class _Block(nn.Module):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__()
        self.change = nn.Sequential(_conv(inputs, outputs), nn.ReLU(True), _conv(outputs, outputs))
        self.skip = nn.Identity() if inputs == outputs else _conv(inputs, outputs, 1)

    def forward(self, maps: Tensor) -> Tensor:
        return functional.relu(self.change(maps) + self.skip(maps))


class KeypointNet(nn.Module):
    """The convolutions stand in the order of the published file, so that `load` can pair them."""

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(
            nn.Conv2d(1, 16, 4, 2, 1), nn.ReLU(True), _conv(16, 16), nn.ReLU(True), _Block(16, 16)
        )
        self.middle = nn.Sequential(nn.AvgPool2d(2), _Block(16, 48))
        self.wide = nn.Sequential(nn.AvgPool2d(4), _Block(48, 64))
        self.mix = nn.Sequential(_conv(128, 128, 1), _conv(128, 128, groups=8), nn.ReLU(True))
        self.project = nn.Linear(128, DESCRIPTOR_LENGTH)
        self.narrow = nn.ModuleList([_conv(channels, 16, 1) for channels in (16, 48, 64)])
        self.detect = nn.Sequential(
            _conv(16, 16),
            nn.ReLU(True),
            _conv(16, 16),
            nn.ReLU(True),
            _conv(16, 4),
            nn.PixelShuffle(2),
        )
        self.centre = nn.BatchNorm1d(DESCRIPTOR_LENGTH, affine=False)

    def load(self, published: Path) -> None:
        graph = onnx.load(published).graph
        stored = {own.name: onnx.numpy_helper.to_array(own) for own in graph.initializer}
        theirs = [node.input[1:] for node in graph.node if node.op_type == "Conv"]
        ours = [m for m in self.modules() if isinstance(m, nn.Conv2d) or m is self.project]
        for layer, names in zip(ours, theirs, strict=True):
            for parameter, name in zip(layer.parameters(), names, strict=True):
                values = torch.tensor(stored[name])
                parameter.data[: len(values)] = values.reshape(-1, *parameter.shape[1:])

    def forward(self, grey: Tensor) -> tuple[Tensor, Tensor]:
        """Map (n, 1, h, w) grey levels 0..255 to descriptors and the detector's scores.

        Those are (n, h / 4, w / 4, length) and (n, h, w).
        """
        levels = self.look(grey)
        cells = self.mixed(levels).permute(0, 2, 3, 1)
        descriptors = self.describe(cells.flatten(0, 2)).view(*cells.shape[:3], -1)
        return descriptors, self.scores(levels)

    def look(self, grey: Tensor) -> list[Tensor]:
        """Maps at a half, a quarter, an eighth and a 32nd of the size."""
        even = functional.instance_norm(grey / 255)
        fine = self.fine(even.to(memory_format=torch.channels_last))
        quarter = functional.avg_pool2d(fine, 2)
        middle = self.middle(quarter)
        return [fine, quarter, middle, self.wide(middle)]

    def mixed(self, levels: list[Tensor]) -> Tensor:
        _, quarter, middle, wide = levels
        mixed: Tensor = self.mix(torch.cat([quarter, _enlarged(middle, 2), _enlarged(wide, 8)], 1))
        return mixed

    def describe(self, cells: Tensor) -> Tensor:
        descriptors: Tensor = self.centre(self.project(cells))
        return descriptors

    def scores(self, levels: list[Tensor]) -> Tensor:
        fine, middle, wide = (
            narrow(levels[n]) for narrow, n in zip(self.narrow, (0, 2, 3), strict=True)
        )
        scores: Tensor = self.detect(fine + _enlarged(middle, 4) + _enlarged(wide, 16))
        return scores[:, 0]
