"""The part of a gallery that compares no photos, and so starts without the matcher."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

from bovid_match import threads
from bovid_match.errors import OptionError
from bovid_match.gallery import attributes, decisions, erasure, folder, ids, journal, records, trash
from bovid_match.gallery.attributes import Where, checked
from bovid_match.gallery.herd import Animal, Herd
from bovid_match.gallery.index import Index
from bovid_match.gallery.journal import Change
from bovid_match.gallery.logbook import Day, Logbook
from bovid_match.gallery.trash import Removal
from bovid_match.progress import Progress, silent


class Register:
    """The animals, their attributes, the trash and the log."""

    def __init__(
        self,
        path: str | os.PathLike[str],
        progress: Progress = silent,
        each: threads.Each = threads.each,
        watch: bool = True,
    ) -> None:
        self.path = folder.checked_root(path)
        self._index = Index(self.path, progress, each, watches=watch)
        self._herd, self._logbook = Herd(self.path, self._index), Logbook(self.path)

    def list(self, where: Where | None = None) -> Sequence[Animal]:
        """In order of ID. No photo is decoded."""
        return self._herd.animals(where)

    def get(self, animal: str) -> Animal | None:
        return self._herd.get(ids.checked_id(animal))

    def attribute_names(self) -> Sequence[str]:
        return attributes.names_in(attributes.read(self.path).values())

    def set(
        self, animal: str, given: Mapping[str, str | None] | None = None, /, **more: str | None
    ) -> Change:
        """Change attributes, given as a mapping or as keywords. An empty value deletes one."""
        with journal.writing(self.path):
            return records.set_attributes(
                self.path, ids.checked_id(animal), checked({**(given or {}), **more})
            )

    def rename(self, animal: str, new: str, merge: bool = False) -> Change:
        """With `merge`, `new` may be enrolled already, and gains this animal's photos."""
        with journal.writing(self.path):
            return records.rename(self.path, ids.checked_id(animal), ids.new_id(new), merge)

    def unmerge(self, key: str) -> Change:
        """Take back the merge with this key in the log, unless either ID has changed since."""
        with journal.writing(self.path):
            return records.unmerge(self.path, key)

    def remove(self, animal: str, photos: Iterable[str] | None = None) -> Change:
        """Move an animal, or only these photos of it, to the gallery's trash."""
        with journal.writing(self.path):
            names = None if photos is None else as_list(photos, "photos")
            return records.remove(self.path, ids.checked_id(animal), names)

    def restore(self, animal: str, merge: bool = False, key: str | None = None) -> Change:
        """Bring back an animal's last removal, or the one with this `key`, under the ID that it has now.

        If that ID was enrolled again meanwhile, it takes `merge` to say that the two are one animal.
        """
        with journal.writing(self.path):
            return records.restore(self.path, ids.checked_id(animal), merge, key)

    def trash(self) -> Sequence[Removal]:
        """What can be restored, newest first."""
        journal.settle(self.path)
        return trash.removals(self.path)

    def erasable(self, where: Where) -> frozenset[str]:
        """The IDs of the animals with these attributes, those in the trash too."""
        return self._herd.erasable(where)

    def erase(self, *animals: str, by: str | None = None) -> Change:
        """Destroy all that the gallery holds of these animals, in its trash and its log too."""
        if not animals:
            raise OptionError("give the ID of an animal to erase")
        with journal.writing(self.path):
            return erasure.erase(self.path, {*map(ids.checked_id, animals)}, decisions.user(by))

    def empty_trash(self, by: str | None = None) -> Change:
        with journal.writing(self.path):
            return erasure.empty_trash(self.path, decisions.user(by))

    def decide(self, decision: str, animal: str | None = None, **details: Any) -> Change:
        """Write a person's decision into the log. No photo is added or moved.

        Among the `details` are `by`, `note`, and a `pair` of IDs or the key of a logged `case`.
        """
        details = {"by": decisions.user()} | {
            n: own for n, own in details.items() if own is not None
        }
        with journal.writing(self.path):
            return decisions.decide(self.path, decision, animal, details)

    def log(
        self, action: str = "*", *, animal: str | None = None, since: Day = None, until: Day = None
    ) -> Iterator[Change]:
        """Changes, refusals, decisions and logged answers, newest first. Both days are included."""
        journal.settle(self.path)
        return self._logbook.entries(action, animal and ids.checked_id(animal), since, until)


def as_list(photos: Iterable[Any], name: str) -> Sequence[Any]:
    if isinstance(photos, str | bytes | os.PathLike) or hasattr(photos, "__array_interface__"):
        raise OptionError(f"{name} must be a list of photos")
    return list(photos)
