"""A view as a small grey square: the dense network's input, and what copies are told by."""

from dataclasses import dataclass, replace
from typing import Self

import cv2
import numpy as np

from bovid_match.features.base import Arrays
from bovid_match.photos.decode import Photo, resize
from bovid_match.photos.framing import View
from bovid_match.photos.masking import filled_in
from bovid_match.photos.segmenter import CELLS

SIDE = 160  # pixels; finer detail kept raising the dense branch's accuracy from 96 up to here


@dataclass(frozen=True, eq=False)
class Thumbnail(Arrays):
    """`grey` is (SIDE, SIDE), stretched from a view of (width, height) `size`.

    `covered` is a small mask, 255 where the view gives no evidence.
    """

    grey: np.ndarray
    size: np.ndarray
    covered: np.ndarray

    def pack(self) -> bytes:
        """The size, and then one PNG file with the mask in rows beneath the picture."""
        _, file = cv2.imencode(".png", np.vstack([self.grey, self.covered.reshape(-1, SIDE)]))
        return self.size.astype("<f4").tobytes() + file.tobytes()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        rows = cv2.imdecode(np.frombuffer(packed, np.uint8, offset=8), cv2.IMREAD_GRAYSCALE)
        if rows is None:
            raise ValueError("a thumbnail is no PNG file")
        return cls(rows[:SIDE], np.frombuffer(packed, "<f4", 2), rows[SIDE:].reshape(CELLS, CELLS))

    def filled(self) -> Thumbnail:
        """A bare one, with what is covered painted over as in its view."""
        return (
            replace(self, grey=filled_in(self.grey, self.covered / 255))
            if self.covered.any()
            else self
        )


@dataclass(frozen=True)
class Thumbnails:
    key, kind = f"thumbnail/{SIDE}", Thumbnail

    def extract(self, photo: Photo) -> Thumbnail:
        covered = np.zeros((CELLS, CELLS)) if photo.covered is None else 255 * photo.covered
        grey, size = resize(photo.grey, (SIDE, SIDE)), np.array(photo.size, np.float32)
        return Thumbnail(grey, size, covered.astype(np.uint8))


@dataclass(frozen=True)
class BareThumbnails:
    """With nothing filled in, as two copies of one photo are not filled in alike."""

    key, kind = f"bare-thumbnail/{SIDE}", Thumbnail

    def extract(self, photo: Photo) -> Thumbnail:
        if isinstance(photo, View) and photo.bare is not None:
            photo = replace(photo, pixels=photo.bare)
        return THUMBNAILS.extract(photo)


THUMBNAILS, BARE_THUMBNAILS = Thumbnails(), BareThumbnails()
