"""What the server holds between requests. All of it is bounded."""

import hashlib
import os
import secrets
import threading
from collections.abc import Iterable, Iterator
from typing import Any

from starlette.exceptions import HTTPException

from bovid_match import threads
from bovid_match.errors import BovidError
from bovid_match.gallery.gallery import Gallery
from bovid_match.matcher.result import Result
from bovid_match.progress import Item
from bovid_match.results.duplicate import Duplicate

MAX_CASES = 64
_CASE_BYTES = 200_000_000  # of uploads held for them


class Cases:
    """The latest results, whose pictures can still be drawn."""

    def __init__(self) -> None:
        self._held: dict[str, tuple[Result, int]] = {}

    def add(self, result: Result, size: int) -> str:
        key = secrets.token_hex(12)
        self._held[key] = result, size
        while (
            len(self._held) > MAX_CASES or sum(own for _, own in self._held.values()) > _CASE_BYTES
        ):
            del self._held[next(iter(self._held))]
        return key

    def __getitem__(self, key: str) -> Result:
        if key not in self._held:
            raise HTTPException(404, "that result is no longer held: send the photos again")
        return self._held[key][0]


class PhotoIds:
    """Opaque IDs for the gallery photos that have been listed. No other file can be asked for."""

    def __init__(self) -> None:
        self._secret = secrets.token_bytes(16)
        self._paths: dict[str, str] = {}

    def of(self, path: str) -> str:
        key = hashlib.blake2b(os.fsencode(path), key=self._secret, digest_size=12).hexdigest()
        self._paths[key] = path
        return key

    def __getitem__(self, key: str) -> str:
        if key not in self._paths:
            raise HTTPException(404, "no such photo")
        return self._paths[key]


class Search:
    """One search for duplicates at a time, in the background, as a large one takes minutes."""

    def __init__(self, gallery: Gallery, options: dict[str, Any]) -> None:
        self._gallery, self._options = Gallery(gallery.path, self._counted), options
        self.state, self.error, self.done, self.total = "idle", "", 0, 0
        self._pairs: Iterable[Duplicate] = ()

    def start(self) -> None:
        if self.state != "running":
            self.state, self.done = "running", 0
            threading.Thread(target=self._run, daemon=True).start()

    def open_pairs(self) -> list[Duplicate]:
        """Those that nobody has decided, and whose animals are both still there."""
        enrolled = {own.animal for own in self._gallery.list()}
        decided = {frozenset(own.details.get("pair", ())) for own in self._gallery.log("decide")}
        return [
            p
            for p in self._pairs
            if enrolled >= set(p.animals) and frozenset(p.animals) not in decided
        ]

    def _run(self) -> None:
        threads.work_alone()  # requests would wait behind it in the shared pool
        state, self.error = "failed", "the search failed"
        try:
            self._pairs = self._gallery.duplicates(**self._options) if self._gallery.list() else ()
            state, self.error = "done", ""
        except BovidError as error:
            self.error = str(error)
        finally:
            self.state = state

    def _counted(self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        self.done, self.total = 0, total
        for item in items:
            self.done += 1
            yield item
