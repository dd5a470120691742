"""The commands evaluate and embed."""

import io
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bovid_match as bm
from bovid_match import outputs
from bovid_match.cli.console import printable, progress_bar
from bovid_match.cli.shared import (
    PATH,
    TABLES,
    format_option,
    method_options,
    output_of,
    report_option,
    table_options,
)
from bovid_match.cli.sink import Sink, print_rows
from bovid_match.options import SPLITS
from bovid_match.wording import counted

if TYPE_CHECKING:
    from bovid_match.results.evaluation import Evaluation

_QUERY_COLUMNS = (
    "method",
    "split",
    "animal",
    "photos",
    "first",
    "score",
    "own_score",
    "rank",
    "verdict",
)


@click.command()
@click.argument("source", type=PATH, metavar="FOLDER_OR_TABLE")
@click.option("--split", type=click.Choice(SPLITS), help="[default: day, if there are dates]")
@click.option("--views", type=int, help="Photos in a query.  [default: 2]")
@click.option("--root", type=PATH, metavar="DIR", help="Where a table's paths start.")
@table_options
@click.option(
    "--scores", type=PATH, metavar="FILE.npy", help="Measure these, and any --method beside them."
)
@click.option("--pairs-across", is_flag=True, help="Pair gallery photos with query photos only.")
@click.option(
    "--plot",
    "plot_file",
    type=PATH,
    callback=output_of(outputs.PLOT),
    metavar="FILE.png",
    help="Draw the CMC, open-set and ROC curves.",
)
@format_option(*TABLES)
@report_option
@method_options
def evaluate(
    source: Path,
    scores: Path | None,
    plot_file: Path | None,
    sink: Sink,
    report: Path | None,
    **options: Any,
) -> None:
    """Measure accuracy on labelled photos.

    Give a folder with one subfolder for each animal, one with gallery/ and queries/, or a table
    with the columns identity and path. As a spreadsheet, the output has a row for each query.
    """
    if plot_file:  # before the long part, in case the extra is missing
        from bovid_match.reports.plots import plot
    has_ours = not scores or options["method"] or options["preset"]
    runs = [scores] * bool(scores) + [None] * bool(has_ours)
    found = [bm.evaluate(source, scores=own, progress=progress_bar, **options) for own in runs]
    sink.stream(found, _say, _QUERY_COLUMNS, _query_rows)
    if plot_file:
        plot(found[-1], plot_file)
    if report:
        from bovid_match.reports import pages

        pages.write(report, pages.evaluation(found[-1], source.resolve().name))


@click.command()
@click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")
@click.option(
    "--output",
    type=PATH,
    required=True,
    callback=output_of(outputs.VECTORS),
    metavar="FILE.npz",
    help="Gets `paths` and `vectors`.",
)
@method_options
def embed(paths: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Write a unit vector for each photo, in these folders too."""
    import numpy as np

    from bovid_match.photos.files import find

    files = find(paths).whole()
    vectors = bm.embed(files, progress=progress_bar, **options)
    np.savez(stream := io.BytesIO(), paths=np.array(files, str), vectors=vectors)
    outputs.write(output, outputs.VECTORS, stream.getvalue())
    click.echo(printable(f"Wrote {counted(len(vectors), 'vector')} to {output}"))


def _say(found: Evaluation) -> None:
    counts = ", ".join(f"{count} {name.replace('_', ' ')}" for name, count in found.counts.items())
    click.echo(f"{found.method}: {counts}\nSplit: {SPLITS[found.split]}")
    for title, figures in (("identification", found.identification), ("pairs", found.pairs)):
        rows = [
            (name, f"{e.value:6.1%}", f"{e.low:.1%} to {e.high:.1%}") for name, e in figures.items()
        ]
        click.echo()
        print_rows([(title, " value", "95% interval"), *rows])


def _query_rows(fields: dict[str, Any]) -> list[dict[str, Any]]:
    return [fields | own | {"photos": "; ".join(own["photos"])} for own in fields["queries"]]
