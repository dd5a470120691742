"""Count matching keypoints in every enrolled photo: the cattle paper's method and its baselines."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.features.base import FRAME, Extractor, Features, extracted
from bovid_match.matching.ratio import ratio_matches
from bovid_match.photos.framing import View
from bovid_match.search.branch import Branch, Marks
from bovid_match.search.pairs import match_features
from bovid_match.search.state import Search

_TIE_BREAK = 1e-5  # per match: the matches before the last stage add less than one inlier in all


@dataclass(frozen=True)
class GmsCount:
    """Inliers after GMS and RANSAC. The paper counts matches; distinct keypoints rank better."""

    distinct: bool = True
    rotation: bool = False
    scale: bool = False

    def __call__(self, query: Features, other: Features) -> float:
        found = match_features(query, other, self.rotation, self.scale)
        inliers = found.distinct_inliers if self.distinct else found.inliers
        return inliers + _TIE_BREAK * int(found.gms_mask.sum())


@dataclass(frozen=True)
class AblatedCount(GmsCount):
    """The paper's Table 4. With neither stage, every point has a match, so only near ones count."""

    gms: bool = True
    ransac: bool = True
    near: int = 50  # bits

    def __call__(self, query: Features, other: Features) -> float:
        found = match_features(query, other, self.rotation, self.scale, self.gms, self.ransac)
        kept = found.ransac_mask if self.gms or self.ransac else found.distance < self.near
        count = len(np.unique(found.index[kept])) if self.distinct else int(kept.sum())
        return count + _TIE_BREAK * int(found.gms_mask.sum())


def ratio_count(query: Features, other: Features) -> float:
    kept = ratio_matches(query.descriptors, other.descriptors)
    return len(kept) + _TIE_BREAK * len(np.unique(kept))


def inlier_marks(keypoints: Extractor[Features], query: View, other: View) -> Marks:
    found = match_features(extracted(keypoints, query), extracted(keypoints, other))
    _, firsts = np.unique(found.index[found.ransac_mask], return_index=True)
    chosen = np.flatnonzero(found.ransac_mask)[firsts]
    return Marks(points=[found.points_a[chosen] / FRAME, found.points_b[chosen] / FRAME])


@dataclass(frozen=True)
class CountBranch(Branch):
    """A method's only branch. With no `gms`, it counts the matches that pass a ratio test."""

    name, label, is_count, ranks_alone = "inliers", "Fine texture", True, True

    extractor: Extractor[Features]
    gms: GmsCount | None = None

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return [self.extractor]

    @property
    def keypoints(self) -> Extractor[Features] | None:
        return self.extractor if self.gms else None

    def scan(self, search: Search) -> np.ndarray:
        queries = list(threads.each(partial(extracted, self.extractor), search.views))
        count = self.gms or ratio_count

        def against(row: int) -> list[float]:
            other = search.enrolled.features(self.extractor, row)
            return [count(query, other) for query in queries]

        return np.array(list(threads.each(against, range(search.shape[1])))).T

    def term(self, values: np.ndarray) -> np.ndarray:
        """The root of a count varies by about as much at any size."""
        return np.sqrt(values)

    def marks(self, query: View, other: View) -> Marks:
        return inlier_marks(self.extractor, query, other) if self.gms else Marks()
