"""A view at another tilt."""

from collections.abc import Sequence

import cv2
import numpy as np

from bovid_match.photos.decode import Photo, fitted, resize
from bovid_match.photos.framing import View

_TILTED_SIDE = 480  # pixels; a tilted pose only serves networks with smaller inputs


def posed(view: View, degrees: float) -> Photo:
    if not degrees:
        return view
    if (key := f"tilt/{degrees}") not in view.memo:
        pixels = fitted(view.pixels, min(max(view.pixels.shape), _TILTED_SIDE))
        covered = view.covered
        if covered is not None:  # in the view's own shape, so that it turns as the pixels do
            covered = resize(
                tilted(resize(covered, (pixels.shape[1], len(pixels))), degrees), covered.shape[:2]
            )
        view.memo[key] = Photo(view.name, tilted(pixels, degrees), view.size, covered=covered)
    return view.memo[key]


def poses_of(views: Sequence[View], tilts: Sequence[float]) -> list[Photo]:
    return [posed(view, tilt) for view in views for tilt in tilts]


def tilted(pixels: np.ndarray, degrees: float) -> np.ndarray:
    height, width = pixels.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    return cv2.warpAffine(pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
