"""Answers, sightings and groups: in words, and as the rows of a spreadsheet."""

from collections.abc import Iterable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any

import click

from bovid_match.cli.console import printable
from bovid_match.cli.sink import Sink, cell, print_rows
from bovid_match.wording import clock, counted, listed

if TYPE_CHECKING:
    from bovid_match import Failure, Gallery, Group, Result, Sighting

_ANSWER_COLUMNS = (
    *("query", "verdict", "animal", "rank", "candidate", "score", "photo", "resent", "reason"),
    *("error", "box", "reason_code", "kind", "supports", "taken", "reused"),
)
_SIGHTING_COLUMNS = (
    *("source", "start", "end", "time", "box", "verdict", "animal"),
    *("candidate", "score", "reason", "reason_code", "saved"),
)
_SUPPORTS = {True: "supports this", False: "does not support this", None: "not compared"}


def print_answers(answers: Iterable[Result | Failure], sink: Sink, gallery: Gallery | None) -> bool:
    """Return whether every query was answered."""
    names = _attribute_columns(sink, gallery)
    return sink.stream(
        answers, _say_answer, [*_ANSWER_COLUMNS, *names], partial(_candidate_rows, names)
    )


def print_sightings(sightings: Iterable[Sighting], sink: Sink, gallery: Gallery) -> None:
    names = _attribute_columns(sink, gallery)
    sink.stream(
        sightings, _say_sighting, [*_SIGHTING_COLUMNS, *names], partial(_sighting_rows, names)
    )


def print_groups(groups: Iterable[Group], sink: Sink) -> None:
    sink.stream(groups, _say_group, ("group", "photo", "box"), _group_rows)


def _say_answer(answer: Result) -> None:
    headline = " ".join(filter(None, [f"{answer.query}:", answer.verdict, answer.animal]))
    click.secho(printable(headline), bold=True)
    notes: list[str | None] = [listed(answer.columns)]
    notes += [f"RE-SENT: {copy.view} is a copy of {copy.photo}" for copy in answer.resent]
    notes += [
        f"REUSED: {own.view} was sent for {own.query} on {clock(own.time)}" for own in answer.reused
    ]
    notes += [
        f"{v.photo}: head at {_box(v.box)}"
        for v in answer.views
        if v.box and v.box[2:] + v.box[:2] != (*v.size, 0, 0)
    ]
    notes += [v.note for v in answer.views if v.note and v.note not in (answer.reason or "")]
    for view in answer.views:
        taken = (
            f", taken {clock(view.taken)}" + ", BEFORE THE ENROLMENT" * view.predates
            if view.taken
            else ""
        )
        notes.append(
            f"{view.photo}: {_SUPPORTS[view.supports]}"
            + f" ({view.kind})" * bool(view.kind)
            + taken
        )
    notes += [answer.reason, *(f"{own.by} decided: {own.decision}" for own in answer.decisions)]
    for note in filter(None, notes):
        click.echo("  " + printable(note))
    rows = [
        (
            c.animal,
            f"{c.score:.4f}",
            " + ".join(cell(v.inliers) or "-" for v in c.views),
            c.photo,
            listed(c.attributes),
        )
        for c in answer.candidates
    ]
    if rows:
        last = "attributes" if any(own.attributes for own in answer.candidates) else ""
        print_rows([("animal", "score", "inliers", "best photo", last), *rows])


def _say_sighting(own: Sighting) -> None:
    span = "" if own.start is None else f" {own.start:.1f}-{own.end:.1f}s"
    where = f"{own.source}{span}" + (f" ({clock(own.time)})" if own.time else "")
    who = " ".join(filter(None, [own.verdict, own.animal]))
    why = f": {own.reason}" if own.verdict == "review" else ""
    click.echo(printable(f"{where}, head at {_box(own.box)}: {who}{why}"))


def _say_group(group: Group) -> None:
    click.secho(f"{group.group or 'In no group'}: {counted(len(group.photos), 'photo')}", bold=True)
    for photo, box in zip(group.photos, group.boxes, strict=True):
        click.echo(printable(f"  {photo}, " + (f"head at {_box(box)}" if box else "no head")))


def _attribute_columns(sink: Sink, gallery: Gallery | None) -> dict[str, str]:
    """Each attribute's name, by the heading of its column."""
    names = gallery.attribute_names() if gallery and sink.is_spreadsheet else ()
    return {f"candidate {name}": name for name in names}


def _of_candidate(names: dict[str, str], own: dict[str, Any]) -> dict[str, Any]:
    from bovid_match.gallery.attributes import value_of

    values = {heading: value_of(own["attributes"], name) for heading, name in names.items()}
    return {"candidate": own["animal"], "score": own["score"], "photo": own["photo"], **values}


def _candidate_rows(names: dict[str, str], fields: dict[str, Any]) -> list[dict[str, Any]]:
    views = fields.get("views", ())
    shared = fields | {
        "resent": "; ".join(copy["photo"] for copy in fields.get("resent", ())),
        "reused": "; ".join(own["query"] for own in fields.get("reused", ())),
        "box": "; ".join(_box(view["box"] or ()) for view in views),
        "kind": "; ".join(view["kind"] or "" for view in views),
        "taken": "; ".join(view["taken"] or "" for view in views).strip("; "),
        "supports": "; ".join(
            {True: "yes", False: "no", None: ""}[view["supports"]] for view in views
        ),
        "more": fields.get("columns", {}),
    }
    ranked = enumerate(fields.get("candidates", ()), 1)
    return [shared | _of_candidate(names, own) | {"rank": rank} for rank, own in ranked] or [shared]


def _sighting_rows(names: dict[str, str], fields: dict[str, Any]) -> list[dict[str, Any]]:
    best = _of_candidate(names, fields["candidates"][0]) if fields["candidates"] else {}
    return [fields | best | {"box": _box(fields["box"]), "saved": "; ".join(fields["saved"])}]


def _group_rows(fields: dict[str, Any]) -> list[dict[str, Any]]:
    heads = zip(fields["photos"], fields["boxes"], strict=True)
    return [
        {"group": fields["group"], "photo": photo, "box": _box(box or ())} for photo, box in heads
    ]


def _box(box: Sequence[int]) -> str:
    return ",".join(map(str, box))
