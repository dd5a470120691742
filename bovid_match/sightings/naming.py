"""Give each head in a still, and each track in a clip, one verdict.

Each is one ordinary query. Asking frame after frame and keeping the best answer would give a
stranger as many chances to be named.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, pairwise
from pathlib import Path

from bovid_match import threads
from bovid_match.matcher.contradiction import contradiction
from bovid_match.matcher.result import Result
from bovid_match.photos.clips import Clip, is_clip
from bovid_match.photos.framing import Framer, View
from bovid_match.photos.tags import iso
from bovid_match.progress import Progress
from bovid_match.results.sighting import Crop, Sighting
from bovid_match.scoring import reasons
from bovid_match.sightings.settings import SIGHTINGS
from bovid_match.sightings.shots import Shot
from bovid_match.sightings.tracks import Spotted, Stretch, Track
from bovid_match.sightings.watching import Moment, follow, shots_in

_FRAMES_AHEAD = 24


@dataclass(frozen=True)
class Namer:
    """`ask` identifies views of one animal, as one of so many tries that share the error rate."""

    framer: Framer
    ask: Callable[[Sequence[View], int], Result]

    def in_file(self, path: Path, progress: Progress) -> Iterable[Sighting]:
        if is_clip(path):
            clip = Clip.open(str(path), str(path))
            # Following and naming each leave a core idle at times, so they run side by side.
            moments = threads.ahead(follow(self.framer, clip, progress), _FRAMES_AHEAD)
            return self._in_clip(clip, moments)
        return self._in_still(path)

    def _in_still(self, path: Path) -> list[Sighting]:
        def named(shot: Shot) -> Sighting:
            return replace(
                _sighting(str(path), [shot], self.ask([shot.view(self.framer)], 1)),
                time=iso(shot.taken),
            )

        found = list(threads.each(named, shots_in(self.framer, path)))
        return _with_distinct_names(found, found)

    def _in_clip(self, clip: Clip, moments: Iterable[Moment]) -> Iterator[Sighting]:
        """A name waits for the tracks that shared its frames or came soon after. They may get it too."""
        waiting: list[Sighting] = []
        given: dict[str, Sighting] = {}
        for moment in moments:
            for track in moment.ended:
                waiting += self._of_track(clip, track)
            if moment.ended:
                waiting = _joined(_with_distinct_names(waiting, [*waiting, *given.values()]))
            due = max(
                moment.going_since - SIGHTINGS.lost_after, moment.seconds - SIGHTINGS.longest_wait
            )
            ready = [own for own in waiting if own.animal is None or _span(own)[1] < due]
            waiting = [own for own in waiting if not any(own is other for other in ready)]
            for own in sorted(ready, key=_span):
                if own.animal is not None:
                    given[own.animal] = replace(own, crops=(), candidates=())
                yield own

    def _of_track(self, clip: Clip, track: Track) -> list[Sighting]:
        """One sighting, unless its stretches turn out to show several animals."""
        stretches, telling = track.stretches, track.telling
        each = SIGHTINGS.views if len(telling) == 1 else 1
        chosen = [spotted for own in telling for spotted in own.best(each)]
        views = self._views(chosen)
        result = self.ask(views, 1)
        if len(telling) > 1 and (_splits_the_vote(result) or _are_two(result, telling, views)):
            return self._apart(clip, telling)
        return [_pass(clip, stretches[0].start, stretches[-1].end, chosen, result)]

    def _apart(self, clip: Clip, stretches: Sequence[Stretch]) -> list[Sighting]:
        """A nameless stretch stays with the one beside it if they look alike: the head only turned."""
        parts: list[Sighting] = []
        for number, stretch in enumerate(stretches):
            chosen = stretch.best(SIGHTINGS.views)
            result = self.ask(self._views(chosen), len(stretches))
            part = _pass(clip, stretch.start, stretch.end, chosen, result)
            if (
                parts
                and not (part.animal and parts[-1].animal)
                and stretch.resembles(stretches[number - 1])
            ):
                last = parts.pop()
                part = replace(
                    part if part.animal else last, start=last.start, time=last.time, end=part.end
                )
            parts.append(part)
        return parts

    def _views(self, chosen: Sequence[Spotted]) -> list[View]:
        return list(threads.each(lambda own: own.shot.view(self.framer), chosen))


def _splits_the_vote(result: Result) -> bool:
    """Whether one view shows an enrolled animal, and another does not."""
    weights = [own.weight for best in result.candidates[:1] for own in best.views] or [0]
    return result.reason_code == "mixed_views" or (
        min(weights) < SIGHTINGS.speaks_against and max(weights) > SIGHTINGS.speaks_for
    )


def _are_two(result: Result, stretches: Sequence[Stretch], views: Sequence[View]) -> bool:
    """For strangers, of whom the gallery can tell nothing."""
    if result.verdict == "match" or all(a.resembles(b) for a, b in pairwise(stretches)):
        return False
    return contradiction([view for view in views if not view.flaws]) is not None


def _sighting(source: str, shots: Sequence[Shot], result: Result) -> Sighting:
    """Its crops are those that can be enrolled together, or else the best one."""
    fitting = [
        shot
        for shot, view in zip(shots, result.views, strict=True)
        if view.used and (view.supports or result.verdict != "match")
    ]
    crops = [Crop(shot.name, shot.file(), shot.mark) for shot in fitting or shots[:1]]
    return Sighting(
        source=source,
        start=None,
        end=None,
        time=None,
        box=shots[0].box,
        at=None,
        verdict=result.verdict,
        animal=result.animal,
        candidates=result.candidates,
        reason=result.reason,
        reason_code=result.reason_code,
        crops=crops,
    )


def _pass(
    clip: Clip, start: float, end: float, chosen: Sequence[Spotted], result: Result
) -> Sighting:
    return replace(
        _sighting(clip.name, [own.shot for own in chosen], result),
        start=start,
        end=end,
        time=iso(clip.time_at(start)),
        at=chosen[0].seconds,
    )


def _joined(parts: Sequence[Sighting]) -> list[Sighting]:
    """Tracks that got the same name, one soon after the other, are one pass."""
    joined: list[Sighting] = []
    latest: dict[str | None, int] = {}
    for part in sorted(parts, key=_span):
        place = None if part.animal is None else latest.get(part.animal)
        if place is not None and _span(part)[0] - _span(joined[place])[1] <= SIGHTINGS.lost_after:
            joined[place] = replace(joined[place], end=part.end)
        else:
            latest[part.animal] = len(joined)
            joined.append(part)
    return joined


def _with_distinct_names(found: Sequence[Sighting], among: Sequence[Sighting]) -> list[Sighting]:
    """Of two heads with one name at one time, one is misnamed, and nothing says which."""
    named = [own for own in among if own.animal is not None]
    clashing = {
        id(own)
        for one, other in combinations(named, 2)
        if one.animal == other.animal
        and max(_span(one)[0], _span(other)[0]) <= min(_span(one)[1], _span(other)[1])
        for own in (one, other)
    }

    def doubted(own: Sighting) -> Sighting:
        reason = reasons.same_name(str(own.animal))
        return replace(
            own, verdict="review", animal=None, reason=reason.text, reason_code=reason.code
        )

    return [doubted(own) if id(own) in clashing else own for own in found]


def _span(sighting: Sighting) -> tuple[float, float]:
    return sighting.start or 0, sighting.end or 0
