"""Align two photos by their dense features, and lay one over the other."""

import cv2
import numpy as np

from bovid_match.features.base import Features
from bovid_match.features.dense import GRID
from bovid_match.matching.affine import Alignment, align, smooth_warp

SIDE = 128  # pixels; the width of a barn camera's face, which is all the detail there is
# Cells. It follows a turned head, but cannot bend one animal's outline into another's.
_SMOOTHING = 3.0
_SIMILARITY = np.maximum(np.cos(np.pi * np.arange(257) / 256), 0) ** 2  # by Hamming distance


def align_features(query: Features, gallery: Features) -> Alignment:
    """`gallery` is a stack of photos' dense features."""
    return align(
        query.points, query.descriptors, query.weights, gallery.points, gallery.descriptors
    )


def strength(query: Features, found: Alignment, shares: np.ndarray | float = 1.0) -> np.ndarray:
    """For each photo: sum(weight x similarity x share) over the query's inliers / sum(weight)."""
    agreeing = (
        found.inlier * _SIMILARITY[found.distance] * query.weights.astype(float) * shares
    ).sum(axis=1)
    return np.asarray(agreeing / (query.weights.sum(dtype=float) + 1e-9))


def warp_between(
    query: Features,
    points: np.ndarray,
    found: Alignment,
    row: int = 0,
    smoothing: float = _SMOOTHING,
) -> tuple[np.ndarray, np.ndarray]:
    """`smooth_warp` for the photo with these `points`, which is `row` of the alignment."""
    inlier = found.inlier[row]
    targets = points[found.index[row, inlier]]
    return smooth_warp(query.points[inlier], targets, found.affine[row], GRID, smoothing)


def overlay(query: np.ndarray, other: np.ndarray, warp: np.ndarray) -> np.ndarray:
    """Float (3, SIDE, SIDE): the query, the other thumbnail in its pose, and 1 where that reaches."""
    shrink = GRID / SIDE
    to_cells = np.array([[shrink, 0, shrink / 2 + 0.5], [0, shrink, shrink / 2 + 0.5]])
    extended = np.pad(warp, ((1, 1), (1, 1), (0, 0)), "reflect", reflect_type="odd")
    cells = cv2.warpAffine(
        extended, to_cells, (SIDE, SIDE), flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    )
    x, y = cv2.split((cells + 0.5) * (len(other) / GRID) - 0.5)
    posed = cv2.remap(other, x, y, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)
    reached = (np.minimum(x, y) > -1) & (np.maximum(x, y) < len(other))
    return np.stack([cv2.resize(query, (SIDE, SIDE)), posed, reached], dtype=np.float32)
