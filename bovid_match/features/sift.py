"""SIFT keypoints (Lowe, IJCV 2004), one of the cattle paper's baselines."""

from dataclasses import dataclass

import cv2

from bovid_match.features.base import KEYPOINTS, Features, framed, from_opencv, uncovered
from bovid_match.photos.decode import Photo


@dataclass(frozen=True)
class Sift:
    """OpenCV's descriptors are whole numbers below 256, so bytes hold them exactly."""

    kind = Features

    keypoints: int = KEYPOINTS

    @property
    def key(self) -> str:
        return f"sift/{self.keypoints}/opencv-{cv2.__version__}"

    def extract(self, photo: Photo) -> Features:
        detector = cv2.SIFT.create(self.keypoints)
        return from_opencv(*detector.detectAndCompute(framed(photo), uncovered(photo)), length=128)
