"""Hold an answer against earlier ones and against the enrolment's date, and write it into the log."""

import base64
import json
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import numpy as np

from bovid_match import durable
from bovid_match.errors import GalleryError
from bovid_match.features.embedding import Embedding
from bovid_match.features.thumbnail import Thumbnail
from bovid_match.gallery import journal
from bovid_match.gallery.decisions import ANSWERS, decided
from bovid_match.gallery.folder import animal_at
from bovid_match.gallery.journal import FACES, Change
from bovid_match.gallery.logbook import Logbook
from bovid_match.matcher.result import Result
from bovid_match.options import Options
from bovid_match.photos.decode import encoded, load, taken_at
from bovid_match.photos.tags import on_one_clock
from bovid_match.results.answers import Reused
from bovid_match.runtime import digest_of
from bovid_match.scoring import reasons
from bovid_match.search.copies import is_copy

FORMAT_VERSION = 1
_SUSPECTS = 8  # earlier photos of the animal that are searched for a copy, most alike first
_UNNAMED_FOR = timedelta(days=1)
_CLOCKS_DIFFER = timedelta(days=1)  # by time zones, and by being set carelessly


@dataclass(frozen=True, eq=False)
class _Face:
    """What is kept of a view that was asked about: enough to tell a copy of it."""

    thumbnail: Thumbnail
    vector: np.ndarray
    model: str

    @classmethod
    def of(cls, thumbnail: Thumbnail) -> _Face:
        embedding = Embedding.of(Options())
        vector = embedding.either_way(np.dstack([thumbnail.grey] * 3))
        return cls(thumbnail, vector / np.linalg.norm(vector), embedding.network.digest)

    def stored(self) -> dict[str, Any]:
        files = {
            "grey": encoded(self.thumbnail.grey, quality=95),
            "covered": encoded(self.thumbnail.covered, "PNG"),
            "vector": self.vector.astype("<f2").tobytes(),
        }
        texts = {name: base64.b64encode(data).decode() for name, data in files.items()}
        return texts | {"size": self.thumbnail.size.tolist(), "model": self.model}


@dataclass(frozen=True)
class _Asked:
    """An earlier answer. Its `faces` are read from the log if it is there."""

    entry: Change
    faces: Sequence[dict[str, Any]] | None = None


class Audit:
    """One for a call, or for a batch, in which one photo may not pass twice, logged or not."""

    def __init__(self, root: Path, logbook: Logbook, writes: bool, is_batch: bool = False) -> None:
        self._root, self._logbook, self._writes, self._is_batch = root, logbook, writes, is_batch
        self._unlogged: dict[str, list[_Asked]] = {}

    def __call__(self, result: Result, file: str | None) -> Result:
        """`file` is the real path of the photo that the query is named after, if it is."""
        if not self._writes:
            return self._audited(result, file)
        with journal.writing(self._root):  # so that of two claims at once, one sees the other
            return self._audited(result, file)

    def _audited(self, result: Result, file: str | None) -> Result:
        self._logbook.refresh()
        entry = _entry(result, file)
        earlier = [
            own
            for own in self._earlier(entry)
            if _is_another(own.entry, entry) or _claims_another(own.entry, entry)
        ]
        is_kept = self._writes or (self._is_batch and _passes(entry))
        thumbnails = (source.thumbnail for source in result.sources.views)
        faces = list(map(_Face.of, thumbnails)) if earlier or is_kept else []
        asked = self._logbook.read(sorted(self._logbook.tagged(entry.details["question"])))
        result = replace(
            _dated(result),
            reused=tuple(self._reused(result, faces, earlier)),
            decisions=tuple(decided(own) for own in asked if own.action == "decide"),
        )
        if result.reused and result.claimed is not None:
            result = result.doubted(reasons.reused(result.reused[0].view, result.reused[0].query))
        entry = _entry(result, file)
        if self._writes:
            stored = {"format": FORMAT_VERSION, "faces": [face.stored() for face in faces]}
            (self._root / FACES).mkdir(exist_ok=True)
            durable.replace(self._root / FACES / f"{entry.key}.json", json.dumps(stored).encode())
            return replace(result, logged=journal.commit(self._root, entry).key)
        if is_kept:
            own = _Asked(entry, [face.stored() for face in faces])
            for tag in (*_animals(entry), *_hashes(entry)):
                self._unlogged.setdefault(tag, []).append(own)
        return result

    def _earlier(self, entry: Change) -> list[_Asked]:
        """A copy shows the same animal, so only the answers about that one are searched."""
        names = set().union(
            *map(self._logbook.of_animal, _animals(entry)),
            *map(self._logbook.tagged, _hashes(entry)),
        )
        logged = self._logbook.read(sorted(n for n in names if journal.action_of(n) in ANSWERS))
        tags = (*_animals(entry), *_hashes(entry))
        unlogged = {
            own.entry.key: own
            for tag in tags
            for own in self._unlogged.get(tag, ())
            if _passes(entry)
        }
        return [*map(_Asked, logged), *unlogged.values()]

    def _reused(
        self, result: Result, faces: Sequence[_Face], earlier: Sequence[_Asked]
    ) -> Iterator[Reused]:
        kept = [
            (own.entry, stored) for own in earlier for stored in own.faces or self._faces(own.entry)
        ]
        for view, face in zip(result.views, faces, strict=False):
            same = [own.entry for own in earlier if view.sha256 in _hashes(own.entry)]
            suspects = sorted(kept, key=lambda own: -_likeness(face, own[1]))[:_SUSPECTS]
            copies = (
                entry for entry, stored in suspects if is_copy(face.thumbnail, _thumbnail(stored))
            )
            if found := next(iter(same), None) or next(copies, None):
                yield Reused(view.photo, found.details["query"], found.time, found.animal)

    def _faces(self, entry: Change) -> list[dict[str, Any]]:
        path = self._root / FACES / f"{entry.key}.json"
        try:
            stored = json.loads(path.read_bytes())
            if stored["format"] != FORMAT_VERSION:
                raise GalleryError(f"{path} has format {stored['format']}: upgrade bovid-match")
            return list(stored["faces"])
        except FileNotFoundError:  # erased, or deleted to save space
            return []
        except (ValueError, KeyError, TypeError) as error:
            raise GalleryError(f"{path} is damaged ({error}): delete it") from error


