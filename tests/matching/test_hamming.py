import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bovid_match as bm
from bovid_match.matching.hamming import nearest_in_each, two_nearest


def descriptors(seed, rows, values=256):
    return np.random.default_rng(seed).integers(0, values, (rows, 32), dtype=np.uint8)


def assert_exact(found, query, gallery):
    distances = np.bitwise_count(query[:, None] ^ gallery[None]).sum(axis=2)
    np.testing.assert_array_equal(found[0], distances.argmin(axis=1))
    np.testing.assert_array_equal(found[1], distances.min(axis=1))


@given(st.integers(0, 400), st.integers(1, 300), st.sampled_from([1, 2, 256]), st.integers(0, 99))
def test_equals_the_distance_matrix_with_and_without_ties(queries, rows, values, seed):
    query, gallery = descriptors(seed, queries, values), descriptors(seed + 1, rows, values)
    assert_exact(bm.nearest(query, gallery), query, gallery)


@pytest.mark.parametrize("threads", ["1", "2", "7"])
def test_equals_bfmatcher_for_any_thread_count(threads, monkeypatch):
    monkeypatch.setenv("BOVID_THREADS", threads)
    query, gallery = descriptors(0, 3001), descriptors(1, 2999)
    matches = cv2.BFMatcher(cv2.NORM_HAMMING).match(query, gallery)
    index, distance = bm.nearest(query, gallery)
    assert index.tolist() == [match.trainIdx for match in matches]
    assert distance.tolist() == [match.distance for match in matches]


@pytest.mark.parametrize("last_bytes", [[255, 255], [255, 127, 254], [255, 63]])
def test_distances_of_255_and_256_are_told_apart(last_bytes):
    query, gallery = np.zeros((3, 32), np.uint8), np.full((len(last_bytes), 32), 255, np.uint8)
    gallery[:, -1] = last_bytes
    assert_exact(bm.nearest(query, gallery), query, gallery)


def test_more_rows_than_bfmatcher_takes():
    gallery = descriptors(0, 2**20 + 5)
    index, distance = bm.nearest(gallery[-2:], gallery)
    assert index.tolist() == [2**20 + 3, 2**20 + 4]
    assert not distance.any()


def test_strided_and_memory_mapped_arrays(tmp_path):
    np.save(tmp_path / "gallery.npy", descriptors(1, 90))
    query = np.asfortranarray(descriptors(0, 100))[::-2]
    gallery = np.load(tmp_path / "gallery.npy", mmap_mode="r")
    assert_exact(bm.nearest(query, gallery), query, gallery)


def test_a_stack_is_searched_gallery_by_gallery():
    query, stack = descriptors(0, 600), descriptors(1, 9 * 500).reshape(9, 500, 32)
    for index, distance, gallery in zip(*nearest_in_each(query, stack), stack, strict=True):
        assert_exact((index, distance), query, gallery)


@pytest.mark.parametrize(
    "gallery",
    [
        np.zeros((0, 32), np.uint8),
        np.zeros((4, 31), np.uint8),
        np.zeros((4, 32)),
        np.zeros(32, np.uint8),
        None,
    ],
)
def test_a_gallery_of_the_wrong_kind_is_refused(gallery):
    with pytest.raises(ValueError, match="gallery must"):
        bm.nearest(descriptors(0, 3), gallery)


def test_calls_from_several_threads():
    query, gallery = descriptors(0, 1500), descriptors(1, 3000)
    expected = bm.nearest(query, gallery)
    with ThreadPoolExecutor(6) as pool:
        for found in pool.map(lambda _: bm.nearest(query, gallery), range(24)):
            np.testing.assert_array_equal(found, expected)


def test_the_popcount_code_for_other_processors_with_nowhere_to_cache():
    """A generic target compiles what AVX-512 and Arm run; this locator finds no folder."""
    script = """
import numpy as np, bovid_match as bm
from bovid_match.matching import lanes
assert lanes.PLANE_BITS == 8
query, gallery = np.random.default_rng(0).integers(0, 256, (2, 300, 32), dtype=np.uint8)
distances = np.bitwise_count(query[:, None] ^ gallery).sum(axis=2)
assert np.array_equal(bm.nearest(query, gallery), (distances.argmin(1), distances.min(1)))
assert bm.nearest(query[:1], ~query[:1])[1] == 256
"""
    settings = {"NUMBA_CPU_NAME": "generic", "NUMBA_CACHE_LOCATOR_CLASSES": "IPythonCacheLocator"}
    done = subprocess.run(
        [sys.executable, "-c", script], env=os.environ | settings, capture_output=True
    )
    assert done.returncode == 0, done.stderr


@given(st.integers(2, 2500), st.sampled_from([2, 256]), st.integers(0, 99))
def test_two_nearest_equals_the_sorted_distance_matrix(rows, values, seed):
    query, gallery = descriptors(seed, 30, values), descriptors(seed + 1, rows, values)
    query[0] = gallery[-1]  # the row that pads the last group
    *found, second = two_nearest(query, gallery)
    assert_exact(found, query, gallery)
    np.testing.assert_array_equal(
        second, np.sort(np.bitwise_count(query[:, None] ^ gallery).sum(axis=2))[:, 1]
    )
