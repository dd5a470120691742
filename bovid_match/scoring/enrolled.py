"""The enrolled photos as a method sees them, wherever their features are kept."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import groupby

import numpy as np

from bovid_match import threads
from bovid_match.features import Extractor, Features
from bovid_match.photos.decode import PhotoSource, load


@dataclass(frozen=True, order=True)
class Entry:
    """`digest` identifies the content, so that order does not depend on the names of files."""

    animal: str
    digest: str
    photo: str


class Enrolled:
    """A snapshot of a gallery. `rows[a]` is the range of `entries` that show `animals[a]`."""

    def __init__(
        self, entries: Iterable[Entry], fetch: Callable[[Extractor, Entry], Features]
    ) -> None:
        copies = groupby(sorted(entries), lambda entry: (entry.animal, entry.digest))
        self.entries = [next(same) for _, same in copies]
        self.fetch = fetch
        self.animals: list[str] = []
        self.rows: list[range] = []
        for animal, own in groupby(self.entries, lambda entry: entry.animal):
            start = self.rows[-1].stop if self.rows else 0
            self.animals.append(animal)
            self.rows.append(range(start, start + len(list(own))))
        self._whole: tuple[Enrolled, np.ndarray] | None = None
        self._stacks: dict[str, Features] = {}

    @classmethod
    def in_memory(cls, photos: Iterable[tuple[str, PhotoSource]]) -> "Enrolled":
        """Enrol (animal, photo) pairs that are in no gallery. Features are extracted on demand."""

        def enter(numbered: tuple[int, tuple[str, PhotoSource]]) -> tuple[Entry, PhotoSource]:
            number, (animal, source) = numbered
            photo = load(source, f"enrolled photo {number}")
            return Entry(animal, photo.digest, photo.name), source

        sources = dict(threads.each(enter, enumerate(photos, 1)))
        fetch: Callable[..., Features] = cache(lambda by, entry: by.extract(load(sources[entry])))
        return cls(sources, fetch)

    def without(self, rows: Collection[int]) -> "Enrolled":
        """The same gallery less these photos. It shares the features that are loaded already."""
        kept = [row for row in range(len(self.entries)) if row not in rows]
        rest = Enrolled([self.entries[row] for row in kept], self.fetch)
        rest._whole = self, np.array(kept)
        return rest

    def features(self, extractor: Extractor, row: int) -> Features:
        return self.fetch(extractor, self.entries[row])

    def stack(
        self, extractor: Extractor, reduce: Callable[[Features], Features] | None = None
    ) -> Features:
        """Every photo's features along a new first axis, once `reduce` has made them small and equal."""
        if self._whole:
            return self._whole[0].stack(extractor, reduce).at(self._whole[1])
        if extractor.key not in self._stacks:
            features = threads.each(lambda entry: self.fetch(extractor, entry), self.entries)
            self._stacks[extractor.key] = stacked(
                list(map(reduce, features) if reduce else features)
            )
        return self._stacks[extractor.key]

    def best(self, values: np.ndarray) -> np.ndarray:
        """Reduce the last axis from photos to animals by its maximum, passing over NaN."""
        best: np.ndarray = np.fmax.reduceat(values, [rows.start for rows in self.rows], axis=-1)
        return best


def stacked(features: Sequence[Features]) -> Features:
    return Features(
        *(
            np.stack([getattr(f, name) for f in features])
            for name in ("points", "descriptors", "weights")
        )
    )
