"""Plan and make the changes to a gallery's photos. Call these while `journal.writing`."""

import hashlib
import os
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from bovid_match.errors import ClashError, GalleryError, NotFoundError, TakenError
from bovid_match.gallery import attributes, folder, journal, trash
from bovid_match.gallery.attributes import Attributes
from bovid_match.gallery.journal import NEW_PHOTOS, TRASH, Change, Moves
from bovid_match.gallery.naming import Names, file_name
from bovid_match.photos.decode import (
    Photo,
    is_photo,
    original,
    with_box,
)
from bovid_match.photos.files import is_hidden, is_picture
from bovid_match.search.enrolled import content_of


def add(
    root: Path, animal: str, photos: Sequence[Photo], change: Change, given: Attributes
) -> Change:
    """Copy photos into the animal's folder. A new animal inherits no attributes from its ID's past."""
    names, own = Names(root), _places(root, animal)
    home, added = _home(root, animal, own, names), []
    for photo in photos:
        data, suffix = original(photo)
        added.append(names.free(f"{home}/{file_name(photo.name, photo.box, suffix)}"))
        journal.save(root / NEW_PHOTOS / Path(added[-1]).name, data)
    moves = [(f"{NEW_PHOTOS}/{Path(path).name}", path) for path in added]
    moves = moves if (root / home).exists() else [(NEW_PHOTOS, home)]
    after = attributes.updated(attributes.of(root, animal) if own else {}, given)
    moves += attributes.staged(root, {animal: after})
    return journal.commit(root, replace(change, photos=tuple(added)), moves)


def attributes_of(root: Path, animal: str) -> Attributes:
    """None unless it is enrolled: its folder may have been deleted by hand."""
    stored = attributes.of(root, animal)
    return stored if stored and _places(root, animal) else {}


def set_attributes(root: Path, animal: str, given: Attributes) -> Change:
    """Nothing is logged if nothing changes."""
    _enrolled_places(root, animal)
    before = attributes.of(root, animal)
    after = attributes.updated(before, given)
    names = [name for name in before | after if before.get(name) != after.get(name)]
    old, new = ({name: own.get(name, "") for name in names} for own in (before, after))
    notes = (f"{name}: {old[name] or '(none)'} to {new[name] or '(none)'}" for name in names)
    change = Change("set", animal, (), tuple(notes), {"attributes": new, "before": old})
    return (
        journal.commit(root, change, attributes.staged(root, {animal: after})) if names else change
    )


def contents(root: Path, own: Iterable[str]) -> set[str]:
    """Of the photos in these places, as the index names them."""
    paths = (root / path for path in _photos(root, own))
    readable = (path for path in paths if path.is_file() and is_photo(str(path)))
    return {
        content_of(hashlib.sha256(path.read_bytes()).hexdigest(), path.name) for path in readable
    }


def not_yet_filed(root: Path, animal: str, photos: Sequence[Photo]) -> list[Photo]:
    """So that an enrolment can be run again."""
    filed = contents(root, _places(root, animal))
    return [photo for photo in photos if with_box(sha256_of(photo), photo.box) not in filed]


def sha256_of(photo: Photo) -> str:
    return photo.sha256 or hashlib.sha256(original(photo)[0]).hexdigest()


def rename(root: Path, animal: str, new: str, merge: bool) -> Change:
    """The change lists all the photos that `new` has afterwards."""
    own = _enrolled_places(root, animal)
    if new == animal:
        raise GalleryError(f"{animal} has that ID already")
    present = _photos(root, _places(root, new))
    if present and not merge:
        raise TakenError(f"{new} is enrolled already: if the two are one animal, merge them")
    coming, held = attributes.of(root, animal), attributes.of(root, new) if present else {}
    joined = _joined(coming, held)
    details: dict[str, Any] = {"from": animal} | (
        {"merged": True, "before": {animal: coming, new: held}} if present else {}
    )
    change = Change("rename", new, tuple(present), details=details)
    also = attributes.staged(root, {animal: {}, new: joined})
    return _bring_home(root, {place: place for place in own}, new, change, also)


