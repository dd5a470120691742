"""Match upright descriptors against many photos at once, keeping what one affine map explains.

OpenCV's affine RANSAC can neither weigh matches nor refuse a mirror image, hence our own.
Positions are in cells of the dense grid.
"""

from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match import threads
from bovid_match.matching.hamming import nearest_in_each
from bovid_match.matching.jit import checked_descriptors, frozen, kernel

_TRIALS = 100  # RANSAC samples for each pair of photos
_TOLERANCE = 2.0  # cells; a turned head is not quite an affine image of itself
_AREA_CHANGE = 4.0  # the largest factor by which a pose or a crop is taken to change an area
_SQUEEZE = 0.25  # the least that a side can shrink to; this also rules out mirror images
_UNRELATED = 100  # bits; a match this far apart has no say in the fit
_DRAWS = frozen(np.random.default_rng(0).random((_TRIALS, 3)), np.float32)


@dataclass(frozen=True, eq=False)
class Alignment:
    """One query of n descriptors against m photos.

    `affine` (m, 2, 3) maps query points into each photo. `index` and `distance` (m, n) give each
    query descriptor's nearest neighbour there. `inlier` (m, n) is true where that match fits the
    map, and no other query descriptor is nearer to the same neighbour.
    """

    affine: np.ndarray
    index: np.ndarray
    distance: np.ndarray
    inlier: np.ndarray


def align(
    points: np.ndarray,
    descriptors: np.ndarray,
    weights: np.ndarray,
    gallery_points: np.ndarray,
    gallery_descriptors: np.ndarray,
) -> Alignment:
    """Align a query of shapes (n, 2), (n, 32) and (n,) with photos of shapes (m, k, 2), (m, k, 32)."""
    stack = checked_descriptors(gallery_descriptors, "gallery", dimensions=3)
    points, weights, targets = (frozen(a, np.float32) for a in (points, weights, gallery_points))
    count, rows = len(stack), len(descriptors)
    if (points.shape, weights.shape, targets.shape) != (
        (rows, 2),
        (rows,),
        (*stack.shape[:2], 2),
    ) or not rows:
        raise ValueError(
            "there must be one point and one weight for each descriptor, and at least one"
        )
    affine, inlier = np.empty((count, 2, 3), np.float32), np.zeros((count, rows), bool)
    index, distance = np.empty((2, count, rows), np.int32)

    def align_part(part: slice) -> None:
        index[part], distance[part] = nearest_in_each(descriptors, stack[part])
        _align(
            points,
            weights,
            targets[part],
            index[part],
            distance[part],
            _DRAWS,
            affine[part],
            inlier[part],
        )

    threads.split(align_part, count, smallest=2)
    return Alignment(affine, index, distance, inlier)


def smooth_warp(
    sources: np.ndarray, targets: np.ndarray, affine: np.ndarray, side: int, smoothing: float
) -> tuple[np.ndarray, np.ndarray]:
    """Bend an affine map towards its inliers, which run from whole cells `sources` to `targets`.

    Returns where each cell of a `side` x `side` grid lands (side, side, 2), and the inliers per
    cell around it (side, side), both averaged by a Gaussian of `smoothing` cells.
    """
    cells = np.indices((side, side), np.float32)[::-1].transpose(1, 2, 0)
    landed = cells @ affine[:, :2].T + affine[:, 2]
    columns, rows = sources.astype(int).T
    errors: np.ndarray = np.zeros((side, side, 3), np.float32)
    errors[rows, columns, :2], errors[rows, columns, 2] = targets - landed[rows, columns], 1
    errors = cv2.GaussianBlur(errors, (0, 0), smoothing)
    # The small constant lets the bend fade out where there are no inliers.
    return landed + errors[..., :2] / (errors[..., 2:] + 0.02), errors[..., 2]


