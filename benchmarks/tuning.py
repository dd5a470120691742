"""What `train` gains, by command: tuned on a herd's enrolled photos, and tested on its other days."""

import json
import subprocess
import sys

from benchmarks.bench import COMMAND, process, with_interval
from bovid_match.results.evaluation import Estimate


def run(bench):
    if not bench.can_train():
        return
    folder, model = bench.folders[bench.other_day], bench.work / f"tuned, {bench.other_day}.onnx"
    bench.work.mkdir(parents=True, exist_ok=True)
    model.unlink(missing_ok=True)
    seconds, _ = process("train", folder / "gallery", "--output", model)
    rows = [
        {"Model": "bundled", **_measured(folder)},
        {"Model": "tuned", **_measured(folder, "--model", model), "Training, s": seconds},
    ]
    bench.table(f"--method embedding on {bench.other_day}", rows)


def _measured(folder, *words):
    command = [sys.executable, "-c", COMMAND, "evaluate", folder, "--method", "embedding", *words]
    found = json.loads(subprocess.check_output([*command, "--pairs-across", "--format", "json"]))
    measures = {name: found["identification"][name] for name in ("rank1", "dir")}
    measures["Pair accuracy"] = found["pairs"]["accuracy"]
    return {name: with_interval(Estimate(**own)) for name, own in measures.items()}
