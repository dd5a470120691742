"""Sort unlabelled photos and tracks into animals. Their crops make a temporary gallery."""

import logging
import os
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import combinations, groupby
from pathlib import Path
from typing import Any

from bovid_match import outputs, threads
from bovid_match.errors import ModelError, OptionError, PhotoError
from bovid_match.gallery import exports
from bovid_match.gallery.index import Index
from bovid_match.matcher.matcher import Matcher
from bovid_match.options import Options
from bovid_match.photos import files
from bovid_match.photos.clips import Clip, is_clip
from bovid_match.photos.decode import attempted, load, original, with_box
from bovid_match.photos.files import StrPath
from bovid_match.photos.framing import Framer
from bovid_match.progress import Progress, silent
from bovid_match.results.sighting import Crop, Group, PixelBox
from bovid_match.search.enrolled import Enrolled
from bovid_match.sightings import linking, watching
from bovid_match.sightings.joining import Groups
from bovid_match.sightings.settings import SIGHTINGS
from bovid_match.sightings.shots import Shot

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Head:
    """Its `crop` is a file of the temporary gallery. `still` is None for a clip's frame."""

    name: str
    box: PixelBox
    crop: Path
    mark: PixelBox | None
    still: Path | None
    is_alone: bool

    def as_crop(self) -> Crop:
        return Crop(self.name, self.crop.read_bytes(), self.mark)


@dataclass
class _Collected:
    """Each unit numbers the heads of one still's head or one stretch of a track."""

    root: Path
    heads: list[_Head] = field(default_factory=list)
    units: list[list[int]] = field(default_factory=list)
    apart: list[tuple[int, int]] = field(default_factory=list)
    headless: list[str] = field(default_factory=list)

    def add(self, shots: Sequence[Shot], still: Path | None = None, is_alone: bool = False) -> int:
        """Returns the number of the first."""
        first = len(self.heads)
        (home := self.root / f"{first:09}").mkdir()
        for number, shot in enumerate(shots, first):
            crop = home / f"{with_box(str(number), shot.mark)}.jpg"
            crop.write_bytes(shot.file())
            self.heads.append(_Head(shot.name, shot.box, crop, shot.mark, still, is_alone))
        self.units.append(list(range(first, len(self.heads))))
        return first


def group(
    *paths: StrPath | Iterable[StrPath],
    output: StrPath | None = None,
    report: StrPath | None = None,
    progress: Progress = silent,
    **options: Any,
) -> list[Group]:
    """Sort the heads in photos, clips and folders into animals. The last group may be of the rest.

    The new folder `output` gets copies, as a gallery with the groups' numbers for IDs.
    """
    matcher = Matcher(Options(**options), effort=linking.EFFORT)
    watching.check_options(matcher.options)
    if not matcher.is_calibrated:
        raise ModelError(
            "this model has no thresholds, so it cannot tell which photos belong together"
        )
    if report:
        outputs.checked(report, outputs.PAGE)
    if output and exports.checked(output).exists() and os.listdir(output):
        raise OptionError(
            f"cannot write into {os.fspath(output)}: it is not empty, and IDs would mix"
        )
    found = files.find(files.flattened(paths))
    for problem in found.problems:
        log.warning("left out: %s", problem)
    with tempfile.TemporaryDirectory(prefix="bovid-match-") as scratch:
        collected = _collect(matcher.framer, found.files, Path(scratch), progress)
        members = _members(matcher, collected, progress) if collected.heads else []
        animals = {f"{n:04}": [collected.heads[m] for m in own] for n, own in enumerate(members, 1)}
        grouped = {number for own in members for number in own}
        rest = [head for number, head in enumerate(collected.heads) if number not in grouped]
        if output:
            _write(exports.Saver(Path(output)), animals)
        if report:
            from bovid_match.reports import pages

            rows = {name: map(_Head.as_crop, own) for name, own in (*animals.items(), (None, rest))}
            pages.write(report, pages.groups(rows, collected.headless))
    groups = [_described(name, own, []) for name, own in animals.items()]
    return groups + [_described(None, rest, collected.headless)] * bool(rest or collected.headless)


