"""What each branch adds to `hybrid`, across days and on a stand-in for plain animals across days."""

import numpy as np

from benchmarks.bench import percent, queries_of
from bovid_match import Options, threads
from bovid_match.evaluation.dataset import read_dataset
from bovid_match.matcher.matcher import Matcher
from data_tools import stand_in
from data_tools.fit_calibration import Measured
from data_tools.herds import SETS

PLAIN = ("sheep-faces", "chute-faces")
STRANGERS = 0.05  # share that may pass; 1% of so few would be the single highest


def run(bench):
    if not all(bench.has(f"{name}/train") for name in SETS):
        return
    matcher, measured = Matcher(Options()), Measured.of(Options(), bench.data)
    sets = {bench.other_day: bench.sets[bench.other_day]}
    for name in PLAIN:
        stand_in.write(bench.folders[name], folder := bench.work / f"stand-in-{name}")
        sets[f"{name}, stand-in"] = read_dataset(folder)
    searched = {name: _searched(matcher, dataset) for name, dataset in sets.items()}
    rows = []
    for names in [
        (),
        *([branch.name] for branch in matcher.method.branches),
        ("keypoints", "attraction"),
    ]:
        calibration = measured.fit(matcher.method.without(*names))
        rates = {name: _rates(calibration, own) for name, own in searched.items()}
        rows.append({"Without": ", ".join(names), **rates})
    bench.table(f"rank1 / first and above {1 - STRANGERS:.0%} of strangers", rows)


def _searched(matcher, dataset):
    """Each query's animal and evidence. All the branches have a say in its shortlist."""
    enrolled = matcher.enrol(dataset.gallery_photos)

    def ask(query):
        views = matcher.usable(matcher.views(query.photos))
        return enrolled.animals.index(query.animal), matcher.method.search(views, enrolled).evidence

    return list(threads.each(ask, queries_of(dataset)))


def _rates(calibration, searched):
    """A query's best wrong animal stands for what it would get as a stranger."""
    ratios = [(truth, calibration.log_ratios(evidence)) for truth, evidence in searched]
    right = np.array([own[truth] for truth, own in ratios])
    wrong = np.array([np.delete(own, truth).max() for truth, own in ratios])
    bar = np.maximum(wrong, np.quantile(wrong, 1 - STRANGERS))
    return f"{percent(right > wrong):.1f} / {percent(right > bar):.1f}"
