"""Teach a published keypoint network fur: a spot must find itself again, and no other animal's."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from functools import cache

import cv2
import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from bovid_match.features.dense import directions
from bovid_match.features.keypoints import peaks
from bovid_match.training import dense_pairs
from bovid_match.training.dense_pairs import Pair
from bovid_match.training.keypoint_net import DESCRIPTOR_LENGTH, KeypointNet
from bovid_match.training.loop import Run, fit
from bovid_match.training.optimiser import muon_and_adam
from bovid_match.training.samples import Sample, Source, reframe, relight, two_days, warp
from bovid_match.training.weather import bend, bent, weathered

SIDE = 224  # pixels; the network is convolutional, and a step costs half of one at 320
_POINTS = 384  # in each photo
_PART = 4  # photos
_TEMPERATURE = 0.06
_SAME_SPOT = 0.02  # of the side; two real photos are aligned about this well
_NEIGHBOUR = 0.045  # nearer spots overlap too much to be told apart
_SOFT_BIT = 1.5  # slope of the tanh that stands in for a sign
_REFRAMING = 1.8  # times the usual shift, zoom and tilt; this branch is given no tilted poses
_DETECTION = 0.3  # weight of the detector's loss
_TRIES = 3  # pairs of an animal's photos, before one is paired with itself
_RATE = 2e-3


def train_keypoints(
    net: KeypointNet, sources: Sequence[Source], align: Callable[[Pair], Pair | None], run: Run
) -> None:
    """`align` finds which spots correspond in two real photos."""
    teacher, aligned = deepcopy(net).eval(), cache(align)

    def draw(animal: Sequence[Sample], rng: np.random.Generator) -> Pair:
        for _ in range(_TRIES):
            first, second = two_days(animal, rng)
            if first.surface is not None:
                return first, second
            if first is not second and (pair := aligned((first, second))):
                return pair
        return dense_pairs.unchanged(first)

    def loss_at(step: int, rng: np.random.Generator) -> Tensor:
        pairs = [draw(s.herd[animal], rng) for s in sources for animal in s.choose(rng)]
        mirrors = [bool(rng.random() < 0.5)] * len(pairs)  # for all, so that look-alikes stay so
        shown = [_shown(p[k], m, rng) for k in (0, 1) for p, m in zip(pairs, mirrors, strict=True)]
        # A few photos at a time, as their maps then stay in the processor's cache.
        parts = [
            _described(net, teacher, shown[n : n + _PART]) for n in range(0, len(shown), _PART)
        ]
        cells, spots, detection = map(torch.cat, zip(*parts, strict=True))
        return _matching_loss(net, cells, spots) + _DETECTION * detection.mean()

    fit(net, muon_and_adam(net, _RATE), loss_at, run)


def _shown(
    sample: Sample, mirror: bool, rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The photo in a new pose: in grey as it was, in grey on another day, and its surface."""
    assert sample.surface is not None
    frame, bending = reframe(rng, sample.aspect, _REFRAMING, mirror), bend(rng, SIDE)
    pixels, surface = (
        bent(warp(image, frame, SIDE, fill), bending)
        for image, fill in ((sample.pixels, None), (sample.surface, np.nan))
    )
    clean, relit = (cv2.cvtColor(own, cv2.COLOR_RGB2GRAY) for own in (pixels, relight(pixels, rng)))
    return clean.astype(np.float32), weathered(relit, rng), surface


def _described(
    net: KeypointNet, teacher: KeypointNet, shown: Sequence[tuple[np.ndarray, ...]]
) -> tuple[Tensor, Tensor, Tensor]:
    """At each photo's keypoints, the network's cells and the surface. Then the detector's loss.

    The detector changes slowly, so one photo is enough for that.
    """
    clean, grey, surfaces = (torch.from_numpy(np.stack(own)) for own in zip(*shown, strict=True))
    levels = net.look(grey[:, None])
    with torch.no_grad():
        found = [peaks(own, _POINTS) for own in net.scores(levels).numpy()]
        wanted = teacher.scores(teacher.look(clean[:1, None]))
    places = torch.from_numpy(np.stack([np.resize(own, (_POINTS, 2)) for own in found]))
    return (
        _sampled(net.mixed(levels), places),
        _sampled(surfaces.permute(0, 3, 1, 2), places),
        _detection_loss(net.scores([own[:1] for own in levels]), wanted)[None],
    )


def _sampled(maps: Tensor, places: Tensor) -> Tensor:
    """(n, points, channels) from (n, channels, h, w) maps."""
    found = functional.grid_sample(maps, 2 * places[:, None] - 1, "bilinear", "border", False)
    return found[:, :, 0].transpose(1, 2)


def _detection_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    """In any light, peak where the published network does in the photo as it was taken."""
    ours, theirs = (functional.pixel_unshuffle(own[:, None], 8) for own in (scores, wanted))
    return functional.cross_entropy(ours, theirs.softmax(1)) + 0.1 * (ours - theirs).square().mean()


def _matching_loss(net: KeypointNet, cells: Tensor, spots: Tensor) -> Tensor:
    """Each keypoint of a first photo picks its spot from all the second photos' keypoints."""
    count = len(cells) // 2
    units = functional.normalize(net.describe(cells.flatten(0, 1)))
    slopes = torch.from_numpy(directions(DESCRIPTOR_LENGTH)) * _SOFT_BIT * DESCRIPTOR_LENGTH**0.5
    first, second = functional.normalize((units @ slopes).tanh()).view(2, count, _POINTS, -1)
    gaps = torch.cdist(spots[:count].nan_to_num(9), spots[count:].nan_to_num(-9))
    found, rivals = gaps.amin(2) < _SAME_SPOT, second.flatten(0, 1).T / _TEMPERATURE

    def surprises(photo: int) -> Tensor:
        odds = (first[photo, found[photo]] @ rivals).exp()
        own, gap = odds[:, photo * _POINTS :][:, :_POINTS], gaps[photo, found[photo]]
        near = (own * (gap <= _NEIGHBOUR)).sum(1)
        return ((odds.sum(1) - near).clamp(0) / (own * (gap < _SAME_SPOT)).sum(1)).log1p()

    surprise = torch.cat([surprises(photo) for photo in range(count)])
    say = found.sum(1)[found.nonzero()[:, 0]] ** -0.5  # easy pairs have many more spots in common
    return surprise @ say / say.sum()
