"""The options that several commands share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, TypeVar

import click

import bovid_match as bm
from bovid_match import outputs
from bovid_match.cli.console import progress_bar
from bovid_match.options import METHODS, PRESETS

Command = TypeVar("Command", bound=Callable[..., Any])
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


def opened(gallery: Path, scheduler: str | None = None, create: bool = False) -> "bm.Gallery":
    return bm.Gallery.open(gallery, progress_bar, create=create, scheduler=scheduler)


def method_options(command: Command) -> Command:
    for option in reversed(_METHOD_OPTIONS):
        command = option(command)
    return command


def gallery_option(required: bool = True) -> Callable[[Command], Command]:
    return click.option(
        "--gallery",
        type=PATH,
        metavar="DIR",
        required=required,
        help="One folder of photos for each animal.",
    )


def format_option(*formats: str) -> Callable[[Command], Command]:
    return click.option(
        "--format", "format_name", type=click.Choice(formats), default="table", show_default=True
    )
