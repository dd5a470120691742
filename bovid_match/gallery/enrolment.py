"""Enrol photos, after making sure that they do not show another animal."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bovid_match.errors import ConflictError
from bovid_match.gallery import attributes, journal, records, vetting
from bovid_match.gallery.attributes import Attributes
from bovid_match.gallery.index import EmptyGalleryError, Index
from bovid_match.gallery.journal import Change
from bovid_match.matcher.contradiction import contradiction
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos import boxes
from bovid_match.photos.decode import Photo, PhotoSource
from bovid_match.photos.framing import View, checked_box
from bovid_match.search.copies import originals
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.methods import models_of
from bovid_match.search.retrieval import Wanted
from bovid_match.search.views import boxes_for, load_all, views_of


def enroll(
    root: Path,
    index: Index,
    matcher: Matcher,
    animal: str,
    sources: Sequence[PhotoSource],
    force: bool,
    given: Attributes,
) -> Change:
    """A refusal is logged too, unless there is no gallery yet."""
    framed = views_of(_distinct(sources, matcher), matcher.framer)
    details = {
        "forced": force,
        "sha256": [records.sha256_of(view.photo) for view in framed],
        "models": models_of(matcher.framer, matcher.method),
    } | ({"attributes": given} if given else {})
    try:
        return _checked_and_filed(
            root, index, matcher, framed, Change("enroll", animal, details=details), given
        )
    except ConflictError as error:
        if records.places(root):
            with journal.writing(root):
                journal.commit(
                    root,
                    Change("refuse", animal, (), (str(error),), details | {"other": error.other}),
                )
        raise ConflictError(f"{animal} was not enrolled: {error}", error.other) from None


def _checked_and_filed(
    root: Path,
    index: Index,
    matcher: Matcher,
    framed: Sequence[View],
    change: Change,
    given: Attributes,
) -> Change:
    """The gallery is checked under the writer's lock, so that two writers cannot enrol one animal."""
    animal, force = str(change.animal), change.details["forced"]
    kept = [view for view in framed if force or not view.flaws]
    if not kept:
        raise ConflictError(str(framed[0].advice))
    if not force and (pair := contradiction(matcher.usable(kept))):
        raise ConflictError(f"{pair[0].name} and {pair[1].name} show two different animals")
    notes = [f"{'' if force else 'left out: '}{view.advice}" for view in framed if view.flaws]
    with journal.writing(root):
        if not force and (problem := attributes.clash(records.attributes_of(root, animal), given)):
            raise ConflictError(f"it has a record already, and {problem}")
        new = records.not_yet_filed(root, animal, [view.photo for view in kept])
        notes += [f"{view.name} is enrolled already" for view in kept if view.photo not in new]
        if new and not force:
            notes += _vet(index, matcher, [view for view in kept if view.photo in new], animal)
        if not new:
            return replace(
                change, notes=(*notes, *records.set_attributes(root, animal, given).notes)
            )
        change = replace(change, notes=tuple(notes), key=journal.new_key())
        return records.add(root, animal, new, change, given)


def _distinct(sources: Sequence[PhotoSource], matcher: Matcher) -> list[Photo]:
    """Each photo once, carrying the box that it is to be filed with."""
    photos = load_all(sources, matcher.framer)
    distinct: dict[object, Photo] = {}
    for photo, box in zip(photos, boxes_for(photos, matcher.options.boxes), strict=True):
        if box is not None:
            photo = replace(photo, box=boxes.in_pixels(checked_box(box, photo), photo.size))
        distinct.setdefault((photo.sha256 or photo.digest, photo.box), photo)
    return list(distinct.values())


def _vet(index: Index, matcher: Matcher, views: Sequence[View], animal: str) -> list[str]:
    """Notes on an enrolment that may go ahead."""

    def vet(enrolled: Enrolled) -> list[str]:
        if conflict := _conflict(matcher, matcher.usable(views), animal, enrolled):
            raise conflict
        alike = vetting.similar_ids(dict.fromkeys([*enrolled.animals, animal]))
        return [finding.message for finding in alike if animal in finding.animals]

    with suppress(EmptyGalleryError):
        return index.use(matcher.describer, vet)
    return []


def _conflict(
    matcher: Matcher, views: Sequence[View], animal: str, gallery: Enrolled
) -> ConflictError | None:
    """Why these sound views should not be filed under `animal`, together or any one of them."""
    comparison = matcher.method.search(views, gallery, Wanted(gallery.number_of(animal)))
    enrolled, claimed = comparison.enrolled, comparison.claimed
    for number, view in enumerate(views):
        for entry in originals(comparison, number):
            if entry.animal != animal:
                problem = f"{view.name} is a copy of {entry.photo}, a photo of {entry.animal}"
                return ConflictError(problem, entry.animal)
    subjects = [("the photos show", comparison.evidence)]
    subjects += [
        (f"{v.name} shows", comparison.evidence.of_views([n])) for n, v in enumerate(views)
    ]
    for subject, evidence in subjects:
        decision = matcher.decide(evidence, enrolled.animals, claimed)
        if others := [n for n in decision.order[:2] if decision.fits[n] and n != claimed]:
            other = enrolled.animals[others[0]]
            return ConflictError(f"{subject} {other}, which is enrolled already", other)
        if decision.verdict == "different" and evidence.comparable[:, claimed].any():
            return ConflictError(f"{subject} another animal than the enrolled photos of {animal}")
    return None
