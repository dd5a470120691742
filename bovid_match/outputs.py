"""The one guard for every file that a user asks us to write."""

import os
from collections.abc import Sequence
from pathlib import Path

from bovid_match import durable
from bovid_match.errors import OptionError

PAGE = (".html", ".htm")
PLOT = (".png", ".svg", ".pdf")
TABLE = (".xlsx", ".csv")
VECTORS = (".npz",)
MODEL = (".onnx",)
# An earlier page or plot may be replaced. Each says what made it, near its start or its end.
_OUR_MARKS = (b"Made by bovid-match", b"Matplotlib")
_MARK_WITHIN = 65_536  # bytes


def checked(path: str | os.PathLike[str], suffixes: Sequence[str]) -> Path:
    """Where the file will go. Call it before the long part as well as to write."""
    target = Path(os.path.realpath(path))
    if target.exists() and not _is_replaceable(target):
        problem = "it exists already" + ", and is no earlier report or plot" * (
            suffixes not in (TABLE, VECTORS)
        )
    elif Path(path).suffix.lower() not in suffixes:
        problem = f"its name must end in {' or '.join(suffixes)}"
    elif not (target.parent.is_dir() and os.access(target.parent, os.W_OK)):
        problem = "its folder is missing or read-only"
    elif target.suffix.lower() == ".png" and any((p / ".bovid").is_dir() for p in target.parents):
        problem = "in a gallery it would count as an animal's photo"
    else:
        return target
    raise OptionError(f"cannot write {os.fspath(path)}: {problem}")


def write(path: str | os.PathLike[str], suffixes: Sequence[str], data: bytes) -> None:
    durable.replace(checked(path, suffixes), data)


def _is_replaceable(path: Path) -> bool:
    if path.suffix.lower() not in PAGE + PLOT or not path.is_file():
        return False
    with path.open("rb") as file:
        start = file.read(_MARK_WITHIN)
        file.seek(max(path.stat().st_size - _MARK_WITHIN, 0))
        ends = start + file.read()
    return not ends or any(mark in ends for mark in _OUR_MARKS)
