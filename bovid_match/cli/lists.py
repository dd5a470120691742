"""The commands that read a gallery's records."""

import json
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bovid_match as bm
from bovid_match.cli.shared import (
    PATH,
    TABLES,
    format_option,
    gallery_option,
    method_options,
    opened,
    register_of,
    report_option,
    scheduler_option,
    where_option,
)
from bovid_match.cli.sink import Sink
from bovid_match.wording import counted

if TYPE_CHECKING:
    from bovid_match import Animal, Change, Duplicate

_ON_A_SCREEN = 200  # entries of the log


@click.command()
@gallery_option()
@click.option(
    "--against", type=PATH, metavar="DIR", help="Pair its animals with this other gallery's."
)
@where_option
@click.option("--decided", is_flag=True, help="Also list the pairs that a person has decided.")
@format_option(*TABLES)
@report_option
@scheduler_option
@method_options
def duplicates(
    gallery: Path,
    against: Path | None,
    where: dict[str, list[str]],
    decided: bool,
    sink: Sink,
    report: Path | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Find animals and photos that are filed under two IDs."""
    from bovid_match.gallery.attributes import names_in, value_of

    pairs = opened(gallery, scheduler).duplicates(against, where=where, decided=True, **options)
    shown = [own for own in pairs if decided or own.decision is None]
    names = names_in(side for own in shown for side in own.attributes)

    def row(own: Duplicate) -> list[Any]:
        values = [value_of(side, name) for name in names for side in own.attributes]
        decision = [own.decision and own.decision.decision] * decided
        same = "yes" if own.same_photo else "no"
        return [own.verdict, own.score, *own.animals, *own.photos, same, *decision, *values]

    columns = ["verdict", "score", "animal_a", "animal_b", "photo_a", "photo_b", "same_photo"]
    columns += ["decision"] * decided + [f"{name}_{side}" for name in names for side in "ab"]
    sink.records(shown, columns, row, "No duplicates were found.")
    if hidden := len(pairs) - len(shown):
        click.echo(f"Left out: {counted(hidden, 'decided pair')}. --decided lists them.", err=True)
    if report:
        from bovid_match.reports import pages

        pages.write(
            report, pages.duplicates(pairs, (gallery, against or gallery), bm.Options(**options))
        )


@click.command()
@gallery_option()
@click.option("--rebuild", is_flag=True, help="Drop the index first, with other methods' features.")
@format_option("table", "json")
@scheduler_option
@method_options
def index(gallery: Path, sink: Sink, scheduler: str | None, **options: Any) -> None:
    """Extract now what the next query would."""
    done = opened(gallery, scheduler).index(**options)
    text = f"Indexed {done.photos} photos of {done.animals} animals; left out {len(done.left_out)}."
    click.echo(json.dumps(done.to_dict()) if sink.format == "json" else text)


@click.command("list")
@gallery_option()
@where_option
@format_option(*TABLES)
def list_animals(gallery: Path, where: dict[str, list[str]], sink: Sink) -> None:
    """List the animals, their photos and their attributes."""
    from bovid_match.gallery.attributes import names_in, value_of

    animals = register_of(gallery).list(where)
    names = names_in(own.attributes for own in animals)

    def row(own: Animal) -> list[Any]:
        values = [value_of(own.attributes, name) for name in names]
        return [own.animal, len(own.photos), "; ".join(own.photos), own.newest, *values]

    none = "No animal has those attributes." if where else "No animal is enrolled."
    sink.records(animals, ["animal", "photos", "files", "newest", *names], row, none)


@click.command()
@gallery_option()
@click.option("--advice/--no-advice", default=True, help="Also list animals that need more photos.")
@format_option(*TABLES)
@scheduler_option
@method_options
def check(gallery: Path, sink: Sink, scheduler: str | None, **options: Any) -> None:
    """List unreadable, poor and misfiled photos, look-alike IDs, and thin or old records."""
    findings = opened(gallery, scheduler).check(**options)
    sink.records(findings, ("kind", "message"), lambda f: (f.kind, f.message), "Nothing is wrong.")


@click.command()
@gallery_option()
@format_option(*TABLES)
def trash(gallery: Path, sink: Sink) -> None:
    """List what can be restored, newest first."""
    sink.records(
        register_of(gallery).trash(),
        ("key", "animal", "photos"),
        lambda own: (own.change.key, own.owner, len(own.change.photos)),
        "The trash is empty.",
    )


@click.command()
@gallery_option()
@click.option("--animal", metavar="ID", help="Only its entries, under its earlier IDs too.")
@click.option("--since", metavar="YYYY-MM-DD", help="From the start of this day.")
@click.option("--until", metavar="YYYY-MM-DD", help="To the end of this day.")
@click.option(
    "--limit",
    type=click.IntRange(1),
    help=f"At most so many.  [default: all; {_ON_A_SCREEN} in a table]",
)
@format_option(*TABLES)
def log(gallery: Path, limit: int | None, sink: Sink, **filters: Any) -> None:
    """List changes, refusals, decisions and logged answers, newest first."""
    entries = register_of(gallery).log(**filters)
    is_for_reading = sink.format == "table" and not sink.is_spreadsheet
    columns = ("key", "action", "animal", "photos", "notes", "other", "query", "by", "time")
    shown = islice(entries, limit or (_ON_A_SCREEN if is_for_reading else None))
    sink.records(shown, columns, _entry_row, "The log has no such entry.")
    if not limit and next(entries, None):
        click.echo("There are older entries: narrow the search, or raise --limit.", err=True)


def _entry_row(own: Change) -> list[Any]:
    details = own.details
    others = [
        details.get("from"),
        details.get("other"),
        details.get("closest"),
        *details.get("pair", ()),
    ]
    animal, *others = [name for name in dict.fromkeys([own.animal, *others]) if name] or [None]
    if own.animal is None and "pair" not in details:
        animal, others = None, [animal, *others]
    notes = [
        *own.notes,
        "forced" * bool(details.get("forced")),
        details.get("reason_code"),
        details.get("note"),
    ]
    return [
        own.key,
        own.action,
        animal,
        len(own.photos or details.get("sha256", ())),
        "; ".join(map(str, filter(None, notes))),
        "; ".join(filter(None, others)),
        details.get("query"),
        details.get("by"),
        f"{datetime.fromisoformat(own.time).astimezone():%Y-%m-%d %H:%M:%S}",
    ]
