"""Find every head in a photo, and say how to cut each one out."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from bovid_match import threads
from bovid_match.photos import boxes, yolo
from bovid_match.photos.decode import Photo
from bovid_match.photos.locator import Head, Look, distinct, look
from bovid_match.photos.settings import FRAMING
from bovid_match.runtime import Network

_MASK_SIDE = 32  # cells
_TILES = [
    np.array([x, y, x + FRAMING.tile, y + FRAMING.tile])
    for x, y in product((0, 1 - FRAMING.tile), repeat=2)
]


@dataclass(frozen=True, eq=False)
class Framing:
    """Where one animal is in a photo. With no `face`, the photo is compared whole.

    `mask` covers the face and is 1 on the head. `turn` counts the quarter turns to the left that
    make it upright, and `other_turns` are less likely ones, which a query may try.
    """

    box: np.ndarray | None = None
    face: np.ndarray | None = None
    mask: np.ndarray | None = None
    turn: int = 0
    other_turns: tuple[int, ...] = ()
    is_turn_sure: bool = True
    prominence: float = 1.0
    confidence: float = 1.0


@dataclass(frozen=True)
class Heads:
    """All that were found, most prominent first. If there is none, `flaws` says why."""

    framings: tuple[Framing, ...] = ()
    flaws: tuple[str, ...] = ()


def find_heads(photo: Photo, locator: Network, detector: Network | None = None) -> Heads:
    """A close-up that fills the photo counts as one head."""
    if detector and (detected := yolo.detect(detector, photo.pixels)):
        return _ranked(
            [replace(marked(photo, h.box, locator), prominence=_prominence(h)) for h in detected]
        )
    first = look(locator, photo.pixels)
    whole = Heads((filling(first),))
    if is_close_up(first):
        return whole
    if first.no_animal > FRAMING.surely_animal:
        found = _warily_confirmed(locator, photo, first.heads)
    else:
        found = confirmed(locator, photo, first.heads, FRAMING.likely_head)
    if not found and first.close_up < FRAMING.close_up and min(photo.size) > FRAMING.tiled_from:
        tiled = [head for tile in _TILES for head in look(locator, photo.pixels, tile).heads]
        found = _warily_confirmed(locator, photo, distinct(tiled))
    if found:
        return _ranked(found)
    if first.close_up > FRAMING.perhaps_close_up:
        return whole
    return Heads(flaws=("no animal" if first.no_animal > FRAMING.no_animal else "no head",))


def is_close_up(seen: Look) -> bool:
    filled = max((boxes.area(head.face) for head in seen.heads), default=1)
    return seen.close_up > FRAMING.close_up and not FRAMING.a_detail < filled < FRAMING.fills


def filling(seen: Look) -> Framing:
    return _turned(Framing(boxes.WHOLE), seen)


def marked(photo: Photo, box: np.ndarray, locator: Network | None) -> Framing:
    """Frame the face within a given box as a found one is framed, so that the two can match."""
    if locator is None:
        return Framing(box, box)
    seen = look(locator, photo.pixels, boxes.grown(box, FRAMING.second_look))
    for head in seen.heads:
        if (
            max(boxes.overlap(head.box, box), boxes.overlap(head.face, box))
            > FRAMING.same_as_marked
        ):
            return _framing(Head(boxes.common(head.face, box), box, head.confidence), seen)
    return _turned(Framing(box, box), seen)


def confirmed(locator: Network, photo: Photo, heads: Sequence[Head], least: float) -> list[Framing]:
    """The heads that a closer look finds with the `least` confidence, as that look boxes them."""

    def closer(head: Head) -> Look:
        return look(locator, photo.pixels, boxes.grown(head.box, FRAMING.second_look))

    looks = {}
    for head, seen in zip(heads, threads.each(closer, heads), strict=True):
        same = [own for own in seen.heads if boxes.overlap(own.face, head.face) > FRAMING.same_face]
        if same and same[0].confidence > least:
            looks[same[0]] = seen
    return [_framing(head, looks[head]) for head in distinct(looks)]


def _warily_confirmed(locator: Network, photo: Photo, heads: list[Head]) -> list[Framing]:
    """A head must be likely at first sight, and then sure."""
    likely = [head for head in heads if head.confidence > FRAMING.likely_head]
    return confirmed(locator, photo, likely, FRAMING.sure_head)


def _framing(head: Head, seen: Look) -> Framing:
    face = boxes.grown(head.face, FRAMING.margin)
    corner = boxes.within(face, seen.region) * len(seen.mask)
    step = boxes.sides(corner) / _MASK_SIDE
    to_cells = np.column_stack([np.diag(step), corner[:2] + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    mask = cv2.warpAffine(
        seen.mask, to_cells, (_MASK_SIDE,) * 2, flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    start, width = FRAMING.mask_ramp
    opacity = np.clip((mask - start) / width, 0, 1)
    framing = Framing(head.box, face, opacity, prominence=_prominence(head))
    return _turned(replace(framing, confidence=head.confidence), seen)


def _turned(framing: Framing, seen: Look) -> Framing:
    if seen.turns.max() <= FRAMING.sure_turn:
        return replace(framing, other_turns=(1, 2, 3), is_turn_sure=False)
    turn = int(seen.turns.argmax())
    return replace(framing, turn=turn, other_turns=(0,) if turn else ())


def _prominence(head: Head) -> float:
    """Area x confidence^2: a likely head needs to be twice as large as a sure one to rival it."""
    return float(boxes.area(head.face) * head.confidence**2)


def _ranked(framings: list[Framing]) -> Heads:
    return Heads(tuple(sorted(framings, key=lambda framing: -framing.prominence)))
