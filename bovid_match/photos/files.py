"""Tell photos and clips from the other files that lie among them."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bovid_match.errors import OptionError, PhotoError
from bovid_match.photos import clips
from bovid_match.photos.decode import FORMAT_NAMES, PICTURE_SUFFIXES, is_photo

# What systems, file servers and NAS boxes keep beside people's files: bins, snapshots, thumbnails.
SYSTEM_NAMES = {
    *("__macosx", "network trash folder", "temporary items", "thevolumesettingsfolder"),
    *("$recycle.bin", "recycler", "recycled", "system volume information", "thumbs.db"),
    *("desktop.ini", "found.000", "dfsrprivate", "lost+found", "~snapshot", "~snapshots"),
    *("#recycle", "#snapshot", "@eadir", "@tmp", "@sharebin", "@sharesnap"),
    *("@recycle", "@recently-snapshot", "@transcode", "network recycle bin", "trashbox"),
}
StrPath = str | os.PathLike[str]
_PLACEHOLDER = re.compile(r"\.(.+)\.icloud")  # what stands for a file that is only in iCloud


@dataclass
class Found:
    """Each file once. `problems` say what was meant as a photo or a clip, and cannot be read."""

    files: list[Path] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)

    def whole(self) -> list[Path]:
        """The files, for a job that cannot do without any."""
        if self.problems:
            raise PhotoError(self.problems[0])
        return self.files


def find(paths: Iterable[str | os.PathLike[str]], but: Iterable[Path] = ()) -> Found:
    """The given files, and the photos and clips at any depth in the given folders, `but` for these."""
    found, seen = Found(), {os.path.realpath(path) for path in but}
    if not (given := list(map(Path, paths))):
        raise OptionError("give at least one photo, clip or folder")
    for path in given:
        if not os.path.exists(path):
            found.problems.append(f"{path}: no such file or directory")
        elif path.is_dir():
            found.files += _walk(path, seen, found.problems)
        elif _is_new(path, seen):
            found.files.append(path)
    if not found.files:
        raise PhotoError(
            found.problems[0] if found.problems else f"{given[0]}: holds no photo or clip"
        )
    return found


def flattened(given: Iterable[Any]) -> list[str | os.PathLike[str]]:
    """Each is a path, or a list of paths."""
    lists = (
        [own] if isinstance(own, str | bytes) or not isinstance(own, Iterable) else own
        for own in given
    )
    paths: list[Any] = [path for own in lists for path in own]
    if not all(isinstance(path, str | os.PathLike) for path in paths):
        raise OptionError("give the paths of photos, clips or folders")
    return paths


def natural(name: str) -> str:
    """A key by which 9.jpg sorts before 10.jpg."""
    return re.sub(r"\d+", lambda number: number[0].zfill(20), name)


def is_hidden(name: str) -> bool:
    return real_name(name).startswith(".") or name.lower() in SYSTEM_NAMES


def is_picture(path: str) -> bool:
    """Whether a file is meant as a photo of an animal, be it one that we can read or not."""
    return why_unread(os.path.basename(path)) is not None or is_photo(path)


def real_name(name: str) -> str:
    found = name.startswith(".") and _PLACEHOLDER.fullmatch(name)
    return found[1] if found else name


def why_unread(name: str) -> str | None:
    """For a file that is no photo that we read, but is named like a picture."""
    suffix = os.path.splitext(real_name(name))[1].lower()
    if suffix not in PICTURE_SUFFIXES and suffix not in clips.SUFFIXES:
        return None
    if real_name(name) != name:
        return "only in the cloud: download it, and keep it on this disk"
    if suffix in clips.SUFFIXES:
        return "a clip is not read here; `enroll` picks its frames"
    return f"not a {FORMAT_NAMES} image: save it as one"


def _is_new(path: Path, seen: set[str]) -> bool:
    real = os.path.realpath(path)
    is_new = real not in seen
    seen.add(real)
    return is_new


def _walk(top: Path, seen: set[str], problems: list[str]) -> Iterator[Path]:
    def complain(error: OSError) -> None:
        problems.append(f"{error.filename}: {str(error.strerror).lower()}")

    for folder, inner, names in os.walk(top, onerror=complain, followlinks=True):
        if not _is_new(Path(folder), seen):
            inner.clear()
            continue
        inner[:] = sorted((name for name in inner if not is_hidden(name)), key=natural)
        paths = [Path(folder, name) for name in sorted(names, key=natural) if not is_hidden(name)]
        readable = dict.fromkeys(filter(_is_readable, paths))
        yield from (path for path in readable if _is_new(path, seen))
        stems = {path.stem for path in readable}  # a camera's raw file lies beside its JPEG
        rest = (path for path in paths if path not in readable and path.stem not in stems)
        problems += [f"{path}: {why}" for path in rest if (why := why_unread(path.name))]


def _is_readable(path: Path) -> bool:
    """One that is only named like a photo or a clip counts too, so that its damage is reported."""
    if path.exists() and not path.is_file():  # reading a pipe would wait for ever
        return False
    return path.suffix.lower() in clips.SUFFIXES or is_photo(str(path)) or clips.is_clip(path)
