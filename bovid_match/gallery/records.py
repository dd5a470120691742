"""Plan and make the changes to a gallery's photos. Call these while `journal.writing`."""

import hashlib
import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path, PurePosixPath

from bovid_match.errors import GalleryError
from bovid_match.gallery import folder, ids, journal
from bovid_match.gallery.journal import STAGING, TRASH, Change
from bovid_match.photos.decode import SUFFIXES, Photo, is_photo, original

_STEM_LENGTH = 40  # characters of a photo's own name that are kept


def add(root: Path, animal: str, photos: Sequence[Photo], change: Change) -> Change:
    """Copy photos into the animal's folder."""
    home = _home(root, animal)
    names = _Names(root / home)
    added = []
    for photo in photos:
        data, suffix = original(photo)
        added.append(names.free(_file_name(photo.name, suffix)))
        journal.save(root / STAGING / "new" / added[-1], data)
    moves = [(f"{STAGING}/new/{name}", f"{home}/{name}") for name in added]
    change = replace(change, photos=tuple(target for _, target in moves))
    return journal.commit(
        root, change, moves if (root / home).exists() else [(f"{STAGING}/new", home)]
    )


def not_yet_filed(root: Path, animal: str, photos: Sequence[Photo]) -> list[Photo]:
    """So that an enrolment can be run again."""
    paths = (root / path for path in _files(root, _places(root, animal)))
    filed = {hashlib.sha256(p.read_bytes()).hexdigest() for p in paths if is_photo(str(p))}
    return [
        p for p in photos if (p.sha256 or hashlib.sha256(original(p)[0]).hexdigest()) not in filed
    ]


def rename(root: Path, animal: str, new: str, merge: bool) -> Change:
    places, change = _enrolled_places(root, animal), Change("rename", new, details={"from": animal})
    if new == animal:
        raise GalleryError(f"{animal} has that ID already")
    if _files(root, _places(root, new)) and not merge:
        raise GalleryError(f"{new} is enrolled already: if the two are one animal, merge them")
    return _bring_home(root, places, new, change)


def remove(root: Path, animal: str, photos: Sequence[str] | None) -> Change:
    """Move the animal, or some of its photos, to the trash."""
    places, change = _enrolled_places(root, animal), Change("remove", animal)
    files = _files(root, places)
    if photos is not None:
        by_name = {path.partition("/")[2]: path for path in files} | {path: path for path in files}
        if strange := [name for name in photos if name not in by_name]:
            raise GalleryError(
                f"{animal} has no photo {strange[0]}: `gallery list` gives their names"
            )
        chosen = list(dict.fromkeys(by_name[name] for name in photos))
        places, files = places if len(chosen) == len(files) else chosen, chosen
    change = replace(change, photos=tuple(f"{TRASH}/{change.key}/{path}" for path in files))
    return journal.commit(root, change, [(p, f"{TRASH}/{change.key}/{p}") for p in places])


def restore(root: Path, animal: str) -> Change:
    """Bring back what was last removed from this animal."""
    for removal, moves in journal.history(root, "remove"):
        places = [target for _, target in moves if os.path.lexists(root / target)]
        if removal.animal == animal and places:
            return _bring_home(
                root, places, animal, Change("restore", animal, details={"of": removal.key})
            )
    raise GalleryError(f"the trash holds nothing of {animal}")


def _bring_home(root: Path, places: list[str], animal: str, change: Change) -> Change:
    """Move folders and loose photos into the animal's folder, renaming what would collide."""
    home = _home(root, animal)
    if len(places) == 1 and (root / places[0]).is_dir() and not (root / home).exists():
        moves, husks = [(places[0], home)], []
    else:
        names, folders = _Names(root / home), [p for p in places if (root / p).is_dir()]
        sources = [p for p in places if p not in folders]
        sources += [f"{p}/{name}" for p in folders for name in sorted(os.listdir(root / p))]
        moves = [(source, f"{home}/{names.free(PurePosixPath(source).name)}") for source in sources]
        husks = [(p, f"{TRASH}/{change.key}/{PurePosixPath(p).name}") for p in folders]
    photos = tuple(
        new + path.removeprefix(old) for old, new in moves for path in _files(root, [old])
    )
    return journal.commit(root, replace(change, photos=photos), moves + husks)


def _places(root: Path, animal: str) -> list[str]:
    """The animal's folders and loose photos. People can spell one ID in several ways."""
    found = []
    for entry in os.scandir(root):
        with suppress(GalleryError):
            own = folder.animal_at(entry.name + "/" * entry.is_dir()) == animal
            if (
                own
                and not folder.is_hidden(entry.name)
                and (entry.is_dir() or is_photo(entry.path))
            ):
                found.append(entry.name)
    return sorted(found)


def _enrolled_places(root: Path, animal: str) -> list[str]:
    if places := _places(root, animal):
        return places
    raise GalleryError(f"no animal with the ID {animal} is in the gallery")


def _home(root: Path, animal: str) -> str:
    """The folder that the animal has, or should have."""
    folders = [name for name in _places(root, animal) if (root / name).is_dir()]
    return folders[0] if folders else ids.safe_name(animal, _Names(root).taken)


def _files(root: Path, places: Iterable[str]) -> list[str]:
    paths = (p for place in places for p in (root / place, *sorted((root / place).rglob("*"))))
    return [
        p.relative_to(root).as_posix()
        for p in paths
        if p.is_file() and not folder.is_hidden(p.name)
    ]


def _file_name(name: str, suffix: str) -> str:
    last = re.split(r"[/\\]", name)[-1]
    stem, own = os.path.splitext(last)
    stem, suffix = (stem, own) if own.lower() in SUFFIXES else (last, suffix)
    return (
        ids.safe_name(re.sub(r"[^\w .@()-]", "_", stem)[-_STEM_LENGTH:].strip(". ") or "photo")
        + suffix
    )


class _Names:
    """Hands out names that nothing in a folder has, in any case."""

    def __init__(self, parent: Path) -> None:
        self.taken = set(map(ids.folded, os.listdir(parent) if parent.is_dir() else ()))

    def free(self, wanted: str) -> str:
        (stem, suffix), name, number = os.path.splitext(wanted), wanted, 1
        while ids.folded(name) in self.taken:
            number += 1
            name = f"{stem} ({number}){suffix}"
        self.taken.add(ids.folded(name))
        return name
