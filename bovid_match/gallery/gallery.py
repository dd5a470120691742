"""The public face of a gallery."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, groupby
from operator import attrgetter
from pathlib import Path
from typing import Any

from bovid_match import threads
from bovid_match.cluster import Cluster
from bovid_match.errors import BatchError, BovidError, OptionError, PhotoError
from bovid_match.gallery import (
    duplicates,
    folder,
    freshness,
    ids,
    journal,
    records,
    scanning,
    vetting,
)
from bovid_match.gallery.calibrate import (
    MIN_ANIMALS,
    MIN_ANIMALS_TO_REFIT,
    CalibrationReport,
    Fit,
    calibrate,
)
from bovid_match.gallery.enrolment import enroll
from bovid_match.gallery.index import EmptyGalleryError, Index
from bovid_match.gallery.jobs import Job
from bovid_match.gallery.journal import Change
from bovid_match.gallery.scanning import Scan
from bovid_match.gallery.thresholds import OwnCalibrations
from bovid_match.gallery.vetting import Finding
from bovid_match.matcher import keys
from bovid_match.matcher.matcher import Matcher, warn_once
from bovid_match.matcher.result import Result
from bovid_match.options import Options
from bovid_match.photos.decode import PhotoSource
from bovid_match.photos.files import find, flattened
from bovid_match.progress import Progress, silent
from bovid_match.results.answers import Failure
from bovid_match.results.duplicate import Duplicate
from bovid_match.scoring import calibration_file
from bovid_match.search.settings import BRIEF, Effort
from bovid_match.search.views import load_all
from bovid_match.sightings.watching import check_options
from bovid_match.tables.batch import Row, read_batch, read_enrolments

StrPath = str | os.PathLike[str]


@dataclass(frozen=True)
class Animal:
    """`photos` are relative to the gallery. `newest` is the day of the latest that has a date."""

    animal: str
    photos: tuple[str, ...]
    newest: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class IndexReport:
    animals: int
    photos: int
    left_out: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Gallery:
    """A folder with one subfolder of photos for each animal. It may be shared between threads.

    Every call follows changes to the folder. A photo is a path, the bytes of a file, a PIL image or
    a uint8 RGB array, and a clip a path or bytes; `options` are the fields of `Options`.
    """

    def __init__(
        self, path: StrPath, progress: Progress = silent, scheduler: str | None = None
    ) -> None:
        self.path = folder.checked_root(path)
        self._progress, self._scheduler = progress, scheduler
        self._each: threads.Each = Cluster(scheduler) if scheduler else threads.each
        self._index = Index(self.path, progress, self._each)
        self._calibrations = OwnCalibrations(self.path, self._index)

    def __reduce__(self) -> tuple[Any, ...]:
        """Another process opens the folder afresh, and shows no progress."""
        return type(self), (self.path, silent, self._scheduler)

    @classmethod
    def open(
        cls,
        path: StrPath,
        progress: Progress = silent,
        *,
        create: bool = False,
        scheduler: str | None = None,
    ) -> "Gallery":
        """Photos are indexed when first needed. With a Dask `scheduler`, its workers do long jobs."""
        if create and not os.path.lexists(path):
            Path(path).mkdir(parents=True, exist_ok=True)
        return cls(path, progress, scheduler)

    def identify(self, *photos: PhotoSource, **options: Any) -> Result:
        """Tell which enrolled animal these views show: `match`, `review` or `unknown`."""
        return self._answer(photos, None, options)

    def verify(self, animal: str, *photos: PhotoSource, **options: Any) -> Result:
        """Tell whether these views show `animal`: `match`, `review` or `different`."""
        return self._answer(photos, ids.checked_id(animal), options)

    def identify_batch(self, path: StrPath, **options: Any) -> Iterator[Result | Failure]:
        """Answer the rows of a CSV with the columns query, photo_a and photo_b, in order."""
        return self._batch(read_batch(path), options)

    def verify_batch(self, path: StrPath, **options: Any) -> Iterator[Result | Failure]:
        """Like `identify_batch`, for a CSV that also has the column animal."""
        return self._batch(read_batch(path, with_animal=True), options)

    def scan(
        self,
        *paths: StrPath | Iterable[StrPath],
        save: StrPath | None = None,
        report: StrPath | None = None,
        **options: Any,
    ) -> Scan:
        """One sighting for each head in a photo and each pass through a clip, as they are found.

        Their best crops go into the folder `save`. The `report` is written after the last one.
        """
        check_options(Options(**options))
        request = scanning.Request.of(self.path, flattened(paths), save, report)
        job = self._job(self._matcher(options))
        return scanning.scan(job, request, self._progress, self._scheduler)

    def enroll(
        self, animal: str, photos: Iterable[PhotoSource], force: bool = False, **options: Any
    ) -> Change:
        """Copy photos, or a clip's best frames, into the animal's folder.

        Unless forced, it raises `ConflictError` if they show another animal, or two, and leaves out
        those that are unusable.
        """
        given = [photo for own in _listed(photos, "photos") for photo in _unfolded(own)]
        matcher = Matcher(Options(**options)) if force else self._vetter(options)
        return enroll(self.path, self._index, matcher, ids.new_id(animal), given, force)

    def enroll_batch(
        self, path: StrPath, force: bool = False, **options: Any
    ) -> Iterator[Change | Failure]:
        """Enrol each animal of a CSV with the columns animal, photo_a, photo_b and so on."""

        def one(row: Row) -> Change | Failure:
            try:
                if row.problem:
                    raise BatchError(row.problem)
                return self.enroll(row.animal, row.photos, force, **options)
            except BovidError as error:
                return Failure(row.animal, str(error))

        Matcher(Options(**options))  # so that a bad option fails at once, and not in every row
        return map(one, read_enrolments(path))

    def rename(self, animal: str, new: str, merge: bool = False) -> Change:
        """With `merge`, `new` may be enrolled already, and gains this animal's photos."""
        with journal.writing(self.path):
            return records.rename(self.path, ids.checked_id(animal), ids.new_id(new), merge)

    def remove(self, animal: str, photos: Iterable[str] | None = None) -> Change:
        """Move an animal, or only these photos of it, to the gallery's trash."""
        with journal.writing(self.path):
            names = None if photos is None else _listed(photos, "photos")
            return records.remove(self.path, ids.checked_id(animal), names)

    def restore(self, animal: str, merge: bool = False) -> Change:
        """Bring back what was last removed from an animal, under the ID that it has now.

        If that ID was enrolled again meanwhile, it takes `merge` to say that the two are one animal.
        """
        with journal.writing(self.path):
            return records.restore(self.path, ids.checked_id(animal), merge)

    def decide(self, decision: str, animal: str | None = None, **details: Any) -> Change:
        """Write a person's decision into the log. No photo is added or moved."""
        with journal.writing(self.path):
            return journal.commit(self.path, Change("decide", animal, (), (decision,), details))

    def log(self, action: str = "*") -> Iterator[Change]:
        """Enrolments, renames, removals, restores and decisions, newest first."""
        return (change for change, _ in journal.history(self.path, action))

    def list(self) -> Sequence[Animal]:
        """In order of ID. No photo is decoded."""
        listed = self._index.listing().files
        dated = zip(listed, self._index.days(listed), strict=True)
        animals = []
        for animal, own in groupby(dated, lambda pair: pair[0].animal):
            files, days = zip(*own, strict=True)
            paths = tuple(file.path for file in files)
            animals.append(Animal(animal, paths, max(filter(None, days), default=None)))
        return animals

    def index(self, rebuild: bool = False, **options: Any) -> IndexReport:
        """Extract now what the next query would. `rebuild` first drops the whole index."""
        if rebuild:
            self._index.discard()
        sizes = 0, 0
        with suppress(EmptyGalleryError):
            sizes = self._job(self._matcher(options)).use(
                lambda enrolled: (len(enrolled.animals), len(enrolled.entries))
            )
        self._index.days(self._index.listing().files)
        return IndexReport(*sizes, tuple(self._index.problems()))

    def check(self, advice: bool = False, **options: Any) -> Sequence[Finding]:
        """Unreadable, poor and misfiled photos, and IDs that are nearly the same.

        With `advice`, also the animals that have one photo, one angle or nothing recent.
        """
        unreadable = [
            Finding("unreadable", (), None, text) for text in self.index(**options).left_out
        ]
        found = [*unreadable, *vetting.similar_ids(own.animal for own in self.list())]
        with suppress(EmptyGalleryError):
            job = self._job(self._vetter(options, BRIEF))
            entries, animals, unread = job.use(attrgetter("entries", "animals", "unread"))
            found += map(vetting.unread, unread)
            examined = self._each(job.examine, entries)
            found += filter(None, self._progress(examined, len(entries), "Checking photos"))
            # A stray photo has been named already, and more exactly.
            named = {finding.animals[0] for finding in found if finding.kind == "misfiled"}
            rest = [animal for animal in animals if animal not in named]
            found += filter(
                None, self._progress(self._each(job.mixed, rest), len(rest), "Checking animals")
            )
            if advice:
                found += job.use(freshness.thin_ones)
                found += freshness.old({own.animal: own.newest for own in self.list()})
        return found

    def duplicates(
        self, against: "StrPath | Gallery | None" = None, **options: Any
    ) -> Sequence[Duplicate]:
        """Pairs of IDs that may be one animal, best first: within this gallery, or `against` another."""
        if against is not None and not isinstance(against, Gallery):
            against = Gallery(against, self._progress, self._scheduler)
        job = self._job(self._vetter(options, BRIEF))
        other = (
            against._job(against._vetter(options, BRIEF))
            if against and not against.path.samefile(self.path)
            else None
        )
        ours, theirs = (own.use(lambda enrolled: enrolled) if own else None for own in (job, other))
        assert ours
        searched = self._progress(
            self._each(partial(job.suspects, other), ours.animals), len(ours.animals), "Searching"
        )
        return duplicates.ranked(
            chain(duplicates.same_files(ours, theirs), *searched), within=other is None
        )

    def calibrate(self, **options: Any) -> CalibrationReport:
        """Fit the thresholds of a method to this gallery, and keep them for later calls."""
        chosen = Options(**options)
        fit = self._fit(chosen, MIN_ANIMALS)
        calibration_file.update(self._calibrations.path, {keys.key_for(chosen): fit.calibration})
        return fit.report(self._calibrations.path)

    def _fit(self, options: Options, fewest: int) -> Fit:
        matcher = Matcher(replace(options, box=None))
        return self._index.use(
            matcher.describer,
            lambda enrolled: calibrate(self.path, enrolled, matcher, self._progress, fewest),
        )

    def _matcher(self, options: dict[str, Any], effort: Effort | None = None) -> Matcher:
        chosen = Options(**options)
        own = self._calibrations.find(
            chosen, lambda wanted: self._fit(wanted, MIN_ANIMALS_TO_REFIT).calibration
        )
        return Matcher(chosen, own, effort)

    def _vetter(self, options: dict[str, Any], effort: Effort | None = None) -> Matcher:
        """With no thresholds nothing would ever be found wrong, so the default method stands in."""
        matcher = self._matcher(options, effort)
        if matcher.is_calibrated or matcher.options.model is None:
            return matcher
        warn_once("this model has no thresholds yet, so the default method does the checking")
        kept = ("false_match_rate", "crop", "box", "detector")
        return self._matcher({name: options[name] for name in kept if name in options}, effort)

    def _job(self, matcher: Matcher) -> Job:
        self._index.use(matcher.describer, lambda enrolled: None)
        return Job(self.path, self._index, matcher)

    def _answer(
        self, photos: Sequence[PhotoSource], claim: str | None, options: dict[str, Any]
    ) -> Result:
        matcher = self._matcher(options)
        views = matcher.views(photos)
        return self._index.use(
            matcher.describer, partial(matcher.answer, views[0].name, views, animal=claim)
        )

    def _batch(self, rows: Sequence[Row], options: dict[str, Any]) -> Iterator[Result | Failure]:
        few = len(rows) < threads.count() and not self._scheduler
        return (map if few else self._each)(self._job(self._matcher(options)).answer, rows)


def verify(*photos: PhotoSource, against: Iterable[PhotoSource], **options: Any) -> Result:
    """Tell whether `photos` show the animal in the photos `against`, with no gallery."""
    name, matcher = "reference", Matcher(Options(**options))
    views = matcher.views(photos)
    references = load_all(_listed(against, "against"), matcher.framer, "reference photo")
    return matcher.answer(
        views[0].name, views, matcher.enrol((name, photo) for photo in references), name
    )


def _unfolded(source: PhotoSource) -> Sequence[PhotoSource]:
    """A folder stands for its photos and clips."""
    if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):
        return [source]
    found = find([source])
    if found.problems:
        raise PhotoError(found.problems[0])
    return found.files


def _listed(photos: Iterable[Any], name: str) -> Sequence[Any]:
    if isinstance(photos, str | bytes | os.PathLike) or hasattr(photos, "__array_interface__"):
        raise OptionError(f"{name} must be a list of photos")
    return list(photos)
