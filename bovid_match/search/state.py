"""What the cascade and its branches know of one query so far."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from bovid_match.features.base import Arrays, Extractor
from bovid_match.matching.affine import Alignment
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.search.poses import posed
from bovid_match.search.settings import Effort

# What has been worked out for a pose and an enrolled photo, under the name of that work.
Known = dict[tuple[str, Photo | None, Entry], Any]


class Search:
    """Arrays are (views, photos), and a `row` numbers an enrolled photo.

    Each branch keeps its values in `found` under its name, and in `coarse` if it has a say in the
    shortlist. `rows` holds the photos of each animal that retrieval has passed. The leading branch
    settles `tilts`, the number of the pose that suits each photo, and `alignments`.
    `known` may come from an earlier pass of the same query.
    """

    def __init__(
        self, views: Sequence[View], enrolled: Enrolled, effort: Effort, known: Known | None = None
    ) -> None:
        self._known = {} if known is None else known
        self.views, self.enrolled, self.effort = views, enrolled, effort
        self.shape = len(views), len(enrolled.entries)
        self.poses = [[posed(view, tilt) for tilt in effort.tilts] for view in views]
        self.found: dict[str, np.ndarray] = {}
        self.coarse: dict[str, np.ndarray] = {}
        self.rows: dict[int, np.ndarray] = {}
        self.tilts = np.zeros(self.shape, int)
        self.alignments: dict[tuple[int, int], Alignment] = {}
        self._loaded: dict[tuple[str, int], tuple[Any, int]] = {}

    def pose(self, view: int, row: int) -> Photo:
        return self.poses[view][self.tilts[view, row]]

    def once[Value](
        self, name: str, pose: Photo | None, row: int, work: Callable[[], Value]
    ) -> Value:
        """With no `pose`, the work is on the enrolled photo alone."""
        return self.once_each(name, pose, [row], lambda _: [work()])[0]

    def once_each[Value](
        self,
        name: str,
        pose: Photo | None,
        rows: Sequence[int],
        work: Callable[[np.ndarray | slice], Iterable[Value]],
    ) -> list[Value]:
        """A value for each of these photos. `work` is given the places in `rows` that lack one."""
        keys = [(name, pose, self.enrolled.entries[row]) for row in rows]
        if new := [place for place, key in enumerate(keys) if key not in self._known]:
            # Indexing a stack by a slice copies nothing.
            places = slice(None) if len(new) == len(keys) else np.array(new)
            self._known.update(zip([keys[place] for place in new], work(places), strict=True))
        return [self._known[key] for key in keys]

    def load[Stackable: Arrays](
        self, extractor: Extractor[Stackable], rows: np.ndarray
    ) -> Stackable:
        """These photos' features as a stack. `loaded` then gives each without reading it again."""
        stack = self.enrolled.stack(extractor, rows)
        key = extractor.key
        self._loaded |= {(key, row): (stack, n) for n, row in enumerate(rows.tolist())}
        return stack

    def loaded[Stackable: Arrays](self, extractor: Extractor[Stackable], row: int) -> Stackable:
        """A stack of one."""
        stack, number = self._loaded[extractor.key, row]
        return stack.at(slice(number, number + 1))


def best(among: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    """The `count` of these indices with the highest values. Ties go to the earlier one."""
    lowness = -values[among]
    if 0 < count < len(among) // 8:  # a partition spares sorting a whole gallery
        is_near = ~(lowness > np.partition(lowness, count)[count])
        among, lowness = among[is_near], lowness[is_near]
    return among[np.argsort(lowness, kind="stable")[:count]]


def standings(values: np.ndarray) -> np.ndarray:
    """The mean view plus the best, of (views, animals). In doubles, their order cannot matter."""
    return np.asarray(values.astype(np.float32).mean(axis=0, dtype=float) + values.max(axis=0))
