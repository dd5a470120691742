"""Find one animal, or one photo, under two IDs: each animal's photos are a query for the rest."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from bovid_match.gallery.lineage import Since
from bovid_match.matcher.matcher import Matcher
from bovid_match.results.duplicate import Duplicate
from bovid_match.scoring.calibration import probability
from bovid_match.search.copies import originals
from bovid_match.search.enrolled import Enrolled

_VIEWS = 3  # of each animal; all its photos are still met by the other animals' queries
_SUSPECTS = 3  # for each animal
_WORTH_A_LOOK = -3.0  # log odds, a score of 0.05; it lists about 3 false pairs for 100 animals


def suspects(
    matcher: Matcher, animal: str, ours: Enrolled, theirs: Enrolled | None = None
) -> list[Duplicate]:
    """The animals among `theirs`, or else among the rest of `ours`, that may be this one."""
    if animal not in ours.animals or (theirs is None and len(ours.animals) == 1):
        return []
    own = ours.rows[ours.animals.index(animal)]
    rows = [row for row in own if not ours.record(row).flaws][:_VIEWS]
    if not rows:
        return []
    others = theirs or ours.without(own)
    comparison = matcher.method.search([matcher.stored_view(ours, row) for row in rows], others)
    others = comparison.enrolled
    decision = matcher.decide(comparison.evidence, others.animals)
    leading = comparison.leading
    found = [
        Duplicate.of(ours.entries[row], entry, 1.0, True, same_photo=True)
        for view, row in enumerate(rows)
        for entry in originals(comparison, view)
    ]
    # Among few animals, even evidence that speaks against a pair would leave it those odds.
    least = max(_WORTH_A_LOOK, -np.log(len(others.animals)))
    for other in (n for n in decision.order[:_SUSPECTS] if decision.alone[n] > least):
        fit = leading[:, others.rows[other]]
        view, photo = np.unravel_index(fit.argmax(), fit.shape)
        row = others.rows[other][photo]
        sure = decision.fits[other] and not others.record(row).flaws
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
        holders[entry.content].append(entry)
    for entry in ours.entries:
        for other in holders[entry.content][:2]:
            if theirs or entry.animal != other.animal:
                yield Duplicate.of(entry, other, 1.0, True, same_photo=True)


def followed(pairs: Iterable[Duplicate], since: Since, enrolled: Enrolled) -> list[Duplicate]:
    """Under today's IDs, and without those that have been merged or removed."""
    present, found = set(enrolled.animals), []
    for pair in pairs:
        first, second = map(since.animal, pair.animals)
        if first in present and second in present and first != second:
            photos = since.path(pair.photos[0]), since.path(pair.photos[1])
            found.append(replace(pair, animals=(str(first), str(second)), photos=photos))
    return ranked(found, within=True)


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
