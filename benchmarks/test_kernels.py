import cv2
import faiss
import numpy as np
import pytest

import bovid_match as bm
from benchmarks import peers


@pytest.mark.parametrize("library", ["bovid-match", "BFMatcher", "faiss IndexBinaryFlat"])
@pytest.mark.parametrize("rows", [500, 10_000, 50_000])
def test_nearest(timed, rows, library):
    query, gallery = np.random.default_rng(0).integers(0, 256, (2, rows, 32), dtype=np.uint8)
    index = faiss.IndexBinaryFlat(256)
    index.add(gallery)
    search, distances = {
        "bovid-match": (lambda: bm.nearest(query, gallery), lambda found: found[1]),
        "BFMatcher": (
            lambda: cv2.BFMatcher(cv2.NORM_HAMMING).match(query, gallery),
            lambda found: [match.distance for match in found],
        ),
        "faiss IndexBinaryFlat": (lambda: index.search(query, 1), lambda found: found[0][:, 0]),
    }[library]
    rounds = {500: 200, 10_000: 9, 50_000: 1}[rows]
    found = timed(f"nearest, {rows} x {rows}", library, search, rounds, warm=rounds > 1)
    np.testing.assert_array_equal(distances(found), bm.nearest(query, gallery)[1])


@pytest.mark.parametrize("library", ["bovid-match", "matchGMS"])
@pytest.mark.parametrize("both", [False, True])
def test_gms(timed, herd, both, library):
    (keys_a, a), (keys_b, b) = map(peers.features, herd[1])
    matches = cv2.BFMatcher(cv2.NORM_HAMMING).match(a, b)
    points = cv2.KeyPoint.convert(keys_a), cv2.KeyPoint.convert(keys_b)[bm.nearest(a, b)[0]]
    sizes = peers.FRAME, peers.FRAME
    calls = {
        "bovid-match": lambda: bm.gms(*points, *sizes, both, both).sum(),
        "matchGMS": lambda: len(
            cv2.xfeatures2d.matchGMS(
                *sizes, keys_a, keys_b, matches, withRotation=both, withScale=both
            )
        ),
    }
    count = timed("gms, rotation and scale" if both else "gms, plain", library, calls[library], 50)
    assert count == calls["matchGMS"]()
