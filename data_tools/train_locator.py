"""Rebuild the bundled head locator: python -m data_tools.train_locator DATA

It downloads MobileNetV2's ImageNet weights from Hugging Face. Afterwards, refit the calibration
with data_tools.fit_calibration.
"""

import logging
from pathlib import Path

import click
import numpy as np
import torch

from bovid_match.cli.console import progress_bar
from bovid_match.photos.decode import resize
from bovid_match.photos.locator import SIDE
from bovid_match.runtime import MODELS
from bovid_match.training import mobilenet
from bovid_match.training.export import export
from bovid_match.training.locator import LocatorNet, train_locator
from bovid_match.training.loop import Run
from data_tools import scenery
from data_tools.herds import LICENSED_SETS, SETS
from data_tools.scenes import Stage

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
    backs = list(scenery.rendered_backs(1500))
    return Stage(cattle, muzzles, [*crops, crops[0], rendered], backs, [real, real, still, drawn])


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(path_type=Path), default=MODELS, help="Its folder.")
@click.option("--licensed-only", is_flag=True, help="Use CC BY and synthetic photos alone.")
@click.option("--steps", default=3500, show_default=True)
def main(data: Path, output: Path, licensed_only: bool, steps: int) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("bovid_match").setLevel(logging.DEBUG)
    output.mkdir(parents=True, exist_ok=True)
    torch.manual_seed(0)
    trunk = mobilenet.pretrained()
    stage, net = set_stage(data, trunk, licensed_only), LocatorNet(trunk)
    run = Run(
        steps, output / "locator.checkpoint", f"{steps} {licensed_only}", progress=progress_bar
    )
    train_locator(net, stage.draw, run)
    export(net, (3, SIDE, SIDE), output / "locator.onnx", halved=True)
    run.checkpoint.unlink()


if __name__ == "__main__":
    main()
