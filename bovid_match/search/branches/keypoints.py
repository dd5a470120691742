"""Learned keypoints that move together with their neighbours. They tell plain coats apart."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from bovid_match.features.base import Extractor, Features, extracted, stacked
from bovid_match.features.dense import GRID
from bovid_match.features.keypoints import Keypoints
from bovid_match.matching.affine import Alignment
from bovid_match.matching.support import support
from bovid_match.options import Options
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.runtime import bundled
from bovid_match.search.branch import Branch, Marks
from bovid_match.search.overlay import align_features, strength
from bovid_match.search.settings import Effort
from bovid_match.search.state import Search


@dataclass(frozen=True)
class KeypointBranch(Branch):
    name, label = "keypoints", "Hair and skin"

    spots: Keypoints
    coarse_points: int = 384  # the query's strongest, two blocks of the Hamming kernel
    full_support: int = 6  # agreeing neighbours, with which an inlier counts in full
    floor: float = 0.01  # strength; different animals often reach it

    @classmethod
    def of(cls, options: Options) -> Self | None:
        return cls(Keypoints(bundled("keypoints"))) if options.method_name == "hybrid" else None

    @property
    def model(self) -> str:
        return self.spots.network.digest

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return [self.spots]

    def needs(
        self, views: Sequence[View], effort: Effort
    ) -> Sequence[tuple[Extractor[Any], Photo]]:
        return [(self.spots, view) for view in views]

    def scan(self, search: Search) -> np.ndarray:
        search.coarse[self.name] = np.zeros(search.shape)
        return super().scan(search)

    def coarse(self, search: Search, rows: np.ndarray) -> None:
        stack = search.load(self.spots, rows)

        def fits_of(view: View) -> list[float]:
            query = extracted(self.spots, view).at(slice(self.coarse_points))
            return search.once_each(
                "coarse keypoints",
                view,
                rows.tolist(),
                lambda new: self.strength(query, stack.at(new)),
            )

        search.coarse[self.name][:, rows] = list(map(fits_of, search.views))

    def close(self, search: Search, view: int, animal: int) -> None:
        own = search.views[view]
        for row in search.rows[animal].tolist():
            fit = partial(self.strength, extracted(self.spots, own), search.loaded(self.spots, row))
            [search.found[self.name][view, row]] = search.once(self.name, own, row, fit)

    def picks_finalists(self, search: Search) -> np.ndarray:
        return search.found[self.name]

    def term(self, values: np.ndarray) -> np.ndarray:
        """log(floor + strength)."""
        return np.log(self.floor + np.nan_to_num(values))

    def marks(self, query: View, other: View) -> Marks:
        ours, theirs = extracted(self.spots, query), stacked([extracted(self.spots, other)])
        found, shares = self._supported(ours, theirs)
        kept = shares[0] > 0.5
        cells = ours.points[kept], theirs.points[0, found.index[0, kept]]
        return Marks(points=[(own.astype(float) + 0.5) / GRID for own in cells])

    def strength(self, query: Features, stack: Features) -> np.ndarray:
        return strength(query, *self._supported(query, stack))

    def _supported(self, query: Features, stack: Features) -> tuple[Alignment, np.ndarray]:
        """The alignment, and the share (photos, keypoints) with which each match counts."""
        found = align_features(query, stack)
        counts = support(query.points, stack.points, found)
        return found, np.minimum(counts / self.full_support, 1)


BRANCH = KeypointBranch
