import subprocess
import sys

import numpy as np
import onnxruntime
import pytest

import bovid_match as bm
from benchmarks import peers
from bovid_match import threads
from bovid_match.photos.decode import load
from bovid_match.scoring.methods import embedding_for, method_for
from bovid_match.scoring.simple_methods import ratio_count

PAPER = "the paper's method: two views, 100 indexed photos"
DEFAULT = "two views, 100 indexed photos"


def test_gms_query(timed, herd):
    gallery = bm.Gallery.open(herd[0])
    result = timed(PAPER, "bovid-match", lambda: gallery.identify(*herd[1], method="gms"), 2)
    assert result.candidates[0].animal == herd[1][0].parent.name


def test_gms_query_with_opencv(timed, herd):
    cached = {photo: peers.features(photo) for photo in herd[0].glob("*/*.jpg")}

    def query():
        views = list(map(peers.features, herd[1]))
        return max(
            cached, key=lambda photo: sum(peers.inliers(view, cached[photo]) for view in views)
        )

    assert timed(PAPER, "OpenCV", query, 1, warm=False).parent.name == herd[1][0].parent.name


def test_one_pair_with_opencv(timed, herd):
    assert timed(
        DEFAULT, "OpenCV, ONE pair of photos", lambda: peers.inliers(*map(peers.features, herd[1]))
    )


@pytest.mark.parametrize("method", ["hybrid", "dense", "embedding"])
def test_query(timed, herd, method):
    gallery = bm.Gallery.open(herd[0])
    assert timed(DEFAULT, method, lambda: gallery.identify(*herd[1], method=method)).candidates


@pytest.mark.parametrize("name", ["orb", "gms", "sift", "surf"])
def test_the_papers_timing_table(timed, herd, name):
    method, photos = method_for(bm.Options(name)), list(map(load, herd[1]))
    count = method.gms or ratio_count
    assert (
        timed(
            "one pair, from pixels",
            name,
            lambda: count(*threads.each(method.extractor.extract, photos)),
        )
        > 0
    )


@pytest.mark.parametrize("library", ["bare onnxruntime", "bovid-match"])
def test_embedding_a_batch(timed, library):
    embedding = embedding_for(bm.Options())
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
        "bovid-match": lambda: list(threads.each(embedding.extract, faces)),
    }[library]
    assert len(timed("embedding 200 faces", library, embed)) == 200


@pytest.mark.parametrize("method", ["imports alone", "hybrid", "gms"])
def test_the_command_and_its_peak_memory(timed, herd, method, capsys):
    work = "from bovid_match.cli.main import main; main(standalone_mode=False)"
    if method == "imports alone":
        work = "import cv2, numba, numpy, onnxruntime"
    script = f"{work}; print(open('/proc/self/status').read().split('VmHWM:')[1].split()[0])"
    words = [
        sys.executable,
        "-c",
        script,
        "identify",
        *herd[1],
        "--gallery",
        herd[0],
        "--method",
        method,
    ]
    output = timed("the command: " + DEFAULT, method, lambda: subprocess.check_output(words), 2)
    peak = int(output.split()[-1]) / 1000
    with capsys.disabled():
        print(f"\n{method}: peak memory {peak:.0f} MB")
    assert peak > 0
