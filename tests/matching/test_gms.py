import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bovid_match as bm
from bovid_match.features.base import FRAME
from bovid_match.features.orb import Orb
from bovid_match.matching.ransac import ransac
from bovid_match.photos.decode import load

MODES = [(False, False), (True, False), (False, True), (True, True)]


def opencv_gms(a, b, size_a, size_b, rotation, scale):
    keypoints = [[cv2.KeyPoint(float(x), float(y), 1) for x, y in points] for points in (a, b)]
    matches = [cv2.DMatch(i, i, 0) for i in range(len(a))]
    kept = cv2.xfeatures2d.matchGMS(
        size_a, size_b, *keypoints, matches, withRotation=rotation, withScale=scale
    )
    return np.isin(np.arange(len(a)), [match.queryIdx for match in kept])


def scene(seed, count=3000, degrees=0, zoom=1.0):
    """Matches between a 640 x 480 and a 500 x 500 image, of which the first half are true."""
    rng = np.random.default_rng(seed)
    a, b = rng.random((count, 2)) * 0.999, rng.random((count, 2)) * 0.999
    turn = cv2.getRotationMatrix2D((0.5, 0.5), degrees, zoom)
    b[: count // 2] = (a[: count // 2] @ turn[:, :2].T + turn[:, 2]) % 0.999
    return (a * FRAME).astype(np.float32), (b * 500).astype(np.float32)


@given(
    st.integers(0, 99),
    st.integers(1, 2000),
    st.integers(0, 359),
    st.floats(0.5, 2),
    st.sampled_from(MODES),
)
def test_equals_opencv(seed, count, degrees, zoom, mode):
    arguments = (*scene(seed, count, degrees, zoom), FRAME, (500, 500), *mode)
    np.testing.assert_array_equal(bm.gms(*arguments), opencv_gms(*arguments))


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    "pair",
    [
        ("oxford/boat/img1.jpg", "oxford/boat/img4.jpg"),
        ("oxford/graf/img1.jpg", "oxford/graf/img2.jpg"),
        ("holstein-faces/train/h051/0414_14.jpg", "holstein-faces/train/h051/0414_15.jpg"),
    ],
)
def test_equals_opencv_on_real_photos(data, pair, mode):
    a, b = (Orb().extract(load(data / name)) for name in pair)
    arguments = (
        a.points,
        b.points[bm.nearest(a.descriptors, b.descriptors)[0]],
        FRAME,
        FRAME,
        *mode,
    )
    np.testing.assert_array_equal(bm.gms(*arguments), opencv_gms(*arguments))


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("bad", [np.nan, np.inf, -np.inf, -0.01, 640, 1e9, 1e300])
def test_a_point_off_the_image_is_no_inlier_and_changes_nothing(bad, side):
    clean = scene(0)
    points = [np.vstack([p, p[:200]]).astype(np.float64) for p in clean]
    points[side][-200:, 0] = bad
    mask = bm.gms(*points, FRAME, (500, 500), rotation=True, scale=True)
    assert not mask[-200:].any()
    np.testing.assert_array_equal(mask[:-200], bm.gms(*clean, FRAME, (500, 500), True, True))


def test_empty_and_strided_points():
    assert bm.gms([], [], FRAME, FRAME).shape == (0,)
    a, b = scene(0)
    expected = bm.gms(a[::2].copy(), b[::2].copy(), FRAME, (500, 500))
    assert expected.any()
    np.testing.assert_array_equal(bm.gms(a[::2], b[::2], FRAME, (500, 500)), expected)


@pytest.mark.parametrize(("rows", "size"), [(4, FRAME), (5, (0, 480)), (5, (np.nan, 480))])
def test_unequal_lengths_and_bad_sizes_are_refused(rows, size):
    with pytest.raises(ValueError, match="must be"):
        bm.gms(np.ones((5, 2)), np.ones((rows, 2)), FRAME, size)


def test_ransac_keeps_the_true_matches_and_no_nan():
    a, b = scene(0, 400)
    a[0] = np.nan
    mask = ransac(a, b)
    assert mask[1:200].all()
    assert not mask[0]
    assert mask[200:].sum() <= 2


@pytest.mark.parametrize("count", [0, 3, 4, 30])
def test_ransac_with_too_few_or_collinear_points(count):
    line = np.arange(count)[:, None] * [3.0, 2.0]
    assert ransac(line, line).tolist() == [False] * count
