"""What weeks do to a face, beyond `samples.augment`: a turn in depth, mud, hard sun and blur."""

import cv2
import numpy as np

from bovid_match.photos.decode import resize


def bend(rng: np.random.Generator, side: int) -> np.ndarray:
    """A smooth random map (side, side, 2) from new pixels to old, as when a round head turns."""
    direction = rng.normal(0, 0.022 * side, 2)
    moves = _noise(rng, side, 3)[..., None] * direction + np.dstack(
        [_noise(rng, side, 6) * 0.004 * side for _ in "xy"]
    )
    return (np.indices((side, side))[::-1].transpose(1, 2, 0) + moves).astype(np.float32)


def bent(image: np.ndarray, bending: np.ndarray) -> np.ndarray:
    return cv2.remap(image, bending, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def weathered(grey: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Float grey levels 0..255 of a square photo."""
    side, image = len(grey), grey.astype(np.float32)
    if rng.random() < 0.35:
        lumps = sum(_noise(rng, side, int(n * rng.uniform(0.6, 1.6))) for n in (5, 16, 45))
        opacity = rng.uniform(0.3, 0.9) * np.clip(lumps - rng.uniform(1, 3), 0, 1)
        image += opacity * (image.mean() * rng.uniform(0.3, 1.6) - image)
    if rng.random() < 0.35:
        edge = _noise(rng, side, int(rng.integers(2, 6))) + 0.05 * _noise(rng, side, 50)
        shade = np.clip(edge * rng.uniform(2, 25), 0, 1)
        image *= rng.uniform(1, 1.4) * (1 - rng.uniform(0.25, 0.7) * shade)
    if rng.random() < 0.25:  # a low sun lights each ridge of hair from one side
        across, down = rng.normal(0, 0.22, 2)
        relief = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.7, 2))
        image += across * cv2.Sobel(relief, -1, 1, 0) + down * cv2.Sobel(relief, -1, 0, 1)
    if rng.random() < 0.35:
        image = resize(resize(image, tuple(rng.integers(side // 3, side, 2))), (side, side))
    image += rng.uniform(0, 2.5) * _noise(rng, side, int(rng.integers(side // 2, side)))
    return image.clip(0, 255)


def _noise(rng: np.random.Generator, side: int, blobs: int) -> np.ndarray:
    coarse = rng.standard_normal((blobs, blobs), dtype=np.float32)
    return cv2.resize(coarse, (side, side), interpolation=cv2.INTER_CUBIC)
