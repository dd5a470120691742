"""The animals of a gallery as records: their photos, dates and attributes. No photo is decoded."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import groupby
from pathlib import Path
from typing import Any

from bovid_match.errors import NotFoundError, OptionError, TakenError
from bovid_match.gallery import attributes, folder, journal, records, trash
from bovid_match.gallery.attributes import Attributes, Where
from bovid_match.gallery.folder import PhotoFile
from bovid_match.gallery.index import Index
from bovid_match.wording import listed

Known = Mapping[str, Attributes]


@dataclass(frozen=True)
class Animal:
    """`photos` are relative to the gallery. `newest` is the day of the latest that has a date."""

    animal: str
    photos: tuple[str, ...]
    newest: str | None = None
    attributes: Attributes = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))


@dataclass(frozen=True)
class Herd:
    root: Path
    index: Index

    def animals(self, where: Where | None) -> list[Animal]:
        known = self._known()
        return self._described(
            self._files(where, known) if where else self.index.listing().files, known
        )

    def get(self, animal: str) -> Animal | None:
        journal.settle(self.root)
        files = folder.scan(self.root, lambda own: own == animal).files
        return next(iter(self._described(files, attributes.read(self.root, [animal]))), None)

    def among(self, where: Where | None) -> frozenset[str] | None:
        """The IDs to search, or None for all."""
        if not where:
            return None
        return _some(where, {file.animal for file in self._files(where, self._known())})

    def erasable(self, where: Where) -> frozenset[str]:
        known = self._known()
        passes, found = self._test_for(where, known), {f.animal for f in self._files(where, known)}
        whole = (own for own in trash.removals(self.root) if not own.owner_stayed)
        removed = {own.owner for own in whole if passes(own.attributes)}
        if reused := sorted((removed - found).intersection(records.places(self.root))):
            raise TakenError(
                f"{reused[0]} is in the trash, and is now another animal's ID too: rename that one first"
            )
        return _some(where, found | removed)

    def _known(self) -> Known:
        journal.settle(self.root)
        return attributes.read(self.root)

    def _files(self, where: Where, known: Known) -> list[PhotoFile]:
        passes = self._test_for(where, known)
        return folder.scan(self.root, lambda animal: passes(known.get(animal, {}))).files

    def _test_for(self, where: Where, known: Known) -> Callable[[Attributes], bool]:
        """A name that only removed animals have is no misspelling."""
        with suppress(OptionError):
            return attributes.test_for(where, known.values())
        removed = (own.attributes for own in trash.removals(self.root))
        return attributes.test_for(where, [*known.values(), *removed])

    def _described(self, found: Sequence[PhotoFile], known: Known) -> list[Animal]:
        animals, dated = [], zip(found, self.index.days(found), strict=True)
        for animal, own in groupby(dated, lambda pair: pair[0].animal):
            files, days = zip(*own, strict=True)
            paths, newest = (
                tuple(file.path for file in files),
                max(filter(None, days), default=None),
            )
            animals.append(Animal(animal, paths, newest, known.get(animal, {})))
        return animals


def _some(where: Where, animals: set[str]) -> frozenset[str]:
    if not animals:
        values = {n: own if isinstance(own, str) else " or ".join(own) for n, own in where.items()}
        raise NotFoundError(f"no animal has the attributes {listed(values)}")
    return frozenset(animals)
