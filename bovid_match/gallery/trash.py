"""What the trash holds, and whose it is."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bovid_match.errors import NotFoundError
from bovid_match.gallery.journal import TRASH, Change
from bovid_match.gallery.lineage import Lineage, changes_of_id


@dataclass(frozen=True)
class Removal:
    """`owner` is the animal's ID today, and `owner_stayed` whether it is still in the gallery.

    `origins` maps each path in the trash to where it lay.
    """

    change: Change
    owner: str
    owner_stayed: bool
    origins: dict[str, str]

    @property
    def attributes(self) -> dict[str, str]:
        """Those that went with a whole animal."""
        return dict(self.change.details.get("attributes", {}))

    def to_dict(self) -> dict[str, Any]:
        change = self.change
        return {
            "key": change.key,
            "time": change.time,
            "animal": self.owner,
            "photos": change.photos,
            "attributes": self.attributes,
        }


def removals(root: Path) -> list[Removal]:
    """Those that are still in the trash, newest first."""
    if not (root / TRASH).is_dir():
        return []
    lineage, found = Lineage(changes_of_id(root)), []
    for event in reversed(lineage.events):
        if event.change.action == "remove" and (own := event.subject):
            moved = {now: then for then, now in event.moves if now.startswith(TRASH)}
            if origins := {now: then for now, then in moved.items() if os.path.lexists(root / now)}:
                found.append(Removal(event.change, own.id, lineage.holds(own), origins))
    return found


def removal_of(root: Path, animal: str, key: str | None) -> Removal:
    """The one with this key, or the latest: of the animal with this ID, or else of one that had it."""
    found = [own for own in removals(root) if key in (None, own.change.key)]
    found = [own for own in found if own.owner == animal] + [
        own for own in found if own.change.animal == animal
    ]
    if not found:
        raise NotFoundError(
            f"the trash holds nothing of {animal}" + " from that removal" * bool(key)
        )
    return found[0]
