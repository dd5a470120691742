"""The leading branch: learned descriptors on a grid, aligned by an affine map."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import cv2
import numpy as np

from bovid_match.features.base import Extractor, Features, extracted, stacked
from bovid_match.features.dense import GRID, Dense
from bovid_match.options import Options
from bovid_match.photos.decode import Photo, resize
from bovid_match.photos.framing import View
from bovid_match.runtime import bundled
from bovid_match.search.branch import Branch, Marks
from bovid_match.search.overlay import align_features, strength
from bovid_match.search.poses import posed, poses_of, tilted
from bovid_match.search.settings import Effort
from bovid_match.search.state import Search


@dataclass(frozen=True)
class DenseBranch(Branch):
    name, label = "dense", "Face pattern"

    grids: Dense
    coarse_cells: int = 192  # the query's weightiest, one block of the Hamming kernel
    floor: float = 0.15  # strength; different animals often reach it
    steepness: float = 30  # the floor rounds off over 1/30

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(Dense(bundled("dense")))

    @property
    def model(self) -> str:
        return self.grids.network.digest

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return [self.grids]

    def needs(
        self, views: Sequence[View], effort: Effort
    ) -> Sequence[tuple[Extractor[Any], Photo]]:
        return [(self.grids, pose) for pose in poses_of(views, effort.tilts)]

    def scan(self, search: Search) -> np.ndarray:
        search.coarse[self.name] = np.zeros(search.shape)
        return np.zeros(search.shape)

    def coarse(self, search: Search, rows: np.ndarray) -> None:
        stack = search.load(self.grids, rows)

        def fits_of(pose: Photo) -> list[float]:
            return search.once_each(
                "coarse dense", pose, rows.tolist(), lambda new: self._fits(pose, stack.at(new))
            )

        for view, poses in enumerate(search.poses):
            fits = np.array(list(map(fits_of, poses)))
            search.tilts[view, rows] = fits.argmax(axis=0)
            search.found[self.name][view, rows] = search.coarse[self.name][view, rows] = fits.max(0)

    def close(self, search: Search, view: int, animal: int) -> None:
        for row in search.rows[animal].tolist():
            pose = search.pose(view, row)
            grid, theirs = extracted(self.grids, pose), search.loaded(self.grids, row)
            alignment = search.once(self.name, pose, row, partial(align_features, grid, theirs))
            search.alignments[view, row] = alignment
            [search.found[self.name][view, row]] = strength(grid, alignment)

    def term(self, values: np.ndarray) -> np.ndarray:
        """softplus(steepness x (value - floor)) / steepness."""
        return np.logaddexp(0, (values - self.floor) * self.steepness) / self.steepness

    def marks(self, query: View, other: View) -> Marks:
        tilts, theirs = Effort().tilts, stacked([extracted(self.grids, other)])
        pose = np.argmax([self._fits(own, theirs) for own in poses_of([query], tilts)])
        ours = extracted(self.grids, posed(query, tilts[pose]))
        found = align_features(ours, theirs)
        return Marks(
            regions=[
                tilted(_region(ours.points[found.inlier[0]], query), -tilts[pose]),
                _region(theirs.points[0, found.index[found.inlier]], other),
            ]
        )

    def _fits(self, pose: Photo, stack: Features) -> np.ndarray:
        """The coarse fit with each photo."""
        grid = extracted(self.grids, pose).at(slice(self.coarse_cells))
        return strength(grid, align_features(grid, stack))


def _region(cells: np.ndarray, view: View) -> np.ndarray:
    """The density of these cells, in the view's shape."""
    filled = np.zeros((GRID, GRID), np.float32)
    filled[cells[:, 1], cells[:, 0]] = 1
    return resize(cv2.GaussianBlur(filled, (0, 0), 1.3), view.grey.shape[::-1])


BRANCH = DenseBranch
