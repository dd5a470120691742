"""Keep the index in step with the folder: each photo's features are extracted once."""

import hashlib
import logging
import os
import threading
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from bovid_match import threads
from bovid_match.errors import GalleryError, PhotoError
from bovid_match.features.base import Stored
from bovid_match.gallery import folder, journal, store, summary
from bovid_match.gallery.folder import Listing, PhotoFile
from bovid_match.photos.dates import day_of
from bovid_match.photos.decode import attempted, load
from bovid_match.progress import Progress
from bovid_match.search.enrolled import Describer, Enrolled, Entry, content_of

log = logging.getLogger(__name__)

_PHOTOS_PER_COMMIT = 32  # each commit waits for the disk; a kill loses at most this many
_ATTEMPTS = 6


class EmptyGalleryError(GalleryError):
    """There is nothing to compare with."""


class _StaleError(GalleryError):
    """A photo has changed since the folder was listed."""


@dataclass(frozen=True)
class _Snapshot:
    """`entries` holds None for a file that cannot be read."""

    listing: Listing = field(default_factory=Listing)
    entries: dict[PhotoFile, Entry | None] = field(default_factory=dict)
    enrolled: Enrolled | None = None


class Index:
    """`each` spreads the reading of photos. Given another's file to `follow`, it never writes.

    One that `watches` the folder is quicker from its second use on, and one that does not at its first.
    """

    def __init__(
        self,
        root: Path,
        progress: Progress,
        each: threads.Each = threads.each,
        follow: Path | None = None,
        watches: bool = True,
    ) -> None:
        self._root, self._progress, self._each = root, progress, each
        self._lock = threading.Lock()
        self._scanner = folder.Scanner(root, watches=watches)
        self._summarises = not (watches or follow)
        self._store = store.Store(follow, writable=False) if follow else None
        self._snapshots: dict[tuple[str, ...], _Snapshot] = {}
        self._stamps: dict[str, str] = {}
        self._days: dict[PhotoFile, str | None] = {}
        self._rebuilds = 0
        self._unreadable: dict[str, str] = {}
        self._reported: set[str] = set()

    @property
    def file(self) -> Path | None:
        return self._opened().path

    def listing(self) -> Listing:
        with self._lock:
            return self._scan()

    def problems(self) -> list[str]:
        """Why files were left out of the gallery."""
        listing = self.listing()
        unreadable = (self._unreadable.get(file.path) for file in listing.files)
        return sorted({*listing.problems, *filter(None, unreadable)})

    def days(self, files: Sequence[PhotoFile]) -> list[str | None]:
        """When each was taken. Its tags are read once, and nothing is extracted."""
        with self._lock:
            if any(file not in self._days for file in files):
                try:
                    self._read_days(files)
                except store.DamagedIndexError as error:
                    log.warning("%s; rebuilding it from the photos", error)
                    self._discard()
                    self._read_days(files)
            return [self._days[f] if f.settled else self._days.pop(f) for f in files]

    def _read_days(self, files: Sequence[PhotoFile]) -> None:
        index = self._opened()
        index.prepare()
        known = index.days()
        stale = [f for f in files if not f.settled or known.get(f.path, ("",))[0] != f.stamp]
        read = {
            file.path: (file.stamp, day_of(self._root, file.path))
            for file in (self._progress(stale, len(stale), "Reading dates") if stale else ())
        }
        if settled := {file.path: read[file.path] for file in stale if file.settled}:
            index.update_days(settled)
        known |= read
        self._days |= {file: known[file.path][1] for file in files}

    def use[Outcome](
        self, describer: Describer, work: Callable[[Enrolled], Outcome], rescan: bool = True
    ) -> Outcome:
        """Do `work` on the gallery as it is now, and again if it changes meanwhile or proves damaged."""
        for attempt in range(_ATTEMPTS - 1):
            rebuilds = self._rebuilds
            try:
                enrolled = self._current(describer, rescan or attempt > 0)
                outcome = work(enrolled)
                self._summarise(describer, enrolled)
                return outcome
            except _StaleError:
                with self._lock:
                    self._scanner.forget()
            except store.DamagedIndexError as error:
                with self._lock:
                    if rebuilds == self._rebuilds:  # another thread may have met the damage first
                        log.warning("%s; rebuilding it from the photos", error)
                        self._discard()
        return work(self._current(describer, True))

    def discard(self) -> None:
        with self._lock:
            self._discard()

    def close(self) -> None:
        """Windows cannot delete a folder while its index is open."""
        if self._store:
            self._store.close()

    def _discard(self) -> None:
        self._opened().discard()
        self._snapshots.clear()
        self._rebuilds += 1

    def _opened(self) -> store.Store:
        self._store = self._store or store.Store(store.location(self._root))
        return self._store

    def _scan(self) -> Listing:
        journal.settle(self._root)
        return self._scanner.scan()

    def _current(self, describer: Describer, rescan: bool) -> Enrolled:
        with self._lock:
            last = self._snapshots.get(describer.keys)
            if last is None and (last := self._summarised(describer)):
                self._snapshots[describer.keys] = last
            elif last is None or rescan:
                listing = self._scan()
                if last is None or listing is not last.listing:
                    last = self._snapshots[describer.keys] = self._next(
                        last or _Snapshot(), listing, describer
                    )
        if last.enrolled is None:
            raise EmptyGalleryError(
                f"the gallery {self._root} has no readable photos: {folder.LAYOUT}"
            )
        return last.enrolled

    def _next(self, last: _Snapshot, listing: Listing, describer: Describer) -> _Snapshot:
        self._report(listing.problems)
        self._stamps = {file.path: file.stamp for file in listing.files}
        changed = [file for file in listing.files if not file.settled or file not in last.entries]
        known = last.entries | (self._update(changed, describer) if listing.files else {})
        entries = {file: known[file] for file in listing.files}
        readable = sorted(filter(None, entries.values()))
        if not readable:
            return _Snapshot(listing, entries)
        listed = listing.passed_over.union(file.animal for file in listing.files)
        unread = sorted(listed.difference(entry.animal for entry in readable))
        if last.enrolled and (last.enrolled.entries, last.enrolled.unread) == (readable, unread):
            return _Snapshot(listing, entries, last.enrolled)
        enrolled = self._enrolled(readable, describer, unread)
        if last.enrolled:
            enrolled.inherit(last.enrolled)
        return _Snapshot(listing, entries, enrolled)

    def _enrolled(
        self, entries: list[Entry], describer: Describer, unread: Sequence[str] = ()
    ) -> Enrolled:
        return Enrolled(
            entries, partial(self._fetch, describer), lambda e: self._root / e.photo, unread
        )

    def _summarised(self, describer: Describer) -> _Snapshot | None:
        if not (self._summarises and self.file):
            return None
        journal.settle(self._root)
        if not (found := summary.read(self._root, self.file, describer)):
            return None
        self._summarises, self._stamps = False, found.stamps
        enrolled = self._enrolled(found.entries, describer)
        enrolled.stacks = found.stacks
        return _Snapshot(enrolled=enrolled)

    def _summarise(self, describer: Describer, enrolled: Enrolled) -> None:
        """Once, after a query has shown which features it reads for the whole gallery."""
        if not (
            self._summarises and enrolled.stacks and len(enrolled.entries) >= summary.FEWEST_PHOTOS
        ):
            return
        with self._lock:
            last = self._snapshots.get(describer.keys, _Snapshot())
            is_whole = self._summarises and last.enrolled is enrolled and not self._unreadable
            self._summarises = False
            if is_whole and self.file and (stamps := self._scanner.stamps(last.listing)):
                made = summary.Summary(stamps, enrolled.entries, dict(enrolled.stacks))
                summary.write(self._root, self.file, describer, made)

    def _update(
        self, files: list[PhotoFile], describer: Describer
    ) -> dict[PhotoFile, Entry | None]:
        """Bring the store up to date for these files, and drop the paths that are gone."""
        index = self._opened()
        index.prepare()
        known = index.files()
        if any("/" not in file.path and file.path not in known for file in files):
            log.warning(
                "each photo lying loose in %s counts as one animal, named after the file",
                self._root,
            )
        for file in files:
            self._unreadable.pop(file.path, None)

        stale = {f.path: f for f in files if known.get(f.path, (None,))[0] != f.stamp}
        changed = {
            path: (stale[path].stamp if stale[path].settled else "", digest)
            for path, digest in self._read(partial(_digest, self._root), stale, "Reading photos")
        }
        gone = (
            known.keys() - self._stamps.keys()
            | known.keys() & self._unreadable.keys() & stale.keys()
        )
        changed = {path: state for path, state in changed.items() if state != known.get(path)}
        if changed or gone:
            index.update_files(changed, gone)
        known |= changed
        digests = {f.path: known[f.path][1] for f in files if f.path not in self._unreadable}
        self._extract_missing(digests, describer)
        return {
            file: None
            if file.path in self._unreadable
            else Entry(file.animal, digests[file.path], file.path)
            for file in files
        }

    def _extract_missing(self, digests: dict[str, str], describer: Describer) -> None:
        index, waiting = self._opened(), []
        contents = set(digests.values())
        lacking = {key: index.lacking(key, contents) for key in describer.keys}
        keys = [key for key in lacking if lacking[key]]
        wanted = set().union(*lacking.values())
        paths = [path for path, digest in digests.items() if digest in wanted]
        for _, described in self._read(
            partial(_describe, self._root, describer, keys), paths, "Indexing"
        ):
            waiting.append(described)
            if len(waiting) == _PHOTOS_PER_COMMIT:
                index.put(waiting)
                waiting = []
        if waiting:
            index.put(waiting)

    def _read[Outcome](
        self, read: Callable[[str], Outcome], paths: Collection[str], label: str
    ) -> Iterable[tuple[str, Outcome]]:
        """Each path with what was read from it. One that fails is reported and left out."""
        if not paths:
            return
        outcomes = self._progress(self._each(partial(attempted, read), paths), len(paths), label)
        for outcome, path in zip(outcomes, paths, strict=True):
            if not isinstance(outcome, PhotoError):
                yield path, outcome
                continue
            self._unreadable[path] = path + str(outcome).removeprefix(str(self._root / path))
            if os.path.lexists(self._root / path):  # or else a writer has just moved it
                self._report([self._unreadable[path]])

    def _fetch(
        self, describer: Describer, stored: Stored[Any], entries: Sequence[Entry]
    ) -> list[Any]:
        """Features are gone from the index if another process has just pruned or rebuilt it."""
        key = describer.key(stored)
        if len(entries) == 1:  # a close look, which must be at the photo as it is now
            self._check_unchanged(entries[0].photo)
        found = self._opened().get(key, stored.kind, [entry.content for entry in entries])
        for entry in (entry for entry in entries if entry.content not in found):
            with suppress(PhotoError):
                digest, features = _describe(self._root, describer, [key], entry.photo)
                found[digest] = features[key]
            if entry.content not in found:
                raise _StaleError(f"{entry.photo} keeps changing while it is being read")
        return [found[entry.content] for entry in entries]

    def _check_unchanged(self, path: str) -> None:
        with suppress(OSError):
            if folder.stamp(os.stat(self._root / path)) == self._stamps.get(path):
                return
        raise _StaleError(f"{path} keeps changing while it is being read")

    def _report(self, problems: Iterable[str]) -> None:
        for problem in sorted(set(problems) - self._reported):
            self._reported.add(problem)
            log.warning("left out of the gallery: %s", problem)


def _digest(root: Path, path: str) -> str:
    try:
        with (root / path).open("rb") as file:
            return content_of(hashlib.file_digest(file, "sha256").hexdigest(), path)
    except OSError as error:
        raise PhotoError(f"{root / path}: {error.strerror}") from error


def _describe(root: Path, describer: Describer, keys: list[str], path: str) -> store.Described:
    photo = load(root / path)
    return content_of(str(photo.sha256), path), describer.describe(photo, keys)
