"""What `duplicates` has found for each animal, so that it searches again only where photos are new.

A key is a digest of all that went into one search, and a lead numbers its photos: no ID is kept.
"""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from bovid_match import durable
from bovid_match.runtime import digest_of

_NAME = "searched.txt"


class Lead(NamedTuple):
    """Which of the animal's `view`s fits which `row` of its neighbours."""

    view: int
    row: int
    score: float
    sure: bool
    same_photo: bool = False


Searched = Mapping[str, Sequence[Lead]]


def read(index: Path | None) -> Searched:
    """A line with a checksum, then JSON. A damaged file counts as none."""
    with suppress(OSError, ValueError):
        checksum, _, text = (
            index.with_name(_NAME).read_text().partition("\n") if index else ("", "", "")
        )
        if checksum == digest_of(text):
            return {key: [Lead(*own) for own in leads] for key, leads in json.loads(text).items()}
    return {}


def update(index: Path | None, latest: Searched, most: int) -> None:
    """Earlier searches stay as well, for as long as there are at `most` so many."""
    earlier = [own for own in read(index).items() if own[0] not in latest]
    text = json.dumps(dict([*earlier, *latest.items()][-most:]))
    with suppress(OSError):  # it only saves time
        if index:
            durable.replace(index.with_name(_NAME), f"{digest_of(text)}\n{text}".encode())
