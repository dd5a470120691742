"""Tell whether two thumbnails come from one exposure, however it was edited since.

Two frames of a burst line up almost as well as a copy, but only at the scale of the head. So the
photos are aligned to a fraction of a pixel, and then compared by their finest detail.
"""

from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from bovid_match.features.base import extracted
from bovid_match.features.thumbnail import BARE_THUMBNAILS, SIDE, Thumbnail
from bovid_match.photos.decode import resize
from bovid_match.search.enrolled import Entry
from bovid_match.search.evidence import Comparison

_SEARCH_SIDE, _SEARCH_STEP = 32, 2  # pixels
_SMALLEST_CROP = 0.4  # of the side
_NEAR_FIT = 0.55  # correlation at the search size; a copy tilted by 5° reaches it
_NESTED_FIT = 0.8  # correlation from which one lies within the other, so that no middle is tried
_CLEARLY_BETTER = 0.05  # correlation, by which a photo or its mirror image must lead
# A tilt moves the rim too far for the full size alone. Each step in pixels has the least
# correlation that a copy reaches there.
_REFINEMENTS = ((3, 0.9), (1, 0.0))
_SMALLEST_TO_CUT = 96  # pixels; the middle of a smaller photo has too little detail
_MIDDLE = 0.6  # of the side
_SAME_DETAIL = 0.88  # correlation; copies at JPEG quality 40 reach it, and nearly no video frames
_SAME_CLEAN_DETAIL = 0.92  # where shrinking has averaged the noise out, or in a face's rigid middle
_BURNT = 250  # grey level from which brightening has wiped the detail out
_LEAST_SEEN = 0.15  # share of the picture; less says nothing
_CLAIMED_SUSPECTS = 16  # photos of a claimed animal that are searched for a copy, best first
_CRITERIA = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 10, 1e-3)


@dataclass(frozen=True, eq=False)
class _Placement:
    """Where `part` lies in `whole` or its mirror image: a map, and its rough correlation."""

    part: Thumbnail
    whole: Thumbnail
    is_mirrored: bool
    matrix: np.ndarray
    fit: float


def originals(comparison: Comparison, view: int) -> list[Entry]:
    """The enrolled photos that a view is a copy of.

    A copy matches its original better than nearly any other photo, so the photos are tried best
    first until one is no copy, by each branch that has a value for them all.
    """
    own, enrolled, tried = comparison.views[view], comparison.enrolled, {}
    thumbnail = extracted(BARE_THUMBNAILS, own.before_hiding or own)

    def is_original(row: int) -> bool:
        if row not in tried:
            tried[row] = is_copy(thumbnail, enrolled.features(BARE_THUMBNAILS, row))
        return tried[row]

    for left in (own.copy() for own in comparison.by_photo[:, view] if not np.isnan(own).any()):
        while np.isfinite(left.max()) and is_original(row := int(left.argmax())):
            left[row] = -np.inf
    if (claimed := comparison.claimed) is not None:
        leading = comparison.leading[view]
        for row in sorted(enrolled.rows[claimed], key=lambda r: -leading[r])[:_CLAIMED_SUSPECTS]:
            is_original(row)
    return [enrolled.entries[row] for row in sorted(tried) if tried[row]]


def is_copy(a: Thumbnail, b: Thumbnail) -> bool:
    """Either may be the cropped, tilted, brightened or mirrored one.

    Two edits of one photo need not nest, so where they nearly fit, their middles are tried too.
    """
    smallest = min(a.size.min(), b.size.min())
    nested = _likeliest(_placements(a, b) + _placements(b, a))
    if any(
        _detail_at(own) >= (_SAME_DETAIL if smallest < SIDE else _SAME_CLEAN_DETAIL)
        for own in nested
    ):
        return True
    if not _NEAR_FIT <= nested[0].fit < _NESTED_FIT or smallest < _SMALLEST_TO_CUT:
        return False
    middles = _likeliest(_placements(_middle(a), b) + _placements(_middle(b), a))
    return any(_detail_at(own) >= _SAME_CLEAN_DETAIL for own in middles)