@kernel
def _align(
    points: np.ndarray,
    weights: np.ndarray,
    targets: np.ndarray,
    index: np.ndarray,
    distance: np.ndarray,
    draws: np.ndarray,
    affine: np.ndarray,
    inlier: np.ndarray,
) -> None:
    matches = np.empty((5, len(points)), np.float32)  # rows: x and y in each photo, then strength
    sources = np.empty(len(points), np.int64)
    closest = np.empty(targets.shape[1], np.int64)
    for g in range(len(targets)):
        closest.fill(-1)
        for row in range(len(points)):
            rival = closest[index[g, row]]
            if rival < 0 or distance[g, row] < distance[g, rival]:
                closest[index[g, row]] = row
        n = 0
        for target in range(len(closest)):
            row = int(closest[target])
            if row >= 0:
                sources[n] = row
                matches[0, n], matches[1, n] = points[row, 0], points[row, 1]
                matches[2, n], matches[3, n] = targets[g, target, 0], targets[g, target, 1]
                matches[4, n] = weights[row] * max(1 - distance[g, row] / _UNRELATED, 0.01) ** 2
                n += 1
        model = _fit_affine(matches, n, draws)
        for k in range(6):
            affine[g, k // 3, k % 3] = model[k]
        for i in range(n):
            inlier[g, sources[i]] = _closeness(model, matches, i) > 0


Affine = tuple[np.float32, np.float32, np.float32, np.float32, np.float32, np.float32]


@kernel
def _closeness(model: Affine, matches: np.ndarray, i: int) -> np.float32:
    """1 for a match that fits exactly, falling to 0 at the tolerance."""
    x = model[0] * matches[0, i] + model[1] * matches[1, i] + model[2] - matches[2, i]
    y = model[3] * matches[0, i] + model[4] * matches[1, i] + model[5] - matches[3, i]
    return max(np.float32(1) - (x * x + y * y) * np.float32(_TOLERANCE**-2), np.float32(0))


@kernel
def _fit_affine(matches: np.ndarray, n: int, draws: np.ndarray) -> Affine:
    """RANSAC that samples strong matches more often; the identity if nothing better is found."""
    zero, one = np.float32(0), np.float32(1)
    best, most = (one, zero, zero, zero, one, zero), np.int32(-1)
    cumulative = matches[4, :n].copy()
    for i in range(1, n):  # with np.cumsum, loading this kernel would import scipy.linalg
        cumulative[i] += cumulative[i - 1]
    for trial in range(len(draws) + 3):
        if trial == 0:
            model = best
        else:
            if trial <= len(draws):
                picks = draws[trial - 1] * cumulative[-1]
                i, j, k = (
                    _locate(cumulative, picks[0]),
                    _locate(cumulative, picks[1]),
                    _locate(cumulative, picks[2]),
                )
                model = _through(matches, i, j, k)
            else:
                model = _refit(best, matches, n)
            area = model[0] * model[4] - model[1] * model[3]
            if not (1 / _AREA_CHANGE < area < _AREA_CHANGE and min(model[0], model[4]) > _SQUEEZE):
                continue
        support = np.int32(0)  # summed as integers, which vectorises and is exact
        for i in range(n):
            support += np.int32(np.float32(65536) * matches[4, i] * _closeness(model, matches, i))
        if support > most:
            best, most = model, support
    return best


@kernel
def _locate(cumulative: np.ndarray, value: float) -> int:
    below = 0
    for i in range(len(cumulative) - 1):
        below += cumulative[i] < value
    return below


@kernel
def _solve(
    x1: float, y1: float, x2: float, y2: float, r1: float, r2: float
) -> tuple[np.float32, np.float32]:
    """(p, q) with x1 p + y1 q = r1 and x2 p + y2 q = r2; not finite if there is no one answer."""
    determinant = x1 * y2 - x2 * y1
    return np.float32((r1 * y2 - r2 * y1) / determinant), np.float32(
        (r2 * x1 - r1 * x2) / determinant
    )


@kernel
def _through(m: np.ndarray, i: int, j: int, k: int) -> Affine:
    x1, y1, x2, y2 = m[0, j] - m[0, i], m[1, j] - m[1, i], m[0, k] - m[0, i], m[1, k] - m[1, i]
    a, b = _solve(x1, y1, x2, y2, m[2, j] - m[2, i], m[2, k] - m[2, i])
    d, e = _solve(x1, y1, x2, y2, m[3, j] - m[3, i], m[3, k] - m[3, i])
    return a, b, m[2, i] - a * m[0, i] - b * m[1, i], d, e, m[3, i] - d * m[0, i] - e * m[1, i]


@kernel
def _refit(model: Affine, matches: np.ndarray, n: int) -> Affine:
    """Weighted least squares over the model's inliers."""
    total, mean, moments = 0.0, np.zeros(4), np.zeros((2, 4))
    for i in range(n):
        weight = matches[4, i] * _closeness(model, matches, i)
        total += weight
        for k in range(4):
            mean[k] += weight * matches[k, i]
            moments[0, k] += weight * matches[k, i] * matches[0, i]
            moments[1, k] += weight * matches[k, i] * matches[1, i]
    for k in range(4):
        moments[0, k] -= mean[k] * mean[0] / total
        moments[1, k] -= mean[k] * mean[1] / total
    xx, xy, yy = moments[0, 0], moments[0, 1], moments[1, 1]
    a, b = _solve(xx, xy, xy, yy, moments[0, 2], moments[1, 2])
    d, e = _solve(xx, xy, xy, yy, moments[0, 3], moments[1, 3])
    c, f = (
        (mean[2] - a * mean[0] - b * mean[1]) / total,
        (mean[3] - d * mean[0] - e * mean[1]) / total,
    )
    return a, b, np.float32(c), d, e, np.float32(f)
