"""What `duplicates` returns."""

from dataclasses import asdict, dataclass, field
from typing import Any, Literal

from bovid_match.results.decided import Decided
from bovid_match.search.enrolled import Entry


@dataclass(frozen=True)
class Duplicate:
    """`photos` are each animal's that fit best, and `same_photo` says that one is a copy of the other."""

    animals: tuple[str, str]
    score: float
    verdict: Literal["match", "review"]
    photos: tuple[str, str]
    sha256: tuple[str, str]
    same_photo: bool
    attributes: tuple[dict[str, str], dict[str, str]] = field(
        default_factory=lambda: ({}, {}), hash=False
    )
    decision: Decided | None = None

    @classmethod
    def of(
        cls, a: Entry, b: Entry, score: float, sure: bool, same_photo: bool = False
    ) -> Duplicate:
        return cls(
            (a.animal, b.animal),
            score,
            "match" if sure else "review",
            (a.photo, b.photo),
            (a.sha256, b.sha256),
            same_photo,
        )

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
