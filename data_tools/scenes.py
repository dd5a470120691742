"""Put labelled heads into places, at random, to train the head locator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from bovid_match.photos.decode import resize
from bovid_match.photos.locator import SIDE
from bovid_match.training.locator import Scene
from bovid_match.training.samples import relight
from data_tools.scenery import Subject
from data_tools.synthetic.noise import blend, field, step
from data_tools.synthetic.objects import with_objects

_CLOSE_UP = (0.36, 0.56)  # share of the picture in the face box: a scene below, a close-up above
_QUARTERS = (0.61, 0.15, 0.09, 0.15)


@dataclass(frozen=True)
class Stage:
    """`crops` holds one list for each set of tight faces, and `places` one for each kind of place."""

    cattle: Sequence[Subject]
    muzzles: Sequence[Subject]
    crops: Sequence[Sequence[Subject]]
    backs: Sequence[Subject]
    places: Sequence[Sequence[np.ndarray]]
    bodies: Sequence[Subject]

    def draw(self, rng: np.random.Generator) -> Scene:
        canvas = _Canvas(self.place(rng), rng)
        kind = rng.choice(8, p=[0.1, 0.21, 0.08, 0.15, 0.08, 0.12, 0.06, 0.2])
        if kind == 1:  # a real scene, perhaps with a second animal
            canvas.add(pick(self.cattle, rng), _size(rng, 0.1, 1.25), whole=True)
            if rng.random() < 0.15:
                canvas.add(self._head(rng), _size(rng, 0.1, 0.4))
        elif kind == 2:
            canvas.add(pick(self.muzzles, rng), _size(rng, 0.35, 1.6), whole=True)
        elif kind == 3:  # as the data sets crop them
            canvas.add(pick(pick(self.crops, rng), rng), rng.normal(1.02, 0.1), fills=True)
        elif kind == 4:
            canvas.add(pick(self.backs, rng), rng.normal(1.08, 0.1), fills=True, upright=False)
        elif kind == 5:
            for _ in range(rng.integers(3)):  # so that the edge of a pasted patch is no clue
                patch = self.place(rng)
                canvas.add(Subject(patch, SIDE * np.eye(2)), _size(rng, 0.1, 0.6), labelled=False)
            for _ in range(1 + (rng.random() < 0.25)):
                canvas.add(self._head(rng), _size(rng, 0.11, 0.85))
        elif kind == 6:  # another head on this animal's body
            canvas.add(pick(self.cattle, rng), _size(rng, 0.15, 0.6), whole=True)
            canvas.swap(self._head(rng))
        elif kind == 7 and self.bodies:
            canvas.add_body(pick(self.bodies, rng))
        scene = canvas.scene()
        objects = int(rng.random() < 0.25)
        pixels, covered = with_objects(scene.pixels, objects, pick(self.places, rng), rng)
        mask = np.where(covered > 0.5, np.nan, scene.mask).astype(np.float32)
        return replace(scene, pixels=degraded(pixels, rng), mask=mask)

    def _head(self, rng: np.random.Generator) -> Subject:
        return pick(self.cattle if rng.random() < 0.2 else pick(self.crops, rng), rng)

    def place(self, rng: np.random.Generator) -> np.ndarray:
        pixels = pick(pick(self.places, rng), rng)
        height, width = (rng.uniform(0.5, 1, 2) * pixels.shape[:2]).astype(int)
        top, left = rng.integers(np.subtract(pixels.shape[:2], (height, width)) + 1)
        part = resize(pixels[top : top + height, left : left + width], (SIDE, SIDE))
        if rng.random() < 0.5:  # lawns, brick and paint, from grey textures too
            part = (part * rng.uniform(0.5, 1.2, 3).astype(np.float32)).clip(0, 255)
        return np.ascontiguousarray(np.rot90(part, int(rng.integers(4))), np.uint8)


class _Canvas:
    def __init__(self, place: np.ndarray, rng: np.random.Generator) -> None:
        self.rng, self.pixels = rng, place.astype(np.float32)
        self.mask = np.zeros((SIDE, SIDE), np.float32)
        self.heads: list[np.ndarray] = []
        self.has_body = False
        self.quarters, self.upright = int(rng.choice(4, p=_QUARTERS)), True
        self.stretch = np.exp(rng.uniform(-0.3, 0.3) * np.array([1, -1]))  # photos are made square

    def add(
        self,
        subject: Subject,
        size: float,
        *,
        whole: bool = False,
        fills: bool = False,
        upright: bool = True,
        labelled: bool = True,
        centre: np.ndarray | None = None,
        focus: np.ndarray | None = None,
    ) -> None:
        """Paste a head with a face `size` of the picture long, or the `whole` of its photo.

        The face goes to `centre`, or else the point `focus` of its photo goes to the middle.
        """
        rng = self.rng
        tilt = rng.normal(0, 0.2 if rng.random() < 0.5 else 0.03) if upright else rng.normal(0, 0.4)
        angle = tilt + self.quarters * np.pi / 2
        linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
        linear *= [rng.choice([-1, 1]), 1 if upright else rng.uniform(1.5, 3)]
        extent = np.ptp(subject.face @ linear.T, axis=0)
        scale = 1 / extent * rng.normal(1, 0.06, 2) if fills else self.stretch / extent.max()
        linear *= (size * SIDE * scale)[:, None]
        face = subject.face @ linear.T
        if centre is None:
            room = np.abs(SIDE - np.ptp(face, axis=0)) / 2 * (0.7 if whole else 1) + 0.04 * SIDE
            centre = SIDE / 2 + rng.uniform(-1, 1, 2) * room
        matrix = np.column_stack([linear, centre - (face.min(axis=0) + face.max(axis=0)) / 2])
        if focus is not None:
            matrix[:, 2] = SIDE / 2 - linear @ focus
        self.upright &= upright

        mask = _patch(subject.pixels.shape[:2], rng) if subject.mask is None else subject.mask
        if fills and upright:
            mask = _patch(mask.shape, rng, hard=True) if subject.mask is None else mask
            self.pixels *= rng.random() < 0.6
        solid = whole or (fills and upright)
        opacity = _warp(np.ones_like(mask) if solid else np.nan_to_num(mask), matrix)
        if whole and rng.random() < 0.5:  # the photo's own edge, drawn out
            opacity = np.ones_like(opacity)
        pixels = _warp(subject.pixels, matrix, cv2.BORDER_REPLICATE)
        if not solid and rng.random() < 0.5:
            pixels = relight(pixels, rng)
        self.pixels = blend(self.pixels, pixels, opacity)
        self.mask = self.mask * (1 - opacity) + labelled * _warp(mask, matrix)
        self.heads = [boxes for boxes in self.heads if _covered(boxes[0], opacity) < 0.6]
        if labelled:
            faces = [(subject.face, subject.head), *((other, None) for other in subject.others)]
            self.heads += [
                np.array([_box(face, matrix), _box(head, matrix)])
                for face, head in faces
                if _is_in_view(face, matrix)
            ]

    def add_body(self, subject: Subject) -> None:
        """The whole photo, or a closer look at its head or at any other part, such as a leg."""
        rng, sides, choice = self.rng, np.array(subject.pixels.shape[1::-1]), self.rng.random()
        length, self.has_body = np.ptp(subject.face, axis=0).max(), True
        if choice < 0.3:
            return self.add(subject, _size(rng, 0.25, 0.75), whole=True)
        zoom = rng.uniform(0.85, 1.3) if choice < 0.75 else rng.uniform(1.3, 3.5)
        focus = sides * (0.5 + rng.uniform(-1, 1, 2) * max(0.5 - 0.5 / zoom, 0.05))
        return self.add(subject, zoom * length / np.sqrt(sides.prod()), whole=True, focus=focus)

    def swap(self, subject: Subject) -> None:
        face = self.heads[0][0]
        hole = cv2.dilate(np.nan_to_num(self.mask), np.ones((5, 5)))
        self.pixels = blend(self.pixels, cv2.blur(self.pixels, (45, 45)), hole)
        self.mask, self.heads = np.zeros_like(self.mask), []
        size = max(face[2:] - face[:2]) * self.rng.uniform(1, 1.3)
        self.add(subject, size, centre=(face[:2] + face[2:]) * SIDE / 2)

    def scene(self) -> Scene:
        heads = np.array(self.heads).reshape(-1, 2, 4)
        filled = (heads[:, 0, 2:] - heads[:, 0, :2]).prod(axis=1).max(initial=0)
        close = np.interp(filled, _CLOSE_UP, [0, 1]) if self.upright else 1
        kind = np.array([0, close, 1 - close] if len(heads) or self.has_body else [1, 0, 0])
        turn = np.eye(4)[self.quarters] if len(heads) and self.upright else np.full(4, 0.25)
        return Scene(self.pixels.clip(0, 255).astype(np.uint8), self.mask, heads, kind, turn)


def pick[Item](items: Sequence[Item], rng: np.random.Generator) -> Item:
    return items[int(rng.integers(len(items)))]


def _size(rng: np.random.Generator, least: float, most: float) -> float:
    return float(rng.uniform(least**0.4, most**0.4) ** 2.5)


def _patch(shape: tuple[int, ...], rng: np.random.Generator, hard: bool = False) -> np.ndarray:
    """The opacity of a tight crop: a rectangle, or something rounder with a soft, ragged edge."""
    if hard or rng.random() < 0.4:
        return np.ones(shape, np.float32)
    y, x = (np.abs(np.linspace(-1, 1, n, dtype=np.float32)) ** 3 for n in shape)
    reach = y[:, None] + x + 0.1 * field(rng, (shape[0], shape[1]), 6, 6)
    return step(rng.uniform(0.7, 1.1) - reach, rng.uniform(0.1, 0.6))


def _warp(image: np.ndarray, matrix: np.ndarray, border: int = cv2.BORDER_CONSTANT) -> np.ndarray:
    while np.linalg.norm(matrix[:, :2], axis=0).max() < 0.7:
        image, matrix = cv2.pyrDown(image), matrix * [2, 2, 1]
    return cv2.warpAffine(image, matrix, (SIDE, SIDE), borderMode=border)


def _box(outline: np.ndarray | None, matrix: np.ndarray) -> np.ndarray:
    if outline is None:
        return np.full(4, np.nan)
    points = (outline @ matrix[:, :2].T + matrix[:, 2]) / SIDE
    return np.concatenate([points.min(axis=0), points.max(axis=0)]).clip(0, 1)


def _is_in_view(outline: np.ndarray, matrix: np.ndarray) -> bool:
    middle = outline.mean(axis=0) @ matrix[:, :2].T + matrix[:, 2]
    return bool(((middle > 0) & (middle < SIDE)).all())


def _covered(box: np.ndarray, opacity: np.ndarray) -> float:
    left, top, right, bottom = (box * (SIDE - 1)).astype(int)
    return float(opacity[top : bottom + 1, left : right + 1].mean())


def degraded(pixels: np.ndarray, rng: np.random.Generator, relit: float = 0.7) -> np.ndarray:
    if rng.random() < relit:
        pixels = relight(pixels, rng)
    if rng.random() < 0.2:
        pixels = resize(resize(pixels, tuple(rng.integers(40, 150, 2))), pixels.shape[:2])
    if rng.random() < 0.4:
        quality = [cv2.IMWRITE_JPEG_QUALITY, int(rng.integers(35, 95))]
        pixels = np.asarray(cv2.imdecode(cv2.imencode(".jpg", pixels, quality)[1], 1))
    return pixels
