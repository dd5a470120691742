"""Rebuild the keypoint network: python -m data_tools.train_keypoints DATA EDGEPOINT2.onnx

It starts from EdgePoint2's published model E64, and needs the dense network beside its output.
"""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from pathlib import Path

import click
import cv2
import numpy as np
import torch

from bovid_match.cli.console import progress_bar
from bovid_match.features import keypoints, thumbnail
from bovid_match.features.base import Features
from bovid_match.features.dense import GRID, to_features
from bovid_match.photos.decode import resize
from bovid_match.runtime import MODELS, Network
from bovid_match.training import dense_pairs
from bovid_match.training.export import export
from bovid_match.training.keypoint_net import KeypointNet
from bovid_match.training.keypoints import SIDE, train_keypoints
from bovid_match.training.loop import Run
from bovid_match.training.samples import Herd, Sample, Source
from data_tools import scenery
from data_tools.herds import LICENSED_SETS, SETS, real_herd, synthetic_herd
from data_tools.training_log import show_steps

STEPS = 2000
_SHARES = (3, 2, 2)  # animals in a batch from each of SETS
_RENDERED = 400  # synthetic animals
_SMALLEST_FACE = 140  # pixels; a smaller one shows no hair
_AROUND = np.array([2, 1], np.float32)  # a photo spans half of a coat's way round, and its length


def close_ups(subjects: Iterable[scenery.Subject]) -> Herd:
    """Faces and muzzles with more detail than the herds have, but one photo each."""
    herd = []
    for subject in subjects:
        (left, top), (right, bottom) = (
            f(subject.face, 0).clip(0).astype(int) for f in (np.min, np.max)
        )
        if min((face := subject.pixels[top:bottom, left:right]).shape[:2]) >= _SMALLEST_FACE:
            herd.append([Sample.of(face, SIDE)])
    return herd


def sources(data: Path, licensed_only: bool, rendered_animals: int, fold: int) -> list[Source]:
    subjects = list(scenery.muzzle_scenes(data / "muzzle-boxes"))[::3]  # many are of one burst
    if not licensed_only:
        subjects += scenery.cattle_scenes(data / "heads" / "train")
        subjects += scenery.body_scenes(data / "whole-bodies" / "train")
    rendered = [
        [replace(s, surface=_AROUND * s.surface) for s in animal if s.surface is not None]
        for animal in synthetic_herd(rendered_animals, 3, SIDE, surfaces=True)
    ]
    real = [
        Source(real_herd(data, name, SIDE, fold), share)
        for name, share in zip(SETS, _SHARES, strict=True)
        if name in LICENSED_SETS or not licensed_only
    ]
    return [Source(rendered, 2, synthetic=True), Source(close_ups(subjects), 1), *real]


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("published", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--output", type=click.Path(path_type=Path), default=MODELS, help="Its folder.")
@click.option("--licensed-only", is_flag=True, help="Use CC BY and synthetic photos alone.")
@click.option("--steps", default=STEPS, show_default=True)
def main(data: Path, published: Path, output: Path, licensed_only: bool, steps: int) -> None:
    show_steps()
    rebuild(data, published, output, licensed_only, steps)


def rebuild(
    data: Path, published: Path, output: Path, licensed_only: bool, steps: int, fold: int = 0
) -> None:
    dense = Network(output / "dense.onnx")

    @cache
    def grid(sample: Sample) -> Features:
        grey = cv2.cvtColor(resize(sample.pixels, (thumbnail.SIDE,) * 2), cv2.COLOR_RGB2GRAY)
        [descriptors], [weights] = dense.run(grey[None, None].astype(np.float32))
        return to_features(descriptors, weights, GRID**2)

    torch.manual_seed(0)
    net, path = KeypointNet(), output / "keypoints.onnx"
    net.load(published)
    identity = f"{steps} {licensed_only} {fold}"
    run = Run(steps, path.with_suffix(".checkpoint"), identity, progress=progress_bar)
    herds = sources(data, licensed_only, min(_RENDERED, 2 * steps), fold)
    train_keypoints(net, herds, lambda pair: dense_pairs.aligned(pair, *map(grid, pair)), run)
    export(net, (1, keypoints.SIDE, keypoints.SIDE), path)
    run.checkpoint.unlink()


if __name__ == "__main__":
    main()
