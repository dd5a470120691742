"""Work out from the log which animal each ID stood for. IDs change, and are used again."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from bovid_match.gallery import journal
from bovid_match.gallery.journal import NEW_PHOTOS, TRASH, Change, Moves
from bovid_match.gallery.logbook import ids_in

CHANGES_OF_ID = ("enroll", "rename", "remove", "restore", "unmerge")


@dataclass(eq=False)
class Life:
    """One animal through all its IDs."""

    id: str
    merged_into: Life | None = None

    @property
    def today(self) -> Life:
        life = self
        while life.merged_into:
            life = life.merged_into
        return life


@dataclass(frozen=True)
class Event:
    """An entry, with the animal behind each ID in it."""

    change: Change
    moves: Moves
    lives: dict[str, Life]

    @property
    def subject(self) -> Life | None:
        return None if self.change.animal is None else self.lives[self.change.animal].today


class Lineage:
    """`enrolled` has the animal that holds each ID at the end. Entries come oldest first."""

    def __init__(self, entries: Iterable[tuple[Change, Moves]]) -> None:
        self.enrolled: dict[str, Life] = {}
        self._only_named: dict[str, Life] = {}  # filed by hand, or never enrolled
        self._moved: dict[str, Life] = {}  # by the key of a removal or a rename
        self.events = [self._event(*entry) for entry in entries]

    def holds(self, life: Life) -> bool:
        """Whether the animal still has its ID, as far as the log knows."""
        return self._holder(life.id) is life

    def _event(self, change: Change, moves: Moves) -> Event:
        name, lives = str(change.animal), {}
        if change.action == "enroll" and moves and moves[0][0] == NEW_PHOTOS:  # a new folder
            self.enrolled[name] = self._only_named.pop(name, Life(name))
        elif change.action == "rename":
            old = change.details["from"]
            if change.details.get("merged"):  # the log may not have met the kept animal yet
                self.enrolled[name] = self._leaving(name)
            lives[old] = self._moved[change.key] = self._leaving(old)
            self._enter(lives[old], name)
        elif change.action == "unmerge" and change.details["of"] in self._moved:
            self._moved[change.details["of"]].merged_into = None
            self._enter(self._moved[change.details["of"]], name)
        elif change.action == "remove":
            lives[name] = self._moved[change.key] = self._leaving(name)
            is_partial = any("/" in origin for origin, now in moves if now.startswith(TRASH))
            if change.details.get("photos_left", is_partial):
                self.enrolled[name] = lives[name]
        elif change.action == "restore" and change.details["of"] in self._moved:
            self._enter(self._moved[change.details["of"]].today, name)
        return Event(
            change, moves, {own: self._holder(own) for own in ids_in(change) - lives.keys()} | lives
        )

    def _holder(self, name: str) -> Life:
        return self.enrolled.get(name) or self._only_named.setdefault(name, Life(name))

    def _leaving(self, name: str) -> Life:
        life = self._holder(name)
        del (self.enrolled if name in self.enrolled else self._only_named)[name]
        return life

    def _enter(self, life: Life, name: str) -> None:
        life.id = name
        if (holder := self.enrolled.setdefault(name, life)) is not life:
            life.merged_into = holder
        if named := self._only_named.pop(name, None):
            named.merged_into = holder


def changes_of_id(root: Path, after: str = "") -> list[tuple[Change, Moves]]:
    """Oldest first."""
    names = (name for name in reversed(journal.entry_names(root)) if name > after)
    return list(
        journal.read_entries(root, (n for n in names if journal.action_of(n) in CHANGES_OF_ID))
    )


class Since:
    """Where the animals and photos of some moment are now. `key` is that of an entry, or like one."""

    def __init__(self, root: Path, key: str) -> None:
        self._later = changes_of_id(root, key)

    def animal(self, name: str) -> str | None:
        """Its ID, or None if it has been removed."""
        then = Change("", name), ()
        lineage = Lineage([then, *self._later])
        life = lineage.events[0].lives[name].today
        return life.id if lineage.holds(life) else None

    def path(self, path: str) -> str:
        """It may lead into the trash."""
        for source, target in (move for _, moves in self._later for move in moves):
            if path == source or path.startswith(f"{source}/"):
                path = target + path[len(source) :]
        return path
