"""The cattle paper's ORB, GMS and RANSAC, with fewer keypoints and for the finalists alone."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product
from typing import Any, Self

import numpy as np

from bovid_match import threads
from bovid_match.features.base import Extractor, Features, extracted
from bovid_match.features.orb import Orb, Sketch
from bovid_match.options import Options
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.search.branch import Branch, Marks
from bovid_match.search.branches.dense import DenseBranch
from bovid_match.search.counting import GmsCount, inlier_marks
from bovid_match.search.overlay import align_features, strength
from bovid_match.search.state import Search, best

_SKETCH = Sketch(Orb(4000))  # a sixth of the matching time of the paper's 10,000


@dataclass(frozen=True)
class InlierBranch(Branch):
    name, label, is_count = "inliers", "Fine texture", True

    count: GmsCount
    sketch: Sketch = _SKETCH
    floor: int = 40  # inliers; different animals often reach it

    @classmethod
    def of(cls, options: Options) -> Self | None:
        if options.method_name != "hybrid":
            return None
        return cls(GmsCount(rotation=options.rotation, scale=options.scale))

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return [self.keypoints, self.sketch]

    @property
    def keypoints(self) -> Extractor[Features]:
        return self.sketch.orb

    def needs(self, search: Search) -> Sequence[tuple[Extractor[Any], Photo]]:
        return list(product([self.sketch], search.views))

    def scan(self, search: Search) -> np.ndarray:
        search.coarse[self.name] = np.zeros(search.shape)
        return super().scan(search)

    def coarse(self, search: Search, rows: np.ndarray) -> None:
        stack = search.enrolled.stack(self.sketch, rows)
        sketches = [extracted(self.sketch, view) for view in search.views]
        fits = threads.each(lambda own: strength(own, align_features(own, stack)), sketches)
        search.coarse[self.name][:, rows] = list(fits)

    def picks_finalists(self, search: Search) -> np.ndarray:
        return search.coarse[self.name]

    def final(self, search: Search, view: int, animal: int) -> None:
        """With the animal's best photo by the dense branch, and its best by the sketch."""
        rankings = search.found[DenseBranch.name][view], search.coarse[self.name][view]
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
