"""Measure a method on a labelled folder: identification by the protocol, and pairs."""

import logging
import os
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.evaluation import measures
from bovid_match.evaluation.dataset import Dataset, read_dataset
from bovid_match.evaluation.measures import over_animals, share
from bovid_match.evaluation.pairs import cross_validated, draw_pairs
from bovid_match.evaluation.protocol import Outcome, Outcomes, identify_all
from bovid_match.features.thumbnail import BARE_THUMBNAILS
from bovid_match.matcher.matcher import Matcher
from bovid_match.matcher.result import Result
from bovid_match.options import Options
from bovid_match.progress import Progress, silent
from bovid_match.results.evaluation import Estimate, Evaluation
from bovid_match.search.copies import shared_detail

log = logging.getLogger(__name__)

_NEAR_IDENTICAL = 0.5  # correlation of fine detail; photos from different days stay near 0
_LONGEST_CMC = 50  # ranks
_MISTAKES = 12  # that are kept for a report


def evaluate(
    folder: str | os.PathLike[str],
    *,
    pairs_across: bool = False,
    progress: Progress = silent,
    **options: Any,
) -> Evaluation:
    """Measure a method on `folder`: gallery/ and queries/, or one subfolder for each animal.

    With `pairs_across`, each pair joins a gallery photo and a query photo. Nothing is written.
    """
    matcher, dataset = Matcher(Options(**options)), read_dataset(folder)
    enrolled = matcher.enrol(dataset.gallery_photos)
    outcomes = identify_all(matcher, enrolled, dataset.all_queries(), progress)
    closed = outcomes.closed
    if twins := sum(threads.each(partial(_has_twin, matcher), closed)):
        log.warning(
            "%d of %d queries have a near-identical frame in the gallery: expect worse on another day",
            twins,
            len(closed),
        )
    scores, same, pair_animals = _score_pairs(matcher, dataset, pairs_across, progress)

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
        "near_identical": twins,
    }
    return Evaluation(
        matcher.options.method_name,
        counts,
        outcomes.rates(matcher.options.false_match_rate) | _classification(truth, called, truth),
        _pair_measures(scores, same, pair_animals),
        [
            (k, float((ranks <= k).mean()))
            for k in range(1, min(len(enrolled.animals), _LONGEST_CMC) + 1)
        ],
        measures.trade_off(*outcomes.open_set_scores),
        measures.trade_off(scores[same], scores[~same]),
        _mistakes(matcher, outcomes),
    )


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


def _score_pairs(
    matcher: Matcher, dataset: Dataset, across: bool, progress: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair's log odds as a one-photo claim, whether it is true, and its first animal."""
    photos = [(animal, photo, False) for animal, photo in dataset.gallery_photos]
    photos += [
        (a, photo, True) for a, own in dataset.queries.items() for views in own for photo in views
    ]
    animals, paths, sides = zip(*photos, strict=True)
    pairs, same = draw_pairs(animals, sides if across else None)

    def score(pair: np.ndarray) -> float:
        enrolled = matcher.enrol([("", paths[pair.min()])])
        evidence = matcher.method.compare(matcher.views([paths[pair.max()]]), enrolled).evidence
        return float(matcher.decide(evidence, enrolled.animals, 0).log_odds[0])

    scores = np.array(list(progress(threads.each(score, pairs), len(pairs), "Scoring pairs")))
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
