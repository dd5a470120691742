"""Read a CSV of queries or enrolments as spreadsheets save it."""

import csv
import io
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import charset_normalizer

from bovid_match.errors import BatchError

MAX_BYTES = 100_000_000  # about a million rows
_HEADER_WITHIN = 50  # lines; titles and notes may stand above the header
_DELIMITERS = ",;\t|"
_PHOTO_COLUMN = re.compile(r"photo_?([a-z]|\d+)?")
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel, LibreOffice and Numbers write


@dataclass(frozen=True)
class Row:
    """One query. A row with a `problem` cannot be answered, but the others can."""

    query: str
    photos: tuple[Path, ...]
    animal: str = ""
    problem: str = ""


def read_batch(path: str | os.PathLike[str], with_animal: bool = False) -> list[Row]:
    """The rows of a file with the columns query, photo_a, photo_b..., and perhaps animal."""
    return _read(Path(path), ["query", "animal"] if with_animal else ["query"])


def read_enrolments(path: str | os.PathLike[str]) -> list[Row]:
    """One row for each animal, from the columns animal and photo_a... An animal may have many lines."""
    animals: dict[str, Row] = {}
    for row in _read(Path(path), ["animal"]):
        key = row.animal or row.problem
        first = animals.get(key, Row("", (), row.animal))
        animals[key] = replace(
            first, photos=first.photos + row.photos, problem=first.problem or row.problem
        )
    return list(animals.values())


def _read(path: Path, required: list[str]) -> list[Row]:
    try:
        header, lines = _find_header(_text(path), required)
        rows = [
            _row(header, cells, number, path.parent, required)
            for number, cells in lines
            if any(cells) and _names(cells) != header
        ]
    except (BatchError, csv.Error) as error:
        raise BatchError(f"{path}: {error}") from error
    except OSError as error:
        raise BatchError(f"{path}: {error.strerror}") from error
    if not rows:
        raise BatchError(f"{path}: there are no rows under the header")
    return rows


def _text(path: Path) -> str:
    with path.open("rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BatchError(f"larger than the limit of {MAX_BYTES // 10**6} MB: split it")
    match = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10).best()
    if match is None or "\0" in str(match):
        raise BatchError("not a text file: save it as CSV UTF-8")
    return str(match)


def _lines(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text, newline=None), delimiter=delimiter, skipinitialspace=True)
    for cells in reader:
        yield reader.line_num, [cell.strip() for cell in cells]


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", "_", cell.lstrip("\ufeff").lower()) for cell in cells]


def _find_header(
    text: str, required: list[str]
) -> tuple[list[str], Iterator[tuple[int, list[str]]]]:
    """The delimiter is the one under which some early line holds the required names."""
    for delimiter in _DELIMITERS:
        lines = _lines(text, delimiter)
        for number, cells in lines:
            names = _names(cells)
            if set(required) <= set(names) and any(map(_PHOTO_COLUMN.fullmatch, names)):
                for name in names:
                    if names.count(name) > 1 and (
                        name in required or _PHOTO_COLUMN.fullmatch(name)
                    ):
                        raise BatchError(f"line {number} has two columns named {name}")
                return names, lines
            if number >= _HEADER_WITHIN:
                break
    raise BatchError(
        f"no header line with the columns {', '.join(required)}, photo_a (and perhaps photo_b)"
    )


def _row(
    header: list[str], cells: list[str], number: int, folder: Path, required: list[str]
) -> Row:
    values = dict(zip(header, cells, strict=False))
    names = [
        name for column, name in sorted(values.items()) if name and _PHOTO_COLUMN.fullmatch(column)
    ]
    photos = tuple(folder / name.replace("\\", "/") for name in names)
    problem = ""
    if any("\n" in name for name in names):
        raise BatchError(f"a quotation mark is left open in a photo's name before line {number}")
    if any(cells[len(header) :]):
        problem = f"line {number} has more cells than the header: put names with commas in quotes"
    elif not photos:
        problem = f"line {number} names no photo"
    elif empty := [name for name in required if not values.get(name)]:
        problem = f"line {number} has no {empty[0]}"
    query, animal = (
        values.get(name, "").replace("\xa0", " ") if name in required else ""
        for name in ("query", "animal")
    )
    return Row(query, photos, animal, problem)
