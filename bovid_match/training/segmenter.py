"""The segmenter's network and its training. `photos/segmenter.py` reads its outputs."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bovid_match.photos.segmenter import CELLS, KINDS
from bovid_match.training.dense_net import layer
from bovid_match.training.locator import doubled
from bovid_match.training.loop import Run, best_device, fit
from bovid_match.training.optimiser import muon_and_adam

_WHOLE = len(KINDS) + 1  # logits for the whole view
_BATCH = 16
_TRUNK_RATE, _RATE = 1.5e-4, 3e-3
_MISSED_OBJECT = 2.0  # times the cost of hiding a cell of the animal, which only weakens a match


@dataclass(frozen=True, eq=False)
class Portrait:
    """An RGB view with its labels. `masks` (h, w, 2) are 1 on objects and on the background.

    `trust` (h, w, 2) says how far each label is known, and `kind` numbers one of KINDS.
    """

    pixels: np.ndarray
    masks: np.ndarray
    trust: np.ndarray
    kind: int
    is_cattle: bool


class SegmenterNet(nn.Module):
    """A small U-Net on MobileNetV2, which also sees the pixels themselves for their colours."""

    def __init__(self, trunk: nn.Sequential) -> None:
        super().__init__()
        self.early = nn.ModuleList([trunk[:2], trunk[2]]).requires_grad_(False)
        self.trunk = trunk[3:5]
        self.own = nn.ModuleDict(
            {
                "coarse": nn.Sequential(layer(96, 96, 4, 2), layer(96, 128, 1)),
                "whole": nn.Sequential(nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, _WHOLE + 64)),
                "from16": layer(96, 64, 1),
                "at16": layer(64, 48, dilation=2),
                "from8": layer(32, 48, 1),
                "at8": nn.Sequential(layer(48, 48), layer(48, 24, 1)),
                "from4": layer(24, 24, 1),
                "colours": layer(3, 24, 4, 4),
                "at4": nn.Sequential(layer(24, 24), nn.Conv2d(24, 2, 3, padding=1)),
            }
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of the kind and of cattle (n, 4), and of objects and background (n, 2, h / 4, w / 4)."""
        own, at4 = self.own, self.early[0](pixels)
        at8 = self.early[1](at4)
        at16 = self.trunk(at8)
        whole = own["whole"](own["coarse"](at16).mean((2, 3)))
        found = own["at16"](own["from16"](at16) + whole[:, _WHOLE:, None, None])
        found = own["at8"](doubled(found) + own["from8"](at8))
        found = own["at4"](doubled(found) + own["from4"](at4) + own["colours"](pixels / 64 - 2))
        return whole[:, :_WHOLE], found - 2


def train_segmenter(
    net: SegmenterNet, draw: Callable[[np.random.Generator], Portrait], run: Run
) -> None:
    device = best_device()
    net.to(device)
    gain = torch.tensor([_MISSED_OBJECT, 1], device=device)[:, None, None]

    def batch(images: list[np.ndarray]) -> Tensor:
        return torch.from_numpy(np.stack(images)).to(device, torch.float32).permute(0, 3, 1, 2)

    def cells(image: np.ndarray) -> np.ndarray:
        return cv2.resize(image, (CELLS, CELLS), interpolation=cv2.INTER_AREA)

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        portraits = [draw(rng) for _ in range(_BATCH)]
        whole, maps = net(batch([own.pixels for own in portraits]))
        # A cell that an object half covers is the object's.
        masks = (batch([cells(own.masks) for own in portraits]) * gain).clamp(0, 1)
        trust = batch([cells(own.trust) for own in portraits])
        kinds = torch.tensor([own.kind for own in portraits], device=device)
        cattle = torch.tensor([0.99 if own.is_cattle else 0.01 for own in portraits], device=device)
        return (
            0.1 * functional.cross_entropy(whole[:, :-1], kinds, label_smoothing=0.01)
            + 0.1 * functional.binary_cross_entropy_with_logits(whole[:, -1], cattle)
            + 2 * functional.binary_cross_entropy_with_logits(maps, masks, trust, pos_weight=gain)
        )

    trunk = torch.optim.AdamW(net.trunk.parameters(), _TRUNK_RATE, weight_decay=0, fused=True)
    fit(net, [trunk, *muon_and_adam(net.own, _RATE)], loss_at, run)
