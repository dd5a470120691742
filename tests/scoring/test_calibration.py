import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovid_match import Options
from bovid_match.scoring import calibration_file
from bovid_match.scoring.calibration import Calibration, CoatThresholds, Scale, Tail, handicaps
from bovid_match.scoring.fitting import Trial, fit_thresholds, fit_weights
from bovid_match.scoring.fusion import CONTEXTS, likeness
from bovid_match.scoring.verdict import decide
from bovid_match.search.evidence import Evidence
from bovid_match.search.methods import Method

BRANCHES = Method.of(Options("embedding")).branches


@given(st.lists(st.floats(-40, 40), min_size=1, max_size=12))
def test_handicaps_give_the_posterior_of_bayes_rule(ratios):
    odds = np.exp(ratios) / len(ratios)
    expected = [own / (1 + np.delete(odds, i).sum()) for i, own in enumerate(odds)]
    against = handicaps(np.array(ratios), len(ratios), claim=False)
    against -= likeness(np.array(ratios), len(ratios))
    np.testing.assert_allclose(np.exp(ratios - against), expected)


def simulated(rng, animals, enrolled):
    """Evidence in which animal 0, if `enrolled`, lies four standard deviations above the others."""
    values = rng.normal(0, 1, (1, animals)) + rng.normal(0, 0.3, (2, animals))
    values[:, 0] += 4 * enrolled
    return Evidence(
        BRANCHES,
        values[None],
        np.ones(animals),
        np.full(2, 12.0),
        np.ones((2, animals), bool),
        animals,
    )


@pytest.mark.parametrize(("animals", "found"), [(1, 0.7), (3, 0.6), (30, 0.4), (3000, 0.05)])
def test_a_fit_to_30_animals_holds_its_rates_at_any_size(animals, found):
    rng = np.random.default_rng(0)
    herds = [[Trial.exhaustive(0, simulated(rng, 30, True), other_day=True) for _ in range(300)]]
    scales = {c: fit_thresholds(fit_weights(herds, c), herds, c) for c in CONTEXTS}
    names = [str(number) for number in range(animals)]
    strangers, members = (
        [
            decide(simulated(rng, animals, enrolled), names, Calibration(scales, 300), 0.01).verdict
            for _ in range(600)
        ]
        for enrolled in (False, True)
    )
    assert strangers.count("match") <= 12
    assert members.count("unknown") <= 36
    assert members.count("match") >= 600 * found


def test_a_herd_of_look_alikes_raises_the_bar():
    distinct, alike = (np.array([7.0, rivals, rivals, rivals, -9]) for rivals in (-6, 2))
    assert handicaps(distinct, 5, claim=False)[0] == pytest.approx(np.log(5), abs=0.01)
    assert handicaps(alike, 5, claim=False)[0] == pytest.approx(
        np.log(5 + 3 * np.e**2) + 3, abs=0.01
    )


def test_many_photos_give_no_edge_and_plain_coats_are_never_ruled_out():
    limits = {"marked": CoatThresholds(ruled_out=-1.0), "plain": CoatThresholds()}
    fitted = Calibration(dict.fromkeys(CONTEXTS, Scale({"embedding": 1.0}, 0, limits, limits)), 100)

    def decision(value, boldness):
        evidence = Evidence(
            BRANCHES,
            np.full((1, 1, 2), value),
            np.array([40, 2]),
            np.array([boldness]),
            np.ones((1, 2), bool),
            2,
        )
        return decide(evidence, ["many", "few"], fitted, 0.01)

    assert decision(1.0, 12).order.tolist() == [1, 0]
    assert [decision(-5.0, boldness).verdict for boldness in (12, 3)] == ["unknown", "review"]


def test_format_1_opens(tmp_path):
    limits = {
        "marked": {"tails": [{"start": -1.0, "spread": 1.5}], "ruled_out": -3.0},
        "plain": {"tails": [], "ruled_out": None},
    }
    scale = {"weights": {"inliers": 2.0}, "bias": -7.0, "identify": limits, "verify": limits}
    entry = {"scales": {"one view": scale, "several views": scale}, "strangers": 120}
    (tmp_path / "c.json").write_text(json.dumps({"format": 1, "methods": {"gms": entry}}))
    by_coat = {"marked": CoatThresholds((Tail(-1.0, 1.5),), -3.0), "plain": CoatThresholds()}
    expected = Scale({"inliers": 2.0}, -7.0, by_coat, by_coat)
    stored = calibration_file.read(tmp_path / "c.json")
    assert stored == {
        calibration_file.Key("gms", "gms", ""): Calibration(dict.fromkeys(CONTEXTS, expected), 120)
    }
    calibration_file.update(tmp_path / "c.json", stored)
    assert calibration_file.read(tmp_path / "c.json") == stored


@pytest.mark.parametrize(
    ("models", "purpose"),
    [
        ("hybrid/25984b6a74d9a7fc/b4015dfb7105a58f/embedding/2728db6f377f6c11", "hybrid"),
        ("hybrid/25984b6a74d9a7fc/b4015dfb7105a58f/embedding/0a0a", "hybrid/embedding/0a0a"),
        ("embedding/2728db6f377f6c11-1b1b", "embedding/embedding/2728db6f377f6c11-1b1b"),
        ("dense/25984b6a74d9a7fc/b4015dfb7105a58f+no-crop", "dense+no-crop"),
    ],
)
def test_what_an_old_calibration_was_for(models, purpose):
    assert calibration_file._key(models, {}).purpose == purpose


def test_equal_evidence_gets_the_very_same_handicap():
    for seed in range(50):
        ratios = np.random.default_rng(seed).normal(0, 3, 4).repeat(3)
        found = handicaps(ratios, len(ratios), claim=False).reshape(4, 3)
        assert (found == found[:, :1]).all()
