"""What `evaluate` returns."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from bovid_match.results.answers import Answer

Curve = list[tuple[float, float]]


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% confidence interval."""

    value: float
    low: float
    high: float


@dataclass(frozen=True)
class Asked:
    """One query against the whole gallery. `score` is that of the animal that came `first`.

    `own_score` and `rank` are those of its own animal, and None for a stranger.
    """

    animal: str
    photos: tuple[str, ...]
    first: str | None
    score: float | None
    own_score: float | None
    rank: int | None
    verdict: str | None


@dataclass(frozen=True)
class Evaluation:
    """Shares run from 0 to 1. The curves are (rank, share) and (false rate, true rate) points."""

    method: str
    counts: dict[str, int]
    identification: dict[str, Estimate]
    pairs: dict[str, Estimate]
    cmc: Curve
    identification_rate: Curve
    roc: Curve
    split: str
    queries: Sequence[Asked] = field(repr=False)
    mistakes: Sequence[Answer] = field(default=(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, mistakes=()))
        del fields["mistakes"]
        return fields
