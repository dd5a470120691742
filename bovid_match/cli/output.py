"""Print results as a table, JSON lines or CSV, each as soon as it is ready."""

import csv
import json
import sys
from collections.abc import Iterable, Sequence

import click

from bovid_match.cli.console import printable
from bovid_match.scoring.results import Failure, Result

_CSV_COLUMNS = (
    "query",
    "verdict",
    "animal",
    "rank",
    "candidate",
    "score",
    "photo",
    "resent",
    "reason",
    "error",
)
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "\n")


def print_answers(answers: Iterable[Result | Failure], format_name: str) -> bool:
    """Return whether every query was answered."""
    complete = True
    for number, answer in enumerate(answers):
        complete &= isinstance(answer, Result)
        if format_name == "json":
            click.echo(json.dumps(answer.to_dict()))
        elif format_name == "csv":
            _print_csv(answer, header=number == 0)
        else:
            _print_table(answer)
    return complete


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    """An indented table whose first row is the header. Nothing is cut to fit the terminal."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  " + "  ".join(map(set_cell_size, row, widths)).rstrip())


def _print_table(answer: Result | Failure) -> None:
    if isinstance(answer, Failure):
        click.echo(printable(f"{answer.query}: error: {answer.error}"))
        return
    headline = " ".join(filter(None, [f"{answer.query}:", answer.verdict, answer.animal]))
    click.secho(printable(headline), bold=True)
    notes = [f"RE-SENT: {copy.view} is a copy of {copy.photo}" for copy in answer.resent]
    for note in filter(None, [*notes, answer.reason]):
        click.echo("  " + printable(note))
    rows = [
        (
            c.animal,
            f"{c.score:.4f}",
            " + ".join("-" if v.inliers is None else str(v.inliers) for v in c.views),
            c.photo,
        )
        for c in answer.candidates
    ]
    if rows:
        print_rows([("animal", "score", "inliers", "best photo"), *rows])


def _print_csv(answer: Result | Failure, header: bool) -> None:
    """One row for each candidate."""
    writer = csv.DictWriter(sys.stdout, _CSV_COLUMNS, extrasaction="ignore", lineterminator="\n")
    if header:
        writer.writeheader()
    shared = answer.to_dict()
    shared["resent"] = "; ".join(copy["photo"] for copy in shared.get("resent", ()))
    for rank, candidate in enumerate(shared.get("candidates") or [None], 1):
        own = candidate and {**candidate, "rank": rank, "candidate": candidate["animal"]}
        writer.writerow({name: _as_text(value) for name, value in ((own or {}) | shared).items()})
    sys.stdout.flush()


def _as_text(value: object) -> object:
    """A spreadsheet would run a cell that starts like a formula."""
    is_formula = isinstance(value, str) and (
        value.startswith(_FORMULA_STARTS) or value.lstrip().startswith(_FORMULA_STARTS)
    )
    return f"'{value}" if is_formula else value
