"""The enrolled photos as a method sees them, wherever their features are kept."""

from bisect import bisect_left
from collections.abc import Callable, Collection, Iterable, Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from operator import itemgetter
from typing import Any, NamedTuple

import numpy as np

from bovid_match import threads
from bovid_match.errors import NotFoundError
from bovid_match.features.base import Arrays, Extractor, Packable, Stored, extracted, stacked
from bovid_match.features.record import RECORDS, PhotoRecord
from bovid_match.photos.decode import Photo, PhotoSource, box_in, load, with_box, without_box
from bovid_match.photos.framing import Framer, View


class Entry(NamedTuple):
    """`content` identifies what is compared, so that order does not depend on the names of files."""

    animal: str
    content: str
    photo: str

    @property
    def sha256(self) -> str:
        return without_box(self.content)


def content_of(sha256: str, name: str) -> str:
    """One file is two photos if its name marks two different heads."""
    return with_box(sha256, box_in(name))


@dataclass(frozen=True)
class Describer:
    """All that is worked out from an enrolled photo: its record, and each extractor's features."""

    framer: Framer
    extractors: tuple[Extractor[Any], ...]

    def key(self, stored: Stored[Any]) -> str:
        return f"{self.framer.key}/{stored.key}"

    @property
    def keys(self) -> tuple[str, ...]:
        return (self.key(RECORDS), *map(self.key, self.extractors))

    def describe(self, photo: Photo, keys: Collection[str]) -> dict[str, Packable]:
        return self.of_view(self.framer.view(photo), keys)

    def of_view(self, view: View, keys: Collection[str]) -> dict[str, Packable]:
        found = {self.key(e): extracted(e, view) for e in self.extractors if self.key(e) in keys}
        return found | (
            {self.key(RECORDS): PhotoRecord.of(view)} if self.key(RECORDS) in keys else {}
        )


Fetch = Callable[[Stored[Any], Sequence[Entry]], list[Any]]


