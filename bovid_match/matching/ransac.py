"""Keep the matches that one homography explains."""

import cv2
import numpy as np
from numpy.typing import ArrayLike

from bovid_match.matching.jit import checked_matches

TOLERANCE = 5.0  # pixels at 640 x 480; the paper gives none, and a face is not quite flat
_MINIMAL_SAMPLE = 4


def ransac(points_a: ArrayLike, points_b: ArrayLike, tolerance: float = TOLERANCE) -> np.ndarray:
    """Return a boolean mask of the matches within `tolerance` pixels of the best homography.

    This is RANSAC with the refit on inliers that the cattle paper describes. Its sampling has a
    fixed seed. Too few or collinear matches give no inliers, and NaN points are never inliers.
    """
    a, b = checked_matches(points_a, points_b)
    mask = np.isfinite(a + b).all(axis=1)
    if mask.sum() <= _MINIMAL_SAMPLE:  # any four matches fit some homography
        return np.zeros(len(a), bool)
    homography, inliers = cv2.findHomography(a[mask], b[mask], cv2.USAC_FAST, tolerance)
    mask[mask] = False if homography is None else inliers.ravel()
    return mask
