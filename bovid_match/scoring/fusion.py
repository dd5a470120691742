"""Reduce each animal's evidence to a few terms, whose weighted sum is its log likelihood ratio."""

from dataclasses import replace

import numpy as np

from bovid_match.photos.markings import plainness
from bovid_match.scoring.comparison import Evidence

CONTEXTS = ("one view", "several views")  # each has weights and thresholds of its own

_BEST_VIEW = 0.5  # the best view's share, beside the mean: a bad view spoils little
# Below these levels a branch has merely failed to line the photos up, as happens to the right
# animal too. Its value then fades into a constant, and the other branches decide.
_DENSE_FLOOR = 0.15
_JUDGE_FLOOR = -2.5
_INLIER_FLOOR = 40  # of 4,000 keypoints
_STEEPNESS = 30  # the dense floor rounds off over 1/30
_PHOTO_EDGE = 0.5  # the best of n photos beats chance by n if they are independent; they half are
_RIVALS = 3
_CALIBRATION_HERD = 20  # animals; a larger gallery holds better rivals by chance alone
_RIVAL_LEVEL = -1.0  # log ratio; in the calibration herds, rivals are seldom above it


def context(evidence: Evidence) -> str:
    return CONTEXTS[evidence.views > 1]


def terms(evidence: Evidence) -> dict[str, np.ndarray]:
    """One value for each animal under each name. More is better for all."""
    if is_counting(evidence):  # the cattle paper adds its views up
        return {"inliers": np.sqrt(np.sort(evidence.branches["inliers"], axis=0).mean(axis=0))}
    found = {}
    for name, values in evidence.branches.items():
        views = np.sort(_floored(name, values), axis=0)  # sorted, so their order cannot matter
        found[name] = _BEST_VIEW * views[-1] + (1 - _BEST_VIEW) * views.mean(axis=0)
    # Two different blazes have more in common than two different plain faces.
    return found | {"plain coat": np.full(len(evidence.photos), plainness(evidence.boldness))}


def gains(evidence: Evidence) -> dict[str, np.ndarray]:
    """Each branch's term, less what it would be had the branch found nothing."""
    nothing = {
        name: np.full_like(values, np.nan if name == "judge" else 0)
        for name, values in evidence.branches.items()
    }
    found, floors = terms(evidence), terms(replace(evidence, branches=nothing))
    return {name: found[name] - floors[name] for name in nothing}


def is_counting(evidence: Evidence) -> bool:
    """Whether it comes from one of the paper's methods, which rank by their count alone."""
    return evidence.branches.keys() == {"inliers"}


def photo_edge(evidence: Evidence) -> np.ndarray:
    """The log ratio that each animal gains by chance alone, from having several photos."""
    return (0 if is_counting(evidence) else _PHOTO_EDGE) * np.log(evidence.photos)


def likeness(log_ratios: np.ndarray) -> float:
    """The log ratio that a herd of look-alikes gives away to every animal.

    At most one animal is the query's. If the next few fit it too, fitting means less here.
    """
    rivals = np.sort(log_ratios)[-_RIVALS - 1 : -1]
    usual = _RIVAL_LEVEL + np.log(max(len(log_ratios) / _CALIBRATION_HERD, 1))
    return max(float(rivals.mean() - usual), 0.0) if len(rivals) == _RIVALS else 0.0


def _floored(name: str, values: np.ndarray) -> np.ndarray:
    """An animal that missed the shortlist lies on the floor."""
    match name:
        case "dense":
            return np.logaddexp(0, (values - _DENSE_FLOOR) * _STEEPNESS) / _STEEPNESS
        case "judge":
            return np.logaddexp(_JUDGE_FLOOR, np.nan_to_num(values, nan=-np.inf))
        case "inliers":
            return np.log(_INLIER_FLOOR + np.nan_to_num(values))
    return values
