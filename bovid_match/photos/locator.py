"""Read the bundled head locator."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.photos import boxes
from bovid_match.photos.decode import resize
from bovid_match.photos.settings import FRAMING
from bovid_match.runtime import Network

SIDE = 192  # pixels
_MOST_HEADS = 20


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
        (heat >= cv2.dilate(heat, np.ones((3, 3)))) & (heat > FRAMING.faintest_head)
    ):
        near = np.s_[..., max(row - 1, 0) : row + 2, max(column - 1, 0) : column + 2]
        say = heat[near] ** 2
        face, box = ((edges[near] * say).sum(axis=(1, 2)) / say.sum()).clip(0, 1).reshape(2, 4)
        heads.append(
            Head(boxes.placed(face, region), boxes.placed(box, region), float(heat[row, column]))
        )
    return Look(region, float(kind[0]), float(kind[1]), turns, distinct(heads), mask)


def distinct(heads: Iterable[Head]) -> list[Head]:
    kept: list[Head] = []
    for head in sorted(heads, key=lambda head: -head.confidence):
        if len(kept) < _MOST_HEADS and all(
            boxes.shared(head.face, other.face) < FRAMING.same_head for other in kept
        ):
            kept.append(head)
    return kept
