"""From a photo to a view: choose a head, cut it out, turn it upright and hide what is no animal."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from bovid_match.errors import OptionError, PhotoError
from bovid_match.options import Options
from bovid_match.photos import boxes, quality, yolo
from bovid_match.photos.decode import Photo, load, resize
from bovid_match.photos.heads import Framing, Heads, find_heads, marked
from bovid_match.photos.masking import filled_in, foreign, smoothed_over
from bovid_match.photos.segmenter import CELLS, KINDS, Segments, segment
from bovid_match.photos.settings import FRAMING
from bovid_match.runtime import Network, bundled, digest_of, opened

_MIDDLE = np.array([0.15, 0.15, 0.85, 0.85])
_VERSION = 3  # raise it when the code would give another view of the same photo


@dataclass(frozen=True, eq=False, kw_only=True)
class View(Photo):
    """The part of a `photo` that is compared, which is one of the heads in `boxes`.

    `flaws` are keys of `quality.ADVICE`. `hidden` is the part of `covered` that a search has found
    in several animals' photos. `bare` holds the pixels from before anything was covered.
    """

    photo: Photo
    framing: Framing
    boxes: tuple[np.ndarray, ...] = ()
    flaws: tuple[str, ...] = ()
    segments: Segments | None = None
    bare: np.ndarray | None = field(default=None, repr=False)
    hidden: np.ndarray | None = None
    before_hiding: View | None = None

    @property
    def advice(self) -> str | None:
        """What to retake, if it has a flaw."""
        return quality.advice(self.name, self.flaws)

    @property
    def kind(self) -> str | None:
        return KINDS[self.segments.kinds.argmax()] if self.segments else None

    def turned(self, turn: int) -> View:
        quarters = turn - self.framing.turn

        def rotated(image: np.ndarray) -> np.ndarray:
            return np.ascontiguousarray(np.rot90(image, quarters))

        return replace(
            self,
            pixels=rotated(self.pixels),
            size=(self.size[1], self.size[0]) if quarters % 2 else self.size,
            covered=None if self.covered is None else rotated(self.covered),
            bare=None if self.bare is None else rotated(self.bare),
            framing=replace(self.framing, turn=turn),
        )

    def covering(self, mask: np.ndarray | None) -> View:
        if mask is None:
            return self
        bare = self.pixels if self.bare is None else self.bare
        mask = resize(mask, (CELLS, CELLS))
        mask = mask if self.covered is None else np.maximum(mask, self.covered)
        return replace(self, pixels=filled_in(self.pixels, mask), covered=mask, bare=bare)

    def hiding(self, mask: np.ndarray) -> View:
        return replace(self.covering(mask), hidden=mask, before_hiding=self)


@dataclass(frozen=True)
class Framer:
    """With no networks photos stay whole, and unless it `checks_quality` no view has a flaw."""

    locator: Network | None = None
    segmenter: Network | None = None
    detector: Network | None = None
    checks_quality: bool = True

    @classmethod
    def of(cls, options: Options) -> Framer:
        if options.preset or not options.crop:
            return cls(checks_quality=not options.preset)
        detector = opened(options.detector) if options.detector else None
        return cls(bundled("locator"), bundled("segmenter"), detector)

    @cached_property
    def key(self) -> str:
        return digest_of(_VERSION, self, FRAMING, self.detector and yolo.VERSION)

    def heads(self, photo: Photo, box: Sequence[float] | None = None) -> Heads:
        """Only the marked one, if there is a `box` or the photo's name holds one."""
        if box is not None or photo.box is not None:
            return Heads((marked(photo, checked_box(box, photo), self.locator),))
        return find_heads(photo, self.locator, self.detector) if self.locator else Heads()

    def view(self, photo: Photo, box: Sequence[float] | None = None) -> View:
        """Of the head in `box`, in the upright photo's own pixels, or else of the most prominent."""
        if self.checks_quality and quality.is_blank(photo.grey):
            return replace(cut(photo, Framing()), flaws=("blank",))
        return self.view_among(photo, self.heads(photo, box))

    def view_among(self, photo: Photo, heads: Heads) -> View:
        """Of the first of these heads."""
        first, *others = heads.framings or [Framing()]
        view, flaws = cut(photo, first), heads.flaws
        if others and first.prominence < FRAMING.dominant * others[0].prominence:
            flaws += ("several heads",)
        if self.checks_quality:
            flaws += quality.flaws(view)
        if self.segmenter and heads.framings:
            segments = segment(self.segmenter, view.pixels, first.is_turn_sure)
            view = replace(view, segments=segments).covering(foreign(segments))
        if view.covered is not None and boxes.part(view.covered, _MIDDLE).mean() > FRAMING.covered:
            flaws += ("covered",)
        found = tuple(own.box for own in heads.framings if own.box is not None)
        return replace(view, boxes=found, flaws=flaws)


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
        taken=photo.taken,
        photo=photo,
        framing=framing,
    )


def checked_box(given: Sequence[float] | None, photo: Photo) -> np.ndarray:
    """The given box, or else the one in the photo's name, in shares of its sides."""
    box = tuple(photo.box or () if given is None else given)
    shares = boxes.common(np.divide(box, np.tile(photo.size, 2)), boxes.WHOLE)
    if not boxes.area(shares) > 0:
        width, height = photo.size
        error = PhotoError if given is None else OptionError
        raise error(f"{photo.name}: the box {box} lies outside its {width} x {height} pixels")
    return shares
