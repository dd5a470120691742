"""What the server keeps on disk between requests: answers with their photos, and photos not yet sent."""

import hashlib
import json
import os
import re
import secrets
import shutil
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from starlette.exceptions import HTTPException

from bovid_match import durable
from bovid_match.gallery import journal
from bovid_match.matcher.result import Result

FORMAT_VERSION = 1
DRAFT_DAYS, CASE_DAYS, REVIEW_DAYS = 7, 30, 180
MAX_BYTES = 5_000_000_000  # past it, the oldest go first, and open reviews last
_TIDY_SECONDS = 600
_NAME = re.compile(r"\d{8}T\d{6}\.\d{6}Z-[0-9a-f]{4}|draft-[0-9a-f]{24}")


@dataclass
class DraftPhoto:
    """`box` is the head that the user chose, and `heads` are those that were found."""

    name: str
    sha256: str
    size: Sequence[int] = ()
    heads: Sequence[Sequence[int]] = ()
    box: Sequence[int] | None = None
    flaw: str | None = None
    kind: str | None = None
    turn: float | None = None


@dataclass
class Draft:
    """Photos on their way to an answer or an enrolment, with what was typed beside them.

    `stop` says why enrolling them as `animal` was stopped, for the `reason` that they show the
    `other`. `sent` is the key of their answer or enrolment, once there is one.
    """

    photos: list[DraftPhoto] = field(default_factory=list)
    animal: str = ""
    query: str = ""
    attributes: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    stop: str | None = None
    reason: str | None = None
    other: str | None = None
    sent: str | None = None

    @property
    def version(self) -> str:
        marked = [(photo.sha256, photo.box and list(photo.box)) for photo in self.photos]
        return hashlib.sha256(repr(marked).encode()).hexdigest()[:16]


class Kept:
    """A folder for each, with one JSON file and the photos under their SHA-256."""

    def __init__(self, root: Path, open_reviews: Callable[[], Sequence[str]]) -> None:
        self._root, self._open_reviews, self._tidied = root, open_reviews, -float(_TIDY_SECONDS)

    @staticmethod
    def new_draft() -> str:
        return f"draft-{secrets.token_hex(12)}"

    def draft(self, key: str) -> Draft | None:
        if not key.startswith("draft-") or (stored := self._read(key)) is None:
            return None
        stored["photos"] = [DraftPhoto(**own) for own in stored["photos"]]
        return Draft(**stored)

    def save_draft(self, key: str, draft: Draft) -> None:
        """The files of photos that it no longer holds go."""
        if not key.startswith("draft-"):
            raise HTTPException(404, "there is nothing at this address")
        self._write(key, asdict(draft))
        for path in self._folder(key).iterdir():
            if not path.suffix and path.name not in [photo.sha256 for photo in draft.photos]:
                path.unlink()

    def add_case(self, result: Result, boxes: Sequence[Any], method: str | None) -> str:
        key = result.logged or journal.new_key()
        for source in result.sources.views:
            assert isinstance(source.photo, bytes)
            self.add_photo(key, source.photo)
        self._write(key, {"result": result.to_dict(), "boxes": boxes, "method": method})
        return key

    def case(self, key: str) -> dict[str, Any]:
        if key.startswith("draft-") or (stored := self._read(key)) is None:
            raise HTTPException(
                404,
                f"that result is gone: results are kept for {CASE_DAYS} days, "
                f"and open reviews for {REVIEW_DAYS}",
            )
        return stored

    def cases(self) -> list[str]:
        """Their keys, newest first."""
        return [name for name in self._names() if not name.startswith("draft-")][::-1]

    def add_photo(self, key: str, data: bytes) -> str:
        sha256 = hashlib.sha256(data).hexdigest()
        self._folder(key).mkdir(parents=True, exist_ok=True)
        durable.replace(self._folder(key) / sha256, data)
        return sha256

    def photo(self, key: str, sha256: str) -> bytes:
        with suppress(FileNotFoundError):
            if re.fullmatch("[0-9a-f]{64}", sha256):
                return (self._folder(key) / sha256).read_bytes()
        raise HTTPException(404, "that photo is no longer kept")

    def tidy(self) -> None:
        """Delete what is past its time, and then what is over the limit."""
        self._tidied, reviews, found = time.monotonic(), set(self._open_reviews()), []
        for name in self._names():
            with suppress(FileNotFoundError):
                files = [path.stat() for path in (self._root / name).iterdir()]
                changed = max(
                    (own.st_mtime for own in files), default=(self._root / name).stat().st_mtime
                )
                found.append((name in reviews, changed, name, sum(own.st_size for own in files)))
        total = sum(size for *_, size in found)
        for is_open, changed, name, size in sorted(found):
            days = (
                DRAFT_DAYS if name.startswith("draft-") else REVIEW_DAYS if is_open else CASE_DAYS
            )
            if total > MAX_BYTES or time.time() - changed > days * 86_400:
                shutil.rmtree(self._root / name, ignore_errors=True)
                total -= size

    def _names(self) -> list[str]:
        return (
            sorted(filter(_NAME.fullmatch, os.listdir(self._root))) if self._root.is_dir() else []
        )

    def _folder(self, key: str) -> Path:
        if not _NAME.fullmatch(key):
            raise HTTPException(404, "there is nothing at this address")
        return self._root / key

    def _file(self, key: str) -> Path:
        """An erasure gives a file that it rewrites a longer name."""
        return max(self._folder(key).glob("kept*.json"), default=self._folder(key) / "kept.json")

    def _read(self, key: str) -> dict[str, Any] | None:
        with suppress(FileNotFoundError):
            stored = json.loads(self._file(key).read_bytes())
            if stored.pop("format") == FORMAT_VERSION:
                return dict(stored)
        return None

    def _write(self, key: str, stored: dict[str, Any]) -> None:
        self._folder(key).mkdir(parents=True, exist_ok=True)
        durable.replace(self._file(key), json.dumps({"format": FORMAT_VERSION, **stored}).encode())
        if time.monotonic() - self._tidied > _TIDY_SECONDS:
            self.tidy()
