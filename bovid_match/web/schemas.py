"""What the API takes and gives. A field that it does not know is an error."""

from typing import Annotated, Any, Literal

from fastapi import UploadFile
from pydantic import BaseModel, ConfigDict, Field, create_model

from bovid_match.results.answers import QueryView, Resent, Reused, Thresholds
from bovid_match.results.decided import Decided
from bovid_match.results.duplicate import Duplicate
from bovid_match.results.sighting import PixelBox
from bovid_match.scoring.verdict import Verdict
from bovid_match.search.branches import BRANCHES

Text = Annotated[str, Field(max_length=2000)]
Filters = Annotated[
    list[str], Field(default_factory=list, description="NAME=VALUE for each attribute to filter by")
]
Boxes = Annotated[
    list[str],
    Field(default_factory=list, description="left,top,right,bottom or auto, for each photo"),
]


class Strict(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Asking(Strict):
    photos: list[UploadFile] = Field(description="Photos or clips")
    method: str | None = None
    top: int | None = Field(None, ge=1, le=100)
    false_match_rate: float | None = Field(None, gt=0, le=0.2)


class ScanRequest(Asking):
    where: Filters


class IdentifyRequest(Asking):
    query: Text | None = Field(None, description="Its name in the log, such as a claim's number")
    box: Boxes
    where: Filters


class VerifyRequest(Asking):
    animal: str
    query: Text | None = Field(None, description="Its name in the log, such as a claim's number")
    box: Boxes


class EnrollRequest(Strict):
    animal: str
    photos: list[UploadFile]
    force: bool = False
    box: Boxes
    attribute: list[str] = Field(default_factory=list, description="NAME=VALUE for each")
    false_match_rate: float | None = Field(None, gt=0, le=0.2)


class SetRequest(Strict):
    animal: str
    attributes: dict[str, str | None] = Field(description="An empty value deletes one")


class RenameRequest(Strict):
    animal: str
    new: str
    merge: bool = False


class UnmergeRequest(Strict):
    key: str


class RemoveRequest(Strict):
    animal: str
    photos: list[str] | None = None


class RestoreRequest(Strict):
    animal: str
    merge: bool = False
    key: str | None = None


class Signed(Strict):
    by: Text = Field("", description="Who does it")


class EraseRequest(Signed):
    animal: str


class DecideRequest(Signed):
    decision: Text
    animal: str | None = None
    case: str | None = None
    pair: tuple[str, str] | None = None
    note: Text | None = None


class HerdQuery(Strict):
    search: str = Field(
        "", description="Part of an ID or of an attribute, ignoring case and spaces"
    )
    animal: str | None = None
    where: Filters


class Paged(Strict):
    offset: int = Field(0, ge=0)
    limit: int = Field(100, ge=0, le=1000)


class AnimalsQuery(HerdQuery, Paged):
    pass


class LogQuery(Paged):
    animal: str | None = None
    since: str | None = Field(None, description="A day, as YYYY-MM-DD")
    until: str | None = None


class DuplicatesQuery(Strict):
    where: Filters
    decided: bool = False


class PhotoQuery(Strict):
    side: int = Field(480, ge=32, le=2000)


class Error(Strict):
    error: str = Field(description="For people")
    code: str = Field(description="For programs")
    animal: str | None = Field(None, description="With a conflict: the animal that the photos show")


class Health(Strict):
    status: str
    version: str


_BY_BRANCH: dict[str, Any] = {branch.name: (float | None, ...) for branch in BRANCHES}
Branches: Any = create_model("Branches", __base__=Strict, **_BY_BRANCH)
ViewEvidence: Any = create_model(
    "ViewEvidence", __base__=Branches, view=(str, ...), photo=(str, ...), weight=(float, ...)
)


class Candidate(Strict):
    animal: str
    score: float
    photo: str
    sha256: str
    views: list[ViewEvidence]
    branches: Branches
    attributes: dict[str, str]


class Judged(Strict):
    verdict: Verdict
    animal: str | None
    candidates: list[Candidate]
    reason: str | None
    reason_code: str | None


class Result(Judged):
    query: str
    claimed: str | None
    rival: Candidate | None
    views: list[QueryView]
    resent: list[Resent]
    reused: list[Reused]
    decisions: list[Decided]
    method: str
    thresholds: Thresholds
    models: dict[str, str]
    columns: dict[str, str]


class Sighting(Judged):
    source: str
    start: float | None
    end: float | None
    at: float | None
    time: str | None
    box: PixelBox
    saved: list[str]


class Scan(Strict):
    sightings: list[Sighting]
    unread: list[str]
    empty: list[str]


class Change(Strict):
    action: str
    animal: str | None
    photos: list[str]
    notes: list[str]
    details: dict[str, Any]
    key: str
    time: str


class Log(Strict):
    entries: list[Change]


class Animal(Strict):
    animal: str
    photos: list[str]
    photo_ids: list[str]
    newest: str | None
    attributes: dict[str, str]


class Animals(Strict):
    total: int
    animals: list[Animal]


class Removal(Strict):
    key: str
    time: str
    animal: str
    photos: list[str]
    attributes: dict[str, str]


class Trash(Strict):
    removals: list[Removal]


class Reviews(Strict):
    cases: list[str]


class Started(Strict):
    state: Literal["idle", "running", "done", "failed"]


class Duplicates(Started):
    error: str
    done: int
    total: int
    pairs: list[Duplicate]
