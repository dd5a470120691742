"""Remove animals for good, with all that the gallery holds about them. Call these while `journal.writing`."""

import json
import os
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from bovid_match.errors import GalleryError, NotFoundError
from bovid_match.gallery import attributes, folder, ids, journal, records
from bovid_match.gallery.journal import CASES, ERASED, FACES, LOG, STAGING, TRASH, Change, Moves
from bovid_match.gallery.lineage import Event, Lineage
from bovid_match.gallery.logbook import ID_FIELDS
from bovid_match.wording import counted, some

GONE = "[erased]"
_TEXT_FIELDS = ("notes", "note", "reason")
_TELLING = 3  # characters; a shorter ID turns up in any text, so only entries about it are searched


@dataclass(frozen=True)
class _Plan:
    """Paths to destroy, and the new contents of files that merely name the animals."""

    destroyed: list[str]
    rewritten: dict[str, Any]


def erase(root: Path, animals: Collection[str], by: str) -> Change:
    """Also any removed animal that last had one of these IDs."""
    names = sorted(journal.entry_names(root))
    events = dict(zip(names, Lineage(journal.read_entries(root, names)).events, strict=True))
    places = {animal: own for animal, own in records.places(root).items() if animal in animals}
    strays = dict(_unlogged_trash(root, animals, {event.change.key for event in events.values()}))
    named = {life.today.id for event in events.values() for life in event.lives.values()}
    known = named.union(places, strays.values(), attributes.read(root, animals))
    if unknown := sorted(set(animals) - known):
        raise NotFoundError(
            f"no animal with the ID {unknown[0]} is in the gallery, its trash or its log"
        )

    former = {n for e in events.values() for n, life in e.lives.items() if life.today.id in animals}
    plan = _plan(root, events, set(animals), former.union(animals))
    own = [*(place for own in places.values() for place in own), *strays]
    moves = _moves(root, replace(plan, destroyed=[*own, *plan.destroyed]))
    moves = [*moves, *attributes.staged(root, {animal: {} for animal in animals})]
    entry = Change("erase", None, (), (f"{counted(len(animals), 'animal')} erased",), {"by": by})
    journal.commit(root, entry, moves, is_erasure=True)
    return replace(entry, notes=(*entry.notes, *_left(root, own, former.union(animals))))


def empty_trash(root: Path, by: str) -> Change:
    entry = Change("empty", None, (), ("the trash was emptied",), {"by": by})
    return journal.commit(root, entry, _moves(root, _Plan([TRASH], {})), is_erasure=True)


def _plan(root: Path, events: Mapping[str, Event], animals: set[str], names: set[str]) -> _Plan:
    """`names` are the animals' IDs, past and present."""
    ours = {
        event.change.key: {name for name, life in event.lives.items() if life.today.id in animals}
        for event in events.values()
    }
    changes = [event.change for event in events.values()]
    keys, pictured = _about(changes, ours)
    destroyed = [f"{LOG}/{name}" for name, event in events.items() if event.change.key in keys]
    destroyed += [f"{TRASH}/{key}" for key in sorted(keys)]
    destroyed += [
        own for key in sorted(pictured) for own in (f"{FACES}/{key}.json", f"{CASES}/{key}")
    ]
    # A later answer names the query whose photo it used again.
    queries = {
        own.details["query"] for own in changes if own.key in keys and "query" in own.details
    }

    rewritten, telling = {}, {name for name in names if len(name) >= _TELLING}
    for name, event in events.items():
        if (key := event.change.key) not in keys:
            others = event.lives.keys() - ours[key]
            is_reuse = event.change.details.get("reason_code") == "reused"
            scrubber = _Scrubber(
                names - others, (telling - others).union(ours[key], queries if is_reuse else ())
            )
            stored = journal.stored_form(event.change, event.moves)
            if (clean := scrubber(stored)) != stored:
                rewritten[f"{LOG}/{name}"] = clean
    for path in (
        path for path in (root / CASES).glob("*/*.json") if path.parent.name not in pictured
    ):
        stored = json.loads(path.read_bytes())
        if names.intersection(
            map(stored.get, ID_FIELDS)
        ):  # photos that were waiting to be enrolled
            destroyed.append(f"{CASES}/{path.parent.name}")
        elif (clean := _Scrubber(names, names | queries)(stored)) != stored:
            rewritten[path.relative_to(root).as_posix()] = clean
    return _Plan(destroyed, rewritten)


