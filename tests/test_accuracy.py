"""Floors about one query under the figures in docs/accuracy.md, and ceilings one above."""

import pytest

from benchmarks import borrowing
from benchmarks.accuracy import identifying, verifying
from bovid_match.evaluation.dataset import read_dataset
from data_tools.render_herd import Plan, render_herd

AT_LEAST, AT_MOST = ("rank1", "found", "called_unknown"), ("misnamed", "turned_away", "let_in")
BOUNDS = {
    ("holstein-faces", 2): (96.4, 82.3, 74.6, 0, 6, 0.8),
    ("holstein-faces", 1): (88.7, 75, 18.2, 0, 1.2, 1.5),
    ("cattle-video-faces", 2): (97.5, 97.5, 45, 0, 0, 0),
    ("chute-faces", 2): (93.3, 86.6, 0, 0, 0, 1.7),
    ("muzzles", 2): (97.5, 92.5, 0, 0, 0, 0),
    ("phone-muzzles", 2): (97.5, 95, 0, 0, 0, 0),
    ("holstein-coats", 2): (96.6, 81.6, 81.6, 0, 6.7, 0),
    ("sheep-faces", 2): (83.3, 79, 0, 0, 0, 0),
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
    assert figures["true_accepted"] >= 77.4
    assert figures["false_refused"] >= 78.5
    assert figures["true_refused"] <= 2.2
    assert figures["false_accepted"] <= 0.5


@pytest.mark.parametrize(
    ("name", "honest", "with_objects"), [("holstein-faces", 75, 65), ("sheep-faces", 75, 60)]
)
def test_borrowed_evidence_makes_no_match(data, name, honest, with_objects):
    figures = borrowing.claims(read_dataset(data / name))
    print(figures)
    assert figures["one photo is another animal"] <= 10
    assert figures["another animal, same objects"] <= 10
    assert figures["honest"] >= honest
    assert figures["honest, with objects"] >= with_objects


def test_enrolments_of_two_holsteins_are_stopped(data):
    figures = borrowing.enrolments(read_dataset(data / "holstein-faces"))
    assert figures["honest"] == 0
    assert figures["one photo of each of two"] >= 53
    assert figures["two of each"] >= 60
    assert figures["all of both"] >= 68


def test_nothing_comparable_refuses_no_claim(data):
    others = {name: read_dataset(data / name) for name in ("muzzles", "holstein-coats")}
    assert max(borrowing.incomparable(read_dataset(data / "holstein-faces"), others).values()) == 0


def test_a_body_is_not_a_face(data):
    figures = borrowing.bodies(data / "whole-bodies" / "test")
    print(figures)
    assert figures["a sound face as large as a body"] <= 2.2
    assert figures["a sound face"] >= 40


def test_identifying_synthetic_look_alikes(tmp_path):
    render_herd(tmp_path, Plan(animals=18, photos=2, family=3, height=200, change=0.8, seed=21))
    assert_within(identifying(read_dataset(tmp_path)), (94, 88, 0, 0, 0, 0))
