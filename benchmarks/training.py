"""The sheep paper's Tables 6 and 7. Each run takes minutes, and is kept in the work folder."""

import bovid_match as bm
from benchmarks.bench import with_interval
from bovid_match.training.recipe import LOSS_NAMES

ROWS = [("sheepfacenet", loss) for loss in LOSS_NAMES] + [
    ("mobilefacenet", loss) for loss in LOSS_NAMES[:2]
]


def run(bench):
    if not bench.can_train("sheep-faces/train"):
        return
    rows = [
        {"Network": network, "Loss": loss, "Ours": _pair_accuracy(bench, network, loss)}
        for network, loss in ROWS
    ]
    bench.table("Pair accuracy on sheep, by network and loss", rows)


def _pair_accuracy(bench, network, loss):
    """From nothing, with the paper's recipe. `train` keeps the fewest animals out that it can."""
    sheep, model = bench.folders["sheep-faces"], bench.work / f"{network}-{loss}.onnx"
    if not model.exists():
        bench.work.mkdir(parents=True, exist_ok=True)
        recipe = {"network": network, "loss": loss, "flip": True, "validation": 0.01}
        bm.train(sheep / "train", model, preset="paper", crop=False, **recipe)
    return with_interval(
        bm.evaluate(sheep, method="embedding", model=model, crop=False).pairs["accuracy"]
    )
