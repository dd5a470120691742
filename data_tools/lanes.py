"""Composite scenes with several animals: cropped faces that stand in a place or walk through it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import av
import numpy as np

from bovid_match.photos import boxes
from bovid_match.photos.decode import resize
from data_tools.synthetic.yard import pasted

_BOB = 0.015  # of the frame's height, with each step


@dataclass(frozen=True, eq=False)
class Walk:
    """From `start` to `end` seconds the face's centre goes along `path`, (2, 2) in shares of the sides.

    `height` is a share of the frame's. The `faces` follow each other, at equal intervals.
    """

    animal: str
    faces: Sequence[np.ndarray]
    start: float
    end: float
    path: np.ndarray
    height: float

    def at(self, seconds: float, size: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        """The face, and its box in shares of the sides, which may lie outside the frame."""
        gone = float(np.clip((seconds - self.start) / (self.end - self.start), 0, 0.999))
        face = self.faces[int(gone * len(self.faces))]
        centre = self.path[0] + gone * (self.path[1] - self.path[0])
        centre = centre + np.array([0, _BOB * np.sin(6 * seconds)])
        reach = self.height / 2 * np.array([face.shape[1] / len(face) * size[1] / size[0], 1])
        return face, np.concatenate([centre - reach, centre + reach])


def frame(place: np.ndarray, walks: Sequence[Walk], seconds: float) -> np.ndarray:
    """Later walks are in front."""
    size = (place.shape[1], len(place))
    for walk in (walk for walk in walks if walk.start <= seconds < walk.end):
        face, box = walk.at(seconds, size)
        seen = boxes.common(box, boxes.WHOLE)
        if boxes.area(seen) > 0:
            part = boxes.part(face, boxes.within(seen, box))
            place = pasted(place, part, boxes.in_pixels(seen, size))
    return place


def film(
    path: Path,
    place: np.ndarray,
    walks: Sequence[Walk],
    seconds: float,
    rate: int = 25,
    **metadata: str,
) -> Path:
    """An H.264 clip, with a sensor's noise."""
    with av.open(path, "w") as container:
        container.metadata.update(metadata)
        stream = container.add_stream("libx264", rate, {"preset": "veryfast"})
        stream.codec_context.height, stream.codec_context.width = place.shape[:2]
        for number, noisy in zip(range(round(seconds * rate)), _noisy(place), strict=False):
            pixels = frame(noisy, walks, number / rate)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(pixels, format="rgb24")))
        container.mux(stream.encode())
    return path


def standing(
    place: np.ndarray, faces: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A still of up to six faces that do not overlap, and their boxes."""
    walks = []
    for face, cell in zip(faces, rng.permutation(6), strict=False):
        height = rng.uniform(0.16, 0.42)
        room = np.array([0.04, (0.48 - height) / 2])
        centre = (np.array([cell % 3, cell // 3]) + 0.5) / [3, 2] + rng.uniform(-1, 1, 2) * room
        walks.append(Walk("", [face], 0, 1, np.array([centre, centre]), height))
    size = (place.shape[1], len(place))
    return frame(place, walks, 0), np.array([walk.at(0, size)[1] for walk in walks])


def _noisy(place: np.ndarray) -> Iterator[np.ndarray]:
    rng, size = np.random.default_rng(0), (place.shape[1], len(place))
    grains = (resize(rng.normal(0, 3, (size[1] // 2, size[0] // 2)), size) for _ in range(5))
    versions = [(place + grain[..., None]).clip(0, 255).astype(np.uint8) for grain in grains]
    while True:
        yield versions[rng.integers(len(versions))]
