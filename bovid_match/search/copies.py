"""Tell whether two thumbnails come from one exposure, however it was edited since.

Two frames of a burst line up almost as well as a copy, but only at the scale of the head. So the
photos are aligned to a fraction of a pixel, and then compared by their finest detail.
"""

from contextlib import suppress
from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.features.base import extracted
from bovid_match.features.thumbnail import BARE_THUMBNAILS, SIDE, Thumbnail
from bovid_match.photos.decode import resize
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.search.evidence import Comparison

_SEARCH_SIDE = 40  # pixels
_SMALLEST_CROP = 0.4  # of the side
_NEAR_FIT = 0.55  # correlation at the search size; a copy tilted by 5° reaches it
_NESTED_FIT = 0.8  # correlation from which one lies within the other, so that no middle is tried
_SMALLEST_TO_CUT = 96  # pixels; the middle of a smaller photo has too little detail
_MIDDLE = 0.6  # of the side
_SAME_DETAIL = 0.88  # correlation; copies at JPEG quality 40 reach it, and nearly no video frames
_SAME_CLEAN_DETAIL = 0.92  # where shrinking has averaged the noise out, or in a face's rigid middle
_BURNT = 250  # grey level from which brightening has wiped the detail out
_LEAST_SEEN = 0.15  # share of the picture; less says nothing
_CLAIMED_SUSPECTS = 16  # photos of a claimed animal that are searched for a copy, best first
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 12, 1e-5)


@dataclass(frozen=True, eq=False)
class _Placement:
    """Where `part` lies in `whole`: a map between their thumbnails, and its rough correlation."""

    part: Thumbnail
    whole: Thumbnail
    matrix: np.ndarray
    fit: float


def originals(
    comparison: Comparison, view: int, enrolled: Enrolled, claimed: int | None = None
) -> list[Entry]:
    """The enrolled photos that a view is a copy of.

    A copy matches its original better than nearly any other photo, so each branch's photos are
    tried best first, until one is no copy.
    """
    own, tried = comparison.views[view], {}
    thumbnail = extracted(BARE_THUMBNAILS, own.before_hiding or own)

    def is_original(row: int) -> bool:
        if row not in tried:
            tried[row] = is_copy(thumbnail, enrolled.features(BARE_THUMBNAILS, row))
        return tried[row]

    matching = [not branch.needs_herd for branch in comparison.evidence.branches]
    for values in comparison.by_photo[matching, view]:
        left = np.nan_to_num(values, nan=-np.inf)
        while np.isfinite(left.max()) and is_original(row := int(left.argmax())):
            left[row] = -np.inf
    if claimed is not None:
        leading = comparison.leading[view]
        for row in sorted(enrolled.rows[claimed], key=lambda r: -leading[r])[:_CLAIMED_SUSPECTS]:
            is_original(row)
    return [enrolled.entries[row] for row in sorted(tried) if tried[row]]


def is_copy(a: Thumbnail, b: Thumbnail) -> bool:
    """Either may be the cropped, tilted, brightened or mirrored one."""
    mirrored = Thumbnail(*(own[:, ::-1] if own.ndim == 2 else own for own in a.arrays))
    return _is_copy(a, b) or _is_copy(mirrored, b)


def shared_detail(a: Thumbnail, b: Thumbnail) -> float:
    return _detail_at(_best_of((a, b), (b, a)))


def _is_copy(a: Thumbnail, b: Thumbnail) -> bool:
    """Two edits of one photo need not nest, so where they nearly fit, their middles are tried too."""
    placement = _best_of((a, b), (b, a))
    smallest = min(a.size.min(), b.size.min())
    if _detail_at(placement) >= (_SAME_DETAIL if smallest < SIDE else _SAME_CLEAN_DETAIL):
        return True
    is_near = _NEAR_FIT <= placement.fit < _NESTED_FIT
    if not is_near or smallest < _SMALLEST_TO_CUT:
        return False
    return _detail_at(_best_of((_middle(a), b), (_middle(b), a))) >= _SAME_CLEAN_DETAIL


def _best_of(*pairs: tuple[Thumbnail, Thumbnail]) -> _Placement:
    return max((_place(*pair) for pair in pairs), key=lambda placement: placement.fit)


