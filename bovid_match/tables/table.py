"""A table as its user sees it, wherever it came from. Its header may have titles above it."""

import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, time
from itertools import takewhile
from pathlib import Path
from typing import Any

from bovid_match.errors import BatchError
from bovid_match.tables import text, workbook

MAX_BYTES = 100_000_000  # about a million rows
HEADER_WITHIN = 50  # lines
Line = tuple[int, list[Any]]  # its number, and its cells
Reading = Callable[[], Iterator[Line]]
Rating = Callable[[list[str]], tuple[list[str], int]]  # the roles that are missing; those known
TableSource = Any  # a path, a data frame, or rows that are mappings


@dataclass(frozen=True)
class Table:
    """Cells are text, but for a row in memory they may be numbers, lists or photos too.

    Paths are relative to `folder`. No line of `body` is empty or repeats the header.
    """

    name: str
    folder: Path
    headings: list[str]
    body: list[Line]

    def column(self, number: int) -> Iterator[Any]:
        return (cells[number] for _, cells in self.body if number < len(cells))

    def error(self, problem: str) -> BatchError:
        return BatchError(f"{self.name}: {problem}")

    def path(self, name: str) -> Path:
        return self.folder / name.replace("\\", "/")


@dataclass(frozen=True)
class _Header:
    """A line that may be the header, with the roles that are `missing` and the number `known`."""

    reading: Reading
    number: int
    headings: list[str]
    missing: list[str]
    known: int

    def merit(self) -> tuple[int, int, int]:
        """A title such as "Photos of March", or a line cut at the wrong delimiter, has less."""
        return -len(self.missing), self.known, sum(map(bool, self.headings))


def read(source: TableSource, rate: Rating, sheet: str | None = None) -> Table:
    """The header is the early line whose headings `rate` best."""
    is_file = isinstance(source, str | os.PathLike)
    name, folder = (os.fspath(source), Path(source).parent) if is_file else ("the table", Path())
    try:
        headings, lines = _headed(_readings(source, folder, sheet), rate)
        body = [line for line in lines if _is_filled(line[1]) and not _repeats(line[1], headings)]
    except BatchError as error:
        raise BatchError(f"{name}: {error}") from error
    except OSError as error:
        raise BatchError(f"{name}: {error.strerror}") from error
    if not body:
        raise BatchError(f"{name}: there are no rows under the header")
    return Table(name, folder, headings, body)


def is_empty(cell: Any) -> bool:
    return isinstance(cell, str) and not cell


def _readings(source: TableSource, folder: Path, sheet: str | None) -> dict[str, list[Reading]]:
    """For each sheet, the ways in which it could be read."""
    if not isinstance(source, str | os.PathLike):
        return {"": [list(_in_memory(source)).__iter__]}
    with open(source, "rb") as file:
        data = file.read(MAX_BYTES + 1)
    if len(data) > MAX_BYTES:
        raise BatchError(f"larger than the limit of {MAX_BYTES // 10**6} MB: split it")
    if workbook.is_workbook(data):
        return {
            title: [list(lines).__iter__]
            for title, lines in workbook.sheets(data, sheet, MAX_BYTES).items()
        }
    if sheet:
        raise BatchError("only a workbook has sheets")
    return {"": text.readings(data, folder)}


def _headed(
    sheets: Mapping[str, Sequence[Reading]], rate: Rating
) -> tuple[list[str], Iterator[Line]]:
    best = {
        title: max(
            (own for way in ways for own in _early_lines(way, rate)),
            key=_Header.merit,
            default=None,
        )
        for title, ways in sheets.items()
    }
    found = {title: own for title, own in best.items() if own and not own.missing}
    if len(found) > 1:
        raise BatchError(f"the sheets {' and '.join(found)} could each be meant: give --sheet")
    if not found:
        nearest = max(filter(None, best.values()), key=_Header.merit, default=None)
        headings, missing = (nearest.headings, nearest.missing) if nearest else ([], rate([])[0])
        raise BatchError(
            f"no header line with a column for {' and '.join(missing)}. The headings found are: "
            f"{', '.join(filter(None, headings))[:500] or 'none'}. "
            f"Name yours with --column {missing[0]}=HEADING"
        )
    [header] = found.values()
    return header.headings, (line for line in header.reading() if line[0] > header.number)


def _early_lines(reading: Reading, rate: Rating) -> Iterator[_Header]:
    """Up to the first that names a photo. A fault is met again if this is the right way to read."""
    with suppress(BatchError):
        for number, cells in takewhile(lambda line: line[0] <= HEADER_WITHIN, reading()):
            headings = [" ".join(str(cell).lstrip("\ufeff").split()) for cell in cells]
            if any(map(text.has_photo_suffix, headings)):
                return
            yield _Header(reading, number, headings, *rate(headings))


def _in_memory(source: Any) -> Iterator[Line]:
    """Lines are numbered as in a file, with the header first."""
    rows: Iterable[Iterable[Any]]
    if hasattr(source, "columns") or isinstance(
        source, Mapping
    ):  # pandas, Polars, or a dict of lists
        headings = list(getattr(source, "columns", source))
        rows = zip(*(source[heading] for heading in headings), strict=True)
    else:
        given = list(source) if isinstance(source, Iterable) else [source]
        if not all(isinstance(row, Mapping) for row in given):
            raise BatchError("give a file, a data frame, or rows that map headings to values")
        headings = list(dict.fromkeys(heading for row in given for heading in row))
        rows = ([row.get(heading) for heading in headings] for row in given)
    return enumerate((list(map(_cell, row)) for row in (headings, *rows)), 1)


def _cell(value: Any) -> Any:
    if value is None or repr(value) in ("nan", "NaT", "<NA>", "np.float64(nan)"):
        return ""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    return os.fspath(value).strip() if isinstance(value, str | os.PathLike) else value


def _is_filled(cells: list[Any]) -> bool:
    return not all(map(is_empty, cells))


def _repeats(cells: list[Any], headings: list[str]) -> bool:
    texts = [cell.lstrip("\ufeff").casefold() if isinstance(cell, str) else None for cell in cells]
    return texts == [heading.casefold() for heading in headings]
