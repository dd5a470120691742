"""Timings for `pytest benchmarks`, printed as ratios to the first entry of each group."""

import os
import shutil
from pathlib import Path

import cv2
import faiss
import pytest

from bovid_match import threads
from data_tools.render_herd import Plan, render_herd

cv2.setNumThreads(threads.count())
faiss.omp_set_num_threads(threads.count())
_medians = {}


@pytest.fixture
def timed(benchmark):
    def timed(group, name, function, rounds=7, warm=True):
        benchmark.group = group
        outcome = benchmark.pedantic(function, rounds=rounds, warmup_rounds=int(warm))
        _medians.setdefault(group, {})[name] = benchmark.stats.stats.median
        return outcome

    return timed


@pytest.fixture(scope="session")
def herd(tmp_path_factory):
    """A gallery of 100 photos and a two-view query: real muzzles if BOVID_DATA is set."""
    folder = tmp_path_factory.mktemp("herd")
    if data := os.environ.get("BOVID_DATA"):
        source = Path(data, "phone-muzzles")
        photos = [*sorted(source.glob("gallery/*/*")), *sorted(source.glob("queries/*/*"))[-20:]]
        for photo in photos:
            (folder / "gallery" / photo.parent.name).mkdir(parents=True, exist_ok=True)
            shutil.copyfile(photo, folder / "gallery" / photo.parent.name / photo.name)
    else:
        source = folder
        render_herd(folder, Plan(animals=50, photos=2, height=640, change=0.4))
    return folder / "gallery", sorted(source.glob("queries/*/*"))[:2]


def pytest_terminal_summary(terminalreporter):
    terminalreporter.section(
        f"median time, and its ratio to the first row ({threads.count()} threads)"
    )
    for group, medians in _medians.items():
        terminalreporter.line(group)
        first = next(iter(medians.values()))
        for name, seconds in medians.items():
            terminalreporter.line(f"  {name:34}{1000 * seconds:11.2f} ms{seconds / first:9.2f}x")
