"""Train the networks that cross-fit the calibration.

    python -m data_tools.train_folds DATA EDGEPOINT2.onnx FOLDER

The four networks that score an animal are trained again for each fold, without that fold's animals,
so that fit_calibration --folds FOLDER can use every `train/` animal. The locator and the segmenter
learn no identities, and are copied. Run it again to resume.
"""

import shutil
from pathlib import Path

import click

from bovid_match.runtime import models_folder
from data_tools import train_keypoints, train_models
from data_tools.herds import FOLDS
from data_tools.training_log import show_steps

_COPIED = ("locator.onnx", "segmenter.onnx", "angle.npy")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("published", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--only", type=click.IntRange(1, len(FOLDS) - 1), help="Train just this fold.")
@click.option("--licensed-only", is_flag=True, help="Use CC BY and synthetic photos alone.")
@click.option("--budget", default=1.0, help="Multiplies the steps and the synthetic animals.")
def main(
    data: Path, published: Path, folder: Path, only: int | None, licensed_only: bool, budget: float
) -> None:
    show_steps()
    for fold in [only] if only else range(1, len(FOLDS)):
        output = folder / str(fold)
        output.mkdir(parents=True, exist_ok=True)
        for name in _COPIED:
            shutil.copyfile(models_folder() / name, output / name)
        for name in train_models.RECIPES:
            if not (output / f"{name}.onnx").exists():
                train_models.rebuild(data, name, output, licensed_only, budget, fold)
        if not (output / "keypoints.onnx").exists():
            steps = int(train_keypoints.STEPS * budget)
            train_keypoints.rebuild(data, published, output, licensed_only, steps, fold)


if __name__ == "__main__":
    main()
