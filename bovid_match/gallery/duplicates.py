"""Find one animal, or one photo, under two IDs: each animal's photos are a query for the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal

import numpy as np

from bovid_match.features.flaw import Flaw
from bovid_match.scoring import explain
from bovid_match.scoring.calibration import probability
from bovid_match.scoring.enrolled import Enrolled, Entry
from bovid_match.scoring.matcher import Matcher

_VIEWS = 3  # of each animal; all its photos are still met by the other animals' queries
_SUSPECTS = 3  # for each animal
_WORTH_A_LOOK = -3.0  # log odds, a score of 0.05; it lists about 3 false pairs for 100 animals


@dataclass(frozen=True)
class Duplicate:
    """`photos` are each animal's that fit best, and `same_photo` says that one is a copy of the other."""

    animals: tuple[str, str]
    score: float
    verdict: Literal["match", "review"]
    photos: tuple[str, str]
    sha256: tuple[str, str]
    same_photo: bool

    @classmethod
    def of(
        cls, a: Entry, b: Entry, score: float, sure: bool, same_photo: bool = False
    ) -> "Duplicate":
        verdict: Literal["match", "review"] = "match" if sure else "review"
        return cls(
            (a.animal, b.animal),
            score,
            verdict,
            (a.photo, b.photo),
            (a.digest, b.digest),
            same_photo,
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def suspects(
    matcher: Matcher, animal: str, ours: Enrolled, theirs: Enrolled | None = None
) -> list[Duplicate]:
    """The animals among `theirs`, or else among the rest of `ours`, that may be this one."""
    if animal not in ours.animals or (theirs is None and len(ours.animals) == 1):
        return []
    own = ours.rows[ours.animals.index(animal)]
    rows = [row for row in own if not Flaw.read(ours.features(Flaw(), row))][:_VIEWS]
    if not rows:
        return []
    others = theirs or ours.without(own)
    weighing = matcher.weigh([matcher.stored_view(ours, row) for row in rows], others)
    decision = matcher.decide(weighing.evidence, others.animals)
    leading = weighing.leading
    found = [
        Duplicate.of(ours.entries[row], entry, 1.0, True, same_photo=True)
        for view, row in enumerate(rows)
        for entry in explain.copied(weighing, view, others)
    ]
    for other in (n for n in decision.order[:_SUSPECTS] if decision.alone[n] > _WORTH_A_LOOK):
        fit = leading[:, others.rows[other]]
        view, photo = np.unravel_index(fit.argmax(), fit.shape)
        row = others.rows[other][photo]
        sure = decision.fits[other] and not Flaw.read(others.features(Flaw(), row))
        found.append(
            Duplicate.of(
                ours.entries[rows[view]],
                others.entries[row],
                probability(decision.alone[other]),
                sure,
            )
        )
    return found


def same_files(ours: Enrolled, theirs: Enrolled | None) -> Iterator[Duplicate]:
    """Each file is paired with its first two holders alone, as a placeholder may have thousands."""
    holders = defaultdict(list)
    for entry in (theirs or ours).entries:
        holders[entry.digest].append(entry)
    for entry in ours.entries:
        for other in holders[entry.digest][:2]:
            if theirs or entry.animal != other.animal:
                yield Duplicate.of(entry, other, 1.0, True, same_photo=True)


def ranked(found: Iterable[Duplicate], within: bool) -> list[Duplicate]:
    """Each pair once, best first. `within` one gallery, a pair's IDs are in order."""

    def ordered(pair: Duplicate) -> Duplicate:
        if within and pair.animals[0] > pair.animals[1]:
            return replace(
                pair, animals=pair.animals[::-1], photos=pair.photos[::-1], sha256=pair.sha256[::-1]
            )
        return pair

    best: dict[tuple[str, str], Duplicate] = {}
    for pair in sorted(
        map(ordered, found), key=lambda p: (-p.score, p.verdict, p.animals, p.sha256)
    ):
        best.setdefault(pair.animals, pair)
    return list(best.values())
