"""What it costs to train on CC BY and synthetic photos alone, at a tenth of the bundled training."""

import os
import subprocess
import sys
from unittest.mock import patch

from benchmarks.accuracy import identifying
from data_tools.herds import SETS

MEASURED = ("holstein-faces", "sheep-faces")


def run(bench):
    if bench.can_train(*(f"{name}/train" for name in SETS)):
        bench.table("Rank-1 at a tenth of the bundled training", _rows(bench))


def _rows(bench):
    for title, words in (("All sources", []), ("--licensed-only", ["--licensed-only"])):
        models = bench.work / f"models, {title}"
        if not (models / "embedding.onnx").exists():
            command = [sys.executable, "-m", "data_tools.train_models", bench.data]
            subprocess.run([*command, "--budget", "0.1", "--output", models, *words], check=True)
        with patch.dict(os.environ, BOVID_MODELS=str(models)):
            yield {"Trained on": title} | {
                f"{method}, {name}": identifying(bench.sets[name], method=method, crop=False)[
                    "rank1"
                ]
                for method in ("dense", "embedding")
                for name in MEASURED
            }
