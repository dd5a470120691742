"""Learned keypoints on hair and skin, at twice the detail of the dense grid."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.features.base import Features
from bovid_match.features.dense import GRID, to_bits
from bovid_match.photos.decode import Photo, resize
from bovid_match.runtime import Network

SIDE = 320  # pixels
KEPT = 768  # four blocks of the Hamming kernel
_COVERED = 0.01  # opacity from which a place gives no keypoint
_WINDOW = np.ones((5, 5), np.uint8)
_RIM = 3  # pixels; peaks there come from the padding


@dataclass(frozen=True)
class Keypoints:
    """Points are in cells of the dense grid, strongest first.

    Every photo has equally many, so that they stack: a photo with fewer repeats them, with no weight.
    """

    kind = Features

    network: Network

    @property
    def key(self) -> str:
        return f"keypoints/{SIDE}/{KEPT}/{self.network.digest}"

    def extract(self, photo: Photo) -> Features:
        grey = resize(photo.grey, (SIDE, SIDE)).astype(np.float32)
        [descriptors], [scores] = self.network.run(grey[None, None])
        if photo.covered is not None:
            scores = np.where(resize(photo.covered, (SIDE, SIDE)) < _COVERED, scores, -np.inf)
        places = np.resize(found := peaks(scores, KEPT), (KEPT, 2))
        return Features(
            (places * GRID - 0.5).astype(np.float16),
            to_bits(_sampled(descriptors, places)),
            (np.arange(KEPT) < len(found)).astype(np.uint8),
        )


def peaks(scores: np.ndarray, most: int) -> np.ndarray:
    """(n, 2) x, y of the highest local maxima, in shares of the sides."""
    inner = scores[_RIM:-_RIM, _RIM:-_RIM]
    rows, columns = np.nonzero((inner >= cv2.dilate(inner, _WINDOW)) & np.isfinite(inner))
    best = np.argsort(-inner[rows, columns], kind="stable")[:most]
    return ((np.column_stack([columns, rows])[best] + _RIM + 0.5) / len(scores)).astype(np.float32)


def _sampled(maps: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Bilinear samples (n, channels) of (side, side, channels) maps."""
    cells = (places * len(maps) - 0.5).clip(0, len(maps) - 1.001)
    (x, y), (across, down) = cells.astype(int).T, (cells % 1).T[..., None]
    upper, lower = (maps[row, x] * (1 - across) + maps[row, x + 1] * across for row in (y, y + 1))
    return np.asarray(upper * (1 - down) + lower * down)
