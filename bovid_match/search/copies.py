"""Tell whether two thumbnails come from one exposure, after resizing, cropping or recompression.

Two frames of a burst line up almost as well as a copy, but only at the scale of the head. So the
photos are aligned to a fraction of a pixel, and then compared by their finest detail.
"""

import cv2
import numpy as np

from bovid_match.features.base import extracted
from bovid_match.features.thumbnail import THUMBNAILS, Thumbnail
from bovid_match.photos.decode import resize
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.search.evidence import Comparison

_SEARCH_SIDE = 40  # pixels
_SMALLEST_CROP = 0.4  # of the side
_ROUGH_FIT = 0.8  # correlation at the search size, below which a closer look is wasted
_NEAR_FIT = 0.55  # correlation from which the middles are tried
_SMALLEST_TO_CUT = 96  # pixels; the middle of a smaller photo has too little detail
_CLAIMED_SUSPECTS = 16  # photos of a claimed animal that are searched for a copy, best first
_SAME_DETAIL = 0.88  # correlation; copies at JPEG quality 40 reach it, and nearly no video frames
_SAME_IN_MIDDLE = 0.92  # a face's middle is more rigid: on another day it can reach 0.8
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-5)


def originals(
    comparison: Comparison, view: int, enrolled: Enrolled, claimed: int | None = None
) -> list[Entry]:
    """The enrolled photos that a view is a copy of.

    A copy matches its original better than nearly any other photo, so each branch's photos are
    tried best first, until one is no copy.
    """
    own, tried = comparison.views[view], {}
    thumbnail = extracted(THUMBNAILS, own.before_hiding or own)

    def is_original(row: int) -> bool:
        if row not in tried:
            tried[row] = is_copy(thumbnail, enrolled.features(THUMBNAILS, row))
        return tried[row]

    for values in comparison.by_photo[:, view]:
        left = np.nan_to_num(values, nan=-np.inf)
        while np.isfinite(left.max()) and is_original(row := int(left.argmax())):
            left[row] = -np.inf
    if claimed is not None:
        leading = comparison.leading[view]
        for row in sorted(enrolled.rows[claimed], key=lambda r: -leading[r])[:_CLAIMED_SUSPECTS]:
            is_original(row)
    return [enrolled.entries[row] for row in sorted(tried) if tried[row]]


def is_copy(a: Thumbnail, b: Thumbnail) -> bool:
    """Either may be the cropped one.

    Two crops of one photo need not nest, so where they nearly fit, their middles are tried too.
    """
    fit, detail = _compare((a, b), (b, a))
    if _NEAR_FIT <= fit < _ROUGH_FIT and min(a.size.min(), b.size.min()) >= _SMALLEST_TO_CUT:
        return _compare((_middle(a), b), (_middle(b), a))[1] >= _SAME_IN_MIDDLE
    return detail >= _SAME_DETAIL


def shared_detail(a: Thumbnail, b: Thumbnail) -> float:
    return _compare((a, b), (b, a))[1]


def _compare(*pairs: tuple[Thumbnail, Thumbnail]) -> tuple[float, float]:
    """The rough fit and the shared detail of the (part, whole) pair that fits best."""
    fits = [(*_locate(part, whole), part, whole) for part, whole in pairs]
    fit, matrix, part, whole = max(fits, key=lambda found: found[0])
    return fit, _compare_detail(part, whole, matrix) if fit >= _ROUGH_FIT else 0.0


def _middle(thumbnail: Thumbnail) -> Thumbnail:
    side = len(thumbnail.grey)
    inner = np.s_[side // 5 : -side // 5]
    return Thumbnail(resize(thumbnail.grey[inner, inner], (side, side)), thumbnail.size * 0.6)


def _locate(part: Thumbnail, whole: Thumbnail) -> tuple[float, np.ndarray]:
    """The best place for `part` inside `whole`, as a correlation and a map between thumbnails."""
    field, small = (
        resize(f.grey, (n, n)) for f, n in ((whole, _SEARCH_SIDE), (part, _SEARCH_SIDE))
    )
    shape = part.size / whole.size
    lengths = range(_SEARCH_SIDE, int(_SMALLEST_CROP * _SEARCH_SIDE) - 1, -2)
    sizes = [np.maximum(np.rint(shape / shape.max() * length), 4).astype(int) for length in lengths]
    best, matrix = -1.0, np.eye(2, 3)
    for width, height in [(_SEARCH_SIDE, _SEARCH_SIDE), *sizes]:  # the first allows for stretching
        scores = cv2.matchTemplate(field, resize(small, (width, height)), cv2.TM_CCOEFF_NORMED)
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        if score > best:
            side = len(whole.grey)
            best, matrix = (
                score,
                np.array([[width, 0, x * side], [0, height, y * side]]) / _SEARCH_SIDE,
            )
    return best, matrix


def _compare_detail(part: Thumbnail, whole: Thumbnail, matrix: np.ndarray) -> float:
    """Compare at the resolution of the coarser of the two, since only that much can agree."""
    side, covered = len(whole.grey), matrix.diagonal()
    native = np.minimum(part.size, whole.size * covered)
    size = np.maximum(np.minimum(native, side * covered), 16).astype(int)
    field_size = np.rint(size / covered).astype(int)
    template = resize(part.grey, tuple(size)).astype(np.float32)
    field = resize(whole.grey, tuple(field_size)).astype(np.float32)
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
