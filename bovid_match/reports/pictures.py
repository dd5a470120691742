"""Draw views beside enrolled photos, with the head boxes and what matched."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np
from PIL import Image

from bovid_match.errors import OptionError, PhotoError
from bovid_match.photos import boxes
from bovid_match.photos.decode import Photo, PhotoSource, fitted, load, resize
from bovid_match.photos.framing import Framer, View, cut
from bovid_match.photos.heads import Framing
from bovid_match.results.answers import Answer
from bovid_match.results.sighting import Crop
from bovid_match.search.methods import Method

SIDE = 340  # pixels along a picture's longer side
THUMBNAIL = 160
_GAP = 12
_LINES = 30  # more would hide the face
_TINTED_FROM = 0.3  # density of inliers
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
        if self.view.flaws or framing.box is None:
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


def query_views(answer: Answer) -> list[Shown]:
    """One for each of `answer.views`."""
    shown = []
    for own, source in zip(answer.views, answer.sources.views, strict=True):
        view = cut(_unchanged(source.photo, own.photo, own.sha256), source.framing)
        view = replace(view, flaws=(own.flaw,) if own.flaw else ())
        shown.append(Shown(view.covering(source.covered)))
    return shown


def enrolled_photo(
    framer: Framer, source: PhotoSource, name: str, sha256: str | None = None
) -> Shown:
    return Shown(framer.view(_unchanged(source, name, sha256)))


def of_crop(crop: Crop) -> np.ndarray:
    """A small picture of the head alone."""
    photo = load(crop.data, side=2 * THUMBNAIL)
    box = boxes.WHOLE if crop.head is None else np.divide(crop.head, photo.size * 2)
    return fitted(boxes.part(photo.pixels, boxes.grown(box, 1.15)), THUMBNAIL)


def matched(method: Method, query: Shown, other: Shown) -> np.ndarray:
    """Two faces side by side, with each branch's regions tinted and its points joined."""
    faces = [query.face(), other.face()]
    marks = [branch.marks(query.view, other.view) for branch in method.branches]
    for own in marks:
        for face, region in zip(faces, own.regions, strict=False):
            _tint(face, resize(region, (face.shape[1], len(face))) > _TINTED_FROM)
    canvas = beside(faces)
    for points in (own.points for own in marks if own.points):
        chosen = np.random.default_rng(0).permutation(len(points[0]))[:_LINES]
        ends = [
            own[chosen] * face.shape[1::-1] + (left, (len(canvas) - len(face)) // 2)
            for own, face, left in zip(points, faces, (0, faces[0].shape[1] + _GAP), strict=True)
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


def draw(result: Answer, rank: int) -> Image.Image:
    """A row for each view that was compared: its photo, the two faces, and the enrolled photo."""
    shown, options = query_views(result), result.sources.options
    framer, method = Framer.of(options), Method.of(options)
    if not result.candidates:
        return Image.fromarray(beside([own.whole() for own in shown]))
    if not 0 <= rank < len(result.candidates):
        raise OptionError(
            f"there is no candidate {rank}: they run from 0 to {len(result.candidates) - 1}"
        )
    used = [own for own, view in zip(shown, result.views, strict=True) if view.used]
    rows = []
    for query, evidence in zip(used, result.candidates[rank].views, strict=True):
        other = enrolled_photo(framer, result.sources.enrolled[evidence.photo], evidence.photo)
        rows.append(beside([query.whole(), matched(method, query, other), other.whole()]))
    return Image.fromarray(beside([row.swapaxes(0, 1) for row in rows]).swapaxes(0, 1))


def _unchanged(source: PhotoSource, name: str, sha256: str | None) -> Photo:
    photo = load(source, name)
    if photo.sha256 and sha256 and photo.sha256 != sha256:
        raise PhotoError(f"{name} has changed since it was compared")
    return photo


def _tint(face: np.ndarray, region: np.ndarray) -> None:
    face[region] = 0.8 * face[region] + np.multiply(_TEAL, 0.2)
    outlines, _ = cv2.findContours(region.astype(np.uint8), cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)
    cv2.drawContours(face, outlines, -1, _TEAL, 1, cv2.LINE_AA)
