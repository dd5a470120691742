"""Whole photos and clips: cropped faces set into a place."""

from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from bovid_match.photos.decode import resize
from data_tools.synthetic.noise import field


def yard(rng: np.random.Generator, size: tuple[int, int] = (960, 720)) -> np.ndarray:
    """Rough ground behind a fence, with plenty of corners for a matcher to hold on to."""
    shape = (480, 640)
    ground = sum(field(rng, shape, n, n) / 3 for n in (5, 30, 120))
    pixels = (np.multiply.outer(1 + 0.4 * ground, [120, 115, 85])).clip(0, 255).astype(np.uint8)
    for x in rng.integers(0, 640, 9).tolist():
        cv2.line(
            pixels, (x, 0), (x + int(rng.integers(-30, 30)), 300), [rng.uniform(40, 220)] * 3, 7
        )
    for y in rng.integers(0, 250, 3).tolist():
        cv2.line(
            pixels, (0, y), (640, y + int(rng.integers(-30, 30))), [rng.uniform(40, 220)] * 3, 9
        )
    return resize(pixels, size)


def pasted(place: np.ndarray, face: np.ndarray, box: tuple[int, int, int, int]) -> np.ndarray:
    """A copy of `place` with the face in `box`: left, top, right and bottom."""
    left, top, right, bottom = box
    pixels = place.copy()
    pixels[top:bottom, left:right] = resize(face, (right - left, bottom - top))
    return pixels


def write_clip(
    path: Path, frames: Iterable[np.ndarray], size: tuple[int, int], rate: int = 12
) -> Path:
    """An MP4 file of RGB frames."""
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"mp4v"), rate, size)
    for frame in frames:
        writer.write(cv2.cvtColor(resize(frame, size), cv2.COLOR_RGB2BGR))
    writer.release()
    return path