def _about(changes: Sequence[Change], ours: Mapping[str, set[str]]) -> tuple[set[str], set[str]]:
    """The keys of the entries that are about the animals, and of all whose photos show them.

    `ours` has the IDs that they go by in each entry. A claim to another animal is about that one.
    """
    named = [own for own in changes if own.animal in ours[own.key]]
    pictured = {own.key for own in changes if own.details.get("closest") in ours[own.key]}
    pictured.update(own.details["case"] for own in named if "case" in own.details)
    keys = {own.key for own in named}
    keys.update(own.key for own in changes if own.action in ("rename", "unmerge") and ours[own.key])
    keys.update(own.key for own in changes if own.key in pictured and own.animal is None)
    keys |= {own.key for own in changes if own.details.get("case") in keys}
    return keys, keys | pictured


@dataclass(frozen=True)
class _Scrubber:
    """Takes the `names` out of the fields for IDs, and those `in_text` out of what people read."""

    names: set[str]
    in_text: set[str]

    def __call__(self, value: Any, field: str = "") -> Any:
        if isinstance(value, dict):
            if field == "rival" and value["animal"] in self.names:
                return None
            return (
                value
                if field in ("attributes", "columns")
                else {n: self(v, n) for n, v in value.items()}
            )
        if isinstance(
            value, list | tuple
        ):  # a candidate goes whole, with its photos and attributes
            kept = (v for v in value if not (isinstance(v, dict) and v.get("animal") in self.names))
            if field == "reused":
                kept = (own for own in kept if own["query"] not in self.in_text)
            return type(value)(self(own, field) for own in kept)
        if isinstance(value, str) and field in ID_FIELDS and value in self.names:
            return GONE
        if isinstance(value, str) and field in _TEXT_FIELDS:
            for name in sorted(
                {*self.in_text, *map(ids.safe_name, self.in_text)}, key=len, reverse=True
            ):
                if name in value:  # with the rest of a photo's path
                    value = re.sub(
                        rf"(?<![^\W_]){re.escape(name)}(?![^\W_])(/[^,]*\.\w+)?", GONE, value
                    )
        return value


def _moves(root: Path, plan: _Plan) -> Moves:
    """A rewritten file gets a new name, so that the moves can be made again after a kill."""
    moves = []
    for number, (path, stored) in enumerate(plan.rewritten.items()):
        journal.save(root / STAGING / f"{number}.json", json.dumps(stored, indent=1).encode())
        start, dash, end = path.rpartition("-" if path.startswith(LOG) else ".")
        moves.append((f"{STAGING}/{number}.json", f"{start}_{dash}{end}"))
    gone = [path for path in (*plan.destroyed, *plan.rewritten) if os.path.lexists(root / path)]
    return moves + [(path, f"{ERASED}/{number}") for number, path in enumerate(gone)]


def _unlogged_trash(
    root: Path, animals: Collection[str], logged: set[str]
) -> Iterator[tuple[str, str]]:
    """Paths with their animal, for a gallery whose log was deleted."""
    for path in (root / TRASH).glob("*/*"):
        with suppress(GalleryError):
            animal = folder.animal_at(path.name + "/" * path.is_dir())
            if path.parent.name not in logged and animal in animals:
                yield path.relative_to(root).as_posix(), animal


def _left(root: Path, places: list[str], names: set[str]) -> Iterator[str]:
    """What is not ours to destroy."""
    if any((root / ERASED / str(number)).is_symlink() for number in range(len(places))):
        yield "a link was erased, but not the photos that it led to"
    if others := [
        a for a, own in attributes.read(root).items() if names.intersection(own.values())
    ]:
        yield f"an attribute of {some(others)} still holds an erased ID"
