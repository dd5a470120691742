"""Scan many files against a gallery, going on past those that cannot be read."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import groupby
from pathlib import Path

from bovid_match import outputs, threads
from bovid_match.cluster import Cluster
from bovid_match.errors import PhotoError
from bovid_match.gallery import exports
from bovid_match.gallery.answering import with_attributes
from bovid_match.gallery.jobs import Job
from bovid_match.photos import files
from bovid_match.photos.clips import is_clip
from bovid_match.photos.files import StrPath
from bovid_match.progress import Progress, silent
from bovid_match.results.sighting import Sighting

log = logging.getLogger(__name__)
Outcomes = Iterable[Sighting | PhotoError]


@dataclass
class Scan:
    """An iterator of sightings. As it goes, it fills in the files that gave none.

    `unread` holds a message for each that could not be read, or not to its end, and `empty` the
    names of those that show no head.
    """

    files: Sequence[Path]
    unread: list[str]
    empty: list[str] = field(default_factory=list)
    sightings: Iterator[Sighting] = field(default_factory=lambda: iter(()), repr=False)

    def __iter__(self) -> Scan:
        return self

    def __next__(self) -> Sighting:
        return next(self.sightings)


@dataclass(frozen=True)
class Request:
    """What to scan and what to write, checked before the long part."""

    found: files.Found
    save: Path | None
    report: StrPath | None

    @classmethod
    def of(
        cls, root: Path, paths: Sequence[StrPath], save: StrPath | None, report: StrPath | None
    ) -> Request:
        if report:
            outputs.checked(report, outputs.PAGE)
        folder = exports.checked(save, [root]) if save else None
        return cls(files.find(paths, but=[folder] if folder else []), folder, report)


def scan(job: Job, request: Request, progress: Progress, scheduler: str | None) -> Scan:
    done = Scan(request.found.files, list(request.found.problems))
    for problem in done.unread:
        log.warning("left out: %s", problem)
    done.sightings = _sightings(_outcomes(job, done.files, progress, scheduler), done)
    done.sightings = map(partial(with_attributes, job.root), done.sightings)
    if request.save:
        done.sightings = map(exports.Saver(request.save).save, done.sightings)
    if request.report:
        done.sightings = _reported(done.sightings, done, job, request.report)
    return done


def _outcomes(
    job: Job, paths: Sequence[Path], progress: Progress, scheduler: str | None
) -> Iterator[Outcomes]:
    """For each file. Stills go to a core each; a clip has them all, and its sightings stream."""
    whole = partial(_all_of, job)
    if scheduler:
        yield from progress(Cluster(scheduler, 1)(whole, paths), len(paths), "Scanning")
        return
    for are_clips, run in groupby(paths, is_clip):
        own = list(run)
        if are_clips or len(own) == 1:
            yield from (_attempt(job, path, progress) for path in own)
        else:
            yield from progress(threads.each(whole, own, ahead=1), len(own), "Scanning photos")


def _all_of(job: Job, path: Path) -> Outcomes:
    return list(_attempt(job, path, silent))


def _attempt(job: Job, path: Path, progress: Progress) -> Outcomes:
    try:
        yield from job.namer.in_file(path, progress)
    except PhotoError as error:
        yield error


def _sightings(outcomes: Iterable[Outcomes], done: Scan) -> Iterator[Sighting]:
    for of_file, path in zip(outcomes, done.files, strict=True):
        outcome = None
        for outcome in of_file:
            if isinstance(outcome, PhotoError):
                log.warning("left out: %s", outcome)
                done.unread.append(str(outcome))
            else:
                yield outcome
        if outcome is None:
            done.empty.append(str(path))


def _reported(
    sightings: Iterable[Sighting], done: Scan, job: Job, path: StrPath
) -> Iterator[Sighting]:
    from bovid_match.reports import pages, roll_call

    roll = roll_call.RollCall(job.among or job.use(lambda own: [*own.animals, *own.unread]))
    for sighting in sightings:
        roll.add(sighting)
        yield sighting
    pages.write(path, roll.page(len(done.files), done.unread, done.empty))
