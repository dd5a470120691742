"""Tell roughly which way a face is turned. It serves only for advice on what to photograph."""

from collections.abc import Iterable
from functools import cache

import cv2
import numpy as np

from bovid_match.photos.decode import resize
from bovid_match.runtime import MODELS

ANGLES = {
    "front": "from the front",
    "left": "half turned to your left",
    "right": "half turned to your right",
}
WEIGHTS = MODELS / "angle.npy"
_SIDE, _CELLS, _DIRECTIONS = 48, 8, 6
_TURNED = 17.0  # degrees; about the error of the estimate


def degrees(grey: np.ndarray) -> float:
    """How far an upright face is turned to the picture's right."""
    return float(lopsidedness(grey) @ _weights())


def angle(turn: float) -> str:
    return "front" if abs(turn) < _TURNED else "right" if turn > 0 else "left"


def missing(turns: Iterable[float]) -> list[str]:
    seen = set(map(angle, turns))
    return [own for own in ANGLES if own not in seen]


def in_words(angles: Iterable[str]) -> str:
    return " and ".join(ANGLES[own] for own in angles)


def lopsidedness(grey: np.ndarray) -> np.ndarray:
    """What tells the face from its mirror image. The turn is nearly linear in it."""
    small = np.log(resize(np.ascontiguousarray(grey), (_SIDE, _SIDE)).astype(np.float32) + 12)
    return _edges(small) - _edges(small[:, ::-1].copy())


def _edges(image: np.ndarray) -> np.ndarray:
    """For each cell, its brightness and how much of each direction its edges have."""
    down, across = np.gradient(cv2.GaussianBlur(image, (0, 0), 0.7))
    steepness, direction = np.hypot(across, down), np.arctan2(down, across)
    steepness /= cv2.GaussianBlur(steepness, (0, 0), 6) + 0.01
    layers = [
        steepness * np.cos(direction - k * np.pi / _DIRECTIONS) ** 6 for k in range(_DIRECTIONS)
    ]
    layers.append(0.3 * (image - image.mean()) / (image.std() + 0.05))
    cells = np.ravel([resize(layer.astype(np.float32), (_CELLS, _CELLS)) for layer in layers])
    return np.sign(cells) * np.sqrt(np.abs(cells))


@cache
def _weights() -> np.ndarray:
    return np.load(WEIGHTS)
