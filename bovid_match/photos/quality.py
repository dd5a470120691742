"""Judge whether a picture can be compared, and say what to retake."""

from collections.abc import Collection

import cv2
import numpy as np

from bovid_match.photos.decode import fitted

SMALLEST_HEAD = 48  # pixels along its longer side
_THINNEST = 16  # pixels along its shorter side
_BLANK = 1.5  # grey levels of standard deviation; the dimmest real night photo has 4
_BLURRED = 0.33  # 999 training photos in 1,000 are sharper, and few with a blur of 2% of the face
_JUDGED_SIDE = 96  # pixels; a barn camera's face has no more detail, and is ordinary input

# In the order in which to mend them: no head may be found in a photo because it is blurred.
ADVICE = {
    "blank": "is blank or black: take it again, with light on the animal's face",
    "several heads": "shows several heads: photograph one animal alone, or mark its head with a box",
    "small": f"shows a head under {SMALLEST_HEAD} pixels: step closer",
    "blurred": "is blurred: hold the camera still, and tap the face to focus",
    "no animal": "shows no cow, sheep or goat: photograph the face from the front",
    "no head": "shows no head that can be found: step closer, with the face towards the camera",
}
UNFRAMED = frozenset({"no animal", "no head", "several heads"})  # the view may be of something else


def worst(flaws: Collection[str]) -> str | None:
    return next((flaw for flaw in ADVICE if flaw in flaws), None)


def is_blank(grey: np.ndarray) -> bool:
    return bool(cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA).std() < _BLANK)


def is_small(size: tuple[int, int]) -> bool:
    return max(size) < SMALLEST_HEAD or min(size) < _THINNEST


def is_blurred(grey: np.ndarray) -> bool:
    return sharpness(grey) < _BLURRED


def sharpness(grey: np.ndarray, side: int = _JUDGED_SIDE) -> float:
    """The share of its slopes that one more blur would flatten, along the worst of four axes.

    After Crété-Roffet et al., 2007. It depends little on contrast, and notices a shaken camera.
    """
    image = cv2.GaussianBlur(fitted(grey, side).astype(np.float32), (0, 0), 0.7)
    shares = []
    for line in (np.ones((1, 7)), np.ones((7, 1)), np.eye(5), np.eye(5)[::-1]):
        step = np.zeros_like(line)
        first, second = np.argwhere(line)[2:4]
        step[tuple(first)], step[tuple(second)] = 1, -1
        slopes = cv2.filter2D(image, -1, step)
        kept = cv2.filter2D(slopes, -1, line / line.sum())
        shares.append(1 - (np.square(kept).sum() + 1e-6) / (np.square(slopes).sum() + 1e-6))
    return float(min(shares))
