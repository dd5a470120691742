import numpy as np
import onnx
import pytest
from onnx import TensorProto, helper, numpy_helper

import bovid_match as bm
from bovid_match.photos.decode import load
from data_tools.synthetic.yard import pasted, yard

LEFT, RIGHT = (90, 200, 282, 520), (600, 210, 792, 530)
# RIGHT, in a 640 x 640 letterbox of the 960 x 720 yard.
CENTRED, CORNERS = [464, 326.67, 128, 213.33], [400, 220, 528, 433.33]
NOTHING = [[30 * n, 99, 20, 20, 0.01] for n in range(60)]
ONE_CLASS = {"names": "{0: 'head'}"}
DETECT = ONE_CLASS | {"task": "detect"}
PROTOTYPES = np.zeros((32, 4, 4))


def export(path, outputs, metadata):
    """A detector that always finds the same."""
    names = [f"output{n}" for n in range(len(outputs))]
    nodes = [
        helper.make_node("Constant", [], [name], value=numpy_helper.from_array(np.float32([own])))
        for name, own in zip(names, outputs, strict=True)
    ]
    graph = helper.make_graph(
        nodes,
        "yolo",
        [helper.make_tensor_value_info("images", TensorProto.FLOAT, [1, 3, 640, 640])],
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, None) for name in names],
    )
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8)
    helper.set_model_props(model, metadata)
    onnx.save(model, path)
    return path


def with_columns(rows, count, value):
    return np.pad(rows, ((0, 0), (0, count)), constant_values=value)


ANCHORS = np.array([[*CENTRED, 0.9], [*CENTRED, 0.5], *NOTHING])
KEPT = np.array([[*CORNERS, 0.9, 0]] + [[0] * 6] * 20)
READABLE = {
    "v8": ([ANCHORS.T], DETECT),
    "v8 masks": ([with_columns(ANCHORS, 32, 2).T, PROTOTYPES], DETECT | {"task": "segment"}),
    "v8 pose": (
        [with_columns(ANCHORS, 15, 300).T],
        DETECT | {"task": "pose", "kpt_shape": "[5, 3]"},
    ),
    "with NMS": ([KEPT], DETECT | {"args": "{'batch': 1, 'nms': True}"}),
    "end to end": ([KEPT], DETECT | {"end2end": "True"}),
    "v5": ([with_columns(ANCHORS, 2, 0.95)], {"names": "['head', 'face']"}),
    "v5 in 16 bits": ([with_columns(ANCHORS, 1, 1.0)], ONE_CLASS),
    "v5 masks": ([with_columns(ANCHORS, 33, 1.0), PROTOTYPES], ONE_CLASS),
}
UNREADABLE = {
    "no metadata": ([ANCHORS.T], {}),
    "rotated boxes": ([with_columns(ANCHORS, 1, 1.5).T], DETECT | {"task": "obb"}),
    "a classifier": ([[0.1, 0.9]], DETECT | {"task": "classify"}),
    "another shape": ([KEPT], DETECT),
    "damaged metadata": ([ANCHORS.T], DETECT | {"names": "{0: head"}),
}


@pytest.mark.parametrize("kind", READABLE)
def test_an_export_is_read_by_its_metadata(folder, views, tmp_path, kind):
    left, right = (load(views(number)[0]).pixels for number in (2, 3))
    photo = pasted(pasted(yard(np.random.default_rng(0)), left, LEFT), right, RIGHT)
    model = export(tmp_path / "y.onnx", *READABLE[kind])
    [view] = bm.verify(photo, against=[photo], detector=model, method="embedding").views
    assert (view.box, view.heads, view.flaw) == (RIGHT, 1, None)


@pytest.mark.parametrize("kind", UNREADABLE)
def test_what_cannot_be_read_is_refused(folder, views, tmp_path, kind):
    model = export(tmp_path / "y.onnx", *UNREADABLE[kind])
    with pytest.raises(bm.ModelError, match=r"y\.onnx: "):
        bm.Gallery.open(folder).identify(*views(1), detector=model)
