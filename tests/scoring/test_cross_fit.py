from dataclasses import replace

import numpy as np

import bovid_match as bm
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos.decode import load
from data_tools.fit_calibration import Animal, _mirrored, _without_own_mirror, trials_of


def test_a_cow_meets_every_animal_but_its_own_mirror_image(folder, views):
    first, second, third = (
        Animal([load(folder / f"000{n}/1.jpg")], [[load(views(n)[0])]]) for n in (1, 2, 3)
    )
    herd = [first, _mirrored(first), second, third, replace(_mirrored(third), queries=[])]
    met = {0: [2, 3, 4], 1: [2, 3, 4], 2: [0, 1, 3, 4], 3: [0, 1, 2]}
    for trial in trials_of(Matcher(bm.Options("embedding")), [herd]):
        values, kept = trial.evidence.values, _without_own_mirror(trial, herd)
        np.testing.assert_array_equal(kept.as_stranger.values, values[..., met.pop(trial.truth)])
        np.testing.assert_array_equal(
            kept.evidence.values[..., kept.truth], values[..., trial.truth]
        )
    assert not met


def test_the_bundled_thresholds_rule_out_no_plain_animal():
    for method in ("hybrid", "dense", "embedding"):
        for scale in Matcher(bm.Options(method)).calibration.scales.values():
            assert (scale.identify["plain"].ruled_out, scale.verify["plain"].ruled_out) == (
                None,
                None,
            )
