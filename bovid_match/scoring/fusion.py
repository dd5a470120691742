"""Reduce the evidence for each animal to a few terms, whose weighted sum is its log likelihood ratio."""

import numpy as np

from bovid_match.scoring.comparison import Evidence

RIVALS = 3  # the next best animals, which show how much agreement this herd gives away for free
_BEST_VIEW = 0.6  # the best view's share, beside the mean: a bad view spoils little
# What an animal that missed the shortlist is taken to have: about a poor stranger's values.
_UNSEEN = {"judge": -8.0, "inliers": 0.0}
_STRONG_ORB = 40  # inliers of 4,000 keypoints; few strangers have more


def context(evidence: Evidence) -> str:
    """Each of these four situations has weights and thresholds of its own."""
    herd = "herd" if len(evidence.photos) > RIVALS else "alone"
    return f"{herd}/{'views' if evidence.views > 1 else 'view'}"


def terms(evidence: Evidence) -> dict[str, np.ndarray]:
    """One value for each animal under each name. More is better for all, so weights are positive."""
    branches = {
        name: np.sort(np.where(np.isnan(v), _UNSEEN.get(name, 0), v), axis=0)
        for name, v in evidence.branches.items()
    }
    if branches.keys() == {"inliers"}:  # the cattle paper adds its views up
        own = {"inliers": np.log1p(branches["inliers"].mean(axis=0))}
    else:
        own = {
            name: _BEST_VIEW * v[-1] + (1 - _BEST_VIEW) * v.mean(axis=0)
            for name, v in branches.items()
        }
        if "inliers" in own:
            own["inliers"] = np.log(_STRONG_ORB + own["inliers"])
    found = dict(own)
    if len(evidence.photos) > RIVALS:
        found |= {f"{name} lead": values - _rivals(values) for name, values in own.items()}
    if branches.keys() != {"inliers"}:  # the best of many photos is better by chance alone
        found["few photos"] = -np.log(evidence.photos)
    return found


def _rivals(values: np.ndarray) -> np.ndarray:
    """For each animal, the mean of the best few among the others."""
    best = np.sort(values)[-RIVALS - 1 :]
    return np.asarray((best.sum() - np.maximum(values, best[0])) / RIVALS)
