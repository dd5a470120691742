"""Floors about one query under the figures in docs/accuracy.md, and ceilings one above."""

import pytest

from benchmarks.accuracy import identifying, verifying
from bovid_match.evaluation.dataset import read_dataset
from data_tools.render_herd import Plan, render_herd

AT_LEAST, AT_MOST = ("rank1", "found", "called_unknown"), ("misnamed", "turned_away", "let_in")
BOUNDS = {
    ("holstein-faces", 2): (94.3, 77, 66, 0, 4.6, 1.5),
    ("holstein-faces", 1): (87.3, 57.5, 12.5, 0, 1.8, 1.5),
    ("cattle-video-faces", 2): (97.5, 97.5, 43, 0, 0, 0),
    ("chute-faces", 2): (93.3, 85, 0, 0, 0, 1.7),
    ("muzzles", 2): (95, 90, 0, 0, 0, 0),
    ("phone-muzzles", 2): (97.5, 95, 0, 0, 0, 0),
    ("holstein-coats", 2): (95, 76.6, 81.6, 0, 3.4, 0),
    ("sheep-faces", 2): (87.5, 70.8, 0, 0, 0, 0),
    ("same-place", 2): (96.6, 96.6, 0, 0, 0, 3.4),
}


def assert_within(figures, bounds):
    print({name: round(value, 1) for name, value in figures.items()})
    bounds = dict(zip((*AT_LEAST, *AT_MOST), bounds, strict=True))
    assert [name for name in AT_LEAST if figures[name] < bounds[name]] == []
    assert [name for name in AT_MOST if figures[name] > bounds[name]] == []


@pytest.mark.parametrize(("name", "views"), BOUNDS)
def test_identifying_real_animals(data, name, views):
    assert_within(identifying(read_dataset(data / name), views), BOUNDS[name, views])


def test_verifying_holsteins_on_other_days(data):
    figures = verifying(read_dataset(data / "holstein-faces"))
    print(figures)
    assert figures["true_accepted"] >= 86.5
    assert figures["false_refused"] >= 51.5
    assert figures["true_refused"] <= 0.8
    assert figures["false_accepted"] <= 0.3


def test_identifying_synthetic_look_alikes(tmp_path):
    render_herd(tmp_path, Plan(animals=18, photos=2, family=3, height=200, change=0.8, seed=21))
    assert_within(identifying(read_dataset(tmp_path)), (94, 88, 0, 0, 0, 0))
