"""Find what is wrong with a gallery's records: before an enrolment, and in `check`."""

from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from typing import Any, Literal

import numpy as np

from bovid_match.features.flaw import Flaw
from bovid_match.gallery import ids
from bovid_match.photos.framing import View
from bovid_match.photos.quality import ADVICE
from bovid_match.scoring import explain
from bovid_match.scoring.enrolled import Enrolled, Entry
from bovid_match.scoring.matcher import Matcher


@dataclass(frozen=True)
class Finding:
    kind: Literal["unreadable", "poor", "misfiled", "similar ids"]
    animals: tuple[str, ...]
    photo: str | None
    message: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def conflict(
    matcher: Matcher, views: Sequence[View], animal: str, enrolled: Enrolled
) -> str | None:
    """Why these sound views should not be filed under `animal`, together or any one of them."""
    claimed = enrolled.animals.index(animal) if animal in enrolled.animals else None
    weighing = matcher.weigh(views, enrolled, claimed)
    for number, view in enumerate(views):
        for entry in explain.copied(weighing, number, enrolled):
            if entry.animal != animal:
                return f"{view.name} is a copy of {entry.photo}, a photo of {entry.animal}"
    subsets = {"the photos show": slice(None)}
    subsets |= {f"{view.name} shows": slice(n, n + 1) for n, view in enumerate(views)}
    for subject, chosen in subsets.items():
        decision = matcher.decide(
            weighing.evidence.only(slice(None), chosen), enrolled.animals, claimed
        )
        if others := [n for n in decision.order[:2] if decision.fits[n] and n != claimed]:
            return f"{subject} {enrolled.animals[others[0]]}, which is enrolled already"
        if decision.verdict == "different":
            return f"{subject} another animal than the enrolled photos of {animal}"
    return None


def examine(matcher: Matcher, entry: Entry, enrolled: Enrolled) -> Finding | None:
    """Whether one enrolled photo is poor, or does not belong with its animal's others."""
    row = bisect_left(enrolled.entries, entry)
    if enrolled.entries[row : row + 1] != [entry]:  # removed since the check began
        return None
    if flaw := Flaw.read(enrolled.features(Flaw(), row)):
        return Finding("poor", (entry.animal,), entry.photo, f"{entry.photo} {ADVICE[flaw]}")
    rest = enrolled.without([row])
    if entry.animal not in rest.animals:
        return None
    claimed = rest.animals.index(entry.animal)
    weighing = matcher.compare([matcher.stored_view(enrolled, row)], rest, claimed)
    decision = matcher.decide(weighing.evidence, rest.animals, claimed)
    best = int(np.argmax(decision.alone))
    if best != claimed and decision.fits[best] and not decision.fits[claimed]:
        other = rest.animals[best]
        return Finding(
            "misfiled", (entry.animal, other), entry.photo, f"{entry.photo} looks like {other}"
        )
    if decision.verdict == "different":
        message = f"{entry.photo} does not look like the other photos of {entry.animal}"
        return Finding("misfiled", (entry.animal,), entry.photo, message)
    return None


def similar_ids(animals: Iterable[str]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for animal in animals:
        groups[ids.gist(animal)].append(animal)
    for group in (group for group in groups.values() if len(group) > 1):
        names = " and ".join(f'"{animal}"' for animal in group)
        yield Finding(
            "similar ids", tuple(group), None, f"{names} differ only by case, spaces or zeros"
        )
