"""Discount a photo that fits other animals well too, as a plain face from the front does."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bovid_match import threads
from bovid_match.features.base import Extractor, stacked
from bovid_match.options import Options
from bovid_match.search.branch import Branch
from bovid_match.search.branches.dense import DenseBranch
from bovid_match.search.branches.keypoints import KeypointBranch
from bovid_match.search.state import Search, best

_USUAL = 0.011  # the median among the calibration Holsteins, and about that of the sheep


@dataclass(frozen=True)
class AttractionBranch(Branch):
    """The usual keypoint strength of a cohort of other animals with the photo that fits a view best.

    The cohort is one photo each of the animals that are most like the query.
    """

    name, label, nothing, needs_herd = "attraction", "Fits other animals", _USUAL, True

    matching: KeypointBranch
    usual: float = _USUAL
    cohort: int = 12  # animals
    fewest: int = 4  # other animals; with fewer, a photo is taken to be a usual one
    points: int = 192  # of each photo of the cohort, one block of the Hamming kernel

    @classmethod
    def of(cls, options: Options) -> Self | None:
        matching = KeypointBranch.of(options)
        return cls(matching) if matching else None

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return []

    def finish(self, search: Search, finalists: Collection[int]) -> None:
        fits, spots = search.found[self.matching.name], self.matching.spots
        chosen = {
            (view, int(best(search.rows[animal], fits[view], 1)[0])): animal
            for view in range(len(fits))
            for animal in finalists
        }
        owners = {row: animal for (_, row), animal in sorted(chosen.items())}
        cohort, values = self._cohort(search), dict.fromkeys(owners, self.usual)
        if len(cohort) > self.fewest:
            stack = stacked([search.loaded(spots, row).at(0) for row in owners])
            queries = [search.loaded(spots, row).at(0) for row in cohort.values()]
            strengths = threads.each(
                lambda query: self.matching.strength(query.at(slice(self.points)), stack), queries
            )
            terms, floor = self.matching.term(np.array(list(strengths))), self.matching.floor
            is_other = np.not_equal.outer(list(cohort), list(owners.values()))
            values = dict(zip(owners, np.exp(terms.mean(0, where=is_other)) - floor, strict=True))
        for view, row in chosen:
            search.found[self.name][view, row] = values[row]

    def term(self, values: np.ndarray) -> np.ndarray:
        """The keypoint term of a usual photo, less this one's. An animal with none gets the highest
        of the others' values, so that it gains nothing by not having been looked at.
        """
        highest = np.nan_to_num(np.fmax.reduce(values, axis=-1, keepdims=True), nan=self.usual)
        filled = np.where(np.isnan(values), highest, values)
        return self.matching.term(np.array(self.usual)) - self.matching.term(filled)

    def _cohort(self, search: Search) -> dict[int, int]:
        """Each animal's row."""
        likeness = search.coarse[DenseBranch.name].max(axis=0)
        rows = {int(best(own, likeness, 1)[0]): animal for animal, own in search.rows.items()}
        chosen = best(np.array(sorted(rows)), likeness, self.cohort + 1)
        return {rows[row]: row for row in chosen.tolist()}


BRANCH = AttractionBranch
