"""Compare the keypoints of two photos: the cattle paper's method, and its plain baselines."""

from dataclasses import dataclass, replace

import numpy as np

from bovid_match import threads
from bovid_match.features.base import FRAME, KEYPOINTS, Features
from bovid_match.features.orb import Orb
from bovid_match.matching.gms import gms
from bovid_match.matching.hamming import nearest
from bovid_match.matching.ransac import ransac
from bovid_match.photos.decode import PhotoSource, load


@dataclass(frozen=True, eq=False)
class PairMatch:
    """Row i of `points_a` (n, 2) is matched to row i of `points_b`, `distance[i]` bits away.

    `index[i]` numbers that keypoint of b. `gms_mask` marks the matches that GMS keeps, and
    `ransac_mask` those of them that RANSAC keeps too.
    """

    points_a: np.ndarray
    points_b: np.ndarray
    index: np.ndarray
    distance: np.ndarray
    gms_mask: np.ndarray
    ransac_mask: np.ndarray

    @property
    def inliers(self) -> int:
        return int(self.ransac_mask.sum())

    @property
    def distinct_inliers(self) -> int:
        """GMS lets many matches onto one keypoint; this counts each keypoint of b once."""
        return len(np.unique(self.index[self.ransac_mask]))


def match_features(
    a: Features,
    b: Features,
    rotation: bool = False,
    scale: bool = False,
    with_gms: bool = True,
    with_ransac: bool = True,
) -> PairMatch:
    """Nearest neighbours, then GMS, then RANSAC. A stage that is left out keeps all.

    Points are in the 640 x 480 frame.
    """
    rows = len(a.points) if len(b.points) else 0
    index, distance = nearest(a.descriptors[:rows], b.descriptors)
    points_a, points_b = a.points[:rows], b.points.take(index, axis=0)
    supported = (
        gms(points_a, points_b, FRAME, FRAME, rotation, scale) if with_gms else np.ones(rows, bool)
    )
    inliers = supported.copy()
    if with_ransac:
        inliers[supported] = ransac(points_a[supported], points_b[supported])
    return PairMatch(points_a, points_b, index, distance, supported, inliers)


def match_pair(
    a: PhotoSource,
    b: PhotoSource,
    *,
    keypoints: int = KEYPOINTS,
    rotation: bool = False,
    scale: bool = False,
) -> PairMatch:
    """Run ORB, GMS and RANSAC on two photos. Points come back in each upright photo's own pixels."""
    photos = list(threads.each(load, (a, b)))
    first, second = threads.each(Orb(keypoints).extract, photos)
    found = match_features(first, second, rotation, scale)
    points_a, points_b = (
        (points + 0.5) * np.divide(photo.size, FRAME, dtype=np.float32) - 0.5
        for points, photo in zip((found.points_a, found.points_b), photos, strict=True)
    )
    return replace(found, points_a=points_a, points_b=points_b)
