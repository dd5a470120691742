"""The commands identify, verify and calibrate."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bovid_match as bm
from bovid_match.cli.answers import print_answers
from bovid_match.cli.console import printable
from bovid_match.cli.shared import (
    PATH,
    TABLES,
    box_option,
    format_option,
    gallery_option,
    method_options,
    opened,
    preload,
    report_option,
    scheduler_option,
    table_of,
    table_options,
    top_option,
    where_option,
)
from bovid_match.cli.sink import Sink

if TYPE_CHECKING:
    from bovid_match import Failure, Result

_query = click.option(
    "--query", metavar="NAME", help="Such as a claim's number.  [default: the first photo]"
)
_log = click.option("--log", is_flag=True, help="Record the answer in the gallery's log.")
_photos = click.argument("photos", nargs=-1, type=PATH, metavar="[PHOTO_OR_VIDEO]...")


@click.command()
@_photos
@gallery_option()
@click.option(
    "--batch", type=PATH, metavar="FILE", help="CSV or .xlsx of queries and their photos."
)
@table_options
@where_option
@_query
@_log
@box_option
@top_option
@report_option
@scheduler_option
@format_option(*TABLES)
@method_options
def identify(
    photos: tuple[Path, ...],
    gallery: Path,
    batch: Path | None,
    query: str | None,
    sink: Sink,
    report: Path | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Tell which enrolled animal is in the photos.

    All photos and clips are views of one animal. The verdict is match, review or unknown.
    """
    table = table_of(batch, options)
    if bool(photos) == bool(batch) or (batch and query):
        raise click.UsageError("give either photos, perhaps with --query, or --batch")
    preload()
    herd = opened(gallery, scheduler)
    if batch:
        _finish(herd.identify_batch(batch, **table, **options), sink, report, herd)
    else:
        _finish([herd.identify(*photos, query=query, **options)], sink, report, herd)


@click.command()
@_photos
@gallery_option(required=False)
@click.option("--animal", metavar="ID", help="The enrolled animal that is claimed.")
@click.option(
    "--against",
    type=PATH,
    metavar="PHOTO",
    multiple=True,
    help="A photo of the claimed animal; repeatable.",
)
@click.option(
    "--batch", type=PATH, metavar="FILE", help="CSV or .xlsx of claims, their IDs and photos."
)
@table_options
@_query
@_log
@box_option
@top_option
@report_option
@scheduler_option
@format_option(*TABLES)
@method_options
def verify(
    photos: tuple[Path, ...],
    gallery: Path | None,
    animal: str | None,
    against: tuple[Path, ...],
    query: str | None,
    log: bool,
    batch: Path | None,
    sink: Sink,
    report: Path | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Tell whether the photos show the claimed animal.

    The verdict is match, review or different.
    """
    answers: Iterable[Result | Failure]
    table, herd = table_of(batch, options), None
    preload()
    if photos and against and not (animal or batch or log or query):
        answers = [bm.verify(*photos, against=against, **options)]
    elif photos and animal and gallery and not (against or batch):
        herd = opened(gallery, scheduler)
        answers = [herd.verify(animal, *photos, query=query, log=log, **options)]
    elif batch and gallery and not (photos or animal or against or query):
        herd = opened(gallery, scheduler)
        answers = herd.verify_batch(batch, log=log, **table, **options)
    else:
        raise click.UsageError(
            "give photos with --animal and --gallery, --batch with --gallery, or photos with "
            "--against and no --log"
        )
    _finish(answers, sink, report, herd)


@click.command()
@gallery_option()
@format_option("table", "json")
@method_options
def calibrate(gallery: Path, sink: Sink, **options: Any) -> None:
    """Fit the thresholds to your own gallery."""
    report = opened(gallery).calibrate(**options)
    if sink.format == "json":
        click.echo(json.dumps(asdict(report)))
        return
    click.echo(f"Fitted to {report.queries} queries of {report.animals} animals.")
    if not report.trusted:
        click.echo(
            f"Only {report.other_day_queries} are dated on another day than their animal's other "
            "photos. That is too few to loosen a threshold, so none was."
        )
    click.echo(printable(f"Saved in {report.path}"))


def _finish(
    answers: Iterable[Result | Failure],
    sink: Sink,
    report: Path | None,
    herd: bm.Gallery | None,
) -> None:
    answers, *kept = tee(answers, 1 + bool(report))
    complete = print_answers(answers, sink, herd)
    if report:
        from bovid_match.reports import pages

        pages.write(report, pages.answers(list(kept[0])))
    if not complete:
        raise click.ClickException("some rows could not be answered")
