"""Enrol photos, after making sure that they do not show another animal."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from bovid_match.errors import ConflictError, OptionError
from bovid_match.gallery import journal, records, vetting
from bovid_match.gallery.index import EmptyGalleryError, Index
from bovid_match.gallery.journal import Change
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos.decode import Photo, PhotoSource
from bovid_match.photos.framing import View
from bovid_match.search.copies import originals
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.views import load_all, views_of


def enroll(
    root: Path,
    index: Index,
    matcher: Matcher,
    animal: str,
    sources: Sequence[PhotoSource],
    force: bool,
) -> Change:
    """The check is made under the writer's lock, so that two writers cannot enrol one animal."""
    if matcher.options.box is not None:
        raise OptionError("a box is not kept with an enrolled photo: crop the photo instead")
    distinct: dict[str, Photo] = {}
    for photo in load_all(sources, matcher.framer):
        distinct.setdefault(photo.sha256 or photo.digest, photo)
    photos = list(distinct.values())
    framed = views_of(photos, matcher.framer)
    with journal.writing(root):
        new = records.not_yet_filed(root, animal, photos)
        views = [view for view in framed if view.photo in new]
        notes = [f"{photo.name} is enrolled already" for photo in photos if photo not in new]
        notes += [view.advice for view in views if view.advice]
        if new and not force:
            notes += _vet(index, matcher, views, animal)
        change = Change("enroll", animal, (), tuple(notes), {"forced": force})
        return records.add(root, animal, new, change) if new else change


def _vet(index: Index, matcher: Matcher, views: Sequence[View], animal: str) -> list[str]:
    """Notes on an enrolment that may go ahead."""
    usable = matcher.usable(views)
    if not usable or usable[0].flaws:
        raise ConflictError(f"{animal} was not enrolled: {views[0].advice}")

    def vet(enrolled: Enrolled) -> list[str]:
        if problem := _conflict(matcher, usable, animal, enrolled):
            raise ConflictError(f"{animal} was not enrolled: {problem}")
        alike = vetting.similar_ids(dict.fromkeys([*enrolled.animals, animal]))
        return [finding.message for finding in alike if animal in finding.animals]

    with suppress(EmptyGalleryError):
        return index.use(matcher.describer, vet)
    return []


def _conflict(
    matcher: Matcher, views: Sequence[View], animal: str, enrolled: Enrolled
) -> str | None:
    """Why these sound views should not be filed under `animal`, together or any one of them."""
    claimed = enrolled.animals.index(animal) if animal in enrolled.animals else None
    comparison = matcher.method.search(views, enrolled, claimed)
    for number, view in enumerate(views):
        for entry in originals(comparison, number, enrolled):
            if entry.animal != animal:
                return f"{view.name} is a copy of {entry.photo}, a photo of {entry.animal}"
    subjects = [("the photos show", comparison.evidence)]
    subjects += [(f"{v.name} shows", comparison.evidence.of_view(n)) for n, v in enumerate(views)]
    for subject, evidence in subjects:
        decision = matcher.decide(evidence, enrolled.animals, claimed)
        if others := [n for n in decision.order[:2] if decision.fits[n] and n != claimed]:
            return f"{subject} {enrolled.animals[others[0]]}, which is enrolled already"
        if decision.verdict == "different":
            return f"{subject} another animal than the enrolled photos of {animal}"
    return None
