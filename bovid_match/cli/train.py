"""The command train."""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

import bovid_match as bm
from bovid_match.cli.console import printable, progress_bar
from bovid_match.cli.shared import (
    PATH,
    crop_option,
    format_option,
)
from bovid_match.cli.sink import Sink
from bovid_match.options import PRESETS
from bovid_match.training.recipe import LOSS_NAMES, NETWORK_NAMES


@click.command()
@click.argument("folder", type=PATH)
@click.option("--output", type=PATH, metavar="FILE.onnx", required=True, help="The model to write.")
@click.option(
    "--preset", type=click.Choice(PRESETS), help="The sheep paper's recipe, from nothing."
)
@click.option(
    "--model", type=PATH, metavar="FILE.onnx", help="Fine-tune this, not the bundled model."
)
@click.option(
    "--network", type=click.Choice(NETWORK_NAMES), help="Start this network from nothing."
)
@click.option(
    "--side", type=int, metavar="PIXELS", help="Input size of a new network.  [default: 112]"
)
@click.option("--loss", type=click.Choice(LOSS_NAMES), help="[default: li-arcface]")
@click.option("--epochs", type=int, help="[default: 8, more for a small herd, 40 from nothing]")
@click.option("--batch-size", type=int)
@click.option("--learning-rate", type=float)
@click.option("--flip", is_flag=True, help="Also train on mirror images, as the same animal.")
@crop_option
@click.option("--validation", type=float, metavar="SHARE", help="Animals kept out.  [default: 0.2]")
@click.option("--seed", type=int)
@click.option("--device", help="Such as cpu or cuda.  [default: a GPU if there is one]")
@format_option("table", "json")
def train(folder: Path, output: Path, sink: Sink, **settings: Any) -> None:
    """Adapt the embedding model to your herd.

    FOLDER has one folder of photos for each animal. Run it again to resume after a kill.
    """
    report = bm.train(folder, output, progress=progress_bar, **settings)
    if sink.format == "json":
        click.echo(json.dumps(asdict(report)))
        return
    click.echo(
        printable(f"Wrote {report.model}, from {report.photos} photos of {report.animals} animals.")
    )
    click.echo(
        f"Pair accuracy on {report.validation_animals} other animals: "
        f"{report.pair_accuracy_before:.1%} before, {report.pair_accuracy:.1%} after."
    )
