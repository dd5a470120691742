"""Find what a view shares with several enrolled animals: a gate, a time stamp, a watermark."""

from dataclasses import replace

import cv2
import numpy as np

from bovid_match.features import Extractor
from bovid_match.features.base import FRAME, extracted
from bovid_match.photos.framing import View, smoothed_over
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.pairs import match_features

_CELLS = 24  # along each side of the view
_SUSPICIOUS = 0.015  # inliers for each keypoint; unrelated faces seldom reach it
_ANIMALS = 4  # whose photos are searched for shared parts
_SAME_THING = 48  # bits; one object seen twice comes this close, and two animals' eyes seldom do
_FEWEST_CELLS = 3
_FACE = 0.4  # share of the view's middle, past which the shared part is the face itself
_MIDDLE = np.hypot(*(np.indices((_CELLS, _CELLS)) + 0.5) / _CELLS - 0.5) < 0.36


def _shared_part(
    view: View, inliers: np.ndarray, keypoints: Extractor, enrolled: Enrolled
) -> np.ndarray | None:
    """A float mask of where two or more animals' photos fit the view, given each photo's `inliers`."""
    own, by_animal = extracted(keypoints, view), np.nan_to_num(enrolled.best(inliers))
    suspects = np.flatnonzero(by_animal > _SUSPICIOUS * max(len(own.points), 2000))
    if len(suspects) < 2:
        return None
    votes = np.zeros((_CELLS, _CELLS), np.uint8)
    for animal in suspects[np.argsort(-by_animal[suspects], kind="stable")[:_ANIMALS]]:
        rows = enrolled.rows[animal]
        found = match_features(own, enrolled.features(keypoints, rows[np.nanargmax(inliers[rows])]))
        x, y = found.points_a[found.ransac_mask & (found.distance < _SAME_THING)].T
        votes += np.histogram2d(y, x, _CELLS, [[0, FRAME[1]], [0, FRAME[0]]])[0] >= 2
    if (votes > 1).sum() < _FEWEST_CELLS:
        return None
    return cv2.dilate((votes > 1).astype(np.float32), np.ones((5, 5)))


def without_shared(
    view: View, inliers: np.ndarray, keypoints: Extractor, enrolled: Enrolled
) -> View:
    """The view itself if it shares nothing."""
    mask = _shared_part(view, inliers, keypoints, enrolled)
    if mask is None:
        return view
    return hiding(
        view.before_hiding or view, mask if view.hidden is None else np.maximum(mask, view.hidden)
    )


def is_face_hidden(view: View) -> bool:
    """Then the animals look alike or are one, and nothing would be left to compare."""
    return view.hidden is not None and bool(view.hidden[_MIDDLE].mean() > _FACE)


def hiding(view: View, mask: np.ndarray) -> View:
    return replace(view, pixels=smoothed_over(view.pixels, mask), hidden=mask, before_hiding=view)
