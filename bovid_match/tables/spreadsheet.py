"""Write CSV and workbooks in which users' text stays text."""

import csv
import io
from collections.abc import Iterable
from typing import TextIO

Rows = Iterable[Iterable[object]]
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def write(stream: TextIO, rows: Rows) -> None:
    csv.writer(stream, lineterminator="\n").writerows(map(_as_text, row) for row in rows)


def as_csv(rows: Rows) -> bytes:
    """With the mark by which Excel knows UTF-8."""
    write(stream := io.StringIO(), rows)
    return stream.getvalue().encode("utf-8-sig", "replace")


def as_workbook(rows: Rows) -> bytes:
    """Text goes into cells of the format Text, which keep their zeros even when they are edited."""
    from openpyxl import Workbook
    from openpyxl.cell.cell import ILLEGAL_CHARACTERS_RE, WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("bovid-match")
    sheet.freeze_panes = "A2"

    def cell(value: object) -> object:
        if not isinstance(value, str):
            return value
        text = ILLEGAL_CHARACTERS_RE.sub("?", value.encode(errors="replace").decode())
        made = WriteOnlyCell(sheet, text or None)
        made.data_type, made.number_format = "s", "@"  # openpyxl takes =1 for a formula
        return made

    for row in rows:
        sheet.append(list(map(cell, row)))
    book.save(stream := io.BytesIO())
    return stream.getvalue()


def _as_text(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(value, str) and (
        value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)
    )
    return f"'{value}" if is_formula else value
