"""Rebuild the bundled networks: python -m data_tools.train_models DATA [NAME...]

Afterwards, refit the calibration with data_tools.fit_calibration.
"""

from pathlib import Path

import click
import torch

from bovid_match.cli.console import progress_bar
from bovid_match.features import dense, thumbnail
from bovid_match.runtime import MODELS, Network
from bovid_match.search import overlay
from bovid_match.training.dense import train_dense
from bovid_match.training.export import export, export_face_net
from bovid_match.training.judge import train_judge
from bovid_match.training.loop import Run, best_device
from bovid_match.training.networks import FaceNet
from bovid_match.training.pretrain import pretrain
from bovid_match.training.samples import Source
from data_tools.herds import LICENSED_SETS, SETS, real_herd, synthetic_herd
from data_tools.training_log import show_steps

EMBEDDING_SIDE = 64  # pixels; a step costs a third of one at the paper's 112

# For each network: its steps, its synthetic animals and photos of each, and how many animals a
# batch takes from the synthetic herd and then from each of SETS.
RECIPES = {
    "dense": (1400, 600, 4, (3, 5, 1, 1)),
    "judge": (6000, 1600, 4, (6, 8, 1, 1)),
    "embedding": (3000, 6000, 3, (16, 9, 3, 4)),
}


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("names", nargs=-1, type=click.Choice(list(RECIPES)))
@click.option(
    "--output", type=click.Path(path_type=Path), default=MODELS, help="Folder for the models."
)
@click.option("--licensed-only", is_flag=True, help="Use CC BY and synthetic photos alone.")
@click.option("--budget", default=1.0, help="Multiplies the steps and the synthetic animals.")
def main(
    data: Path, names: tuple[str, ...], output: Path, licensed_only: bool, budget: float
) -> None:
    show_steps()
    output.mkdir(parents=True, exist_ok=True)
    for name in names or RECIPES:
        rebuild(data, name, output, licensed_only, budget)


def rebuild(
    data: Path, name: str, output: Path, licensed_only: bool, budget: float, fold: int = 0
) -> None:
    steps, animals, photos, (synthetic, *real) = RECIPES[name]
    side = EMBEDDING_SIDE if name == "embedding" else thumbnail.SIDE
    shares = {
        s: n for s, n in zip(SETS, real, strict=True) if s in LICENSED_SETS or not licensed_only
    }
    synthetic += sum(real) - sum(shares.values())
    herd = synthetic_herd(
        2 * max(int(animals * budget / 2), synthetic), photos, side, surfaces=name == "dense"
    )
    sources = [Source(herd, synthetic, synthetic=True)]
    sources += [Source(real_herd(data, s, side, fold), n) for s, n in shares.items()]
    identity = f"{RECIPES[name]} {licensed_only} {budget} {fold}"
    run = Run(int(steps * budget), output / f"{name}.checkpoint", identity, progress=progress_bar)
    _train(name, sources, run, output)
    run.checkpoint.unlink()


def _train(name: str, sources: list[Source], run: Run, output: Path) -> None:
    path = output / f"{name}.onnx"
    if name == "dense":
        export(train_dense(sources, run), (1, thumbnail.SIDE, thumbnail.SIDE), path)
    elif name == "judge":
        describe = dense.Dense(Network(output / "dense.onnx")).describe
        export(train_judge(sources, describe, run), (3, overlay.SIDE, overlay.SIDE), path)
    else:
        torch.manual_seed(run.seed)
        net = FaceNet(side=EMBEDDING_SIDE).to(best_device())
        pretrain(net, sources, run)
        export_face_net(net, path)


if __name__ == "__main__":
    main()
