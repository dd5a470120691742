"""Read the bundled head locator, or a user's YOLO export."""

from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.photos import boxes
from bovid_match.photos.decode import fitted, resize
from bovid_match.runtime import Network

SIDE = 192  # pixels
_FAINTEST = 0.15  # confidence; weaker peaks are seldom heads
_SAME_HEAD = 0.45  # share of the smaller box that lies in a surer one
_MOST_HEADS = 20
_YOLO_SIDE, _YOLO_PADDING, _YOLO_CONFIDENCE = 640, 114, 0.25  # as its makers predict


@dataclass(frozen=True, eq=False)
class Head:
    """`face` is what gets compared; `box` takes in the ears and horns."""

    face: np.ndarray
    box: np.ndarray
    confidence: float


@dataclass(frozen=True, eq=False)
class Look:
    """What the locator saw in a `region` of a photo. Heads are in the whole photo, surest first.

    `turns[k]` is the probability that k quarter turns to the left make the animal upright, and
    `mask` that each cell of the region is on a head.
    """

    region: np.ndarray
    no_animal: float
    close_up: float
    turns: np.ndarray
    heads: list[Head]
    mask: np.ndarray


def look(network: Network, pixels: np.ndarray, region: np.ndarray = boxes.WHOLE) -> Look:
    image = resize(boxes.part(pixels, region), (SIDE, SIDE)).transpose(2, 0, 1)
    [whole], [maps] = network.run(image[None].astype(np.float32))
    kind, turns = (
        np.exp(logits - np.logaddexp.reduce(logits)) for logits in (whole[:3], whole[3:])
    )
    heat, mask = np.exp(-np.logaddexp(0, -maps[:2]))
    centres = (np.indices(heat.shape)[::-1] + 0.5) / len(heat)
    edges = np.concatenate(
        [centres - maps[2:4], centres + maps[4:6], centres - maps[6:8], centres + maps[8:]]
    )
    heads = []
    for row, column in np.argwhere(
        (heat >= cv2.dilate(heat, np.ones((3, 3)))) & (heat > _FAINTEST)
    ):
        near = np.s_[..., max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        say = heat[near] ** 2
        face, box = ((edges[near] * say).sum(axis=(1, 2)) / say.sum()).clip(0, 1).reshape(2, 4)
        heads.append(
            Head(boxes.placed(face, region), boxes.placed(box, region), float(heat[row, column]))
        )
    return Look(region, float(kind[0]), float(kind[1]), turns, distinct(heads), mask)


def distinct(heads: list[Head]) -> list[Head]:
    kept: list[Head] = []
    for head in sorted(heads, key=lambda head: -head.confidence):
        if len(kept) < _MOST_HEADS and all(
            boxes.area(boxes.common(head.face, other.face))
            < _SAME_HEAD * min(boxes.area(head.face), boxes.area(other.face))
            for other in kept
        ):
            kept.append(head)
    return kept


def detect(network: Network, pixels: np.ndarray) -> list[Head]:
    """Run a YOLO detector of version 5 to 11, with or without its own NMS. Any class is a head."""
    ports = network.session.get_inputs()
    if len(ports) != 1 or len(ports[0].shape) != 4 or ports[0].shape[1] != 3:
        raise network.error(f"its input is not one RGB image: {[port.shape for port in ports]}")
    height, width = (n if isinstance(n, int) and n > 0 else _YOLO_SIDE for n in ports[0].shape[2:])
    scale = min(width / pixels.shape[1], height / pixels.shape[0])
    small = fitted(pixels, int(scale * max(pixels.shape[:2])))[:height, :width]
    left, top = (width - small.shape[1]) // 2, (height - len(small)) // 2
    image = np.full((height, width, 3), _YOLO_PADDING, np.uint8)
    image[top : top + len(small), left : left + small.shape[1]] = small
    kind = np.float16 if ports[0].type == "tensor(float16)" else np.float32
    output = np.asarray(network.run((image.transpose(2, 0, 1)[None] / 255).astype(kind))[0], float)
    if output.ndim != 3 or max(output.shape[1:]) < 5:
        raise network.error(f"its output {output.shape} is not a YOLO detector's")
    corners, confidence = _yolo_rows(output[0])
    corners = ((corners - [left, top] * 2) / np.tile(small.shape[1::-1], 2)).clip(0, 1)
    found = (confidence > _YOLO_CONFIDENCE) & (boxes.area(corners) > 0)
    return distinct([Head(b, b, c) for b, c in zip(corners[found], confidence[found], strict=True)])


def _yolo_rows(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    if table.shape[1] == 6 and (table[:, 5] % 1 == 0).all():  # after NMS: corners, score, class
        return table[:, :4], table[:, 4]
    if len(table) < table.shape[1]:  # version 8 on: a column for each anchor
        table, confidence = table.T, table[4:].max(axis=0, initial=0)
    else:  # version 5: a row for each anchor, with an objectness before the classes
        confidence = table[:, 4] * table[:, 5:].max(axis=1, initial=0)
    return np.hstack(
        [table[:, :2] - table[:, 2:4] / 2, table[:, :2] + table[:, 2:4] / 2]
    ), confidence
