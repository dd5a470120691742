"""Train the dense network: one spot on one animal is a class, and every other spot is not it."""

from collections.abc import Sequence
from functools import cache, lru_cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bovid_match.features.base import Features
from bovid_match.features.dense import GRID, to_features
from bovid_match.features.thumbnail import SIDE
from bovid_match.photos.decode import resize
from bovid_match.training import dense_pairs
from bovid_match.training.dense_net import DenseNet
from bovid_match.training.dense_pairs import Pair
from bovid_match.training.loop import Run, fit
from bovid_match.training.optimiser import muon_and_adam
from bovid_match.training.samples import Herd, Sample, Source, augment, two_days, warp

_PROBES = 400  # cells tried in each photo; about half turn out to be visible in its partner
_TEMPERATURE = 0.07
_SAME_SPOT = 0.018  # of the surface's side: just over half the diagonal of a cell
_NEIGHBOUR = 0.04  # nearer spots overlap too much to be told apart
_RATE = 5e-3
_WARM_UP = 0.1  # share of the steps on synthetic pairs and photos paired with themselves
_REALIGN = 450  # steps between searches for corresponding spots in real pairs


def train_dense(sources: Sequence[Source], run: Run) -> DenseNet:
    torch.manual_seed(run.seed)
    net = DenseNet()
    warm_up = int(_WARM_UP * run.steps)

    @lru_cache(maxsize=1)
    def mined(round_number: int) -> list[list[list[Pair]]]:
        rng = np.random.default_rng([run.seed, round_number])
        return [_mine(net, s.herd, s.animals * min(run.steps, _REALIGN) // 2, rng) for s in sources]

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        pairs = []
        for number, source in enumerate(sources):
            pool = mined((step - warm_up) // _REALIGN)[number] if step >= warm_up else []
            if len(pool) >= source.animals:
                animals = rng.choice(len(pool), source.animals, replace=False)
                pairs += [pool[a][rng.integers(len(pool[a]))] for a in animals]
            else:
                animals = rng.choice(len(source.herd), source.animals, replace=False)
                drawn = [two_days(source.herd[a], rng) for a in animals]
                pairs += (
                    drawn
                    if source.synthetic
                    else [dense_pairs.unchanged(first) for first, _ in drawn]
                )
        return _loss(net, pairs, rng)

    fit(net, muon_and_adam(net, _RATE), loss_at, run)
    return net


def _mine(net: DenseNet, herd: Herd, count: int, rng: np.random.Generator) -> list[list[Pair]]:
    """About `count` pairs with known surfaces, grouped by animal."""

    @cache
    def features(sample: Sample) -> Features:
        grey = cv2.cvtColor(resize(sample.pixels, (SIDE, SIDE)), cv2.COLOR_RGB2GRAY)
        descriptors, weights = net(torch.from_numpy(grey).float()[None, None])
        return to_features(descriptors[0].numpy(), weights[0].numpy(), GRID**2)

    def mapped(pair: Pair) -> Pair | None:
        return (
            pair if pair[0].surface is not None else dense_pairs.aligned(pair, *map(features, pair))
        )

    net.eval()
    with torch.no_grad():
        each = range(1 + count // len(herd))
        found = [
            list(filter(None, (mapped(two_days(animal, rng)) for _ in each))) for animal in herd
        ]
    net.train()
    return list(filter(None, found))


def _loss(net: DenseNet, pairs: Sequence[Pair], rng: np.random.Generator) -> Tensor:
    """Contrast each spot with all the others in the batch; a weight learns how often that works."""
    grey, surfaces = _augmented(pairs, rng)
    trunk, count = net.look(grey), len(pairs)
    photos = torch.arange(count)[:, None].expand(count, _PROBES)

    with torch.no_grad():  # flat cells are easy to find and teach little, so probe edges more often
        edges = functional.avg_pool2d(net.edges(grey[:count]).mean(1), 2).flatten(1)
        cells = torch.multinomial(edges**2 + 0.02, _PROBES)
        spots = surfaces[photos, cells].nan_to_num(9)
        gap, partners = torch.cdist(spots, surfaces[count:].nan_to_num(-9)).min(2)
        seen = gap < _SAME_SPOT
        apart = spots[seen] + photos[seen][:, None] * 2  # keeps different photos' spots far apart
        overlap = (torch.cdist(apart, apart) < _NEIGHBOUR).fill_diagonal_(False)

    first, second = net.describe(
        trunk,
        torch.cat([photos[seen], photos[seen] + count]),
        torch.cat([cells[seen], partners[seen]]),
    ).chunk(2)
    odds = (first @ (second.T / _TEMPERATURE)).exp() * ~overlap
    surprise = (odds.sum(0) * odds.sum(1)).log() / 2 - (first * second).sum(1) / _TEMPERATURE

    usefulness = torch.zeros(seen.shape).masked_scatter(seen, (-surprise.detach() / 2).exp())
    logits = net.weigh(trunk[:count].detach())[photos, cells]
    return surprise.mean() + functional.binary_cross_entropy_with_logits(logits, usefulness)


def _augmented(pairs: Sequence[Pair], rng: np.random.Generator) -> tuple[Tensor, Tensor]:
    """All first photos and then all second ones. A mirrored pair is simply another animal."""
    mirrors = rng.random(len(pairs)) < 0.5
    greys, surfaces = [], []
    for samples in zip(*pairs, strict=True):
        for sample, mirror in zip(samples, mirrors, strict=True):
            pixels, frame = augment(sample, rng, SIDE, mirror)
            greys.append(cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY)[None])
            assert sample.surface is not None
            surfaces.append(warp(sample.surface, frame, GRID, np.nan).reshape(-1, 2))
    return torch.from_numpy(np.stack(greys)).float(), torch.from_numpy(np.stack(surfaces))
