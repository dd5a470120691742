"""What `scan` and `group` return."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple

from bovid_match.results.answers import Candidate
from bovid_match.scoring.verdict import Verdict

PixelBox = tuple[int, int, int, int]


class Crop(NamedTuple):
    """A JPEG file of a head with its surroundings. `head` is None if the head fills it."""

    name: str
    data: bytes
    head: PixelBox | None


@dataclass(frozen=True)
class Sighting:
    """One head in a photo, or one pass of an animal through a clip.

    `start`, `end` and `at` are seconds into a clip, and `box` is the head `at` its best view. `time`
    is the camera's at the start, in ISO 8601. `saved` are the files that its crops were written to.
    """

    source: str
    start: float | None
    end: float | None
    time: str | None
    box: PixelBox
    at: float | None
    verdict: Verdict
    animal: str | None
    candidates: tuple[Candidate, ...]
    reason: str | None
    reason_code: str | None
    saved: tuple[str, ...] = ()
    crops: Sequence[Crop] = field(default=(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        fields = {name: value for name, value in vars(self).items() if name != "crops"}
        return fields | {"candidates": tuple(own.to_dict() for own in self.candidates)}


@dataclass(frozen=True)
class Group:
    """The `photos` of one animal, or with no `group` those that fit none.

    A frame is named like `lane.mp4@2.40s`. `boxes` has each one's head, or None if it shows none.
    """

    group: str | None
    photos: tuple[str, ...]
    boxes: tuple[PixelBox | None, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
