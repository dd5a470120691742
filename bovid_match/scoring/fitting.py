"""Fit a calibration to queries whose animals are known."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovid_match.scoring import fusion
from bovid_match.scoring.calibration import TAIL_SHARE, Scale, Tail, handicaps
from bovid_match.scoring.comparison import Evidence

TURNED_AWAY = 0.03  # the share of enrolled queries that the `unknown` threshold may lose
_RIDGE = 2e-3  # on standardised terms; keeps the weights finite where the classes do not overlap
_DRAWS = 6  # galleries drawn for each query
_SMALLEST_SPREAD = 0.5  # log odds; a thinner tail than this is luck


@dataclass(frozen=True)
class Trial:
    """A query of animal number `truth`, compared with a gallery."""

    truth: int
    evidence: Evidence


Trials = Sequence[Trial]


def fit_weights(herds: Sequence[Trials], context: str) -> Scale:
    """Logistic regression in which each herd, and within it each class, weighs the same."""
    from scipy.optimize import minimize

    rows, same, mass = [], [], []
    for trials in herds:
        cases = [case for trial in trials for case in _cases(trial, context)]
        tables = [fusion.terms(evidence) for evidence, _ in cases]
        names = sorted(tables[0])
        rows += [np.column_stack([table[name] for name in names]) for table in tables]
        own = np.concatenate([np.arange(len(e.photos)) == truth for e, truth in cases])
        same.append(own)
        mass.append(np.where(own, 1 / own.sum(), 1 / (~own).sum()) / (2 * len(herds)))
    values, sign, share = np.vstack(rows), 2.0 * np.concatenate(same) - 1, np.concatenate(mass)
    centre, spread = values.mean(axis=0), values.std(axis=0) + 1e-6
    design = np.column_stack([(values - centre) / spread, np.ones(len(values))]) * sign[:, None]

    def cost(weights: np.ndarray) -> tuple[float, np.ndarray]:
        margins, shrunk = design @ weights, np.append(weights[:-1], 0)
        slope = -(share * np.exp(-np.logaddexp(0, margins))) @ design
        return share @ np.logaddexp(
            0, -margins
        ) + _RIDGE * shrunk @ shrunk / 2, slope + _RIDGE * shrunk

    # No branch may end up ignored altogether: it would leave ties where the others are silent.
    bounds = [(0.0 if " " in name else 0.01, None) for name in names] + [(None, None)]
    *fitted, bias = minimize(cost, np.zeros(len(bounds)), jac=True, bounds=bounds).x
    weights = fitted / spread
    return Scale(dict(zip(names, weights.tolist(), strict=True)), float(bias - weights @ centre))


def fit_thresholds(scale: Scale, herds: Sequence[Trials], context: str) -> Scale:
    """Measure how strangers and enrolled animals score in each herd."""
    identify, verify, unknown = [], [], []
    for trials in herds:
        best, claims, own = [], [], []
        for evidence, truth in (case for trial in trials for case in _cases(trial, context)):
            ratios = scale.log_ratios(evidence)
            if truth is None:
                best.append(np.max(ratios - handicaps(ratios, claim=False)))
                claims += list((ratios - handicaps(ratios, claim=True))[evidence.examined])
            else:
                own.append(ratios[truth])
        identify.append(_tail(best))
        verify.append(_tail(claims))
        unknown.append(float(np.quantile(own, TURNED_AWAY)))
    return replace(
        scale, identify=tuple(identify), verify=tuple(verify), unknown=min(0.0, *unknown)
    )


def _tail(log_odds: Sequence[float]) -> Tail:
    start = float(np.quantile(log_odds, 1 - TAIL_SHARE))
    excess = np.mean([value - start for value in log_odds if value >= start])
    return Tail(start, max(float(excess), _SMALLEST_SPREAD))


def _cases(trial: Trial, context: str) -> Iterator[tuple[Evidence, int | None]]:
    """The trial as it would go in galleries of this context's sizes, with its animal and without."""
    size, views = context.split("/")
    others = np.delete(np.arange(len(trial.evidence.photos)), trial.truth)
    if size == "alone":  # in a tiny gallery no animal misses the shortlist
        others = others[trial.evidence.examined[others]]
    rng = np.random.default_rng(trial.truth)
    for draw in range(_DRAWS):
        if size == "herd":
            count = max(len(others) - draw * len(others) // (2 * _DRAWS), fusion.RIVALS + 1)
        else:
            count = 1 + draw % fusion.RIVALS
        chosen = rng.permutation(others)[:count]
        one = draw % trial.evidence.views
        seen = slice(None) if views == "views" else slice(one, one + 1)
        yield trial.evidence.only(chosen, seen), None
        yield trial.evidence.only(np.array([trial.truth, *chosen[1:]]), seen), 0
