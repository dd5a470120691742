"""The rows of a table of queries or of enrolments."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from numbers import Number
from typing import Any

from bovid_match.photos.decode import PhotoSource
from bovid_match.tables import table as tables
from bovid_match.tables.roles import Columns, Roles, folded
from bovid_match.tables.table import Line, Table, TableSource, is_empty
from bovid_match.tables.text import names_a_photo

log = logging.getLogger(__name__)

_SURELY_PHOTOS = re.compile(r"photo(_[a-z]|_?\d+|[a-e])?")  # others count if they name photos


@dataclass(frozen=True)
class Row:
    """One query. A row with a `problem` cannot be answered, but the others can.

    `boxes` has one for each photo, or none. `columns` holds the row's other cells, by heading.
    """

    query: str
    photos: tuple[PhotoSource, ...]
    animal: str = ""
    problem: str = ""
    boxes: tuple[Any, ...] = ()
    columns: dict[str, str] = field(default_factory=dict)


def read_batch(
    source: TableSource,
    with_animal: bool = False,
    columns: Columns | None = None,
    sheet: str | None = None,
) -> list[Row]:
    """With no column of queries, each is named after its line."""
    needed = ["animal", "photo"] if with_animal else ["photo"]
    return _read(source, needed, ["query", "box"], columns, sheet)


def read_enrolments(
    source: TableSource, columns: Columns | None = None, sheet: str | None = None
) -> list[Row]:
    """One row for each animal, which may have many lines. Its empty cells are left out."""
    animals: dict[str, Row] = {}
    for row in _read(source, ["animal", "photo"], ["box"], columns, sheet):
        key = row.animal or row.problem
        animals[key] = _joined(animals.get(key, Row("", (), row.animal)), row)
    return list(animals.values())


def _joined(first: Row, row: Row) -> Row:
    filled = {name: value for name, value in row.columns.items() if value}
    clashes = (
        f"{row.animal} has two values of {name}, {first.columns[name]} and {value}"
        for name, value in filled.items()
        if first.columns.get(name, value).casefold() != value.casefold()
    )
    boxes = [box for own in (first, row) for box in own.boxes or [None] * len(own.photos)]
    return replace(
        first,
        photos=first.photos + row.photos,
        problem=first.problem or row.problem or next(clashes, ""),
        boxes=tuple(boxes) if first.boxes or row.boxes else (),
        columns=filled | first.columns,
    )


def _read(
    source: TableSource,
    needed: Sequence[str],
    optional: Sequence[str],
    columns: Columns | None,
    sheet: str | None,
) -> list[Row]:
    roles = Roles(needed, optional, columns)
    table = tables.read(source, roles.rate, sheet)
    names = {r: roles.one_of(r, table) for r in ("query", "animal") if r in (*needed, *optional)}
    named: dict[str, int] = {role: column for role, column in names.items() if column is not None}
    layout = _Layout(
        table,
        named,
        _photo_columns(table, roles, [*named.values()]),
        roles.all_of("box", table.headings),
    )
    return list(map(layout.row, table.body))


def _photo_columns(table: Table, roles: Roles, named: list[int]) -> list[int]:
    """A count under `photos`, or a `photographer`, is no photo."""
    columns, fitting = [], roles.all_of("photo", table.headings)
    for column in dict.fromkeys([*fitting, *range(len(table.headings))]):
        heading, cells = (
            table.headings[column],
            [c for c in table.column(column) if not is_empty(c)],
        )
        holds_photos = column not in named and any(
            names_a_photo(cell, table.folder)
            if isinstance(cell, str)
            else column in fitting and not isinstance(cell, Number)
            for cell in cells
        )
        is_sure = roles.is_given("photo") or _SURELY_PHOTOS.fullmatch(folded(heading))
        if column in fitting and (is_sure or holds_photos):
            columns.append(column)
        elif holds_photos or (cells and folded(heading).startswith("photo_")):
            why = f'give --column "photo={heading}"' if holds_photos else "it names no photo files"
            log.warning("%s: column %d (%s) is not used: %s", table.name, column + 1, heading, why)
    headings = [folded(table.headings[column]) for column in columns]
    if twice := [name for name in headings if headings.count(name) > 1]:
        raise table.error(f"it has two columns named {twice[0]}")
    if not columns:
        found = ", ".join(filter(None, table.headings))
        raise table.error(
            f"none of the columns {found} names photo files: give --column photo=HEADING"
        )
    return columns


class _Layout:
    """`named` has the column of the query and of the animal, where there is one."""

    def __init__(
        self, table: Table, named: dict[str, int], photos: list[int], boxes: list[int]
    ) -> None:
        self._table, self._named, self._photos, self._boxes = table, named, photos, boxes
        self._others: dict[str, int] = {}
        for column, heading in enumerate(table.headings):
            is_used = column in (*named.values(), *photos, *boxes)
            if not is_used and (heading or not all(map(is_empty, table.column(column)))):
                is_free = folded(heading) not in ("", *map(folded, self._others))
                self._others[heading if is_free else f"{heading} column {column + 1}".strip()] = (
                    column
                )
        if len(boxes) not in (0, 1, len(photos)):
            raise table.error("give one column of boxes, or one for each column of photos")

    def row(self, line: Line) -> Row:
        number, given = line
        width = len(self._table.headings)
        cells = [*given, *[""] * (width - len(given))]
        names = {role: str(cells[n]).replace("\xa0", " ") for role, n in self._named.items()}
        photos = tuple(own for column in self._photos for own in self._photos_in(cells[column]))
        boxes, problem = self._boxes_in(cells, len(photos)), ""
        if not all(map(is_empty, cells[width:])):
            problem = "has more cells than the header: put names with commas in quotes"
        elif not photos:
            problem = "names no photo"
        elif empty := [role for role, name in names.items() if not name]:
            problem = f"has no {empty[0]}"
        elif "animal" in names and not isinstance(cells[self._named["animal"]], str):
            problem = "has a number for its ID, which may have lost its zeros: read the IDs as text"
        return Row(
            names.get("query", f"{self._table.name} line {number}"),
            photos,
            names.get("animal", ""),
            problem and f"line {number} {problem}",
            boxes,
            {heading: str(cells[column]) for heading, column in self._others.items()},
        )

    def _photos_in(self, cell: Any) -> list[PhotoSource]:
        """A cell may list several, on lines or with semicolons between them."""
        given = list(cell) if isinstance(cell, list | tuple) else [cell]
        if isinstance(cell, str):
            parts = [part.strip() for part in re.split("[;\n]", cell)]
            are_photos = all(names_a_photo(part, self._table.folder) for part in parts)
            given = parts if are_photos and not self._table.path(cell).exists() else given
        return [self._table.path(p) if isinstance(p, str) else p for p in given if not is_empty(p)]

    def _boxes_in(self, cells: list[Any], photos: int) -> tuple[Any, ...]:
        """One column holds them in order, with semicolons between. Photos beyond them get none."""
        if len(self._boxes) == 1:
            cell = cells[self._boxes[0]]
            given = [part.strip() for part in cell.split(";")] if isinstance(cell, str) else [cell]
        else:
            pairs = zip(self._boxes, self._photos, strict=False)
            given = [cells[box] for box, photo in pairs if not is_empty(cells[photo])]
        boxes = [None if is_empty(box) else box for box in given]
        is_marked = any(box is not None for box in boxes)
        return (*boxes, *[None] * (photos - len(boxes))) if is_marked else ()
