"""From a photo to a view: choose a head, cut it out, turn it upright and hide the place."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from bovid_match.errors import OptionError
from bovid_match.options import Options
from bovid_match.photos import boxes, quality, yolo
from bovid_match.photos.decode import Photo, load, resize
from bovid_match.photos.heads import Framing, Heads, find_heads, marked
from bovid_match.photos.settings import FRAMING
from bovid_match.runtime import Network, bundled, digest_of, opened

_VERSION = 2  # raise it when the code would give another view of the same photo
_WASH_SIDE, _WASH_BLUR = 24, 3  # pixels; an eighth of the view, which leaves no feature


@dataclass(frozen=True, eq=False, kw_only=True)
class View(Photo):
    """The part of a `photo` that is compared, which is one of its `heads`.

    `flaws` are keys of `quality.ADVICE`. `hidden` is 1 where the view may give no evidence.
    """

    photo: Photo
    framing: Framing
    heads: int = 0
    flaws: tuple[str, ...] = ()
    hidden: np.ndarray | None = None
    before_hiding: "View | None" = None

    @property
    def advice(self) -> str | None:
        """What to retake, if it has a flaw."""
        return quality.advice(self.name, self.flaws)

    def turned(self, turn: int) -> "View":
        again = cut(self.photo, replace(self.framing, turn=turn))
        return replace(again, heads=self.heads, flaws=self.flaws)

    def hiding(self, mask: np.ndarray) -> "View":
        pixels = smoothed_over(self.pixels, mask)
        return replace(self, pixels=pixels, hidden=mask, before_hiding=self)


@dataclass(frozen=True)
class Framer:
    """With no `locator` photos stay whole, and unless it `checks_quality` no view has a flaw."""

    locator: Network | None = None
    detector: Network | None = None
    checks_quality: bool = True

    @classmethod
    def of(cls, options: Options) -> "Framer":
        if options.preset or not options.crop:
            return cls(checks_quality=not options.preset)
        return cls(bundled("locator"), opened(options.detector) if options.detector else None)

    @cached_property
    def key(self) -> str:
        return digest_of(_VERSION, self, FRAMING, self.detector and yolo.VERSION)

    def heads(self, photo: Photo) -> Heads:
        if self.checks_quality and quality.is_blank(photo.grey):
            return Heads(flaws=("blank",))
        return find_heads(photo, self.locator, self.detector) if self.locator else Heads()

    def view(self, photo: Photo, box: Sequence[float] | None = None) -> View:
        """Of the head in `box`, in the upright photo's own pixels, or else of the most prominent."""
        if box is None or (self.checks_quality and quality.is_blank(photo.grey)):
            heads = self.heads(photo)
        else:
            heads = Heads((marked(photo, _checked(box, photo), self.locator),))
        first, *others = heads.framings or [Framing()]
        flaws = heads.flaws
        if others and first.prominence < FRAMING.dominant * others[0].prominence:
            flaws += ("several heads",)
        view = cut(photo, first)
        if self.checks_quality and "blank" not in flaws:
            flaws += quality.flaws(view)
        return replace(view, heads=len(heads.framings), flaws=flaws)


def cut(photo: Photo, framing: Framing) -> View:
    pixels, size = photo.pixels, photo.size
    if framing.face is not None:
        left, top, right, bottom = boxes.in_pixels(framing.face, photo.size)
        pixels, size = boxes.part(pixels, framing.face), (right - left, bottom - top)
        if (
            photo.source is not None
            and photo.pixels.shape[1] < photo.size[0]
            and max(pixels.shape) < FRAMING.detail
        ):
            finer = load(photo.source, photo.name, min(photo.size) * FRAMING.detail / max(size))
            pixels = boxes.part(finer.pixels, framing.face)
        if framing.mask is not None:
            pixels = smoothed_over(pixels, 1 - framing.mask)
    return View(
        photo.name,
        np.ascontiguousarray(np.rot90(pixels, framing.turn)),
        (size[1], size[0]) if framing.turn % 2 else size,
        photo.source,
        photo.sha256,
        photo=photo,
        framing=framing,
    )


def smoothed_over(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace what a small float `mask` covers with a blur so wide that it holds no feature."""
    size = (pixels.shape[1], len(pixels))
    wash = cv2.resize(cv2.GaussianBlur(resize(pixels, (_WASH_SIDE,) * 2), (0, 0), _WASH_BLUR), size)
    opacity = cv2.resize(mask.astype(np.float32), size)
    return cv2.blendLinear(np.ascontiguousarray(pixels), wash, 1 - opacity, opacity)


def _checked(box: Sequence[float], photo: Photo) -> np.ndarray:
    shares = boxes.common(np.divide(box, np.tile(photo.size, 2)), boxes.WHOLE)
    if not boxes.area(shares) > 0:
        width, height = photo.size
        raise OptionError(
            f"the box {tuple(box)} lies outside {photo.name}, which is {width} x {height}"
        )
    return shares
