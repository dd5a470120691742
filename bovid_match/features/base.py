"""The interface that all feature back ends share."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, ClassVar, Protocol, Self

import cv2
import numpy as np

from bovid_match.photos.decode import Photo, resize

FRAME = (640, 480)  # the cattle paper stretches every photo to this (width, height)
KEYPOINTS = 10_000  # where the paper's accuracy stops rising (its Figure 6)


class Packable(Protocol):
    """What the index can keep."""

    def pack(self) -> bytes: ...

    @classmethod
    def unpack(cls, packed: bytes) -> Self: ...


class Arrays:
    """The base of a dataclass whose fields are all arrays of numbers."""

    __match_args__: ClassVar[tuple[Any, ...]]

    @property
    def arrays(self) -> list[np.ndarray]:
        return [getattr(self, name) for name in self.__match_args__]

    def at(self, rows: int | slice | np.ndarray) -> Self:
        return type(self)(*(array[rows] for array in self.arrays))

    def pack(self) -> bytes:
        """One line of JSON with each array's type and shape, and then their bytes."""
        header = json.dumps([(array.dtype.str, array.shape) for array in self.arrays]).encode()
        padded = header.ljust(len(header) | 7) + b"\n"
        return b"".join([padded, *(array.tobytes() for array in self.arrays)])

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        layout = _layout(packed[: packed.index(b"\n") + 1])
        return cls(*(np.ndarray(shape, kind, packed, start) for shape, kind, start in layout))


@dataclass(frozen=True, eq=False)
class Features(Arrays):
    """One row for each place in a photo: `points` (n, 2) x, y and `descriptors` (n, length).

    `weights` (n,) says how much each row tells about identity, for back ends that know.
    """

    points: np.ndarray
    descriptors: np.ndarray
    weights: np.ndarray = field(default_factory=lambda: np.empty(0, np.float32))


class Stored[Kind: Packable](Protocol):
    """One thing that the index holds for each photo."""

    @property
    def key(self) -> str:
        """Names it, and all that would change it."""

    @property
    def kind(self) -> type[Kind]: ...


class Extractor[Kind: Packable](Stored[Kind], Protocol):
    def extract(self, photo: Photo) -> Kind: ...


def extracted[Kind: Packable](extractor: Extractor[Kind], photo: Photo) -> Kind:
    """Extract once for each photo, however many branches ask."""
    if extractor.key not in photo.memo:
        photo.memo[extractor.key] = extractor.extract(photo)
    return photo.memo[extractor.key]


def stacked[Stackable: Arrays](features: Sequence[Stackable]) -> Stackable:
    """Features of one shape, along a new first axis."""
    return type(features[0])(*map(np.array, zip(*(own.arrays for own in features), strict=True)))


def framed(photo: Photo) -> np.ndarray:
    return resize(photo.grey, FRAME)


def uncovered(photo: Photo, frame: tuple[int, int] = FRAME) -> np.ndarray | None:
    """OpenCV's mask of where in the frame a keypoint may lie."""
    if photo.covered is None:
        return None
    return np.where(resize(photo.covered, frame) < 0.01, 255, 0).astype(np.uint8)


def from_opencv(
    keypoints: Sequence[cv2.KeyPoint], descriptors: np.ndarray | None, length: int
) -> Features:
    """OpenCV gives None for the descriptors of a blank picture."""
    if descriptors is None:
        return Features(np.empty((0, 2), np.float32), np.empty((0, length), np.uint8))
    return Features(
        np.asarray(cv2.KeyPoint.convert(keypoints)), descriptors.astype(np.uint8, copy=False)
    )


@lru_cache(maxsize=256)
def _layout(header: bytes) -> list[tuple[list[int], np.dtype[Any], int]]:
    layout, start = [], len(header)
    for name, shape in json.loads(header):
        if (kind := np.dtype(name)).kind not in "iuf":
            raise ValueError(f"{name} is no type of number")
        layout.append((shape, kind, start))
        start += kind.itemsize * math.prod(shape)
    return layout
