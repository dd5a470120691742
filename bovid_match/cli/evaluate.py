"""The command evaluate."""

import json
from pathlib import Path
from typing import Any

import click

import bovid_match as bm
from bovid_match import outputs
from bovid_match.cli.console import progress_bar
from bovid_match.cli.shared import (
    PATH,
    format_option,
    method_options,
    output_of,
    report_option,
)
from bovid_match.cli.sink import Sink, print_rows


@click.command()
@click.argument("folder", type=PATH)
@click.option("--pairs-across", is_flag=True, help="Pair gallery photos with query photos only.")
@click.option(
    "--plot",
    "plot_file",
    type=PATH,
    callback=output_of(outputs.PLOT),
    metavar="FILE.png",
    help="Draw the CMC, open-set and ROC curves.",
)
@format_option("table", "json")
@report_option
@method_options
def evaluate(
    folder: Path, plot_file: Path | None, sink: Sink, report: Path | None, **options: Any
) -> None:
    """Measure accuracy on labelled photos.

    FOLDER holds gallery/ and queries/, or one folder for each animal, which is then split.
    """
    if plot_file:  # before the long part, in case the extra is missing
        from bovid_match.reports.plots import plot
    found = bm.evaluate(folder, progress=progress_bar, **options)
    if sink.format == "json":
        click.echo(json.dumps(found.to_dict()))
    else:
        counts = ", ".join(
            f"{count} {name.replace('_', ' ')}" for name, count in found.counts.items()
        )
        click.echo(f"{found.method}: {counts}")
        for title, figures in (("identification", found.identification), ("pairs", found.pairs)):
            rows = [
                (name, f"{e.value:6.1%}", f"{e.low:.1%} to {e.high:.1%}")
                for name, e in figures.items()
            ]
            click.echo()
            print_rows([(title, " value", "95% interval"), *rows])
    if plot_file:
        plot(found, plot_file)
    if report:
        from bovid_match.reports import pages

        pages.write(report, pages.evaluation(found, folder.resolve().name))
