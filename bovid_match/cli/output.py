"""Print results as a table, JSON lines or CSV, each as soon as it is ready."""

import json
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

import click

from bovid_match.cli.console import printable
from bovid_match.tables import spreadsheet
from bovid_match.wording import clock, counted

if TYPE_CHECKING:
    from bovid_match import Change, Failure, Group, Result, Sighting

_ANSWER_COLUMNS = (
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
    "box",
    "reason_code",
    "kind",
    "supports",
)

_SIGHTING_COLUMNS = (
    *("source", "start", "end", "time", "box", "verdict", "animal"),
    *("candidate", "score", "reason", "reason_code", "saved"),
)
_SUPPORTS = {True: "supports this", False: "does not support this", None: "not compared"}


def print_answers(answers: "Iterable[Result | Failure]", format_name: str) -> bool:
    """Return whether every query was answered."""
    return _print_each(answers, format_name, _ANSWER_COLUMNS, _candidate_rows, _print_answer)


def print_changes(changes: "Iterable[Change | Failure]", format_name: str) -> bool:
    """Return whether every change was made."""
    return _print_each(changes, format_name, (), lambda fields: [], _print_change)


def print_sightings(sightings: "Iterable[Sighting]", format_name: str) -> None:
    _print_each(sightings, format_name, _SIGHTING_COLUMNS, _sighting_rows, _print_sighting)


def print_groups(groups: "Iterable[Group]", format_name: str) -> None:
    _print_each(groups, format_name, ("group", "photo", "box"), _group_rows, _print_group)


def print_records(
    records: Sequence[Any],
    format_name: str,
    columns: Sequence[str],
    row: Callable[[Any], Sequence[Any]],
    none: str,
) -> None:
    """Each record has a `to_dict`. `none` is said in place of an empty table."""
    if format_name == "json":
        click.echo("".join(json.dumps(record.to_dict()) + "\n" for record in records), nl=False)
    elif format_name == "csv":
        spreadsheet.write(sys.stdout, [columns, *map(row, records)])
    elif records:
        print_rows([columns, *([_cell(value) for value in row(record)] for record in records)])
    else:
        click.echo(none)


def print_rows(rows: Sequence[Sequence[str]]) -> None:
    """An indented table whose first row is the header. Nothing is cut to fit the terminal."""
    from rich.cells import cell_len, set_cell_size

    cells = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    click.echo(
        "\n".join("  " + "  ".join(map(set_cell_size, row, widths)).rstrip() for row in cells)
    )


def _cell(value: object) -> str:
    return f"{value:.4f}" if isinstance(value, float) else "" if value is None else str(value)


def _print_each(
    outcomes: Iterable[Any],
    format_name: str,
    columns: Sequence[str],
    rows: Callable[[dict[str, Any]], list[dict[str, Any]]],
    print_table: Callable[[Any], None],
) -> bool:
    complete = True
    if format_name == "csv":
        spreadsheet.write(sys.stdout, [columns])
    for outcome in outcomes:
        fields = outcome.to_dict()
        complete &= "error" not in fields
        if format_name == "json":
            click.echo(json.dumps(fields))
        elif format_name == "csv":
            spreadsheet.write(
                sys.stdout, ([row.get(name) for name in columns] for row in rows(fields))
            )
            sys.stdout.flush()
        elif "error" in fields:
            click.echo(printable(f"{outcome.query}: error: {outcome.error}"))
        else:
            print_table(outcome)
    return complete


def _print_answer(answer: "Result") -> None:
    headline = " ".join(filter(None, [f"{answer.query}:", answer.verdict, answer.animal]))
    click.secho(printable(headline), bold=True)
    notes = [f"RE-SENT: {copy.view} is a copy of {copy.photo}" for copy in answer.resent]
    notes += [
        f"{v.photo}: head at {_box(v.box)}"
        for v in answer.views
        if v.box and v.box[2:] + v.box[:2] != (*v.size, 0, 0)
    ]
    notes += [v.note for v in answer.views if v.note and v.note not in (answer.reason or "")]
    notes += [
        f"{v.photo}: {_SUPPORTS[v.supports]}" + f" ({v.kind})" * bool(v.kind) for v in answer.views
    ]
    for note in filter(None, [*notes, answer.reason]):
        click.echo("  " + printable(note))
    rows = [
        (c.animal, f"{c.score:.4f}", " + ".join(_cell(v.inliers) or "-" for v in c.views), c.photo)
        for c in answer.candidates
    ]
    if rows:
        print_rows([("animal", "score", "inliers", "best photo"), *rows])


def _print_change(change: "Change") -> None:
    done = {
        "enroll": "enrolled",
        "rename": "now has",
        "remove": "moved to the trash",
        "restore": "restored",
    }
    count = len(change.photos)
    click.echo(
        printable(f"{change.animal}: {done[change.action]} {count} photo{'s' * (count != 1)}")
    )
    for note in change.notes:
        click.echo("  " + printable(note))


def _print_sighting(own: "Sighting") -> None:
    span = "" if own.start is None else f" {own.start:.1f}-{own.end:.1f}s"
    where = f"{own.source}{span}" + (f" ({clock(own.time)})" if own.time else "")
    who = " ".join(filter(None, [own.verdict, own.animal]))
    why = f": {own.reason}" if own.verdict == "review" else ""
    click.echo(printable(f"{where}, head at {_box(own.box)}: {who}{why}"))


def _print_group(group: "Group") -> None:
    click.secho(f"{group.group or 'In no group'}: {counted(len(group.photos), 'photo')}", bold=True)
    for photo, box in zip(group.photos, group.boxes, strict=True):
        click.echo(printable(f"  {photo}, " + (f"head at {_box(box)}" if box else "no head")))


def _sighting_rows(fields: dict[str, Any]) -> list[dict[str, Any]]:
    best = (
        {"candidate": own["animal"], "score": own["score"]}
        if (own := next(iter(fields["candidates"]), None))
        else {}
    )
    return [fields | best | {"box": _box(fields["box"]), "saved": "; ".join(fields["saved"])}]


def _group_rows(fields: dict[str, Any]) -> list[dict[str, Any]]:
    heads = zip(fields["photos"], fields["boxes"], strict=True)
    return [
        {"group": fields["group"], "photo": photo, "box": _box(box or ())} for photo, box in heads
    ]


def _candidate_rows(fields: dict[str, Any]) -> list[dict[str, Any]]:
    views = fields.get("views", ())
    shared = fields | {
        "resent": "; ".join(copy["photo"] for copy in fields.get("resent", ())),
        "box": "; ".join(_box(view["box"] or ()) for view in views),
        "kind": "; ".join(view["kind"] or "" for view in views),
        "supports": "; ".join(
            {True: "yes", False: "no", None: ""}[view["supports"]] for view in views
        ),
    }
    ranked = enumerate(fields.get("candidates", ()), 1)
    return [own | {"rank": rank, "candidate": own["animal"]} | shared for rank, own in ranked] or [
        shared
    ]


def _box(box: Sequence[int]) -> str:
    return ",".join(map(str, box))
