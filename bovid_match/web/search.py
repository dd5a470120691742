"""One search for duplicates at a time, in the background, as a large one takes minutes."""

import json
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from bovid_match import durable, threads
from bovid_match.errors import BovidError
from bovid_match.gallery import journal
from bovid_match.gallery.gallery import Gallery
from bovid_match.results.duplicate import Duplicate

_FIELDS = ("animals", "score", "verdict", "photos", "sha256", "same_photo")


class Search:
    """Its last result lies at `path`, among what is derived: an erasure deletes it."""

    def __init__(self, gallery: Gallery, options: dict[str, Any], path: Path) -> None:
        self._gallery, self._options, self._path = gallery, options, path
        self._searching = Gallery(gallery.path, self._counted, watch=False)
        self._running, self.error, self.done, self.total = threading.Lock(), "", 0, 0

    @property
    def state(self) -> str:
        if self._running.locked():
            return "running"
        return "failed" if self.error else "done" if self._path.exists() else "idle"

    def start(self) -> None:
        if self._running.acquire(blocking=False):
            self.done = 0
            threading.Thread(target=self._run, daemon=True).start()

    def pairs(self) -> Sequence[Duplicate]:
        """Under today's IDs, each with any decision on it."""
        with suppress(FileNotFoundError, ValueError):
            stored = json.loads(self._path.read_bytes())
            found = (
                Duplicate(tuple(animals), score, verdict, tuple(photos), tuple(sha256), same_photo)
                for animals, score, verdict, photos, sha256, same_photo in stored["pairs"]
            )
            return self._gallery.as_of_now(found, stored["key"], **self._options)
        return []

    def _run(self) -> None:
        threads.work_alone()  # requests would wait behind it in the shared pool
        key, self.error = journal.new_key(), "the search failed"
        try:
            found = (
                self._searching.duplicates(decided=True, **self._options)
                if self._gallery.list()
                else ()
            )
            if any(entry.key > key for entry in self._gallery.log("erase")):
                raise BovidError("an animal was erased meanwhile: search again")
            pairs = [[getattr(own, name) for name in _FIELDS] for own in found]
            self._path.parent.mkdir(parents=True, exist_ok=True)
            durable.replace(self._path, json.dumps({"key": key, "pairs": pairs}).encode())
            self.error = ""
        except (BovidError, OSError) as error:
            self.error = str(error)
        finally:
            self._running.release()

    def _counted[Item](self, items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
        self.done, self.total = 0, total
        for item in items:
            self.done += 1
            yield item
