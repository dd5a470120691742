"""Cut a gallery down to the animals worth a look. No later stage grows with the gallery."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from bovid_match.features.base import extracted, stacked
from bovid_match.features.embedding import Compact, Vector
from bovid_match.matching.dots import dots
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.poses import poses_of
from bovid_match.search.settings import SEARCH, Effort
from bovid_match.search.state import best, standings


@dataclass(frozen=True)
class Wanted:
    """Of a gallery's animals, by number: a `claimed` one, and `at_least` so many in all."""

    claimed: int | None = None
    at_least: int = 0


ANY = Wanted()


@dataclass(frozen=True, eq=False)
class Retrieved:
    """Numbers are those in `enrolled`, and `nearness` is the best cosine of each of its photos.

    `herd` estimates how many animals of the whole gallery could be mistaken for the query.
    """

    enrolled: Enrolled
    claimed: int | None
    herd: int
    nearness: np.ndarray
    passed: Sequence[int]
    next_best: Sequence[int]

    def nearest_photos(self, animal: int, count: int) -> np.ndarray:
        return np.sort(best(np.array(self.enrolled.rows[animal]), self.nearness, count))


def vectors_of(embedding: Compact, photos: Sequence[Photo]) -> Vector:
    return stacked([extracted(embedding, photo) for photo in photos])


def cosines(ours: Vector, theirs: Vector) -> np.ndarray:
    """(n, m) from two stacks."""
    products = np.ascontiguousarray(dots(ours.levels, theirs.levels), np.float32)
    return products * (ours.scale * theirs.scale.T)


def likeness_of(
    embedding: Compact, views: Sequence[View], gallery: Enrolled, effort: Effort
) -> np.ndarray:
    """(views, photos): the cosine at the best tilt."""
    ours = vectors_of(embedding, poses_of(views, effort.retrieval_tilts))
    return (
        cosines(ours, gallery.stack(embedding)).reshape(len(views), -1, len(gallery.entries)).max(1)
    )


def retrieve(
    likeness: np.ndarray,
    gallery: Enrolled,
    effort: Effort,
    wanted: Wanted = ANY,
    leave_out: int | None = None,
) -> Retrieved:
    """The nearest animals pass, for as long as their photos are within the `effort`."""
    by_animal, animals = gallery.best(likeness), np.arange(len(gallery.animals))
    if leave_out is not None:
        animals = np.delete(animals, leave_out)
    claimed = [] if wanted.claimed is None else [wanted.claimed]
    ranked = best(
        animals, standings(by_animal), max(effort.photos + effort.further, wanted.at_least)
    )
    is_passed = np.cumsum(np.minimum(gallery.counts[ranked], effort.photos_of_one)) <= effort.photos
    passed = {*ranked[is_passed].tolist(), *claimed}
    next_best = [animal for animal in ranked.tolist() if animal not in passed][: effort.further]
    kept = np.array(sorted({*passed, *next_best, *ranked[: wanted.at_least].tolist()}))
    rows = gallery.rows_of(kept)

    def numbers(among: Sequence[int]) -> list[int]:
        return np.searchsorted(kept, among).tolist()

    return Retrieved(
        gallery.keeping(rows),
        next(iter(numbers(claimed)), None),
        _look_alikes(by_animal.max(axis=0)[animals]),
        likeness[:, rows].max(axis=0),
        numbers(sorted(passed)),
        numbers(sorted(next_best)),
    )


def _look_alikes(nearness: np.ndarray) -> int:
    """From each animal's best cosine: those that reach a level, over the share of one herd that does."""
    estimate = np.count_nonzero(nearness > SEARCH.alike_from) / SEARCH.alike_share
    return min(len(nearness), max(round(estimate), SEARCH.fewest_alike))
