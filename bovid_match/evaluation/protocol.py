"""Ask every query with its animal enrolled and without, judge pairs, and gather the measures."""

import logging
import os
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.evaluation import measures
from bovid_match.evaluation.dataset import Dataset, read_dataset
from bovid_match.evaluation.measures import Estimate, over_animals, share
from bovid_match.evaluation.pairs import cross_validated, draw_pairs
from bovid_match.features.dense import Thumbnail
from bovid_match.options import Options
from bovid_match.progress import Progress, silent
from bovid_match.scoring.comparison import Evidence
from bovid_match.scoring.copies import shared_detail
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.matcher import Matcher
from bovid_match.scoring.results import Result

log = logging.getLogger(__name__)

_NEAR_IDENTICAL = 0.5  # correlation of fine detail; photos from different days stay near 0
_LONGEST_CMC = 50  # ranks
_MISTAKES = 12  # that are kept for a report
Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Evaluation:
    """Shares run from 0 to 1. The curves are (rank, share) and (false rate, true rate) points."""

    method: str
    counts: dict[str, int]
    identification: dict[str, Estimate]
    pairs: dict[str, Estimate]
    cmc: Curve
    identification_rate: Curve
    roc: Curve
    mistakes: Sequence[Result] = field(default=(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, mistakes=()))
        del fields["mistakes"]
        return fields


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
    enrolled = matcher.enrol(
        (a, photo) for a, photos in dataset.gallery.items() for photo in photos
    )
    queries = [(animal, views) for animal, own in dataset.queries.items() for views in own]
    asked = threads.each(lambda query: _ask(matcher, enrolled, *query), queries)
    rows = np.array(list(progress(asked, len(queries), "Identifying")), _OUTCOME)
    if twins := int(rows["near_identical"].sum()):
        log.warning(
            "%d of %d queries have a near-identical frame in the gallery: expect worse on another day",
            twins,
            len(rows),
        )
    animals = np.array([animal for animal, _ in queries])
    scores, same, pair_animals = _judge_pairs(matcher, dataset, pairs_across, progress)

    known = rows[rows["truth"] >= 0]
    ranks = range(1, min(len(enrolled.animals), _LONGEST_CMC) + 1)
    counts = {
        "animals": len(enrolled.animals),
        "gallery_photos": len(enrolled.entries),
        "queries": len(known),
    }
    return Evaluation(
        matcher.options.method_name,
        counts | {"strangers": len(rows), "pairs": len(same), "near_identical": twins},
        _identification(rows, animals, matcher.options.false_match_rate),
        _pair_measures(scores, same, pair_animals),
        [(rank, float((known["rank"] <= rank).mean())) for rank in ranks],
        measures.trade_off(known["score"], rows["stranger_score"]),
        measures.trade_off(scores[same], scores[~same]),
        _mistakes(matcher, enrolled, queries, rows),
    )


# `truth` is -1 for an animal that is not enrolled, and `score` is -inf unless it came first.
_OUTCOME = [
    ("truth", int),
    ("first", int),
    ("rank", float),
    ("score", float),
    ("verdict", "U9"),
    ("stranger_score", float),
    ("stranger_verdict", "U9"),
    ("near_identical", bool),
]