class Enrolled:
    """A snapshot of a gallery. `rows[a]` is the range of `entries` that show `animals[a]`.

    `unread` names the gallery's other animals, of which no photo can be read. `stacks` are the
    features that have been loaded for all the photos, by key.
    """

    def __init__(
        self,
        entries: Iterable[Entry],
        fetch: Fetch,
        source: Callable[[Entry], PhotoSource],
        unread: Sequence[str] = (),
    ) -> None:
        self.unread = unread
        self.entries = [next(same) for _, same in groupby(sorted(entries), itemgetter(0, 1))]
        self.fetch, self.source = fetch, source
        sizes = {a: len(list(own)) for a, own in groupby(self.entries, itemgetter(0))}
        self.animals, self.counts = list(sizes), np.array(list(sizes.values()), int)
        self._whole: tuple[Enrolled, np.ndarray] | None = None
        self.stacks: dict[str, Any] = {}
        self._inherited: dict[str, tuple[list[Entry], Any]] = {}

    @classmethod
    def in_memory(cls, photos: Iterable[tuple[str, PhotoSource]], describer: Describer) -> Enrolled:
        """Enrol (animal, photo) pairs that are in no gallery."""

        def enter(
            pair: tuple[str, PhotoSource],
        ) -> tuple[Entry, tuple[PhotoSource, dict[str, Packable]]]:
            photo = load(pair[1])
            entry = Entry(pair[0], content_of(photo.sha256 or photo.digest, photo.name), photo.name)
            return entry, (pair[1], describer.describe(photo, describer.keys))

        held = dict(threads.each(enter, photos))
        return cls(
            held,
            lambda extractor, entries: [held[e][1][describer.key(extractor)] for e in entries],
            lambda entry: held[entry][0],
        )

    @classmethod
    def of_views(cls, views: Sequence[View]) -> Enrolled:
        """One animal of these views, whose features are extracted as they are needed."""
        held = {Entry("", view.digest, view.name): view for view in views}

        def fetch(stored: Any, entries: Sequence[Entry]) -> list[Any]:
            own = (held[entry] for entry in entries)
            return [PhotoRecord.of(v) if stored is RECORDS else extracted(stored, v) for v in own]

        return cls(held, fetch, lambda entry: held[entry].photo)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.cumsum(self.counts) - self.counts

    @cached_property
    def rows(self) -> list[range]:
        return [range(*ends) for ends in pairwise([*self.starts.tolist(), len(self.entries)])]

    def number_of(self, animal: str) -> int | None:
        number = bisect_left(self.animals, animal)
        return number if self.animals[number : number + 1] == [animal] else None

    def rows_of(self, animals: np.ndarray) -> np.ndarray:
        """Of the animals with these numbers, in their order."""
        counts = self.counts[animals]
        return np.arange(counts.sum()) + np.repeat(
            self.starts[animals] - counts.cumsum() + counts, counts
        )

    def keeping(self, rows: np.ndarray) -> Enrolled:
        """These photos alone, given in order. It shares the features that are loaded already."""
        if len(rows) == len(self.entries):
            return self
        part = Enrolled((), self.fetch, self.source, self.unread)
        owners, part.counts = np.unique(
            np.searchsorted(self.starts, rows, "right") - 1, return_counts=True
        )
        part.entries = [self.entries[row] for row in rows.tolist()]
        part.animals = [self.animals[number] for number in owners.tolist()]
        part._whole = (self._whole[0], self._whole[1][rows]) if self._whole else (self, rows)
        return part

    def without(self, rows: Collection[int]) -> Enrolled:
        return self.keeping(np.delete(np.arange(len(self.entries)), list(rows)))

    def only(self, animals: Collection[str]) -> Enrolled:
        numbers = sorted(n for n in map(self.number_of, animals) if n is not None)
        if not numbers:
            raise NotFoundError("none of the animals searched has a readable photo")
        part = copy(self.keeping(self.rows_of(np.array(numbers))))
        part.unread = [animal for animal in self.unread if animal in animals]
        return part

    def inherit(self, earlier: Enrolled) -> None:
        """Spare reading again what an earlier snapshot of the same gallery has loaded."""
        loaded = {key: (earlier.entries, stack) for key, stack in copy(earlier.stacks).items()}
        self._inherited = earlier._inherited | loaded

    def record(self, row: int) -> PhotoRecord:
        return self.features(RECORDS, row)

    def features[Kind: Packable](self, stored: Stored[Kind], row: int) -> Kind:
        return self.fetch(stored, [self.entries[row]])[0]

    def stack[Stackable: Arrays](
        self, stored: Stored[Stackable], rows: np.ndarray | None = None
    ) -> Stackable:
        """Features of one shape along a new first axis. A stack of all the photos is kept."""
        if rows is not None:
            return stacked(self.fetch(stored, [self.entries[row] for row in rows]))
        if self._whole:
            return self._whole[0].stack(stored).at(self._whole[1])
        if stored.key not in self.stacks:
            self.stacks[stored.key] = self._load(stored)
        return self.stacks[stored.key]

    def best(self, values: np.ndarray) -> np.ndarray:
        """Reduce the last axis from photos to animals by its maximum, passing over NaN."""
        return np.fmax.reduceat(values, self.starts, axis=-1)

    def _load[Stackable: Arrays](self, stored: Stored[Stackable]) -> Stackable:
        earlier, old = self._inherited.pop(stored.key, ([], None))
        if old is None:
            return stacked(self.fetch(stored, self.entries))
        place = {entry.content: row for row, entry in enumerate(earlier)}
        rows = np.array([place.get(entry.content, -1) for entry in self.entries])
        stack, new = old.at(rows), np.flatnonzero(rows < 0)
        for row, own in zip(new, self.fetch(stored, [self.entries[r] for r in new]), strict=True):
            for whole, part in zip(stack.arrays, own.arrays, strict=True):
                whole[row] = part
        return stack
