"""From a still to its shots, and from a clip to its tracks."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bovid_match import threads
from bovid_match.errors import OptionError, PhotoError
from bovid_match.features.embedding import Embedding
from bovid_match.options import Options
from bovid_match.photos import boxes, quality
from bovid_match.photos.clips import Clip, Frame
from bovid_match.photos.decode import Photo, fitted, load
from bovid_match.photos.framing import Framer, cut
from bovid_match.photos.heads import Framing
from bovid_match.photos.locator import Head
from bovid_match.photos.settings import FRAMING
from bovid_match.progress import Progress
from bovid_match.sightings import finding
from bovid_match.sightings.settings import SIGHTINGS
from bovid_match.sightings.shots import Shot, is_among
from bovid_match.sightings.tracks import Spotted, Track, Tracker

_STILL_SIDE = 720  # pixels; tiles of a still that is reduced further would gain no detail


@dataclass(frozen=True)
class Moment:
    """The tracks that have `ended` by then, and the start of the oldest that goes on."""

    seconds: float
    ended: Sequence[Track]
    going_since: float


@dataclass(frozen=True)
class _Glanced:
    """A frame of this `size`, which the `photo` may hold reduced."""

    seconds: float
    size: tuple[int, int]
    photo: Photo
    glance: finding.Glance


def check_options(options: Options) -> None:
    if options.preset or not options.crop or options.box:
        raise OptionError("every head is looked for, so --box, --no-crop and --preset do not apply")


def shots_in(framer: Framer, path: Path) -> list[Shot]:
    """From left to right."""
    photo = load(path, side=_STILL_SIDE)
    found = [] if quality.is_blank(photo.grey) else finding.in_still(framer, photo)
    found.sort(key=lambda framing: finding.face_of(framing).tolist())
    shortest = min((max(boxes.sides(finding.face_of(f)) * photo.size) for f in found), default=0)
    if found and (side := min(photo.size) * FRAMING.detail / shortest) > min(
        photo.pixels.shape[:2]
    ):
        photo = load(path, side=side) if len(photo.pixels) < photo.size[1] else photo
    faces = list(map(finding.face_of, found))
    return [Shot.of(photo, own, photo.size, is_among(own, faces)) for own in found]


def follow(framer: Framer, clip: Clip, progress: Progress) -> Iterator[Moment]:
    """If the clip breaks off, the tracks so far come out before the error does."""
    frames = enumerate(clip.frames(SIGHTINGS.looks_per_second))
    looks = math.ceil(clip.seconds * SIGHTINGS.looks_per_second)
    tracker, damage = Tracker(), None
    try:
        glances = threads.each(partial(_glanced, framer, clip), frames, ahead=1)
        for frame in progress(glances, looks, Path(clip.name).name):
            ended = list(tracker.ended(frame.seconds))
            tracker.update(_spotted(framer, frame, tracker.expected(frame.seconds)))
            starts = (track.stretches[0].start for track in tracker.tracks)
            yield Moment(frame.seconds, ended, min(starts, default=math.inf))
    except PhotoError as error:
        damage = error
    yield Moment(math.inf, list(tracker.ended(math.inf)), math.inf)
    if damage:
        raise damage


def _glanced(framer: Framer, clip: Clip, numbered: tuple[int, Frame]) -> _Glanced:
    number, frame = numbered
    pixels, size = frame.pixels, (frame.pixels.shape[1], len(frame.pixels))
    if max(size) > SIGHTINGS.longest_side:
        pixels = fitted(pixels, SIGHTINGS.longest_side)
    name, taken = clip.name_at(frame.seconds), clip.time_at(frame.seconds)
    photo = Photo(name, pixels, (pixels.shape[1], len(pixels)), taken=taken)
    return _Glanced(frame.seconds, size, photo, finding.glance(framer, photo, number))


def _spotted(framer: Framer, frame: _Glanced, expected: Sequence[Head]) -> list[Spotted]:
    """A head that is expected and not found may lie behind another, and spoil its looks."""
    found = finding.in_frame(framer, frame.photo, frame.glance, expected)
    crowds = [list(map(finding.face_of, found)), [head.face for head in expected]]
    embedding = Embedding.of(Options())

    def spot(framing: Framing) -> Spotted:
        is_crowded = any(is_among(framing, faces) for faces in crowds)
        shot, face = Shot.of(frame.photo, framing, frame.size, is_crowded), finding.face_of(framing)
        head = Head(face, face if framing.box is None else framing.box, framing.confidence)
        vector = embedding.embed(cut(shot.crop, shot.framing))
        return Spotted(frame.seconds, frame.size, head, vector, shot)

    return list(threads.each(spot, found))
