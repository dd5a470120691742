"""Find one animal, or one photo, under two IDs: each animal's photos are a query for the rest."""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from bovid_match.features.traits import TRAITS
from bovid_match.gallery.lineage import Since
from bovid_match.gallery.searched import Lead, Searched
from bovid_match.matcher.matcher import Matcher
from bovid_match.results.duplicate import Duplicate
from bovid_match.runtime import digest_of
from bovid_match.scoring.calibration import probability
from bovid_match.scoring.verdict import Decision
from bovid_match.search.copies import originals
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.evidence import Comparison
from bovid_match.search.methods import Method
from bovid_match.search.retrieval import cosines, retrieve
from bovid_match.search.settings import SCREEN

_VERSION = 1  # raise it when the code would give other leads for the same photos
_VIEWS = 3  # of each animal; all its photos are still met by the other animals' queries
_SCREENED_VIEWS = 2
_SUSPECTS = 3  # for each animal
_WORTH_A_LOOK = -3.0  # log odds, a score of 0.05; it lists about 3 false pairs for 100 animals
_GAIN = 3.0  # log odds that the whole search may add to those of the screening
_HERD_STEPS = 4  # sizes of herd for each doubling, so that one more animal seldom changes a score


@dataclass(frozen=True)
class Suspects:
    """The `pairs` that one search has found, and what to remember of it under its `key`."""

    key: str = ""
    leads: Sequence[Lead] = ()
    pairs: Sequence[Duplicate] = ()


def suspects(
    matcher: Matcher, animal: str, ours: Enrolled, theirs: Enrolled | None, searched: Searched
) -> Suspects:
    """The animals among `theirs`, or else among the rest of `ours`, that may be this one."""
    number = ours.number_of(animal)
    if number is None or (theirs is None and len(ours.animals) == 1):
        return Suspects()
    is_sound = ours.stack(TRAITS).is_sound
    rows = [row for row in ours.rows[number] if is_sound[row, 0]][:_VIEWS]
    if not rows:
        return Suspects()
    near, herd = _neighbours(matcher.method, ours, rows, theirs or ours, None if theirs else number)
    herd = math.ceil(2 ** (math.ceil(_HERD_STEPS * math.log2(herd)) / _HERD_STEPS))
    own = [ours.entries[row] for row in rows]
    contents = [entry.content for entry in (*own, *near.entries)]
    key = digest_of(_VERSION, matcher.key, SCREEN, contents, near.counts.tolist(), herd)
    if (leads := searched.get(key)) is None:
        leads = _leads(matcher, ours, rows, near, herd)
    pairs = [
        Duplicate.of(own[at.view], near.entries[at.row], at.score, at.sure, at.same_photo)
        for at in leads
    ]
    return Suspects(key, leads, pairs)


def _neighbours(
    method: Method, ours: Enrolled, rows: list[int], theirs: Enrolled, itself: int | None
) -> tuple[Enrolled, int]:
    """The only animals that are searched, and how many in all could be mistaken for this one."""
    if not method.retrieval:
        others = theirs if itself is None else theirs.without(theirs.rows[itself])
        return others, len(others.animals)
    likeness = cosines(
        ours.stack(method.retrieval).at(np.array(rows)), theirs.stack(method.retrieval)
    )
    near = retrieve(likeness, theirs, method.effort, leave_out=itself)
    return near.enrolled, near.herd


def _leads(
    matcher: Matcher, ours: Enrolled, rows: list[int], near: Enrolled, herd: int
) -> list[Lead]:
    """The index alone clears most animals. The photos of the others are read, and searched in full."""
    # Among few animals, even evidence that speaks against a pair would leave it those odds.
    least = max(_WORTH_A_LOOK, -math.log(herd))

    def decided(comparison: Comparison) -> Decision:
        return matcher.decide(replace(comparison.evidence, herd=herd), comparison.enrolled.animals)

    if matcher.method.has_short_cuts:
        views = [matcher.indexed_view(ours, row) for row in rows[:_SCREENED_VIEWS]]
        screened = replace(matcher.method, effort=SCREEN).compare(views, near)
        is_clear = decided(screened).alone.max() < least - _GAIN
        if is_clear and not any(originals(screened, view) for view in range(len(views))):
            return []
    comparison = matcher.method.search([matcher.stored_view(ours, row) for row in rows], near)
    decision, found = decided(comparison), comparison.enrolled
    leads = [
        Lead(view, near.entries.index(entry), 1.0, True, same_photo=True)
        for view in range(len(rows))
        for entry in originals(comparison, view)
    ]
    for other in (n for n in decision.order[:_SUSPECTS] if decision.alone[n] > least):
        fit = comparison.leading[:, found.rows[other]]
        view, photo = np.unravel_index(fit.argmax(), fit.shape)
        row = found.rows[other][photo]
        sure = bool(decision.fits[other]) and not found.record(row).flaws
        score = probability(decision.alone[other])
        leads.append(Lead(int(view), near.entries.index(found.entries[row]), score, sure))
    return leads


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
