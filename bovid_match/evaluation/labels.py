"""Labelled photos, from folders or from a table with the columns of wildlife-datasets."""

import logging
import math
import os
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date
from pathlib import Path
from typing import Any

from bovid_match import threads
from bovid_match.errors import PhotoError
from bovid_match.gallery import folder
from bovid_match.photos.dates import day_in
from bovid_match.photos.decode import Marked, load
from bovid_match.photos.files import natural
from bovid_match.photos.framing import checked_box
from bovid_match.tables import table as tables
from bovid_match.tables.roles import Columns, Roles
from bovid_match.tables.table import TableSource, is_empty
from bovid_match.wording import counted

log = logging.getLogger(__name__)

Source = Path | Marked
SIDES = ("gallery", "queries")
_SIDE_NAMES = {
    **dict.fromkeys(("train", "training", "database", "gallery", "enrol", "enroll"), "gallery"),
    **dict.fromkeys(("test", "testing", "query", "queries", "probe"), "queries"),
    **dict.fromkeys(("", "val", "valid", "validation"), None),
}
_NOBODY = "unknown"  # what a table of wildlife-datasets has for a photo with no label
_DAY = re.compile(r"(\d{4})[-/:.]?(\d\d?)[-/:.]?(\d\d?)(?:[ T_].*)?")


@dataclass(frozen=True)
class Labelled:
    """`side` is one of SIDES, if the split is given."""

    animal: str
    source: Source
    day: str | None = None
    side: str | None = None

    @property
    def path(self) -> Path:
        return self.source.path if isinstance(self.source, Marked) else self.source


def in_folders(root: Path) -> list[Labelled]:
    if all((root / side).is_dir() for side in SIDES):
        return [replace(own, side=side) for side in SIDES for own in in_folder(root / side)]
    return in_folder(root)


def in_folder(root: Path) -> list[Labelled]:
    """By animal, and then in natural order."""
    listing = folder.scan(root)
    for problem in sorted(listing.problems):
        log.warning("left out: %s", problem)
    files = sorted(listing.files, key=lambda file: (file.animal, natural(file.path)))
    return [Labelled(file.animal, root / file.path, day_in(file.path)) for file in files]


def in_table(
    source: TableSource,
    root: str | os.PathLike[str] | None,
    columns: Columns | None,
    sheet: str | None,
) -> list[Labelled]:
    """One for each row, in order."""
    roles = Roles(["animal", "photo"], ["date", "bbox", "split"], columns)
    table = tables.read(source, roles.rate, sheet)
    table = table if root is None else replace(table, folder=Path(root))
    places = {
        role: roles.one_of(role, table) for role in ("animal", "photo", "date", "bbox", "split")
    }
    photos = []
    for number, cells in table.body:
        row = {
            role: cells[n] if n is not None and n < len(cells) else "" for role, n in places.items()
        }
        try:
            if is_empty(row["photo"]):
                raise ValueError("names no photo")
            path, box = table.path(str(row["photo"])), _box(row["bbox"])
            photo = Marked(path, box) if box else path
            animal = "" if row["animal"] == _NOBODY else str(row["animal"])
            photos.append(Labelled(animal, photo, _day(row["date"]), _side(row["split"])))
        except ValueError as error:
            raise table.error(f"line {number} {error}") from error
    return photos


def readable(photos: Sequence[Labelled]) -> list[Labelled]:
    """Without those that are damaged, unlabelled or repeated, and dated by their tags if need be.

    A repeat on the other side of a given split stays, and is reported as near-identical later.
    """

    def read(own: Labelled) -> tuple[object, Labelled] | PhotoError:
        try:
            photo = load(own.source)
            if photo.box:
                checked_box(None, photo)
        except PhotoError as error:
            return error
        day = own.day or (str(photo.taken.date()) if photo.taken else None)
        return (own.animal, own.side, photo.digest, photo.box), replace(own, day=day)

    kept: dict[object, Labelled] = {}
    labelled = [own for own in photos if own.animal]
    left_out = Counter({"with no identity": len(photos) - len(labelled)})
    for outcome in threads.each(read, labelled):
        if isinstance(outcome, PhotoError):
            log.warning("left out: %s", outcome)
        elif kept.setdefault(*outcome) is not outcome[1]:
            left_out["that the animal has twice"] += 1
    for why, count in (+left_out).items():
        log.warning("left out: %s %s", counted(count, "photo"), why)
    return list(kept.values())


def _day(cell: Any) -> str | None:
    """Year first: 01/02/2024 is two different days."""
    if is_empty(cell):
        return None
    if found := _DAY.fullmatch(str(cell)):
        with suppress(ValueError):
            return str(date(*map(int, found.groups())))
    raise ValueError(f"has the date {cell}: write it like 2026-03-31")


def _box(cell: Any) -> tuple[int, int, int, int] | None:
    """From x, y, width and height."""
    if is_empty(cell):
        return None
    with suppress(ValueError, TypeError, OverflowError):
        parts = re.split(r"[\s,;]+", cell.strip("[]() ")) if isinstance(cell, str) else cell
        x, y, width, height = map(float, parts)
        if min(width, height) > 1:
            return max(int(x), 0), max(int(y), 0), math.ceil(x + width), math.ceil(y + height)
    raise ValueError(f"has the bbox {cell}: it takes x, y, width and height, in pixels")


def _side(cell: Any) -> str | None:
    if (name := str(cell).lower()) not in _SIDE_NAMES:
        raise ValueError(f"has the split {cell}: it takes train or test")
    return _SIDE_NAMES[name]
