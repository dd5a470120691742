"""Tell a boldly marked face from a plain one."""

from collections.abc import Sequence

import numpy as np

from bovid_match.photos.decode import Photo, resize
from bovid_match.photos.settings import FRAMING

COATS = ("marked", "plain")


def boldness(photo: Photo) -> float:
    """The 96th percentile of the slopes in the middle of the photo, over their median."""
    middle = resize(photo.grey, (48, 48))[3:-6, 8:-8].astype(np.float32)
    dark, light = np.quantile(middle, [0.03, 0.99])
    slopes = np.hypot(*np.gradient(np.clip((middle - dark) / (light - dark + 1e-3), 0, 1)))
    return float(np.quantile(slopes, 0.96) / (np.median(slopes) + 0.01))


def coat(boldnesses: Sequence[float] | np.ndarray) -> str:
    """One of COATS, for the views of one animal."""
    return "marked" if np.mean(boldnesses) > FRAMING.bold else "plain"


def plainness(boldnesses: np.ndarray) -> float:
    """0 for a marked coat, rising to 1 for one that is surely plain.

    Plain faces are named on less evidence, so a blaze in soft light must not pass for one.
    """
    return float(
        np.clip((FRAMING.bold - np.mean(boldnesses)) / (FRAMING.bold - FRAMING.surely_plain), 0, 1)
    )
