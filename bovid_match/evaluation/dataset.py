"""Split labelled photos into those that are enrolled and the queries."""

import logging
import os
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from bovid_match.errors import GalleryError, OptionError
from bovid_match.evaluation import labels
from bovid_match.evaluation.labels import Labelled, Source
from bovid_match.evaluation.protocol import Query
from bovid_match.gallery import folder
from bovid_match.options import MAX_VIEWS, SPLITS
from bovid_match.tables.roles import Columns
from bovid_match.tables.table import TableSource
from bovid_match.wording import counted

log = logging.getLogger(__name__)

_VIEW_LETTER = re.compile(r"(?<=.)_[a-z]$", re.IGNORECASE)
Parts = tuple[list[Labelled], list[list[Labelled]]]  # enrolled, and groups to draw queries from


@dataclass(frozen=True)
class Dataset:
    """By animal. A query is a list of views; one whose animal is not in `gallery` is a stranger.

    `listed` are all the photos that were given, in their order, the unreadable ones too.
    """

    gallery: dict[str, list[Source]]
    queries: dict[str, list[list[Source]]]
    split: str = "given"
    listed: Sequence[Labelled] = field(default=(), repr=False)

    @property
    def gallery_photos(self) -> list[tuple[str, Source]]:
        return [(animal, photo) for animal, own in self.gallery.items() for photo in own]

    def all_queries(self, views: int | None = None) -> list[Query]:
        """With only the first `views` photos of each."""
        return [Query(a, photos[:views]) for a, own in self.queries.items() for photos in own]


def labelled_photos(root: str | os.PathLike[str]) -> dict[str, list[Path]]:
    """Each animal's readable photos, in natural order and without repeats."""
    photos = _by_animal(labels.readable(labels.in_folder(Path(root))))
    return {animal: [own.path for own in group] for animal, group in photos.items()}


def read_dataset(
    source: TableSource,
    split: str | None = None,
    views: int | None = None,
    root: str | os.PathLike[str] | None = None,
    columns: Columns | None = None,
    sheet: str | None = None,
) -> Dataset:
    """From a folder or a table. Queries have two `views`, or in queries/ those that share a name."""
    if split not in (None, *SPLITS) or not 1 <= (views or 1) <= MAX_VIEWS:
        raise OptionError(
            f"the split is one of {', '.join(SPLITS)}, and views run from 1 to {MAX_VIEWS}"
        )
    is_folder = isinstance(source, str | os.PathLike) and not os.path.isfile(source)
    listed = (
        labels.in_folders(Path(source))
        if is_folder
        else labels.in_table(source, root, columns, sheet)
    )
    animals = _by_animal(labels.readable(listed))
    split = split or _default(animals.values(), is_folder)
    needed = {"day": "day", "given": "side"}.get(split)
    if needed and (
        lacking := sum(not getattr(own, needed) for group in animals.values() for own in group)
    ):
        why = "with no date" if split == "day" else "marked neither train nor test"
        log.warning("left out: %s %s", counted(lacking, "photo"), why)
    parts = {animal: _SPLITTERS[split](own) for animal, own in animals.items()}
    size, is_named = views or 2, is_folder and split == "given" and views is None
    dataset = Dataset(
        {animal: [own.source for own in kept] for animal, (kept, _) in parts.items() if kept},
        {
            animal: [
                [own.source for own in query]
                for group in groups
                for query in (_by_name(group) if is_named else _in_runs(group, size))
            ]
            for animal, (_, groups) in parts.items()
            if any(groups)
        },
        split,
        listed,
    )
    if len(dataset.gallery.keys() & dataset.queries.keys()) < 2:
        needs = {"day": "dated photos from two days", "given": "gallery and query photos"}
        hint = f": {folder.LAYOUT}" if is_folder else ""
        raise GalleryError(
            f"evaluating takes two animals with {needs.get(split, 'two photos')} each{hint}"
        )
    return dataset


def _by_animal(photos: Iterable[Labelled]) -> dict[str, list[Labelled]]:
    return dict(sorted(_grouped(photos, lambda own: own.animal).items()))


def _grouped(
    photos: Iterable[Labelled], key: Callable[[Labelled], str]
) -> dict[str, list[Labelled]]:
    groups = defaultdict(list)
    for own in photos:
        groups[key(own)].append(own)
    return dict(groups)


def _default(animals: Iterable[Sequence[Labelled]], is_folder: bool) -> str:
    """By day wherever that can be done, unless the folders gallery/ and queries/ say otherwise."""
    groups = list(animals)
    is_given = any(own.side for group in groups for own in group)
    spanning = sum(len({own.day for own in group} - {None}) > 1 for group in groups)
    if spanning >= 2 and not (is_given and is_folder):
        return "day"
    return "given" if is_given else "name" if is_folder else "random"


def _by_day(photos: Sequence[Labelled]) -> Parts:
    days = sorted(_grouped((own for own in photos if own.day), lambda own: str(own.day)).items())
    return days[0][1] if days else [], [group for _, group in days[1:]]


def _as_given(photos: Sequence[Labelled]) -> Parts:
    asked = _grouped((own for own in photos if own.side == "queries"), lambda own: str(own.day))
    return [own for own in photos if own.side == "gallery"], list(asked.values())


def _in_halves(photos: Sequence[Labelled]) -> Parts:
    half = (len(photos) + 1) // 2
    return list(photos[:half]), [list(photos[half:])]


def _at_random(photos: Sequence[Labelled]) -> Parts:
    """The order of a table's rows has no say."""
    ordered = sorted(photos, key=lambda own: str(own.source))
    rng = np.random.default_rng(list(photos[0].animal.encode(errors="replace")))
    return _in_halves([ordered[number] for number in rng.permutation(len(ordered))])


def _by_name(photos: Sequence[Labelled]) -> list[list[Labelled]]:
    """7_a.jpg and 7_b.jpg are views of one query."""
    return list(
        _grouped(
            photos, lambda own: f"{own.path.parent}/{_VIEW_LETTER.sub('', own.path.stem)}"
        ).values()
    )


def _in_runs(photos: list[Labelled], size: int) -> list[list[Labelled]]:
    return [photos[start : start + size] for start in range(0, len(photos), size)]


_SPLITTERS = {"day": _by_day, "given": _as_given, "name": _in_halves, "random": _at_random}
