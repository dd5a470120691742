"""Train the judge on the pairs that dense matching finds hardest to tell apart."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bovid_match.features.base import Features, stacked
from bovid_match.features.dense import GRID
from bovid_match.features.thumbnail import SIDE
from bovid_match.photos.decode import resize
from bovid_match.search.overlay import align_features, overlay, warp_between
from bovid_match.training.judge_net import JudgeNet
from bovid_match.training.loop import Run, fit
from bovid_match.training.optimiser import muon_and_adam
from bovid_match.training.samples import Sample, Source, reframe, relight, two_days, warp

_RATE = 4e-3
_OWN_PHOTOS = 3  # the best of these is the true pair, as the best gallery photo would be
_RIVAL_PHOTOS = 10  # the best of these is the false pair
_REDRAWN = 0.2  # share of false pairs that are a true pair with the outline redrawn
_USES = 3  # how often an aligned pair is shown, on average, each time in another light


@dataclass(frozen=True, eq=False)
class _Picture:
    pixels: np.ndarray
    features: Features


@dataclass(frozen=True, eq=False)
class _Pair:
    query: np.ndarray
    other: np.ndarray
    warp: np.ndarray


def train_judge(
    sources: Sequence[Source], describe: Callable[[np.ndarray], Features], run: Run
) -> JudgeNet:
    """`describe` gives the dense features of a grey thumbnail."""

    @cache
    def picture(sample: Sample, mirror: bool) -> _Picture:
        pixels = resize(sample.pixels[:, :: -1 if mirror else 1], (SIDE, SIDE))
        return _Picture(pixels, describe(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)))

    @cache
    def example(source_number: int, number: int) -> tuple[_Pair, _Pair]:
        """One query with its own animal, and with a rival: a mirror image, a twin or any other."""
        source, rng = (
            sources[source_number],
            np.random.default_rng([run.seed, source_number, number]),
        )
        animal = int(rng.integers(len(source.herd)))
        own = source.herd[animal]
        query = own[int(rng.integers(len(own)))]
        mates = [two_days(own, rng, query)[1] for _ in range(_OWN_PHOTOS)]
        kind = rng.random()
        if kind < (0.15 if source.synthetic else 0.25):
            rivals = [picture(mate, True) for mate in mates]
        elif source.synthetic:
            rivals = [picture(sample, False) for sample in source.herd[animal ^ 1]]
        else:
            others = (animal + rng.integers(1, len(source.herd), _RIVAL_PHOTOS)) % len(source.herd)
            rivals = [picture(two_days(source.herd[a], rng)[0], kind < 0.5) for a in others]
        true = _best(picture(query, False), [picture(mate, False) for mate in mates])
        return true, _redrawn(true, rng) if rng.random() < _REDRAWN else _best(
            picture(query, False), rivals
        )

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        examples = [
            example(s, number)
            for s, source in enumerate(sources)
            for number in rng.integers(1 + source.animals * run.steps // _USES, size=source.animals)
        ]
        overlays = np.stack([_shown(pair, rng) for pairs in examples for pair in pairs])
        odds, say = net.votes(torch.from_numpy(overlays))
        same = torch.tensor([1.0, 0.0]).repeat(len(examples))
        places = functional.binary_cross_entropy_with_logits(
            odds, same[:, None].expand_as(odds), reduction="none"
        )
        voice = say.detach() + 0.1
        whole = functional.binary_cross_entropy_with_logits(net.pool(odds, say), 0.01 + 0.98 * same)
        return whole + (places * voice).sum() / voice.sum()

    torch.manual_seed(run.seed)
    net = JudgeNet()
    fit(net, muon_and_adam(net, _RATE), loss_at, run)
    return net


def _best(query: _Picture, others: Sequence[_Picture]) -> _Pair:
    found = align_features(query.features, stacked([other.features for other in others]))
    row = int((found.inlier @ query.features.weights).argmax())
    return _Pair(
        query.pixels,
        others[row].pixels,
        warp_between(query.features, others[row].features.points, found, row)[0],
    )


def _redrawn(pair: _Pair, rng: np.random.Generator) -> _Pair:
    """A ripple of about two pixels makes an animal's twin, in a real photo."""
    ripple = rng.normal(0, rng.uniform(0.4, 0.7), (rng.integers(12, 22),) * 2 + (2,)).astype(
        np.float32
    )
    return _Pair(
        pair.query,
        pair.other,
        pair.warp + cv2.resize(ripple, (GRID, GRID), interpolation=cv2.INTER_CUBIC),
    )


def _shown(pair: _Pair, rng: np.random.Generator) -> np.ndarray:
    """Each photo in a light of its own; then both in one new frame."""
    greys = [
        cv2.cvtColor(relight(pixels, rng) if rng.random() < 0.4 else pixels, cv2.COLOR_RGB2GRAY)
        for pixels in (pair.query, pair.other)
    ]
    layers = overlay(greys[0], greys[1], pair.warp)
    frame = reframe(rng, 1, 0.8, rng.random() < 0.5) * [[1], [-1 if rng.random() < 0.25 else 1]]
    return np.stack(
        [
            warp(image, frame, len(image), fill)
            for image, fill in zip(layers, (None, None, 0), strict=True)
        ]
    )
