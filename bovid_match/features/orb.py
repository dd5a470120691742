"""ORB keypoints with 256-bit descriptors (Rublee et al., ICCV 2011)."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.features.base import (
    FRAME,
    KEYPOINTS,
    Features,
    extracted,
    framed,
    from_opencv,
    uncovered,
)
from bovid_match.features.dense import GRID
from bovid_match.photos.decode import Photo


@dataclass(frozen=True)
class Orb:
    """Keypoints come strongest first, so a prefix of them is a cheap sketch of the photo."""

    kind = Features

    keypoints: int = KEYPOINTS

    @property
    def key(self) -> str:
        return f"orb/{self.keypoints}/opencv-{cv2.__version__}"

    def extract(self, photo: Photo) -> Features:
        # No corner threshold: a smooth face has few strong corners, and GMS needs many matches.
        detector = cv2.ORB.create(self.keypoints, fastThreshold=0)
        keypoints, descriptors = detector.detectAndCompute(framed(photo), uncovered(photo))
        found = from_opencv(keypoints, descriptors, length=32)
        order = np.argsort([-keypoint.response for keypoint in keypoints], kind="stable")
        return Features(found.points[order], found.descriptors[order])


@dataclass(frozen=True)
class Sketch:
    """The strongest ORB keypoints, in cells of the dense grid, for a coarse match.

    Every photo has equally many, so that they stack: a photo with fewer repeats them.
    """

    kind = Features

    orb: Orb
    keypoints: int = 384  # two blocks of the Hamming kernel

    @property
    def key(self) -> str:
        return f"sketch/{self.keypoints}/{self.orb.key}"

    def extract(self, photo: Photo) -> Features:
        found = extracted(self.orb, photo).at(slice(self.keypoints))
        points = np.resize(found.points * GRID / FRAME, (self.keypoints, 2)).astype(np.float32)
        descriptors = np.resize(found.descriptors, (self.keypoints, 32))
        return Features(points, descriptors, np.ones(self.keypoints, np.float32))
