"""Answer a query: the whole way from photos to a result, for any method and any enrolled photos."""

import logging
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.errors import GalleryError
from bovid_match.features import Extractor
from bovid_match.features.dense import Thumbnail
from bovid_match.features.runtime import models_folder
from bovid_match.options import Options
from bovid_match.photos.decode import Photo
from bovid_match.scoring import calibration as calibrations
from bovid_match.scoring.calibration import Calibration, Scale, probability
from bovid_match.scoring.comparison import Comparison, Evidence
from bovid_match.scoring.copies import is_copy
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.fusion import CONTEXTS
from bovid_match.scoring.methods import method_for
from bovid_match.scoring.results import Candidate, Resent, Result, Thresholds, ViewEvidence
from bovid_match.scoring.verdict import Decision, decide
from bovid_match.scoring.views import usable_views

log = logging.getLogger(__name__)

_COPY_SUSPECTS = 2  # gallery photos checked for each view and branch, best first
_BLANK = "no photo shows anything: take sharp ones of the animal's face"
_RESENT = "a photo is a copy of an enrolled one, which proves nothing: ask for new photos"
_UNCALIBRATED = "this model has no thresholds yet: run `bovid-match calibrate` with it"


class Matcher:
    """`own_calibration` is the file that `calibrate` writes for a gallery, if there is one."""

    def __init__(self, options: Options, own_calibration: Path | None = None) -> None:
        self.options = options
        self.method = method_for(options)
        self.extractors: list[Extractor] = list(
            dict.fromkeys([*self.method.extractors, Thumbnail()])
        )
        own = calibrations.read(own_calibration) if own_calibration else {}
        files = {"gallery": own, "bundled": bundled_calibrations(models_folder())}
        fitting = [
            (name, file[key])
            for key in self.method.keys
            for name, file in files.items()
            if key in file
        ]
        self.source = fitting[0][0] if fitting else "none"
        self.calibration = fitting[0][1] if fitting else None
        if (
            own
            and self.source == "bundled"
            and any(k.startswith(f"{options.method_name}/") for k in own)
        ):
            _warn(
                "the gallery was calibrated for other models, so bundled thresholds apply: calibrate again"
            )
        if self.calibration and options.false_match_rate < min(
            1 / self.calibration.strangers, 0.01
        ):
            _warn(
                f"{self.calibration.strangers} measured strangers cannot support a false match rate of "
                f"{options.false_match_rate:g}: the threshold is extrapolated"
            )

    def views(self, photos: Sequence[Photo]) -> list[Photo]:
        return list(photos) if self.options.preset else usable_views(photos)

    def decide(
        self, evidence: Evidence, animals: list[str], claimed: int | None = None
    ) -> Decision:
        """With no calibration it still ranks, by the plain sum of the branches."""
        plain = Scale(dict.fromkeys(evidence.branches, 1.0), 0.0)
        calibration = self.calibration or Calibration(dict.fromkeys(CONTEXTS, plain), 0)
        decision = decide(evidence, animals, calibration, self.options.false_match_rate, claimed)
        return (
            decision
            if self.calibration
            else Decision("review", _UNCALIBRATED, decision.order, decision.log_odds, 1, 0)
        )

    def answer(
        self, query: str, photos: Sequence[Photo], enrolled: Enrolled, animal: str | None = None
    ) -> Result:
        """Identify, or verify the claim that the photos show `animal`."""
        if animal is not None and animal not in enrolled.animals:
            raise GalleryError(
                f"no animal with the ID {animal} has a readable photo in the gallery"
            )
        claimed = None if animal is None else enrolled.animals.index(animal)
        name, rate, views = (
            self.options.method_name,
            self.options.false_match_rate,
            self.views(photos),
        )
        if not views:
            return Result(
                query, "review", None, (), _BLANK, (), name, Thresholds(1, 0, rate, self.source)
            )

        comparison = self.method.compare(views, enrolled, claimed)
        decision = self.decide(Evidence.of(comparison, views, enrolled), enrolled.animals, claimed)
        candidates = tuple(
            _candidate(number, decision, comparison, views, enrolled)
            for number in (decision.order[: self.options.top] if claimed is None else [claimed])
        )
        resent = _resent(views, comparison, enrolled, claimed)
        verdict, reason = decision.verdict, decision.reason
        if resent and claimed is not None:
            verdict, reason = "review", _RESENT
        named = candidates[0].animal if verdict == "match" else None
        thresholds = Thresholds(decision.match, decision.unknown, rate, self.source)
        return Result(query, verdict, named, candidates, reason, resent, name, thresholds)


@cache
def bundled_calibrations(folder: Path) -> dict[str, Calibration]:
    return calibrations.read(folder / calibrations.FILE_NAME)


@cache
def _warn(message: str) -> None:
    log.warning(message)


def _candidate(
    number: int,
    decision: Decision,
    comparison: Comparison,
    views: Sequence[Photo],
    enrolled: Enrolled,
) -> Candidate:
    rows = enrolled.rows[number]
    own = {name: values[:, rows.start : rows.stop] for name, values in comparison.items()}
    leading = next(iter(own.values()))
    evidence = []
    for view, photo in enumerate(views):
        best = {name: np.fmax.reduce(values[view]) for name, values in own.items()}
        found: dict[str, Any] = {
            name: int(v) if name == "inliers" else float(v)
            for name, v in best.items()
            if not np.isnan(v)
        }
        evidence.append(
            ViewEvidence(photo.name, enrolled.entries[rows[leading[view].argmax()]].photo, **found)
        )
    best_photo = enrolled.entries[rows[leading.max(axis=0).argmax()]].photo
    return Candidate(
        enrolled.animals[number],
        probability(decision.log_odds[number]),
        best_photo,
        tuple(evidence),
    )


def _resent(
    views: Sequence[Photo], comparison: Comparison, enrolled: Enrolled, claimed: int | None
) -> tuple[Resent, ...]:
    """A copy matches its original better than nearly any other photo, so only the best are checked."""

    def copies_of(view: int) -> list[Resent]:
        thumbnail, rows = (
            Thumbnail().extract(views[view]),
            set(enrolled.rows[claimed] if claimed is not None else ()),
        )
        for values in comparison.values():
            rows.update(np.argsort(-values[view], kind="stable")[:_COPY_SUSPECTS])
        entries = [
            enrolled.entries[r]
            for r in sorted(rows)
            if is_copy(thumbnail, enrolled.features(Thumbnail(), r))
        ]
        return [Resent(views[view].name, entry.animal, entry.photo) for entry in entries]

    return tuple(copy for copies in threads.each(copies_of, range(len(views))) for copy in copies)