def _entry(result: Result, file: str | None) -> Change:
    hashes = [view.sha256 for view in result.views]
    details = {
        "query": result.query,
        "verdict": result.verdict,
        "reason_code": result.reason_code,
        "reason": result.reason,
        "closest": result.sources.closest,
        "score": result.candidates[0].score if result.candidates else None,
        "files": [view.photo for view in result.views],
        "sha256": hashes,
        "taken": [view.taken for view in result.views],
        "thresholds": asdict(result.thresholds),
        "method": result.method,
        "models": result.models,
        "file": file and digest_of(file),
        "question": digest_of(result.query, result.claimed, sorted(map(str, hashes))),
    }
    action = "identify" if result.claimed is None else "verify"
    return Change(action, result.claimed or result.animal, (), (result.verdict,), details)


def _is_another(earlier: Change, entry: Change) -> bool:
    """By name. Two queries that are named after their files are one if those are one file.

    Phones give all uploads one name, so such a name holds only for a day.
    """
    details, age = (
        entry.details,
        datetime.fromisoformat(entry.time) - datetime.fromisoformat(earlier.time),
    )
    if not details["file"] and details["query"] in details["files"] and age > _UNNAMED_FOR:
        return True
    field = "file" if earlier.details.get("file") and entry.details["file"] else "query"
    return bool(earlier.details[field] != entry.details[field])


def _claims_another(earlier: Change, entry: Change) -> bool:
    """Whatever its name, one photo may not pass for two animals."""
    return _passes(entry) and _passes(earlier) and earlier.animal != entry.animal


def _passes(entry: Change) -> bool:
    return entry.action == "verify" and entry.details["verdict"] == "match"


def _animals(entry: Change) -> set[str]:
    return {own for own in (entry.animal, entry.details.get("closest")) if own is not None}


def _hashes(entry: Change) -> list[str]:
    return list(filter(None, entry.details.get("sha256", ())))


def _likeness(face: _Face, stored: dict[str, Any]) -> float:
    if stored["model"] != face.model:  # from before an upgrade
        return float(face.vector @ _Face.of(_thumbnail(stored)).vector)
    return float(face.vector @ np.frombuffer(base64.b64decode(stored["vector"]), "<f2"))


def _thumbnail(stored: dict[str, Any]) -> Thumbnail:
    grey, covered = (load(base64.b64decode(stored[name])).grey for name in ("grey", "covered"))
    return Thumbnail(grey, np.array(stored["size"], np.float32), covered)


def _dated(result: Result) -> Result:
    """Flag the photos of a claim that are older than every dated photo of the claimed animal."""
    if result.claimed is None or not any(view.taken for view in result.views):
        return result
    enrolled = result.sources.enrolled.items()
    paths = [
        own for name, own in enrolled if isinstance(own, Path) and animal_at(name) == result.claimed
    ]
    first = min(
        map(on_one_clock, filter(None, map(taken_at, paths))), default=datetime.min + _CLOCKS_DIFFER
    )
    views = tuple(
        replace(view, predates=True)
        if view.taken and on_one_clock(datetime.fromisoformat(view.taken)) < first - _CLOCKS_DIFFER
        else view
        for view in result.views
    )
    result = replace(result, views=views)
    if result.verdict == "match" and (old := next((view for view in views if view.predates), None)):
        return result.doubted(reasons.predates(old.photo, str(old.taken)[:10], str(first.date())))
    return result
