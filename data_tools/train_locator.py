"""Rebuild the head locator and the segmenter: python -m data_tools.train_locator DATA [NAME...]

It downloads MobileNetV2's ImageNet weights from Hugging Face. Afterwards, refit the calibration
with data_tools.fit_calibration.
"""

from pathlib import Path

import click
import numpy as np
import torch

from bovid_match.cli.console import progress_bar
from bovid_match.photos import locator, segmenter
from bovid_match.photos.decode import resize
from bovid_match.runtime import MODELS
from bovid_match.training import mobilenet
from bovid_match.training.export import export
from bovid_match.training.locator import LocatorNet, train_locator
from bovid_match.training.loop import Run
from bovid_match.training.segmenter import SegmenterNet, train_segmenter
from data_tools import scenery
from data_tools.herds import LICENSED_SETS, SETS
from data_tools.portraits import Studio
from data_tools.scenes import Stage
from data_tools.training_log import show_steps

STEPS = {"locator": 3500, "segmenter": 3000}
_MAMMAL = 0.3  # probability; below it, few flanks and legs are left among the places


def set_stage(data: Path, classifier: torch.nn.Sequential, licensed_only: bool) -> Stage:
    def shows_animal(pixels: np.ndarray) -> bool:
        image = torch.tensor(resize(pixels, (160, 160))).permute(2, 0, 1)[None].float()
        return bool(mobilenet.mammal_share(classifier, image) > _MAMMAL)

    rng, rendered = np.random.default_rng(0), list(scenery.rendered_faces(600))
    muzzles = list(scenery.muzzle_scenes(data / "muzzle-boxes"))
    if licensed_only:
        cattle = [face for face in rendered if face.mask is not None]
    else:
        cattle = list(scenery.cattle_scenes(data / "heads" / "train"))
    crops = [list(scenery.face_crops(data, s)) for s in (LICENSED_SETS if licensed_only else SETS)]
    real = list(scenery.places(muzzles + ([] if licensed_only else cattle), shows_animal, rng))
    still = scenery.still_lifes()
    drawn = [scenery.drawn_place(rng, real + still, 256) for _ in range(1000)]
    bodies = [] if licensed_only else list(scenery.body_scenes(data / "whole-bodies" / "train"))
    backs = list(scenery.rendered_backs(1500))
    return Stage(
        cattle, muzzles, [*crops, crops[0], rendered], backs, [real, real, still, drawn], bodies
    )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(STEPS)))
@click.option("--output", type=click.Path(path_type=Path), default=MODELS, help="Its folder.")
@click.option("--licensed-only", is_flag=True, help="Use CC BY and synthetic photos alone.")
@click.option("--steps", type=int, help=f"[default: {STEPS}]")
def main(
    data: Path, names: tuple[str, ...], output: Path, licensed_only: bool, steps: int | None
) -> None:
    show_steps()
    output.mkdir(parents=True, exist_ok=True)
    stage = set_stage(data, mobilenet.pretrained(), licensed_only)
    for name in names or STEPS:
        torch.manual_seed(0)
        count, trunk, path = steps or STEPS[name], mobilenet.pretrained(), output / f"{name}.onnx"
        run = Run(
            count,
            path.with_suffix(".checkpoint"),
            f"{count} {licensed_only}",
            progress=progress_bar,
        )
        if name == "locator":
            train_locator(finding := LocatorNet(trunk), stage.draw, run)
            export(finding, (3, locator.SIDE, locator.SIDE), path, halved=True)
        else:
            train_segmenter(segmenting := SegmenterNet(trunk), Studio(stage).draw, run)
            export(segmenting, (3, segmenter.SIDE, segmenter.SIDE), path, halved=True)
        run.checkpoint.unlink()


if __name__ == "__main__":
    main()
