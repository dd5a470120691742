"""Train an embedding network from nothing on several herds, real and synthetic."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.optim.swa_utils import update_bn

from bovid_match.training.loop import Run, fit
from bovid_match.training.losses import LOSSES, contrastive_loss
from bovid_match.training.networks import EMBEDDING_LENGTH, FaceNet
from bovid_match.training.optimiser import muon_and_adam
from bovid_match.training.samples import COAT_SIDE, Source, augment, two_days
from bovid_match.training.weather import bend, bent

_RATE = 5e-3
_REFRAMING = 1.2  # times the usual shift, zoom and tilt
_BENT = 0.4  # share of real photos; synthetic ones turn in depth by themselves
# Up to this share of the steps, photos have this many pixels. The cost goes with their square.
_SIDES = ((0.55, 48), (0.75, 64), (0.87, 80))
_ROUND = 400  # steps, after which the synthetic animals are replaced
_REMEMBERED = 12  # batches whose embeddings serve as further wrong answers
_COAT_WEIGHT = 6.0
_MARGIN_STEPS = 0.1  # share of the steps, at the end, in which Li-ArcFace joins in
_MARGIN_WEIGHT = 0.02  # at scale 64, its gradient is many times the contrastive one
_WHITENING_BATCHES = 80
_WHITENING_FLOOR = 0.05  # of the mean variance; keeps directions of mere noise from being blown up

# The herds for a round and a side. Synthetic ones come last, so that real animals keep their class.
Herds = Callable[[int, int], Sequence[Source]]


@dataclass(frozen=True)
class _Batch:
    """Two photos of each animal, and their class. `coats` are those of the last, synthetic ones."""

    photos: list[np.ndarray]
    classes: list[int]
    coats: list[np.ndarray]


def pretrain(net: FaceNet, herds: Herds, run: Run, bfloat16: bool = False) -> None:
    """A contrastive loss throughout, then Li-ArcFace as well, and last of all whitening.

    A synthetic animal's embedding must also tell its unwrapped coat, which is the same in any pose.
    Li-ArcFace needs a centre for each animal. Synthetic animals are seen too seldom to have one;
    those of real animals are running means, which are ready when the margin starts.
    """
    herds, device = lru_cache(maxsize=1)(herds), net.places.device
    first = herds(0, _side_at(0, net))
    classes = sum(2 * len(source.herd) for source in first if not source.synthetic)
    size = _REMEMBERED, 2 * sum(source.animals for source in first)
    model = nn.ModuleDict({"net": net, "coat": nn.Linear(EMBEDDING_LENGTH, COAT_SIDE**2)}).to(
        device
    )
    centres = torch.zeros(classes, EMBEDDING_LENGTH, device=device)
    earlier = torch.zeros(*size, EMBEDDING_LENGTH, device=device)
    earlier_classes = torch.full(size, -1, device=device)
    for name, state in ("centres", centres), ("earlier", earlier), ("classes", earlier_classes):
        model.register_buffer(name, state)
    # Small photos train only the broad shape of this map, so it starts with no finer one.
    net.places.data = functional.interpolate(
        net.places.data[None, :, :3, :3], net.places.shape[1:], mode="bilinear"
    )[0]

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        side = _side_at(step / run.steps, net)
        batch = _batch(herds(step // _ROUND, side), side, _REFRAMING, rng)
        with torch.autocast(device.type, torch.bfloat16, enabled=bfloat16):
            embeddings = net(net.batch(batch.photos)).float()
        labels = torch.tensor(batch.classes, device=device)
        is_other = labels[:, None] != earlier_classes.flatten()
        loss = contrastive_loss(embeddings, earlier.flatten(0, 1).clone(), is_other)
        earlier[step % _REMEMBERED], earlier_classes[step % _REMEMBERED] = (
            embeddings.detach(),
            labels,
        )

        is_real = labels < classes
        coats = torch.from_numpy(np.stack(batch.coats)).flatten(1).to(device)
        told = model["coat"](embeddings[~is_real])
        loss = loss + _COAT_WEIGHT * functional.binary_cross_entropy_with_logits(told, coats)

        real, labels = embeddings[is_real], labels[is_real]
        if step >= (1 - _MARGIN_STEPS) * run.steps:
            loss = loss + _MARGIN_WEIGHT * LOSSES["li-arcface"](real, centres.clone(), labels)
        centres[labels] *= 0.8
        centres.index_add_(0, labels, real.detach())
        return loss

    fit(
        model,
        muon_and_adam(model, _RATE, torch.bfloat16 if bfloat16 else torch.float32),
        loss_at,
        run,
    )
    last = herds((run.steps - 1) // _ROUND, net.side)
    _whiten(net, last, min(_WHITENING_BATCHES, run.steps), np.random.default_rng(run.seed))


def _side_at(progress: float, net: FaceNet) -> int:
    return min([net.side, *(side for until, side in _SIDES if progress < until)])


@torch.no_grad()
def _whiten(
    net: FaceNet, sources: Sequence[Source], batches: int, rng: np.random.Generator
) -> None:
    """Make the last layer shrink the directions in which photos of one animal differ.

    Training crowds the embeddings into a few dozen directions; this brings the weak ones back.
    """

    def photos(reframing: float) -> Tensor:
        return net.batch(_batch(sources, net.side, reframing, rng).photos)

    layer, last = net.head[1], net.head[2]
    assert isinstance(layer, nn.Linear)
    assert isinstance(last, nn.BatchNorm1d)
    # After a short run the batch statistics lag, and whitening would magnify rounding errors.
    update_bn((photos(_REFRAMING) for _ in range(batches)), net)
    inputs: list[Tensor] = []
    with layer.register_forward_pre_hook(lambda _, given: inputs.append(given[0])):
        for _ in range(batches):
            net(photos(0.6))
    values = torch.cat(inputs)
    variances, directions = torch.linalg.eigh(torch.cov((values[::2] - values[1::2]).T))
    layer.weight.copy_((directions / (variances + _WHITENING_FLOOR * variances.mean()).sqrt()).T)
    last.reset_parameters()
    last.bias.copy_(-layer(values.mean(0)))


def _batch(
    sources: Sequence[Source], side: int, reframing: float, rng: np.random.Generator
) -> _Batch:
    """A mirror image is another animal."""
    batch, first = _Batch([], [], []), 0
    for source in sources:
        for identity in rng.choice(2 * len(source.herd), source.animals, replace=False).tolist():
            animal, mirror = divmod(identity, 2)
            for sample in two_days(source.herd[animal], rng):
                pixels, _ = augment(sample, rng, side, bool(mirror), reframing)
                if sample.coat is not None:
                    batch.coats.append(sample.coat[:, :: -1 if mirror else 1])
                elif rng.random() < _BENT:
                    pixels = bent(pixels, bend(rng, side))
                batch.photos.append(pixels)
                batch.classes.append(first + identity)
        first += 2 * len(source.herd)
    return batch