def _collect(framer: Framer, paths: Sequence[Path], root: Path, progress: Progress) -> _Collected:
    collected, errors = _Collected(root), []
    for are_clips, run in groupby(paths, is_clip):
        own = list(run)
        if are_clips:
            errors += [_add_clip(framer, path, collected, progress) for path in own]
            continue
        shots_in = partial(attempted, partial(watching.shots_in, framer))
        stills = progress(threads.each(shots_in, own, 1), len(own), "Finding heads")
        for shots, path in zip(stills, own, strict=True):
            errors.append(shots if isinstance(shots, PhotoError) else None)
            if not isinstance(shots, PhotoError):
                numbers = [collected.add([shot], path, len(shots) == 1) for shot in shots]
                collected.apart += combinations(numbers, 2)
                collected.headless += [] if shots else [str(path)]
    if all(errors) and not collected.heads:
        raise PhotoError(str(errors[0]))
    for error in filter(None, errors):
        log.warning("left out: %s", error)
    return collected


def _add_clip(
    framer: Framer, path: Path, collected: _Collected, progress: Progress
) -> PhotoError | None:
    """Each stretch is a unit of its own, as a track may have jumped between two."""
    spans: list[tuple[float, float, int]] = []
    error = None
    try:
        for moment in watching.follow(framer, Clip.open(str(path), str(path)), progress):
            for stretch in (stretch for track in moment.ended for stretch in track.telling):
                number = collected.add([own.shot for own in stretch.best(SIGHTINGS.views)])
                spans.append((stretch.start, stretch.end, number))
    except PhotoError as damage:
        error = damage
    collected.apart += _overlapping(spans)
    collected.headless += [] if spans or error else [str(path)]
    return error


def _overlapping(spans: Sequence[tuple[float, float, int]]) -> Iterator[tuple[int, int]]:
    going: list[tuple[float, float, int]] = []
    for span in sorted(spans):
        going = [other for other in going if other[1] >= span[0]]
        yield from ((other[2], span[2]) for other in going)
        going.append(span)


def _members(matcher: Matcher, collected: _Collected, progress: Progress) -> list[list[int]]:
    """A head with a flaw joins nothing. A track is a group even if it stays alone, and a still not."""
    heads = collected.heads

    def join(enrolled: Enrolled) -> Groups:
        rows = {collected.root / entry.photo: row for row, entry in enumerate(enrolled.entries)}
        sound = {
            n: rows[h.crop]
            for n, h in enumerate(heads)
            if h.crop in rows and not enrolled.record(rows[h.crop]).flaws
        }
        units = [own for unit in collected.units if (own := [n for n in unit if n in sound])]
        leader = {unit[0]: own for unit in collected.units for own in unit[::-1] if own in sound}
        groups = Groups(
            units,
            ((leader[a], leader[b]) for a, b in collected.apart if a in leader and b in leader),
        )
        linking.link(
            matcher,
            enrolled,
            {n: enrolled.entries[row] for n, row in sound.items()},
            groups,
            progress,
        )
        return groups

    index = Index(collected.root, progress, watches=False)
    try:
        members = index.use(matcher.describer, join).members
    finally:
        index.close()
    return [own for _, own in sorted(members.items()) if own[1:] or heads[own[0]].still is None]


def _write(saver: exports.Saver, animals: dict[str, list[_Head]]) -> None:
    """A still is copied whole. If it shows other heads too, its name marks this one."""
    for name, heads in animals.items():
        for head in heads:
            if head.still is None:
                saver.write(name, head.as_crop())
            else:
                photo = load(head.still)
                data, suffix = original(photo)
                mark = head.box if photo.box or not head.is_alone else None
                saver.write(name, Crop(head.name, data, mark), suffix)


def _described(name: str | None, heads: Sequence[_Head], headless: Sequence[str]) -> Group:
    return Group(
        name,
        (*(head.name for head in heads), *headless),
        (*(head.box for head in heads), *[None] * len(headless)),
    )
