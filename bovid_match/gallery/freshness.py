"""Advise on animals that will be hard to recognise: too few photos, too alike, or too old."""

from collections.abc import Iterator
from datetime import date, timedelta

from bovid_match.features.thumbnail import BARE_THUMBNAILS
from bovid_match.gallery.vetting import Finding
from bovid_match.photos import angles
from bovid_match.search.enrolled import Enrolled

RECENT = timedelta(days=365)
_ONE_ANGLE = 20.0  # degrees between the faces that are turned furthest apart


def thin_ones(enrolled: Enrolled) -> list[Finding]:
    return list(filter(None, (_thin(enrolled, number) for number in range(len(enrolled.animals)))))


def _thin(enrolled: Enrolled, number: int) -> Finding | None:
    """Only faces have angles. An animal with no sound photo has been reported already."""
    animal = enrolled.animals[number]
    records = {row: enrolled.record(row) for row in enrolled.rows[number]}
    sound = [row for row, record in records.items() if not record.flaws]
    if len(sound) == 1:
        message = f"{animal} has only one usable photo: enrol three to five"
        return Finding("one photo", (animal,), enrolled.entries[sound[0]].photo, message)
    faces = [row for row in sound if records[row].kind == "face"]
    turns = [angles.degrees(enrolled.features(BARE_THUMBNAILS, row).grey) for row in faces]
    if turns and max(turns) - min(turns) < _ONE_ANGLE:
        wanted = angles.in_words(angles.missing([sum(turns) / len(turns)]))
        message = f"{animal} seems to be photographed from one angle: add its face {wanted}"
        return Finding("one angle", (animal,), None, message)
    return None


def old(newest: dict[str, str | None]) -> Iterator[Finding]:
    """`newest` has each animal's latest day. One with no dated photo may be recent."""
    since = str(date.today() - RECENT)
    for animal, day in newest.items():
        if day and day < since[: len(day)]:
            message = f"the newest dated photo of {animal} is from {day}: add recent ones"
            yield Finding("nothing recent", (animal,), None, message)
