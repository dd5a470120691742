"""Find what a view shares with several enrolled animals: a gate, a time stamp, a watermark."""

import cv2
import numpy as np

from bovid_match import threads
from bovid_match.features.base import FRAME, Extractor, Features, extracted
from bovid_match.photos.framing import View
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.evidence import Comparison
from bovid_match.search.pairs import match_features
from bovid_match.search.settings import SEARCH

_CELLS = 24  # along each side of the view
_MIDDLE = np.hypot(*(np.indices((_CELLS, _CELLS)) + 0.5) / _CELLS - 0.5) < SEARCH.face_radius


def without_shared(comparison: Comparison) -> list[View]:
    """The views with those parts hidden. One that shares nothing is the same object as before."""

    def rest(number: int) -> View:
        view, enrolled = comparison.views[number], comparison.enrolled
        for branch, values in zip(comparison.evidence.branches, comparison.by_photo, strict=True):
            if branch.keypoints is None:
                continue
            if (mask := _shared_part(view, values[number], branch.keypoints, enrolled)) is not None:
                mask = mask if view.hidden is None else np.maximum(mask, view.hidden)
                return (view.before_hiding or view).hiding(mask)
        return view

    return list(threads.each(rest, range(len(comparison.views))))


def is_face_hidden(view: View) -> bool:
    """Then the animals look alike or are one, and nothing would be left to compare."""
    return view.hidden is not None and bool(view.hidden[_MIDDLE].mean() > SEARCH.face_hidden)


def _shared_part(
    view: View, inliers: np.ndarray, keypoints: Extractor[Features], enrolled: Enrolled
) -> np.ndarray | None:
    """A float mask of where two or more animals' photos fit the view, given each photo's `inliers`."""
    own, by_animal = extracted(keypoints, view), np.nan_to_num(enrolled.best(inliers))
    by_chance = SEARCH.suspicious * max(len(own.points), SEARCH.fewest_keypoints)
    suspects = np.flatnonzero(by_animal > by_chance)
    if len(suspects) < 2:
        return None
    votes = np.zeros((_CELLS, _CELLS), np.uint8)
    for animal in suspects[np.argsort(-by_animal[suspects], kind="stable")[: SEARCH.sharers]]:
        rows = enrolled.rows[animal]
        found = match_features(own, enrolled.features(keypoints, rows[np.nanargmax(inliers[rows])]))
        x, y = found.points_a[found.ransac_mask & (found.distance < SEARCH.same_thing)].T
        counts, _, _ = np.histogram2d(y, x, _CELLS, [[0, FRAME[1]], [0, FRAME[0]]])
        votes += counts >= SEARCH.shared_inliers
    if (votes > 1).sum() < SEARCH.shared_cells:
        return None
    return cv2.dilate((votes > 1).astype(np.float32), np.ones((SEARCH.shared_reach,) * 2))
