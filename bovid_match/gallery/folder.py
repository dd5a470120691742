"""List the photos in a gallery folder. Nothing here writes."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bovid_match.errors import GalleryError
from bovid_match.gallery.ids import id_of
from bovid_match.photos.decode import is_photo

MAX_DEPTH = 8  # folders below an animal's own; real galleries use one, for the date
LAYOUT = "put each animal's photos in a folder named after it, as in herd/0042/left.jpg"
_SYSTEM_NAMES = {
    "__macosx",
    "@eadir",
    "$recycle.bin",
    "system volume information",
    "lost+found",
    "thumbs.db",
}


@dataclass(frozen=True, order=True)
class PhotoFile:
    """`path` is relative to the gallery, with forward slashes. `stamp` changes when the file does."""

    animal: str
    path: str
    stamp: str
    changed_ns: int


@dataclass
class Listing:
    files: list[PhotoFile] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)


def checked_root(root: str | os.PathLike[str]) -> Path:
    if not os.path.isdir(root):
        state = "is not a folder" if os.path.exists(root) else "does not exist"
        raise GalleryError(f"the gallery {os.fspath(root)} {state}: {LAYOUT}")
    return Path(root).absolute()


def scan(root: Path) -> Listing:
    """Every photo under `root`, sorted by animal and path."""
    listing = Listing()
    for path, status in _walk(os.fspath(checked_root(root)), "", (), listing.problems):
        folder, nested, _ = path.partition("/")
        try:
            animal = id_of(folder if nested else os.path.splitext(path)[0])
        except GalleryError as error:
            listing.problems.append(f"{folder}: {error}")
            continue
        # The change time and inode expose a swap that kept the size and the modification time.
        stamp = f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"
        listing.files.append(PhotoFile(animal, path, stamp, status.st_ctime_ns))
    listing.files.sort()
    return listing


def _walk(
    folder: str, prefix: str, above: tuple[str, ...], problems: list[str]
) -> Iterator[tuple[str, os.stat_result]]:
    """`above` holds the real paths of the folders being walked, to stop a link that loops."""
    try:
        entries = list(os.scandir(folder))
    except OSError as error:
        problems.append(f"{prefix or folder}: {error.strerror}")
        return
    above = above or (os.path.realpath(folder),)
    for entry in entries:
        if entry.name.startswith(".") or entry.name.lower() in _SYSTEM_NAMES:
            continue
        path = prefix + entry.name
        try:
            status = entry.stat()
        except OSError as error:
            problems.append(f"{path}: {error.strerror}")
            continue
        if entry.is_file() and is_photo(entry.path):
            yield path, status
        elif entry.is_dir():
            real = (
                os.path.realpath(entry)
                if entry.is_symlink()
                else os.path.join(above[-1], entry.name)
            )
            if len(above) > MAX_DEPTH + 1:
                problems.append(f"{path}: nested more than {MAX_DEPTH} folders deep")
            elif real not in above:
                yield from _walk(entry.path, path + "/", (*above, real), problems)
