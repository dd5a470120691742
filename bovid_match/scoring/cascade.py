"""The methods `dense` and `hybrid`: a glance at every photo, then a close look at a few animals."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import cv2
import numpy as np

from bovid_match import threads
from bovid_match.features import Extractor, Features
from bovid_match.features.base import FRAME
from bovid_match.features.dense import GRID, Dense, Thumbnail
from bovid_match.features.embedding import Embedding
from bovid_match.features.orb import Orb
from bovid_match.features.runtime import Network
from bovid_match.matching.affine import Alignment
from bovid_match.photos.decode import Photo
from bovid_match.photos.markings import boldness, coat
from bovid_match.scoring.comparison import Comparison
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.overlay import align_features, overlay, warp_between
from bovid_match.scoring.simple_methods import GmsCount, cosines

TILTS = (0, -28, 28)  # degrees; the descriptors themselves hold to about 15 either way
_TILT_HANDICAP = np.array([[1.0], [0.9], [0.9]])  # most heads are upright
_GLANCE_CELLS = 192  # the query's weightiest cells, one block of the Hamming kernel
_GLANCE_KEYPOINTS = 384  # the strongest ORB keypoints of each photo
_SHORTLIST = {"dense": 5, "orb": 2, "embedding": 2}  # animals that each branch puts forward
_CONVINCING = 1.0  # from the judge; under 1% of plain strangers get this much
_WIDENING = 4  # times the shortlist
_CLOSE_PHOTOS = 2  # of each shortlisted animal, for each view
_ORB = Orb(4000)  # a sixth of the matching time of the paper's 10,000
_THUMBNAIL = Thumbnail()
_SIMILARITY = np.maximum(np.cos(np.pi * np.arange(257) / 256), 0) ** 2  # of a Hamming distance


@dataclass(frozen=True, eq=False)
class _Pose:
    photo: Photo
    thumbnail: np.ndarray
    features: Features


@dataclass(frozen=True)
class Cascade:
    """Dense matching and the judge; with `gms` and `embedding` as well, it is `hybrid`."""

    dense: Dense
    judge: Network
    gms: GmsCount | None = None
    embedding: Embedding | None = None
    every_animal: bool = False
    every_photo: bool = False

    @property
    def keys(self) -> Sequence[str]:
        own = f"{'hybrid' if self.gms else 'dense'}/{self.dense.network.digest}/{self.judge.digest}"
        return [f"{own}/{self.embedding.key}", own] if self.embedding else [own]

    @property
    def extractors(self) -> Sequence[Extractor]:
        optional: list[Extractor | None] = [_ORB if self.gms else None, self.embedding]
        return [self.dense, _THUMBNAIL, *filter(None, optional)]

    def compare(
        self, views: Sequence[Photo], enrolled: Enrolled, claimed: int | None = None
    ) -> Comparison:
        poses = list(threads.each(self._poses, views))
        grids = enrolled.stack(self.dense)
        by_tilt = np.array(
            [[_glance(p.features.at(slice(_GLANCE_CELLS)), grids) for p in own] for own in poses]
        )
        tilts = (by_tilt * _TILT_HANDICAP).argmax(axis=1)
        glances = {"dense": by_tilt.max(axis=1)}
        # The close look replaces these. Halved, they rank the other animals below the shortlist.
        found = {"dense": glances["dense"] / 2, "judge": np.full(tilts.shape, np.nan)}
        if self.embedding:
            each = cosines(self.embedding, [p.photo for own in poses for p in own], enrolled)
            chosen = np.take_along_axis(each.reshape(by_tilt.shape), tilts[:, None], axis=1)
            found["embedding"] = glances["embedding"] = chosen[:, 0]
        if self.gms:
            keypoints = list(threads.each(_ORB.extract, views))
            sketches = enrolled.stack(_ORB, _sketch)
            glances["orb"] = np.array([_glance(_sketch(own), sketches) for own in keypoints])
            found["inliers"] = np.full(tilts.shape, np.nan)

        def look_closely(task: tuple[int, int]) -> None:
            view, rows = task[0], enrolled.rows[task[1]]
            aligned = {}
            for row in rows:
                pose = poses[view][tilts[view, row]]
                aligned[row] = pose, align_features(pose.features, grids.at(slice(row, row + 1)))
                [found["dense"][view, row]] = _strength(pose.features, aligned[row][1])
            close = _best(rows, found["dense"][view], None if self.every_photo else _CLOSE_PHOTOS)
            for row in close:
                pose, alignment = aligned[row]
                warp, _ = warp_between(pose.features, grids.points[row], alignment)
                layers = overlay(
                    pose.thumbnail, enrolled.features(_THUMBNAIL, row).descriptors, warp
                )
                [[found["judge"][view, row]]] = self.judge.run(layers[None])
            if self.gms:
                likeliest = {close[0], *_best(rows, glances["orb"][view], 1)}
                for row in rows if self.every_photo else likeliest:
                    found["inliers"][view, row] = self.gms(
                        keypoints[view], enrolled.features(_ORB, row)
                    )

        shortlist = self._shortlist(glances, enrolled) | (
            {claimed} if claimed is not None else set()
        )
        list(threads.each(look_closely, product(range(len(views)), shortlist)))
        # A glance ranks plain faces poorly, so look further unless one of them is convincing.
        if np.nanmax(found["judge"]) < _CONVINCING and coat(list(map(boldness, views))) == "plain":
            further = self._shortlist(glances, enrolled, _WIDENING) - shortlist
            list(threads.each(look_closely, product(range(len(views)), further)))
        return found

    def _poses(self, view: Photo) -> list[_Pose]:
        photos = [_tilted(view, degrees) for degrees in TILTS]
        thumbnails = [_THUMBNAIL.extract(photo).descriptors for photo in photos]
        return [
            _Pose(p, t, self.dense.describe(t)) for p, t in zip(photos, thumbnails, strict=True)
        ]

    def _shortlist(
        self, glances: dict[str, np.ndarray], enrolled: Enrolled, widening: int = 1
    ) -> set[int]:
        animals = range(len(enrolled.animals))
        shortlist = set(animals if self.every_animal else ())
        for branch, values in glances.items():
            by_view = np.sort(enrolled.best(values), axis=0)
            shortlist.update(
                _best(animals, by_view.mean(axis=0) + by_view[-1], widening * _SHORTLIST[branch])
            )
        return shortlist


def _best(among: range, values: np.ndarray, count: int | None) -> list[int]:
    return list(among.start + np.argsort(-values[among.start : among.stop], kind="stable")[:count])


def _glance(query: Features, stack: Features) -> np.ndarray:
    return _strength(query, align_features(query, stack))


def _strength(query: Features, found: Alignment) -> np.ndarray:
    """For each photo, the share of the query's weight that lies in inliers, less their difference."""
    agreeing = (found.inlier * _SIMILARITY[found.distance] * query.weights).sum(axis=1)
    return np.asarray(agreeing / (query.weights.sum() + 1e-9))


def _sketch(keypoints: Features) -> Features:
    """The strongest ORB keypoints, dressed as dense features. Too few are repeated."""
    points = np.resize(keypoints.points * GRID / FRAME, (_GLANCE_KEYPOINTS, 2)).astype(np.float32)
    descriptors = np.resize(keypoints.descriptors, (_GLANCE_KEYPOINTS, 32))
    return Features(points, descriptors, np.ones(_GLANCE_KEYPOINTS, np.float32))


def _tilted(photo: Photo, degrees: float) -> Photo:
    if not degrees:
        return photo
    height, width = photo.pixels.shape[:2]
    turn = cv2.getRotationMatrix2D(((width - 1) / 2, (height - 1) / 2), degrees, 1)
    pixels = cv2.warpAffine(photo.pixels, turn, (width, height), borderMode=cv2.BORDER_REPLICATE)
    return Photo(photo.name, pixels, photo.size)
