"""Upright descriptors on a grid, from a small network that also says which cells matter."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from bovid_match.features.base import Features, extracted
from bovid_match.features.thumbnail import SIDE, THUMBNAILS
from bovid_match.photos.decode import Photo, resize
from bovid_match.runtime import Network

CELL = 4  # pixels
GRID = SIDE // CELL
KEPT_CELLS = 768  # the weightiest half; the rest is mostly background and plain hair


@dataclass(frozen=True)
class Dense:
    """Points are in cells, weightiest first."""

    kind = Features

    network: Network

    @property
    def key(self) -> str:
        return f"dense/{SIDE}/{KEPT_CELLS}/half/{self.network.digest}"

    def extract(self, photo: Photo) -> Features:
        return self.describe(extracted(THUMBNAILS, photo).grey, photo.covered)

    def describe(self, thumbnail: np.ndarray, covered: np.ndarray | None = None) -> Features:
        descriptors, weights = self.network.run(thumbnail[None, None].astype(np.float32))
        if covered is not None:
            weights = weights * (1 - resize(covered, (GRID, GRID)).ravel())
        return to_features(descriptors[0], weights[0], KEPT_CELLS)


def to_features(descriptors: np.ndarray, weights: np.ndarray, kept: int) -> Features:
    """Keep the weightiest cells."""
    cells = np.argsort(-weights, kind="stable")[:kept]
    points = np.column_stack([cells % GRID, cells // GRID]).astype(np.uint8)
    return Features(points, to_bits(descriptors[cells]), weights[cells].astype(np.float16))


def to_bits(descriptors: np.ndarray) -> np.ndarray:
    """The signs of (n, length) descriptors along 256 directions, as (n, 32). 8 must divide n."""
    # In small blocks: one large product wakes BLAS's threads, which then spin on every other core.
    blocks = descriptors.reshape(-1, 8, descriptors.shape[1])
    signs = blocks @ directions(descriptors.shape[1]) > 0
    return np.packbits(signs.reshape(len(descriptors), -1), axis=1)


@cache
def directions(length: int) -> np.ndarray:
    rng = np.random.default_rng(0)
    return np.hstack(
        [np.linalg.qr(rng.normal(size=(length, length)))[0] for _ in range(256 // length)]
    ).astype("f4")
