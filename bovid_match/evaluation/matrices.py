"""Vectors and score matrices, for use with other tools."""

import logging
from collections.abc import Iterable, Sequence
from functools import partial
from itertools import batched
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.errors import OptionError
from bovid_match.features.base import Stored
from bovid_match.features.embedding import Embedding
from bovid_match.gallery.register import as_list
from bovid_match.gallery.store import Described, Store
from bovid_match.matcher.matcher import Matcher
from bovid_match.options import Options
from bovid_match.photos.decode import Photo, PhotoSource, load
from bovid_match.photos.framing import Framer, View
from bovid_match.progress import Progress, silent
from bovid_match.search.enrolled import Enrolled, Entry, content_of
from bovid_match.search.evidence import photo_by_photo
from bovid_match.search.settings import EXHAUSTIVE
from bovid_match.search.views import boxes_for

log = logging.getLogger(__name__)

_AT_ONCE = 32  # references whose features a thread holds


def embed(
    photos: Iterable[PhotoSource], *, progress: Progress = silent, **options: Any
) -> np.ndarray:
    """(n, length) unit vectors, one for each photo's head: the bundled network's, or the `model`'s."""
    chosen, given = Options(**options), as_list(photos, "photos")
    if chosen.method_name not in ("hybrid", "dense", "embedding"):
        raise OptionError(f"{chosen.method_name} has no vector for a photo: use `similarity`")
    framer, embedding = Framer.of(chosen), Embedding.of(chosen)

    def one(marked: tuple[PhotoSource, Any]) -> np.ndarray:
        return embedding.embed(_noted(framer.view(load(marked[0]), marked[1])))

    vectors = threads.each(one, zip(given, boxes_for(given, chosen.boxes), strict=True))
    if not given:
        return np.empty((0, len(embedding.embed(load(np.zeros((8, 8, 3), np.uint8))))), np.float32)
    return np.array(list(progress(vectors, len(given), "Embedding")))


def similarity(
    queries: Iterable[PhotoSource],
    references: Iterable[PhotoSource],
    *,
    progress: Progress = silent,
    **options: Any,
) -> np.ndarray:
    """(n, m) scores from photo to photo, where more is more alike. None depends on the other photos.

    They are log likelihood ratios for `hybrid` and `dense`, cosines for `embedding`, and else counts.
    """
    matcher = Matcher(Options(**options), effort=EXHAUSTIVE)
    if matcher.options.box:
        raise OptionError("mark a head in the photo's name, as in `two [head 90,200,282,520].jpg`")
    asked, kept = as_list(queries, "queries"), as_list(references, "references")
    scores, store = np.empty((len(asked), len(kept)), np.float32), Store(None)
    try:  # the references' features wait in a temporary file
        store.prepare()
        contents = []
        for described in progress(
            threads.each(partial(_described, matcher), kept), len(kept), "Extracting"
        ):
            store.put([described])
            contents.append(described[0])
        rows = threads.each(partial(_row, matcher, store, contents), asked, ahead=1)
        for number, row in enumerate(progress(rows, len(asked), "Comparing")):
            scores[number] = row
    finally:
        store.close()
    return scores


def _described(matcher: Matcher, source: PhotoSource) -> Described:
    photo = load(source)
    return _content(photo), matcher.describer.of_view(
        _noted(matcher.framer.view(photo)), matcher.describer.keys
    )


def _row(
    matcher: Matcher, store: Store, contents: Sequence[str], source: PhotoSource
) -> list[float]:
    def fetch(stored: Stored[Any], entries: Sequence[Entry]) -> list[Any]:
        found = store.get(
            matcher.describer.key(stored), stored.kind, [own.content for own in entries]
        )
        return [found[own.content] for own in entries]

    photo, branches = load(source), matcher.method.branches
    view, scores = matcher.framer.view(photo), []
    if (
        content := _content(photo)
    ) in contents:  # it is among the references, and has been extracted
        view.memo.update(
            {
                own.key: fetch(own, [Entry("", content, "")])[0]
                for own in matcher.describer.extractors
            }
        )
    else:
        _noted(view)
    for part in batched(contents, _AT_ONCE, strict=False):
        entries = [Entry(f"{n:02}", own, "") for n, own in enumerate(part)]
        comparison = matcher.method.herdless().compare(
            [view], Enrolled(entries, fetch, lambda own: b"")
        )
        pairs = photo_by_photo(comparison, branches, range(len(entries)))
        scores += (
            matcher.calibration.log_ratios(pairs) if branches[1:] else pairs.values[0, 0]
        ).tolist()
    return scores


def _content(photo: Photo) -> str:
    return content_of(photo.sha256 or photo.digest, photo.name)


def _noted(view: View) -> View:
    if view.advice:
        log.warning("%s. It is used all the same", view.advice)
    return view
