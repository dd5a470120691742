"""Find heads with a user's YOLO export. Its metadata says what the columns of its output mean."""

import ast
import math
from typing import Any

import numpy as np

from bovid_match.photos import boxes
from bovid_match.photos.decode import fitted
from bovid_match.photos.locator import Head, distinct
from bovid_match.runtime import Network

VERSION = 2  # raise it when the same export would give other heads
_SIDE, _PADDING, _CONFIDENCE = 640, 114, 0.25  # as its makers predict
_TASKS = ("detect", "segment", "pose")


def detect(network: Network, pixels: np.ndarray) -> list[Head]:
    """Any class is a head."""
    ports = network.session.get_inputs()
    if len(ports) != 1 or len(ports[0].shape) != 4 or ports[0].shape[1] != 3:
        raise network.error(f"its input is not one RGB image: {[port.shape for port in ports]}")
    batch, _, height, width = (
        n if isinstance(n, int) and n > 0 else usual
        for n, usual in zip(ports[0].shape, (1, 3, _SIDE, _SIDE), strict=True)
    )
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    small = fitted(pixels, int(scale * max(pixels.shape[:2])))[:height, :width]
    left, top = (width - small.shape[1]) // 2, (height - len(small)) // 2
    image = np.full((height, width, 3), _PADDING, np.uint8)
    image[top : top + len(small), left : left + small.shape[1]] = small
    kind = np.float16 if ports[0].type == "tensor(float16)" else np.float32
    outputs = network.run(np.stack([(image.transpose(2, 0, 1) / 255).astype(kind)] * batch))
    corners, confidence = _detections(network, outputs)
    corners = ((corners - [left, top] * 2) / np.tile(small.shape[1::-1], 2)).clip(0, 1)
    found = (confidence > _CONFIDENCE) & (boxes.area(corners) > 0)
    return distinct([Head(b, b, c) for b, c in zip(corners[found], confidence[found], strict=True)])


def _detections(network: Network, outputs: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """Corners (n, 4) in the input's pixels, and confidences (n,)."""
    task, classes = network.metadata.get("task"), len(_stated(network, "names", dict | list, []))
    if not classes:
        raise network.error(
            "not a YOLO detector that names its classes in its metadata: "
            "export it with Ultralytics or with YOLOv5's export.py"
        )
    if task not in (None, *_TASKS) or "RTDETR" in network.metadata.get("head", ""):
        raise network.error(f"not a YOLO detector for one of the tasks {', '.join(_TASKS)}")
    masks = sum(np.shape(output)[1] for output in outputs[1:] if np.ndim(output) == 4)
    keypoints = math.prod(_stated(network, "kpt_shape", list | tuple, [0]))

    def table(columns: int, transposed: bool = False) -> np.ndarray:
        output = np.asarray(outputs[0], float)
        if output.ndim != 3 or output.shape[1 if transposed else 2] != columns + masks + keypoints:
            raise network.error(f"its output {output.shape} is not what its metadata describes")
        return (output[0].T if transposed else output[0])[:, :columns]

    if _stated(network, "end2end", bool, False) or _stated(network, "args", dict, {}).get("nms"):
        rows = table(6)  # corners, score and class
        return rows[:, :4], rows[:, 4]
    if task:  # Ultralytics: centre, size and a score for each class
        rows = table(4 + classes, transposed=True)
        confidence = rows[:, 4:].max(axis=1)
    else:  # YOLOv5 has an objectness before the classes
        rows = table(5 + classes)
        confidence = rows[:, 4] * rows[:, 5:].max(axis=1)
    centres, halves = rows[:, :2], rows[:, 2:4] / 2
    return np.hstack([centres - halves, centres + halves]), confidence


def _stated(network: Network, key: str, kind: Any, usual: Any) -> Any:
    """Both exporters write their metadata as Python literals."""
    try:
        value = ast.literal_eval(network.metadata.get(key, repr(usual)))
    except ValueError, SyntaxError:
        value = None
    if not isinstance(value, kind):
        raise network.error(f"its metadata {key} cannot be read: {network.metadata[key][:80]!r}")
    return value
