"""What a search has found: each branch's values, by photo and by animal."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovid_match.photos.framing import View
from bovid_match.photos.markings import coat
from bovid_match.search.branch import Branch
from bovid_match.search.enrolled import Enrolled


@dataclass(frozen=True, eq=False)
class Evidence:
    """`values` is (branches, views, animals), of each animal's best photo; NaN where none was tried.

    `photos` counts each animal's photos, and `boldness` rates each view's markings. `comparable`
    (views, animals) says where the animal has a sound photo of the view's kind. `herd` counts the
    animals that could be mistaken for the query, whether they are listed here or not.
    """

    branches: Sequence[Branch]
    values: np.ndarray
    photos: np.ndarray
    boldness: np.ndarray
    comparable: np.ndarray
    herd: int

    @property
    def views(self) -> int:
        return len(self.boldness)

    @property
    def coat(self) -> str:
        return coat(self.boldness)

    @property
    def examined(self) -> np.ndarray:
        """For each animal, whether every branch was run on it."""
        return np.asarray(~np.isnan(self.values).any(axis=(0, 1)))

    @property
    def counted(self) -> np.ndarray:
        """(views, animals): the comparable views, or all of them for an animal that has none."""
        return self.comparable | ~self.comparable.any(axis=0)

    def of_animals(self, animals: np.ndarray | slice) -> Evidence:
        return replace(
            self,
            values=self.values[..., animals],
            photos=self.photos[animals],
            comparable=self.comparable[:, animals],
        )

    def of_views(self, views: list[int] | np.ndarray) -> Evidence:
        return replace(
            self,
            values=self.values[:, views],
            boldness=self.boldness[views],
            comparable=self.comparable[views],
        )

    def of_animal(self, animal: int) -> Evidence:
        """With only the views that count for it."""
        own = self.of_animals(slice(animal, animal + 1))
        return own.of_views(own.counted[:, 0])

    def each_alone(self) -> Evidence:
        """What each animal would have got, had it been the only one enrolled."""
        values = [
            np.where(branch.needs_herd & ~np.isnan(own), branch.nothing, own)
            for branch, own in zip(self.branches, self.values, strict=True)
        ]
        return replace(self, values=np.array(values), herd=1)

    def of_branches(self, names: Collection[str]) -> Evidence:
        kept = [n for n, branch in enumerate(self.branches) if branch.name in names]
        return replace(self, branches=[self.branches[n] for n in kept], values=self.values[kept])


@dataclass(frozen=True, eq=False)
class Comparison:
    """The `views` as they were compared, with `by_photo` of shape (branches, views, photos).

    Animals and photos are numbered as in `enrolled`, the part of the gallery that was looked at.
    `shortlist` holds the animals that had a close match. `shared` says that several animals'
    photos fit the same part of a face.
    """

    views: Sequence[View]
    enrolled: Enrolled
    claimed: int | None
    by_photo: np.ndarray
    evidence: Evidence
    shortlist: Collection[int]
    shared: bool = False

    @property
    def leading(self) -> np.ndarray:
        """The (views, photos) values of the branch that has one for every photo."""
        return self.by_photo[0]

    def best_photo(self, rows: range, views: slice | int = slice(None)) -> int:
        """The row that stands for an animal, for these views."""
        values = np.atleast_2d(self.leading[views, rows.start : rows.stop])
        return rows[values.max(axis=0).argmax()]


def photo_by_photo(
    comparison: Comparison, branches: Sequence[Branch], rows: Sequence[int]
) -> Evidence:
    """As if each of these photos were an animal enrolled alone. A branch that was not run found nothing."""
    found = dict(zip(comparison.evidence.branches, comparison.by_photo[..., rows], strict=True))
    shape = comparison.evidence.views, len(rows)
    values = np.array([found.get(branch, np.full(shape, branch.nothing)) for branch in branches])
    return Evidence(
        branches, values, np.ones(len(rows)), comparison.evidence.boldness, np.ones(shape, bool), 1
    )
