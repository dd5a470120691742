"""Pick a few sharp and different frames from a clip, holding only a handful at a time."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np

from bovid_match import threads
from bovid_match.photos import quality
from bovid_match.photos.clips import Clip, Frame
from bovid_match.photos.decode import Photo, PhotoSource, Upload, encoded, load, resize
from bovid_match.photos.framing import Framer

MAX_MINUTES = 30
FRAMES = 4  # taken from a clip
_LOOKS_PER_SECOND = 4
_SAME_ANGLE = 0.95  # correlation of tiny faces; a still head stays above it, a 10° turn does not
_ALIKE = 0.8  # the same correlation; blur lowers it this far
_SHARP_ENOUGH = 0.75  # of the sharpest frame that looks alike


@dataclass(frozen=True, eq=False)
class _Rated:
    frame: Frame
    pose: np.ndarray
    merit: tuple[bool, float]  # usable, sharpness


def best_frames(source: PhotoSource, name: str, framer: Framer, most: int = FRAMES) -> list[Photo]:
    """Up to `most` frames in order of time, as JPEG photos named like clip.mp4@2.50s."""
    if isinstance(source, Upload):
        name, source = source.name, source.data
    elif not isinstance(source, bytes):
        name = str(source)

    def rated(frame: Frame) -> _Rated:
        view = framer.view(load(frame.pixels))
        return _Rated(frame, _pose_of(view), (not view.flaws, quality.sharpness(view.grey, 192)))

    clip = Clip.open(source if isinstance(source, bytes) else name, name)
    kept: list[_Rated] = []
    for own in threads.each(rated, clip.frames(_LOOKS_PER_SECOND, MAX_MINUTES), ahead=1):
        kept = _thinned([*kept, own], 2 * most)
    kept = _thinned([own for own in kept if not _is_outdone(own, kept)], most)
    return [
        load(encoded(f.pixels, quality=95, taken=clip.time_at(f.seconds)), clip.name_at(f.seconds))
        for f in (own.frame for own in kept)
    ]


def _pose_of(view: Photo) -> np.ndarray:
    """A tiny face, as a unit vector: the product of two is their correlation."""
    pose = resize(view.grey, (16, 16)).ravel().astype(float)
    pose -= pose.mean()
    return pose / (np.linalg.norm(pose) + 1e-9)


def _is_outdone(frame: _Rated, others: list[_Rated]) -> bool:
    """By a much sharper frame that looks alike. One that does not may show another animal."""
    alike = (other for other in others if other.pose @ frame.pose > _ALIKE)
    return any(frame.merit[1] < _SHARP_ENOUGH * other.merit[1] for other in alike)


def _thinned(frames: list[_Rated], most: int) -> list[_Rated]:
    """Drop the worse of the two most alike, while they show one angle or there are too many."""
    frames = [frame for frame in frames if frame.merit[0]] or frames
    while len(frames) > 1:
        pair = max(combinations(frames, 2), key=lambda two: two[0].pose @ two[1].pose)
        if len(frames) <= most and pair[0].pose @ pair[1].pose < _SAME_ANGLE:
            break
        frames.remove(min(pair[::-1], key=lambda frame: frame.merit))
    return frames
