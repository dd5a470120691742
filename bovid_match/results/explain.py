"""Put a search's findings into the fields of an answer."""

from collections.abc import Iterator

import numpy as np

from bovid_match import threads
from bovid_match.features.record import PhotoRecord
from bovid_match.photos import boxes
from bovid_match.photos.framing import View
from bovid_match.photos.quality import worst
from bovid_match.photos.tags import iso
from bovid_match.results.answers import Branches, Candidate, QueryView, Resent, ViewEvidence
from bovid_match.scoring import fusion
from bovid_match.scoring.calibration import Calibration, probability
from bovid_match.search.copies import originals
from bovid_match.search.evidence import Comparison


def query_view(view: View, used: bool, supports: bool | None) -> QueryView:
    record, note = PhotoRecord.of(view), view.advice
    if not note and not used:
        note = f"{view.name} is a copy of another view, so the two count as one"
    elif not note and len(view.boxes) > 1:
        note = (
            f"{view.name} shows {len(view.boxes)} heads, and the most prominent one was compared: "
            "`scan` names them all"
        )
    turned = 90 * view.framing.turn
    return QueryView(
        view.name,
        view.sha256,
        record.size,
        record.box,
        len(view.boxes),
        turned,
        used,
        worst(view.flaws),
        note,
        view.kind,
        supports,
        iso(view.taken),
        tuple(boxes.in_pixels(box, record.size) for box in view.boxes),
    )


def candidate(
    animal: int,
    log_odds: float,
    comparison: Comparison,
    calibration: Calibration,
) -> Candidate:
    enrolled = comparison.enrolled
    rows, evidence = (
        enrolled.rows[animal],
        comparison.evidence.of_animals(slice(animal, animal + 1)),
    )
    views = []
    for number, view in enumerate(comparison.views):
        alone = evidence.of_views([number])
        values = {
            branch.name: int(value) if branch.is_count else float(value)
            for branch, value in zip(alone.branches, alone.values.ravel(), strict=True)
            if not np.isnan(value)
        }
        [weight] = calibration.scale(alone).log_ratios(alone).tolist()
        photo = enrolled.entries[comparison.best_photo(rows, number)].photo
        views.append(ViewEvidence(view.name, photo, weight, Branches.of(values)))
    counted = evidence.of_animal(0)
    best = enrolled.entries[comparison.best_photo(rows)]
    weights, gains = calibration.scale(counted).weights, fusion.gains(counted)
    added = {name: weights[name] * float(gains[name][0]) for name in gains.keys() & weights.keys()}
    return Candidate(
        best.animal,
        probability(log_odds),
        best.photo,
        best.sha256,
        tuple(views),
        Branches.of(added),
    )


def resent(comparison: Comparison) -> Iterator[Resent]:
    """The search starts at once, and goes on in other threads until its findings are read."""
    numbers = range(len(comparison.views))
    found = threads.each(lambda view: originals(comparison, view), numbers)
    return (
        Resent(view.name, entry.animal, entry.photo)
        for view, entries in zip(comparison.views, found, strict=True)
        for entry in entries
    )
