"""Join photos into animals by the links between them. A mixed group is far worse than a split one."""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

_SURE = 2.0  # the margin from which one link joins two single photos


class Link(NamedTuple):
    """Two photos fit by this `margin`, in log odds, over what a link needs."""

    margin: float
    one: int
    other: int


class Groups:
    """Photos are numbered. A group goes by its lowest number."""

    def __init__(self, units: Sequence[Sequence[int]], apart: Iterable[tuple[int, int]]) -> None:
        """Each of the `units` is one animal, and each pair that is `apart` is two."""
        self.members = {min(unit): sorted(unit) for unit in units}
        self.of = {photo: min(unit) for unit in units for photo in unit}
        self._links: dict[int, dict[int, list[Link]]] = defaultdict(dict)
        self._apart: dict[int, set[int]] = defaultdict(set)
        for one, other in apart:
            self._apart[self.of[one]].add(other)
            self._apart[self.of[other]].add(one)

    def join(self, links: Iterable[Link]) -> int:
        """The best supported pairs of groups first, on these links and all earlier ones. Counts them."""
        touched = set()
        for link in links:
            one, other = sorted((self.of[link.one], self.of[link.other]))
            if one != other:
                self._between(one, other).append(link)
                touched.add((one, other))
        queue, joins = [(-self._support(*pair), *pair) for pair in touched], 0
        heapq.heapify(queue)
        while queue and queue[0][0] <= 0:
            support, one, other = heapq.heappop(queue)
            if {one, other} <= self.members.keys() and -support == self._support(one, other):
                self._merge(one, other)
                joins += 1
                for third in self._links[one]:
                    pair = min(one, third), max(one, third)
                    heapq.heappush(queue, (-self._support(*pair), *pair))
        return joins

    def _between(self, one: int, other: int) -> list[Link]:
        """One list, which both groups hold."""
        links = self._links[one].setdefault(other, [])
        self._links[other][one] = links
        return links

    def _support(self, one: int, other: int) -> float:
        """From 0 up, enough to join: max(second link, best link - sure - log n) - log m.

        Groups of m and n photos, with m <= n, have had many chances to link by luck. The second
        link must not share a photo with the best, unless that photo is a group by itself.
        """
        if any(self.of[photo] == other for photo in self._apart[one]):
            return float("-inf")
        first, *rest = sorted(self._between(one, other), reverse=True)
        used = {photo for photo in first[1:] if len(self.members[self.of[photo]]) > 1}
        others = (own for own in rest if used.isdisjoint(own[1:]) and {*own[1:]} != {*first[1:]})
        second = next((own.margin for own in others), float("-inf"))
        few, many = sorted(math.log(len(self.members[own])) for own in (one, other))
        return max(second, first.margin - _SURE - many) - few

    def _merge(self, kept: int, gone: int) -> None:
        self.of.update(dict.fromkeys(self.members[gone], kept))
        self.members[kept] = sorted(self.members[kept] + self.members.pop(gone))
        self._apart[kept] |= self._apart.pop(gone, set())
        for third, links in self._links.pop(gone).items():
            del self._links[third][gone]
            if third != kept:
                self._between(kept, third).extend(links)
