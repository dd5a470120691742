"""Find what is wrong with a gallery's records."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from bovid_match.gallery import ids
from bovid_match.matcher.contradiction import contradiction
from bovid_match.matcher.matcher import Matcher
from bovid_match.options import MAX_VIEWS
from bovid_match.photos import quality
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.search.retrieval import Wanted

Fault = Literal["unreadable", "poor", "misfiled", "mixed", "similar ids"]
Advice = Literal["one photo", "one angle", "nothing recent"]


@dataclass(frozen=True)
class Finding:
    kind: Fault | Advice
    animals: tuple[str, ...]
    photo: str | None
    message: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def examine(matcher: Matcher, entry: Entry, enrolled: Enrolled) -> Finding | None:
    """Whether one enrolled photo is poor, or does not belong with its animal's others."""
    row = bisect_left(enrolled.entries, entry)
    if enrolled.entries[row : row + 1] != [entry]:  # removed since the check began
        return None
    if advice := quality.advice(entry.photo, enrolled.record(row).flaws):
        return Finding("poor", (entry.animal,), entry.photo, advice)
    rest = enrolled.without([row])
    if (own := rest.number_of(entry.animal)) is None:
        return None
    comparison = matcher.method.compare([matcher.stored_view(enrolled, row)], rest, Wanted(own))
    rest, claimed = comparison.enrolled, comparison.claimed
    decision = matcher.decide(comparison.evidence, rest.animals, claimed)
    best = int(np.argmax(decision.alone))
    if best != claimed and decision.fits[best] and not decision.fits[claimed]:
        other = rest.animals[best]
        return Finding(
            "misfiled", (entry.animal, other), entry.photo, f"{entry.photo} looks like {other}"
        )
    if decision.verdict == "different" and comparison.evidence.comparable[0, claimed]:
        message = f"{entry.photo} does not look like the other photos of {entry.animal}"
        return Finding("misfiled", (entry.animal,), entry.photo, message)
    return None


def mixed(matcher: Matcher, animal: str, enrolled: Enrolled) -> Finding | None:
    """Whether one ID holds two animals, each perhaps with several photos that agree."""
    if (number := enrolled.number_of(animal)) is None:  # removed since the check began
        return None
    sound = [row for row in enrolled.rows[number] if not enrolled.record(row).flaws][:MAX_VIEWS]
    views = {matcher.stored_view(enrolled, row): row for row in sound} if sound[1:] else {}
    if pair := contradiction(list(views)):
        first, second = (enrolled.entries[views[view]].photo for view in pair)
        return Finding(
            "mixed", (animal,), first, f"{first} and {second} show two different animals"
        )
    return None


def unread(animal: str) -> Finding:
    message = f"{animal} has no photo that can be read, so it cannot be recognised"
    return Finding("unreadable", (animal,), None, message)


def similar_ids(animals: Iterable[str]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for animal in animals:
        groups[ids.simplified(animal)].append(animal)
    for group in (group for group in groups.values() if len(group) > 1):
        names = " and ".join(f'"{animal}"' for animal in group)
        yield Finding(
            "similar ids", tuple(group), None, f"{names} differ only by case, spaces or zeros"
        )
