"""What people have decided about answers and about suspected duplicates."""

import getpass
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovid_match.errors import NotFoundError, OptionError
from bovid_match.gallery import journal, records
from bovid_match.gallery.journal import Change
from bovid_match.gallery.logbook import Logbook
from bovid_match.results.decided import Decided
from bovid_match.results.duplicate import Duplicate
from bovid_match.runtime import digest_of
from bovid_match.search.enrolled import Enrolled

ANSWERS = ("identify", "verify")  # the actions that are cases
UNDECIDED = "undecided"  # takes an earlier decision back


def user(given: str | None = None) -> str:
    """The account's name stands in only if none was given, not for an empty one."""
    if given is not None:
        return given
    with suppress(KeyError, OSError):  # an account with no name
        return getpass.getuser()
    return ""


def decided(entry: Change) -> Decided:
    details = entry.details
    return Decided(entry.notes[0], entry.animal, details.get("by"), details.get("note"), entry.time)


def decide(root: Path, decision: str, animal: str | None, details: dict[str, Any]) -> Change:
    """Call it while `journal.writing`. A pair is noted with its photos, and a case with its question."""
    if not decision.strip():
        raise OptionError("say what was decided")
    if (pair := details.get("pair")) is not None:
        if isinstance(pair, str) or len(pair) != 2 or pair[0] == pair[1]:
            raise OptionError("a pair is two IDs")
        places = records.places(root)
        if absent := [own for own in pair if own not in places]:
            if animal is None or animal in absent or animal not in pair:  # or else just merged
                raise NotFoundError(f"no animal with the ID {absent[0]} is in the gallery")
        else:
            details["photos"] = [_fingerprint(records.contents(root, places[own])) for own in pair]
    if (case := details.get("case")) is not None:
        answers = [own for own, _ in journal.entries_with(root, case) if own.action in ANSWERS]
        if not answers:
            raise NotFoundError(f"the log has no answer with the key {case}")
        details |= {name: answers[0].details[name] for name in ("query", "verdict", "question")}
    return journal.commit(root, Change("decide", animal, (), (decision,), details))


def with_decisions(
    pairs: Iterable[Duplicate], enrolled: Enrolled, logbook: Logbook
) -> Iterator[Duplicate]:
    """A decision follows both animals through renames, and lapses when either's photos change."""
    entries = [own for own in logbook.entries("decide") if own.details.get("pair")]
    numbers = {animal: number for number, animal in enumerate(enrolled.animals)} if entries else {}

    def fingerprint(animal: str) -> str:
        rows = enrolled.rows[numbers[animal]] if animal in numbers else ()
        return _fingerprint(enrolled.entries[row].content for row in rows)

    by_photos = {
        frozenset(own.details["photos"]): own for own in entries[::-1] if "photos" in own.details
    }
    by_ids = {
        frozenset(own.details["pair"]): own for own in entries[::-1] if "photos" not in own.details
    }
    for pair in pairs:
        entry = by_photos.get(frozenset(map(fingerprint, pair.animals)))
        old = by_ids.get(frozenset(pair.animals))
        entry = entry or (old if old and not _has_changed(pair.animals, old, logbook) else None)
        yield replace(
            pair, decision=decided(entry) if entry and entry.notes[0] != UNDECIDED else None
        )


def _has_changed(animals: Sequence[str], entry: Change, logbook: Logbook) -> bool:
    """For a decision that did not note the photos: one of 0.1.0, or one that followed a merge."""
    later = (
        own for animal in animals for own in logbook.entries(animal=animal) if own.key > entry.key
    )
    return any(own.photos or own.action == "unmerge" for own in later)


def _fingerprint(contents: Iterable[str]) -> str:
    return digest_of(sorted(set(contents)))
