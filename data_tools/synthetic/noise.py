"""Smooth random fields, the raw material of markings, hair, dirt and shadows."""

import cv2
import numpy as np


def field(rng: np.random.Generator, shape: tuple[int, int], rows: int, columns: int) -> np.ndarray:
    """Noise of about unit variance with `rows` x `columns` independent blobs across `shape`."""
    coarse = rng.standard_normal((max(rows, 2), max(columns, 2)), dtype=np.float32)
    return cv2.resize(coarse, shape[::-1], interpolation=cv2.INTER_CUBIC)


def step(values: np.ndarray, softness: float) -> np.ndarray:
    """0 below zero and 1 above it, with a ramp `softness` wide."""
    return np.clip(values / softness + 0.5, 0, 1)


def blend(image: np.ndarray, colour: np.ndarray | float, alpha: np.ndarray) -> np.ndarray:
    """Paint `colour` over an (h, w, 3) image with an (h, w) opacity."""
    return image + alpha[..., None] * (np.asarray(colour, np.float32) - image)
