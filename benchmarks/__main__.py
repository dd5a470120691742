"""Regenerate the figures in the docs, as Markdown tables and plots.

DATA is one labelled folder, as `bovid-match evaluate` takes, or a folder of them. With none, two
synthetic herds are rendered. Run it on an idle machine.
"""

import tempfile
from importlib import import_module
from pathlib import Path

import click

from benchmarks.bench import Bench

SECTIONS = (
    "accuracy",
    "branches",
    "borrowing",
    "heads",
    "lanes",
    "groups",
    "oxford",
    "cattle_paper",
    "register",
    "duplicates",
    "insurer",
    "kills",
    "kernels",
    "scale",
    "interfaces",
    "operations",
    "folders",
    "load",
    "matrices",
    "sheep_paper",
    "tuning",
    "training",
    "licensed",
)
FOLDER = click.Path(file_okay=False, path_type=Path)


@click.command(help=__doc__)
@click.argument(
    "data", type=click.Path(exists=True, file_okay=False, path_type=Path), required=False
)
@click.option("--only", type=click.Choice(SECTIONS), multiple=True, help="Run just these sections.")
@click.option("--output", type=FOLDER, default="figures", show_default=True)
@click.option("--work", type=FOLDER, help="Keep the rendered herds and their indexes here.")
@click.option("--animals", default=10_000, show_default=True, help="In the largest gallery.")
def main(data, only, output, work, animals):
    output.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as scratch:
        for section in only or SECTIONS:
            bench = Bench(
                data, (work or Path(scratch)).absolute(), output / f"{section}.md", animals
            )
            bench.page.write_text("")
            import_module(f"benchmarks.{section}").run(bench)


main()