def unmerge(root: Path, key: str) -> Change:
    """Take a merge back, while the record that it made is as it left it."""
    found = [own for own in journal.entries_with(root, key) if own[0].details.get("merged")]
    if not found:
        raise NotFoundError(f"the log has no merge with the key {key}")
    [(merge, moves)] = found
    kept, old, before = str(merge.animal), merge.details["from"], merge.details["before"]
    is_intact = sorted(_photos(root, _places(root, kept))) == sorted(merge.photos)
    if (
        not is_intact
        or _places(root, old)
        or attributes.of(root, kept) != _joined(before[old], before[kept])
    ):
        raise GalleryError(f"{kept} or {old} has changed since they were merged, so that stays")
    back = [(now, then) for then, now in reversed(moves) if not then.startswith(".bovid/")]
    change = Change("unmerge", old, details={"of": key, "other": kept})
    return journal.commit(root, change, [*back, *attributes.staged(root, before)])


def remove(root: Path, animal: str, photos: Sequence[str] | None) -> Change:
    """Move the animal, or some of its photos, to the trash. Its attributes go into the log entry."""
    own = _enrolled_places(root, animal)
    chosen = files = _photos(root, own)
    if photos is not None:
        by_name = {path.partition("/")[2]: path for path in files} | {path: path for path in files}
        if strange := [name for name in photos if name not in by_name]:
            raise NotFoundError(
                f"{animal} has no photo {strange[0]}: `gallery list` gives their names"
            )
        chosen = list(dict.fromkeys(by_name[name] for name in photos))
    is_whole = len(chosen) == len(files)
    change = Change("remove", animal, details={"photos_left": len(files) - len(chosen)})
    change = replace(change, photos=tuple(f"{TRASH}/{change.key}/{path}" for path in chosen))
    moves = [(path, f"{TRASH}/{change.key}/{path}") for path in (own if is_whole else chosen)]
    if is_whole and (held := attributes.of(root, animal)):
        change.details["attributes"] = held
        moves += attributes.staged(root, {animal: {}})
    return journal.commit(root, change, moves)


def restore(root: Path, animal: str, merge: bool, key: str | None) -> Change:
    """Bring back a removal from this animal, under the ID that it has now."""
    removal = trash.removal_of(root, animal, key)
    owner = removal.owner
    is_present = bool(_photos(root, _places(root, owner)))
    if is_present and not (removal.owner_stayed or merge):
        raise TakenError(
            f"{owner} was enrolled again after that removal: rename the new one first or, "
            "if the two are one animal, merge them"
        )
    joined = _joined(removal.attributes, attributes.of(root, owner) if is_present else {})
    change = Change("restore", owner, details={"of": removal.change.key})
    return _bring_home(
        root, removal.origins, owner, change, attributes.staged(root, {owner: joined})
    )


def _joined(coming: Attributes, present: Attributes) -> Attributes:
    if problem := attributes.clash(coming, present):
        raise ClashError(f"the two records cannot be merged, as {problem}: `gallery set` one first")
    return attributes.updated(coming, present)


def _bring_home(
    root: Path, origins: Mapping[str, str], animal: str, change: Change, also: Moves
) -> Change:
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
    return journal.commit(root, replace(change, photos=tuple(photos)), [*moves, *husks, *also])


def _followed(root: Path, place: str, origin: str) -> Path:
    """What a link would lead to if it lay at `origin`; any other file as it is."""
    path = root / place
    if not path.is_symlink():
        return path
    return Path(os.path.normpath(root.resolve() / Path(origin).parent / path.readlink()))


def places(root: Path) -> dict[str, list[str]]:
    """Each animal's folders and loose photos. People can spell one ID in several ways."""
    found: dict[str, list[str]] = {}
    for entry in sorted(os.scandir(root), key=lambda entry: entry.name):
        with suppress(GalleryError):
            if not is_hidden(entry.name) and (entry.is_dir() or is_picture(entry.path)):
                animal = folder.animal_at(entry.name + "/" * entry.is_dir())
                found.setdefault(animal, []).append(entry.name)
    return found


def _places(root: Path, animal: str) -> list[str]:
    return places(root).get(animal, [])


def _enrolled_places(root: Path, animal: str) -> list[str]:
    if own := _places(root, animal):
        return own
    raise NotFoundError(f"no animal with the ID {animal} is in the gallery")


def _home(root: Path, animal: str, own: Sequence[str], names: Names) -> str:
    """The folder that the animal has, or should have. One that is no link comes first."""
    folders = sorted((p for p in own if (root / p).is_dir()), key=lambda p: (root / p).is_symlink())
    return folders[0] if folders else names.for_animal(animal)


def _photos(root: Path, own: Iterable[str]) -> list[str]:
    return [place + inner for place in own for inner in _photos_in(root / place)]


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
