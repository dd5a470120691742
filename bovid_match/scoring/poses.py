"""A view at several tilts, and how well each lines up with enrolled photos."""

from collections.abc import Sequence

import cv2
import numpy as np

from bovid_match.features import Features
from bovid_match.matching.affine import Alignment
from bovid_match.photos.decode import Photo, fitted
from bovid_match.photos.framing import View
from bovid_match.scoring.overlay import align_features

TILTS = (0, -28, 28)  # degrees; the descriptors themselves hold to about 15 either way
_TILT_HANDICAP = np.array([[1.0], [0.9], [0.9]])  # most heads are upright
_GLANCE_CELLS = 192  # the query's weightiest cells, one block of the Hamming kernel
_TILTED_SIDE = 480  # pixels; a tilted pose only serves networks with smaller inputs
_SIMILARITY = np.maximum(np.cos(np.pi * np.arange(257) / 256), 0) ** 2  # of a Hamming distance


def posed(view: View, degrees: float) -> Photo:
    if not degrees:
        return view
    if (key := f"tilt/{degrees}") not in view.memo:
        pixels = fitted(view.pixels, min(max(view.pixels.shape), _TILTED_SIDE))
        view.memo[key] = Photo(view.name, tilted(pixels, degrees), view.size)
    return view.memo[key]


def tilted(pixels: np.ndarray, degrees: float) -> np.ndarray:
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)


def best_poses(grids: Sequence[Features], stack: Features) -> tuple[np.ndarray, np.ndarray]:
    """For each photo, the number of the pose whose dense features suit it, and a first strength."""
    by_tilt = np.array([glance(grid.at(slice(_GLANCE_CELLS)), stack) for grid in grids])
    return (by_tilt * _TILT_HANDICAP[: len(grids)]).argmax(axis=0), by_tilt.max(axis=0)


def glance(query: Features, stack: Features) -> np.ndarray:
    return strength(query, align_features(query, stack))


def strength(query: Features, found: Alignment) -> np.ndarray:
    """For each photo, the share of the query's weight that lies in inliers, less their difference."""
    agreeing = (found.inlier * _SIMILARITY[found.distance] * query.weights).sum(axis=1)
    return np.asarray(agreeing / (query.weights.sum() + 1e-9))
