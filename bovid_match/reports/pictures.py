"""Draw views beside enrolled photos, with the head boxes and what matched."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np
from PIL import Image

from bovid_match.errors import OptionError, PhotoError
from bovid_match.features.base import FRAME, extracted
from bovid_match.features.dense import GRID
from bovid_match.photos import boxes
from bovid_match.photos.decode import Photo, PhotoSource, fitted, load, resize
from bovid_match.photos.framing import Framing, View, cut
from bovid_match.scoring import place
from bovid_match.scoring.cascade import Cascade
from bovid_match.scoring.enrolled import stacked
from bovid_match.scoring.matcher import Matcher
from bovid_match.scoring.overlay import align_features
from bovid_match.scoring.pairs import match_features
from bovid_match.scoring.poses import TILTS, best_poses, posed, tilted
from bovid_match.scoring.results import Result

SIDE = 340  # pixels along a picture's longer side
_GAP = 12
_LINES = 30  # more would hide the face
_TEAL, _AMBER, _PAPER = (0, 190, 170), (255, 190, 0), 255


@dataclass(frozen=True, eq=False)
class Shown:
    view: View

    @property
    def photo(self) -> Photo:
        return self.view.photo

    @property
    def is_cropped(self) -> bool:
        return self.view.framing.face is not None

    def portrait(self) -> np.ndarray:
        """For a person to compare: the upright head with nothing hidden, or else what is wrong."""
        framing = self.view.framing
        if framing.flaws or framing.box is None:
            return self.whole()
        return fitted(cut(self.photo, Framing(face=framing.box, turn=framing.turn)).pixels, SIDE)

    def whole(self) -> np.ndarray:
        """The photo, with the head's box."""
        pixels = fitted(self.photo.pixels, SIDE)
        if self.is_cropped and self.view.framing.box is not None:
            left, top, right, bottom = boxes.in_pixels(self.view.framing.box, pixels.shape[1::-1])
            cv2.rectangle(pixels, (left, top), (right - 1, bottom - 1), _AMBER, 2)
        return pixels

    def face(self) -> np.ndarray:
        return fitted(self.view.pixels, SIDE)


def query_views(result: Result) -> list[Shown]:
    """One for each of `result.views`."""
    assert result.exhibit
    shown = []
    for own, (source, framing, hidden) in zip(result.views, result.exhibit.views, strict=True):
        view = cut(_unchanged(source, own.photo, own.sha256), framing)
        shown.append(Shown(view if hidden is None else place.hiding(view, hidden)))
    return shown


def enrolled_photo(
    matcher: Matcher, source: PhotoSource, name: str, sha256: str | None = None
) -> Shown:
    return Shown(matcher.framer.view(_unchanged(source, name, sha256)))


def matched(matcher: Matcher, query: Shown, other: Shown) -> np.ndarray:
    """Two faces side by side: dense matching's inliers tinted, and keypoint inliers joined."""
    faces, method = [query.face(), other.face()], matcher.method
    if isinstance(method, Cascade):
        for face, region in zip(faces, _dense_regions(method, query.view, other.view), strict=True):
            _tint(face, region)
    canvas = beside(faces)
    if method.keypoints:
        ours, theirs = (extracted(method.keypoints, own.view) for own in (query, other))
        found = match_features(ours, theirs)
        _, firsts = np.unique(found.index[found.ransac_mask], return_index=True)
        chosen = np.random.default_rng(0).permutation(np.flatnonzero(found.ransac_mask)[firsts])[
            :_LINES
        ]
        ends = [
            points[chosen] * face.shape[1::-1] / FRAME + (left, (len(canvas) - len(face)) // 2)
            for points, face, left in zip(
                (found.points_a, found.points_b), faces, (0, faces[0].shape[1] + _GAP), strict=True
            )
        ]
        for start, end in np.rint(np.stack(ends, axis=1)).astype(int).tolist():
            cv2.line(canvas, start, end, _AMBER, 1, cv2.LINE_AA)
            for point in (start, end):
                cv2.circle(canvas, point, 2, _AMBER, -1, cv2.LINE_AA)
    return canvas


def beside(pictures: Sequence[np.ndarray]) -> np.ndarray:
    height = max(map(len, pictures))
    padded = [
        np.pad(
            p,
            (((height - len(p)) // 2, (height - len(p) + 1) // 2), (0, _GAP), (0, 0)),
            constant_values=_PAPER,
        )
        for p in pictures
    ]
    return np.ascontiguousarray(np.hstack(padded)[:, :-_GAP])


def draw(result: Result, rank: int) -> Image.Image:
    """A row for each view that was compared: its photo, the two faces, and the enrolled photo."""
    assert result.exhibit
    shown, matcher = query_views(result), Matcher(result.exhibit.options)
    if not result.candidates:
        return Image.fromarray(beside([own.whole() for own in shown]))
    if not 0 <= rank < len(result.candidates):
        raise OptionError(
            f"there is no candidate {rank}: they run from 0 to {len(result.candidates) - 1}"
        )
    used = [own for own, view in zip(shown, result.views, strict=True) if view.used]
    rows = []
    for query, evidence in zip(used, result.candidates[rank].views, strict=True):
        other = enrolled_photo(matcher, result.exhibit.enrolled[evidence.photo], evidence.photo)
        rows.append(beside([query.whole(), matched(matcher, query, other), other.whole()]))
    return Image.fromarray(beside([row.swapaxes(0, 1) for row in rows]).swapaxes(0, 1))


def _unchanged(source: PhotoSource, name: str, sha256: str | None) -> Photo:
    photo = load(source, name)
    if photo.sha256 and sha256 and photo.sha256 != sha256:
        raise PhotoError(f"{name} has changed since it was compared")
    return photo


def _dense_regions(cascade: Cascade, query: View, other: View) -> list[np.ndarray]:
    grids = [extracted(cascade.dense, posed(query, tilt)) for tilt in TILTS]
    theirs = stacked([extracted(cascade.dense, other)])
    [pose], _ = best_poses(grids, theirs)
    found = align_features(grids[pose], theirs)
    regions = []
    for view, points, tilt in (
        (query, grids[pose].points[found.inlier[0]], TILTS[pose]),
        (other, theirs.points[0, found.index[found.inlier]], 0),
    ):
        cells = np.zeros((GRID, GRID), np.float32)
        cells[points[:, 1], points[:, 0]] = 1
        size = fitted(view.grey, SIDE).shape[::-1]
        regions.append(tilted(resize(cv2.GaussianBlur(cells, (0, 0), 1.3), size), -tilt) > 0.3)
    return regions


def _tint(face: np.ndarray, region: np.ndarray) -> None:
    face[region] = 0.8 * face[region] + np.multiply(_TEAL, 0.2)
    outlines, _ = cv2.findContours(region.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(face, outlines, -1, _TEAL, 1, cv2.LINE_AA)
