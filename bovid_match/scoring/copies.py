"""Tell whether two thumbnails come from one exposure, after resizing, cropping or recompression.

Two frames of a burst line up almost as well as a copy, but only at the scale of the head. So the
photos are aligned to a fraction of a pixel, and then compared by their finest detail.
"""

import cv2
import numpy as np

from bovid_match.features import Features
from bovid_match.photos.decode import resize

_SEARCH_SIDE = 40  # pixels
_SMALLEST_CROP = 0.4  # of the side
_ROUGH_FIT = 0.8  # correlation at the search size, below which a closer look is wasted
_NEAR_FIT = 0.55  # correlation from which the middles are tried
_SMALLEST_TO_CUT = (
    96  # pixels; the middle of a smaller photo has too little detail to tell a copy by
)
_SAME_DETAIL = 0.88  # correlation; copies at JPEG quality 40 reach it, and nearly no video frames
_SAME_IN_MIDDLE = 0.92  # a face's middle is more rigid: on another day it can reach 0.8
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-5)


def is_copy(a: Features, b: Features) -> bool:
    """Both come from the `Thumbnail` extractor. Either may be the cropped one.

    Two crops of one photo need not nest, so where they nearly fit, their middles are tried too.
    """
    fit, detail = _compare((a, b), (b, a))
    if _NEAR_FIT <= fit < _ROUGH_FIT and min(a.points.min(), b.points.min()) >= _SMALLEST_TO_CUT:
        return _compare((_middle(a), b), (_middle(b), a))[1] >= _SAME_IN_MIDDLE
    return detail >= _SAME_DETAIL


def shared_detail(a: Features, b: Features) -> float:
    return _compare((a, b), (b, a))[1]


def _compare(*pairs: tuple[Features, Features]) -> tuple[float, float]:
    """The rough fit and the shared detail of the (part, whole) pair that fits best."""
    fits = [(*_locate(part, whole), part, whole) for part, whole in pairs]
    fit, matrix, part, whole = max(fits, key=lambda found: found[0])
    return fit, _compare_detail(part, whole, matrix) if fit >= _ROUGH_FIT else 0.0


def _middle(thumbnail: Features) -> Features:
    side = len(thumbnail.descriptors)
    inner = np.s_[side // 5 : -side // 5]
    return Features(
        thumbnail.points * 0.6, resize(thumbnail.descriptors[inner, inner], (side, side))
    )


def _locate(part: Features, whole: Features) -> tuple[float, np.ndarray]:
    """The best place for `part` inside `whole`, as a correlation and a map between thumbnails."""
    field, small = (
        resize(f.descriptors, (n, n)) for f, n in ((whole, _SEARCH_SIDE), (part, _SEARCH_SIDE))
    )
    shape = part.points[0] / whole.points[0]
    lengths = range(_SEARCH_SIDE, int(_SMALLEST_CROP * _SEARCH_SIDE) - 1, -2)
    sizes = [np.maximum(np.rint(shape / shape.max() * length), 4).astype(int) for length in lengths]
    best, matrix = -1.0, np.eye(2, 3)
    for width, height in [(_SEARCH_SIDE, _SEARCH_SIDE), *sizes]:  # the first allows for stretching
        scores = cv2.matchTemplate(field, resize(small, (width, height)), cv2.TM_CCOEFF_NORMED)
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        if score > best:
            side = len(whole.descriptors)
            best, matrix = (
                score,
                np.array([[width, 0, x * side], [0, height, y * side]]) / _SEARCH_SIDE,
            )
    return best, matrix


def _compare_detail(part: Features, whole: Features, matrix: np.ndarray) -> float:
    """Compare at the resolution of the coarser of the two, since only that much can agree."""
    side, covered = len(whole.descriptors), matrix.diagonal()
    native = np.minimum(part.points[0], whole.points[0] * covered)
    size = np.maximum(np.minimum(native, side * covered), 16).astype(int)
    field_size = np.rint(size / covered).astype(int)
    template = resize(part.descriptors, tuple(size)).astype(np.float32)
    field = resize(whole.descriptors, tuple(field_size)).astype(np.float32)
    start = np.column_stack([np.eye(2), matrix[:, 2] * field_size / side]).astype(np.float32)
    try:
        _, refined = cv2.findTransformECC(template, field, start, cv2.MOTION_AFFINE, _CRITERIA)
    except cv2.error:  # OpenCV's way of saying that they do not line up
        return 0.0
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(
        field, refined, tuple(size), flags=flags, borderMode=cv2.BORDER_REPLICATE
    )
    first, second = (_detail(image) for image in (template, moved))
    return float((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum() + 1e-9))


def _detail(image: np.ndarray) -> np.ndarray:
    """Fine detail at an even contrast, so that hair counts as much as the edge of a blaze."""
    band = cv2.GaussianBlur(image, (0, 0), 0.8) - cv2.GaussianBlur(image, (0, 0), 2)
    return np.asarray(band / np.sqrt(cv2.GaussianBlur(band**2, (0, 0), 4) + 4))[2:-2, 2:-2]
