"""What `identify` and `verify` answer. The command line prints these field for field."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from typing import Any, Self

import numpy as np

from bovid_match.features.base import extracted
from bovid_match.features.thumbnail import BARE_THUMBNAILS, Thumbnail
from bovid_match.options import Options
from bovid_match.photos.decode import PhotoSource
from bovid_match.photos.framing import View
from bovid_match.photos.heads import Framing
from bovid_match.results.decided import Decided
from bovid_match.scoring.reasons import Reason
from bovid_match.scoring.verdict import Verdict
from bovid_match.search.branches import BRANCHES


@dataclass(frozen=True)
class QueryView:
    """One photo of the query. `box` is the head's left, top, right and bottom in its own pixels.

    `turned` is in degrees to the left. `note` says what to retake, or which head was taken.
    `supports` says whether it agrees with the verdict, and is None if it was not compared. `taken`
    is the camera's time, in ISO 8601, and `boxes` are all the heads, most prominent first. A claim's
    photo `predates` the enrolment if it is older than all the claimed animal's dated photos.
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
    kind: str | None
    supports: bool | None
    taken: str | None
    boxes: tuple[tuple[int, int, int, int], ...]
    predates: bool = False


@dataclass(frozen=True)
class Branches:
    """A number under each branch's name, such as `dense`. It is None if the branch was not run."""

    values: tuple[tuple[str, float | None], ...]

    @classmethod
    def of(cls, values: Mapping[str, float]) -> Branches:
        return cls(tuple((branch.name, values.get(branch.name)) for branch in BRANCHES))

    def __getattr__(self, name: str) -> Any:
        if name not in (branch.name for branch in BRANCHES):
            raise AttributeError(name)
        return self.to_dict()[name]

    def to_dict(self) -> dict[str, float | None]:
        return dict(self.values)


@dataclass(frozen=True)
class ViewEvidence:
    """One view against the animal's `photo` that suits it best, with each branch's value by name.

    `weight` is the log likelihood ratio of this view alone: above 0 it speaks for the animal.
    """

    view: str
    photo: str
    weight: float
    branches: Branches

    def __getattr__(self, name: str) -> Any:
        if name not in (branch.name for branch in BRANCHES):
            raise AttributeError(name)
        return getattr(self.branches, name)

    def to_dict(self) -> dict[str, Any]:
        return {
            "view": self.view,
            "photo": self.photo,
            "weight": self.weight,
        } | self.branches.to_dict()


@dataclass(frozen=True)
class Candidate:
    """`score` lies between 0 and 1; `photo` is the gallery photo that matched best.

    `branches` says how much each adds to the log odds, over having found nothing.
    """

    animal: str
    score: float
    photo: str
    sha256: str
    views: tuple[ViewEvidence, ...]
    branches: Branches
    attributes: dict[str, str] = field(default_factory=dict, hash=False)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any]) -> Candidate:
        views = (
            ViewEvidence(v["view"], v["photo"], v["weight"], Branches.of(v))
            for v in fields["views"]
        )
        return cls(**{**fields, "views": tuple(views), "branches": Branches.of(fields["branches"])})

    def to_dict(self) -> dict[str, Any]:
        views = tuple(view.to_dict() for view in self.views)
        return vars(self) | {"views": views, "branches": self.branches.to_dict()}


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
class Reused:
    """The query's `view`, or a copy of it, was sent before for another `query`, about this `animal`."""

    view: str
    query: str
    time: str = field(compare=False)
    animal: str | None


@dataclass(frozen=True, eq=False)
class ViewSource:
    """Enough to cut a view out again as it was compared."""

    photo: PhotoSource
    framing: Framing
    covered: np.ndarray | None
    thumbnail: Thumbnail


@dataclass(frozen=True, eq=False)
class Sources:
    """Where an answer's photos are, so that it can be drawn later. `enrolled` is by name.

    `closest` is the animal that fits best, listed or not, if the evidence is at all in its favour.
    """

    options: Options
    views: Sequence[ViewSource]
    enrolled: Mapping[str, PhotoSource]
    closest: str | None = None

    @classmethod
    def of(
        cls,
        options: Options,
        views: Sequence[View],
        enrolled: Mapping[str, PhotoSource] | None = None,
        closest: str | None = None,
    ) -> Sources:
        own = [
            ViewSource(
                v.photo.pixels if v.source is None else v.source,
                v.framing,
                v.covered,
                extracted(BARE_THUMBNAILS, v.before_hiding or v),
            )
            for v in views
        ]
        return cls(options, own, enrolled or {}, closest)


@dataclass(frozen=True)
class Answer:
    """`animal` is None unless the verdict is `match`; every other one has a `reason`.

    `rival` is the other animal that the reason names. `columns` are the other cells of a table's
    row. `logged` is the answer's key in the log.
    """

    query: str
    verdict: Verdict
    animal: str | None
    candidates: tuple[Candidate, ...]
    reason: str | None
    reason_code: str | None
    resent: tuple[Resent, ...]
    views: tuple[QueryView, ...]
    method: str
    thresholds: Thresholds
    claimed: str | None
    sources: Sources = field(compare=False, repr=False)
    models: dict[str, str] = field(hash=False)
    rival: Candidate | None = None
    reused: tuple[Reused, ...] = ()
    decisions: tuple[Decided, ...] = ()
    columns: dict[str, str] = field(default_factory=dict, hash=False)
    logged: str | None = field(default=None, compare=False)

    @classmethod
    def from_dict(cls, fields: Mapping[str, Any], sources: Sources) -> Self:
        """The reverse of `to_dict`."""
        parts = {
            "candidates": tuple(map(Candidate.from_dict, fields["candidates"])),
            "rival": fields["rival"] and Candidate.from_dict(fields["rival"]),
            "resent": tuple(Resent(**own) for own in fields["resent"]),
            "reused": tuple(Reused(**own) for own in fields["reused"]),
            "decisions": tuple(Decided(**own) for own in fields["decisions"]),
            "views": tuple(QueryView(**own) for own in fields["views"]),
            "thresholds": Thresholds(**fields["thresholds"]),
        }
        return cls(**{**fields, **parts}, sources=sources)

    @property
    def shows_no_animal(self) -> bool:
        """Then the candidates mean nothing."""
        return all(view.flaw in ("blank", "no animal", "no head") for view in self.views)

    def doubted(self, reason: Reason) -> Self:
        return replace(
            self, verdict="review", animal=None, reason=reason.text, reason_code=reason.code
        )

    def to_dict(self) -> dict[str, Any]:
        fields = {
            name: own for name, own in vars(self).items() if name not in ("sources", "logged")
        }
        return fields | {
            "candidates": tuple(candidate.to_dict() for candidate in self.candidates),
            "resent": tuple(map(asdict, self.resent)),
            "rival": self.rival.to_dict() if self.rival else None,
            "reused": tuple(map(asdict, self.reused)),
            "decisions": tuple(map(asdict, self.decisions)),
            "views": tuple(map(asdict, self.views)),
            "thresholds": asdict(self.thresholds),
        }


@dataclass(frozen=True)
class Failure:
    """A row of a batch that could not be answered."""

    query: str
    error: str
    columns: dict[str, str] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        return {name: own for name, own in asdict(self).items() if own != {}}