def _middle(thumbnail: Thumbnail) -> Thumbnail:
    def inner(image: np.ndarray) -> np.ndarray:
        rim = round(len(image) * (1 - _MIDDLE) / 2)
        return resize(image[rim:-rim, rim:-rim], (len(image), len(image)))

    return Thumbnail(inner(thumbnail.grey), thumbnail.size * _MIDDLE, inner(thumbnail.covered))


def _place(part: Thumbnail, whole: Thumbnail) -> _Placement:
    field, small = (resize(own.grey, (_SEARCH_SIDE, _SEARCH_SIDE)) for own in (whole, part))
    shape = part.size / whole.size
    lengths = range(_SEARCH_SIDE, int(_SMALLEST_CROP * _SEARCH_SIDE) - 1, -2)
    sizes = [np.maximum(np.rint(shape / shape.max() * length), 4).astype(int) for length in lengths]
    best, matrix = -1.0, np.eye(2, 3)
    for width, height in [(_SEARCH_SIDE, _SEARCH_SIDE), *sizes]:  # the first allows for stretching
        scores = cv2.matchTemplate(field, resize(small, (width, height)), cv2.TM_CCOEFF_NORMED)
        _, score, _, (x, y) = cv2.minMaxLoc(scores)
        if score > best:
            best = score
            matrix = np.array([[width, 0, x * SIDE], [0, height, y * SIDE]]) / _SEARCH_SIDE
    return _Placement(part, whole, matrix, best)


def _detail_at(placement: _Placement) -> float:
    """The correlation of fine detail where both show the animal, at the coarser one's resolution."""
    if placement.fit < _NEAR_FIT:
        return 0.0
    part, whole, share = placement.part, placement.whole, placement.matrix.diagonal()
    native = np.minimum(part.size, whole.size * share)
    size = np.maximum(np.minimum(native, SIDE * share), 16).astype(int)
    field_size = np.rint(size / share).astype(int)
    template, field = _layers(part, size), _layers(whole, field_size)
    start = np.column_stack([np.eye(2), placement.matrix[:, 2] * field_size / SIDE]).astype("f4")
    return _correlation(template, field, _refined(template, field, start))


def _refined(template: np.ndarray, field: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    with suppress(cv2.error):  # OpenCV's way of saying that they do not line up
        for step in (3, 1):  # a tilt moves the rim too far for the full size alone
            ours, theirs = (
                resize(own[..., 0], (own.shape[1] // step, len(own) // step))
                for own in (template, field)
            )
            shrunk = np.array([1, 1, step], np.float32)
            _, found = cv2.findTransformECC(
                ours, theirs, matrix / shrunk, cv2.MOTION_AFFINE, _CRITERIA
            )
            matrix = found * shrunk
    return matrix


def _correlation(template: np.ndarray, field: np.ndarray, matrix: np.ndarray) -> float:
    flags = cv2.INTER_CUBIC | cv2.WARP_INVERSE_MAP
    moved = cv2.warpAffine(field, matrix, template.shape[1::-1], flags=flags, borderValue=(0, 1))
    seen = cv2.dilate(np.maximum(template[..., 1], moved[..., 1]), np.ones((3, 3))) < 0.5
    if seen.mean() < _LEAST_SEEN:
        return 0.0
    first, second = (_detail(image[..., 0], seen)[2:-2, 2:-2] for image in (template, moved))
    return float((first * second).sum() / np.sqrt((first**2).sum() * (second**2).sum() + 1e-9))


def _layers(thumbnail: Thumbnail, size: np.ndarray) -> np.ndarray:
    """Float (height, width, 2): the grey levels, and 1 where they hold no detail of the photo."""
    grey, covered = (resize(own, tuple(size)) for own in (thumbnail.grey, thumbnail.covered))
    return np.dstack([grey, (covered > 0) | (grey >= _BURNT)]).astype(np.float32)


def _detail(image: np.ndarray, seen: np.ndarray) -> np.ndarray:
    """Fine detail at an even contrast, so that hair counts as much as the edge of a blaze.

    Each blur averages only what is `seen`, as the rest may have been added to one copy.
    """
    weight = seen.astype(np.float32)

    def blurred(values: np.ndarray, sigma: float) -> np.ndarray:
        total, share = (cv2.GaussianBlur(own, (0, 0), sigma) for own in (values * weight, weight))
        return total / (share + 1e-6)

    band = blurred(image, 0.8) - blurred(image, 2)
    return weight * band / np.sqrt(blurred(band**2, 4) + 4)
