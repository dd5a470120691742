"""Draw an evaluation's three curves."""

import io
import os
from pathlib import Path

from bovid_match import outputs
from bovid_match.errors import MissingExtraError
from bovid_match.results.evaluation import Evaluation

try:
    from matplotlib.figure import Figure
    from matplotlib.ticker import MaxNLocator
except ImportError as error:
    raise MissingExtraError("plotting", "matplotlib", "plot") from error


def plot(evaluation: Evaluation, path: str | os.PathLike[str]) -> None:
    """The suffix of `path` picks the format: .png, .svg or .pdf."""
    figure = Figure(figsize=(12, 4), layout="constrained")
    figure.suptitle(
        f"{evaluation.method}: {evaluation.counts['animals']} animals, {evaluation.counts['queries']} queries"
    )
    panels = (
        (evaluation.cmc, "Cumulative match", "rank", "queries found by this rank"),
        (
            evaluation.identification_rate,
            "Open set",
            "strangers named",
            "enrolled queries named rightly",
        ),
        (evaluation.roc, "Pairs (ROC)", "different pairs accepted", "same pairs accepted"),
    )
    for axes, (curve, title, x, y) in zip(figure.subplots(1, 3), panels, strict=True):
        axes.step(*zip(*curve, strict=True), where="post")
        axes.set(title=title, xlabel=x, ylabel=y, ylim=(0, 1.02))
        axes.grid(alpha=0.3)
        if x == "rank":
            axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        else:
            axes.set_xscale("symlog", linthresh=0.01)
            axes.set_xticks([0, 0.01, 0.1, 1], ["0", "1%", "10%", "100%"])
            axes.set_xlim(0, 1)
    picture = io.BytesIO()
    outputs.checked(path, outputs.PLOT)
    figure.savefig(picture, format=Path(path).suffix[1:].lower())
    outputs.write(path, outputs.PLOT, picture.getvalue())
