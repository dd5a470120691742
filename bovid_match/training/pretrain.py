"""Train an embedding network from nothing on several herds, real and synthetic."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from bovid_match.photos.decode import resize
from bovid_match.training.loop import Run, fit
from bovid_match.training.losses import LOSSES, contrastive_loss
from bovid_match.training.networks import EMBEDDING_LENGTH, FaceNet
from bovid_match.training.optimiser import muon_and_adam
from bovid_match.training.samples import Source, augment, two_days

_RATE = 6e-3
_REFRAMING = 1.2  # times the usual shift, zoom and tilt
_SMALL_STEPS = 0.55  # share of the steps on photos 16 pixels smaller, at 0.6 of the cost
_MARGIN_STEPS = 0.15  # share of the steps, at the end, in which Li-ArcFace joins in
_MARGIN_WEIGHT = 0.02  # at scale 64, its gradient is many times the contrastive one
_WHITENING_BATCHES = 50
_WHITENING_FLOOR = 0.05  # of the mean variance; keeps directions of mere noise from being blown up


def pretrain(net: FaceNet, sources: Sequence[Source], run: Run) -> None:
    """A contrastive loss throughout, then Li-ArcFace as well, and last of all whitening.

    Li-ArcFace needs a centre for each animal. Synthetic animals are seen too seldom to have one;
    those of real animals are running means, which are ready when the margin starts.
    """
    classes = sum(2 * len(source.herd) for source in sources if not source.synthetic)
    model = nn.ModuleDict({"net": net})
    centres = torch.zeros(classes, EMBEDDING_LENGTH, device=net.places.device)
    model.register_buffer("centres", centres)

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        side = net.side - 16 if step < _SMALL_STEPS * run.steps else net.side
        photos, numbers = _batch(sources, net.side, _REFRAMING, rng)
        embeddings = net(net.batch([resize(photo, (side, side)) for photo in photos]))
        loss = contrastive_loss(embeddings)

        labels = torch.tensor(numbers, device=centres.device)
        real, labels = embeddings[labels >= 0], labels[labels >= 0]
        if step >= (1 - _MARGIN_STEPS) * run.steps:
            loss = loss + _MARGIN_WEIGHT * LOSSES["li-arcface"](real, centres.clone(), labels)
        centres[labels] *= 0.8
        centres.index_add_(0, labels, real.detach())
        return loss

    fit(model, muon_and_adam(net, _RATE), loss_at, run)
    _whiten(net, sources, min(_WHITENING_BATCHES, run.steps), np.random.default_rng(run.seed))


@torch.no_grad()
def _whiten(
    net: FaceNet, sources: Sequence[Source], batches: int, rng: np.random.Generator
) -> None:
    """Make the last layer shrink the directions in which photos of one animal differ.

    A short run crowds the embeddings into about 30 directions; this brings the weak ones back.
    """
    layer, last = net.head[1], net.head[2]
    assert isinstance(layer, nn.Linear)
    assert isinstance(last, nn.BatchNorm1d)
    # After a short run the batch statistics lag, and whitening would magnify rounding errors.
    update_bn(
        (net.batch(_batch(sources, net.side, _REFRAMING, rng)[0]) for _ in range(batches)), net
    )
    inputs: list[Tensor] = []
    with layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0])):
        for _ in range(batches):
            net(net.batch(_batch(sources, net.side, 0.6, rng)[0]))
    values = torch.cat(inputs)
    variances, directions = torch.linalg.eigh(torch.cov((values[::2] - values[1::2]).T))
    layer.weight.copy_((directions / (variances + _WHITENING_FLOOR * variances.mean()).sqrt()).T)
    last.reset_parameters()
    last.bias.copy_(-layer(values.mean(0)))


def _batch(
    sources: Sequence[Source], side: int, reframing: float, rng: np.random.Generator
) -> tuple[list[np.ndarray], list[int]]:
    """Two photos of each animal, with its class or -1. A mirror image is another animal."""
    photos, classes, first = [], [], 0
    for source in sources:
        for animal, mirror in _choose(source, rng):
            for sample in two_days(source.herd[animal], rng):
                photos.append(augment(sample, rng, side, bool(mirror), reframing)[0])
                classes.append(-1 if source.synthetic else first + 2 * animal + mirror)
        first += 0 if source.synthetic else 2 * len(source.herd)
    return photos, classes


def _choose(source: Source, rng: np.random.Generator) -> list[tuple[int, int]]:
    """Different (animal, mirrored) identities."""
    if source.synthetic:
        twins = source.choose(rng)
        return list(zip(twins, rng.integers(2, size=len(twins) // 2).repeat(2), strict=True))
    return [divmod(i, 2) for i in rng.choice(2 * len(source.herd), source.animals, replace=False)]
