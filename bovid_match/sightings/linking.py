"""Find the links between unlabelled photos, in rounds.

A photo's nearest neighbours are the frames of its own burst. So once those have been joined, a few
photos of each group ask again among the other groups alone, which finds the same animal's other days.
"""

from collections.abc import Mapping
from functools import partial

from bovid_match import threads
from bovid_match.matcher.matcher import Matcher
from bovid_match.progress import Progress
from bovid_match.scoring import fusion
from bovid_match.scoring.verdict import match_level
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.search.evidence import photo_by_photo
from bovid_match.search.settings import Effort
from bovid_match.sightings.joining import Groups, Link

EFFORT = Effort(photos=48, further=0, by_leading=4, by_others=1, close_photos=4, finalists=2)
_ROUNDS = 6
_ASKED = 4  # photos of each group, in a round
_RATE_SHARE = 0.5  # of a claim's false match rate; with all of it, two Holsteins were joined


def link(
    matcher: Matcher,
    enrolled: Enrolled,
    photos: Mapping[int, Entry],
    groups: Groups,
    progress: Progress,
) -> None:
    """Join the `groups`, whose members number these `photos` of `enrolled`."""
    numbers = {entry.photo: number for number, entry in photos.items()}
    asked: set[tuple[int, int]] = set()
    for round_ in range(_ROUNDS):
        if len(groups.members) < 2:
            return
        entries = (photos[n]._replace(animal=f"{group:09}") for n, group in groups.of.items())
        grouped = Enrolled(entries, enrolled.fetch, enrolled.source)
        rows = {numbers[entry.photo]: row for row, entry in enumerate(grouped.entries)}
        queries = []
        for own in groups.members.values():
            fresh = [n for n in own if n in rows and (len(own), n) not in asked]
            chosen = fresh[round_ % 2 :: -(-len(fresh) // _ASKED)] if fresh[_ASKED:] else fresh
            asked.update((len(own), n) for n in chosen)
            queries += [rows[n] for n in chosen]
        asking = threads.each(partial(_links_of, matcher, grouped, numbers), queries)
        found = list(progress(asking, len(queries), "Comparing"))
        if not groups.join(link for links in found for link in links):
            return


def _links_of(
    matcher: Matcher, enrolled: Enrolled, numbers: dict[str, int], row: int
) -> list[Link]:
    """Each photo counts as if it were enrolled alone, since the others may be the same animal."""
    asking = enrolled.entries[row]
    rest = enrolled.without(enrolled.rows[enrolled.animals.index(asking.animal)])
    comparison = matcher.method.herdless().compare([matcher.stored_view(enrolled, row)], rest)
    rest, evidence, calibration = comparison.enrolled, comparison.evidence, matcher.calibration
    rows = [
        r for n in sorted(comparison.shortlist) if evidence.comparable[0, n] for r in rest.rows[n]
    ]
    pairs = photo_by_photo(comparison, matcher.method.branches, rows)
    aim = calibration.aim(_RATE_SHARE * matcher.options.false_match_rate)
    level = match_level(calibration.scales[fusion.ONE_VIEW].verify, evidence, aim)
    margins = (calibration.log_ratios(pairs) - level).tolist() if rows else []
    return [
        Link(margin, numbers[asking.photo], numbers[rest.entries[other].photo])
        for other, margin in zip(rows, margins, strict=True)
        if margin > 0
    ]
