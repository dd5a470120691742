"""Fit thresholds to a user's gallery, by asking for some of its photos as if they were new.

Photos from one burst agree far better than a later visit will. So the gallery can always make
`match` stricter, but it can loosen a threshold only with photos known to be from different days.
"""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from bovid_match import threads
from bovid_match.errors import GalleryError
from bovid_match.features.embedding import Compact, fingerprint
from bovid_match.photos.decode import day_taken
from bovid_match.progress import Progress
from bovid_match.scoring import calibration
from bovid_match.scoring.calibration import Calibration, Limits, Scale
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.fitting import Trial, fit_limits, fit_weights
from bovid_match.scoring.fusion import CONTEXTS
from bovid_match.scoring.matcher import Matcher

MIN_ANIMALS = 10
MAX_QUERIES = 300  # enough for a rate of 1%, in a minute or two
MIN_OTHER_DAY_QUERIES = 100  # fewer cannot place a threshold that 5% fall below
_PHOTOS_NEEDED = 3  # two make a query and one stays enrolled


@dataclass(frozen=True)
class CalibrationReport:
    """`trusted` says that the gallery's figures replace the bundled ones, and do not only tighten them."""

    path: str
    animals: int
    queries: int
    other_day_queries: int
    trusted: bool


@dataclass(frozen=True)
class _Query:
    animal: int
    rows: list[int]
    hidden: list[int]  # the enrolled photos that it must not meet: itself, and its day's
    other_day: bool


def calibrate(
    root: Path, enrolled: Enrolled, matcher: Matcher, path: Path, progress: Progress
) -> CalibrationReport:
    models = [e.embedding for e in matcher.describer.extractors if isinstance(e, Compact)]
    seen = {mark for model in models for mark in model.trained_on}
    animals = [
        number
        for number, rows in enumerate(enrolled.rows)
        if len(rows) >= _PHOTOS_NEEDED and fingerprint(enrolled.animals[number]) not in seen
    ]
    if len(animals) < MIN_ANIMALS:
        raise GalleryError(
            f"too few photos to calibrate: it takes {MIN_ANIMALS} animals with {_PHOTOS_NEEDED} photos "
            f"each{', that the model did not train on' if seen else ''}, and there are {len(animals)}"
        )
    chosen = np.random.default_rng(0).permutation(animals)[:MAX_QUERIES]
    queries = [
        query for a in chosen for query in _queries(root, enrolled, a)[: MAX_QUERIES // len(chosen)]
    ]

    def ask(query: _Query) -> Trial:
        views = matcher.views([root / enrolled.entries[row].photo for row in query.rows])
        rest = enrolled.without(query.hidden)
        evidence = matcher.weigh(views, rest, query.animal).evidence
        as_stranger = matcher.weigh(views, enrolled.without(enrolled.rows[query.animal])).evidence
        return Trial(query.animal, evidence, as_stranger, query.other_day)

    trials = list(progress(threads.each(ask, queries), len(queries), "Calibrating"))
    later = [trial for trial in trials if trial.other_day]
    trusted = len(later) >= MIN_OTHER_DAY_QUERIES
    scales = {
        c: _scale(c, later if trusted else trials, trusted, matcher.calibration) for c in CONTEXTS
    }
    strangers = (
        len(later)
        if trusted
        else matcher.calibration.strangers
        if matcher.calibration
        else len(chosen)
    )
    calibration.write(
        path, calibration.read(path) | {matcher.keys[0]: Calibration(scales, strangers)}
    )
    return CalibrationReport(str(path), len(chosen), len(queries), len(later), trusted)


def _queries(root: Path, enrolled: Enrolled, animal: int) -> list[_Query]:
    """One query for each day with two photos, if other days remain; otherwise just one query."""
    days = {row: day_taken(root / enrolled.entries[row].photo) for row in enrolled.rows[animal]}
    undated = [row for row, day in days.items() if day is None]
    dates = sorted(set(filter(None, days.values())))
    groups = [[row for row, day in days.items() if day == date] for date in dates if len(dates) > 1]
    queries = [_Query(animal, rows[:2], rows + undated, True) for rows in groups if len(rows) >= 2]
    return queries or [_Query(animal, list(days)[:2], list(days)[:2], False)]


def _scale(context: str, trials: list[Trial], trusted: bool, bundled: Calibration | None) -> Scale:
    base = bundled.scales[context] if bundled else Scale({}, 0.0)
    # A model of the user's own has no weight yet. Beside other branches, a burst would inflate it.
    if not bundled or (trusted and trials[0].evidence.branches.keys() - base.weights.keys()):
        base = fit_weights([trials], context)
    fitted = fit_limits(base, [trials], context)

    def merged(old: Limits, new: Limits, coat: str) -> Limits:
        measured = sum(trial.evidence.coat == coat for trial in trials) >= MIN_OTHER_DAY_QUERIES / 2
        return new if trusted and measured else Limits(old.tails + new.tails, old.ruled_out)

    identify, verify = (
        {coat: merged(old[coat], new[coat], coat) for coat in old}
        for old, new in ((base.identify, fitted.identify), (base.verify, fitted.verify))
    )
    return replace(base, identify=identify, verify=verify)
