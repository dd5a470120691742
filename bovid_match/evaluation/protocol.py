"""The one protocol behind `evaluate`, the benchmarks and the accuracy tests."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import NamedTuple

import numpy as np

from bovid_match import threads
from bovid_match.evaluation import measures
from bovid_match.evaluation.measures import over_animals, share
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos.decode import PhotoSource
from bovid_match.photos.framing import View
from bovid_match.progress import Progress, silent
from bovid_match.results.evaluation import Estimate
from bovid_match.scoring.verdict import Verdict
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.retrieval import Wanted

FOLDS = 3
FALSE_CLAIMS = 5  # other animals that each query claims to be


class Query(NamedTuple):
    animal: str
    photos: Sequence[PhotoSource]


@dataclass(frozen=True)
class Outcome:
    """One query against one gallery. `score` is the log odds of the animal that came `first`.

    `rank` and `own_score` are those of the query's own animal, and infinite for a stranger.
    `shortlisted` says that this animal had a close match. Outside scores give no `verdict`.
    """

    query: Query
    gallery: Enrolled = field(repr=False)
    verdict: Verdict | None = "review"
    first: str | None = None
    score: float = -np.inf
    rank: float = np.inf
    shortlisted: bool = False
    own_score: float = -np.inf

    @property
    def is_stranger(self) -> bool:
        return self.query.animal not in self.gallery.animals


@dataclass(frozen=True)
class Outcomes:
    """`closed` are against the whole gallery; `known` and `strangers` with a third of it removed."""

    closed: Sequence[Outcome]
    known: Sequence[Outcome]
    strangers: Sequence[Outcome]

    @property
    def open_set_scores(self) -> tuple[np.ndarray, np.ndarray]:
        """Those of enrolled queries, -inf unless the right animal is first; and those of strangers."""
        true = [own.score if own.rank == 1 else -np.inf for own in self.known]
        return np.array(true), np.array([own.score for own in self.strangers])

    def rates(self, false_match_rate: float = 0.01) -> dict[str, Estimate]:
        groups = [*self.known], [*self.strangers]
        animals = np.array([own.query.animal for group in groups for own in group])
        scores = np.concatenate(self.open_set_scores)

        def identified(rows: np.ndarray) -> float:
            true, false = (
                scores[rows[rows < len(self.known)]],
                scores[rows[rows >= len(self.known)]],
            )
            return measures.passing(true, false, false_match_rate) if len(true) else 0.0

        def among(outcomes: Sequence[Outcome], hits: Sequence[bool]) -> Estimate:
            return share(np.array(hits), np.array([own.query.animal for own in outcomes]))

        closed, known, strangers = self.closed, self.known, self.strangers
        ranking = {
            "rank1": among(closed, [own.rank == 1 for own in closed]),
            "rank5": among(closed, [own.rank <= 5 for own in closed]),
            "dir": over_animals(identified, animals),
        }
        if closed[0].verdict is None:
            return ranking
        return ranking | {
            "found": among(known, [own.verdict == "match" and own.rank == 1 for own in known]),
            "misnamed": among(known, [own.verdict == "match" and own.rank > 1 for own in known]),
            "turned_away": among(known, [own.verdict == "unknown" for own in known]),
            "let_in": among(strangers, [own.verdict == "match" for own in strangers]),
            "called_unknown": among(strangers, [own.verdict == "unknown" for own in strangers]),
        }


def identify_all(
    matcher: Matcher, enrolled: Enrolled, queries: Sequence[Query], progress: Progress = silent
) -> Outcomes:
    def asker(query: Query) -> Callable[[Enrolled], Outcome]:
        return partial(
            identify, matcher, query=query, views=matcher.usable(matcher.views(query.photos))
        )

    return ask_all(asker, enrolled, queries, progress)


def ask_all(
    asker: Callable[[Query], Callable[[Enrolled], Outcome]],
    enrolled: Enrolled,
    queries: Sequence[Query],
    progress: Progress = silent,
) -> Outcomes:
    """Ask each query of the whole gallery, and with each third of the queries' animals removed.

    A query whose animal is not enrolled at all is a stranger once, in the whole gallery.
    """
    asked_for = {query.animal for query in queries}
    removable = [n for n, animal in enumerate(enrolled.animals) if animal in asked_for]
    thirds = [
        enrolled.without([row for n in removable[fold::FOLDS] for row in enrolled.rows[n]])
        for fold in range(min(FOLDS, len(removable)))
    ]

    def ask(query: Query) -> list[Outcome]:
        galleries = [enrolled, *thirds] if query.animal in enrolled.animals else [enrolled]
        return list(map(asker(query), galleries))

    asked = list(progress(threads.each(ask, queries), len(queries), "Identifying"))
    open_set = [own for whole, *rest in asked for own in rest or [whole]]
    return Outcomes(
        [whole for whole, *_ in asked if not whole.is_stranger],
        [own for own in open_set if not own.is_stranger],
        [own for own in open_set if own.is_stranger],
    )


def identify(
    matcher: Matcher, gallery: Enrolled, query: Query, views: Sequence[View] | None = None
) -> Outcome:
    """`views` are the query's usable ones, if they have been framed already."""
    views = matcher.usable(matcher.views(query.photos)) if views is None else views
    if not views:
        return Outcome(query, gallery)
    comparison, decision = matcher.search(views, gallery, Wanted(at_least=len(gallery.animals)))
    first, rank, shortlisted = decision.order[0], np.inf, False
    own_score = -np.inf
    if query.animal in gallery.animals:
        own = gallery.animals.index(query.animal)
        rank = 1 + decision.order.tolist().index(own)
        shortlisted, own_score = own in comparison.shortlist, decision.log_odds[own]
    score = decision.log_odds[first]
    return Outcome(
        query,
        gallery,
        decision.verdict,
        gallery.animals[first],
        score,
        rank,
        shortlisted,
        own_score,
    )


def verify_all(
    matcher: Matcher, enrolled: Enrolled, queries: Sequence[Query]
) -> dict[str, Estimate]:
    """Each query claims to be its own animal and the five before it, each of them enrolled alone."""
    count, everyone = len(enrolled.animals), range(len(enrolled.entries))
    alone = [enrolled.without([r for r in everyone if r not in rows]) for rows in enrolled.rows]
    queries = [query for query in queries if query.animal in enrolled.animals]

    def ask(query: Query) -> list[str]:
        views, own = matcher.views(query.photos), enrolled.animals.index(query.animal)
        galleries = [alone[(own - back) % count] for back in range(min(FALSE_CLAIMS + 1, count))]
        return [matcher.answer("", views, g, g.animals[0]).verdict for g in galleries]

    verdicts = np.array(list(threads.each(ask, queries)))
    animals = np.array([query.animal for query in queries])
    return {
        f"{claims}_{name}": share((given == verdict).mean(axis=1), animals)
        for claims, given in (("true", verdicts[:, :1]), ("false", verdicts[:, 1:]))
        for name, verdict in (("accepted", "match"), ("refused", "different"))
    }
