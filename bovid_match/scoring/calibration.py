"""From fused terms to comparable scores and thresholds."""

import math
from dataclasses import dataclass, field

import numpy as np

from bovid_match.photos.markings import COATS
from bovid_match.scoring import fusion
from bovid_match.scoring.settings import SCORING
from bovid_match.search.evidence import Evidence


@dataclass(frozen=True)
class Tail:
    """The impostor tail: P(log odds > x) = tail_share x exp(-(x - `start`) / `spread`)."""

    start: float
    spread: float

    def threshold(self, rate: float) -> float:
        """The x at which that probability is `rate`."""
        return self.start + self.spread * math.log(SCORING.tail_share / rate)


@dataclass(frozen=True)
class CoatThresholds:
    """For one kind of coat. `tails` has one for each herd that was measured.

    `ruled_out` is the log ratio below which an animal is not the query's. It is None unless this
    coat was measured across days: plain hair that fails to match may only have changed.
    """

    tails: tuple[Tail, ...] = ()
    ruled_out: float | None = None

    def match(self, rate: float) -> float:
        """The log odds that keep every measured herd's impostors within `rate`."""
        return max(SCORING.least_match, self.passed_by(rate))

    def passed_by(self, rate: float) -> float:
        """The level that this share of impostors passes, in the hardest herd."""
        return max((tail.threshold(rate) for tail in self.tails), default=0.0)


def _unmeasured() -> dict[str, CoatThresholds]:
    return dict.fromkeys(COATS, CoatThresholds())


@dataclass(frozen=True)
class Scale:
    """The numbers for one of `fusion.CONTEXTS`. `identify` and `verify` are by coat."""

    weights: dict[str, float]
    bias: float
    identify: dict[str, CoatThresholds] = field(default_factory=_unmeasured)
    verify: dict[str, CoatThresholds] = field(default_factory=_unmeasured)

    def log_ratios(self, evidence: Evidence) -> np.ndarray:
        """For each animal, log P(evidence | it is that animal) - log P(evidence | a stranger).

        That is c x arcsinh((weights . terms + bias - photo edge) / c), with c the soft limit.
        """
        terms, limit = fusion.terms(evidence), SCORING.soft_limit
        raw = np.sum(
            [weight * terms[name] for name, weight in sorted(self.weights.items())], axis=0
        )
        return limit * np.arcsinh((raw + self.bias - fusion.photo_edge(evidence)) / limit)


@dataclass(frozen=True)
class Calibration:
    """`strangers` counts the different real animals behind the tails."""

    scales: dict[str, Scale]
    strangers: int

    def aim(self, rate: float) -> float:
        """The share of calibration impostors that may pass, for others to stay within `rate`."""
        is_few = self.strangers < SCORING.few_strangers
        return rate / (SCORING.few_safety if is_few else SCORING.safety)

    def scale(self, evidence: Evidence) -> Scale:
        return self.scales[fusion.context(evidence)]

    def log_ratios(self, evidence: Evidence) -> np.ndarray:
        """Each animal's, from the views that count for it."""
        if (counted := evidence.counted).all():
            return self.scale(evidence).log_ratios(evidence)
        ratios = np.empty(len(evidence.photos))
        patterns, numbers = np.unique(counted, axis=1, return_inverse=True)
        for number, views in enumerate(patterns.T):
            animals = numbers.ravel() == number
            own = evidence.of_views(views).of_animals(animals)
            ratios[animals] = self.scale(own).log_ratios(own)
        return ratios


def handicaps(log_ratios: np.ndarray, herd: int, claim: bool) -> np.ndarray:
    """What to take from each log ratio to give log odds against all the other explanations.

    With a `herd` of n and R the sum of the others' likelihood ratios, Bayes' rule gives log(n + R) for
    a query that is as likely a stranger as enrolled, and log(1 + R / (n - 1)) for a `claim` that
    is as likely true as false. `fusion.likeness` is added to both.
    """
    rising = np.sort(log_ratios)
    odds = np.exp(rising)
    # Summed from both ends, as a total less the best would round to 0. Equal ratios share one sum.
    sums = np.cumsum([0, *odds[:-1]]) + np.cumsum([0, *odds[:0:-1]])[::-1]
    rivals = sums[np.searchsorted(rising, log_ratios)]
    against = np.log1p(rivals / max(herd - 1, 1)) if claim else np.log(herd + rivals)
    return against + fusion.likeness(log_ratios, herd)


def probability(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds)))
