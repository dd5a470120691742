"""Where results go, and in which form: a table, JSON lines, CSV or a workbook."""

import json
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import click

from bovid_match import outputs
from bovid_match.cli.console import printable

Fields = Mapping[str, Any]


@dataclass(frozen=True)
class Sink:
    """With a `path`, its suffix gives the format."""

    format: str
    path: Path | None = None

    @property
    def is_spreadsheet(self) -> bool:
        return self.path is not None or self.format in ("csv", "xlsx")

    def stream(
        self,
        outcomes: Iterable[Any],
        say: Callable[[Any], None],
        columns: Sequence[str] = (),
        rows: Callable[[dict[str, Any]], Iterable[Fields]] = lambda fields: [fields],
    ) -> bool:
        """Each has a `to_dict`, and goes out as soon as it is ready. Returns whether none is a failure."""
        failures = 0

        def watched() -> Iterator[tuple[Any, dict[str, Any]]]:
            nonlocal failures
            for outcome in outcomes:
                failures += "error" in (fields := outcome.to_dict())
                yield outcome, fields

        if self.is_spreadsheet:
            self._spreadsheet(columns, (row for _, fields in watched() for row in rows(fields)))
            return not failures
        for outcome, fields in watched():
            if self.format == "json":
                click.echo(json.dumps(fields))
            elif "error" in fields:
                click.echo(printable(f"{outcome.query}: error: {outcome.error}"))
            else:
                say(outcome)
        return not failures

    def records(
        self,
        records: Iterable[Any],
        columns: Sequence[str],
        row: Callable[[Any], Sequence[Any]],
        none: str,
    ) -> None:
        """`none` is said in place of an empty table."""
        if self.is_spreadsheet:
            self._write(chain([columns], map(row, records)))
        elif self.format == "json":
            sys.stdout.writelines(json.dumps(record.to_dict()) + "\n" for record in records)
        elif rows := [list(map(cell, row(record))) for record in records]:
            print_rows([columns, *rows])
        else:
            click.echo(none)

    def _spreadsheet(self, columns: Sequence[str], rows: Iterator[Fields]) -> None:
        """The first row may bring further columns, under the key `more`."""
        first = [row for row in [next(rows, None)] if row is not None]
        more = list(first[0].get("more", ())) if first else []
        header = [
            *columns,
            *(f"table {name}" if name.lower() in columns else name for name in more),
        ]
        cells = (
            [*map(row.get, columns), *map(row.get("more", {}).get, more)]
            for row in chain(first, rows)
        )
        self._write(chain([header], cells))

    def _write(self, rows: Iterable[Sequence[Any]]) -> None:
        from bovid_match.tables import spreadsheet

        if self.path:
            is_csv = self.path.suffix.lower() == ".csv"
            outputs.write(
                self.path,
                outputs.TABLE,
                (spreadsheet.as_csv if is_csv else spreadsheet.as_workbook)(rows),
            )
            click.echo(printable(f"Wrote {self.path}"), err=True)
        elif self.format == "xlsx":
            sys.stdout.buffer.write(spreadsheet.as_workbook(rows))
        else:
            for row in rows:
                spreadsheet.write(sys.stdout, [row])
                sys.stdout.flush()


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    """An indented table whose first row is the header. Nothing is cut to fit the terminal."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = ("  ".join(map(set_cell_size, row, widths, strict=True)).rstrip() for row in cells)
    click.echo("\n".join("  " + line for line in lines))


def cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else "" if value is None else str(value)
