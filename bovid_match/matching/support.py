"""Tell a patch of hair that has moved as one from matches that only fall near the right place.

Two faces of one breed have their eyes and nostrils in about the same places, so one affine map
explains many matches between them. Only on one animal do neighbouring matches also miss that map
by the same amount.
"""

import numpy as np

from bovid_match.matching.affine import Alignment
from bovid_match.matching.jit import frozen, kernel

REACH = 4.0  # cells, within which two matches are neighbours
SLACK = 0.4  # cells; a keypoint is placed about this well
STRETCH = 0.1  # of their distance, by which skin may give beyond the affine map


def support(points: np.ndarray, gallery_points: np.ndarray, found: Alignment) -> np.ndarray:
    """For each inlier (m, n), how many neighbouring inliers miss the map as it does; otherwise 0.

    Two that lie d apart agree if their misses differ by under sqrt(slack^2 + (stretch x d)^2).
    """
    counts = np.zeros(found.inlier.shape, np.int32)
    points, targets = frozen(points, np.float32), frozen(gallery_points, np.float32)
    _count(points, targets, found.affine, found.index, found.inlier, counts)
    return counts


@kernel
def _count(
    points: np.ndarray,
    targets: np.ndarray,
    affine: np.ndarray,
    index: np.ndarray,
    inlier: np.ndarray,
    counts: np.ndarray,
) -> None:
    matches = np.empty((4, len(points)), np.float32)  # rows: x, y, and the miss along each
    sources = np.empty(len(points), np.int64)
    for g in range(len(targets)):
        n = 0
        for row in range(len(points)):
            if inlier[g, row]:
                x, y = points[row, 0], points[row, 1]
                for axis in range(2):
                    mapped = affine[g, axis, 0] * x + affine[g, axis, 1] * y + affine[g, axis, 2]
                    matches[2 + axis, n] = targets[g, index[g, row], axis] - mapped
                matches[0, n], matches[1, n], sources[n] = x, y, row
                n += 1
        for i in range(n):
            agreeing = -1  # it agrees with itself
            for j in range(n):
                apart = _squared(matches, 0, i, j)
                allowed = np.float32(SLACK**2) + np.float32(STRETCH**2) * apart
                is_near = apart < np.float32(REACH**2)
                agreeing += int(is_near & (_squared(matches, 2, i, j) < allowed))
            counts[g, sources[i]] = agreeing


@kernel
def _squared(matches: np.ndarray, row: int, i: int, j: int) -> float:
    """The squared distance between two columns, in this row and the next."""
    x, y = matches[row, i] - matches[row, j], matches[row + 1, i] - matches[row + 1, j]
    squared: float = x * x + y * y
    return squared
