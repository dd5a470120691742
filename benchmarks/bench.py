"""What the sections share: the photos, the clock, and the page that they write."""

import os
import shutil
import statistics
import subprocess
import sys
import time
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from bovid_match.evaluation.dataset import read_dataset
from data_tools.render_herd import Plan, render_herd

# It reports its own peak memory: a child's rusage would count the parent's from before the exec.
_PEAK = "import atexit, os; atexit.register(lambda: os.write(2, open('/proc/self/status', 'rb').read()))"
COMMAND = "from bovid_match.cli.main import run; run()"
_SYNTHETIC = {
    "synthetic-single-day": Plan(animals=24, photos=2, family=2, change=0.4, seed=11),
    "synthetic-other-day": Plan(animals=24, photos=3, queries=2, family=2, change=0.9, seed=12),
}


@dataclass
class Bench:
    data: Path | None
    work: Path
    page: Path
    animals: int

    @cached_property
    def folders(self):
        """The labelled folders, by name."""
        if self.data is None:
            return {name: self.herd(name, plan) for name, plan in _SYNTHETIC.items()}
        inner = sorted(path.parent for path in self.data.glob("*/gallery"))
        return {folder.name: folder for folder in inner or [self.data.resolve()]}

    @cached_property
    def sets(self):
        return {name: read_dataset(folder) for name, folder in self.folders.items()}

    @property
    def other_day(self):
        """The set that spans days, or else the first."""
        return next(
            (n for n in ("holstein-faces", "synthetic-other-day") if n in self.folders),
            next(iter(self.folders)),
        )

    def has(self, name):
        """Whether DATA has this folder. The page says so if not."""
        if not (found := bool(self.data and (self.data / name).is_dir())):
            self.say(f"Left out: the figures that need DATA/{name}.")
        return found

    def can_train(self, *names):
        """Likewise, and whether PyTorch is installed."""
        if not find_spec("torch"):
            self.say("Left out: the figures that need the extra train.")
            return False
        return all(map(self.has, names))

    def herd(self, name, plan):
        if not (self.work / name).exists():
            render_herd(self.work / "unfinished", plan)
            (self.work / "unfinished").rename(self.work / name)
        return self.work / name

    def gallery(self, name, photos):
        """A gallery folder of these photos, by animal. Its index lasts as long as the work folder."""
        folder = self.work / "galleries" / name
        for animal, paths in photos.items():
            (folder / animal).mkdir(parents=True, exist_ok=True)
            for number, path in enumerate(paths):
                if not (target := folder / animal / f"{number}{path.suffix}").exists():
                    shutil.copyfile(path, target)
        return folder

    def say(self, text):
        print(text + "\n", flush=True)
        with self.page.open("a", encoding="utf-8") as file:
            file.write(text + "\n\n")

    def table(self, title, rows):
        """Each row is a dict, by column."""
        rows = list(rows)
        columns = list(dict.fromkeys(name for row in rows for name in row))
        cells = [
            [f"{v:.1f}" if isinstance(v := row.get(c, ""), float) else str(v) for c in columns]
            for row in rows
        ]
        lines = [f"| {' | '.join(line)} |" for line in (columns, ["---"] * len(columns), *cells)]
        self.say("\n".join([f"## {title}", "", *lines]))

    def plot(self, name, x, y, curves, **settings):
        """`curves` are (x, y) points, by label."""
        figure = Figure(figsize=(6, 3.6), layout="constrained")
        axes = figure.subplots()
        for label, points in curves.items():
            axes.plot(*zip(*points, strict=True), "o-", label=label)
        axes.set(xlabel=x, ylabel=y, **settings)
        axes.grid(alpha=0.3)
        axes.legend()
        figure.savefig(self.page.with_name(f"{name}.png"), dpi=110)
        self.say(f"![{y} by {x}]({name}.png)")


def queries_of(dataset):
    """Those of enrolled animals."""
    return [query for query in dataset.all_queries() if query.animal in dataset.gallery]


def percent(hits):
    return float(100 * np.mean(hits)) if len(hits) else ""


def with_interval(estimate):
    return f"{100 * estimate.value:.1f} ({100 * estimate.low:.0f} to {100 * estimate.high:.0f})"


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def median_ms(work, rounds=5):
    """After one call that is not counted."""
    work()
    return 1000 * statistics.median(seconds(work) for _ in range(rounds))


def process(*words, code=COMMAND, statuses=(0,), **environment):
    """The seconds and the peak megabytes of a new process: by default, of the command."""
    start = time.perf_counter()
    done = subprocess.run(
        [sys.executable, "-c", f"{_PEAK}; {code}", *words],
        capture_output=True,
        text=True,
        env=os.environ | environment,
    )
    assert done.returncode in statuses, done.stderr
    return time.perf_counter() - start, peak_of(done.stderr)


def peak_of(status):
    return int(status.split("VmHWM:")[1].split()[0]) // 1000


def cold(*words, rounds=3, **settings):
    return sorted(process(*words, **settings) for _ in range(rounds))[rounds // 2]
