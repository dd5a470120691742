"""List the photos in a gallery folder. Nothing here writes."""

import os
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

from bovid_match.errors import GalleryError
from bovid_match.gallery import journal
from bovid_match.gallery.ids import id_of
from bovid_match.photos.decode import is_photo
from bovid_match.photos.files import is_hidden, real_name, why_unread

MAX_DEPTH = 8  # folders below an animal's own; real galleries use one, for the date
LAYOUT = "put each animal's photos in a folder named after it, as in herd/0042/left.jpg"
# A file changed this recently could change again and keep its stamp: FAT keeps times to 2 s.
_SETTLING_NS = 2_000_000_000
# Folders that a scan lists again although their stamp is the same: all, or else this many in turn.
_FEW_FOLDERS, _FOLDERS_IN_TURN = 500, 50


class PhotoFile(NamedTuple):
    """`path` is relative to the gallery, with forward slashes. Once `settled`, `stamp` changes with it."""

    animal: str
    path: str
    stamp: str
    settled: bool


@dataclass
class Listing:
    """`problems` say what was passed over, and `passed_over` holds the animals that it was of."""

    files: list[PhotoFile] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)
    passed_over: set[str] = field(default_factory=set)

    def pass_over(self, path: str, why: str) -> None:
        self.problems.append(f"{path}: {why}")
        with suppress(GalleryError):
            self.passed_over.add(animal_at(path))


@dataclass
class _Folder(Listing):
    """`children` are the subfolders' prefixes and real paths."""

    changed_ns: int | None = None
    has_other_files: bool = False
    children: list[tuple[str, str]] = field(default_factory=list)


def checked_root(root: str | os.PathLike[str]) -> Path:
    if not os.path.isdir(root):
        state = "is not a folder" if os.path.exists(root) else "does not exist"
        raise GalleryError(f"the gallery {os.fspath(root)} {state}: {LAYOUT}")
    return Path(root).absolute()


@contextmanager
def provisional(root: Path) -> Iterator[None]:
    """Create a gallery if there is none, and take it away again if nothing goes into it."""
    made = [path for path in (root, *root.parents) if not os.path.lexists(path)]
    if made:
        root.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        with suppress(OSError):  # only empty folders are removed
            if made and os.listdir(root) == [".bovid"]:
                journal.remove_if_unused(root)
            for path in made:
                path.rmdir()


def scan(root: Path, is_wanted: Callable[[str], bool] | None = None) -> Listing:
    """The folders of animals that are not wanted are not opened."""
    return Scanner(root, is_wanted).scan()


def stamp(status: os.stat_result) -> str:
    """The change time and inode expose a swap that kept the size and the modification time."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def animal_at(path: str) -> str:
    """The animal that a relative path belongs to. A folder's path ends in a slash."""
    folder, nested, _ = path.partition("/")
    return id_of(folder if nested else os.path.splitext(real_name(path))[0])


