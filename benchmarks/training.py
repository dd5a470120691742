"""The sheep paper's Tables 6 and 7. Each run takes minutes, and is kept in the work folder."""

import numpy as np
from scipy import stats

import bovid_match as bm
from benchmarks.bench import with_interval
from bovid_match.results.evaluation import Estimate
from bovid_match.training.recipe import LOSS_NAMES

SEEDS = range(5)
ROWS = [("sheepfacenet", loss) for loss in LOSS_NAMES] + [
    ("mobilefacenet", loss) for loss in LOSS_NAMES[:2]
]


def run(bench):
    if not bench.can_train("sheep-faces/train"):
        return
    bench.table("Pair accuracy on sheep, by network and loss", (_row(bench, *own) for own in ROWS))


def _row(bench, network, loss):
    """Each seed's interval is over the animals, and the mean's is over the seeds."""
    runs = [_pair_accuracy(bench, seed, network, loss) for seed in SEEDS]
    values = [own.value for own in runs]
    mean = np.mean(values)
    low, high = stats.t.interval(0.95, len(values) - 1, mean, stats.sem(values))
    return {
        "Network": network,
        "Loss": loss,
        "Mean": with_interval(Estimate(mean, low, high)),
    } | {f"Seed {seed}": with_interval(own) for seed, own in zip(SEEDS, runs, strict=True)}


def _pair_accuracy(bench, seed, network, loss):
    """From nothing, with the paper's recipe. `train` keeps the fewest animals out that it can."""
    sheep, model = bench.folders["sheep-faces"], bench.work / f"{network}-{loss}-{seed}.onnx"
    if not model.exists():
        bench.work.mkdir(parents=True, exist_ok=True)
        recipe = {"network": network, "loss": loss, "seed": seed, "flip": True, "validation": 0.01}
        bm.train(sheep / "train", model, preset="paper", crop=False, **recipe)
    return bm.evaluate(sheep, method="embedding", model=model, crop=False).pairs["accuracy"]
