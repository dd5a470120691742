"""From a photo to a view: find the head, cut it out, turn it upright and hide the place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product

import cv2
import numpy as np

from bovid_match.errors import OptionError
from bovid_match.photos import boxes, quality, yolo
from bovid_match.photos.decode import Photo, load, resize
from bovid_match.photos.locator import Head, Look, distinct, look
from bovid_match.runtime import Network

_VERSION = 1  # raise it when the same photo would give another view
_CLOSE_UP = 0.5  # probability
_PERHAPS_CLOSE_UP = 0.1  # probability; enough for a coat or a muzzle, in which no head is found
_FILLS = (
    0.72  # share of a close-up in the face's box; with less, there is a place around it to cut away
)
_A_DETAIL = 0.3  # with less than this, the box is of a nostril or a patch
_SURE_TURN = 0.9  # probability; nearly all upright faces reach it, and few muzzles
# Confidence on a closer look. Real heads reach the first, and graffiti can reach the second.
_SURE_HEAD, _LIKELY_HEAD = 0.7, 0.55
_SURELY_ANIMAL = 0.05  # probability of no animal in the photo, below which a likely head will do
_DOMINANT = 1.8  # times the prominence of the next head
_SECOND_LOOK = 1.7  # times the head's box
_SECOND_LOOKS = 4  # the most prominent heads
_TILED_FROM = 300  # pixels; a smaller photo is seen at nearly full detail in one look
_MARGIN = 1.04  # times the face's box, which is how the cropped training sets are framed
_DETAIL = 240  # pixels along the face; with fewer, a reduced photo is decoded again
_TILES = [np.array([x, y, x + 0.6, y + 0.6]) for x, y in product((0, 0.4), repeat=2)]


@dataclass(frozen=True, eq=False)
class Framing:
    """Where the animal is in a photo. With no `face`, the photo is compared whole.

    `mask` covers the face and is 1 on the head. `turn` counts quarter turns to the left, and
    `other_turns` are less likely ones, which a query may try. `flaws` are keys of `quality.ADVICE`.
    """

    box: np.ndarray | None = None
    face: np.ndarray | None = None
    mask: np.ndarray | None = None
    turn: int = 0
    heads: int = 0
    flaws: tuple[str, ...] = ()
    other_turns: tuple[int, ...] = ()


@dataclass(frozen=True, eq=False, kw_only=True)
class View(Photo):
    """The part of a photo that is compared. `hidden` is 1 where it may give no evidence."""

    framing: Framing
    photo: Photo
    hidden: np.ndarray | None = None
    before_hiding: "View | None" = None


@dataclass(frozen=True)
class Framer:
    """With no `locator` photos stay whole, and unless `judging` none has a flaw."""

    locator: Network | None = None
    detector: Network | None = None
    judging: bool = True

    @property
    def key(self) -> str:
        digests = [self.locator.digest] if self.locator else []
        digests += [f"yolo{yolo.VERSION}", self.detector.digest] if self.detector else []
        return "-".join([f"{'framing' if self.judging else 'unjudged'}{_VERSION}", *digests])

    def view(self, photo: Photo, box: Sequence[float] | None = None) -> View:
        """`box` marks the head, in the upright photo's own pixels."""
        if self.judging and quality.is_blank(photo.grey):
            return cut(photo, Framing(flaws=("blank",)))
        if box is not None:
            framing = self._marked(photo, _checked(box, photo))
        else:
            framing = self._found(photo, self.locator) if self.locator else Framing()
        view = cut(photo, framing)
        if self.judging and quality.is_small(view.size):
            return replace(view, framing=replace(framing, flaws=(*framing.flaws, "small")))
        if self.judging and quality.is_blurred(view.grey):
            return replace(view, framing=replace(framing, flaws=(*framing.flaws, "blurred")))
        return view

    def _found(self, photo: Photo, locator: Network) -> Framing:
        if self.detector and (heads := yolo.detect(self.detector, photo.pixels)):
            head, flaws = _dominant(heads)
            return replace(self._marked(photo, head.box), heads=len(heads), flaws=flaws)
        first = look(locator, photo.pixels)
        whole = _turned(Framing(boxes.WHOLE, heads=1), first)
        filled = max((boxes.area(head.face) for head in first.heads), default=1)
        if first.close_up > _CLOSE_UP and not _A_DETAIL < filled < _FILLS:
            return whole
        found = _confirmed(locator, photo, first.heads, wary=first.no_animal > _SURELY_ANIMAL)
        if not found and first.close_up < _CLOSE_UP and min(photo.size) > _TILED_FROM:
            tiled = [head for tile in _TILES for head in look(locator, photo.pixels, tile).heads]
            found = _confirmed(locator, photo, distinct(tiled), wary=True)
        if not found:
            flaw = "no animal" if first.no_animal > 0.5 else "no head"
            return whole if first.close_up > _PERHAPS_CLOSE_UP else Framing(flaws=(flaw,))
        head, flaws = _dominant(list(found))
        return replace(_framing(head, found[head]), heads=len(found), flaws=flaws)

    def _marked(self, photo: Photo, box: np.ndarray) -> Framing:
        """Frame the face within a given box as a found one is framed, so that the two can match."""
        if self.locator is None:
            return Framing(box, box, heads=1)
        seen = look(self.locator, photo.pixels, boxes.grown(box, _SECOND_LOOK))
        for head in seen.heads:
            if max(boxes.overlap(head.box, box), boxes.overlap(head.face, box)) > 0.4:
                return _framing(Head(boxes.common(head.face, box), box, head.confidence), seen)
        return _turned(Framing(box, box, heads=1), seen)


