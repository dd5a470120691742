"""What is wrong with a photo, in a form that the index can keep."""

from dataclasses import dataclass

import numpy as np

from bovid_match.features.base import Features
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View


@dataclass(frozen=True)
class Flaw:
    key = "flaws"

    def extract(self, photo: Photo) -> Features:
        text = ",".join(photo.framing.flaws if isinstance(photo, View) else ())
        return Features(np.empty((0, 2), np.float32), np.frombuffer(text.encode(), np.uint8))

    @staticmethod
    def read(features: Features) -> list[str]:
        return list(filter(None, features.descriptors.tobytes().decode().split(",")))
