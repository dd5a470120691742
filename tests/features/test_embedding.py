import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper

import bovid_match as bm
from bovid_match.features.embedding import Embedding
from bovid_match.options import Options
from bovid_match.photos.decode import load

COLOUR = load(np.full((30, 20, 3), [200, 100, 20], np.uint8))


def write_model(path, shape, kind=TensorProto.FLOAT, last="Flatten", **metadata):
    """A model that hands its input back as one vector."""
    nodes = [
        helper.make_node("Cast", ["x"], ["f"], to=TensorProto.FLOAT),
        helper.make_node(
            last, ["f"], ["y"], **({"axis": int(len(shape) == 4)} if last == "Flatten" else {})
        ),
    ]
    ports = (
        [helper.make_tensor_value_info("x", kind, shape)],
        [helper.make_tensor_value_info("y", TensorProto.FLOAT, None)],
    )
    model = helper.make_model(
        helper.make_graph(nodes, "test", *ports),
        opset_imports=[helper.make_opsetid("", 17)],
        ir_version=8,
    )
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


@pytest.mark.parametrize(
    ("shape", "model", "options", "expected"),
    [
        ([1, 3, 4, 2], {}, {}, np.repeat([72.5, -27.5, -107.5], 8)),
        (["n", 4, 2, 3], {"kind": TensorProto.UINT8}, {}, np.tile([200, 100, 20], 8)),
        ([5, 3, 2, 2], {"mean": "0", "std": "[1, 2, 4]"}, {}, np.repeat([200, 50, 5], 4)),
        (
            [3, "h", "w"],
            {"size": "2", "mean": "0", "channels": "BGR"},
            {},
            np.repeat([20, 100, 200], 4),
        ),
        (
            [1, 3, "h", "w"],
            {"mean": "9"},
            {"model_size": 2, "model_mean": [20]},
            np.repeat([180, 80, 0], 4),
        ),
        ([1, 1, 2, 2], {"kind": TensorProto.FLOAT16}, {}, -np.ones(4)),
    ],
)
def test_size_layout_and_levels_come_from_shape_metadata_or_options(
    tmp_path, shape, model, options, expected
):
    embedding = Embedding.of(
        Options(model=write_model(tmp_path / "m.onnx", shape, **model), **options)
    )
    np.testing.assert_allclose(
        embedding.embed(COLOUR), expected / np.linalg.norm(expected), atol=1e-3
    )


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (lambda path: None, "No such file"),
        (lambda path: path.write_bytes(b"not a model"), "not an ONNX model"),
        (lambda path: write_model(path, [1, 10]), "not one image"),
        (lambda path: write_model(path, [1, 5, 8, 8]), "neither 1 nor 3 channels"),
        (lambda path: write_model(path, [1, 3, "h", "w"]), "--model-size"),
        (lambda path: write_model(path, [1, 3, 8, 8], last="Relu"), "no output is one vector"),
        (lambda path: write_model(path, [1, 3, 8, 8], mean="red"), "not numbers"),
        (lambda path: write_model(path, [1, 3, 8, 8], std="0"), "std above 0"),
    ],
)
def test_a_wrong_model_gets_one_line(run, folder, views, tmp_path, make, cause):
    make(tmp_path / "m.onnx")
    done = run("identify", *views(1), "--gallery", folder, "--model", tmp_path / "m.onnx")
    [line] = done.stderr.splitlines()
    assert done.exit_code == 1
    assert "m.onnx: " in line
    assert cause in line


def test_another_model_redoes_only_embeddings_and_borrows_no_thresholds(
    folder, views, tmp_path, monkeypatch
):
    gallery, model = bm.Gallery.open(folder), write_model(tmp_path / "m.onnx", [1, 3, 8, 8])
    gallery.identify(*views(2))
    stored = []
    put = bm.gallery.store.Store.put
    monkeypatch.setattr(
        bm.gallery.store.Store, "put", lambda self, rows: (stored.extend(rows), put(self, rows))
    )

    alone = gallery.identify(*views(2), method="embedding", model=model)
    assert (alone.verdict, alone.thresholds.calibration) == ("review", "none")
    assert "calibrate" in alone.reason
    first = gallery.identify(*views(2), model=model)
    second = gallery.identify(*views(2), model=write_model(model, [1, 3, 16, 16]))
    assert first.animal == second.animal == "0002"
    assert first.candidates[0].views[0].embedding != second.candidates[0].views[0].embedding
    assert [key.split("/")[2] for _, own in stored for key in own] == ["embedding"] * 24
