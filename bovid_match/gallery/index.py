"""Keep the index in step with the folder: each photo's features are extracted once."""

import hashlib
import logging
import threading
import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from bovid_match import threads
from bovid_match.errors import GalleryError, PhotoError
from bovid_match.features import Extractor, Features
from bovid_match.gallery import folder, store
from bovid_match.gallery.folder import PhotoFile
from bovid_match.photos.decode import load
from bovid_match.progress import Progress
from bovid_match.scoring.enrolled import Enrolled, Entry

log = logging.getLogger(__name__)
Outcome = TypeVar("Outcome")

# A file changed this recently could change again and keep its stamp: FAT keeps times to 2 s.
_SETTLING_NS = 2_000_000_000
_FEATURES_PER_COMMIT = 64  # each commit waits for the disk; a kill loses at most this many


@dataclass(frozen=True)
class _Snapshot:
    files: list[PhotoFile]
    settled: bool
    enrolled: Enrolled


class Index:
    def __init__(self, root: Path, progress: Progress) -> None:
        self._root = root
        self._progress = progress
        self._lock = threading.Lock()
        self._store: store.Store | None = None
        self._snapshots: dict[tuple[str, ...], _Snapshot] = {}
        self._rebuilds = 0
        self._reported: set[str] = set()

    def use(
        self,
        extractors: Sequence[Extractor],
        work: Callable[[Enrolled], Outcome],
        rescan: bool = True,
    ) -> Outcome:
        """Do `work` on the gallery as it is now, rebuilding the index if it proves damaged."""
        rebuilds = self._rebuilds
        try:
            return work(self._current(extractors, rescan))
        except store.DamagedIndexError as error:
            with self._lock:
                if rebuilds == self._rebuilds:  # another thread may have met the damage first
                    log.warning("%s; rebuilding it from the photos", error)
                    self._opened().discard()
                    self._snapshots.clear()
                    self._rebuilds += 1
            return work(self._current(extractors, rescan))

    def _opened(self) -> store.Store:
        self._store = self._store or store.Store(store.location(self._root))
        return self._store

    def _current(self, extractors: Sequence[Extractor], rescan: bool) -> Enrolled:
        keys = tuple(extractor.key for extractor in extractors)
        with self._lock:
            last = self._snapshots.get(keys)
            if last and not rescan:
                return last.enrolled
            settled_before = time.time_ns() - _SETTLING_NS
            listing = folder.scan(self._root)
            if last and last.settled and last.files == listing.files:
                return last.enrolled
            self._report(listing.problems)
            entries = (
                self._update(listing.files, extractors, settled_before) if listing.files else []
            )
            if not entries:
                raise GalleryError(
                    f"the gallery {self._root} has no readable photos: {folder.LAYOUT}"
                )
            enrolled = Enrolled(entries, self._fetch)
            if last and last.enrolled.entries == enrolled.entries:
                enrolled = last.enrolled  # it has features loaded already
            settled = all(file.changed_ns < settled_before for file in listing.files)
            self._snapshots[keys] = _Snapshot(listing.files, settled, enrolled)
            return enrolled

    def _update(
        self, files: list[PhotoFile], extractors: Sequence[Extractor], settled_before: int
    ) -> list[Entry]:
        index = self._opened()
        index.prepare()
        known = index.files()
        if any("/" not in file.path and file.path not in known for file in files):
            log.warning(
                "each photo lying loose in %s counts as one animal, named after the file",
                self._root,
            )

        stale = [file for file in files if known.get(file.path, (None,))[0] != file.stamp]
        digests = self._readable(self._digest, [file.path for file in stale], "Reading photos")
        changed = {
            file.path: (file.stamp if file.changed_ns < settled_before else "", digest)
            for file, digest in zip(stale, digests, strict=True)
            if digest
        }
        kept = {file.path for file in files} - {file.path for file in stale} | changed.keys()
        if changed or known.keys() - kept:
            index.update_files(changed, known.keys() - kept)
        known |= changed
        entries = [Entry(f.animal, known[f.path][1], f.path) for f in files if f.path in kept]
        unreadable = self._extract_missing(entries, extractors)
        return [entry for entry in entries if entry.photo not in unreadable]

    def _extract_missing(self, entries: list[Entry], extractors: Sequence[Extractor]) -> set[str]:
        """Store the features that the index lacks; return the paths that could not be read."""
        index = self._opened()
        stored = [(extractor, index.digests(extractor.key)) for extractor in extractors]
        wanted = {
            e.photo: e.digest for e in entries if any(e.digest not in have for _, have in stored)
        }

        def extract(path: str) -> list[tuple[str, str, Features]]:
            photo, digest = load(self._root / path), wanted[path]
            if self._digest(path) != digest:
                raise PhotoError(f"{photo.name}: changed while it was being read")
            return [(e.key, digest, e.extract(photo)) for e, have in stored if digest not in have]

        unreadable, waiting = set(), []
        for path, found in zip(
            wanted, self._readable(extract, list(wanted), "Indexing"), strict=True
        ):
            if found is None:
                unreadable.add(path)
            waiting += found or []
            if len(waiting) >= _FEATURES_PER_COMMIT:
                index.put(waiting)
                waiting = []
        if waiting:
            index.put(waiting)
        return unreadable

    def _readable(
        self, read: Callable[[str], Outcome], paths: list[str], label: str
    ) -> Iterable[Outcome | None]:
        """Read each path on all cores; one that fails is reported and gives None."""

        def attempt(path: str) -> Outcome | None:
            try:
                return read(path)
            except PhotoError as error:
                self._report([str(error)])
                return None

        return self._progress(threads.each(attempt, paths), len(paths), label) if paths else []

    def _digest(self, path: str) -> str:
        try:
            with (self._root / path).open("rb") as file:
                return hashlib.file_digest(file, "sha256").hexdigest()
        except OSError as error:
            raise PhotoError(f"{self._root / path}: {error.strerror}") from error

    def _fetch(self, extractor: Extractor, entry: Entry) -> Features:
        """Features can be gone from the index if another process has just rebuilt it."""
        return self._opened().get(extractor.key, entry.digest) or extractor.extract(
            load(self._root / entry.photo)
        )

    def _report(self, problems: Iterable[str]) -> None:
        for problem in sorted(set(problems) - self._reported):
            self._reported.add(problem)
            log.warning("left out of the gallery: %s", problem)
