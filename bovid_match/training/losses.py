"""The sheep paper's margin losses (its equations 4 and 5), and a contrastive loss to warm up."""

import math
from dataclasses import dataclass

import torch
from torch import Tensor
from torch.nn import functional

_EDGE = 1e-7  # keeps a cosine off ±1, where the slope of arccos is infinite
_TEMPERATURE = 0.08


@dataclass(frozen=True)
class MarginLoss:
    """Softmax over `scale` · (f(m1 · θ + m2) - m3) for the true animal and `scale` · f(θ) for others.

    f is the cosine or, if `linear`, the straight line from 1 at θ = 0 to -1 at θ = π.
    """

    m1: float = 1.0
    m2: float = 0.0
    m3: float = 0.0
    linear: bool = False
    scale: float = 64.0

    def __call__(self, embeddings: Tensor, centres: Tensor, labels: Tensor) -> Tensor:
        """The mean loss of (n, d) embeddings, given a (classes, d) centre for each animal."""
        cosines = functional.normalize(embeddings) @ functional.normalize(centres).T
        angles = cosines.clamp(-1 + _EDGE, 1 - _EDGE).acos()
        true = functional.one_hot(labels, len(centres)).bool()
        angles = torch.where(true, self.m1 * angles + self.m2, angles)
        logits = 1 - 2 * angles / math.pi if self.linear else angles.cos()
        return functional.cross_entropy(self.scale * (logits - self.m3 * true), labels)


# The margins are the best ones of the paper's Table 6.
LOSSES = {
    "li-arcface": MarginLoss(m2=0.45, linear=True),
    "arcface": MarginLoss(m2=0.5),
    "cosface": MarginLoss(m3=0.4),
    "sphereface": MarginLoss(m1=1.35),
}


def contrastive_loss(embeddings: Tensor) -> Tensor:
    """Rows 2i and 2i + 1 show one animal, and must choose each other out of the whole batch."""
    unit = functional.normalize(embeddings)
    rows = torch.arange(len(unit), device=unit.device)
    logits = (unit @ unit.T / _TEMPERATURE).masked_fill(rows[:, None] == rows, -math.inf)
    return functional.cross_entropy(logits, rows ^ 1)
