"""Measure a method on labelled photos: identification by the protocol, and pairs."""

import logging
import os
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.evaluation import measures
from bovid_match.evaluation.dataset import Dataset, read_dataset
from bovid_match.evaluation.labels import Source
from bovid_match.evaluation.measures import over_animals, share
from bovid_match.evaluation.outside import Outside
from bovid_match.evaluation.pairs import cross_validated, draw_pairs
from bovid_match.evaluation.protocol import Outcome, Outcomes, ask_all, identify_all
from bovid_match.features.thumbnail import BARE_THUMBNAILS
from bovid_match.matcher.matcher import Matcher
from bovid_match.matcher.result import Result
from bovid_match.options import Options
from bovid_match.progress import Progress, silent
from bovid_match.results.evaluation import Asked, Estimate, Evaluation
from bovid_match.search.copies import shared_detail
from bovid_match.search.enrolled import Enrolled
from bovid_match.tables.roles import Columns
from bovid_match.tables.table import TableSource

log = logging.getLogger(__name__)

_Paired = tuple[np.ndarray, np.ndarray, np.ndarray]  # scores, whether one animal, the first animal
_Scorer = Callable[[Source, Sequence[Source]], list[float]]  # one photo, with each reference
_NEAR_IDENTICAL = 0.5  # correlation of fine detail; photos from different days stay near 0
_LONGEST_CMC = 50  # ranks
_MISTAKES = 12  # that are kept for a report


