"""Read a CSV of queries or enrolments as spreadsheets save it."""

import csv
import io
import logging
import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path

import charset_normalizer

from bovid_match.errors import BatchError
from bovid_match.photos import clips, decode

log = logging.getLogger(__name__)

MAX_BYTES = 100_000_000  # about a million rows
_HEADER_WITHIN = 50  # lines; titles and notes may stand above the header
_DELIMITERS = ",;\t|"
_PHOTO_COLUMN = re.compile(r"photo(_[a-z]|_?\d+|[a-e])?")  # others count if they name photos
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
        header, delimiter, records = _find_header(_text(path), required)
        body = {
            number: _checked_cells(cells, number, delimiter, path.parent)
            for number, cells in records
            if "".join(cells).strip() and _names(cells) != header
        }
        columns = _photo_columns(header, list(body.values()), path)
        rows = [
            _row(header, columns, cells, number, path.parent, required)
            for number, cells in body.items()
        ]
    except BatchError as error:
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


def _records(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each with the number of its first line. A quote that is never closed ends in a line break."""
    lines = io.StringIO(text + "\n", newline=None)
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            yield number, cells
            number = reader.line_num + 1
    except csv.Error as error:
        raise BatchError(f"a quotation mark is left open on line {number} ({error})") from error


def _names(cells: list[str]) -> list[str]:
    return [re.sub(r"[\s_-]+", "_", cell.lstrip("\ufeff").strip().lower()) for cell in cells]


def _find_header(
    text: str, required: list[str]
) -> tuple[list[str], str, Iterator[tuple[int, list[str]]]]:
    """The delimiter is the one under which some early line holds the required names."""
    for delimiter in _DELIMITERS:
        records = _records(text, delimiter)
        for number, cells in records:
            names = _names(cells)
            if set(required) <= set(names) and any(name.startswith("photo") for name in names):
                for name in names:
                    if names.count(name) > 1 and (
                        name in required or _PHOTO_COLUMN.fullmatch(name)
                    ):
                        raise BatchError(f"line {number} has two columns named {name}")
                return names, delimiter, records
            if number >= _HEADER_WITHIN:
                break
    raise BatchError(
        f"no header line with the columns {', '.join(required)}, photo_a (and perhaps photo_b)"
    )


def _checked_cells(cells: list[str], number: int, delimiter: str, folder: Path) -> list[str]:
    """A note may run over several lines, but one that holds photos' names has swallowed rows."""
    for cell in (cell for cell in cells if "\n" in cell):
        if any(_names_a_photo(part, folder) for part in re.split(f"[{delimiter}\n]", cell)):
            raise BatchError(
                f"a quotation mark is left open on line {number}, and swallows what follows: "
                "close it or delete it"
            )
    return [cell.strip() for cell in cells]


def _names_a_photo(cell: str, folder: Path) -> bool:
    name = cell.strip().strip('"').replace("\\", "/")
    suffix = os.path.splitext(name)[1].lower()
    if suffix in decode.PICTURE_SUFFIXES or suffix in clips.SUFFIXES:
        return True
    return bool(name) and not (suffix or name.startswith("/")) and os.path.isfile(folder / name)


def _photo_columns(header: list[str], body: list[list[str]], path: Path) -> list[int]:
    """In order of their headings. A count under `photos`, or a `photographer`, is no photo."""
    columns = []
    for column, name in sorted(enumerate(header), key=lambda own: own[1]):
        cells = {cells[column] for cells in body if column < len(cells)} - {""}
        names_photos = name not in ("query", "animal") and any(
            _names_a_photo(cell, path.parent) for cell in cells
        )
        if _PHOTO_COLUMN.fullmatch(name) or (names_photos and name.startswith("photo")):
            columns.append(column)
        elif names_photos or (cells and name.startswith("photo_")):
            why = "start its heading with photo" if names_photos else "it names no photo files"
            log.warning("%s: column %d (%s) is not used: %s", path, column + 1, name, why)
    return columns


def _row(
    header: list[str],
    columns: list[int],
    cells: list[str],
    number: int,
    folder: Path,
    required: list[str],
) -> Row:
    values = dict(zip(header, cells, strict=False))
    names = [cells[column] for column in columns if column < len(cells) and cells[column]]
    photos = tuple(folder / name.replace("\\", "/") for name in names)
    problem = ""
    if any("\n" in name for name in names):
        raise BatchError(f"a quotation mark is left open in a photo's name on line {number}")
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
