"""Read an .xlsx workbook's cells as the text that a spreadsheet shows. openpyxl is imported late."""

import io
import logging
import re
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time
from typing import Any

from bovid_match.errors import BatchError

log = logging.getLogger(__name__)

_OLD_OR_LOCKED = b"\xd0\xcf\x11\xe0"
_EXACT_BELOW = 10**15  # a spreadsheet keeps 15 digits, and puts zeros for the rest
_MOST_MERGED = 1_000_000  # cells
_FORMAT_PART = re.compile(r'"([^"]*)"|\\(.)|\[\$([^-\]]*)[^\]]*\]|[_*].|\[[^\]]*\]|(.)')
_SPAN = re.compile(rb"""(?:mergeCell|hyperlink)\s[^<>]*?ref=["']([^"']*)""")
_NOT_WORKED_OUT = re.compile(rb'<c r="(\w+)"(?: s="\d+")?><f>[^<]*</f>(?:<v ?/>|<v></v>)?</c>')
_DIGIT = "\0"


def is_workbook(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", _OLD_OR_LOCKED))


def sheets(
    data: bytes, only: str | None, most_bytes: int
) -> dict[str, Iterator[tuple[int, list[str]]]]:
    """The numbered rows of each visible sheet, or of `only` that one."""
    book = _opened(data, most_bytes)
    chosen = [
        sheet
        for sheet in book.worksheets
        if (sheet.title.casefold() == only.casefold() if only else sheet.sheet_state == "visible")
    ]
    if not chosen:
        raise BatchError(f"it has no sheet {only}, but {', '.join(book.sheetnames)}")
    return {sheet.title: _rows(sheet) for sheet in chosen}


def shown(value: Any, number_format: str) -> str:
    """Dates are in ISO 8601. A long whole number keeps its digits, although it shows as 9.82E+14."""
    if isinstance(value, datetime):
        return str(value.date() if value.time() == time() else value)
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    if abs(value) >= _EXACT_BELOW:
        return f"{value:.2E}"
    parts = _FORMAT_PART.findall(number_format.split(";")[0])
    signs = "".join(sign for *_, sign in parts)
    if value < 0 or not re.fullmatch(r"[^Ee%?@]*[0#][^Ee%?@]*", signs):
        return f"{value:.15g}"
    return _laid_out(value, parts, signs)


def _laid_out(value: float, parts: list[tuple[str, str, str, str]], signs: str) -> str:
    """Formats such as 0000, "UK"000-000 and #,##0.00. The digits fill their places from the right."""
    whole, _, decimals = signs.partition(".")
    places = decimals.count("0") + decimals.count("#")
    number, point, fraction = f"{value:.{places}f}".partition(".")
    digits = f"{int(number):,}" if "," in whole else number.zfill(whole.count("0"))
    layout = "".join(
        quoted + escaped + currency + (_DIGIT if sign and sign in "0#" else sign.strip(",."))
        for quoted, escaped, currency, sign in parts
    )
    start, *between = layout.split(_DIGIT)
    end, between = between[-1], between[: max(len(between) - places - 1, 0)]
    cut = max(len(digits) - len(between), 0)
    rest = zip(between[::-1], digits[cut:][::-1], strict=False)
    laid_out = digits[:cut] + "".join([text + digit for text, digit in rest][::-1])
    return f"{start}{laid_out}{point}{fraction}{end}".strip()


def _opened(data: bytes, most_bytes: int) -> Any:
    import openpyxl

    if data.startswith(_OLD_OR_LOCKED):
        raise BatchError("an .xls file, or one with a password: save it as a plain .xlsx")
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            parts = [own for own in archive.infolist() if own.filename.endswith(".xml")]
            if sum(own.file_size for own in parts) > most_bytes:
                raise BatchError(
                    f"it unpacks to over {most_bytes // 10**6} MB: split it, or save it as CSV"
                )
            _check_cells(b"".join(map(archive.read, parts)))
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions that it drops
            return openpyxl.load_workbook(io.BytesIO(data), data_only=True, keep_links=False)
    except BatchError:
        raise
    except Exception as error:  # a damaged file can raise nearly anything
        raise BatchError("not an .xlsx workbook, or damaged: save it again as .xlsx") from error


def _check_cells(xml: bytes) -> None:
    """openpyxl makes an object of each merged or linked cell, and a few bytes can name billions."""
    from openpyxl.worksheet.cell_range import CellRange

    if found := _NOT_WORKED_OUT.search(xml):
        log.warning(
            "formulas such as that in cell %s have no value yet, and read as empty: "
            "open the workbook and save it",
            found[1].decode(),
        )
    ranges = (CellRange(span.decode()).size for span in _SPAN.findall(xml))
    if sum(size["rows"] * size["columns"] for size in ranges) > _MOST_MERGED:
        raise BatchError(f"it merges more than {_MOST_MERGED:,} cells: unmerge them")


def _rows(sheet: Any) -> Iterator[tuple[int, list[str]]]:
    """A cell that is merged downwards, such as an owner beside several animals, is in every row."""
    rows: dict[int, dict[int, str]] = {}
    for (row, column), cell in sheet._cells.items():  # `iter_rows` would fill in the empty millions
        if cell.value is not None:
            rows.setdefault(row, {})[column] = shown(cell.value, cell.number_format)
    for merged in sheet.merged_cells.ranges:
        value = rows.get(merged.min_row, {}).get(merged.min_col, "")
        for row in rows.keys() & range(merged.min_row + 1, merged.max_row + 1):
            rows[row][merged.min_col] = value
    for number, own in sorted(rows.items()):
        yield number, [own.get(column, "") for column in range(1, max(own) + 1)]
