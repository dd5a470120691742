"""The interface that all feature back ends share."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

import cv2
import numpy as np

from bovid_match.photos.decode import Photo, resize

FRAME = (640, 480)  # the cattle paper stretches every photo to this (width, height)
KEYPOINTS = 10_000  # where the paper's accuracy stops rising (its Figure 6)


@dataclass(frozen=True, eq=False)
class Features:
    """One row for each place in a photo: `points` (n, 2) x, y and `descriptors` (n, length).

    `weights` (n,) says how much each row tells about identity, for back ends that know.
    """

    points: np.ndarray
    descriptors: np.ndarray
    weights: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))

    @property
    def arrays(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self.points, self.descriptors, self.weights

    def at(self, rows: slice | np.ndarray) -> "Features":
        return Features(self.points[rows], self.descriptors[rows], self.weights[rows])


class Extractor(Protocol):
    @property
    def key(self) -> str:
        """Names the back end and all that changes its output; the index stores features under it."""

    def extract(self, photo: Photo) -> Features: ...


def extracted(extractor: Extractor, photo: Photo) -> Features:
    """Extract once for each photo, however many branches ask."""
    if extractor.key not in photo.memo:
        photo.memo[extractor.key] = extractor.extract(photo)
    return photo.memo[extractor.key]


def framed(photo: Photo) -> np.ndarray:
    return resize(photo.grey, FRAME)


def from_opencv(
    keypoints: Sequence[cv2.KeyPoint], descriptors: np.ndarray | None, length: int
) -> Features:
    """OpenCV gives None for the descriptors of a blank picture."""
    if descriptors is None:
        return Features(np.empty((0, 2), np.float32), np.empty((0, length), np.uint8))
    return Features(
        np.asarray(cv2.KeyPoint.convert(keypoints)), descriptors.astype(np.uint8, copy=False)
    )
