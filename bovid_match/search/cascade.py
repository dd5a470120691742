"""Ever closer looks at ever fewer of the retrieved animals: coarse match, close match, final match."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from bovid_match import threads
from bovid_match.photos.framing import View
from bovid_match.search.branch import Branch
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.retrieval import Retrieved
from bovid_match.search.settings import Effort
from bovid_match.search.state import Known, Search, best, standings


def scanned(
    branches: Sequence[Branch],
    views: Sequence[View],
    enrolled: Enrolled,
    effort: Effort,
    known: Known | None = None,
) -> Search:
    """A search in which each branch has had its first look at all these photos."""
    search = Search(views, enrolled, effort, known)
    for branch in branches:
        search.found[branch.name] = branch.scan(search)
    return search


def _coarsely(branches: Sequence[Branch], search: Search, rows: np.ndarray) -> None:
    """Each thread takes a share of the photos, so that one reads the index while another matches."""

    def match(share: slice) -> None:
        for branch in branches:
            branch.coarse(search, rows[share])

    threads.split(match, len(rows))


class Cascade:
    """One query's way through the stages. A claimed animal passes all of them."""

    def __init__(self, branches: Sequence[Branch], search: Search, near: Retrieved) -> None:
        self._branches, self._search, self._near = branches, search, near
        self._effort = search.effort
        self._claimed = set() if near.claimed is None else {near.claimed}
        self._shortlist: set[int] = set()
        self._finalists: set[int] = set()

    def run(self) -> set[int]:
        """Returns the shortlist."""
        self.match_coarsely(self._near.passed)
        self._look_closely()
        if self._near.next_best and not any(b.is_convinced(self._search) for b in self._branches):
            self._reach_further()
            self._look_closely()
        for branch in self._branches:
            branch.finish(self._search, self._finalists)
        return self._shortlist

    def match_coarsely(self, animals: Iterable[int]) -> None:
        count = self._effort.photos_of_one
        passed = [(animal, self._near.nearest_photos(animal, count)) for animal in sorted(animals)]
        self._search.rows.update(passed)
        _coarsely(self._branches, self._search, np.concatenate([own for _, own in passed]))

    def _reach_further(self) -> None:
        """Try one photo of each animal that came next in retrieval, untilted, and pass the best."""
        search, effort, leading = self._search, self._effort, self._branches[0]
        animals = self._near.next_best
        trial = scanned([leading], search.views, search.enrolled, replace(effort, tilts=(0,)))
        rows = np.concatenate([self._near.nearest_photos(animal, 1) for animal in animals])
        _coarsely([leading], trial, rows)
        self.match_coarsely(self._leaders(trial.coarse[leading.name], animals, effort.from_further))

    def _look_closely(self) -> None:
        """The close match for each branch's best animals, then the final one for the best of those."""
        search, effort, views = self._search, self._effort, range(len(self._search.views))
        shortlist, finalists = set(self._claimed), set(self._claimed)
        for branch in (branch for branch in self._branches if branch.name in search.coarse):
            count = effort.by_leading if branch is self._branches[0] else effort.by_others
            shortlist.update(self._leaders(search.coarse[branch.name], sorted(search.rows), count))
        list(threads.each(self._close, product(views, shortlist - self._shortlist)))
        self._shortlist |= shortlist

        for branch in self._branches:
            if (values := branch.picks_finalists(search)) is not None:
                finalists.update(self._leaders(values, sorted(self._shortlist), effort.finalists))
        list(threads.each(self._final, product(views, finalists - self._finalists)))
        self._finalists |= finalists

    def _close(self, view_and_animal: tuple[int, int]) -> None:
        for branch in self._branches:
            branch.close(self._search, *view_and_animal)

    def _final(self, view_and_animal: tuple[int, int]) -> None:
        for branch in self._branches:
            branch.final(self._search, *view_and_animal)

    def _leaders(self, values: np.ndarray, animals: Sequence[int], count: int) -> list[int]:
        return best(
            np.array(animals), standings(self._search.enrolled.best(values)), count
        ).tolist()
