"""Fit a calibration to queries whose animals are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovid_match.photos.markings import COATS
from bovid_match.scoring import fusion
from bovid_match.scoring.calibration import CoatThresholds, Scale, Tail, handicaps
from bovid_match.scoring.settings import SCORING
from bovid_match.search.evidence import Evidence


@dataclass(frozen=True)
class Trial:
    """A query of animal number `truth`, compared with a gallery, perhaps from an `other_day`.

    `as_stranger` comes from a search without that animal. Dropping it afterwards would not do: a
    search that has found the right animal looks less hard at the others.
    """

    truth: int
    evidence: Evidence
    as_stranger: Evidence
    other_day: bool

    @classmethod
    def exhaustive(cls, truth: int, evidence: Evidence, other_day: bool) -> Trial:
        """From one search, in which every animal had a close look."""
        others = np.arange(len(evidence.photos)) != truth
        return cls(
            truth, evidence, replace(evidence.of_animals(others), herd=evidence.herd - 1), other_day
        )

    def versions(self, context: str) -> Iterator[Trial]:
        """With all its views, or with each alone."""
        if context == fusion.SEVERAL_VIEWS:
            yield self
            return
        for view in range(self.evidence.views):
            yield replace(
                self,
                evidence=self.evidence.of_views([view]),
                as_stranger=self.as_stranger.of_views([view]),
            )


Trials = Sequence[Trial]


def fit_weights(herds: Sequence[Trials], context: str) -> Scale:
    """Maximise the probability of the right answer, with each query's animal enrolled and without.

    That is a softmax over the animals' log ratios less log n, beside a 0 for "a stranger", with a
    ridge penalty. Unlike a fit to pairs, it attends to the look-alikes. Each herd weighs the same.
    """
    from scipy.optimize import minimize

    cases = [
        (evidence, truth, 1 / len(trials))
        for trials in herds
        for trial in (version for whole in trials for version in whole.versions(context))
        for evidence, truth in ((trial.evidence, trial.truth), (trial.as_stranger, -1))
    ]
    tables = [fusion.terms(evidence) for evidence, _, _ in cases]
    names = sorted(tables[0])
    values = np.vstack([np.column_stack([table[name] for name in names]) for table in tables])
    priors = np.concatenate([-np.log(e.herd) - fusion.photo_edge(e) for e, _, _ in cases])
    right = np.concatenate([np.arange(len(e.photos)) == truth for e, truth, _ in cases])
    sizes = [len(evidence.photos) for evidence, _, _ in cases]
    starts, mass = np.cumsum([0, *sizes[:-1]]), np.array([case[2] for case in cases])
    mass /= mass.sum()
    row_mass, centre, spread = mass.repeat(sizes), values.mean(axis=0), values.std(axis=0)
    spread[spread == 0] = np.inf  # a term that never varies gets no weight
    design = np.column_stack([(values - centre) / spread, np.ones(len(values))])

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        odds, shrunk = design @ weights + priors, np.append(weights[:-1], 0)
        totals = np.logaddexp(0, np.logaddexp.reduceat(odds, starts))
        slope = (row_mass * (np.exp(odds - totals.repeat(sizes)) - right)) @ design
        surprise = mass @ totals - (row_mass * right) @ odds
        return surprise + SCORING.ridge * shrunk @ shrunk / 2, slope + SCORING.ridge * shrunk

    bounds = [(SCORING.smallest_weight, None)] * len(names) + [(None, None)]
    *fitted, bias = minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    weights = fitted / spread
    return Scale(dict(zip(names, weights.tolist(), strict=True)), float(bias - weights @ centre))


def fit_thresholds(scale: Scale, herds: Sequence[Trials], context: str) -> Scale:
    """A coat with too few queries takes the tails of all coats together."""
    versions = [
        [version for whole in trials for version in whole.versions(context)] for trials in herds
    ]
    identify, verify = {}, {}
    for coat in COATS:
        alike = [[trial for trial in trials if trial.evidence.coat == coat] for trials in versions]
        measured = [
            trials for trials in alike if len(trials) >= SCORING.fewest_for_tail
        ] or versions
        best, claims = zip(*(_impostor_tails(scale, trials) for trials in measured), strict=True)
        own = [
            scale.log_ratios(t.evidence)[t.truth] for trials in alike for t in trials if t.other_day
        ]
        # Evidence in an animal's favour never rules it out.
        lowest = [
            min(float(np.quantile(own, share)), 0.0)
            if len(own) >= SCORING.fewest_other_day
            else None
            for share in (SCORING.turned_away, SCORING.refused)
        ]
        identify[coat], verify[coat] = (
            CoatThresholds(best, lowest[0]),
            CoatThresholds(claims, lowest[1]),
        )
    return replace(scale, identify=identify, verify=verify)


def _impostor_tails(scale: Scale, trials: Trials) -> tuple[Tail, Tail]:
    """Of a stranger's best score in the gallery, and of its claim to each animal enrolled alone."""
    best, claims = [], []
    for stranger in (trial.as_stranger for trial in trials):
        ratios = scale.log_ratios(stranger)
        best.append(np.max(ratios - handicaps(ratios, stranger.herd, claim=False)))
        claims += list(scale.log_ratios(stranger.each_alone())[stranger.examined])
    return _tail(best), _tail(claims)


def _tail(log_odds: Sequence[float]) -> Tail:
    """The most likely spread of an exponential tail is the mean excess over its start.

    In a small herd that is one or two impostors' luck, so k imagined ones with an excess of 1 are
    added: (sum of the n excesses + k) / (n + k).
    """
    start = float(np.quantile(log_odds, 1 - SCORING.tail_share))
    excesses = [value - start for value in log_odds if value >= start]
    spread = np.mean([*excesses, *[1] * SCORING.prior_impostors])
    return Tail(start, max(float(spread), SCORING.smallest_spread))
