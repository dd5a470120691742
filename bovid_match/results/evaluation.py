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
class Evaluation:
    """Shares run from 0 to 1. The curves are (rank, share) and (false rate, true rate) points."""

    method: str
    counts: dict[str, int]
    identification: dict[str, Estimate]
    pairs: dict[str, Estimate]
    cmc: Curve
    identification_rate: Curve
    roc: Curve
    mistakes: Sequence[Answer] = field(default=(), compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, mistakes=()))
        del fields["mistakes"]
        return fields
