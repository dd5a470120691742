"""List the photos in a gallery folder. Nothing here writes."""

import os
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from bovid_match.errors import GalleryError
from bovid_match.gallery import journal
from bovid_match.gallery.ids import id_of
from bovid_match.gallery.watcher import Watcher
from bovid_match.photos.decode import is_photo
from bovid_match.photos.files import is_hidden, real_name, why_unread

MAX_DEPTH = 8  # folders below an animal's own; real galleries use one, for the date
LAYOUT = "put each animal's photos in a folder named after it, as in herd/0042/left.jpg"
# A file changed this recently could change again and keep its stamp: FAT keeps times to 2 s.
_SETTLING_NS = 2_000_000_000
# Unwatched folders that a scan lists again whatever their stamp: all, or else this many in turn.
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
    """`children` are the subfolders' prefixes and real paths. One that `is_watched` reports changes."""

    stamp: str | None = None
    has_other_files: bool = False
    is_watched: bool = False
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
    return Scanner(root, is_wanted, watches=False).scan()


def stamp(status: os.stat_result) -> str:
    """The change time and inode expose a swap that kept the size and the modification time."""
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def settled_stamp(path: Path) -> str | None:
    """None if the next change might keep the stamp."""
    with suppress(OSError):
        if _settled(status := os.stat(path), time.time_ns() - _SETTLING_NS):
            return stamp(status)
    return None


def has_stamps(root: Path, stamps: dict[str, str]) -> bool:
    start = os.path.join(root, "")
    return all(_stamp_at(start + path) == own for path, own in stamps.items())


def animal_at(path: str) -> str:
    """The animal that a relative path belongs to. A folder's path ends in a slash."""
    folder, nested, _ = path.partition("/")
    return id_of(folder if nested else os.path.splitext(real_name(path))[0])


class Scanner:
    """Lists a folder again only if the watcher or its stamp shows a change, or if it is its turn.

    Overwriting a photo in place leaves its folder's stamp alone, hence the turns.
    """

    def __init__(
        self, root: Path, is_wanted: Callable[[str], bool] | None = None, watches: bool = True
    ) -> None:
        self._root, self._is_wanted, self._watches = os.path.join(root, ""), is_wanted, watches
        self._folders: dict[str, _Folder] = {}
        self._unwatched: list[str] = []
        self._listing, self._watcher = Listing(), Watcher(False)
        self._turn = 0

    def forget(self) -> None:
        self._folders, self._unwatched = {}, []

    def scan(self) -> Listing:
        """Every photo, sorted by animal and path. It is the same object while nothing changes."""
        real = os.path.realpath(checked_root(self._root))
        if (reported := self._watcher.changed()) is None or not self._folders:
            self.forget()
            self._watcher, reported = Watcher(self._watches), set()
        known = self._folders
        due = {prefix for prefix in reported if prefix in known} | self._restamped(
            ["", *self._unwatched]
        )
        if due:  # a folder that was swapped for another takes all those below it along
            due |= self._restamped(known)
        fresh = {prefix: self._list(prefix) for prefix in due | self._in_turn()}
        if known and all(
            folder == known[prefix] and all(file.settled for file in folder.files)
            for prefix, folder in fresh.items()
        ):
            return self._listing
        folders = dict(self._walk("", (real,), known | fresh))
        self._folders, self._listing = folders, _joined(folders)
        self._unwatched = [prefix for prefix, folder in folders.items() if not folder.is_watched]
        return self._listing

    def stamps(self, listing: Listing) -> dict[str, str] | None:
        """Of each folder and photo, if this is the last listing and no change to it can keep them."""
        folders = {prefix: own.stamp for prefix, own in self._folders.items() if own.stamp}
        photos = {file.path: file.stamp for file in listing.files if file.settled}
        is_settled = (len(folders), len(photos)) == (len(self._folders), len(listing.files))
        return (
            folders | photos
            if listing is self._listing and is_settled and not listing.problems
            else None
        )

    def _restamped(self, prefixes: Iterable[str]) -> set[str]:
        known = self._folders
        return {p for p in prefixes if p in known and known[p].stamp != _stamp_at(self._root + p)}

    def _in_turn(self) -> set[str]:
        if len(self._unwatched) <= _FEW_FOLDERS:
            return set(self._unwatched)
        start = self._turn % len(self._unwatched)
        self._turn = start + _FOLDERS_IN_TURN
        # The root is as long to list as all the rest, and seldom holds photos.
        return set(self._unwatched[start : self._turn]) - {""}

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
            # With no final slash, a link is declined: its target can be swapped without a report.
            is_watched = self._watcher.watch(self._root + prefix[:-1], prefix, status.st_dev)
            entries = list(os.scandir(self._root + prefix))
        except OSError as error:
            folder.pass_over(prefix or self._root, str(error.strerror))
            return folder
        folder.stamp = stamp(status) if _settled(status, settled_before) else None
        unread, folder.is_watched = {}, is_watched and folder.stamp is not None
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
                    # A photo with another name elsewhere can change without a report.
                    folder.is_watched &= settled and status.st_nlink == 1 and not entry.is_symlink()
                elif why := why_unread(entry.name):
                    unread[path] = why
                else:
                    folder.has_other_files = True
            except OSError as error:
                folder.pass_over(path, str(error.strerror))
                folder.is_watched = False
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


def _stamp_at(path: str) -> str:
    try:
        return stamp(os.stat(path))
    except OSError:
        return ""


def _settled(status: os.stat_result, before_ns: int) -> bool:
    """On Windows, `st_ctime` is when the file was created, so both times must be old.

    A time far in the future comes from a wrong clock, and would never settle.
    """
    latest = before_ns + 30 * _SETTLING_NS
    return not (
        before_ns <= status.st_mtime_ns < latest or before_ns <= status.st_ctime_ns < latest
    )
