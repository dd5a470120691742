import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from bovid_match.matching.affine import Alignment
from bovid_match.matching.support import REACH, SLACK, STRETCH, support

SHEAR = np.array([[0.9, 0.2, 1], [-0.1, 1.1, -2]], np.float32)


def matched(points, targets, inlier):
    index = np.arange(len(points), dtype=np.int32)[None]
    return support(points, targets[None], Alignment(SHEAR[None], index, index * 0, inlier[None]))[0]


@given(st.integers(1, 120), st.integers(0, 99))
def test_it_equals_the_count_over_all_pairs(count, seed):
    rng = np.random.default_rng(seed)
    points, misses = rng.uniform(0, 15, (count, 2)), rng.normal(0, 0.4, (count, 2))
    inlier = rng.random(count) < 0.7
    apart, differ = (np.linalg.norm(own[:, None] - own, axis=2) for own in (points, misses))
    agree = (apart < REACH) & (differ < np.hypot(SLACK, STRETCH * apart)) & inlier
    found = matched(points, points @ SHEAR[:, :2].T + SHEAR[:, 2] + misses, inlier)
    np.testing.assert_array_equal(found, (agree.sum(axis=1) - 1) * inlier)


def test_a_patch_that_moved_as_one_outweighs_matches_that_only_fall_near():
    rng = np.random.default_rng(0)
    points, everyone = rng.uniform(0, 12, (60, 2)), np.ones(60, bool)
    mapped = points @ SHEAR[:, :2].T + SHEAR[:, 2]
    together = matched(points, mapped + np.array([1.2, -0.7]), everyone)
    scattered = matched(points, mapped + rng.uniform(-1.4, 1.4, (60, 2)), everyone)
    assert together.mean() > 5 * scattered.mean()