def cut(photo: Photo, framing: Framing) -> View:
    pixels, size = photo.pixels, photo.size
    if framing.face is not None:
        left, top, right, bottom = boxes.in_pixels(framing.face, photo.size)
        pixels, size = boxes.part(pixels, framing.face), (right - left, bottom - top)
        if (
            photo.source is not None
            and photo.pixels.shape[1] < photo.size[0]
            and max(pixels.shape) < _DETAIL
        ):
            finer = load(photo.source, photo.name, min(photo.size) * _DETAIL / max(size))
            pixels = boxes.part(finer.pixels, framing.face)
        if framing.mask is not None:
            pixels = smoothed_over(pixels, 1 - framing.mask)
    return View(
        photo.name,
        np.ascontiguousarray(np.rot90(pixels, framing.turn)),
        (size[1], size[0]) if framing.turn % 2 else size,
        photo.source,
        photo.sha256,
        framing=framing,
        photo=photo,
    )


def smoothed_over(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace what a small float `mask` covers with a blur so wide that it holds no feature."""
    size = (pixels.shape[1], len(pixels))
    wash = cv2.resize(cv2.GaussianBlur(resize(pixels, (24, 24)), (0, 0), 3), size)
    opacity = cv2.resize(mask.astype(np.float32), size)
    return cv2.blendLinear(np.ascontiguousarray(pixels), wash, 1 - opacity, opacity)


def _framing(head: Head, seen: Look) -> Framing:
    face = boxes.grown(head.face, _MARGIN)
    corner = boxes.within(face, seen.region) * len(seen.mask)
    step = boxes.sides(corner) / 32
    to_cells = np.column_stack([np.diag(step), corner[:2] + step / 2 - 0.5])
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    mask = cv2.warpAffine(
        seen.mask, to_cells, (32, 32), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    return _turned(Framing(head.box, face, np.clip((mask - 0.2) / 0.3, 0, 1), heads=1), seen)


def _turned(framing: Framing, seen: Look) -> Framing:
    turn = int(seen.turns.argmax()) if seen.turns.max() > _SURE_TURN else 0
    others = [k for k in range(4) if k != turn and (k == 0 or seen.turns[turn] < _SURE_TURN)]
    return replace(framing, turn=turn, other_turns=tuple(others))


def _confirmed(locator: Network, photo: Photo, heads: list[Head], wary: bool) -> dict[Head, Look]:
    """The heads that are still heads on a closer look, as that look boxes them.

    If `wary`, a head must be likely at first sight, and then sure.
    """
    found, least = {}, _SURE_HEAD if wary else _LIKELY_HEAD
    heads = [head for head in heads if not wary or head.confidence > _LIKELY_HEAD]
    for head in sorted(heads, key=_prominence, reverse=True)[:_SECOND_LOOKS]:
        seen = look(locator, photo.pixels, boxes.grown(head.box, _SECOND_LOOK))
        same = [own for own in seen.heads if boxes.overlap(own.face, head.face) > 0.3]
        if same and same[0].confidence > least:
            found[same[0]] = seen
    return {head: found[head] for head in distinct(list(found))}


def _prominence(head: Head) -> float:
    """A likely head needs to be four times as large as a sure one to rival it."""
    return float(boxes.area(head.face) * head.confidence**4)


def _dominant(heads: list[Head]) -> tuple[Head, tuple[str, ...]]:
    """The largest and surest head, and a flaw if the next one comes near it."""
    prominence = np.array(list(map(_prominence, heads)))
    *others, most = np.sort(prominence)
    rivalled = bool(others) and most < _DOMINANT * others[-1]
    return heads[prominence.argmax()], ("several heads",) if rivalled else ()


def _checked(box: Sequence[float], photo: Photo) -> np.ndarray:
    shares = boxes.common(np.divide(box, np.tile(photo.size, 2)), boxes.WHOLE)
    if not boxes.area(shares) > 0:
        width, height = photo.size
        raise OptionError(
            f"the box {tuple(box)} lies outside {photo.name}, which is {width} x {height}"
        )
    return shares
