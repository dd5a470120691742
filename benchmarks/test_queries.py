import numpy as np
import onnxruntime
import pytest

import bovid_match as bm
from benchmarks import peers
from bovid_match import threads
from bovid_match.features.embedding import Embedding
from bovid_match.photos.decode import load

PAIR = "one pair, from pixels to inliers"
QUERY = "two views, 100 indexed photos"
PEERS = {"OpenCV with faiss": peers.with_faiss, "OpenCV": peers.with_opencv}


def test_one_pair(timed, herd):
    assert timed(PAIR, "bovid-match", lambda: bm.match_pair(*herd[1]), 15).inliers


@pytest.mark.parametrize("peer", PEERS)
def test_one_pair_with_a_peer(timed, herd, peer):
    assert timed(PAIR, peer, lambda: peers.pair(*herd[1], PEERS[peer]))


@pytest.mark.parametrize("method", ["hybrid", "dense", "embedding", "paper"])
def test_query(timed, herd, method):
    gallery = bm.Gallery.open(herd[0])
    options, rounds = ({"preset": method}, 1) if method == "paper" else ({"method": method}, 9)
    assert timed(QUERY, method, lambda: gallery.identify(*herd[1], **options), rounds).candidates


@pytest.mark.parametrize("peer", PEERS)
def test_query_with_a_peer(timed, herd, peer):
    cached = {photo: peers.features(photo) for photo in herd[0].glob("*/*.jpg")}

    def query():
        views = list(map(peers.features, herd[1]))
        return max(
            cached, key=lambda p: sum(peers.inliers(v, cached[p], PEERS[peer]) for v in views)
        )

    assert timed(QUERY, peer, query, 1, warm=False).parent.name == herd[1][0].parent.name


@pytest.mark.parametrize("library", ["bare onnxruntime", "bovid-match"])
def test_embedding_a_batch(timed, library):
    embedding = Embedding.of(bm.Options())
    faces = [
        load(face)
        for face in np.random.default_rng(0).integers(0, 256, (200, 181, 156, 3), dtype=np.uint8)
    ]
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads.count()
    session = onnxruntime.InferenceSession(embedding.network.path, options)
    batch = np.ones((20, *session.get_inputs()[0].shape[1:]), np.float32)
    embed = {
        "bare onnxruntime": lambda: [
            row for _ in range(10) for row in session.run(None, {"pixels": batch})[0]
        ],
        "bovid-match": lambda: list(threads.each(embedding.embed, faces)),
    }[library]
    assert len(timed("embedding 200 faces", library, embed)) == 200