class Scanner:
    """Lists a folder again only if its entries have changed, or if it is its turn.

    Overwriting a photo in place leaves its folder's stamp alone, hence the turns.
    """

    def __init__(self, root: Path, is_wanted: Callable[[str], bool] | None = None) -> None:
        self._root, self._is_wanted = os.path.join(root, ""), is_wanted
        self._folders: dict[str, _Folder] = {}
        self._listing = Listing()
        self._turn = 0

    def forget(self) -> None:
        self._folders = {}

    def scan(self) -> Listing:
        """Every photo, sorted by animal and path. It is the same object while nothing changes."""
        real = os.path.realpath(checked_root(self._root))
        known = self._folders
        count = len(known) if len(known) <= _FEW_FOLDERS else _FOLDERS_IN_TURN
        due = set(islice(cycle(known), self._turn, self._turn + count))
        self._turn = (self._turn + count) % max(len(known), 1)
        if len(known) > count:
            due.discard("")  # as long to list as all the rest, and seldom holds photos
        due.update(p for p, folder in known.items() if folder.changed_ns != self._changed_ns(p))
        fresh = {prefix: self._list(prefix) for prefix in due}
        if known and all(
            folder == known[prefix] and all(file.settled for file in folder.files)
            for prefix, folder in fresh.items()
        ):
            return self._listing
        folders = dict(self._walk("", (real,), known | fresh))
        self._folders, self._listing = folders, _joined(folders)
        return self._listing

    def _changed_ns(self, prefix: str) -> int:
        try:
            return _folder_stamp(os.stat(self._root + prefix))
        except OSError:
            return -1

    def _walk(
        self, prefix: str, above: tuple[str, ...], known: dict[str, _Folder]
    ) -> Iterator[tuple[str, _Folder]]:
        """`above` holds the real paths of the folders being walked, to stop a link that loops."""
        folder = known.get(prefix) or self._list(prefix)
        yield prefix, folder
        for child, target in folder.children:
            real = target or f"{above[-1]}{os.sep}{child[len(prefix) : -1]}"
            if real not in above:
                yield from self._walk(child, (*above, real), known)

    def _list(self, prefix: str) -> _Folder:
        folder, settled_before = _Folder(), time.time_ns() - _SETTLING_NS
        try:
            status = os.stat(self._root + prefix)
            entries = list(os.scandir(self._root + prefix))
        except OSError as error:
            folder.pass_over(prefix or self._root, str(error.strerror))
            return folder
        folder.changed_ns = _folder_stamp(status) if _settled(status, settled_before) else None
        unread = {}
        for entry in (entry for entry in entries if not is_hidden(entry.name)):
            path = prefix + entry.name
            try:
                if self._is_wanted and not self._is_wanted(animal_at(path + "/" * entry.is_dir())):
                    continue
                if entry.is_dir() and prefix.count("/") > MAX_DEPTH:
                    folder.pass_over(path, f"nested more than {MAX_DEPTH} folders deep")
                elif entry.is_dir():
                    folder.children.append(
                        (path + "/", os.path.realpath(entry) if entry.is_symlink() else "")
                    )
                elif (status := os.stat(entry)) and entry.is_file() and is_photo(entry.path):
                    settled = _settled(status, settled_before)
                    folder.files.append(PhotoFile(animal_at(path), path, stamp(status), settled))
                elif why := why_unread(entry.name):
                    unread[path] = why
                else:
                    folder.has_other_files = True
            except OSError as error:
                folder.pass_over(path, str(error.strerror))
            except GalleryError as error:
                folder.problems.append(f"{path.partition('/')[0]}: {error}")
        # A camera's raw file, or a live photo's clip, lies beside the photo that we do read.
        stems = {os.path.splitext(file.path)[0] for file in folder.files} if unread else set()
        for path, why in unread.items():
            if os.path.splitext(path)[0] not in stems:
                folder.pass_over(path, why)
        return folder


def _joined(folders: dict[str, _Folder]) -> Listing:
    listing = Listing(
        sorted(file for folder in folders.values() for file in folder.files),
        [problem for folder in folders.values() for problem in folder.problems],
        set().union(*(folder.passed_over for folder in folders.values())),
    )
    inner = [(prefix.partition("/")[0], own) for prefix, own in folders.items() if prefix]
    filled = {name for name, own in inner if own.has_other_files}
    accounted_for = {name for name, own in inner if own.files or own.problems}
    listing.problems += [f"{name}: holds files, but no photo" for name in filled - accounted_for]
    return listing


def _folder_stamp(status: os.stat_result) -> int:
    return status.st_mtime_ns + status.st_ctime_ns + status.st_ino


def _settled(status: os.stat_result, before_ns: int) -> bool:
    """On Windows, `st_ctime` is when the file was created, so both times must be old.

    A time far in the future comes from a wrong clock, and would never settle.
    """
    times = status.st_mtime_ns, status.st_ctime_ns
    return not any(before_ns <= time_ns < before_ns + 30 * _SETTLING_NS for time_ns in times)
