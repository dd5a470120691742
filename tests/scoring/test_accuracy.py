"""Floors a little under the documented figures, on the real photos."""

import bovid_match as bm


def test_holsteins_on_other_days(data, monkeypatch):
    monkeypatch.setattr("bovid_match.evaluation.pairs.MAX_PAIRS", 40)
    found = bm.evaluate(data / "holstein-faces").identification
    assert found["rank1"].value >= 0.94
    assert found["found"].value >= 0.6
    assert found["let_in"].value <= 0.02
    assert found["misnamed"].value <= 0.01
    assert found["turned_away"].value <= 0.05
