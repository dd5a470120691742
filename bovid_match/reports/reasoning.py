"""What speaks for and against the animal in question, in plain words."""

import math
from dataclasses import dataclass, field

from bovid_match.results.answers import Answer
from bovid_match.wording import basename, clock

_CLEAR = 4.0  # log ratio, about 50 to 1; few strangers reach it with one view


@dataclass(frozen=True)
class Reasoning:
    pro: list[str] = field(default_factory=list)
    contra: list[str] = field(default_factory=list)


def of(result: Answer) -> Reasoning:
    """About the claimed animal, or else the closest. A slight fit is never put down as speaking for it."""
    found = Reasoning()
    if result.shows_no_animal or not result.candidates:
        return found
    best, is_refused = result.candidates[0], result.verdict in ("different", "unknown")
    used = [view for view in result.views if view.used]
    for view, evidence in zip(used, best.views, strict=True):
        name = basename(view.photo)
        if view.supports is None:
            found.contra.append(f"{name} could not be compared: {best.animal} has no such photo.")
        elif evidence.weight >= _CLEAR:
            found.pro.append(
                f"{name} fits the photos of {best.animal} far better than other animals usually do."
            )
        elif result.verdict == "match" and view.supports:
            found.pro.append(f"{name} agrees with the other evidence.")
        elif evidence.weight > 0 and not is_refused:
            found.contra.append(
                f"{name} fits {best.animal} only as well as other animals sometimes do."
            )
        else:
            found.contra.append(f"{name} does not fit the photos of {best.animal}.")
    if result.rival:
        better = "better" if result.rival.score > best.score else "too"
        found.contra.append(f"Another enrolled animal, {result.rival.animal}, fits {better}.")
    found.contra.extend(
        f"Re-sent: {basename(own.view)} is a copy of {own.photo}, which was enrolled."
        for own in result.resent
    )
    found.contra.extend(
        f"Reused: {basename(own.view)} was sent for {basename(own.query)} on {clock(own.time)}."
        for own in result.reused
    )
    found.contra.extend(
        f"{basename(view.photo)} is dated before the enrolment's photos."
        for view in result.views
        if view.predates
    )
    return found


def log_odds(score: float) -> float:
    return math.log(max(score, 1e-300)) - math.log(max(1 - score, 1e-16))
