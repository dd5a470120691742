"""The commands scan and group."""

from collections import Counter
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bovid_match as bm
from bovid_match.cli.answers import print_groups, print_sightings
from bovid_match.cli.console import printable, progress_bar
from bovid_match.cli.shared import (
    PATH,
    TABLES,
    format_option,
    gallery_option,
    method_options,
    opened,
    preload,
    report_option,
    scheduler_option,
    top_option,
    where_option,
)
from bovid_match.cli.sink import Sink
from bovid_match.wording import counted, some

if TYPE_CHECKING:
    from bovid_match import Sighting

_paths = click.argument("paths", nargs=-1, required=True, type=PATH, metavar="PATH...")


@click.command()
@_paths
@gallery_option()
@click.option("--save", type=PATH, metavar="DIR", help="Keep each sighting's best crops here.")
@where_option
@top_option
@report_option
@scheduler_option
@format_option(*TABLES)
@method_options
def scan(
    paths: tuple[Path, ...], gallery: Path, sink: Sink, scheduler: str | None, **options: Any
) -> None:
    """Tell who was seen when, in photos, folders and clips.

    It prints one sighting for each head in a photo, and for each pass through a clip.
    """
    verdicts: Counter[str] = Counter()

    def tallied(sightings: Iterable[Sighting]) -> Iterator[Sighting]:
        for sighting in sightings:
            verdicts[sighting.verdict] += 1
            yield sighting

    preload()
    herd = opened(gallery, scheduler)
    done = herd.scan(*paths, **options)
    print_sightings(tallied(done), sink, herd)
    tally = ", ".join(f"{verdicts[name]} {name}" for name in ("match", "unknown", "review"))
    summary = (
        f"{counted(verdicts.total(), 'sighting')} in {counted(len(done.files), 'file')}: {tally}."
    )
    click.echo(summary, err=True)
    if done.empty:
        click.echo(printable(f"No head was found in {some(done.empty, 5)}."), err=True)
    if done.unread:
        raise click.ClickException(f"{counted(len(done.unread), 'file')} could not be read")


@click.command()
@_paths
@click.option("--output", type=PATH, metavar="DIR", help="Copy the groups into this new gallery.")
@report_option
@format_option(*TABLES, with_file=False)
@method_options
def group(paths: tuple[Path, ...], sink: Sink, **options: Any) -> None:
    """Sort unlabelled photos and clips into animals.

    Rename or merge the provisional IDs of --output with `gallery rename`.
    """
    print_groups(bm.group(*paths, progress=progress_bar, **options), sink)
