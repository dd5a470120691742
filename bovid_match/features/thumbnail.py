"""A view as a small grey square: the dense network's input, and what copies are told by."""

from dataclasses import dataclass, replace

import numpy as np

from bovid_match.features.base import Arrays
from bovid_match.photos.decode import Photo, resize
from bovid_match.photos.framing import View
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
