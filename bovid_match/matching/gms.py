"""Grid-based motion statistics (Bian et al., CVPR 2017): true matches have neighbours that agree."""

import math

import numpy as np
from numpy.typing import ArrayLike

from bovid_match.matching.jit import checked_matches, kernel

_GRID = 20  # cells along each side of the first image
_OTHER_GRIDS = (20, 10, 14, 28, 40)  # for the second image: scales 1, 1/2, 1/√2, √2 and 2
_SUPPORT = 6.0  # a cell pair needs this many times the root of the mean matches per cell
# The eight neighbours, clockwise, so that turning a neighbourhood is a shift along these.
_RING_X = (-1, 0, 1, 1, 1, 0, -1, -1)
_RING_Y = (-1, -1, -1, 0, 1, 1, 1, 0)


def gms(
    points_a: ArrayLike,
    points_b: ArrayLike,
    size_a: tuple[float, float],
    size_b: tuple[float, float],
    rotation: bool = False,
    scale: bool = False,
) -> np.ndarray:
    """Return a boolean mask of the matches that have nine-cell support.

    Row i of `points_a` is matched to row i of `points_b`; both are (n, 2) x, y in pixels, in images
    of (width, height) `size_a` and `size_b`. `rotation` also tries 8 turns and `scale` 5 scales,
    and the hypothesis with most inliers wins. A match with a point that is NaN or outside
    0 <= x < width, 0 <= y < height is never an inlier and supports no other.
    """
    a, b = checked_matches(points_a, points_b)
    sizes = np.array([size_a, size_b], np.float32)
    if sizes.shape != (2, 2) or not (np.isfinite(sizes) & (sizes > 0)).all():
        raise ValueError(f"sizes must be positive (width, height), not {size_a} and {size_b}")
    return _gms(a, b, sizes, 8 if rotation else 1, len(_OTHER_GRIDS) if scale else 1)


@kernel
def _gms(a: np.ndarray, b: np.ndarray, sizes: np.ndarray, turns: int, scales: int) -> np.ndarray:
    left = np.empty((4, len(a)), np.int16)
    for shift in range(4):
        _find_cells(a, sizes[0], _GRID, 0.5 * (shift % 2), 0.5 * (shift // 2), left[shift])
    right = np.empty(len(a), np.int16)
    mask, most = np.zeros(len(a), np.bool_), 0
    for scale in range(scales):
        grid = _OTHER_GRIDS[scale]
        _find_cells(b, sizes[1], grid, 0.0, 0.0, right)
        votes = np.zeros((_GRID * _GRID, grid * grid), np.int32)
        inlier_turns = np.zeros(len(a), np.uint8)
        for shift in range(4):
            _mark_inliers(left[shift], right, grid, turns, votes, inlier_turns)
        for turn in range(turns):
            inliers = 0
            for i in range(len(a)):
                inliers += (inlier_turns[i] >> turn) & 1
            if inliers > most:
                most = inliers
                for i in range(len(a)):
                    mask[i] = (inlier_turns[i] >> turn) & 1
    return mask


@kernel
def _find_cells(
    points: np.ndarray, size: np.ndarray, grid: int, shift_x: float, shift_y: float, out: np.ndarray
) -> None:
    """Each point's cell, or -1. The arithmetic is float32 so that borders fall as OpenCV's do."""
    width, height, cells = size[0], size[1], np.float32(grid)
    for i in range(len(points)):
        x, y = points[i, 0] / width * cells, points[i, 1] / height * cells
        inside = (x >= 0) & (y >= 0) & (x + shift_x < grid) & (y + shift_y < grid)
        out[i] = np.int32(x + shift_x) + grid * np.int32(y + shift_y) if inside else -1


@kernel
def _mark_inliers(
    left: np.ndarray, right: np.ndarray, grid: int, turns: int, votes: np.ndarray, out: np.ndarray
) -> None:
    """Set one bit in `out` for each turn under which a match is supported. Leaves `votes` zero."""
    leaving = np.zeros(len(votes), np.int64)
    # Votes in the high bits and the negated cell in the low: the maximum prefers the lowest cell.
    favourite = np.zeros(len(votes), np.int64)
    for i in range(len(left)):
        if left[i] >= 0 and right[i] >= 0:
            a, b = np.uint16(left[i]), np.uint16(right[i])
            votes[a, b] += 1
            leaving[a] += 1
            favourite[a] = max(favourite[a], (np.int64(votes[a, b]) << 16) - right[i])

    supported = np.zeros(len(votes), np.uint8)
    for cell in range(len(votes)):
        favourite[cell] = partner = -favourite[cell] & 0xFFFF
        for turn in range(turns if leaving[cell] else 0):
            support, matches, pairs = votes[cell, partner], leaving[cell], 1
            for k in range(8):
                ax, ay = cell % _GRID + _RING_X[k], cell // _GRID + _RING_Y[k]
                bx = partner % grid + _RING_X[(k - turn) % 8]
                by = partner // grid + _RING_Y[(k - turn) % 8]
                if 0 <= ax < _GRID and 0 <= ay < _GRID and 0 <= bx < grid and 0 <= by < grid:
                    support += votes[ax + _GRID * ay, bx + grid * by]
                    matches += leaving[ax + _GRID * ay]
                    pairs += 1
            if support >= _SUPPORT * math.sqrt(matches / pairs):
                supported[cell] |= 1 << turn

    for i in range(len(left)):
        if left[i] >= 0 and right[i] >= 0:
            a, b = np.uint16(left[i]), np.uint16(right[i])
            votes[a, b] = 0
            out[i] |= supported[a] * (favourite[a] == b)
