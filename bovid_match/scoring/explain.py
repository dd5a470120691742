"""The evidence behind an answer: each candidate's branches and views, and re-sent photos."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.features.base import extracted
from bovid_match.features.dense import Thumbnail
from bovid_match.photos.framing import View
from bovid_match.scoring import fusion
from bovid_match.scoring.calibration import Calibration, probability
from bovid_match.scoring.comparison import Weighing
from bovid_match.scoring.copies import is_copy
from bovid_match.scoring.enrolled import Enrolled, Entry
from bovid_match.scoring.results import Branches, Candidate, Resent, ViewEvidence

_CLAIMED_SUSPECTS = 16  # photos of a claimed animal that are searched for a copy, best first


def candidate(
    number: int, log_odds: float, weighing: Weighing, enrolled: Enrolled, calibration: Calibration
) -> Candidate:
    rows, evidence = enrolled.rows[number], weighing.evidence.only(slice(number, number + 1))
    leading = weighing.leading[:, rows.start : rows.stop]
    views = []
    for view, photo in enumerate(weighing.views):
        alone = evidence.only(slice(None), slice(view, view + 1))
        found: dict[str, Any] = {
            name: int(value) if name == "inliers" else float(value)
            for name, [[value]] in alone.branches.items()
            if not np.isnan(value)
        }
        [weight] = calibration.scales[fusion.context(alone)].log_ratios(alone).tolist()
        views.append(
            ViewEvidence(
                photo.name, enrolled.entries[rows[leading[view].argmax()]].photo, weight, **found
            )
        )
    best = enrolled.entries[rows[leading.max(axis=0).argmax()]]
    weights, gains = calibration.scales[fusion.context(evidence)].weights, fusion.gains(evidence)
    branches = Branches(
        **{name: weights[name] * float(gain[0]) for name, gain in gains.items() if name in weights}
    )
    return Candidate(
        best.animal, probability(log_odds), best.photo, best.digest, tuple(views), branches
    )


def copied(
    weighing: Weighing, view: int, enrolled: Enrolled, claimed: int | None = None
) -> list[Entry]:
    """The enrolled photos that a view is a copy of.

    A copy matches its original better than nearly any other photo, so each branch's photos are
    tried best first, until one is no copy.
    """
    own, tried = weighing.views[view], {}
    thumbnail = extracted(Thumbnail(), own.before_hiding or own)

    def is_original(row: int) -> bool:
        if row not in tried:
            tried[row] = is_copy(thumbnail, enrolled.features(Thumbnail(), row))
        return tried[row]

    for values in weighing.comparison.values():
        left = np.nan_to_num(values[view], nan=-np.inf)
        while np.isfinite(left.max()) and is_original(row := int(left.argmax())):
            left[row] = -np.inf
    if claimed is not None:
        leading = weighing.leading[view]
        for row in sorted(enrolled.rows[claimed], key=lambda r: -leading[r])[:_CLAIMED_SUSPECTS]:
            is_original(row)
    return [enrolled.entries[row] for row in sorted(tried) if tried[row]]


def resent(weighing: Weighing, enrolled: Enrolled, claimed: int | None) -> tuple[Resent, ...]:
    views: Sequence[View] = weighing.views
    found = threads.each(lambda view: copied(weighing, view, enrolled, claimed), range(len(views)))
    return tuple(
        Resent(view.name, entry.animal, entry.photo)
        for view, entries in zip(views, found, strict=True)
        for entry in entries
    )
