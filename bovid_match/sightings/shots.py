"""One head at one moment, with no more of its photo than it takes to compare and to enrol it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from bovid_match.photos import boxes, quality
from bovid_match.photos.decode import Photo, encoded
from bovid_match.photos.framing import Framer, View, cut
from bovid_match.photos.heads import Framing, Heads
from bovid_match.sightings.finding import face_of
from bovid_match.sightings.settings import SIGHTINGS

_AT_THE_EDGE = 0.002  # of the side
_AMPLE = 200  # pixels along a face; more add nothing


def is_among(framing: Framing, faces: Iterable[np.ndarray]) -> bool:
    """Whether two of these faces cover some of it. One is its own."""
    return sum(boxes.shared(face_of(framing), face) > SIGHTINGS.crowded for face in faces) > 1


@dataclass(frozen=True, eq=False)
class Shot:
    """`crop` surrounds the head, which `framing` places in it. `box` is in the source's own pixels.

    It `is_clear` if it has no flaw, and neither another head nor the edge hides any of it.
    """

    crop: Photo
    framing: Framing
    box: tuple[int, int, int, int]
    is_clear: bool
    is_cut_off: bool
    merit: float

    @classmethod
    def of(cls, photo: Photo, framing: Framing, size: tuple[int, int], is_crowded: bool) -> Shot:
        """`size` is that of the source, if the `photo` was reduced from it."""
        face, head = face_of(framing), boxes.WHOLE if framing.box is None else framing.box
        held = (photo.pixels.shape[1], len(photo.pixels))
        wanted = boxes.grown(boxes.around(head, face), SIGHTINGS.crop)
        region = np.divide(boxes.in_pixels(wanted, held), held * 2)
        pixels = np.array(boxes.part(photo.pixels, region))  # a copy, so that the frame can go
        crop = Photo(photo.name, pixels, (pixels.shape[1], len(pixels)), taken=photo.taken)
        inner = replace(
            framing,
            box=boxes.within(head, region),
            face=None if framing.face is None else boxes.within(face, region),
        )
        bare = cut(crop, Framing(face=inner.face))
        is_cut_off = framing.face is not None and min(*face[:2], *1 - face[2:]) < _AT_THE_EDGE
        is_clear = not (is_cut_off or is_crowded or quality.flaws(bare))
        length = min(max(bare.size), _AMPLE)
        merit = framing.confidence * length * quality.sharpness(bare.grey)
        return cls(crop, inner, boxes.in_pixels(head, size), is_clear, is_cut_off, merit)

    @property
    def name(self) -> str:
        return self.crop.name

    @property
    def taken(self) -> datetime | None:
        return self.crop.taken

    @property
    def mark(self) -> tuple[int, int, int, int] | None:
        """The head's box in the crop, unless it fills it."""
        if self.framing.face is None or self.framing.box is None:
            return None
        return boxes.in_pixels(self.framing.box, self.crop.size)

    def view(self, framer: Framer) -> View:
        return framer.view_among(self.crop, Heads((self.framing,)))

    def file(self) -> bytes:
        return encoded(self.crop.pixels, quality=95, taken=self.taken)
