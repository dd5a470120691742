"""Change a gallery all at once or not at all, and keep a log of the changes.

A change is a list of renames. It is written down first, so that after a kill the next call can
finish it, and its last step renames that note into the log. What is to be destroyed is renamed into
one folder, and whoever finds that folder finishes the erasure.
"""

import json
import logging
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from bovid_match import durable
from bovid_match.errors import GalleryError
from bovid_match.gallery import store

log = logging.getLogger(__name__)

FORMAT_VERSION = 1
STAGING, TRASH = ".bovid/staging", ".bovid/trash"
NEW_PHOTOS = f"{STAGING}/new"
LOG, FACES, CASES, ERASED = ".bovid/log", ".bovid/faces", ".bovid/cases", ".bovid/erased"
_PENDING, _LOCK = ".bovid/pending.json", ".bovid/lock"
_SILENT_WAIT = 2.0  # seconds
_WAIT_FOR_WRITER = 600.0  # seconds; a writer may be indexing before it checks an enrolment
Moves = Sequence[tuple[str, str]]  # from and to, relative to the gallery


def new_key() -> str:
    return f"{datetime.now(UTC):%Y%m%dT%H%M%S.%fZ}-{secrets.token_hex(2)}"


def time_of(key: str) -> str:
    """In ISO 8601."""
    return f"{key[:4]}-{key[4:6]}-{key[6:11]}:{key[11:13]}:{key[13:15]}+00:00"


@dataclass(frozen=True)
class Change:
    """One entry of the log. `photos` are where they lie afterwards, and `notes` are for the user."""

    action: str
    animal: str | None
    photos: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    details: dict[str, Any] = field(default_factory=dict)
    key: str = field(default_factory=new_key)

    @property
    def time(self) -> str:
        return time_of(self.key)

    def to_dict(self) -> dict[str, Any]:
        return vars(self) | {"time": self.time}


@contextmanager
def writing(root: Path, wait: float = _WAIT_FOR_WRITER) -> Iterator[None]:
    """Be the only writer, with whatever a killed one left behind finished or cleared away."""
    try:
        (root / LOG).mkdir(parents=True, exist_ok=True)
        with _lock(root, wait):
            if (root / _PENDING).exists():
                _apply(root, *_read(root / _PENDING))
            _clear_up(root)
            try:
                yield
            finally:
                if not (root / _PENDING).exists():
                    _clear_up(root)
    except TimeoutError as error:
        raise GalleryError(
            f"another program is still writing to {root}: try again later"
        ) from error
    except OSError as error:
        raise GalleryError(
            f"cannot change the gallery {root}: {error.strerror or error}"
        ) from error


def settle(root: Path) -> None:
    """For readers: wait out or finish a change that is half made, if that can be done at once."""
    if os.path.exists(root / _PENDING) or os.path.exists(root / ERASED):
        with suppress(GalleryError), writing(root, wait=1):
            pass


def commit(root: Path, change: Change, moves: Moves = (), is_erasure: bool = False) -> Change:
    """Call it while `writing`. An erasure's moves name the animal, so its entry goes without them."""
    if is_erasure:
        save(root / STAGING / "entry.json", json.dumps(stored_form(change, ()), indent=1).encode())
        moves = [*moves, (f"{STAGING}/entry.json", _entry_path(change))]
    draft = root / STAGING / "pending.json"
    save(draft, json.dumps(stored_form(change, moves), indent=1).encode())
    _sync(root, (root / STAGING).rglob("*"))
    draft.replace(root / _PENDING)
    _apply(root, change, moves)
    return change


def stored_form(change: Change, moves: Moves) -> dict[str, Any]:
    return {"format": FORMAT_VERSION, **vars(change), "moves": moves}


