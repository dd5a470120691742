"""Decode a clip as upright frames with their times. PyAV is imported only when there is one."""

import io
import logging
import math
import os
import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from bovid_match import threads
from bovid_match.errors import PhotoError
from bovid_match.photos.decode import PhotoSource, Upload, resize
from bovid_match.photos.tags import FIRST_YEAR

if TYPE_CHECKING:
    from av import VideoFrame, VideoStream
    from av.container import InputContainer

log = logging.getLogger(__name__)

MAX_FRAME_PIXELS = 40_000_000  # above 8K
SUFFIXES = {".mp4", ".m4v", ".mov", ".3gp", ".avi", ".mkv", ".webm", ".ts", ".mts", ".m2ts", ".mpg"}
_FASTEST = 240  # frames a second; bounds the work when the time stamps stand still
_START_BYTES = 400
_START_KEYS = ("com.apple.quicktime.creationdate", "creation_time")  # the first has the time zone
# FFmpeg's name for each container, by its first bytes. Left to guess, it would follow a playlist.
_CONTAINERS = {
    "mov": rb".{4}(ftyp(?!hei|hev|mif|msf|avif)|moov|mdat|wide)",
    "matroska": rb"\x1a\x45\xdf\xa3",
    "avi": rb"RIFF.{4}AVI ",
    "mpegts": rb"(G.{187}){2}G|(.{4}G.{187}){2}.{4}G",
    "mpeg": rb"(IMKH.{36})?\x00\x00\x01\xba",  # a Hikvision recorder puts its own header first
}


def is_clip(source: PhotoSource) -> bool:
    """By its first bytes, whatever its name."""
    if (
        isinstance(source, str | os.PathLike)
        and os.path.isfile(source)
        and os.access(source, os.R_OK)
    ):
        with open(source, "rb") as file:
            source = file.read(_START_BYTES)
    start = source.data if isinstance(source, Upload) else source
    return isinstance(start, bytes) and _container(start) is not None


@dataclass(frozen=True, eq=False)
class Frame:
    """Upright RGB `pixels`, so many `seconds` after the clip's first frame."""

    seconds: float
    pixels: np.ndarray


@dataclass(frozen=True)
class Clip:
    """`seconds` is the length that it states, or 0. It `started` then by its recorder's clock."""

    source: bytes | str = field(repr=False)
    name: str
    seconds: float = 0
    started: datetime | None = None

    @classmethod
    def open(cls, source: bytes | str, name: str) -> Clip:
        import av

        with _container_of(source, name) as container:
            # Matroska counts its duration from time 0, wherever the recording starts.
            stated = ((container.duration or 0) - (container.start_time or 0)) / av.time_base
            return cls(source, name, max(stated, 0), _started(container.metadata))

    def time_at(self, seconds: float) -> datetime | None:
        return self.started and self.started + timedelta(seconds=round(seconds, 3))

    def name_at(self, seconds: float) -> str:
        return f"{self.name}@{seconds:.2f}s"

    def frames(self, per_second: float, minutes: float = math.inf) -> Iterator[Frame]:
        """There is at least one, or a `PhotoError`; and so there is if it is over `minutes` long."""
        too_long = PhotoError(
            f"{self.name}: longer than the limit of {minutes} minutes: trim it, or use `scan`"
        )
        if self.seconds > 60 * minutes:
            raise too_long
        due = 0.0
        with _container_of(self.source, self.name) as container:
            for number, (seconds, frame, stretch) in enumerate(_timed(container, self.name)):
                if max(seconds, number / _FASTEST) > 60 * minutes:
                    raise too_long
                if seconds >= due:
                    due = (round(seconds * per_second, 4) // 1 + 1) / per_second
                    yield Frame(seconds, _upright(frame, stretch))
        if not due:
            raise PhotoError(f"{self.name}: the clip is cut off or damaged, or has no pictures")


@contextmanager
def _container_of(source: bytes | str, name: str) -> Iterator[InputContainer]:
    import av

    try:
        with io.BytesIO(source) if isinstance(source, bytes) else Path(source).open("rb") as file:
            kind = _container(file.read(_START_BYTES))
            file.seek(0)
            with av.open(file, "r", kind) as container:
                yield container
    except av.FFmpegError as error:
        raise PhotoError(f"{name}: the clip is cut off or damaged ({error.strerror})") from error
    except OSError as error:
        raise PhotoError(f"{name}: {(error.strerror or str(error)).lower()}") from error


def _started(metadata: Mapping[str, str]) -> datetime | None:
    for key in _START_KEYS:
        with suppress(ValueError):
            if FIRST_YEAR <= (time := datetime.fromisoformat(metadata.get(key, ""))).year < 9999:
                return time
    return None


def _container(start: bytes) -> str | None:
    return next((name for name, mark in _CONTAINERS.items() if re.match(mark, start, re.S)), None)


def _timed(container: InputContainer, name: str) -> Iterator[tuple[float, VideoFrame, float]]:
    """Every frame, with its seconds since the first and the width of its pixels over their height."""
    if not container.streams.video:
        return
    stream = container.streams.video[0]
    if (codec := stream.codec_context) is None:
        raise PhotoError(f"{name}: the clip's codec is unknown: save it as H.264")
    if codec.width * codec.height > MAX_FRAME_PIXELS:
        raise PhotoError(f"{name}: its frames are larger than the limit, which is 8K")
    codec.thread_type, codec.thread_count = "AUTO", threads.count()
    stretch, usual_step = stream.sample_aspect_ratio or 1, 1 / (stream.guessed_rate or 25)
    seconds, last = 0.0, None
    for number, frame in enumerate(_decoded(container, stream, name)):
        if number:  # where two recordings were joined, the stamps start again
            step = 0.0 if frame.time is None or last is None else frame.time - last
            seconds += step if step > 0 else usual_step
        last = frame.time
        yield round(seconds, 6), frame, float(stretch)


def _decoded(container: InputContainer, stream: VideoStream, name: str) -> Iterator[VideoFrame]:
    """A recorder's file often starts or ends in mid-picture, so damaged pictures are passed over."""
    import av

    sound = damaged = 0
    for packet in container.demux(stream):
        try:
            for frame in stream.decode(packet):
                sound += 1
                damaged += frame.is_corrupt  # the decoder has painted over what was missing
                yield frame
        except av.InvalidDataError:
            damaged += 1
    if sound and damaged:
        log.warning("%s is cut off or damaged in places; the rest of it is used", name)


def _upright(frame: VideoFrame, stretch: float) -> np.ndarray:
    pixels: np.ndarray = frame.to_ndarray(format="rgb24")
    if frame.interlaced_frame:  # its two fields were taken at different times
        pixels = np.ascontiguousarray(pixels[::2])
    size = max(round(frame.width * min(max(stretch, 0.25), 4)), 1), frame.height
    pixels = pixels if pixels.shape[1::-1] == size else resize(pixels, size)
    return np.rot90(pixels, round(frame.rotation / 90))
