"""Cut views out of labelled photos and put objects on them, at random, to train the segmenter."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from bovid_match.photos.decode import resize
from bovid_match.photos.segmenter import KINDS, SIDE
from bovid_match.training.samples import relight
from bovid_match.training.segmenter import Portrait
from data_tools.scenery import Subject
from data_tools.scenes import Stage, degraded, pick
from data_tools.synthetic.noise import blend, field, step
from data_tools.synthetic.objects import with_objects

_OBJECTS = (0.25, 0.4, 0.25, 0.1)  # how often a view gets none, one, two or three
_RADIUS = np.hypot(*(np.indices((SIDE, SIDE), np.float32) + 0.5) / SIDE - 0.5)
# A tight crop has no mask. Its middle is the animal, and its rim may hold real objects.
_CROP_MASK = np.where(_RADIUS < 0.3, 1, np.nan).astype(np.float32)
_UNSURE = 0.25  # trust that there is no object where the mask is unknown


@dataclass(frozen=True)
class Studio:
    stage: Stage

    def draw(self, rng: np.random.Generator) -> Portrait:
        stage, choice = self.stage, rng.choice(6, p=[0.36, 0.12, 0.1, 0.18, 0.18, 0.06])
        if choice == 0:
            subject, kind = pick(pick(stage.crops, rng), rng), "face"
            pixels, mask = _cut(
                subject, subject.face, rng.uniform(0.8, 1.05), rng, _quarters(rng, 0.1)
            )
            mask = _CROP_MASK if subject.mask is None else mask
        elif choice in (1, 2):
            subject = pick(stage.cattle if choice == 1 or not stage.bodies else stage.bodies, rng)
            kind, (pixels, mask) = "face", _cut(subject, subject.face, rng.uniform(0.8, 1.35), rng)
        elif choice == 3:  # from between the nostrils to the whole nose
            subject, kind = pick(stage.muzzles, rng), "muzzle"
            pixels, mask = _cut(
                subject, subject.face, rng.uniform(0.45, 1.25), rng, _quarters(rng, 0.2)
            )
            pixels = _wet(pixels, mask, rng) if rng.random() < 0.4 else pixels
        elif choice == 4 or not stage.bodies:
            subject, kind = pick(stage.backs, rng), "coat"
            pixels, mask = self._back(subject, rng)
        else:
            subject = pick([own for own in stage.bodies if own.body is not None], rng)
            assert subject.body is not None
            kind, (pixels, _) = "coat", _cut(subject, subject.body, rng.uniform(0.5, 1.1), rng)
            mask = np.where(_RADIUS < 0.12, 1, np.nan).astype(np.float32)
        pixels = pixels.clip(0, 255).astype(np.uint8)
        if rng.random() < 0.4:
            pixels = relight(pixels, rng)
        pixels, objects = with_objects(
            pixels, rng.choice(4, p=_OBJECTS), pick(stage.places, rng), rng
        )

        known, animal = ~np.isnan(mask), np.nan_to_num(mask)
        # To call the background an object does no harm, and real cattle wear real tags.
        no_object = np.where(known, animal * (0.5 if choice in (1, 2) else 1), _UNSURE)
        trust = [np.maximum(no_object, objects), known * (1 - objects)]
        return Portrait(
            degraded(pixels, rng, 0.4),
            np.dstack([objects, 1 - animal]).astype(np.float32),
            np.dstack(trust).astype(np.float32),
            KINDS.index(kind),
            subject.is_cattle,
        )

    def _back(self, subject: Subject, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """On a lawn or in a place. Half get real hair, from part of a face, so that shape must tell."""
        pixels, mask = _cut(
            subject, subject.face, rng.uniform(0.7, 1.2), rng, rng.uniform(0, 4), rng.uniform(1, 3)
        )
        if rng.random() < 0.55:
            face = pick(self.stage.crops[0], rng)
            part = (face.face + face.face[rng.integers(len(face.face))] * rng.uniform(0, 1.5)) / 2
            pixels, _ = _cut(face, part, rng.uniform(0.9, 2), rng, rng.uniform(0, 4))
            pixels = (
                255
                * (pixels / np.quantile(pixels + 1, 0.97)) ** rng.uniform(1, 3)
                * rng.uniform(0.8, 1.3)
            )
        ground = resize(self.stage.place(rng), (SIDE, SIDE)).astype(np.float32)
        if rng.random() < 0.4:
            blades = sum(field(rng, (SIDE, SIDE), n, n) for n in (12, 50, 110)) * rng.uniform(
                0.03, 0.18
            )
            green = rng.uniform(30, 190) * np.array(
                [rng.uniform(0.4, 0.9), 1, rng.uniform(0.3, 0.6)]
            )
            ground = np.multiply.outer(1 + blades, green).astype(np.float32)
        return blend(ground, pixels, mask), mask


def _quarters(rng: np.random.Generator, how_often: float) -> int:
    return int(rng.integers(4)) * (rng.random() < how_often)


def _wet(pixels: np.ndarray, mask: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Glints on the ridges of a muzzle, which could be taken for writing."""
    grey, shape = pixels.mean(axis=2), (SIDE, SIDE)
    ridges = grey - cv2.blur(grey, (7, 7))
    glints = ridges / (ridges.std() + 1) + field(rng, shape, *rng.integers(30, 110, 2))
    shine = step(glints + 1.5 * field(rng, shape, 4, 3) - rng.uniform(2, 3.5), 1)
    return blend(pixels, 250, shine * np.nan_to_num(mask))


def _cut(
    subject: Subject,
    outline: np.ndarray,
    zoom: float,
    rng: np.random.Generator,
    quarters: float = 0,
    length: float = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """The pixels and the mask in a jittered box around an outline, made `length` times as long."""
    angle = quarters * np.pi / 2 + rng.normal(0, 0.12)
    linear = np.array([[np.cos(angle), -np.sin(angle)], [np.sin(angle), np.cos(angle)]])
    linear *= [rng.choice([-1, 1]), length]
    linear *= (SIDE / (np.ptp(outline @ linear.T, axis=0) * zoom * rng.normal(1, 0.05, 2)))[:, None]
    moved = outline @ linear.T
    shift = SIDE * rng.normal(0.5, 0.04, 2) - (moved.min(axis=0) + moved.max(axis=0)) / 2
    matrix, size = np.column_stack([linear, shift]), (SIDE, SIDE)
    images: Sequence[np.ndarray] = (
        subject.pixels,
        _CROP_MASK if subject.mask is None else subject.mask,
    )
    if np.linalg.norm(linear, axis=0).max() < 0.6:
        images, matrix = [cv2.pyrDown(image) for image in images], matrix * [2, 2, 1]
    pixels, mask = (
        cv2.warpAffine(own, matrix, size, borderMode=cv2.BORDER_REFLECT) for own in images
    )
    return pixels.astype(np.float32), mask
