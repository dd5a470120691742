"""The public face of a gallery."""

import logging
import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from bovid_match import threads
from bovid_match.cluster import Cluster
from bovid_match.errors import (
    BatchError,
    BovidError,
)
from bovid_match.features.record import PhotoRecord
from bovid_match.gallery import (
    answering,
    attributes,
    decisions,
    duplicates,
    freshness,
    ids,
    scanning,
    surveys,
    vetting,
)
from bovid_match.gallery.attributes import Where, checked
from bovid_match.gallery.audit import Audit
from bovid_match.gallery.calibrate import (
    MIN_ANIMALS,
    MIN_ANIMALS_TO_REFIT,
    CalibrationReport,
    Fit,
    calibrate,
)
from bovid_match.gallery.enrolment import enroll
from bovid_match.gallery.index import EmptyGalleryError
from bovid_match.gallery.jobs import Job
from bovid_match.gallery.journal import Change
from bovid_match.gallery.lineage import Since
from bovid_match.gallery.register import Register, as_list
from bovid_match.gallery.scanning import Scan
from bovid_match.gallery.thresholds import OwnCalibrations
from bovid_match.gallery.vetting import Finding
from bovid_match.matcher import keys
from bovid_match.matcher.matcher import Matcher, warn_once
from bovid_match.matcher.result import Result
from bovid_match.options import Options
from bovid_match.photos.decode import PhotoSource
from bovid_match.photos.files import StrPath, find, flattened
from bovid_match.progress import Progress, silent
from bovid_match.results.answers import Failure
from bovid_match.results.duplicate import Duplicate
from bovid_match.scoring import calibration_file
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.settings import BRIEF, Effort
from bovid_match.search.views import load_all
from bovid_match.sightings.watching import check_options
from bovid_match.tables.batch import Row, read_batch, read_enrolments
from bovid_match.tables.roles import Columns
from bovid_match.tables.table import TableSource

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class IndexReport:
    animals: int
    photos: int
    left_out: tuple[str, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


class Gallery(Register):
    """A folder with one subfolder of photos for each animal. It may be shared between threads.

    Every call follows changes to the folder. A photo is a path, the bytes of a file, a PIL image or
    a uint8 RGB array, and a clip a path or bytes; `options` are the fields of `Options`. A table is
    a CSV or .xlsx file, a data frame, or rows that are mappings; `columns` names its headings by role.
    """

    def __init__(
        self,
        path: StrPath,
        progress: Progress = silent,
        scheduler: str | None = None,
        watch: bool = True,
    ) -> None:
        self._progress, self._scheduler = progress, scheduler
        self._each: threads.Each = Cluster(scheduler) if scheduler else threads.each
        super().__init__(path, progress, self._each, watch)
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
        watch: bool = True,
    ) -> Gallery:
        """Photos are indexed when first needed. With a Dask `scheduler`, its workers do long jobs.

        Without `watch`, the first call in a large gallery is quicker, and later ones are slower.
        """
        if create and not os.path.lexists(path):
            Path(path).mkdir(parents=True, exist_ok=True)
        return cls(path, progress, scheduler, watch)

    def identify(
        self,
        *photos: PhotoSource,
        where: Where | None = None,
        query: str | None = None,
        log: bool = False,
        **options: Any,
    ) -> Result:
        """Tell which enrolled animal these views show: `match`, `review` or `unknown`.

        `where` narrows the search by attributes. With `log`, the answer goes into the gallery's log
        under the name `query`, or else that of the first photo.
        """
        job = Job(self.path, self._index, self._matcher(options), self._herd.among(where))
        return self._answer(job, photos, None, query, log)

    def verify(
        self,
        animal: str,
        *photos: PhotoSource,
        query: str | None = None,
        log: bool = False,
        **options: Any,
    ) -> Result:
        """Tell whether these views show `animal`: `match`, `review` or `different`."""
        job = Job(self.path, self._index, self._matcher(options))
        return self._answer(job, photos, ids.checked_id(animal), query, log)

    def identify_batch(
        self,
        path: TableSource,
        *,
        columns: Columns | None = None,
        sheet: str | None = None,
        where: Where | None = None,
        log: bool = False,
        **options: Any,
    ) -> Iterator[Result | Failure]:
        """Answer the rows of a table with the columns query, photo_a and photo_b, in order."""
        rows = read_batch(path, False, columns, sheet)
        return self._batch(rows, self._job(self._matcher(options), where), log)

    def verify_batch(
        self,
        path: TableSource,
        *,
        columns: Columns | None = None,
        sheet: str | None = None,
        log: bool = False,
        **options: Any,
    ) -> Iterator[Result | Failure]:
        """Like `identify_batch`, for a table that also has the column animal."""
        rows = read_batch(path, True, columns, sheet)
        return self._batch(rows, self._job(self._matcher(options)), log)

    def scan(
        self,
        *paths: StrPath | Iterable[StrPath],
        save: StrPath | None = None,
        report: StrPath | None = None,
        where: Where | None = None,
        **options: Any,
    ) -> Scan:
        """One sighting for each head in a photo and each pass through a clip, as they are found.

        Their best crops go into the folder `save`. The `report` is written after the last one.
        """
        check_options(Options(**options))
        request = scanning.Request.of(self.path, flattened(paths), save, report)
        job = self._job(self._matcher(options), where)
        return scanning.scan(job, request, self._progress, self._scheduler)

    def enroll(
        self,
        animal: str,
        photos: Iterable[PhotoSource],
        force: bool = False,
        *,
        attributes: Mapping[str, str] | None = None,
        **options: Any,
    ) -> Change:
        """Copy photos, or a clip's best frames, into the animal's folder.

        Unless forced, it raises `ConflictError` if they show another animal, or two, or if an
        attribute has another value already; and it leaves out photos that are unusable.
        """
        given = [photo for own in as_list(photos, "photos") for photo in _unfolded(own)]
        matcher = Matcher(Options(**options)) if force else self._vetter(options)
        filled = {name: value for name, value in checked(attributes or {}).items() if value}
        return enroll(self.path, self._index, matcher, ids.new_id(animal), given, force, filled)

    def enroll_batch(
        self,
        path: TableSource,
        force: bool = False,
        *,
        columns: Columns | None = None,
        sheet: str | None = None,
        **options: Any,
    ) -> Iterator[Change | Failure]:
        """Enrol each animal of a table of IDs and photos. Its other columns become attributes."""

        def one(row: Row) -> Change | Failure:
            try:
                if row.problem:
                    raise BatchError(row.problem)
                own = options | ({"box": row.boxes} if row.boxes else {})
                return self.enroll(row.animal, row.photos, force, attributes=row.columns, **own)
            except BovidError as error:
                return Failure(row.animal, str(error))

        Matcher(Options(**options))  # so that a bad option fails at once, and not in every row
        rows = read_enrolments(path, columns, sheet)
        if names := attributes.names_in(row.columns for row in rows):
            logger.info("These columns are kept as attributes: %s.", ", ".join(names))
        return map(one, rows)

    def describe(self, animal: str, **options: Any) -> Mapping[str, PhotoRecord]:
        """What the index knows of each of its readable photos: the head's box, the kind, any flaws."""

        def of(enrolled: Enrolled) -> dict[str, PhotoRecord]:
            rows = (row for row, entry in enumerate(enrolled.entries) if entry.animal == animal)
            return {enrolled.entries[row].photo: enrolled.record(row) for row in rows}

        with suppress(EmptyGalleryError):
            return self._index.use(self._matcher(options).describer, of)
        return {}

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
            found += surveys.faults(job, self._each, self._progress)
            if advice:
                found += job.use(freshness.thin_ones)
                found += freshness.old({own.animal: own.newest for own in self.list()})
        return found

    def duplicates(
        self,
        against: StrPath | Gallery | None = None,
        *,
        where: Where | None = None,
        decided: bool = False,
        **options: Any,
    ) -> Sequence[Duplicate]:
        """Pairs of IDs that may be one animal, best first: within this gallery, or `against` another.

        With `where`, one of each pair has those attributes. `decided` keeps the pairs that a person
        has decided.
        """
        if against is not None and not isinstance(against, Gallery):
            against = Gallery(against, self._progress, self._scheduler, watch=False)
        job = self._job(self._vetter(options, BRIEF), where)
        other = (
            against._job(against._vetter(options, BRIEF))
            if against and not against.path.samefile(self.path)
            else None
        )
        pairs = surveys.pairs(job, other, self._each, self._progress)
        if other is None:
            pairs = job.use(lambda own: [*decisions.with_decisions(pairs, own, self._logbook)])
        return [own for own in pairs if decided or own.decision is None]

    def as_of_now(
        self, pairs: Iterable[Duplicate], key: str, **options: Any
    ) -> Sequence[Duplicate]:
        """Pairs that were found at the moment of `key`, after the renames and decisions since."""
        since = Since(self.path, key)
        with suppress(EmptyGalleryError):
            enrolled = self._index.use(self._vetter(options).describer, lambda own: own)
            current = answering.pairs_with_attributes(
                (self.path, self.path), duplicates.followed(pairs, since, enrolled)
            )
            return [*decisions.with_decisions(current, enrolled, self._logbook)]
        return []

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
        if matcher.is_calibrated or not (matcher.options.model or matcher.options.is_ablated):
            return matcher
        warn_once(
            "there are no thresholds for these options yet, so the default method does the checking"
        )
        kept = ("false_match_rate", "crop", "box", "detector")
        return self._matcher({name: options[name] for name in kept if name in options}, effort)

    def _job(self, matcher: Matcher, where: Where | None = None) -> Job:
        among = self._herd.among(where)
        self._index.use(matcher.describer, lambda enrolled: None)
        return Job(self.path, self._index, matcher, among)

    def _answer(
        self,
        job: Job,
        photos: Sequence[PhotoSource],
        claim: str | None,
        query: str | None,
        log: bool,
    ) -> Result:
        views = job.matcher.views(photos)
        result = self._index.use(
            job.matcher.describer, partial(job.ask, query or views[0].name, views, claim)
        )
        first = None if query else photos[0]
        file = os.path.realpath(first) if isinstance(first, str | os.PathLike) else None
        return answering.with_attributes(
            self.path, Audit(self.path, self._logbook, log)(result, file)
        )

    def _batch(self, rows: Sequence[Row], job: Job, log: bool) -> Iterator[Result | Failure]:
        few = len(rows) < threads.count() and not self._scheduler
        outcomes = (map if few else self._each)(job.answer, rows)
        return answering.of_rows(
            self.path, rows, outcomes, Audit(self.path, self._logbook, log, is_batch=True)
        )


def verify(*photos: PhotoSource, against: Iterable[PhotoSource], **options: Any) -> Result:
    """Tell whether `photos` show the animal in the photos `against`, with no gallery."""
    name, matcher = "reference", Matcher(Options(**options))
    views = matcher.views(photos)
    references = load_all(as_list(against, "against"), matcher.framer, "reference photo")
    return matcher.answer(
        views[0].name, views, matcher.enrol((name, photo) for photo in references), name
    )


def _unfolded(source: PhotoSource) -> Sequence[PhotoSource]:
    """A folder stands for its photos and clips."""
    if not (isinstance(source, str | os.PathLike) and os.path.isdir(source)):
        return [source]
    return find([source]).whole()
