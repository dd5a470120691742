"""What the pages and the API share: the gallery, the workers, and what is kept between requests."""

import asyncio
import hashlib
import logging
import os
import secrets
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import lru_cache
from typing import Any

from starlette.datastructures import UploadFile
from starlette.exceptions import HTTPException

from bovid_match import threads
from bovid_match.gallery import ids, store
from bovid_match.gallery.attributes import Where
from bovid_match.gallery.decisions import UNDECIDED, decided
from bovid_match.gallery.gallery import Gallery
from bovid_match.gallery.herd import Animal
from bovid_match.gallery.journal import CASES, Change, time_of
from bovid_match.gallery.lineage import Since
from bovid_match.matcher.result import Result
from bovid_match.options import MAX_VIEWS, Options
from bovid_match.photos.decode import PhotoSource, Upload, encoded, fitted, load
from bovid_match.photos.framing import Framer
from bovid_match.results.answers import Sources
from bovid_match.web.kept import Kept
from bovid_match.web.search import Search

log = logging.getLogger(__name__)


class Service:
    """`options` are the fields of `Options`, for every request."""

    def __init__(self, gallery: Gallery, options: dict[str, Any]) -> None:
        self.gallery, self.options, self.framer = gallery, options, Framer.of(Options(**options))
        inside, cache = store.folders(gallery.path)
        self._logs = os.access(inside.parent if inside.parent.exists() else gallery.path, os.W_OK)
        if not self._logs:
            log.warning("the gallery is read-only, so answers are not logged")
        self.kept = Kept(gallery.path / CASES if self._logs else cache / "cases", self.open_reviews)
        self.search = Search(
            gallery, options, (inside if self._logs else cache) / "duplicates.json"
        )
        self._secret, self._paths = secrets.token_bytes(16), dict[str, str]()
        self._verdict = lru_cache(maxsize=100_000)(
            lambda key: self.kept.case(key)["result"]["verdict"]
        )
        # Only these threads hold pixels, which bounds the memory whatever the queue's length.
        self._workers = ThreadPoolExecutor(threads.count() + 1, "request")

    async def work[Outcome](self, work: Callable[[], Outcome]) -> Outcome:
        return await asyncio.wrap_future(self._workers.submit(work))

    def ask(self, photos: Sequence[Upload], claim: str | None, **given: Any) -> tuple[str, Result]:
        """The answer, and the key under which it is logged and kept."""
        options = self.options | {name: own for name, own in given.items() if own}
        if claim is None:
            result = self.gallery.identify(*photos, log=self._logs, **options)
        else:
            result = self.gallery.verify(claim, *photos, log=self._logs, **options)
        return self.kept.add_case(result, result.sources.options.boxes, given.get("method")), result

    def result(self, key: str) -> Result:
        """With today's decisions. Enrolled photos are drawn from wherever they have gone since."""
        stored, since = self.kept.case(key), Since(self.gallery.path, key)
        fields, boxes = stored["result"], stored["boxes"]
        options = Options(
            **self.options | ({"method": stored["method"]} if stored["method"] else {})
        )
        views = [
            self.framer.view(load(self.kept.photo(key, own["sha256"]), own["photo"]), box).turned(
                own["turned"] // 90
            )
            for own, box in zip(
                fields["views"], boxes or [None] * len(fields["views"]), strict=True
            )
        ]
        candidates = [*fields["candidates"], *filter(None, [fields["rival"]])]
        names = {
            own["photo"] for candidate in candidates for own in (candidate, *candidate["views"])
        }
        enrolled = {name: self.gallery.path / since.path(name) for name in names}
        result = Result.from_dict(fields, Sources.of(options, views, enrolled))
        return replace(result, decisions=(*result.decisions, *map(decided, self.decisions(key))))

    def decisions(self, key: str) -> list[Change]:
        """Oldest first."""
        return [
            own
            for own in self.gallery.log("decide", since=time_of(key))
            if own.details.get("case") == key
        ][::-1]

    def open_reviews(self) -> list[str]:
        """Their keys, newest first."""
        keys = [key for key in self.kept.cases() if self._is_review(key)]
        entries = self.gallery.log("decide", since=time_of(keys[-1])) if keys else ()
        latest = {own.details.get("case"): own.notes[0] for own in reversed(list(entries))}
        return [key for key in keys if latest.get(key, UNDECIDED) == UNDECIDED]

    def animals(self, search: str, where: Where | None) -> list[Animal]:
        """`search` finds part of an ID or of an attribute's value, ignoring case and spaces."""

        def plain(text: str) -> str:
            return "".join(ids.folded(text).split())

        wanted = plain(search)
        return [
            own
            for own in self.gallery.list(where)
            if not wanted
            or any(wanted in plain(text) for text in (own.animal, *own.attributes.values()))
        ]

    def photo_id(self, path: str) -> str:
        """Opaque, and only for a gallery photo that has been listed. No other file can be asked for."""
        key = hashlib.blake2b(os.fsencode(path), key=self._secret, digest_size=12).hexdigest()
        self._paths[key] = path
        return key

    def photo(self, key: str, side: int) -> bytes:
        if key not in self._paths or not (self.gallery.path / self._paths[key]).is_file():
            raise HTTPException(404, "no such photo")
        return drawn(self.gallery.path / self._paths[key], side)

    def without_paths(self, text: str) -> str:
        """Where the gallery lies on the server is no client's business."""
        root = str(self.gallery.path)
        return text.replace(root + os.sep, "").replace(root, self.gallery.path.name)

    def _is_review(self, key: str) -> bool:
        try:
            return bool(self._verdict(key) == "review")
        except HTTPException:  # it is being written, or deleted
            return False


def drawn(source: PhotoSource, side: int) -> bytes:
    """Afresh as a JPEG, so it has no GPS or other tags."""
    pixels = load(source, side=side / 2).pixels
    return encoded(fitted(pixels, min(side, max(pixels.shape))))


def uploaded(files: Sequence[UploadFile]) -> list[Upload]:
    if len(files) > MAX_VIEWS:
        raise HTTPException(413, f"more than the limit of {MAX_VIEWS} photos")
    return [Upload(own.filename or "photo", own.file.read()) for own in files]
