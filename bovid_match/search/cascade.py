"""Ever closer looks at ever fewer animals: retrieval, coarse match, close match, final match."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import product

import numpy as np

from bovid_match import threads
from bovid_match.features.base import extracted
from bovid_match.features.embedding import Compact
from bovid_match.photos.framing import View
from bovid_match.search.branch import Branch
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.settings import Effort
from bovid_match.search.state import Search, best


def scanned(
    branches: Sequence[Branch], views: Sequence[View], enrolled: Enrolled, effort: Effort
) -> Search:
    """A search in which each branch has had its first look at the whole gallery."""
    search = Search(views, enrolled, effort)
    needs = [need for branch in reversed(branches) for need in branch.needs(search)]
    list(threads.each(lambda need: extracted(*need), needs))
    for branch in branches:
        search.found[branch.name] = branch.scan(search)
    return search


class Cascade:
    """One query's way through the stages. A `claimed` animal passes all of them."""

    def __init__(
        self, branches: Sequence[Branch], retrieval: Compact, search: Search, claimed: int | None
    ) -> None:
        self._branches, self._search, self._effort = branches, search, search.effort
        self._claimed = set() if claimed is None else {claimed}
        self._likeness = search.cosines(retrieval).max(axis=1)
        self._nearness = self._likeness.max(axis=0)
        self._next_best: list[int] = []
        self._shortlist: set[int] = set()
        self._finalists: set[int] = set()

    def run(self) -> set[int]:
        """Returns the shortlist."""
        self.retrieve()
        self._look_closely()
        if self._next_best and not any(b.is_convinced(self._search) for b in self._branches):
            self._reach_further()
            self._look_closely()
        for branch in self._branches:
            branch.finish(self._search, self._finalists)
        return self._shortlist

    def retrieve(self) -> None:
        """Give a coarse match to the animals that the retrieval embedding finds most alike."""
        enrolled, effort = self._search.enrolled, self._effort
        animals = range(len(enrolled.animals))
        ranked = np.array(self._leaders(self._likeness, animals, effort.photos + effort.further))
        sizes = np.minimum(enrolled.counts[ranked], effort.photos_of_one)
        passing = np.cumsum(sizes) <= effort.photos
        others = [animal for animal in ranked[~passing].tolist() if animal not in self._claimed]
        self._next_best = others[: effort.further]
        self._match_coarsely({*ranked[passing].tolist(), *self._claimed})

    def _reach_further(self) -> None:
        """Try one photo of each animal that came next in retrieval, untilted, and pass the best."""
        search, effort, leading = self._search, self._effort, self._branches[0]
        trial = scanned([leading], search.views, search.enrolled, replace(effort, tilts=(0,)))
        leading.coarse(trial, np.sort([self._nearest_photos(a, 1)[0] for a in self._next_best]))
        passed = self._leaders(
            trial.coarse[leading.name], sorted(self._next_best), effort.from_further
        )
        self._match_coarsely(passed)

    def _match_coarsely(self, animals: Iterable[int]) -> None:
        passed = [(a, self._nearest_photos(a, self._effort.photos_of_one)) for a in sorted(animals)]
        self._search.rows.update(passed)
        rows = np.concatenate([own for _, own in passed])
        for branch in self._branches:
            branch.coarse(self._search, rows)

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

    def _nearest_photos(self, animal: int, count: int) -> np.ndarray:
        return np.sort(best(np.array(self._search.enrolled.rows[animal]), self._nearness, count))

    def _leaders(self, values: np.ndarray, animals: Sequence[int], count: int) -> list[int]:
        """By the mean view plus the best. The views are sorted, so that their order cannot matter."""
        by_view = np.sort(self._search.enrolled.best(values), axis=0)
        return best(np.array(animals), by_view.mean(axis=0) + by_view[-1], count).tolist()
