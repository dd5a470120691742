"""ORB keypoints with 256-bit descriptors (Rublee et al., ICCV 2011)."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.features.base import (
    FRAME,
    KEYPOINTS,
    Features,
    framed,
    from_opencv,
    uncovered,
)
from bovid_match.photos.decode import Photo, resize

_HALF_FRAME = FRAME[0] // 2, FRAME[1] // 2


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


@dataclass(frozen=True)
class SmallOrb:
    """For heads that are framed alike: half the frame's size, and half as many scales.

    Points are in the whole frame. It ranks as well as 2,000 points there, in a quarter of the time.
    """

    kind = Features

    keypoints: int = 576  # three blocks of the Hamming kernel

    @property
    def key(self) -> str:
        return f"small-orb/{self.keypoints}/opencv-{cv2.__version__}"

    def extract(self, photo: Photo) -> Features:
        detector = cv2.ORB.create(self.keypoints, nlevels=4, edgeThreshold=16, fastThreshold=0)
        grey = resize(photo.grey, _HALF_FRAME)
        found = from_opencv(
            *detector.detectAndCompute(grey, uncovered(photo, _HALF_FRAME)), length=32
        )
        return Features((2 * found.points + 0.5).astype(np.float16), found.descriptors)
