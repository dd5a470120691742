"""What changes between photos of one synthetic animal: pose, place, dirt, light and camera."""

from dataclasses import dataclass

import cv2
import numpy as np

from data_tools.synthetic.animal import Animal
from data_tools.synthetic.head import pose
from data_tools.synthetic.noise import blend, field, step

_POSE_SPREAD = np.radians([31, 15, 6])  # standard deviation of yaw, pitch and roll


@dataclass(frozen=True)
class Shot:
    """An RGB photo and, for each pixel, the point of the coat that it shows (NaN off the head).

    `yaw` is the head's turn, in radians.
    """

    pixels: np.ndarray
    coat_xy: np.ndarray
    yaw: float


def photograph(
    animal: Animal,
    rng: np.random.Generator,
    size: tuple[int, int] = (240, 400),
    change: float = 1.0,
    turn: float = 1.0,
) -> Shot:
    """Take one photo of `size` (width, height).

    `change` scales every nuisance: 1 is a barn camera on any day or night, 0.3 a careful retake.
    `turn` scales the head's turn to the side beyond that.
    """
    shape = size[::-1]
    angles = np.clip(rng.standard_normal(3), -2.2, 2.2) * _POSE_SPREAD * change * [turn, 1, 1]
    box = np.array([0.04, 0.02, 0.96, 0.98]) + rng.normal(0, 0.04 * change, 4)
    head = pose(animal, angles, box, size)
    on_head = ~np.isnan(head.coat_xy[..., 0])

    where = np.nan_to_num(head.coat_xy) * (len(animal.coat) - 1)
    where[..., 0] += (
        0.003 * change * len(animal.coat) * field(rng, shape, 14, 10)
    )  # hair lies differently
    face = cv2.remap(animal.coat, where, None, cv2.INTER_LINEAR)
    if rng.random() < 0.4 * change:
        mud = field(rng, shape, 9, 7) + 0.6 * field(rng, shape, 40, 30) - rng.uniform(0.8, 2)
        face = blend(face, np.array([0.3, 0.26, 0.2]), rng.uniform(0.2, 0.6) * step(mud, 1.5))
    sun = np.array([0, -0.4, 1]) + rng.normal(0, 0.6 * change, 3)
    lit = np.maximum(head.normal @ (sun / np.linalg.norm(sun)).astype(np.float32), 0)
    sheen = rng.uniform(0, 0.16) * lit**4 * (1 + 0.4 * change * field(rng, shape, 16, 10))
    face = face * (0.5 + 0.6 * lit)[..., None] + sheen[..., None]

    image = _background(animal, head.ears, rng, shape)
    image[on_head] = face[on_head]
    if rng.random() < 0.12 * change:
        _draw_rail(image, rng)
    return Shot(_expose(image, rng, change), head.coat_xy, float(angles[0]))


def _draw_rail(image: np.ndarray, rng: np.random.Generator) -> None:
    size = np.array(image.shape[1::-1])
    through, angle = rng.random(2) * size, rng.uniform(0, np.pi)
    reach = size.sum() * np.array([np.cos(angle), np.sin(angle)])
    start, end = ((through + side * reach).astype(int).tolist() for side in (-1, 1))
    cv2.line(
        image, start, end, [rng.uniform(0.1, 0.7)] * 3, 1 + int(size[0] * rng.uniform(0.02, 0.08))
    )


def _background(
    animal: Animal, ears: np.ndarray, rng: np.random.Generator, shape: tuple[int, int]
) -> np.ndarray:
    """Straw, rails, the animal's own neck and ears, and sometimes an ear tag."""
    ground = field(rng, shape, 5, 4) + rng.uniform(0, 1) * field(
        rng, shape, *rng.integers(12, 70, 2)
    )
    tint = (rng.uniform(0.12, 0.6) * rng.normal([1.1, 1, 0.8], 0.07)).astype(np.float32)
    image = np.clip(1 + 0.3 * ground, 0, None)[..., None] * tint
    for _ in range(rng.integers(4)):
        _draw_rail(image, rng)
    height, width = shape
    body = field(rng, shape, 4, 3) + np.linspace(1.5, -2, height, dtype=np.float32)[:, None]
    image = blend(image, animal.colour * 0.7 if rng.random() < 0.8 else 0.7, step(body, 0.15))
    for side, (x, y) in zip((-1, 1), ears, strict=True):
        centre = (int(x + side * 0.15 * width), int(y))
        axes = (int(0.22 * width), int(0.06 * height))
        cv2.ellipse(image, centre, axes, rng.normal(0, 15), 0, 360, animal.colour.tolist(), -1)
        if rng.random() < 0.4:
            corner = (centre[0] + width // 10, centre[1] + height // 12)
            cv2.rectangle(image, centre, corner, (0.8, 0.7, 0.15), -1)
    return image


def _expose(image: np.ndarray, rng: np.random.Generator, change: float) -> np.ndarray:
    """Cast shadows, then haze, blur and noise; by night the camera sees in infrared grey."""
    shape = (image.shape[0], image.shape[1])
    if rng.random() < 0.25 * change:
        image = blend(
            image,
            image * rng.uniform(0.35, 0.8),
            step(field(rng, shape, 4, 3), rng.uniform(0.1, 1)),
        )
    if rng.random() < 0.35 * change:
        image = np.repeat(image.mean(axis=2, keepdims=True), 3, axis=2)
    gain = np.exp(change * (rng.normal(0, 0.25) + rng.normal(0, 0.04, 3))).astype(np.float32)
    haze = change * 0.6 * rng.random() ** 3
    image = (image * gain) * (1 - haze) + haze * rng.uniform(0.2, 0.55)
    image = cv2.GaussianBlur(image, (0, 0), 0.5 + change * rng.random() ** 2 * shape[0] / 130)
    image += rng.uniform(0.002, 0.012) * rng.standard_normal((*shape, 1), dtype=np.float32)
    return (255 * np.clip(image, 0, 1)).astype(np.uint8)
