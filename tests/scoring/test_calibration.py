import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovid_match.scoring import calibration
from bovid_match.scoring.calibration import CONTEXTS, Calibration, Scale, Tail, handicaps
from bovid_match.scoring.comparison import Evidence
from bovid_match.scoring.fitting import Trial, fit_thresholds, fit_weights
from bovid_match.scoring.verdict import decide


@given(st.lists(st.floats(-40, 40), min_size=1, max_size=12))
def test_handicaps_give_the_posterior_of_bayes_rule(ratios):
    odds = np.exp(ratios) / len(ratios)
    expected = [own / (1 + np.delete(odds, i).sum()) for i, own in enumerate(odds)]
    np.testing.assert_allclose(np.exp(ratios - handicaps(np.array(ratios), claim=False)), expected)


def simulated(rng, animals, enrolled):
    """Evidence in which animal 0, if `enrolled`, lies four standard deviations above the others."""
    values = rng.normal(0, 1, (1, animals)) + rng.normal(0, 0.3, (2, animals))
    values[:, 0] += 4 * enrolled
    return Evidence({"judge": values}, np.ones(animals))


@pytest.mark.parametrize("animals", [1, 3, 30, 3000])
def test_a_fit_to_30_animals_holds_its_rates_at_any_size(animals):
    rng = np.random.default_rng(0)
    herds = [[Trial(0, simulated(rng, 30, True)) for _ in range(300)]]
    scales = {
        c: fit_thresholds(fit_weights(herds, c), herds, c) for c in ("herd/views", "alone/views")
    }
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
    assert members.count("match") >= 100


def test_format_1_opens(tmp_path):
    scale = """{"weights": {"inliers": 2.0}, "bias": -7.0, "unknown": -3.0,
                "identify": [{"start": -1.0, "spread": 1.5}], "verify": []}"""
    scales = ", ".join(
        f'"{name}": {scale}' for name in ("herd/views", "herd/view", "alone/views", "alone/view")
    )
    (tmp_path / "c.json").write_text(
        f'{{"format": 1, "methods": {{"gms": {{"scales": {{{scales}}}, "strangers": 120}}}}}}'
    )
    expected = Scale({"inliers": 2.0}, -7.0, -3.0, (Tail(-1.0, 1.5),))
    stored = calibration.read(tmp_path / "c.json")
    assert stored == {"gms": Calibration(dict.fromkeys(CONTEXTS, expected), 120)}
    calibration.write(tmp_path / "c.json", stored)
    assert calibration.read(tmp_path / "c.json") == stored