def evaluate(
    folder: TableSource,
    *,
    split: str | None = None,
    views: int | None = None,
    root: str | os.PathLike[str] | None = None,
    columns: Columns | None = None,
    sheet: str | None = None,
    scores: Any = None,
    pairs_across: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Evaluation:
    """Measure a method, or someone else's matrix of `scores`, on a labelled folder or table.

    With `pairs_across`, and under the split by day, each pair joins a gallery photo and a query
    photo. Nothing is written.
    """
    matcher = Matcher(Options(**options))
    dataset = read_dataset(folder, split, views, root, columns, sheet)
    across = pairs_across or dataset.split == "day"
    if scores is not None:
        outside = Outside(scores, dataset)
        outcomes = ask_all(outside.asker, outside.enrolled, dataset.all_queries(), progress)
        paired = _score_pairs(
            lambda asked, references: outside.between([asked], references)[0].tolist(),
            dataset,
            across or not outside.is_square,
            progress,
        )
        return _summary(
            "outside", dataset, outside.enrolled, outcomes, paired, matcher.options.false_match_rate
        )

    enrolled = matcher.enrol(dataset.gallery_photos)
    outcomes = identify_all(matcher, enrolled, dataset.all_queries(), progress)
    if twins := sum(threads.each(partial(_has_twin, matcher), outcomes.closed)):
        log.warning(
            "%d of %d queries have a near-identical frame in the gallery: expect worse on another day",
            twins,
            len(outcomes.closed),
        )
    paired = _score_pairs(_as_claims(matcher), dataset, across, progress)
    found = _summary(
        matcher.options.method_name,
        dataset,
        enrolled,
        outcomes,
        paired,
        matcher.options.false_match_rate,
    )
    return replace(
        found,
        counts=found.counts | {"near_identical": twins},
        mistakes=_mistakes(matcher, outcomes),
    )


def _summary(
    method: str,
    dataset: Dataset,
    enrolled: Enrolled,
    outcomes: Outcomes,
    paired: _Paired,
    rate: float,
) -> Evaluation:
    closed, (scores, same, pair_animals) = outcomes.closed, paired
    never_enrolled = [own for own in outcomes.strangers if own.gallery is enrolled]
    numbers = {animal: number for number, animal in enumerate([*enrolled.animals, None])}
    truth = np.array([numbers[own.query.animal] for own in closed])
    called = np.array([numbers[own.first] for own in closed])
    ranks = np.array([own.rank for own in closed])
    counts = {
        "animals": len(enrolled.animals),
        "gallery_photos": len(enrolled.entries),
        "queries": len(closed),
        "strangers": len(outcomes.strangers),
        "pairs": len(same),
    }
    return Evaluation(
        method,
        counts,
        outcomes.rates(rate) | _classification(truth, called, truth),
        _pair_measures(scores, same, pair_animals),
        [
            (k, float((ranks <= k).mean()))
            for k in range(1, min(len(enrolled.animals), _LONGEST_CMC) + 1)
        ],
        measures.trade_off(*outcomes.open_set_scores),
        measures.trade_off(scores[same], scores[~same]),
        dataset.split,
        [_asked(own) for own in (*closed, *never_enrolled)],
    )


def _asked(own: Outcome) -> Asked:
    score, own_score = (float(v) if np.isfinite(v) else None for v in (own.score, own.own_score))
    rank = int(own.rank) if np.isfinite(own.rank) else None
    photos = tuple(map(str, own.query.photos))
    return Asked(own.query.animal, photos, own.first, score, own_score, rank, own.verdict)


def _has_twin(matcher: Matcher, outcome: Outcome) -> bool:
    gallery = outcome.gallery
    return any(
        shared_detail(thumbnail, gallery.features(BARE_THUMBNAILS, row)) > _NEAR_IDENTICAL
        for thumbnail in map(BARE_THUMBNAILS.extract, matcher.views(outcome.query.photos))
        for row in gallery.rows[gallery.animals.index(outcome.query.animal)]
    )


def _mistakes(matcher: Matcher, outcomes: Outcomes) -> Sequence[Result]:
    """Strangers that were named, and then queries whose animal did not come first."""

    def again(outcome: Outcome) -> Result:
        title = f"Really {outcome.query.animal}{', not enrolled' * outcome.is_stranger}"
        return matcher.answer(title, matcher.views(outcome.query.photos), outcome.gallery)

    named = [own for own in outcomes.strangers if own.verdict == "match"]
    missed = [own for own in outcomes.closed if own.rank > 1]
    return list(threads.each(again, [*named, *missed][:_MISTAKES]))


def _classification(
    truth: np.ndarray, called: np.ndarray, animals: np.ndarray
) -> dict[str, Estimate]:
    def one(name: str, rows: np.ndarray) -> float:
        return measures.classification(truth[rows], called[rows])[name]

    return {
        name: over_animals(partial(one, name), animals)
        for name in ("precision", "recall", "f1", "mcc")
    }


def _as_claims(matcher: Matcher) -> _Scorer:
    """Each reference is enrolled alone, and only once for all its pairs."""

    @cache
    def alone(reference: Source) -> Enrolled:
        return matcher.enrol([("", reference)])

    def score(asked: Source, references: Sequence[Source]) -> list[float]:
        views = matcher.views([asked])
        found = (matcher.method.compare(views, alone(own)).evidence for own in references)
        return [float(matcher.decide(evidence, [""], 0).log_odds[0]) for evidence in found]

    return score


def _score_pairs(score: _Scorer, dataset: Dataset, across: bool, progress: Progress) -> _Paired:
    """The later photo of a pair is the one that is asked about."""
    photos = [(animal, photo, False) for animal, photo in dataset.gallery_photos]
    photos += [
        (a, photo, True) for a, own in dataset.queries.items() for views in own for photo in views
    ]
    animals, paths, sides = zip(*photos, strict=True)
    pairs, same = draw_pairs(animals, sides if across else None)
    asked, references, scores = pairs.max(axis=1), pairs.min(axis=1), np.empty(len(pairs))

    def fill(photo: int) -> None:
        own = asked == photo
        scores[own] = score(paths[photo], [paths[other] for other in references[own]])

    photos_asked = np.unique(asked).tolist()
    list(progress(threads.each(fill, photos_asked), len(photos_asked), "Scoring pairs"))
    return scores, same, np.array(animals)[pairs[:, 0]]


def _pair_measures(
    scores: np.ndarray, same: np.ndarray, animals: np.ndarray
) -> dict[str, Estimate]:
    called = cross_validated(scores, same)
    return {
        "accuracy": share(called == same, animals),
        **_classification(same, called, animals),
        "auc": over_animals(
            lambda rows: measures.area_under_roc(scores[rows], same[rows]), animals
        ),
    }
