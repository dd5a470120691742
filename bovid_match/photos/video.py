"""Pick a few sharp and different frames from a clip, holding only a handful at a time."""

import io
import os
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations, count
from pathlib import Path

import cv2
import numpy as np

from bovid_match import threads
from bovid_match.errors import PhotoError
from bovid_match.photos import quality
from bovid_match.photos.decode import Photo, PhotoSource, Upload, encoded, load, resize
from bovid_match.photos.framing import Framer

MAX_MINUTES = 30
FRAMES = 4  # taken from a clip
SUFFIXES = {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm"}
_LOOKS_PER_SECOND = 4
_SAME_ANGLE = 0.95  # correlation of tiny faces; a still head stays above it, a 10° turn does not
_SHARP_ENOUGH = 0.75  # of the sharpest frame
_STILL_BRANDS = (b"hei", b"hev", b"mif", b"msf", b"avif")


@dataclass(frozen=True, eq=False)
class _Frame:
    seconds: float
    pixels: np.ndarray
    pose: np.ndarray
    merit: tuple[bool, float]  # usable, sharpness


def is_clip(source: PhotoSource) -> bool:
    """By its first bytes. FFmpeg is shown nothing else, as it would follow a playlist's links."""
    if (
        isinstance(source, str | os.PathLike)
        and os.path.isfile(source)
        and os.access(source, os.R_OK)
    ):
        with open(source, "rb") as file:
            source = file.read(12)
    start = source.data if isinstance(source, Upload) else source
    return isinstance(start, bytes) and (
        (
            start[4:8] in (b"ftyp", b"moov", b"mdat", b"wide")
            and not start[8:12].startswith(_STILL_BRANDS)
        )
        or start.startswith(b"\x1a\x45\xdf\xa3")
        or (start[:4], start[8:12]) == (b"RIFF", b"AVI ")
    )


def best_frames(source: PhotoSource, name: str, framer: Framer, most: int = FRAMES) -> list[Photo]:
    """Up to `most` frames in order of time, as JPEG photos named like clip.mp4@2.50s."""
    if isinstance(source, Upload):
        name, source = source.name, source.data
    elif not isinstance(source, bytes):
        name = str(source)

    def judged(timed: tuple[float, np.ndarray]) -> _Frame:
        view = framer.view(load(timed[1]))
        pose = resize(view.grey, (16, 16)).ravel().astype(float)
        pose -= pose.mean()
        merit = view.framing.flaw is None, quality.sharpness(view.grey, 192)
        return _Frame(*timed, pose / (np.linalg.norm(pose) + 1e-9), merit)

    kept: list[_Frame] = []
    with io.BytesIO(source) if isinstance(source, bytes) else Path(name).open("rb") as stream:
        for frame in threads.each(judged, _frames(stream, name), ahead=1):
            kept = _thinned([*kept, frame], 2 * most)
    if not kept:
        raise PhotoError(f"{name}: the clip is cut off or damaged, or has no pictures")
    sharpest = max(frame.merit[1] for frame in kept)
    kept = _thinned([f for f in kept if f.merit[1] >= _SHARP_ENOUGH * sharpest], most)
    return [load(encoded(f.pixels, quality=95), f"{name}@{f.seconds:.2f}s") for f in kept]


def _thinned(frames: list[_Frame], most: int) -> list[_Frame]:
    """Drop the worse of the two most alike, while they show one angle or there are too many."""
    frames = [frame for frame in frames if frame.merit[0]] or frames
    while len(frames) > 1:
        pair = max(combinations(frames, 2), key=lambda two: two[0].pose @ two[1].pose)
        if len(frames) <= most and pair[0].pose @ pair[1].pose < _SAME_ANGLE:
            break
        frames.remove(min(pair[::-1], key=lambda frame: frame.merit))
    return frames


def _frames(stream: io.BufferedIOBase, name: str) -> Iterator[tuple[float, np.ndarray]]:
    """Upright RGB frames with their times."""
    capture = cv2.VideoCapture(stream, cv2.CAP_FFMPEG, [])  # type: ignore[call-overload]
    try:
        capture.set(cv2.CAP_PROP_ORIENTATION_AUTO, 1)
        rate = max(capture.get(cv2.CAP_PROP_FPS), 1)
        step = max(round(rate / _LOOKS_PER_SECOND), 1)
        for number in count():
            if max(number, capture.get(cv2.CAP_PROP_FRAME_COUNT)) > 60 * MAX_MINUTES * rate:
                raise PhotoError(f"{name}: longer than the limit of {MAX_MINUTES} minutes: trim it")
            if not capture.grab():
                return
            if number % step == 0 and (frame := capture.retrieve()[1]) is not None:
                yield number / rate, cv2.cvtColor(frame, cv2.COLOR_BGR2RGB)
    finally:
        capture.release()
