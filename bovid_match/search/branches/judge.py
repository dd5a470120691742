"""The judge: a network that sees two photos overlaid, and gives the log odds of the same markings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Self

import numpy as np

from bovid_match.features.base import Extractor, extracted
from bovid_match.features.dense import Dense
from bovid_match.features.thumbnail import BARE_THUMBNAILS, SIDE, THUMBNAILS
from bovid_match.options import Options
from bovid_match.photos.decode import resize
from bovid_match.runtime import Network, bundled
from bovid_match.search.branch import Branch
from bovid_match.search.branches.dense import DenseBranch
from bovid_match.search.overlay import overlay, warp_between
from bovid_match.search.state import Search, best


@dataclass(frozen=True)
class JudgeBranch(Branch):
    """It lays the photos over each other as the dense branch has aligned them."""

    name, label, nothing = "judge", "Outline of markings", np.nan

    network: Network
    grids: Dense
    convincing: float = 1.0  # log odds; under 1% of plain strangers get this much
    floor: float = -2.5  # log odds; the right animal gets this little when the overlay fails
    covered_from: float = 0.2  # opacity from which a covered part has no say

    @classmethod
    def of(cls, options: Options) -> Self:
        return cls(bundled("judge"), DenseBranch.of(options).grids)

    @property
    def model(self) -> str:
        return self.network.digest

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return [BARE_THUMBNAILS]

    def close(self, search: Search, view: int, animal: int) -> None:
        strengths = search.found[DenseBranch.name][view]
        for row in best(search.rows[animal], strengths, search.effort.close_photos).tolist():
            judged = partial(self._judged, search, view, row)
            odds = search.once(self.name, search.pose(view, row), row, judged)
            search.found[self.name][view, row] = odds

    def picks_finalists(self, search: Search) -> np.ndarray:
        return search.found[self.name]

    def is_convinced(self, search: Search) -> bool:
        return bool(np.nanmax(search.found[self.name]) >= self.convincing)

    def term(self, values: np.ndarray) -> np.ndarray:
        """log(e^floor + e^value)."""
        return np.logaddexp(self.floor, np.nan_to_num(values, nan=-np.inf))

    def _judged(self, search: Search, view: int, row: int) -> float:
        pose, points = search.pose(view, row), search.loaded(self.grids, row).points[0]
        warp, _ = warp_between(extracted(self.grids, pose), points, search.alignments[view, row])
        ours = extracted(THUMBNAILS, pose)
        theirs = search.once(
            "thumbnail", None, row, lambda: search.enrolled.features(BARE_THUMBNAILS, row).filled()
        )
        layers = overlay(ours.grey, theirs.grey, warp)
        if ours.covered.any() or theirs.covered.any():
            first, second = (resize(own.covered, (SIDE, SIDE)) for own in (ours, theirs))
            layers[2] *= overlay(first, second, warp)[:2].max(axis=0) < 255 * self.covered_from
        [[odds]] = self.network.run(layers[None])
        return float(odds)


BRANCH = JudgeBranch
