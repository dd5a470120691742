"""Follow heads from frame to frame, by where they are going and by what they look like."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product

import numpy as np

from bovid_match.photos import boxes
from bovid_match.photos.locator import Head
from bovid_match.photos.settings import FRAMING
from bovid_match.sightings.settings import SIGHTINGS
from bovid_match.sightings.shots import Shot

_NEVER = 1e6  # the cost of a link that may not be made
_KEPT_SHOTS = 4  # for a stretch
_NEW_VELOCITY = 0.6  # its share, beside the old one


@dataclass(frozen=True, eq=False)
class Spotted:
    """A head in one frame: where it is, in shares of the sides, and its embedding."""

    seconds: float
    frame_size: tuple[int, int]
    head: Head
    vector: np.ndarray
    shot: Shot

    @property
    def worth(self) -> tuple[bool, float]:
        return self.shot.is_clear, self.shot.merit


@dataclass(eq=False)
class Stretch:
    """A part of a track in which the head's looks never jumped. `kept` differ, and the best is first."""

    start: float
    end: float = 0
    frames: int = 0
    confidence: float = 0
    kept: list[Spotted] = field(default_factory=list)
    latest: deque[np.ndarray] = field(default_factory=lambda: deque(maxlen=SIGHTINGS.remembered))

    def add(self, new: Spotted) -> None:
        self.end, self.frames = new.seconds, self.frames + 1
        self.confidence = max(self.confidence, new.head.confidence)
        if new.shot.is_clear:
            self.latest.append(new.vector)
        ranked, self.kept = sorted([*self.kept, new], key=lambda own: own.worth, reverse=True), []
        for own in ranked:
            if all(own.vector @ other.vector < SIGHTINGS.same_view for other in self.kept):
                self.kept.append(own)
        del self.kept[_KEPT_SHOTS:]

    def likeness(self, new: Spotted) -> float:
        vectors = [*self.latest, *(own.vector for own in self.best(_KEPT_SHOTS))]
        return float(max(new.vector @ vector for vector in vectors))

    def best(self, count: int) -> list[Spotted]:
        """Only clear ones, if there is one."""
        return [own for own in self.kept if own.shot.is_clear][:count] or self.kept[:1]

    def resembles(self, other: Stretch) -> bool:
        pairs = product(self.best(_KEPT_SHOTS), other.best(_KEPT_SHOTS))
        return any(ours.vector @ theirs.vector > SIGHTINGS.other_head for ours, theirs in pairs)