def save(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    durable.create(path, data)


def remove_if_unused(root: Path) -> None:
    """Take away what `writing` made. It raises OSError if `.bovid` holds anything else."""
    (root / LOG).rmdir()
    (root / _LOCK).unlink(missing_ok=True)
    (root / ".bovid").rmdir()


def entry_names(root: Path, action: str = "*") -> list[str]:
    """Newest first."""
    try:
        names = os.listdir(root / LOG)
    except FileNotFoundError, NotADirectoryError:
        return []
    ending = ".json" if action == "*" else f"-{action}.json"
    return sorted(
        (name for name in names if name.endswith(ending) and name[0].isdigit()), reverse=True
    )


def entries_with(root: Path, key: str) -> list[tuple[Change, Moves]]:
    """One or none."""
    names = [name for name in entry_names(root) if name.rpartition("-")[0].rstrip("_") == key]
    return list(read_entries(root, names))


def action_of(name: str) -> str:
    return name.rpartition("-")[2].removesuffix(".json")


def read_entries(root: Path, names: Iterable[str]) -> Iterator[tuple[Change, Moves]]:
    """Passing over any that an erasure has taken meanwhile."""
    folder = os.path.join(root, LOG, "")
    for name in names:
        with suppress(FileNotFoundError):
            yield _read(folder + name)


@contextmanager
def _lock(root: Path, wait: float) -> Iterator[None]:
    from filelock import FileLock  # it imports asyncio, which readers need not wait for

    lock = FileLock(root / _LOCK)
    try:
        lock.acquire(min(wait, _SILENT_WAIT))
    except TimeoutError:
        if wait <= _SILENT_WAIT:
            raise
        if not store.has_locks(root / ".bovid"):
            raise OSError(
                "its disk has no file locks: mount it with them, or use another"
            ) from None
        log.warning("waiting for another program that is writing to %s", root)
        lock.acquire(wait)
    try:
        yield
    finally:
        lock.release()


def _clear_up(root: Path) -> None:
    """The staging folder only ever holds copies. The erased one goes last, as the sign of work to do."""
    shutil.rmtree(root / STAGING, ignore_errors=True)
    if (root / ERASED).exists():
        store.purge(root)
        shutil.rmtree(root / ERASED)


def _entry_path(change: Change) -> str:
    return f"{LOG}/{change.key}-{change.action}.json"


def _read(path: Path | str) -> tuple[Change, Moves]:
    try:
        with open(path, "rb") as file:
            stored = json.loads(file.read())
        if (version := stored.pop("format")) != FORMAT_VERSION:
            raise GalleryError(f"{path} has format {version}: upgrade bovid-match")
        moves = [(str(source), str(target)) for source, target in stored.pop("moves")]
        return Change(**stored | {name: tuple(stored[name]) for name in ("photos", "notes")}), moves
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GalleryError(f"{path} is damaged ({error}): move it out of the gallery") from error


def _apply(root: Path, change: Change, moves: Moves) -> None:
    """Make the moves that are still to be made. If one fails, take them all back.

    A disk may save renames in any order, so each stage is synced before the next begins.
    """
    is_erasure = any(target == _entry_path(change) for _, target in moves)
    entry = f"{ERASED}/pending.json" if is_erasure else _entry_path(change)
    made = []
    try:
        _sync(root, [root / _PENDING])
        for stage in (moves, [(_PENDING, entry)]):
            for source, target in stage:
                _move(root, source, target)
                made.append((source, target))
            _sync(root, (root / path for move in stage for path in move))
    except OSError:
        for source, target in reversed(made):
            _move(root, target, source)
        with suppress(OSError):
            _sync(root, (root / path for move in made for path in move))
        (root / _PENDING).unlink()
        raise


def _sync(root: Path, paths: Iterable[Path]) -> None:
    """The gallery's folders that hold these paths, at any depth, as they may be new themselves."""
    for parent in {parent for path in paths for parent in path.parents}:
        if parent.is_relative_to(root) and parent.is_dir():
            durable.sync_folder(parent)


def _move(root: Path, source: str, target: str) -> None:
    old, new = root / source, root / target
    for path in (old, new):
        if path.name == ".." or not path.parent.resolve().is_relative_to(root.resolve()):
            raise PermissionError(f"{path.parent} leads outside the gallery")
    if os.path.lexists(old):
        if os.path.lexists(new):
            raise FileExistsError(f"{target} is in the way")
        new.parent.mkdir(parents=True, exist_ok=True)
        old.rename(new)
