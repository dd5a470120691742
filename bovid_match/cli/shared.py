"""The options that several commands share."""

import sys
from collections.abc import Callable, Iterable, Sequence
from functools import reduce, wraps
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

import click

import bovid_match as bm
from bovid_match import outputs
from bovid_match.cli.console import progress_bar
from bovid_match.cli.sink import Sink
from bovid_match.options import METHODS, PRESETS, values_by_name

if TYPE_CHECKING:
    from bovid_match.gallery.register import Register

TABLES = ("table", "json", "csv", "xlsx")
PATH = click.Path(path_type=Path, readable=False)  # the library says what is wrong with a file


def _numbers(
    context: click.Context, option: click.Parameter, text: str | None
) -> list[float] | None:
    return (
        None if text is None else [click.FLOAT(part, option, context) for part in text.split(",")]
    )


crop_option = click.option(
    "--no-crop", "crop", flag_value=False, default=True, help="Take photos whole; find no head."
)
_METHOD_OPTIONS = [
    click.option("--method", type=click.Choice(METHODS), help="How to compare.  [default: hybrid]"),
    click.option("--preset", type=click.Choice(PRESETS), help="gms exactly as published."),
    click.option(
        "--false-match-rate",
        default=0.01,
        show_default=True,
        help="Share of strangers that may be named.",
    ),
    click.option(
        "--exhaustive", is_flag=True, help="Look closely at every photo, with no shortlist."
    ),
    crop_option,
    click.option(
        "--detector", type=PATH, metavar="FILE.onnx", help="Find heads with your YOLO export."
    ),
    click.option("--rotation", is_flag=True, help="Let GMS try 8 rotations."),
    click.option("--scale", is_flag=True, help="Let GMS try 5 scales."),
    click.option("--keypoints", type=int, help="For gms.  [default: 10000]"),
    click.option(
        "--no-gms", "gms", flag_value=False, default=True, help="Leave that stage of gms out."
    ),
    click.option(
        "--no-ransac", "ransac", flag_value=False, default=True, help="Leave that stage of gms out."
    ),
    click.option("--model", type=PATH, metavar="FILE.onnx", help="Your own embedding model."),
    click.option(
        "--model-size",
        type=click.IntRange(1),
        metavar="PIXELS",
        help="Its input side, if not fixed.",
    ),
    click.option(
        "--model-mean", callback=_numbers, metavar="R,G,B", help="Taken from levels 0..255."
    ),
    click.option("--model-std", callback=_numbers, metavar="R,G,B", help="Divides what is left."),
    click.option("--model-bgr", is_flag=True, help="It takes blue first."),
]


def output_of(suffixes: Sequence[str]) -> Callable[..., Path | None]:
    """A callback that refuses an output's path before the long part."""

    def check(context: click.Context, option: click.Parameter, path: Path | None) -> Path | None:
        if path:
            outputs.checked(path, suffixes)
        return path

    return check


def by_name(
    context: click.Context, option: click.Parameter, given: Iterable[str]
) -> dict[str, list[str]]:
    """A callback for NAME=VALUE, which may be repeated."""
    return values_by_name(given)


where_option = click.option(
    "--where",
    multiple=True,
    callback=by_name,
    metavar="NAME=VALUE",
    help="Only animals with this attribute; repeatable.",
)
_column = click.option(
    "--column",
    "columns",
    multiple=True,
    callback=by_name,
    metavar="ROLE=HEADING",
    help="Which column is which; repeatable.",
)
_sheet = click.option("--sheet", metavar="NAME", help="The workbook's sheet, if several would do.")
_table_file = click.option(
    "--output",
    "table_file",
    type=PATH,
    callback=output_of(outputs.TABLE),
    metavar="FILE.xlsx",
    help="Write the rows into a new .xlsx or .csv file.",
)
box_option = click.option(
    "--box",
    multiple=True,
    metavar="L,T,R,B",
    help="The head in pixels, or auto; one for each photo.",
)
report_option = click.option(
    "--report",
    type=PATH,
    callback=output_of(outputs.PAGE),
    metavar="FILE.html",
    help="Also write the evidence as a page.",
)
top_option = click.option(
    "--top", default=5, show_default=True, help="How many candidates to list."
)
scheduler_option = click.option(
    "--scheduler", metavar="ADDRESS", help="Do the work on this Dask cluster."
)


def opened(
    gallery: Path, scheduler: str | None = None, create: bool = False, watch: bool = False
) -> bm.Gallery:
    return bm.Gallery.open(gallery, progress_bar, create=create, scheduler=scheduler, watch=watch)


def preload() -> None:
    from bovid_match import runtime

    runtime.preload()


def register_of(gallery: Path) -> Register:
    """For the commands that compare no photos. It spares them half their start."""
    from bovid_match.gallery.register import Register

    return Register(gallery, progress_bar, watch=False)


def method_options[Command: Callable[..., Any]](command: Command) -> Command:
    for option in reversed(_METHOD_OPTIONS):
        command = option(command)
    return command


def gallery_option[Command: Callable[..., Any]](
    required: bool = True,
) -> Callable[[Command], Command]:
    return click.option(
        "--gallery",
        type=PATH,
        metavar="DIR",
        required=required,
        help="One folder of photos for each animal.",
    )


def format_option[Command: Callable[..., Any]](
    *formats: str, with_file: bool = True
) -> Callable[[Command], Command]:
    """The command gets a `sink`. Where it can write a spreadsheet, --output names a file for that."""

    def decorated(command: Command) -> Command:
        @wraps(command)
        def with_sink(format_name: str, table_file: Path | None = None, **others: Any) -> Any:
            if table_file and format_name not in ("table", table_file.suffix[1:].lower()):
                raise click.UsageError("the suffix of --output gives the format")
            if format_name == "xlsx" and not table_file and sys.stdout.isatty():
                raise click.UsageError("send a workbook to a file")
            return command(sink=Sink(format_name, table_file), **others)

        options = [
            click.option(
                "--format",
                "format_name",
                type=click.Choice(formats),
                default="table",
                show_default=True,
            )
        ]
        options += [_table_file] * (with_file and "xlsx" in formats)
        return cast(Command, reduce(lambda own, option: option(own), options, with_sink))

    return decorated


def table_options[Command: Callable[..., Any]](command: Command) -> Command:
    return _column(_sheet(command))


def table_of(path: Path | None, options: dict[str, Any]) -> dict[str, Any]:
    """Take what `table_options` gave out of the options."""
    table = {name: options.pop(name) for name in ("columns", "sheet")}
    if any(table.values()) and not path:
        raise click.UsageError("--column and --sheet apply to --batch")
    return table
