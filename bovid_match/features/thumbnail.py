"""A view as a small grey square: the dense network's input, and what copies are told by."""

from dataclasses import dataclass

import numpy as np

from bovid_match.features.base import Arrays
from bovid_match.photos.decode import Photo, resize

SIDE = 160  # pixels; finer detail kept raising the dense branch's accuracy from 96 up to here


@dataclass(frozen=True, eq=False)
class Thumbnail(Arrays):
    """`grey` is (SIDE, SIDE), stretched from a view of (width, height) `size`."""

    grey: np.ndarray
    size: np.ndarray


@dataclass(frozen=True)
class Thumbnails:
    key, kind = f"thumbnail/{SIDE}", Thumbnail

    def extract(self, photo: Photo) -> Thumbnail:
        return Thumbnail(resize(photo.grey, (SIDE, SIDE)), np.array(photo.size, np.float32))


THUMBNAILS = Thumbnails()