class Track:
    """One head, unless it is a chain of heirs: each of its stretches may be another animal's.

    An `heir` is the track of a head that came in this one's place and looked different. This head
    may have turned, or be hidden behind another animal's. If it comes back, that was no heir.
    """

    def __init__(self, first: Spotted, velocity: np.ndarray | None = None) -> None:
        self.stretches = [Stretch(first.seconds)]
        self.stretches[0].add(first)
        self.last, self.velocity = first, velocity
        self.heir: Track | None = None

    @property
    def is_real(self) -> bool:
        """A flank or a shadow passes for a head now and then, but not for long or surely."""
        frames = sum(own.frames for own in self.stretches)
        confidence = max(own.confidence for own in self.stretches)
        return frames >= SIGHTINGS.fewest_frames and confidence >= SIGHTINGS.sure

    @property
    def telling(self) -> list[Stretch]:
        """The stretches that last and have a clear shot, or else just one."""
        lasting = [own for own in self.stretches if own.frames >= SIGHTINGS.fewest_frames]
        return [own for own in lasting if own.kept[0].shot.is_clear] or (lasting or self.stretches)[
            :1
        ]

    def expected(self, seconds: float) -> Head:
        """It has no confidence, so that any head seen in its place comes first."""
        velocity = np.zeros(2) if self.velocity is None else self.velocity
        shift = np.tile(velocity * (seconds - self.last.seconds), 2)
        face, box = self.last.head.face + shift, self.last.head.box + shift
        return Head(boxes.common(face, boxes.WHOLE), boxes.common(box, boxes.WHOLE), 0)

    def cost(self, new: Spotted) -> float:
        """Distance in head lengths, less twice the likeness."""
        gap, likeness = new.seconds - self.last.seconds, self.stretches[-1].likeness(new)
        ours, theirs, size = self.expected(new.seconds).face, new.head.face, new.frame_size
        length = max((boxes.sides(face) * size).max() for face in (ours, theirs))
        distance = np.linalg.norm((boxes.centre(ours) - boxes.centre(theirs)) * size) / length
        if gap > SIGHTINGS.expected_for and len(self.stretches) == SIGHTINGS.stretches:
            reach = -1.0
        elif likeness >= SIGHTINGS.same_head:
            reach = SIGHTINGS.reach + SIGHTINGS.reach_per_second * gap
        elif self.heir or (self.last.shot.is_cut_off and self.stretches[-1].latest):
            reach = -1  # one that is leaving the frame may be followed by the next to come in
        else:
            reach = SIGHTINGS.in_place if gap <= SIGHTINGS.expected_for else -1
        return _NEVER if distance > reach else float(distance - 2 * likeness)

    def add(self, new: Spotted) -> None:
        if new.seconds - self.last.seconds > SIGHTINGS.expected_for:
            self.stretches.append(Stretch(new.seconds))
        self.stretches[-1].add(new)
        if new.shot.is_clear or self.velocity is None:  # a half-hidden head seems to slow down
            moved = boxes.centre(new.head.face) - boxes.centre(self.last.head.face)
            velocity = moved / (new.seconds - self.last.seconds)
            old = velocity if self.velocity is None else self.velocity
            self.velocity = old + _NEW_VELOCITY * (velocity - old)
        self.last, self.heir = new, None

    def is_unlike(self, new: Spotted) -> bool:
        """What is not clear may look like anything, and is not compared later either."""
        stretch = self.stretches[-1]
        is_comparable = new.shot.is_clear and bool(stretch.latest)
        return is_comparable and stretch.likeness(new) < SIGHTINGS.same_head


class Tracker:
    """It holds only the tracks that may still go on."""

    def __init__(self) -> None:
        self.tracks: list[Track] = []

    def expected(self, seconds: float) -> list[Head]:
        recent = (t for t in self.tracks if seconds - t.last.seconds <= SIGHTINGS.expected_for)
        heads = (track.expected(seconds) for track in recent if track.heir is None)
        return [head for head in heads if boxes.area(head.face) > 1e-4]

    def update(self, spotted: Sequence[Spotted]) -> None:
        """With the heads of one frame. Each goes to at most one track, at the least cost in all."""
        free = list(spotted)
        if self.tracks and spotted:
            from scipy.optimize import linear_sum_assignment

            costs = np.array([[t.cost(new) for new in spotted] for t in self.tracks])
            # Leaving both unlinked costs a little more than the worst link that is allowed.
            unlinked = SIGHTINGS.reach + SIGHTINGS.reach_per_second * SIGHTINGS.lost_after
            for row, column in zip(
                *linear_sum_assignment(np.minimum(costs, unlinked)), strict=True
            ):
                if costs[row, column] < _NEVER:
                    self._link(self.tracks[row], spotted[column])
                    free.remove(spotted[column])
        self.tracks += [Track(new) for new in free if new.head.confidence > FRAMING.likely_head]

    def ended(self, seconds: float) -> Iterator[Track]:
        """Take out the tracks that have been lost by then."""
        for track in [t for t in self.tracks if seconds - t.last.seconds > SIGHTINGS.lost_after]:
            self.tracks.remove(track)
            heir = track.heir if track.heir in self.tracks else None
            if heir and len(track.stretches) + len(heir.stretches) <= SIGHTINGS.stretches:
                heir.stretches[:0] = track.stretches
            elif track.is_real:
                yield track

    def _link(self, track: Track, new: Spotted) -> None:
        if track.is_unlike(new):
            track.heir = Track(new, track.velocity)
            self.tracks.append(track.heir)
        else:
            track.add(new)
