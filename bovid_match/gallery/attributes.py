"""The plain text that is kept about each animal, and filters on it.

Animals are spread over 256 files by a hash of their ID, so that a change rewrites little. Each
version of a file has its own name: the journal then replaces it with two renames, as it does photos.
"""

import difflib
import hashlib
import json
import os
import unicodedata
from collections.abc import Callable, Collection, Iterable, Mapping
from pathlib import Path
from typing import Any

from bovid_match.errors import GalleryError, OptionError
from bovid_match.gallery import journal
from bovid_match.gallery.journal import STAGING, Moves
from bovid_match.tables.roles import folded

FORMAT_VERSION = 1
FOLDER = ".bovid/attributes"
MAX_COUNT, MAX_NAME, MAX_VALUE = 200, 200, 10_000  # for one animal; characters
Attributes = dict[str, str]
Where = Mapping[str, str | Collection[str]]


def read(root: Path, animals: Iterable[str] | None = None) -> dict[str, Attributes]:
    """Of these animals and perhaps others, or of all. One that has none is left out."""
    wanted = None if animals is None else set(map(_shard, animals))
    while True:
        names = _newest(root)
        try:
            files = [name for shard, name in names.items() if wanted is None or shard in wanted]
            return {a: own for name in files for a, own in _stored(root / FOLDER / name).items()}
        except FileNotFoundError:
            if names == _newest(root):  # or else a writer has just replaced one
                raise


def of(root: Path, animal: str) -> Attributes:
    return read(root, [animal]).get(animal, {})


def staged(root: Path, changed: Mapping[str, Attributes]) -> Moves:
    """The moves that give these animals just these attributes. Call it while `journal.writing`."""
    names, moves = _newest(root), []
    for shard in sorted(set(map(_shard, changed))):
        name = names.get(shard)
        before = _stored(root / FOLDER / name) if name else {}
        after = before | {a: own for a, own in changed.items() if _shard(a) == shard}
        after = {animal: own for animal, own in sorted(after.items()) if own}
        if after != before:
            new = f"{shard}.{int(name.split('.')[1]) + 1 if name else 1:08}.json"
            text = json.dumps({"format": FORMAT_VERSION, "animals": after}, indent=1)
            journal.save(root / STAGING / new, text.encode())
            moves.append((f"{STAGING}/{new}", f"{FOLDER}/{new}"))
            moves += [(f"{FOLDER}/{name}", f"{STAGING}/{name}")] if name else []
    return moves


def checked(given: Mapping[str, Any]) -> Attributes:
    """Trimmed. None becomes the empty value, which deletes."""
    for name, value in given.items():
        if not (isinstance(name, str) and folded(name)) or "=" in name or len(name) > MAX_NAME:
            raise OptionError(
                f"{name!r:.60} cannot name an attribute: it takes 1 to {MAX_NAME} characters and no ="
            )
        if not isinstance(value, str | None) or len(value or "") > MAX_VALUE:
            raise OptionError(
                f"{name} must be text of at most {MAX_VALUE:,} characters, not {value!r:.60}"
            )
    return {" ".join(name.split()): (value or "").strip() for name, value in given.items()}


def updated(old: Attributes, new: Attributes) -> Attributes:
    """A name keeps the spelling that it has."""
    spelling = {folded(name): name for name in (*new, *old)}
    merged = old | {spelling[folded(name)]: value for name, value in new.items()}
    merged = {name: value for name, value in merged.items() if value}
    if len(merged) > MAX_COUNT:
        raise OptionError(f"an animal may have at most {MAX_COUNT} attributes")
    return merged


def clash(one: Attributes, other: Attributes) -> str | None:
    """The first name with two values, in words."""
    for name, value in one.items():
        if (theirs := value_of(other, name)) and value and _same(theirs) != _same(value):
            return f"{name} is {value} for one and {theirs} for the other"
    return None


def value_of(own: Mapping[str, str], name: str) -> str:
    return own.get(name) or next((v for n, v in own.items() if folded(n) == folded(name)), "")


def names_in(everyone: Iterable[Mapping[str, str]]) -> list[str]:
    """One spelling of each, in the order in which they are met."""
    names: dict[str, str] = {}
    for name in dict.fromkeys(name for own in everyone for name in own):
        names.setdefault(folded(name), name)
    return list(names.values())


def test_for(where: Where, everyone: Collection[Attributes]) -> Callable[[Attributes], bool]:
    """Every name must have one of its values, whatever the case. An empty value asks for none."""
    spellings: dict[str, list[str]] = {}
    for name in {name for own in everyone for name in own}:
        spellings.setdefault(folded(name), []).append(name)
    wanted: dict[str, set[str]] = {}
    for name, given in where.items():
        if folded(name) not in spellings:
            near = difflib.get_close_matches(folded(name), spellings, 1)
            hint = (
                f"did you mean {spellings[near[0]][0]}?"
                if near
                else f"there are: {', '.join(names_in(everyone)) or 'none'}"
            )
            raise OptionError(f"no animal has an attribute {name}; {hint}")
        values = list(given) if isinstance(given, list | tuple | set | frozenset) else [given]
        if not all(isinstance(value, str) for value in values):
            raise OptionError(f"attributes are text, and {name} is given as {given!r}")
        wanted.setdefault(folded(name), set()).update(_same(str(value)) for value in values)

    def passes(own: Attributes) -> bool:
        return all(
            _same(next((own[n] for n in spellings[name] if n in own), "")) in values
            for name, values in wanted.items()
        )

    return passes


def _same(value: str) -> str:
    return " ".join(unicodedata.normalize("NFC", value).casefold().split())


def _shard(animal: str) -> str:
    return hashlib.sha256(animal.encode(errors="replace")).hexdigest()[:2]


def _newest(root: Path) -> dict[str, str]:
    try:
        names = sorted(os.listdir(root / FOLDER))
    except FileNotFoundError, NotADirectoryError:
        return {}
    return {name[:2]: name for name in names if name[3:11].isdigit() and name[11:] == ".json"}


def _stored(path: Path) -> dict[str, Attributes]:
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            raise GalleryError(f"{path} has format {stored['format']}: upgrade bovid-match")
        return {a: {n: str(v) for n, v in own.items()} for a, own in stored["animals"].items()}
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise GalleryError(f"{path} is damaged ({error}): put it back from a backup") from error
