"""What `identify` and `verify` answer. The command line prints these field for field."""

import os
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING, Any, Literal

if TYPE_CHECKING:
    from PIL.Image import Image

    from bovid_match.scoring.exhibit import Exhibit

Verdict = Literal["match", "review", "unknown", "different"]


@dataclass(frozen=True)
class QueryView:
    """One photo of the query. `box` is the head's left, top, right and bottom in its own pixels.

    `turned` is in degrees to the left. `note` says what to retake, or which head was taken.
    """

    photo: str
    sha256: str | None
    size: tuple[int, int]
    box: tuple[int, int, int, int] | None
    heads: int
    turned: int
    used: bool
    flaw: str | None
    note: str | None


@dataclass(frozen=True)
class Branches:
    """How much each branch adds to a candidate's log odds, over having found nothing."""

    inliers: float | None = None
    dense: float | None = None
    judge: float | None = None
    embedding: float | None = None


@dataclass(frozen=True)
class ViewEvidence:
    """One view against the animal's `photo` that suits it best. Branches not run are None.

    `weight` is the log likelihood ratio of this view alone: above 0 it speaks for the animal.
    """

    view: str
    photo: str
    weight: float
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
    sha256: str
    views: tuple[ViewEvidence, ...]
    branches: Branches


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
    views: tuple[QueryView, ...]
    method: str
    thresholds: Thresholds
    claimed: str | None
    exhibit: "Exhibit | None" = field(default=None, compare=False, repr=False)

    def to_dict(self) -> dict[str, Any]:
        fields = asdict(replace(self, exhibit=None))
        del fields["exhibit"]
        return fields

    def draw(self, candidate: int = 0) -> "Image":
        """Each view beside that candidate's photo, with the head boxes and what matched."""
        from bovid_match.reports.pictures import draw

        return draw(self, candidate)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from bovid_match.reports import pages

        pages.write(path, pages.answers([self]))

    def _repr_html_(self) -> str:
        from bovid_match.reports import pages

        return pages.in_notebook(self)


@dataclass(frozen=True)
class Failure:
    """A row of a batch that could not be answered."""

    query: str
    error: str

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)
