"""Weigh the evidence: scores for all animals, and a verdict on the best or the claimed one."""

from dataclasses import dataclass

import numpy as np

from bovid_match.scoring import fusion
from bovid_match.scoring.calibration import Calibration, handicaps, probability
from bovid_match.scoring.comparison import Evidence
from bovid_match.scoring.results import Verdict

_RETAKE = (
    "compare the photos yourself, or take sharp ones of the whole face from the enrolled angles"
)


@dataclass(frozen=True, eq=False)
class Decision:
    """`order` lists the animals best first. Scores and thresholds are probabilities."""

    verdict: Verdict
    reason: str | None
    order: np.ndarray
    log_odds: np.ndarray
    match: float
    unknown: float


def decide(
    evidence: Evidence,
    animals: list[str],
    calibration: Calibration,
    rate: float,
    claimed: int | None = None,
) -> Decision:
    scale, claim = calibration.scales[fusion.context(evidence)], claimed is not None
    ratios = scale.log_ratios(evidence)
    handicap = handicaps(ratios, claim)
    log_odds, order = ratios - handicap, np.argsort(-ratios, kind="stable")
    subject = order[0] if claimed is None else claimed
    match, unknown = scale.threshold(rate, claim), scale.unknown - handicap[subject]
    rival = next((other for other in order[:2] if other != subject), None)
    # A rival that would be named if the subject were not enrolled, and is not far behind it.
    contested = rival is not None and ratios[rival] > max(
        match + np.log(len(animals)), ratios[subject] - match - 1
    )

    verdict: Verdict = "review"
    reason = None
    if ratios[subject] < scale.unknown:
        verdict = "different" if claim else "unknown"
    elif log_odds[subject] >= match and not contested and subject == order[0]:
        verdict = "match"
    elif rival is not None and (contested or ratios[rival] > ratios[subject]):
        reason = f"the photos also resemble {animals[rival]}: {_RETAKE}"
    else:
        reason = f"the evidence for {animals[subject]} is too weak: {_RETAKE}"
    return Decision(verdict, reason, order, log_odds, probability(match), probability(unknown))
