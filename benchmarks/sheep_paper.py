"""The rows of the sheep paper's Tables 6 and 7: python -m benchmarks.sheep_paper DATA [EPOCHS [SIDE]]

Each row starts from nothing with the paper's recipe, on the `train/` animals of both face sets,
and is measured on the others: all sheep pairs, and Holstein pairs from different days.
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import torch

from bovid_match.evaluation.dataset import labelled_photos, read_dataset
from bovid_match.photos.decode import load
from bovid_match.training.networks import FaceNet
from bovid_match.training.recipe import LOSS_NAMES, PAPER
from bovid_match.training.samples import Sample
from bovid_match.training.train import learn, pair_accuracy

SETS = ("sheep-faces", "holstein-faces")
PHOTOS_PER_ANIMAL = 12  # evenly spread, so that the cows do not drown the sheep
ROWS = [("sheepfacenet", loss) for loss in LOSS_NAMES] + [
    ("mobilefacenet", loss) for loss in LOSS_NAMES[:2]
]


def main(data, epochs=PAPER.epochs, side=PAPER.side):
    def samples(paths, day=""):
        return [Sample.of(load(path).pixels, side, day) for path in paths]

    learning = {
        animal: samples(paths[:: -(-len(paths) // PHOTOS_PER_ANIMAL)])
        for name in SETS
        for animal, paths in labelled_photos(data / name / "train").items()
    }
    tests = {
        name: {
            a: samples(own, "first") + samples(p for q in dataset.queries[a] for p in q)
            for a, own in dataset.gallery.items()
        }
        for name in SETS
        for dataset in [read_dataset(data / name)]
    }
    photos = sum(map(len, learning.values()))
    print(f"{photos} photos of {len(learning)} animals, {epochs} epochs at {side} pixels")
    for network, loss in ROWS:
        torch.manual_seed(0)
        net = FaceNet(network, side)
        with tempfile.TemporaryDirectory() as scratch:
            learn(
                net,
                learning,
                replace(PAPER, network=network, loss=loss, epochs=epochs),
                Path(scratch, "run"),
            )
        found = [
            f"{name} {100 * pair_accuracy(net, tests[name], name != SETS[0]):.1f}" for name in SETS
        ]
        print(f"{network:14} {loss:11}", *found, flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), *map(int, sys.argv[2:]))
