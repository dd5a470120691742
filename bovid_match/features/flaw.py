"""What is wrong with a photo, in a form that the index can keep."""

from dataclasses import dataclass

import numpy as np

from bovid_match.features.base import Features
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View


@dataclass(frozen=True)
class Flaw:
    key = "flaw"

    def extract(self, photo: Photo) -> Features:
        text = (isinstance(photo, View) and photo.framing.flaw) or ""
        return Features(np.empty((0, 2), np.float32), np.frombuffer(text.encode(), np.uint8))

    @staticmethod
    def read(features: Features) -> str | None:
        return features.descriptors.tobytes().decode() or None