def shared_detail(a: Thumbnail, b: Thumbnail) -> float:
    return max(map(_detail_at, _likeliest(_placements(a, b) + _placements(b, a))))


def _likeliest(placements: list[_Placement]) -> list[_Placement]:
    """The best, and the best the other way round if a symmetric face leaves that in doubt."""
    best, *rest = sorted(placements, key=lambda own: -own.fit)
    rival = next(own for own in rest if own.is_mirrored != best.is_mirrored)
    return [best, rival] if rival.fit > best.fit - _CLEARLY_BETTER else [best]


def _middle(thumbnail: Thumbnail) -> Thumbnail:
    def inner(image: np.ndarray) -> np.ndarray:
        rim = round(len(image) * (1 - _MIDDLE) / 2)
        return resize(image[rim:-rim, rim:-rim], (len(image), len(image)))

    return Thumbnail(inner(thumbnail.grey), thumbnail.size * _MIDDLE, inner(thumbnail.covered))


def _placements(part: Thumbnail, whole: Thumbnail) -> list[_Placement]:
    """The best place for the part as it is, and the best for its mirror image."""
    field, small = (resize(own.grey, (_SEARCH_SIDE, _SEARCH_SIDE)) for own in (whole, part))
    both, shape = np.hstack([field, field[:, ::-1]]), part.size / whole.size
    lengths = np.arange(_SEARCH_SIDE, _SMALLEST_CROP * _SEARCH_SIDE - 1, -_SEARCH_STEP)[:, None]
    sizes = np.maximum(np.rint(shape / shape.max() * lengths), 4).astype(int).tolist()
    found: tuple[list[Any], list[Any]] = [], []
    for width, height in [(_SEARCH_SIDE, _SEARCH_SIDE), *sizes]:  # the first allows for stretching
        template = cv2.resize(small, (width, height), interpolation=cv2.INTER_AREA)
        scores = cv2.matchTemplate(both, template, cv2.TM_CCOEFF_NORMED)
        for own, start in zip(found, (0, _SEARCH_SIDE), strict=True):
            _, fit, _, (x, y) = cv2.minMaxLoc(scores[:, start : start + _SEARCH_SIDE - width + 1])
            own.append((fit, [[width, 0, x * SIDE], [0, height, y * SIDE]]))
    return [
        _Placement(part, whole, is_mirrored, np.divide(matrix, _SEARCH_SIDE), fit)
        for is_mirrored, (fit, matrix) in zip((False, True), map(max, found), strict=True)
    ]


def _detail_at(placement: _Placement) -> float:
    """The correlation of fine detail where both show the animal, at the coarser one's resolution."""
    if placement.fit < _NEAR_FIT:
        return 0.0
    part, whole, share = placement.part, placement.whole, placement.matrix.diagonal()
    native = np.minimum(part.size, whole.size * share)
    size = np.maximum(np.minimum(native, SIDE * share), 16).astype(int)
    field_size = np.rint(size / share).astype(int)
    template, field = _layers(part, size), _layers(whole, field_size)
    field = np.ascontiguousarray(field[:, ::-1]) if placement.is_mirrored else field
    matrix = np.column_stack([np.eye(2), placement.matrix[:, 2] * field_size / SIDE]).astype("f4")
    for step, least in _REFINEMENTS:
        fit, matrix = _refined(template, field, matrix, step)
        if fit < least:
            return 0.0
    return _correlation(template, field, matrix)


def _refined(
    template: np.ndarray, field: np.ndarray, matrix: np.ndarray, step: int
) -> tuple[float, np.ndarray]:
    """The correlation of the pictures at every `step`th pixel, and the map that gives it."""
    ours, theirs = (
        resize(own[..., 0], (own.shape[1] // step, len(own) // step)) for own in (template, field)
    )
    shrunk = np.array([1, 1, step], np.float32)
    try:
        fit, found = cv2.findTransformECC(
            ours, theirs, matrix / shrunk, cv2.MOTION_AFFINE, _CRITERIA
        )
    except cv2.error:  # OpenCV's way of saying that they do not line up
        return 0.0, matrix
    return fit, found * shrunk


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
