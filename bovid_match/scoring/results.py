"""What `identify` and `verify` answer. The command line prints these field for field."""

from dataclasses import asdict, dataclass
from typing import Any, Literal

Verdict = Literal["match", "review", "unknown", "different"]


@dataclass(frozen=True)
class ViewEvidence:
    """One view against the animal's `photo` that suits it best. Branches not run are None."""

    view: str
    photo: str
    inliers: int | None = None
    dense: float | None = None
    judge: float | None = None
    embedding: float | None = None


@dataclass(frozen=True)
class Candidate:
    """`score` lies between 0 and 1; `photo` is the gallery photo that matched best."""

    animal: str
    score: float
    photo: str
    views: tuple[ViewEvidence, ...]


@dataclass(frozen=True)
class Thresholds:
    """A score from `match` up names the animal, and one below `unknown` turns it away."""

    match: float
    unknown: float
    false_match_rate: float
    calibration: str


@dataclass(frozen=True)
class Resent:
    """The query's `view` is a copy of this animal's `photo`."""

    view: str
    animal: str
    photo: str


@dataclass(frozen=True)
class Result:
    """`animal` is None unless the verdict is `match`; `reason` explains every `review`."""

    query: str
    verdict: Verdict
    animal: str | None
    candidates: tuple[Candidate, ...]
    reason: str | None
    resent: tuple[Resent, ...]
    method: str
    thresholds: Thresholds

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


@dataclass(frozen=True)
class Failure:
    """A row of a batch that could not be answered."""

    query: str
    error: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
