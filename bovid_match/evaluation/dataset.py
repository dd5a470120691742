"""Split a labelled folder into enrolled photos and queries."""

import logging
import os
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from bovid_match import threads
from bovid_match.errors import GalleryError, PhotoError
from bovid_match.evaluation.protocol import Query
from bovid_match.gallery import folder
from bovid_match.photos.decode import load, taken_at
from bovid_match.photos.files import natural

log = logging.getLogger(__name__)

_VIEW_LETTER = re.compile(r"(?<=.)_[a-z]$", re.IGNORECASE)


@dataclass(frozen=True)
class Dataset:
    """By animal. A query is a list of views; one whose animal is not in `gallery` is a stranger."""

    gallery: dict[str, list[Path]]
    queries: dict[str, list[list[Path]]]

    @property
    def gallery_photos(self) -> list[tuple[str, Path]]:
        return [(animal, photo) for animal, own in self.gallery.items() for photo in own]

    def all_queries(self, views: int | None = None) -> list[Query]:
        """With only the first `views` photos of each."""
        return [Query(a, photos[:views]) for a, own in self.queries.items() for photos in own]


def labelled_photos(root: str | os.PathLike[str]) -> dict[str, list[Path]]:
    """Each animal's readable photos, in natural order and without repeats."""
    listing = folder.scan(Path(root))

    def identity(file: folder.PhotoFile) -> str | None:
        try:
            return load(Path(root, file.path)).digest
        except PhotoError as error:
            listing.problems.append(str(error))
            return None

    files = sorted(listing.files, key=lambda f: (f.animal, natural(f.path)))
    photos: dict[str, dict[str, Path]] = defaultdict(dict)
    for file, digest in zip(files, threads.each(identity, files), strict=True):
        if digest:
            photos[file.animal].setdefault(digest, Path(root, file.path))
    for problem in sorted(listing.problems):
        log.warning("left out: %s", problem)
    return {animal: list(own.values()) for animal, own in photos.items()}


def read_dataset(root: str | os.PathLike[str]) -> Dataset:
    if Path(root, "gallery").is_dir() and Path(root, "queries").is_dir():
        asked = labelled_photos(Path(root, "queries"))
        dataset = Dataset(
            labelled_photos(Path(root, "gallery")), {a: _by_name(p) for a, p in asked.items()}
        )
    else:
        halves = {animal: _split(photos) for animal, photos in labelled_photos(root).items()}
        dataset = Dataset(
            {a: h[0] for a, h in halves.items()}, {a: h[1] for a, h in halves.items() if h[1]}
        )
    if len(dataset.gallery.keys() & dataset.queries.keys()) < 2:
        raise GalleryError(
            f"evaluating {root} takes two animals with two photos each: {folder.LAYOUT}"
        )
    return dataset


def _by_name(photos: list[Path]) -> list[list[Path]]:
    """7_a.jpg and 7_b.jpg are views of one query."""
    queries = defaultdict(list)
    for photo in photos:
        queries[photo.parent, _VIEW_LETTER.sub("", photo.stem)].append(photo)
    return list(queries.values())


def _split(photos: list[Path]) -> tuple[list[Path], list[list[Path]]]:
    """Enrol the first day if the camera dated the photos, else the first half. Ask in twos."""
    days = [str(time.date()) if time else "" for time in map(taken_at, photos)]
    if all(days) and len(set(days)) > 1:
        groups = [
            [p for p, d in zip(photos, days, strict=True) if d == day] for day in sorted(set(days))
        ]
    else:
        groups = [photos[: (len(photos) + 1) // 2], photos[(len(photos) + 1) // 2 :]]
    return groups[0], [group[i : i + 2] for group in groups[1:] for i in range(0, len(group), 2)]
