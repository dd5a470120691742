"""ORB keypoints with 256-bit descriptors (Rublee et al., ICCV 2011)."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.features.base import (
    KEYPOINTS,
    Features,
    framed,
    from_opencv,
    uncovered,
)
from bovid_match.photos.decode import Photo


@dataclass(frozen=True)
class Orb:
    """Keypoints come strongest first."""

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
