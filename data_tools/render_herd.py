"""Render a synthetic herd: python -m data_tools.render_herd FOLDER

It writes FOLDER/gallery/<animal>/<n>.jpg and FOLDER/queries/<animal>/<n>_a.jpg and _b.jpg.
Strangers have queries and no gallery photos. The same seed gives the same herd.
"""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import click
import numpy as np
from PIL import Image

from bovid_match import threads
from bovid_match.cli.console import progress_bar
from data_tools.synthetic import breed, photograph


@dataclass(frozen=True)
class Plan:
    animals: int = 10
    photos: int = 3
    queries: int = 1
    asked_every: int = 1
    strangers: int = 0
    family: int = 1
    height: int = 320
    change: float = 0.6
    seed: int = 0


def render_herd(folder: Path, plan: Plan) -> None:
    def render(number: int) -> None:
        first = (1 + plan.seed) * 10**7  # clear of the animals that the bundled models have seen
        animal = breed(first + number, family=first + number // plan.family, detail=plan.height)
        rng, name = np.random.default_rng([plan.seed, number]), f"{number + 1:04}"
        files = [
            f"gallery/{name}/{n + 1}.jpg"
            for n in range(plan.photos if number < plan.animals else 0)
        ]
        asked = plan.queries if number % plan.asked_every == 0 else 0
        files += [f"queries/{name}/{n + 1}_{view}.jpg" for n in range(asked) for view in "ab"]
        for file in files:
            shot = photograph(animal, rng, (plan.height * 3 // 5, plan.height), plan.change)
            (folder / file).parent.mkdir(parents=True, exist_ok=True)
            Image.fromarray(shot.pixels).save(folder / file, quality=88)

    count = plan.animals + plan.strangers
    list(progress_bar(threads.each(render, range(count)), count, "Rendering"))


@click.command(help=__doc__, context_settings={"show_default": True})
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--animals", default=Plan.animals)
@click.option("--photos", default=Plan.photos, help="Gallery photos of each animal.")
@click.option("--queries", default=Plan.queries, help="Two-view queries of each animal.")
@click.option(
    "--asked-every",
    default=Plan.asked_every,
    type=click.IntRange(1),
    help="Only every nth animal gets queries.",
)
@click.option("--strangers", default=Plan.strangers)
@click.option(
    "--family", default=Plan.family, type=click.IntRange(1), help="Look-alikes in each family."
)
@click.option(
    "--height", default=Plan.height, type=click.IntRange(32), help="Of a photo, in pixels."
)
@click.option(
    "--change", default=Plan.change, help="Between photos: 0.3 a careful retake, 1 a barn camera."
)
@click.option("--seed", default=Plan.seed, type=click.IntRange(0))
def main(folder: Path, **plan: Any) -> None:
    render_herd(folder, Plan(**plan))


if __name__ == "__main__":
    main()
