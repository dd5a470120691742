"""Work out from the log whose the photos in the trash are. IDs change, and are used again."""

import os
from dataclasses import dataclass
from pathlib import Path

from bovid_match.errors import GalleryError
from bovid_match.gallery import journal
from bovid_match.gallery.journal import NEW_PHOTOS, Change, Moves


@dataclass(frozen=True)
class Removal:
    """`owner` is the animal's ID today, and `owner_stayed` whether it is still in the gallery.

    `origins` maps each path in the trash to where it lay.
    """

    key: str
    owner: str
    owner_stayed: bool
    origins: dict[str, str]


@dataclass(eq=False)
class _Animal:
    """One animal through all its IDs."""

    id: str
    merged_into: "_Animal | None" = None

    @property
    def today(self) -> "_Animal":
        return self.merged_into.today if self.merged_into else self


def last_removal(root: Path, animal: str) -> Removal:
    """The latest that is still in the trash: of the animal with this ID, or else that had it."""
    enrolled: dict[str, _Animal] = {}
    removed: dict[str, tuple[_Animal, Change, Moves]] = {}

    def enter(own: _Animal, name: str) -> None:
        own.id = name
        if (holder := enrolled.setdefault(name, own)) is not own:
            own.merged_into = holder

    for change, moves in reversed(list(journal.history(root))):
        name = str(change.animal)
        if change.action == "enroll" and moves and moves[0][0] == NEW_PHOTOS:  # a new folder
            enrolled[name] = _Animal(name)
        elif change.action == "rename":
            enter(enrolled.pop(change.details["from"], _Animal(name)), name)
        elif change.action == "remove":
            removed[change.key] = enrolled.setdefault(name, _Animal(name)), change, moves
            if not change.details.get("photos_left", any("/" in origin for origin, _ in moves)):
                del enrolled[name]
        elif change.action == "restore" and change.details["of"] in removed:
            enter(removed[change.details["of"]][0].today, name)

    newest_first = [(own.today, change, moves) for own, change, moves in reversed(removed.values())]
    by_id = [own for own in newest_first if own[0].id == animal]
    for own, change, moves in by_id + [own for own in newest_first if own[1].animal == animal]:
        if origins := {now: then for then, now in moves if os.path.lexists(root / now)}:
            return Removal(change.key, own.id, enrolled.get(own.id) is own, origins)
    raise GalleryError(f"the trash holds nothing of {animal}")
