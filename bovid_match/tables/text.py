"""Read a CSV as spreadsheets save it."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import charset_normalizer

from bovid_match.errors import BatchError
from bovid_match.photos import clips, decode

_DELIMITERS = ",;\t|"
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]  # what Excel, LibreOffice and Numbers write


def readings(data: bytes, folder: Path) -> list[Callable[[], Iterator[tuple[int, list[str]]]]]:
    """For each delimiter that it might have, a way to get its numbered lines."""
    matches = charset_normalizer.from_bytes(data, cp_isolation=_ENCODINGS, threshold=10)
    # Other encodings are almost never valid UTF-8, but rare Chinese in UTF-8 can look like them.
    match = next((own for own in matches if own.encoding == "utf_8"), matches.best())
    if match is None or "\0" in str(match):
        raise BatchError("not a text file or a workbook: save it as .xlsx or as CSV UTF-8")
    return [partial(_lines, str(match), delimiter, folder) for delimiter in _DELIMITERS]


def has_photo_suffix(name: str) -> bool:
    suffix = os.path.splitext(name)[1].lower()
    return suffix in decode.PICTURE_SUFFIXES or suffix in clips.SUFFIXES


def names_a_photo(cell: str, folder: Path) -> bool:
    name = cell.strip().strip('"').replace("\\", "/")
    is_bare = bool(name) and not (os.path.splitext(name)[1] or name.startswith("/"))
    return has_photo_suffix(name) or (is_bare and os.path.isfile(folder / name))


def _lines(text: str, delimiter: str, folder: Path) -> Iterator[tuple[int, list[str]]]:
    """Each with the number of its first line. A quote that is never closed ends in a line break."""
    lines = io.StringIO(text + "\n", newline=None)
    reader, number = csv.reader(lines, delimiter=delimiter, skipinitialspace=True), 1
    try:
        for cells in reader:
            _check_quotes(cells, number, delimiter, folder)
            yield number, [cell.strip() for cell in cells]
            number = reader.line_num + 1
    except csv.Error as error:
        raise BatchError(f"a quotation mark is left open on line {number} ({error})") from error


def _check_quotes(cells: list[str], number: int, delimiter: str, folder: Path) -> None:
    """A note may run over several lines, but one that holds photos' names has swallowed rows."""
    for cell in (cell for cell in cells if "\n" in cell):
        if any(names_a_photo(part, folder) for part in re.split(f"[{delimiter}\n]", cell)):
            raise BatchError(
                f"a quotation mark is left open on line {number}, and swallows what follows: "
                "close it or delete it"
            )
