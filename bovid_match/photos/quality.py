"""Tell whether a picture can be compared, and say what to retake."""

from collections.abc import Collection, Iterable

import cv2
import numpy as np

from bovid_match.photos.decode import Photo, fitted
from bovid_match.photos.settings import FRAMING

_RATED_SIDE = 96  # pixels; a barn camera's face has no more detail, and is ordinary input

# In the order in which to mend them: no head may be found in a photo because it is blurred.
ADVICE = {
    "blank": "is blank or black: take it again, with light on the animal's face",
    "several heads": "shows several heads: mark one with a box, or use `scan` to name them all",
    "small": f"shows a head under {FRAMING.smallest_head} pixels: step closer",
    "blurred": "is blurred: hold the camera still, and tap the face to focus",
    "covered": "is mostly covered: move ropes, hands and bars out of the way",
    "no animal": "shows no cow, sheep or goat: photograph the face from the front",
    "no head": "shows no head that can be found: step closer, with the face towards the camera",
}
UNFRAMED = frozenset({"no animal", "no head", "several heads"})  # the view may be of something else


def worst(flaws: Collection[str]) -> str | None:
    return next((flaw for flaw in ADVICE if flaw in flaws), None)


def advice(name: str, flaws: Collection[str]) -> str | None:
    flaw = worst(flaws)
    return flaw and f"{name} {ADVICE[flaw]}"


def joined(advice: Iterable[str | None]) -> str:
    return "; ".join(filter(None, advice))


def is_blank(grey: np.ndarray) -> bool:
    return bool(cv2.resize(grey, (32, 32), interpolation=cv2.INTER_AREA).std() < FRAMING.blank)


def flaws(view: Photo) -> tuple[str, ...]:
    if max(view.size) < FRAMING.smallest_head or min(view.size) < FRAMING.thinnest_head:
        return ("small",)
    return ("blurred",) if is_blurred(view.grey) else ()


def is_blurred(grey: np.ndarray) -> bool:
    return sharpness(grey) < FRAMING.blurred


def sharpness(grey: np.ndarray, side: int = _RATED_SIDE) -> float:
    """The least, over four directions, of 1 - |blur(slopes)|^2 / |slopes|^2.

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
