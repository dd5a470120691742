"""Tell a boldly marked face from a plain one."""

from collections.abc import Sequence

import numpy as np

from bovid_match.photos.decode import Photo, resize

COATS = ("marked", "plain")
_BOLD = 6.5  # 90% of the Holstein training photos are above it, and 97% of the plain cattle below
_SURELY_PLAIN = 4.5  # half of the plain cattle are below it, and nine sheep in ten


def boldness(photo: Photo) -> float:
    """How much steeper the strongest edges in the middle of the photo are than the usual ones."""
    middle = resize(photo.grey, (48, 48))[3:-6, 8:-8].astype(np.float32)
    dark, light = np.quantile(middle, [0.03, 0.99])
    slopes = np.hypot(*np.gradient(np.clip((middle - dark) / (light - dark + 1e-3), 0, 1)))
    return float(np.quantile(slopes, 0.96) / (np.median(slopes) + 0.01))


def coat(boldnesses: Sequence[float] | np.ndarray) -> str:
    """One of COATS, for the views of one animal."""
    return "marked" if np.mean(boldnesses) > _BOLD else "plain"


def plainness(boldnesses: np.ndarray) -> float:
    """0 for a marked coat, rising to 1 for one that is surely plain.

    Plain faces are named on less evidence, so a blaze in soft light must not pass for one.
    """
    return float(np.clip((_BOLD - np.mean(boldnesses)) / (_BOLD - _SURELY_PLAIN), 0, 1))
