"""Why a verdict is not `match`. The codes are for programs, and never change."""

from collections.abc import Sequence
from dataclasses import dataclass

from bovid_match.wording import some

_RETAKE = "compare the photos yourself, or take sharp ones from the enrolled angles"


@dataclass(frozen=True)
class Reason:
    """`rival` is the other animal that it names, if it does."""

    code: str
    text: str
    rival: str | None = None


NO_FIT = Reason("no_fit", "nothing enrolled fits")
NO_FIT_AMONG = Reason("no_fit", "none of the animals searched fits, but one of the others may")
NO_FIT_BUT_PLAIN = Reason("no_fit", f"nothing enrolled fits, but looks can change: {_RETAKE}")
RESENT = Reason(
    "resent", "a photo is a copy of an enrolled one, which proves nothing: ask for new photos"
)
UNCALIBRATED = Reason(
    "uncalibrated", "this model has no thresholds yet: run `bovid-match calibrate` with it"
)
SHARED = Reason(
    "shared_part", "what fits is also in another enrolled animal's photos: compare them yourself"
)


def markings_differ(animal: str) -> Reason:
    return Reason("markings_differ", f"the markings are not those of {animal}")


def other_animal(animal: str) -> Reason:
    return Reason("other_animal", f"the photos show {animal}", animal)


def two_animals(rival: str) -> Reason:
    return Reason("two_animals", f"the photos also resemble {rival}: {_RETAKE}", rival)


def reused(view: str, query: str) -> Reason:
    return Reason("reused", f"{view} was sent before, for {query}: ask for new photos")


def predates(view: str, day: str, enrolled: str) -> Reason:
    return Reason(
        "predates_enrolment",
        f"{view} is dated {day}, before the enrolment's photos of {enrolled}: ask for new photos",
    )


def same_name(animal: str) -> Reason:
    return Reason("same_name", f"two heads seen together both fit {animal}: compare them yourself")


def weak(animal: str) -> Reason:
    return Reason("weak_evidence", f"the evidence for {animal} is too weak: {_RETAKE}")


def poor_photo(advice: str) -> Reason:
    return Reason("poor_photo", advice)


def poor_enrolled_photo(advice: str) -> Reason:
    return Reason("poor_enrolled_photo", advice)


def unreadable(animals: Sequence[str]) -> Reason:
    return Reason(
        "unreadable_animal",
        f"no readable animal fits, but no photo of {some(animals)} can be read: "
        "`gallery check` says why",
    )


def nothing_comparable(
    view: str, kind: str | None, animals: Sequence[str], enrolled: Sequence[str]
) -> Reason:
    """`enrolled` are the kinds of those animals' sound photos."""
    lacking = f"{some(animals)} has no sound {kind or 'such'} photo to compare {view} with"
    remedy = f"photograph the {' or the '.join(enrolled)}" if enrolled else "enrol better photos"
    return Reason("nothing_comparable", f"{lacking}: {remedy}")


def unsupported(view: str, animal: str) -> Reason:
    return Reason(
        "unsupported_view",
        f"nothing shows that {view} is of {animal} too: compare it yourself, or take it again",
    )


def mixed(view: str, animal: str, other: str | None) -> Reason:
    shows = f"shows {other}" if other else "shows another animal"
    remedy = "ask about one animal at a time, or use `scan`"
    return Reason("mixed_views", f"{animal} fits, but {view} {shows}: {remedy}", other)
