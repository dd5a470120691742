import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from bovid_match.matching.affine import align, smooth_warp


def aligned(matrix, seed=0):
    """300 points moved by `matrix`, but for the last 120, which land anywhere."""
    rng = np.random.default_rng(seed)
    points, descriptors = (
        rng.uniform(0, 40, (300, 2)),
        rng.integers(0, 256, (300, 32), dtype=np.uint8),
    )
    targets = points @ matrix[:, :2].T + matrix[:, 2]
    targets[180:] = rng.uniform(-200, 200, (120, 2))
    order = rng.permutation(300)
    return align(points, descriptors, np.ones(300), targets[order][None], descriptors[order][None])


@given(st.floats(-0.6, 0.6), st.floats(0.65, 1.5), st.floats(0.65, 1.5), st.integers(0, 99))
def test_it_recovers_the_map_and_its_inliers(angle, wide, tall, seed):
    matrix = np.array(
        [
            [wide * np.cos(angle), -np.sin(angle) * tall, 3],
            [wide * np.sin(angle), tall * np.cos(angle), -5],
        ]
    )
    found = aligned(matrix, seed)
    np.testing.assert_allclose(found.affine[0], matrix, atol=0.05)
    assert found.inlier[0, :180].all()
    assert found.inlier[0, 180:].sum() <= 1


def test_a_mirror_image_does_not_align():
    assert aligned(np.array([[-1.0, 0, 40], [0, 1, 0]])).inlier.sum() < 40


def test_identical_descriptors_count_once():
    points, same = np.zeros((50, 2)), np.zeros((50, 32), np.uint8)
    assert align(points, same, np.zeros(50), points[None], same[None]).inlier.sum() == 1


def test_mismatched_shapes_are_refused():
    descriptors = np.zeros((5, 32), np.uint8)
    with pytest.raises(ValueError, match="one point and one weight"):
        align(np.zeros((5, 2)), descriptors, np.ones(5), np.zeros((1, 4, 2)), descriptors[None])


def test_a_smooth_warp_follows_its_inliers_and_fades_to_the_affine_map():
    sources = np.indices((12, 12)).reshape(2, -1).T
    landed, density = smooth_warp(
        sources, sources + np.array([1.0, 0]), np.eye(2, 3, dtype="f4"), 40, 2
    )
    np.testing.assert_allclose([landed[5, 4], landed[35, 30]], [[5, 5], [30, 35]], atol=0.03)
    np.testing.assert_allclose([density[5, 4], density[35, 30]], [1, 0], atol=0.01)
