"""Find all the heads in a still or a frame, the small ones too."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np

from bovid_match.photos import boxes
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import Framer
from bovid_match.photos.heads import Framing, confirmed, filling, is_close_up
from bovid_match.photos.locator import SIDE, Head, distinct, look
from bovid_match.photos.settings import FRAMING
from bovid_match.runtime import Network
from bovid_match.sightings.settings import SIGHTINGS


@dataclass(frozen=True)
class Glance:
    """A frame's heads: those that are `settled`, or else the `candidates` for a closer look."""

    settled: Sequence[Framing] = ()
    candidates: Sequence[Head] = ()


def in_still(framer: Framer, photo: Photo) -> list[Framing]:
    """The heads that `identify` would choose from, and then those that only tiles show."""
    found = list(framer.heads(photo).framings)
    is_whole = any(framing.face is None for framing in found)
    if is_whole or photo.box or framer.detector or framer.locator is None:
        return found
    tiles = [*_tiles(photo, 1), *_tiles(photo, SIGHTINGS.fine_tile)]
    known = [
        Head(own.face, own.box, 1) for own in found if own.face is not None and own.box is not None
    ]
    candidates = distinct([*known, *_candidates(framer.locator, photo, tiles)])[len(known) :]
    for more in confirmed(framer.locator, photo, candidates, SIGHTINGS.sure):
        if all(boxes.shared(face_of(more), face_of(other)) < FRAMING.same_head for other in found):
            found.append(more)
    return found


def glance(framer: Framer, photo: Photo, number: int) -> Glance:
    """At all of every other frame, and at one tile of those between. Frames are `number`ed from 0."""
    assert framer.locator
    if framer.detector:
        return Glance(framer.heads(photo).framings)
    tiles = _tiles(photo, 1) or _tiles(photo, SIGHTINGS.fine_tile)
    if tiles and number % 2:
        return Glance(
            candidates=_candidates(framer.locator, photo, [tiles[number // 2 % len(tiles)]])
        )
    seen = look(framer.locator, photo.pixels)
    if is_close_up(seen):
        return Glance([filling(seen)])
    return Glance(candidates=[h for h in seen.heads if h.confidence > SIGHTINGS.worth_a_look])


def in_frame(
    framer: Framer, photo: Photo, seen: Glance, expected: Sequence[Head]
) -> Sequence[Framing]:
    """A head is also looked for where one is `expected`."""
    assert framer.locator
    if seen.settled or framer.detector:
        return seen.settled
    if any(boxes.area(head.face) == 1 for head in expected):
        whole = look(framer.locator, photo.pixels)
        if is_close_up(whole):  # a tile of it would show a nostril or a patch
            return [filling(whole)]
    candidates = distinct([*seen.candidates, *expected])
    return confirmed(framer.locator, photo, candidates, SIGHTINGS.followed)


def face_of(framing: Framing) -> np.ndarray:
    return boxes.WHOLE if framing.face is None else framing.face


def _candidates(locator: Network, photo: Photo, tiles: Sequence[np.ndarray]) -> list[Head]:
    heads = (head for tile in tiles for head in look(locator, photo.pixels, tile).heads)
    return [head for head in heads if head.confidence > SIGHTINGS.worth_a_look]


def _tiles(photo: Photo, share: float) -> list[np.ndarray]:
    """Squares of this share of the shorter side. None if they would show no more than the whole."""
    sides = share * min(photo.size) / np.array(photo.size)
    if share * min(photo.size) < SIDE or sides.min() > 0.9:
        return []
    counts = np.ceil((1 - sides) / (sides * (1 - SIGHTINGS.tile_overlap)) - 0.05).astype(int) + 1
    across, down = (
        np.linspace(0, 1 - side, min(n, 8)) for side, n in zip(sides, counts, strict=True)
    )
    return [np.array([x, y, x + sides[0], y + sides[1]]) for x, y in product(across, down)]
