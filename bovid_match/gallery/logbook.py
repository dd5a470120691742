"""Find entries of the log without reading them all.

The catalogue has a line for each entry, with a tag for each animal and photo that it names. It is
derived, and only ever appended to: a line that is lost or torn is made again from its entry.
"""

import hashlib
import re
import threading
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path
from typing import Any

from bovid_match.errors import OptionError
from bovid_match.gallery import folder, journal
from bovid_match.gallery.journal import Change

CATALOGUE = ".bovid/index/log.txt"
ID_FIELDS = ("animal", "claimed", "closest", "from", "other", "pair")
_LINE = re.compile(rb"^(\S+\.json)\t[0-9a-f ]*\n", re.M)
Day = str | date | None


class Logbook:
    def __init__(self, root: Path) -> None:
        self._root, self._lock = root, threading.Lock()
        self._lines: bytes | None = None
        self._known: set[str] = set()
        self._stamp: str | None = None

    def entries(
        self, action: str = "*", animal: str | None = None, since: Day = None, until: Day = None
    ) -> Iterator[Change]:
        """Newest first. An `animal`'s include those from before it was renamed."""
        first, last = _key_of(since, 0) or "", _key_of(until, 1) or "~"
        names = journal.entry_names(self._root, action)
        if animal is not None:
            self.refresh(names if action == "*" else None)
            names = sorted(self.of_animal(animal).intersection(names), reverse=True)
        return self.read(name for name in names if first <= name < last)

    def read(self, names: Iterable[str]) -> Iterator[Change]:
        return (change for change, _ in journal.read_entries(self._root, names))

    def of_animal(self, animal: str, before: str = "~") -> set[str]:
        """The names of the entries."""
        names = {name for name in self.tagged(animal) if name < before}
        renames = self.read([name for name in names if name.endswith("-rename.json")])
        for change in (change for change in renames if change.animal == animal):
            names |= self.of_animal(change.details["from"], change.key)
        return names

    def tagged(self, text: str) -> set[str]:
        """The entries that name this ID or hash, as of the last `refresh`. Some may be gone."""
        lines = self._lines or b""
        ends = (found.start() for found in re.finditer(_tag(text), lines))
        starts = (_LINE.match(lines, lines.rfind(b"\n", 0, end) + 1) for end in ends)
        return {found[1].decode() for found in starts if found}

    def refresh(self, names: list[str] | None = None) -> None:
        """With the `names` of all entries, if they are at hand."""
        with self._lock:
            last, self._stamp = self._stamp, folder.settled_stamp(self._root / journal.LOG)
            if (last and last == self._stamp) or not (
                names := names or journal.entry_names(self._root)
            ):
                return
            if self._lines is None:
                self._lines = b""
                with suppress(OSError):
                    stored = (self._root / CATALOGUE).read_bytes()
                    self._lines = stored[: stored.rfind(b"\n") + 1]  # its end may be torn
                self._known = set(b" ".join(_LINE.findall(self._lines)).decode().split())
            new = [name for name in names if name not in self._known]
            lines = b"".join(_line(name, own) for name in new for own in self.read([name]))
            self._lines += lines
            self._known.update(new)
            if lines:
                with suppress(OSError):  # a read-only gallery goes without
                    (self._root / CATALOGUE).parent.mkdir(exist_ok=True)
                    with (self._root / CATALOGUE).open("ab") as file:
                        file.write(lines)


def ids_in(change: Change) -> set[str]:
    """The animals that an entry is about. Up to 0.1.0, a decision held the whole result."""
    result = change.details.get("result")
    parts = [vars(change), change.details, *([result] if isinstance(result, dict) else [])]
    values = [part.get(name) for part in parts for name in ID_FIELDS]
    return {own for value in values for own in _listed(value) if isinstance(own, str)}


def _line(name: str, change: Change) -> bytes:
    hashes = [*_listed(change.details.get("sha256")), change.details.get("question")]
    tags = sorted(map(_tag, ids_in(change).union(str(own) for own in hashes if own)))
    return name.encode() + b"\t" + b" ".join(tags) + b"\n"


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, list | tuple) else [value]


def _tag(text: str) -> bytes:
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:16].encode()


def _key_of(day: Day, later: int) -> str | None:
    """The start of a key at a moment, or at the start of this machine's day so many days `later`."""
    try:
        if isinstance(day, str):
            day = date.fromisoformat(day) if len(day) <= 10 else datetime.fromisoformat(day)
        if day is None:
            return None
        moment = (
            day if isinstance(day, datetime) else datetime.combine(day + timedelta(later), time())
        )
        return f"{moment.astimezone(UTC):%Y%m%dT%H%M%S.%f}"
    except (ValueError, OverflowError, OSError) as error:
        raise OptionError(f"a date is written like 2026-03-31, not {day}") from error