def _ask(matcher: Matcher, enrolled: Enrolled, animal: str, paths: list[Path]) -> tuple[Any, ...]:
    truth = enrolled.animals.index(animal) if animal in enrolled.animals else -1
    views = matcher.usable(matcher.views(paths))
    if not views:
        return truth, len(enrolled.animals), np.inf, -np.inf, "review", -np.inf, "review", False
    weighing = matcher.weigh(views, enrolled)
    closed = matcher.conclude(weighing, enrolled)
    if truth < 0:
        return truth, 0, np.inf, -np.inf, "", closed.log_odds.max(), closed.verdict, False

    rest = enrolled.without(enrolled.rows[truth])
    if weighing.evidence.examined.all() and weighing.views == views and not weighing.shared:
        left = {n: np.delete(v, enrolled.rows[truth], 1) for n, v in weighing.comparison.items()}
        weighing = replace(weighing, comparison=left, evidence=Evidence.of(left, views, rest))
    else:  # another animal would have taken its place on the shortlist
        weighing = matcher.weigh(views, rest)
    stranger = matcher.conclude(weighing, rest)
    rank = 1 + closed.order.tolist().index(truth)
    near_identical = any(
        shared_detail(Thumbnail().extract(view), enrolled.features(Thumbnail(), row))
        > _NEAR_IDENTICAL
        for view in views
        for row in enrolled.rows[truth]
    )
    score = closed.log_odds[truth] if rank == 1 else -np.inf
    return (
        truth,
        closed.order[0],
        rank,
        score,
        closed.verdict,
        stranger.log_odds.max(),
        stranger.verdict,
        near_identical,
    )


def _mistakes(
    matcher: Matcher, enrolled: Enrolled, queries: list[tuple[str, list[Path]]], rows: np.ndarray
) -> list[Result]:
    """Strangers that were named, and then queries whose animal did not come first."""
    named = np.flatnonzero(rows["stranger_verdict"] == "match")
    missed = np.flatnonzero((rows["truth"] >= 0) & (rows["rank"] > 1))

    def again(number: int, as_stranger: bool) -> Result:
        (animal, paths), truth = queries[number], rows["truth"][number]
        against = enrolled.without(enrolled.rows[truth]) if as_stranger and truth >= 0 else enrolled
        return matcher.answer(
            f"Really {animal}{', not enrolled' * as_stranger}", matcher.views(paths), against
        )

    cases = [(n, True) for n in named.tolist()] + [(n, False) for n in missed.tolist()]
    return list(threads.each(lambda case: again(*case), cases[:_MISTAKES]))


def _identification(rows: np.ndarray, animals: np.ndarray, rate: float) -> dict[str, Estimate]:
    known, names = rows[rows["truth"] >= 0], animals[rows["truth"] >= 0]
    named, first = known["verdict"] == "match", known["rank"] == 1

    def identified(drawn: np.ndarray) -> float:
        true = rows["score"][drawn][rows["truth"][drawn] >= 0]
        return measures.passing(true, rows["stranger_score"][drawn], rate) if len(true) else 0.0

    return {
        "rank1": share(first, names),
        "rank5": share(known["rank"] <= 5, names),
        "dir": over_animals(identified, animals),
        "found": share(named & first, names),
        "misnamed": share(named & ~first, names),
        "turned_away": share(known["verdict"] == "unknown", names),
        "let_in": share(rows["stranger_verdict"] == "match", animals),
        "called_unknown": share(rows["stranger_verdict"] == "unknown", animals),
        **_classification(known["truth"], known["first"], names),
    }


def _classification(
    truth: np.ndarray, called: np.ndarray, animals: np.ndarray
) -> dict[str, Estimate]:
    def one(name: str, rows: np.ndarray) -> float:
        return measures.classification(truth[rows], called[rows])[name]

    return {
        name: over_animals(partial(one, name), animals)
        for name in ("precision", "recall", "f1", "mcc")
    }


def _judge_pairs(
    matcher: Matcher, dataset: Dataset, across: bool, progress: Progress
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each pair's log odds as a one-photo claim, whether it is true, and its first animal."""
    photos = [(animal, photo, False) for animal, own in dataset.gallery.items() for photo in own]
    photos += [
        (a, photo, True) for a, own in dataset.queries.items() for views in own for photo in views
    ]
    animals, paths, sides = zip(*photos, strict=True)
    pairs, same = draw_pairs(animals, sides if across else None)

    def judge(pair: np.ndarray) -> float:
        enrolled = matcher.enrol([("", paths[pair.min()])])
        evidence = matcher.compare(matcher.views([paths[pair.max()]]), enrolled).evidence
        return float(matcher.decide(evidence, enrolled.animals, 0).log_odds[0])

    scores = np.array(list(progress(threads.each(judge, pairs), len(pairs), "Judging pairs")))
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
