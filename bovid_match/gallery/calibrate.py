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
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos.decode import taken_at
from bovid_match.progress import Progress
from bovid_match.scoring.calibration import Calibration, CoatThresholds, Scale
from bovid_match.scoring.fitting import Trial, fit_thresholds, fit_weights
from bovid_match.scoring.fusion import CONTEXTS
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.retrieval import Wanted

MIN_ANIMALS = 10
MIN_ANIMALS_TO_REFIT = 2  # a gallery may have shrunk, and so few can only tighten a threshold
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
class Fit:
    calibration: Calibration
    animals: int
    queries: int
    other_day_queries: int
    trusted: bool

    def report(self, path: Path) -> CalibrationReport:
        return CalibrationReport(
            str(path), self.animals, self.queries, self.other_day_queries, self.trusted
        )


@dataclass(frozen=True)
class _Query:
    animal: int
    rows: list[int]
    hidden: list[int]  # the enrolled photos that it must not meet: itself, and its day's
    other_day: bool


def calibrate(
    root: Path, enrolled: Enrolled, matcher: Matcher, progress: Progress, fewest: int = MIN_ANIMALS
) -> Fit:
    """The `matcher` must have the bundled calibration, if any, and not the gallery's."""
    models = [e.embedding for e in matcher.describer.extractors if isinstance(e, Compact)]
    seen = {mark for model in models for mark in model.trained_on}
    animals = [
        number
        for number, rows in enumerate(enrolled.rows)
        if len(rows) >= _PHOTOS_NEEDED and fingerprint(enrolled.animals[number]) not in seen
    ]
    if len(animals) < fewest:
        raise GalleryError(
            f"too few photos to calibrate: it takes {fewest} animals with {_PHOTOS_NEEDED} photos "
            f"each{', that the model did not train on' if seen else ''}, and there are {len(animals)}"
        )
    chosen = np.random.default_rng(0).permutation(animals)[:MAX_QUERIES]
    queries = [
        query for a in chosen for query in _queries(root, enrolled, a)[: MAX_QUERIES // len(chosen)]
    ]

    def ask(query: _Query) -> Trial:
        views = matcher.views([root / enrolled.entries[row].photo for row in query.rows])
        own = matcher.method.search(views, enrolled.without(query.hidden), Wanted(query.animal))
        as_stranger = matcher.method.search(views, enrolled.without(enrolled.rows[query.animal]))
        assert own.claimed is not None
        return Trial(own.claimed, own.evidence, as_stranger.evidence, query.other_day)

    trials = list(progress(threads.each(ask, queries), len(queries), "Calibrating"))
    later = [trial for trial in trials if trial.other_day]
    trusted = len(later) >= MIN_OTHER_DAY_QUERIES
    bundled = matcher.calibration if matcher.is_calibrated else None
    used = later if trusted else trials
    scales = {context: _scale(context, used, trusted, bundled) for context in CONTEXTS}
    strangers = (
        bundled.strangers
        if bundled and not trusted
        else len({q.animal for q in queries if q.other_day or not trusted})
    )
    return Fit(Calibration(scales, strangers), len(chosen), len(queries), len(later), trusted)


def _queries(root: Path, enrolled: Enrolled, animal: int) -> list[_Query]:
    """One query for each day with two photos, if other days remain; otherwise just one query."""
    times = {row: taken_at(root / enrolled.entries[row].photo) for row in enrolled.rows[animal]}
    days = {row: time and time.date() for row, time in times.items()}
    undated = [row for row, day in days.items() if day is None]
    dates = sorted(set(filter(None, days.values())))
    groups = [[row for row, day in days.items() if day == date] for date in dates if len(dates) > 1]
    queries = [_Query(animal, rows[:2], rows + undated, True) for rows in groups if len(rows) >= 2]
    return queries or [_Query(animal, list(days)[:2], list(days)[:2], False)]


def _scale(context: str, trials: list[Trial], trusted: bool, bundled: Calibration | None) -> Scale:
    base = bundled.scales[context] if bundled else Scale({}, 0.0)
    # A model of the user's own has no weight yet. Beside other branches, a burst would inflate it.
    unweighted = any(branch.name not in base.weights for branch in trials[0].evidence.branches)
    if not bundled or (trusted and unweighted):
        base = fit_weights([trials], context)
    fitted = fit_thresholds(base, [trials], context)

    def merged(old: CoatThresholds, new: CoatThresholds, coat: str) -> CoatThresholds:
        measured = sum(trial.evidence.coat == coat for trial in trials) >= MIN_OTHER_DAY_QUERIES / 2
        return new if trusted and measured else CoatThresholds(old.tails + new.tails, old.ruled_out)

    identify, verify = (
        {coat: merged(old[coat], new[coat], coat) for coat in old}
        for old, new in ((base.identify, fitted.identify), (base.verify, fitted.verify))
    )
    return replace(base, identify=identify, verify=verify)
