"""The head locator's network and its training. `photos/locator.py` reads its outputs."""

from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from bovid_match.photos.locator import SIDE
from bovid_match.training.dense_net import layer
from bovid_match.training.loop import Run, best_device, fit
from bovid_match.training.optimiser import muon_and_adam

_GRID = SIDE // 8
_WIDTH = 64
_BATCH = 24
_TRUNK_RATE, _RATE = 1.5e-4, 3e-3  # a slow trunk keeps what ImageNet taught it of goats and walls
_CENTRES = (np.indices((_GRID, _GRID), np.float32)[::-1] + 0.5) / _GRID


@dataclass(frozen=True, eq=False)
class Scene:
    """An RGB picture of SIDE pixels with its labels. Boxes are in shares of the side.

    `heads` is (n, 2, 4): the face box, then the box with ears and horns, which is NaN if unknown.
    `mask` is 1 on a head and NaN where unknown. `kind` holds the probabilities of no animal, a
    close-up and a scene, and `turn` those of the quarter turns to the left that make it upright.
    """

    pixels: np.ndarray
    mask: np.ndarray
    heads: np.ndarray
    kind: np.ndarray
    turn: np.ndarray


class LocatorNet(nn.Module):
    """A feature pyramid on MobileNetV2. Each cell scores itself as a face's centre and boxes it."""

    def __init__(self, trunk: nn.Sequential) -> None:
        super().__init__()
        self.early = trunk[:3].requires_grad_(False)
        self.trunk = nn.ModuleList([trunk[3:5], trunk[5]])
        self.own = nn.ModuleDict(
            {
                "coarse": layer(160, 256, 1),
                "whole": nn.Sequential(nn.Linear(256, 128), nn.ReLU(), nn.Linear(128, 7 + _WIDTH)),
                "from32": nn.Sequential(layer(256, _WIDTH, 1), layer(_WIDTH, _WIDTH)),
                "from16": layer(96, _WIDTH, 1),
                "at16": layer(_WIDTH, _WIDTH),
                "from8": layer(32, _WIDTH, 1),
                "at8": nn.Sequential(layer(_WIDTH, 48), layer(48, 48, dilation=2)),
                "cells": nn.Conv2d(48, 10, 1),
            }
        )

    def forward(self, pixels: Tensor) -> tuple[Tensor, Tensor]:
        """Logits of kind and turn (n, 7), and maps (n, 10, h, w).

        The maps are the logits of centre and mask, then the distances to the left, top, right and
        bottom of the face and of the head, in shares of the side.
        """
        own, fine = self.own, self.early(pixels)
        middle = self.trunk[0](fine)
        coarse = own["coarse"](self.trunk[1](middle))
        whole = own["whole"](coarse.mean((2, 3)))
        found = own["from32"](coarse) + whole[:, 7:, None, None]
        found = own["at16"](doubled(found) + own["from16"](middle))
        cells = own["cells"](own["at8"](doubled(found) + own["from8"](fine))).float()
        maps = [cells[:, :1] - 4, cells[:, 1:2], (cells[:, 2:] - 1.5).exp()]
        return whole[:, :7].float(), torch.cat(maps, 1)


def doubled(maps: Tensor) -> Tensor:
    return functional.interpolate(maps, scale_factor=2.0, mode="bilinear")


def train_locator(net: LocatorNet, draw: Callable[[np.random.Generator], Scene], run: Run) -> None:
    device = best_device()
    net.to(device)

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        scenes = [draw(rng) for _ in range(_BATCH)]
        pixels, kind, turn, mask, heat, sides, say = (
            torch.from_numpy(np.stack(part)).to(device, torch.float32)
            for part in zip(
                *((s.pixels, s.kind, s.turn, *_targets(s)) for s in scenes), strict=True
            )
        )
        whole, maps = net(pixels.permute(0, 3, 1, 2))
        surprise = functional.binary_cross_entropy_with_logits
        # The quality focal loss (Li et al., 2020).
        centres = surprise(maps[:, 0], heat, reduction="none") * (maps[:, 0].sigmoid() - heat) ** 2
        known = ~mask.isnan()
        return (
            functional.cross_entropy(whole[:, :3], kind, label_smoothing=0.01)
            + functional.cross_entropy(whole[:, 3:], turn, label_smoothing=0.01)
            + centres.sum() / _BATCH / 2
            + 3 * surprise(maps[:, 1][known], mask[known])
            + 3 * _box_loss(maps[:, 2:6], sides[:, :4], say)
            + 2 * _box_loss(maps[:, 6:], sides[:, 4:], say)
        )

    trunk = torch.optim.AdamW(net.trunk.parameters(), _TRUNK_RATE, weight_decay=0, fused=True)
    fit(net, [trunk, *muon_and_adam(net.own, _RATE)], loss_at, run)


def _targets(scene: Scene) -> tuple[np.ndarray, ...]:
    """For each cell: the mask, how central it is, its eight distances, and its say in the boxes."""
    heat, say = np.zeros((2, _GRID, _GRID), np.float32)
    sides = np.full((8, _GRID, _GRID), np.nan, np.float32)
    for boxes in scene.heads[..., None, None]:
        low, high = boxes[0, :2], boxes[0, 2:]
        spread = np.maximum((high - low) / 7, 0.6 / _GRID)
        own = np.exp(-(((_CENTRES - (low + high) / 2) / spread) ** 2).sum(axis=0) / 2)
        own /= own.max()
        nearest = (own > heat) & (own > 0.2)
        reach = np.concatenate([_CENTRES - boxes[:, :2], boxes[:, 2:] - _CENTRES], axis=1)
        sides[:, nearest] = np.maximum(reach.reshape(sides.shape)[:, nearest], 0.004)
        say[nearest], heat = own[nearest] / own.sum(), np.maximum(heat, own)
    mask = cv2.resize(scene.mask, (_GRID, _GRID), interpolation=cv2.INTER_AREA)
    return mask.clip(0, 1), heat, sides, say


def _box_loss(found: Tensor, true: Tensor, say: Tensor) -> Tensor:
    """One less the intersection over union."""
    known = ~true[:, 0].isnan()
    found, true = found.permute(0, 2, 3, 1)[known], true.permute(0, 2, 3, 1)[known]
    shared, first, second = (
        (sides[:, :2] + sides[:, 2:]).prod(1) for sides in (found.minimum(true), found, true)
    )
    return ((1 - shared / (first + second - shared)) * say[known]).sum() / (say[known].sum() + 1)
