"""The public face of a gallery."""

import os
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from bovid_match import threads
from bovid_match.batch import Row, read_batch
from bovid_match.errors import BatchError, BovidError, OptionError
from bovid_match.gallery import folder
from bovid_match.gallery.calibrate import CalibrationReport, calibrate
from bovid_match.gallery.ids import checked_id
from bovid_match.gallery.index import Index
from bovid_match.options import Options
from bovid_match.photos.decode import PhotoSource
from bovid_match.progress import Progress, silent
from bovid_match.scoring import calibration
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.matcher import Matcher
from bovid_match.scoring.results import Failure, Result
from bovid_match.scoring.views import load_all


class Gallery:
    """A folder with one subfolder of photos for each animal. It may be shared between threads.

    Every call sees the folder as it is at that moment. A photo is a path, the bytes of a file, a
    PIL image or a uint8 RGB array; `options` are the fields of `Options`.
    """

    def __init__(self, path: str | os.PathLike[str], progress: Progress = silent) -> None:
        self.path = folder.checked_root(path)
        self._progress = progress
        self._index = Index(self.path, progress)
        self._calibration = self.path / ".bovid" / calibration.FILE_NAME

    @classmethod
    def open(cls, path: str | os.PathLike[str], progress: Progress = silent) -> "Gallery":
        """Photos are indexed when first needed, and `progress` is told of it."""
        return cls(path, progress)

    def identify(self, *photos: PhotoSource, **options: Any) -> Result:
        """Tell which enrolled animal these views show: `match`, `review` or `unknown`."""
        return self._answer(self._matcher(options), photos)

    def verify(self, animal: str, *photos: PhotoSource, **options: Any) -> Result:
        """Tell whether these views show `animal`: `match`, `review` or `different`."""
        return self._answer(self._matcher(options), photos, animal)

    def identify_batch(
        self, path: str | os.PathLike[str], **options: Any
    ) -> Iterator[Result | Failure]:
        """Answer the rows of a CSV with the columns query, photo_a and photo_b, in order."""
        return self._batch(read_batch(path), self._matcher(options), claims=False)

    def verify_batch(
        self, path: str | os.PathLike[str], **options: Any
    ) -> Iterator[Result | Failure]:
        """Like `identify_batch`, for a CSV that also has the column animal."""
        return self._batch(read_batch(path, with_animal=True), self._matcher(options), claims=True)

    def calibrate(self, **options: Any) -> CalibrationReport:
        """Fit the thresholds of a method to this gallery, and keep them for later calls."""
        matcher = Matcher(Options(**options))
        return self._index.use(
            matcher.extractors,
            lambda enrolled: calibrate(
                self.path, enrolled, matcher, self._calibration, self._progress
            ),
        )

    def _matcher(self, options: dict[str, Any]) -> Matcher:
        return Matcher(Options(**options), self._calibration)

    def _answer(
        self,
        matcher: Matcher,
        sources: Sequence[PhotoSource],
        animal: str | None = None,
        batch_query: str = "",
    ) -> Result:
        claim, photos = None if animal is None else checked_id(animal), load_all(sources)
        query = batch_query or photos[0].name
        return self._index.use(
            matcher.extractors,
            lambda enrolled: matcher.answer(query, photos, enrolled, claim),
            rescan=not batch_query,
        )

    def _batch(self, rows: list[Row], matcher: Matcher, claims: bool) -> Iterator[Result | Failure]:
        def answer(row: Row) -> Result | Failure:
            try:
                if row.problem:
                    raise BatchError(row.problem)
                return self._answer(matcher, row.photos, row.animal if claims else None, row.query)
            except BovidError as error:
                return Failure(row.query, str(error))

        self._index.use(matcher.extractors, lambda enrolled: None)
        return threads.each(answer, rows) if len(rows) >= threads.count() else map(answer, rows)


def verify(*photos: PhotoSource, against: Iterable[PhotoSource], **options: Any) -> Result:
    """Tell whether `photos` show the animal in the photos `against`, with no gallery."""
    if isinstance(against, str | bytes | os.PathLike) or hasattr(against, "__array_interface__"):
        raise OptionError("against must be a list of photos")
    name, views = "reference", load_all(photos)
    enrolled = Enrolled.in_memory(
        (name, photo) for photo in load_all(list(against), "reference photo")
    )
    return Matcher(Options(**options)).answer(views[0].name, views, enrolled, name)
