"""The figures that take an hour of training: the sheep paper's Tables 6 and 7, and licensed-only models."""

import os
import subprocess
import sys
import tempfile
from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path
from unittest.mock import patch

from benchmarks.accuracy import identifying
from bovid_match.evaluation.dataset import labelled_photos
from bovid_match.photos.decode import load
from bovid_match.training.recipe import LOSS_NAMES, PAPER

SETS = ("sheep-faces", "holstein-faces")
EPOCHS, SIDE = 10, 48  # the paper's 40 epochs at 112 pixels would take a day
PHOTOS_PER_ANIMAL = 12  # evenly spread, so that the cows do not drown the sheep
ROWS = [("sheepfacenet", loss) for loss in LOSS_NAMES] + [
    ("mobilefacenet", loss) for loss in LOSS_NAMES[:2]
]


def run(bench):
    if not find_spec("torch"):
        bench.say("Left out: the figures that need the extra train.")
    elif all(bench.has(f"{name}/train") for name in (*SETS, "chute-faces")):
        bench.table("Pair accuracy by network and loss", _losses(bench))
        bench.table("Rank-1 at a tenth of the bundled training", _licensed(bench))


def _losses(bench):
    """Each row starts from nothing, with the paper's recipe. Holstein pairs span days."""
    import torch

    from bovid_match.training.networks import FaceNet
    from bovid_match.training.samples import Sample
    from bovid_match.training.train import learn, pair_accuracy

    def samples(paths, day=""):
        return [Sample.of(load(path).pixels, SIDE, day) for path in paths]

    learning = {
        animal: samples(paths[:: -(-len(paths) // PHOTOS_PER_ANIMAL)])
        for name in SETS
        for animal, paths in labelled_photos(bench.data / name / "train").items()
    }
    tests = {
        name: {
            a: samples(own, "first") + samples(p for q in bench.sets[name].queries[a] for p in q)
            for a, own in bench.sets[name].gallery.items()
        }
        for name in SETS
    }
    for network, loss in ROWS:
        torch.manual_seed(0)
        net = FaceNet(network, SIDE)
        with tempfile.TemporaryDirectory() as scratch:
            learn(
                net,
                learning,
                replace(PAPER, network=network, loss=loss, epochs=EPOCHS),
                Path(scratch, "run"),
            )
        yield {"Network": network, "Loss": loss} | {
            n: 100 * pair_accuracy(net, tests[n], n != SETS[0]) for n in SETS
        }


def _licensed(bench):
    for title, words in (("All sources", []), ("--licensed-only", ["--licensed-only"])):
        with tempfile.TemporaryDirectory() as models, patch.dict(os.environ, BOVID_MODELS=models):
            training = [
                sys.executable,
                "-m",
                "data_tools.train_models",
                bench.data,
                "--budget",
                "0.1",
            ]
            subprocess.run([*training, "--output", models, *words], check=True)
            yield {"Trained on": title} | {
                f"{method}, {name}": identifying(bench.sets[name], method=method, crop=False)[
                    "rank1"
                ]
                for method in ("dense", "embedding")
                for name in SETS
            }
