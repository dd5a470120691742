"""A cow's back as a camera above it sees it."""

import cv2
import numpy as np

from data_tools.synthetic.noise import blend, field, step


def back(rng: np.random.Generator, side: int = 160) -> tuple[np.ndarray, np.ndarray]:
    """A square uint8 RGB picture of a patched or plain torso that fills it, and its opacity."""
    shape = (side, side)
    along, across = np.indices(shape, np.float32) * 2 / (side - 1) - 1
    across /= 1 + 0.12 * field(rng, (side, 1), 5, 1) - rng.uniform(0, 0.2) * along
    edge = np.abs(across) ** rng.uniform(2, 3) + np.abs(along) ** rng.uniform(2, 6)

    rough = rng.uniform(0.3, 1.2) * (
        0.3 * field(rng, shape, 16, 10) + 0.13 * field(rng, shape, 44, 24)
    )
    patches = field(rng, shape, int(rng.integers(4, 10)), int(rng.integers(3, 5))) + rough
    tint = (1, 1, 1.08) if rng.random() < 0.85 else (2.4, 1.3, 0.8)
    dark = np.broadcast_to(rng.uniform(0.03, 0.25) * rng.normal(tint, 0.05), (*shape, 3))
    white = rng.uniform(0.7, 1.3) * rng.normal(1, 0.03, 3)
    coat = blend(dark, white, step(patches - rng.normal(0.5, 1), rng.uniform(0.03, 0.2)))
    spine = rng.uniform(0, 0.4) * np.exp(-((across + 0.1 * along * rng.normal()) ** 2) * 60)
    relief = 0.12 * field(rng, shape, 7, 5) + 0.04 * field(rng, shape, 40, 40) + spine
    coat = coat * (1 + rng.uniform(0.2, 1.4) * relief - rng.uniform(0, 0.4) * edge)[..., None]
    pixels = cv2.GaussianBlur((255 * coat.clip(0, 1)).astype(np.uint8), (0, 0), 0.6)
    return pixels, step(1 - edge, 0.08).astype(np.float32)
