"""Measures as shares from 0 to 1: arrays in, numbers out."""

from collections.abc import Callable

import numpy as np

from bovid_match.results.evaluation import Estimate

_RESAMPLES = 500


def over_animals(measure: Callable[[np.ndarray], float], animals: np.ndarray) -> Estimate:
    """Bootstrap `measure(rows)` by whole animals, since one animal's queries go wrong together."""
    groups = [np.flatnonzero(animals == animal) for animal in np.unique(animals)]
    draws = np.random.default_rng(0).integers(len(groups), size=(_RESAMPLES, len(groups)))
    low, high = np.quantile(
        [measure(np.concatenate([groups[g] for g in draw])) for draw in draws], [0.025, 0.975]
    )
    return Estimate(float(measure(np.arange(len(animals)))), float(low), float(high))


def share(hits: np.ndarray, animals: np.ndarray) -> Estimate:
    return over_animals(lambda rows: hits[rows].mean(), animals)


def passing(true: np.ndarray, false: np.ndarray, rate: float) -> float:
    """The share of `true` scores above all but `rate` of the `false` ones."""
    allowed = int(rate * len(false) + 1e-9)
    return float(
        (true > (np.sort(false)[::-1][allowed] if allowed < len(false) else -np.inf)).mean()
    )


def trade_off(true: np.ndarray, false: np.ndarray) -> list[tuple[float, float]]:
    """(false rate, true rate) at each step of the threshold: a ROC curve, for pairs."""
    levels = np.append(np.sort(false)[::-1], -np.inf)
    above = len(true) - np.searchsorted(np.sort(true), levels, side="right")
    return [
        (allowed / len(false), count / len(true)) for allowed, count in enumerate(above.tolist())
    ]


def area_under_roc(scores: np.ndarray, same: np.ndarray) -> float:
    signs = np.sign(scores[same][:, None] - scores[~same])
    return float(signs.mean() + 1) / 2 if signs.size else 0.5


def classification(truth: np.ndarray, called: np.ndarray) -> dict[str, float]:
    """Precision, recall, F1 and MCC. For booleans, of the True class; else averaged over classes."""
    size = int(max(truth.max(), called.max(), 1)) + 1
    actual, claimed, right = (
        np.bincount(a, minlength=size).astype(float)
        for a in (truth, called, truth[truth == called])
    )
    classes = [1] if truth.dtype == bool else np.flatnonzero(actual)
    precision, recall = (
        float(np.mean((right / np.maximum(total, 1))[classes])) for total in (claimed, actual)
    )
    n = len(truth)
    spread = np.sqrt((n**2 - claimed @ claimed) * (n**2 - actual @ actual))
    return {
        "precision": precision,
        "recall": recall,
        "f1": 2 * precision * recall / (precision + recall) if precision + recall else 0.0,
        "mcc": float((right.sum() * n - actual @ claimed) / spread) if spread else 0.0,
    }
