"""Who was seen when. It keeps two pictures of an animal, and three numbers of a sighting."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime, timedelta

from bovid_match.photos.tags import on_one_clock
from bovid_match.reports import pages, pictures
from bovid_match.results.sighting import Sighting

_BINS = 120  # along a timeline


@dataclass(frozen=True)
class _Seen:
    """`clock` is in seconds since 1970, or None. `place` counts seconds through all files instead."""

    sighting: Sighting
    picture: str
    clock: float | None
    place: float

    @property
    def order(self) -> tuple[float, float]:
        return math.inf if self.clock is None else self.clock, self.place


@dataclass
class _Row:
    first: _Seen
    last: _Seen
    spans: list[tuple[float | None, float, float]] = field(default_factory=list)  # and its length


class RollCall:
    def __init__(self, animals: Iterable[str]) -> None:
        self._animals = sorted(animals)
        self._rows: dict[str, _Row] = {}
        self._others: dict[str, list[_Seen]] = {"unknown": [], "review": []}
        self._counts: Counter[str] = Counter()
        self._source, self._start, self._end = "", 0.0, 0.0

    def add(self, sighting: Sighting) -> None:
        """In the order of their files."""
        if sighting.source != self._source:
            self._source, self._start = sighting.source, self._end
        self._end = max(self._end, self._start + (sighting.end or 0) + 1)
        self._counts[sighting.verdict] += 1
        time = sighting.time and on_one_clock(datetime.fromisoformat(sighting.time))
        seen = _Seen(
            replace(sighting, crops=(), candidates=sighting.candidates[:1]),
            pages.inline(pictures.of_crop(sighting.crops[0])),
            (time - datetime(1970, 1, 1)).total_seconds() if time else None,
            self._start + (sighting.start or 0),
        )
        if sighting.animal is None:
            if len(self._others[sighting.verdict]) < pages.MAX_PICTURED:
                self._others[sighting.verdict].append(seen)
            return
        row = self._rows.setdefault(sighting.animal, _Row(seen, seen))
        row.first = min(row.first, seen, key=lambda own: own.order)
        row.last = max(row.last, seen, key=lambda own: own.order)
        row.spans.append((seen.clock, seen.place, (sighting.end or 0) - (sighting.start or 0)))

    def page(self, files: int, unread: Sequence[str], empty: Sequence[str]) -> str:
        """The timeline runs by the clock if every named sighting has a time, or else through the files."""
        rows = dict(sorted(self._rows.items()))
        by_clock = bool(rows) and all(s[0] is not None for r in rows.values() for s in r.spans)
        spans = {
            animal: [
                ((clock or 0) if by_clock else place, length) for clock, place, length in row.spans
            ]
            for animal, row in rows.items()
        }
        low, high = 0.0, self._end
        if by_clock:
            low = min(start for own in spans.values() for start, _ in own)
            high = max(start + length for own in spans.values() for start, length in own)
        scale = (_BINS - 1) / max(high - low, 1e-9)
        timelines = {
            animal: sorted(
                {
                    number
                    for start, length in own
                    for number in range(
                        int((start - low) * scale), int((start + length - low) * scale) + 1
                    )
                }
            )
            for animal, own in spans.items()
        }
        ends = [
            f"{datetime(1970, 1, 1) + timedelta(seconds=own):%Y-%m-%d %H:%M:%S}"
            for own in (low, high)
        ]
        return pages.render(
            "roll_call",
            rows=rows,
            timelines=timelines,
            bins=_BINS,
            ends=ends if by_clock else ["first file", "last file"],
            unseen=[animal for animal in self._animals if animal not in rows],
            others=self._others,
            counts=self._counts,
            files=files,
            unread=unread,
            empty=empty,
        )
