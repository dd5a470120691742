"""Train an embedding network from nothing on several herds, real and synthetic."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn

from bovid_match.photos.decode import resize
from bovid_match.training.loop import Run, fit
from bovid_match.training.losses import LOSSES, contrastive_loss
from bovid_match.training.networks import EMBEDDING_LENGTH, FaceNet
from bovid_match.training.optimiser import muon_and_adam
from bovid_match.training.samples import Source, augment, two_days

_RATE = 6e-3
_SMALL_STEPS = 0.55  # share of the steps on photos 16 pixels smaller, at 0.6 of the cost
_MARGIN_STEPS = 0.15  # share of the steps, at the end, in which Li-ArcFace joins in
_MARGIN_WEIGHT = 0.02  # at scale 64, its gradient is many times the contrastive one


def pretrain(net: FaceNet, sources: Sequence[Source], run: Run) -> None:
    """A contrastive loss throughout, then Li-ArcFace as well. A mirror image is another animal.

    Li-ArcFace needs a centre for each animal. Synthetic animals are seen too seldom to have one;
    those of real animals are running means, which are ready when the margin starts.
    """
    starts = np.cumsum([0, *(0 if s.synthetic else 2 * len(s.herd) for s in sources)])
    model = nn.ModuleDict({"net": net})
    centres = torch.zeros(starts[-1], EMBEDDING_LENGTH, device=net.places.device)
    model.register_buffer("centres", centres)

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        side = net.side - 16 if step < _SMALL_STEPS * run.steps else net.side
        photos, classes = [], []
        for source, start in zip(sources, starts, strict=False):
            for animal, mirror in _choose(source, rng):
                for sample in two_days(source.herd[animal], rng):
                    photos.append(
                        resize(augment(sample, rng, net.side, bool(mirror), 1.2)[0], (side, side))
                    )
                    classes.append(-1 if source.synthetic else start + 2 * animal + mirror)
        embeddings = net(net.batch(photos))
        loss = contrastive_loss(embeddings)

        labels = torch.tensor(classes, device=centres.device)
        real, labels = embeddings[labels >= 0], labels[labels >= 0]
        if step >= (1 - _MARGIN_STEPS) * run.steps:
            loss = loss + _MARGIN_WEIGHT * LOSSES["li-arcface"](real, centres.clone(), labels)
        centres[labels] *= 0.8
        centres.index_add_(0, labels, real.detach())
        return loss

    fit(model, muon_and_adam(net, _RATE), loss_at, run)


def _choose(source: Source, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Different (animal, mirrored) identities."""
    if source.synthetic:
        twins = rng.choice(len(source.herd) // 2, source.animals // 2, replace=False)
        mirrors = rng.integers(2, size=len(twins))
        return [(2 * t + k, m) for t, m in zip(twins, mirrors, strict=True) for k in (0, 1)]
    return [divmod(i, 2) for i in rng.choice(2 * len(source.herd), source.animals, replace=False)]
