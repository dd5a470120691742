"""Turn a synthetic skull in space and find which point of the coat each pixel sees."""

from dataclasses import dataclass

import cv2
import numba
import numpy as np

from data_tools.synthetic.animal import Animal

_SPOKES = 41
_SQUARENESS = 0.75  # exponent of the cross-section: below 1 flattens the forehead and cheeks


@dataclass(frozen=True)
class Head:
    """Per pixel: `coat_xy` in 0..1 (NaN off the head) and the unit `normal`; then the two ears."""

    coat_xy: np.ndarray
    normal: np.ndarray
    ears: np.ndarray


def pose(animal: Animal, angles: np.ndarray, box: np.ndarray, size: tuple[int, int]) -> Head:
    """Project the head at (yaw, pitch, roll) radians so that it fills `box`.

    `box` is (left, top, right, bottom) as fractions of `size`, which is (width, height).
    """
    around, along = np.meshgrid(np.linspace(0, 1, _SPOKES), np.linspace(0, 1, len(animal.widths)))
    sine, cosine = np.sin((2 * around - 1) * np.pi), np.cos((2 * around - 1) * np.pi)
    x = animal.widths[:, None] * np.sign(sine) * np.abs(sine) ** _SQUARENESS
    z = animal.depths[:, None] * (np.sign(cosine) * np.abs(cosine) ** _SQUARENESS - 0.75)
    yaw, pitch, roll = (
        cv2.Rodrigues(a * axis)[0] for a, axis in zip(angles, np.eye(3)[[1, 0, 2]], strict=True)
    )
    mesh = np.dstack([x, along, z]) @ (roll @ pitch @ yaw).T

    normal = np.cross(np.gradient(mesh, axis=1), np.gradient(mesh, axis=0))
    normal /= np.linalg.norm(normal, axis=2, keepdims=True) + 1e-12
    low, high = mesh[..., :2].min(axis=(0, 1)), mesh[..., :2].max(axis=(0, 1))
    mesh[..., :2] = (box[:2] + (mesh[..., :2] - low) / (high - low) * (box[2:] - box[:2])) * size

    pixels = _rasterise(np.dstack([mesh, around, along, normal]).astype(np.float32), *size)
    ears = mesh[len(mesh) // 7, [_SPOKES // 5, -1 - _SPOKES // 5], :2]
    return Head(pixels[..., 3:5], np.nan_to_num(pixels[..., 5:]), ears)


@numba.njit(cache=True, nogil=True)
def _rasterise(mesh: np.ndarray, width: int, height: int) -> np.ndarray:
    """Interpolate a grid of (x, y, nearness, ...) vertices over the pixels; the nearest wins."""
    out = np.full((height, width, mesh.shape[2]), np.nan, np.float32)
    for row in range(mesh.shape[0] - 1):
        for column in range(mesh.shape[1] - 1):
            for corner in range(2):
                a, b, c = (
                    mesh[row + corner, column + corner],
                    mesh[row + 1, column],
                    mesh[row, column + 1],
                )
                area = (b[0] - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (b[1] - a[1])
                if abs(area) < 1e-6:
                    continue
                left, right = int(min(a[0], b[0], c[0])), int(max(a[0], b[0], c[0])) + 1
                top, bottom = int(min(a[1], b[1], c[1])), int(max(a[1], b[1], c[1])) + 1
                for y in range(max(top, 0), min(bottom, height)):
                    for x in range(max(left, 0), min(right, width)):
                        s = ((x - a[0]) * (c[1] - a[1]) - (c[0] - a[0]) * (y - a[1])) / area
                        t = ((b[0] - a[0]) * (y - a[1]) - (x - a[0]) * (b[1] - a[1])) / area
                        hidden = out[y, x, 2] > a[2] + s * (b[2] - a[2]) + t * (c[2] - a[2])
                        if min(s, t, 1 - s - t) > -1e-4 and not hidden:
                            for k in range(len(a)):
                                out[y, x, k] = a[k] + s * (b[k] - a[k]) + t * (c[k] - a[k])
    return out
