"""Weigh the evidence: scores for all animals, and a verdict on the best or the claimed one."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from bovid_match.photos.markings import plainness
from bovid_match.scoring import fusion, reasons
from bovid_match.scoring.calibration import Calibration, CoatThresholds, handicaps, probability
from bovid_match.scoring.reasons import Reason
from bovid_match.scoring.settings import SCORING
from bovid_match.search.evidence import Evidence

Verdict = Literal["match", "review", "unknown", "different"]


@dataclass(frozen=True, eq=False)
class Decision:
    """A verdict on the `subject`: the claimed animal, or else the first in `order`.

    The thresholds `match` and `unknown` are probabilities. `alone` is each animal's log odds if it
    had no rival, and `fits` whether that would name it. A match `is_clear` if a closer search
    would hardly overturn it. `supports` has a value for each view.
    """

    verdict: Verdict
    reason: Reason | None
    subject: int
    order: np.ndarray
    log_ratios: np.ndarray
    log_odds: np.ndarray
    match: float
    unknown: float
    alone: np.ndarray
    fits: np.ndarray
    is_clear: bool
    supports: tuple[bool | None, ...] = ()

    def doubted(self, reason: Reason) -> Decision:
        return replace(self, verdict="review", reason=reason)


def decide(
    evidence: Evidence,
    animals: list[str],
    calibration: Calibration,
    rate: float,
    claimed: int | None = None,
) -> Decision:
    claim, ratios = claimed is not None, calibration.log_ratios(evidence)
    handicap = handicaps(ratios, evidence.herd, claim)
    log_odds, order = ratios - handicap, np.argsort(-ratios, kind="stable")
    subject = int(order[0]) if claimed is None else claimed
    own = evidence.of_animal(subject)
    scale = calibration.scale(own)
    aim = calibration.aim(rate)
    verifying = match_level(scale.verify, own, aim)
    # However small the gallery, naming an animal takes the evidence that a claim to it would.
    naming = max(match_level(scale.identify, own, aim), verifying - np.log(evidence.herd))
    match = verifying if claim else naming
    ruled_out = (scale.verify if claim else scale.identify)[own.coat].ruled_out
    unknown = -np.inf if ruled_out is None else ruled_out

    rival = next((other for other in order[:2] if other != subject), None)
    alone = ratios - np.log(evidence.herd) - fusion.likeness(ratios, evidence.herd)
    rival_fits = rival is not None and alone[rival] > naming
    lead = np.inf if rival is None else ratios[subject] - ratios[rival]

    verdict: Verdict = "review"
    reason = None
    if rival_fits and ratios[subject] < 0:
        verdict, reason = "different", reasons.other_animal(animals[order[0]])
    elif ratios[subject] < unknown:
        verdict = "different" if claim else "unknown"
        reason = reasons.markings_differ(animals[subject]) if claim else reasons.NO_FIT
    elif ratios[subject] < 0:
        reason = reasons.weak(animals[subject]) if claim else reasons.NO_FIT_BUT_PLAIN
    elif rival is not None and lead < (SCORING.clear_lead if rival_fits else 0):
        reason = reasons.two_animals(animals[rival])
    elif log_odds[subject] >= match:
        verdict = "match"
    else:
        reason = reasons.weak(animals[subject])
    thresholds = probability(match), probability(unknown - handicap[subject])
    is_clear = log_odds[subject] >= match + SCORING.beyond_doubt and lead >= SCORING.clear_lead
    return Decision(
        verdict,
        reason,
        subject,
        order,
        ratios,
        log_odds,
        *thresholds,
        alone,
        alone > naming,
        bool(is_clear and not rival_fits),
    )


def match_level(by_coat: dict[str, CoatThresholds], evidence: Evidence, rate: float) -> float:
    """A coat that is only perhaps plain gets no more than part of the plain coats' leniency."""
    own, marked = by_coat[evidence.coat].match(rate), by_coat["marked"].match(rate)
    return max(own, marked + plainness(evidence.boldness) * (own - marked))
