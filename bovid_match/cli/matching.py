"""The commands identify, verify and calibrate."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from itertools import tee
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bovid_match as bm
from bovid_match.cli.console import printable
from bovid_match.cli.output import print_answers
from bovid_match.cli.shared import (
    PATH,
    box_option,
    format_option,
    gallery_option,
    method_options,
    opened,
    report_option,
    scheduler_option,
    top_option,
)

if TYPE_CHECKING:
    from bovid_match import Failure, Result

_photos = click.argument("photos", nargs=-1, type=PATH, metavar="[PHOTO_OR_VIDEO]...")


@click.command()
@_photos
@gallery_option()
@click.option(
    "--batch", type=PATH, metavar="FILE", help="CSV with columns query, photo_a, photo_b."
)
@box_option
@top_option
@report_option
@scheduler_option
@format_option("table", "json", "csv")
@method_options
def identify(
    photos: tuple[Path, ...],
    gallery: Path,
    batch: Path | None,
    format_name: str,
    report: Path | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Tell which enrolled animal is in the photos.

    All photos and clips are views of one animal. The verdict is match, review or unknown.
    """
    if bool(photos) == bool(batch):
        raise click.UsageError("give either photos or --batch")
    _preload()
    herd = opened(gallery, scheduler)
    _finish(
        herd.identify_batch(batch, **options) if batch else [herd.identify(*photos, **options)],
        format_name,
        report,
    )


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
    "--batch", type=PATH, metavar="FILE", help="CSV with columns query, photo_a, photo_b, animal."
)
@box_option
@top_option
@report_option
@scheduler_option
@format_option("table", "json", "csv")
@method_options
def verify(
    photos: tuple[Path, ...],
    gallery: Path | None,
    animal: str | None,
    against: tuple[Path, ...],
    batch: Path | None,
    format_name: str,
    report: Path | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Tell whether the photos show the claimed animal.

    The verdict is match, review or different.
    """
    answers: Iterable[Result | Failure]
    _preload()
    if photos and against and not (animal or batch):
        answers = [bm.verify(*photos, against=against, **options)]
    elif photos and animal and gallery and not (against or batch):
        answers = [opened(gallery, scheduler).verify(animal, *photos, **options)]
    elif batch and gallery and not (photos or animal or against):
        answers = opened(gallery, scheduler).verify_batch(batch, **options)
    else:
        raise click.UsageError(
            "give photos with --animal and --gallery, photos with --against, or --batch with --gallery"
        )
    _finish(answers, format_name, report)


@click.command()
@gallery_option()
@format_option("table", "json")
@method_options
def calibrate(gallery: Path, format_name: str, **options: Any) -> None:
    """Fit the thresholds to your own gallery."""
    report = opened(gallery).calibrate(**options)
    if format_name == "json":
        click.echo(json.dumps(asdict(report)))
        return
    click.echo(f"Fitted to {report.queries} queries of {report.animals} animals.")
    if not report.trusted:
        click.echo(
            f"Only {report.other_day_queries} are dated on another day than their animal's other "
            "photos. That is too few to loosen a threshold, so none was."
        )
    click.echo(printable(f"Saved in {report.path}"))


def _preload() -> None:
    from bovid_match import runtime

    runtime.preload()


def _finish(answers: "Iterable[Result | Failure]", format_name: str, report: Path | None) -> None:
    answers, *kept = tee(answers, 1 + bool(report))
    complete = print_answers(answers, format_name)
    if report:
        from bovid_match.reports import pages

        pages.write(report, pages.answers(list(kept[0])))
    if not complete:
        raise click.ClickException("some rows could not be answered")
