"""Paint over the parts of a view that may give no evidence."""

import cv2
import numpy as np

from bovid_match.photos.decode import resize
from bovid_match.photos.segmenter import CELLS, Segments
from bovid_match.photos.settings import FRAMING

_WASH_SIDE, _WASH_BLUR = 24, 3  # pixels; an eighth of the view, which leaves no feature
_FILL_BLURS = (12.0, 4.0, 1.5)  # cells, from the middle of a large hole to its rim


def foreign(segments: Segments) -> np.ndarray | None:
    """1 in the cells of the background, and those on or next to an object. None if there are none."""
    _, parts = cv2.connectedComponents((segments.objects > FRAMING.an_object).astype(np.uint8))
    objects = np.isin(parts, parts[segments.objects > FRAMING.surely_an_object])
    mask = cv2.dilate(objects.astype(np.float32), np.ones((3, 3)))
    mask[segments.background > FRAMING.background] = 1
    return mask if mask.any() else None


def smoothed_over(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace what a small float `mask` covers with a blur so wide that it holds no feature."""
    wash = cv2.GaussianBlur(resize(pixels, (_WASH_SIDE,) * 2), (0, 0), _WASH_BLUR)
    return _blended(pixels, wash, mask)


def filled_in(pixels: np.ndarray, mask: np.ndarray) -> np.ndarray:
    """Replace what a (CELLS, CELLS) `mask` covers with the colours around it, leaving no outline.

    Each blur gives blur(kept x pixels) / blur(kept), and a finer one takes over where it reaches.
    """
    kept = (np.dstack([1 - mask] * 3) if pixels.ndim == 3 else 1 - mask).astype(np.float32)
    small = resize(pixels, (CELLS, CELLS)) * kept
    fill = small.sum(axis=(0, 1)) / (kept.sum(axis=(0, 1)) + 1e-6)
    for blur in _FILL_BLURS:
        colours, reach = (cv2.GaussianBlur(own, (0, 0), blur) for own in (small, kept))
        fill = (colours + 0.05 * fill) / (reach + 0.05)
    return _blended(pixels, fill.clip(0, 255).astype(np.uint8), mask)


def _blended(pixels: np.ndarray, cover: np.ndarray, mask: np.ndarray) -> np.ndarray:
    size = (pixels.shape[1], len(pixels))
    opacity = cv2.resize(mask.astype(np.float32), size)
    return cv2.blendLinear(
        np.ascontiguousarray(pixels), cv2.resize(cover, size), 1 - opacity, opacity
    )
