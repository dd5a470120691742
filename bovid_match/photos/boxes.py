"""Boxes as arrays of left, top, right, bottom, in shares of a picture's sides unless said."""

import numpy as np

WHOLE = np.array([0.0, 0.0, 1.0, 1.0])


def sides(box: np.ndarray) -> np.ndarray:
    return np.maximum(box[..., 2:] - box[..., :2], 0)


def area(box: np.ndarray) -> np.ndarray:
    return sides(box).prod(axis=-1)


def centre(box: np.ndarray) -> np.ndarray:
    return (box[..., :2] + box[..., 2:]) / 2


def common(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.concatenate([np.maximum(a, b)[..., :2], np.minimum(a, b)[..., 2:]], axis=-1)


def around(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.concatenate([np.minimum(a, b)[:2], np.maximum(a, b)[2:]])


def overlap(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Intersection over union."""
    shared = area(common(a, b))
    return shared / (area(a) + area(b) - shared + 1e-12)


def shared(a: np.ndarray, b: np.ndarray) -> float:
    """The share of the smaller box that lies in the other."""
    return float(area(common(a, b)) / (min(area(a), area(b)) + 1e-12))


def grown(box: np.ndarray, factor: float | np.ndarray) -> np.ndarray:
    reach = sides(box) * factor / 2
    return common(np.concatenate([centre(box) - reach, centre(box) + reach]), WHOLE)


def placed(box: np.ndarray, region: np.ndarray) -> np.ndarray:
    """A box that was found in a `region` of a picture, in the whole picture."""
    return np.tile(region[:2], 2) + box * np.tile(sides(region), 2)


def within(box: np.ndarray, region: np.ndarray) -> np.ndarray:
    """The reverse of `placed`."""
    return (box - np.tile(region[:2], 2)) / np.tile(sides(region), 2)


def in_pixels(box: np.ndarray, size: tuple[int, ...]) -> tuple[int, int, int, int]:
    """At least one pixel of a picture of (width, height) `size`."""
    edges = np.rint(box * np.tile(size, 2)).astype(int)
    left, top = np.clip(edges[:2], 0, np.subtract(size, 1)).tolist()
    right, bottom = np.clip(edges[2:], [left + 1, top + 1], size).tolist()
    return left, top, right, bottom


def part(pixels: np.ndarray, box: np.ndarray) -> np.ndarray:
    left, top, right, bottom = in_pixels(box, pixels.shape[1::-1])
    return pixels[top:bottom, left:right]
