"""The raw evidence that a method finds, and the interface that all methods share."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import numpy as np

from bovid_match.features import Extractor
from bovid_match.photos.framing import View
from bovid_match.photos.markings import boldness, coat
from bovid_match.scoring.enrolled import Enrolled

# For each branch (a field of ViewEvidence), a (views, photos) array; NaN where it was not run.
# The first branch covers every photo.
Comparison = dict[str, np.ndarray]


class Method(Protocol):
    @property
    def keys(self) -> Sequence[str]:
        """The calibrations that fit this method's evidence, best first. They name its models."""

    @property
    def extractors(self) -> Sequence[Extractor]:
        """What it needs of each enrolled photo."""

    @property
    def keypoints(self) -> Extractor | None:
        """The keypoints behind its `inliers`, if those lie on one homography."""

    def compare(
        self, views: Sequence[View], enrolled: Enrolled, claimed: int | None = None
    ) -> Comparison:
        """A method that looks closely at some animals only must include the `claimed` one."""


@dataclass(frozen=True, eq=False)
class Evidence:
    """`branches` are (views, animals) arrays, from each animal's best photo.

    `photos` counts each animal's photos, and `boldness` rates each view's markings.
    """

    branches: dict[str, np.ndarray]
    photos: np.ndarray
    boldness: np.ndarray

    @classmethod
    def of(cls, comparison: Comparison, views: Sequence[View], enrolled: Enrolled) -> "Evidence":
        branches = {name: enrolled.best(values) for name, values in comparison.items()}
        return cls(branches, enrolled.counts, np.array([boldness(view) for view in views]))

    @property
    def views(self) -> int:
        return len(self.boldness)

    @property
    def coat(self) -> str:
        return coat(self.boldness)

    @property
    def examined(self) -> np.ndarray:
        """For each animal, whether every branch was run on it."""
        return np.asarray(~np.isnan(list(self.branches.values())).any(axis=(0, 1)))

    def only(self, animals: np.ndarray | slice, views: slice = slice(None)) -> "Evidence":
        branches = {name: values[views][:, animals] for name, values in self.branches.items()}
        return Evidence(branches, self.photos[animals], self.boldness[views])


@dataclass(frozen=True, eq=False)
class Weighing:
    """`doubt` says why the views bear no verdict; `shared`, that several animals fit the same parts."""

    views: Sequence[View]
    comparison: Comparison
    evidence: Evidence
    doubt: str | None = None
    shared: bool = False

    @property
    def leading(self) -> np.ndarray:
        """The (views, photos) values of the branch that covers every photo."""
        return next(iter(self.comparison.values()))
