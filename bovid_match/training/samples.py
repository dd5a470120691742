"""Training photos held in memory, and the random changes that stand in for another day."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.photos.decode import resize

_SPARE = 1.1  # photos are kept this much larger than a network's input, for zooming in


@dataclass(frozen=True, eq=False)
class Sample:
    """A photo stretched to a square, with its true width / height and the day it was taken.

    `surface` gives each cell's place on the animal's coat, which only synthetic photos know.
    """

    pixels: np.ndarray
    aspect: float
    day: str = ""
    surface: np.ndarray | None = None

    @classmethod
    def of(
        cls, pixels: np.ndarray, side: int, day: str = "", surface: np.ndarray | None = None
    ) -> Sample:
        """Keep a photo for a network whose input is `side` pixels square."""
        square = resize(pixels, (int(side * _SPARE),) * 2)
        if surface is not None:
            surface = cv2.resize(surface, (len(square) // 2,) * 2)
        return cls(square, pixels.shape[1] / pixels.shape[0], day, surface)


Herd = Sequence[Sequence[Sample]]


@dataclass(frozen=True)
class Source:
    """Each batch draws `animals` from `herd`. If `synthetic`, 2i and 2i + 1 are look-alikes."""

    herd: Herd
    animals: int
    synthetic: bool = False

    def choose(self, rng: np.random.Generator) -> list[int]:
        """One batch's animals. Look-alikes come together."""
        if not self.synthetic:
            return rng.choice(len(self.herd), self.animals, replace=False).tolist()
        twins = rng.choice(len(self.herd) // 2, self.animals // 2, replace=False)
        return [2 * twin + k for twin in twins.tolist() for k in (0, 1)]


def two_days(
    animal: Sequence[Sample], rng: np.random.Generator, first: Sample | None = None
) -> tuple[Sample, Sample]:
    """Two photos of an animal, from different days if it has any."""
    first = first or animal[int(rng.integers(len(animal)))]
    others = (
        [s for s in animal if s.day != first.day] or [s for s in animal if s is not first] or animal
    )
    return first, others[int(rng.integers(len(others)))]


def reframe(rng: np.random.Generator, aspect: float, strength: float, mirror: bool) -> np.ndarray:
    """A random 2 x 3 map from the new frame to the old, both running from -1 to 1."""
    tilt = np.radians(rng.normal(0, 6 * strength))
    cosine, sine = np.cos(tilt), np.sin(tilt)
    turn = np.array([[cosine, -sine / aspect], [sine * aspect, cosine]])
    zoom = np.exp(strength * (rng.normal(0, 0.08) + rng.normal(0, [0.08, 0.04])))
    matrix = np.column_stack([turn * zoom, rng.normal(0, 0.08 * strength, 2)])
    return matrix * [[-1 if mirror else 1], [1]]


def warp(image: np.ndarray, frame: np.ndarray, side: int, fill: float | None) -> np.ndarray:
    """Resample a square image through `frame`; the edge is repeated unless `fill` is given."""
    old = len(image)
    from_pixels = np.array([[2 / side, 0, 1 / side - 1], [0, 2 / side, 1 / side - 1], [0, 0, 1]])
    matrix = frame @ from_pixels * (old / 2)
    matrix[:, 2] += (old - 1) / 2
    return cv2.warpAffine(
        image,
        matrix,
        (side, side),
        flags=cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP,
        borderMode=cv2.BORDER_REPLICATE if fill is None else cv2.BORDER_CONSTANT,
        borderValue=[fill or 0] * 4,
    )


def relight(pixels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Change the hue, saturation, value, shading, sharpness and noise of an RGB photo."""
    side = len(pixels)
    hsv: np.ndarray = cv2.cvtColor(pixels.astype(np.float32) / 255, cv2.COLOR_RGB2HSV)
    hsv[..., 0] = (hsv[..., 0] + rng.normal(0, 10)) % 360
    hsv[..., 1] *= 0 if rng.random() < 0.2 else rng.uniform(0.5, 1.3)
    shading = cv2.resize(rng.normal(0, 0.17, (3, 3)), (side, side), interpolation=cv2.INTER_CUBIC)
    if rng.random() < 0.2:  # the hard shadow of a rail or a roof
        blobs = cv2.resize(rng.normal(0, 1, (3, 3)), (side, side), interpolation=cv2.INTER_CUBIC)
        shading -= rng.uniform(0.2, 0.8) * np.clip(blobs * rng.uniform(3, 15), 0, 1)
    hsv[..., 2] = hsv[..., 2] ** np.exp(rng.normal(0, 0.25)) * np.exp(shading)
    image: np.ndarray = cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)
    if rng.random() < 0.3:
        image = cv2.GaussianBlur(image, (0, 0), rng.uniform(0.4, 1.1))
    image += rng.uniform(0, 0.012) * rng.standard_normal((side, side, 1), dtype=np.float32)
    return (255 * np.clip(image, 0, 1)).astype(np.uint8)


def augment(
    sample: Sample, rng: np.random.Generator, side: int, mirror: bool, strength: float = 1.0
) -> tuple[np.ndarray, np.ndarray]:
    """A changed RGB photo of `side` pixels, and the map from its frame to the sample's."""
    frame = reframe(rng, sample.aspect, strength, mirror)
    fill = None if rng.random() < 0.7 else float(rng.choice([0, 0, 128]))
    return relight(warp(sample.pixels, frame, side, fill), rng), frame
