"""SURF keypoints (Bay et al., ECCV 2006), one of the cattle paper's baselines.

It is an extra because no OpenCV wheel includes SURF and its patents may still be in force.
"""

from dataclasses import dataclass
from importlib.util import find_spec

import numpy as np

from bovid_match.errors import MissingExtraError
from bovid_match.features.base import KEYPOINTS, Features, framed
from bovid_match.photos.decode import Photo


@dataclass(frozen=True)
class Surf:
    kind = Features

    keypoints: int = KEYPOINTS

    def __post_init__(self) -> None:
        if find_spec("mahotas") is None:
            raise MissingExtraError("SURF", "mahotas", "surf")

    @property
    def key(self) -> str:
        return f"surf/{self.keypoints}"

    def extract(self, photo: Photo) -> Features:
        from mahotas.features import surf

        rows = surf.surf(framed(photo), max_points=self.keypoints).astype(np.float32)
        rows = rows[np.isfinite(rows).all(axis=1)]
        # A row is y, x, scale, score, Laplacian sign, angle and then 64 descriptor values.
        return Features(rows[:, [1, 0]], rows[:, 6:].copy())
