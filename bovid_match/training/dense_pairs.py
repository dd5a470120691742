"""Find which spots correspond in two real photos of one animal, so that they can teach the network.

The network as trained so far proposes matches. A smooth warp through those that agree then also
labels the spots between them, where the network still fails.
"""

from dataclasses import replace

import numpy as np

from bovid_match.features.base import Features, stacked
from bovid_match.features.dense import GRID
from bovid_match.search.overlay import align_features, warp_between
from bovid_match.training.samples import Sample

Pair = tuple[Sample, Sample]

_SMOOTHING = 2.0  # cells
_LEAST_DENSITY = 0.16  # inliers per cell; two different animals seldom reach it
_LEAST_COVER = 0.08  # share of the photo; pairs with less are mostly wrongly aligned
_CELL_CENTRES = np.dstack(np.meshgrid(*[(np.arange(GRID, dtype=np.float32) + 0.5) / GRID] * 2))


def unchanged(sample: Sample) -> Pair:
    """A photo paired with itself, for the first steps, before the network can align anything."""
    mapped = replace(sample, surface=_CELL_CENTRES)
    return mapped, mapped


def aligned(pair: Pair, first: Features, second: Features) -> Pair | None:
    """The pair with surfaces in the second photo's frame, or None if too little of it aligns."""
    found = align_features(first, stacked([second]))
    landed, density = warp_between(first, second.points, found, smoothing=_SMOOTHING)
    trusted = density > _LEAST_DENSITY
    if trusted.mean() < _LEAST_COVER:
        return None
    surface = np.where(trusted[..., None], (landed + 0.5) / GRID, np.nan).astype(np.float32)
    return replace(pair[0], surface=surface), replace(pair[1], surface=_CELL_CENTRES)
