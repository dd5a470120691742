"""The cattle paper's ORB, GMS and RANSAC, with fewer keypoints and for the finalists alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bovid_match.features.base import Extractor, Features, extracted
from bovid_match.features.orb import SmallOrb
from bovid_match.options import Options
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.search.branch import Branch, Marks
from bovid_match.search.branches.dense import DenseBranch
from bovid_match.search.branches.keypoints import KeypointBranch
from bovid_match.search.counting import GmsCount, inlier_marks
from bovid_match.search.settings import Effort
from bovid_match.search.state import Search, best

_ORB = SmallOrb()


@dataclass(frozen=True)
class InlierBranch(Branch):
    name, label, is_count = "inliers", "Fine texture", True

    count: GmsCount
    orb: SmallOrb = _ORB
    floor: int = 25  # inliers; different animals seldom pass it

    @classmethod
    def of(cls, options: Options) -> Self | None:
        if options.method_name != "hybrid":
            return None
        return cls(GmsCount(rotation=options.rotation, scale=options.scale))

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return [self.orb]

    @property
    def keypoints(self) -> Extractor[Features]:
        return self.orb

    def needs(
        self, views: Sequence[View], effort: Effort
    ) -> Sequence[tuple[Extractor[Any], Photo]]:
        return [(self.orb, view) for view in views]

    def final(self, search: Search, view: int, animal: int) -> None:
        """With the animal's best photo by the dense branch, and its best by the keypoints."""
        rankings = [search.found[own.name][view] for own in (DenseBranch, KeypointBranch)]
        photos = max(search.effort.close_photos // 2, 1)
        ours = extracted(self.keypoints, search.views[view])
        for row in np.union1d(*(best(search.rows[animal], own, photos) for own in rankings)):
            theirs = search.enrolled.features(self.keypoints, row)
            search.found[self.name][view, row] = self.count(ours, theirs)

    def term(self, values: np.ndarray) -> np.ndarray:
        """log(floor + inliers)."""
        return np.log(self.floor + np.nan_to_num(values))

    def marks(self, query: View, other: View) -> Marks:
        return inlier_marks(self.keypoints, query, other)


BRANCH = InlierBranch
