"""Reduce each animal's evidence to a few terms, whose weighted sum is its log likelihood ratio."""

from dataclasses import replace

import numpy as np

from bovid_match.photos.markings import plainness
from bovid_match.scoring.settings import SCORING
from bovid_match.search.branch import Branch
from bovid_match.search.evidence import Evidence

ONE_VIEW, SEVERAL_VIEWS = CONTEXTS = ("one view", "several views")  # each is calibrated apart


def context(evidence: Evidence) -> str:
    return SEVERAL_VIEWS if evidence.views > 1 else ONE_VIEW


def terms(evidence: Evidence) -> dict[str, np.ndarray]:
    """One value for each animal under each name. More is better for all."""
    found = {
        branch.name: _over_views(branch, values)
        for branch, values in zip(evidence.branches, evidence.values, strict=True)
    }
    if _ranks_alone(evidence):
        return found
    # Two different blazes have more in common than two different plain faces.
    return found | {"plain coat": np.full(len(evidence.photos), plainness(evidence.boldness))}


def gains(evidence: Evidence) -> dict[str, np.ndarray]:
    """Each branch's term, less what it would be had the branch found nothing."""
    nothing = [np.full(evidence.values.shape[1:], branch.nothing) for branch in evidence.branches]
    found, floors = terms(evidence), terms(replace(evidence, values=np.array(nothing)))
    return {branch.name: found[branch.name] - floors[branch.name] for branch in evidence.branches}


def photo_edge(evidence: Evidence) -> np.ndarray:
    """The log ratio that an animal gains by chance from the best of its n photos: edge x log n."""
    return (0 if _ranks_alone(evidence) else SCORING.photo_edge) * np.log(evidence.photos)


def likeness(log_ratios: np.ndarray, herd: int) -> float:
    """The log ratio that a herd of look-alikes gives away to every animal.

    At most one of the n animals is the query's, so if the next few fit too, fitting means less:
    max(0, mean of the rivals' log ratios - rival_level - log max(1, n / calibration_herd)).
    """
    rivals = np.sort(log_ratios)[-SCORING.rivals - 1 : -1]
    usual = SCORING.rival_level + np.log(max(herd / SCORING.calibration_herd, 1))
    return max(float(rivals.mean() - usual), 0.0) if len(rivals) == SCORING.rivals else 0.0


def _over_views(branch: Branch, values: np.ndarray) -> np.ndarray:
    """best_view x the best view's term + (1 - best_view) x their mean.

    The views are sorted first, so that their order cannot change a rounding.
    """
    if branch.ranks_alone:
        return branch.term(np.sort(values, axis=0).mean(axis=0))
    views = np.sort(branch.term(values), axis=0)
    return SCORING.best_view * views[-1] + (1 - SCORING.best_view) * views.mean(axis=0)


def _ranks_alone(evidence: Evidence) -> bool:
    return evidence.branches[0].ranks_alone
