"""Plan and make the changes to a gallery's photos. Call these while `journal.writing`."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from bovid_match.errors import GalleryError
from bovid_match.gallery import folder, journal, trash
from bovid_match.gallery.journal import NEW_PHOTOS, TRASH, Change
from bovid_match.gallery.naming import Names, file_name
from bovid_match.photos.decode import (
    Photo,
    box_in,
    is_photo,
    original,
)
from bovid_match.photos.files import is_hidden, is_picture


def add(root: Path, animal: str, photos: Sequence[Photo], change: Change) -> Change:
    """Copy photos into the animal's folder."""
    names = Names(root)
    home, added = _home(root, animal, _places(root, animal), names), []
    for photo in photos:
        data, suffix = original(photo)
        added.append(names.free(f"{home}/{file_name(photo.name, photo.box, suffix)}"))
        journal.save(root / NEW_PHOTOS / Path(added[-1]).name, data)
    moves = [(f"{NEW_PHOTOS}/{Path(path).name}", path) for path in added]
    return journal.commit(
        root,
        replace(change, photos=tuple(added)),
        moves if (root / home).exists() else [(NEW_PHOTOS, home)],
    )


def not_yet_filed(root: Path, animal: str, photos: Sequence[Photo]) -> list[Photo]:
    """So that an enrolment can be run again."""
    paths = (root / path for path in _photos(root, _places(root, animal)))
    readable = (path for path in paths if path.is_file() and is_photo(str(path)))
    filed = {
        (hashlib.sha256(path.read_bytes()).hexdigest(), box_in(path.name)) for path in readable
    }
    return [
        photo
        for photo in photos
        if (photo.sha256 or hashlib.sha256(original(photo)[0]).hexdigest(), photo.box) not in filed
    ]


def rename(root: Path, animal: str, new: str, merge: bool) -> Change:
    """The change lists all the photos that `new` has afterwards."""
    places = _enrolled_places(root, animal)
    if new == animal:
        raise GalleryError(f"{animal} has that ID already")
    present = _photos(root, _places(root, new))
    if present and not merge:
        raise GalleryError(f"{new} is enrolled already: if the two are one animal, merge them")
    change = Change("rename", new, tuple(present), details={"from": animal})
    return _bring_home(root, {place: place for place in places}, new, change)


def remove(root: Path, animal: str, photos: Sequence[str] | None) -> Change:
    """Move the animal, or some of its photos, to the trash."""
    places = _enrolled_places(root, animal)
    chosen = files = _photos(root, places)
    if photos is not None:
        by_name = {path.partition("/")[2]: path for path in files} | {path: path for path in files}
        if strange := [name for name in photos if name not in by_name]:
            raise GalleryError(
                f"{animal} has no photo {strange[0]}: `gallery list` gives their names"
            )
        chosen = list(dict.fromkeys(by_name[name] for name in photos))
    change = Change("remove", animal, details={"photos_left": len(files) - len(chosen)})
    change = replace(change, photos=tuple(f"{TRASH}/{change.key}/{path}" for path in chosen))
    moved = places if len(chosen) == len(files) else chosen
    return journal.commit(root, change, [(p, f"{TRASH}/{change.key}/{p}") for p in moved])


def restore(root: Path, animal: str, merge: bool) -> Change:
    """Bring back what was last removed from this animal, under the ID that it has now."""
    removal = trash.last_removal(root, animal)
    if not (removal.owner_stayed or merge) and _photos(root, _places(root, removal.owner)):
        raise GalleryError(
            f"{removal.owner} was enrolled again after that removal: rename the new one first or, "
            "if the two are one animal, merge them"
        )
    change = Change("restore", removal.owner, details={"of": removal.key})
    return _bring_home(root, removal.origins, removal.owner, change)


def _bring_home(root: Path, origins: Mapping[str, str], animal: str, change: Change) -> Change:
    """Move files and folders to an animal, renaming what would collide.

    `origins` says where in the gallery each one lies or last lay. A link stays that deep, since a
    relative one would lead elsewhere from another depth.
    """
    names, moves, husks, photos = Names(root), [], [], list(change.photos)

    def move(source: str, origin: str, target: str) -> None:
        moves.append((source, target))
        photos.extend(target + inner for inner in _photos_in(_followed(root, source, origin)))

    links = [p for p, origin in origins.items() if "/" not in origin and (root / p).is_symlink()]
    rest = [place for place in origins if place not in links]
    home = _home(root, animal, _places(root, animal), names) if rest else ""
    for place in rest:
        origin = origins[place]
        if "/" in origin or not (root / place).is_dir():
            move(place, origin, names.free(f"{home}/{origin.split('/', 1)[-1]}"))
        elif len(rest) == 1 and not os.path.lexists(root / home):
            move(place, origin, home)
        else:
            for name in sorted(os.listdir(root / place)):
                move(f"{place}/{name}", f"{origin}/{name}", names.free(f"{home}/{name}"))
            husks.append((place, f"{TRASH}/{change.key}/{origin}"))
    for place in links:
        is_folder = _followed(root, place, origins[place]).is_dir()
        suffix = "" if is_folder else Path(origins[place]).suffix or ".jpg"
        move(place, origins[place], names.for_animal(animal, suffix))
    return journal.commit(root, replace(change, photos=tuple(photos)), moves + husks)


def _followed(root: Path, place: str, origin: str) -> Path:
    """What a link would lead to if it lay at `origin`; any other file as it is."""
    path = root / place
    if not path.is_symlink():
        return path
    return Path(os.path.normpath(root.resolve() / Path(origin).parent / path.readlink()))


def _places(root: Path, animal: str) -> list[str]:
    """The animal's folders and loose photos. People can spell one ID in several ways."""
    found = []
    for entry in os.scandir(root):
        with suppress(GalleryError):
            own = folder.animal_at(entry.name + "/" * entry.is_dir()) == animal
            if own and not is_hidden(entry.name) and (entry.is_dir() or is_picture(entry.path)):
                found.append(entry.name)
    return sorted(found)


def _enrolled_places(root: Path, animal: str) -> list[str]:
    if places := _places(root, animal):
        return places
    raise GalleryError(f"no animal with the ID {animal} is in the gallery")


def _home(root: Path, animal: str, places: Sequence[str], names: Names) -> str:
    """The folder that the animal has, or should have. One that is no link comes first."""
    folders = sorted(
        (p for p in places if (root / p).is_dir()), key=lambda p: (root / p).is_symlink()
    )
    return folders[0] if folders else names.for_animal(animal)


def _photos(root: Path, places: Iterable[str]) -> list[str]:
    return [place + inner for place in places for inner in _photos_in(root / place)]


def _photos_in(path: Path) -> list[str]:
    """The pictures at or under `path`, each as what to add to that path."""
    if not path.is_dir():
        return [""] if not is_hidden(path.name) and is_picture(str(path)) else []
    inner = (own.relative_to(path) for own in sorted(path.rglob("*")) if not own.is_dir())
    return [
        f"/{own.as_posix()}"
        for own in inner
        if not any(map(is_hidden, own.parts)) and is_picture(str(path / own))
    ]
