"""Rebuild Li-SheepFaceNet: python -m data_tools.train_embedding DATA

It takes about four hours on one core, and the same command resumes after a kill.
"""

import logging
from dataclasses import replace
from functools import lru_cache, partial
from pathlib import Path

import click
import numpy as np
import torch

from bovid_match.cli.console import progress_bar
from bovid_match.photos.decode import resize
from bovid_match.runtime import MODELS
from bovid_match.threads import each
from bovid_match.training.export import export_face_net
from bovid_match.training.loop import Run, best_device
from bovid_match.training.networks import PAPER_SIDE, FaceNet
from bovid_match.training.pretrain import Herds, pretrain
from bovid_match.training.samples import COAT_SIDE, Sample, Source
from data_tools.herds import LICENSED_SETS, SETS, TURN, real_herd
from data_tools.synthetic import breed, photograph

STEPS = 12_000
_BATCH = 32  # animals
_SHARES = (7, 3, 4)  # of those, from each of SETS; the rest are synthetic
_RENDERED = 1600  # animals for each round, in which each is drawn about four times
_SEEDS = 10**7
_DARK, _WHITE = 0.3, 0.75  # levels of a synthetic coat


def rendered_animal(seed: int, side: int) -> list[Sample]:
    """One in eight is unmarked, and one in five pied."""
    animal = breed(seed, marked=seed % 8 > 0, detail=max(96, side * 3 // 2), pied=seed % 5 == 0)
    quarter, rng = len(animal.coat) // 4, np.random.default_rng(seed)
    face = resize(animal.coat[:, quarter:-quarter].mean(axis=2), (COAT_SIDE, COAT_SIDE))
    coat = ((face - _DARK) / (_WHITE - _DARK)).clip(0, 1).astype(np.float32)
    shots = [photograph(animal, rng, (side, side * 3 // 2), turn=TURN) for _ in range(3)]
    return [replace(Sample.of(shot.pixels, side), coat=coat) for shot in shots]


def herds(data: Path, licensed_only: bool, rendered: int) -> Herds:
    shares = {
        s: n for s, n in zip(SETS, _SHARES, strict=True) if s in LICENSED_SETS or not licensed_only
    }

    @lru_cache(maxsize=1)
    def real(side: int) -> list[Source]:
        return [Source(real_herd(data, name, side), share) for name, share in shares.items()]

    def for_round(number: int, side: int) -> list[Source]:
        seeds = range(_SEEDS + number * rendered, _SEEDS + (number + 1) * rendered)
        herd = list(each(partial(rendered_animal, side=side), seeds))
        return [*real(side), Source(herd, _BATCH - sum(shares.values()), synthetic=True)]

    return for_round


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--output", type=click.Path(path_type=Path), default=MODELS, help="Its folder.")
@click.option("--licensed-only", is_flag=True, help="Use CC BY and synthetic photos alone.")
@click.option("--steps", default=STEPS, show_default=True)
@click.option("--bfloat16", is_flag=True, help="Half as fast again, on a device that has it.")
def main(data: Path, output: Path, licensed_only: bool, steps: int, bfloat16: bool) -> None:
    logging.basicConfig(format="%(asctime)s %(message)s")
    logging.getLogger("bovid_match").setLevel(logging.DEBUG)
    output.mkdir(parents=True, exist_ok=True)
    path = output / "embedding.onnx"
    run = Run(
        steps, path.with_suffix(".checkpoint"), f"{steps} {licensed_only}", progress=progress_bar
    )
    torch.manual_seed(run.seed)
    net = FaceNet(side=PAPER_SIDE).to(best_device())
    pretrain(net, herds(data, licensed_only, min(_RENDERED, _BATCH * steps)), run, bfloat16)
    export_face_net(net, path)
    run.checkpoint.unlink()


if __name__ == "__main__":
    main()
