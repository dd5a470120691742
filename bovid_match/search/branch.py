"""A branch is one way to compare two photos. The cascade, fusion and reports treat all alike."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from bovid_match.features.base import Extractor, Features
from bovid_match.options import Options
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.search.settings import Effort
from bovid_match.search.state import Search


@dataclass(frozen=True, eq=False)
class Marks:
    """What matched in two views, to be drawn. Each holds one array for each view, or none.

    `regions` are float masks of any size, and `points` are (n, 2) in shares of the sides.
    """

    regions: Sequence[np.ndarray] = ()
    points: Sequence[np.ndarray] = ()


@dataclass(frozen=True)
class Branch:
    """A subclass overrides the stages that it takes part in, which run in the order below.

    Its fields are its models and tuned numbers, and the calibration's key covers them.
    """

    name: ClassVar[str]  # of its field in results, and of its weight in the calibration
    label: ClassVar[str]  # its heading in reports
    nothing: ClassVar[float] = 0.0  # its value when it has found nothing
    is_count: ClassVar[bool] = False
    needs_herd: ClassVar[bool] = False  # it says nothing of an animal that is enrolled alone
    ranks_alone: ClassVar[bool] = False  # as published: views are averaged, and nothing is added

    @classmethod
    def of(cls, options: Options) -> Self | None:
        """The branch as the method `hybrid` or `dense` has it, if it does."""
        raise NotImplementedError

    @property
    def model(self) -> str:
        """Names its network, if it has one."""
        return ""

    @property
    def is_users_own(self) -> bool:
        """Whether no bundled calibration can know its network."""
        return False

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        """What it needs of each enrolled photo."""
        raise NotImplementedError

    @property
    def keypoints(self) -> Extractor[Features] | None:
        """The keypoints behind its values, if those are inliers of one homography."""
        return None

    def needs(
        self, views: Sequence[View], effort: Effort
    ) -> Sequence[tuple[Extractor[Any], Photo]]:
        """Features of the query that are best extracted early, on all cores."""
        return ()

    def scan(self, search: Search) -> np.ndarray:
        """Its first (views, photos) values, with NaN for a photo that it has not looked at."""
        return np.full(search.shape, np.nan)

    def coarse(self, search: Search, rows: np.ndarray) -> None:
        """Compare all views cheaply with some of the photos that retrieval has passed."""

    def close(self, search: Search, view: int, animal: int) -> None:
        """Compare one view in full with one animal of the shortlist."""

    def picks_finalists(self, search: Search) -> np.ndarray | None:
        """The values by which it picks animals of the shortlist for `final`."""
        return None

    def final(self, search: Search, view: int, animal: int) -> None:
        """Like `close`, for a comparison so slow that only the finalists get it."""

    def finish(self, search: Search, finalists: Collection[int]) -> None:
        """Once, when all the other comparisons have been made."""

    def is_convinced(self, search: Search) -> bool:
        """Whether it has found so good a fit that retrieval need look no further."""
        return False

    def term(self, values: np.ndarray) -> np.ndarray:
        """Its values on the scale on which the fusion weighs them. NaN must become a number.

        Below some level a branch has merely failed to line the photos up, as happens to the right
        animal too. The term should fade into a constant there, so that other branches decide.
        """
        return values

    def marks(self, query: View, other: View) -> Marks:
        return Marks()
