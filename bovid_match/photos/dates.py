"""The day on which a photo was taken, as its tags or its path give it."""

import re
from contextlib import suppress
from datetime import date
from pathlib import Path, PurePath

from bovid_match.photos.decode import taken_at

_DAY = r"((?:19|20)\d\d)[-_. ]?(\d\d)[-_. ]?(\d\d)(?!\d)"
_MONTH = re.compile(r"(?:19|20)\d\d-(?:0[1-9]|1[0-2])")
_PHONE_NAME = re.compile(
    rf"(?:IMG|PXL|VID)[-_]{_DAY}"
)  # a messenger strips the tags, but keeps this


def day_of(root: Path, path: str) -> str | None:
    """YYYY-MM-DD, or YYYY-MM from a month's folder. `path` starts with the animal's own folder."""
    time = taken_at(root / path)
    return str(time.date()) if time else day_in(path)


def day_in(path: str) -> str | None:
    *folders, name = PurePath(path).parts
    matches = [re.match(_DAY, folder) for folder in folders[:0:-1]]
    for found in filter(None, [*matches, _PHONE_NAME.match(name)]):
        with suppress(ValueError):
            return str(date(*map(int, found.groups())))
    return next(filter(_MONTH.fullmatch, folders[:0:-1]), None)
