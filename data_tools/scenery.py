"""The material that the head locator's scenes are made of: labelled heads, and places."""

import csv
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import cv2
import numpy as np

from bovid_match.photos.decode import load, resize
from data_tools.herds import train_animals
from data_tools.synthetic import breed, photograph
from data_tools.synthetic.back import back

# Pictures without livestock that scikit-image ships, all CC0 or in the public domain.
_STILL_LIFES = (
    "astronaut brick camera checkerboard clock coffee coins grass gravel "
    "immunohistochemistry rocket text"
)
_NOSE = 1.9  # times a muzzle box, which lies between the nostrils
# Model-labelled: faces by a vision-language model, and bodies by facebook/detr-resnet-50.
_BODY_LABELS = Path(__file__).with_name("whole_bodies.csv")
_RENDER_SEEDS = 2 * 10**6


@dataclass(frozen=True, eq=False)
class Subject:
    """`face` and `head` are (n, 2) outlines in pixels; the head's, with ears, may be unknown.

    `mask` is 1 on the head and NaN where unknown. It is None for a tight crop. `others` are the
    faces of other animals in the photo, and `body` is that of the largest animal.
    """

    pixels: np.ndarray
    face: np.ndarray
    mask: np.ndarray | None = None
    head: np.ndarray | None = None
    others: Sequence[np.ndarray] = ()
    body: np.ndarray | None = None
    is_cattle: bool = True


def cattle_scenes(folder: Path) -> Iterator[Subject]:
    """`folder` holds photos/ and masks/. The face is the mask less its thin parts."""
    for path in sorted((folder / "photos").iterdir()):
        mask = (load(folder / "masks" / f"{path.stem}.png").grey > 127).astype(np.uint8)
        depth = cv2.distanceTransform(np.pad(mask, 1), cv2.DIST_L2, 5)[1:-1, 1:-1]
        radius = 0.52 * depth.max()
        _, parts = cv2.connectedComponents((depth > radius).astype(np.uint8))
        core = parts == parts.flat[depth.argmax()]
        face = cv2.distanceTransform((~core).astype(np.uint8), cv2.DIST_L2, 5) < 1.12 * radius
        yield Subject(load(path).pixels, _outline(face), mask.astype(np.float32), _outline(mask))


def muzzle_scenes(folder: Path) -> Iterator[Subject]:
    """Photos with YOLO labels. The subject is the whole nose; the face above it is unlabelled."""
    for path in sorted(folder.glob("*.jpg")):
        pixels = load(path).pixels
        box = np.loadtxt(path.with_suffix(".txt"), ndmin=2)[0, 1:5]
        centre, radii = box[:2] * pixels.shape[1::-1], box[2:] * pixels.shape[1::-1] * _NOSE / 2
        x, y = ((np.indices(pixels.shape[:2])[::-1].T - centre) / radii).T
        reach = np.hypot(x, y)
        unknown = (reach < 1.4) | ((y < 0) & (np.abs(x) < 1.5))
        mask = np.where(reach < 1, 1, np.where(unknown, np.nan, 0)).astype(np.float32)
        yield Subject(pixels, _outline(reach < 1), mask)


def body_scenes(folder: Path) -> Iterator[Subject]:
    """Whole sheep and goats, once for each face. Around a face, the mask is unknown."""
    labels: dict[str, dict[str, list[np.ndarray]]] = defaultdict(lambda: defaultdict(list))
    for photo, part, *box in list(csv.reader(_BODY_LABELS.read_text().splitlines()))[1:]:
        labels[photo][part].append(np.array(box, float).reshape(2, 2))
    for photo, parts in labels.items():
        pixels = load(folder / photo).pixels
        size, places = pixels.shape[1::-1], np.indices(pixels.shape[:2]).T.swapaxes(0, 1)[..., ::-1]
        faces, bodies = ([box * size for box in parts[part]] for part in ("face", "body"))
        reach = np.min(
            [np.linalg.norm(2 * (places - f.mean(axis=0)) / (f[1] - f[0]), axis=2) for f in faces],
            0,
        )
        mask = np.where(reach < 0.85, 1, np.where(reach < 1.7, np.nan, 0)).astype(np.float32)
        outlines = [_ellipse(face) for face in faces]
        body = max(bodies, key=lambda box: float(np.ptp(box, axis=0).prod()), default=None)
        is_portrait = (
            body is None or np.ptp(faces[0], axis=0).prod() > 0.15 * np.ptp(body, axis=0).prod()
        )
        for number, outline in enumerate(outlines):
            others = outlines[:number] + outlines[number + 1 :]
            yield Subject(
                pixels,
                outline,
                mask,
                None,
                others,
                None if is_portrait or body is None else _ellipse(body),
                is_cattle=False,
            )


def face_crops(data: Path, name: str) -> Iterator[Subject]:
    for photos in train_animals(data, name, held_out=False):
        for pixels in (load(path).pixels for path in photos):
            yield Subject(pixels, _frame(pixels), is_cattle=not name.startswith("sheep"))


def rendered_faces(count: int) -> Iterator[Subject]:
    for seed in range(_RENDER_SEEDS, _RENDER_SEEDS + count):
        animal = breed(seed, marked=seed % 3 > 0, detail=160)
        shot = photograph(animal, np.random.default_rng(seed), (120, 200), 0.3 + seed % 8 / 10)
        mask = None if seed % 2 else np.isfinite(shot.coat_xy[..., 0]).astype(np.float32)
        yield Subject(shot.pixels, _frame(shot.pixels), mask)


def rendered_backs(count: int) -> Iterator[Subject]:
    for seed in range(count):
        pixels, opacity = back(np.random.default_rng(seed))
        yield Subject(pixels, _outline(opacity > 0.5), opacity)


def places(
    scenes: list[Subject], shows_animal: Callable[[np.ndarray], bool], rng: np.random.Generator
) -> Iterator[np.ndarray]:
    """Parts of photos clear of the head. Bodies have no labels, so `shows_animal` weeds them out."""
    for scene in scenes:
        assert scene.mask is not None
        height, width = scene.mask.shape
        parts = []
        for side in (rng.uniform(0.2, 0.6, 40) * min(height, width)).astype(int):
            top, left = rng.integers(height - side), rng.integers(width - side)
            window = np.s_[top : top + side, left : left + side]
            if (scene.mask[window] == 0).all():
                parts.append(scene.pixels[window])
        yield from (part for part in parts[:6] if not shows_animal(part))


def still_lifes() -> list[np.ndarray]:
    import skimage.data

    return [load(getattr(skimage.data, name)()).pixels for name in _STILL_LIFES.split()]


def drawn_place(rng: np.random.Generator, textures: list[np.ndarray], side: int) -> np.ndarray:
    """Masonry, or a heap of textured shapes of all sizes, which has a real picture's statistics."""
    image = resize(textures[rng.integers(len(textures))], (side, side))
    colour, variety = rng.uniform(40, 220) * rng.normal(1, 0.15, 3), rng.uniform(8, 70)
    canvas = np.full((side, side, 3), colour * rng.uniform(0.4, 1.5), np.float32)

    def paint(corners: np.ndarray) -> None:
        shade = colour + variety * (rng.normal() + rng.normal(0, 0.5, 3))
        cv2.fillPoly(canvas, [corners.astype(np.int32)], shade.tolist())

    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
    if rng.random() < 0.35:
        size = rng.uniform(6, 30) * np.array([rng.uniform(1, 4), 1])
        for row, column in np.ndindex(*(side // size[::-1] + 2).astype(int)):
            paint(([column - row % 2 / 2, row] + square * (1 - 2 / size)) * size)
    else:
        for reach in np.sort(side * 0.5 * rng.random(rng.integers(20, 150)) ** 3 + 3)[::-1]:
            corners = rng.random((5, 2)) if rng.random() < 0.5 else square * rng.random(2) * 2
            paint(rng.uniform(-0.1, 1, 2) * side + corners * reach)
    canvas += rng.uniform(0, 1) * (image - image.mean(axis=(0, 1)))
    return cv2.GaussianBlur(canvas, (0, 0), 0.6).clip(0, 255).astype(np.uint8)


def _outline(mask: np.ndarray) -> np.ndarray:
    return cv2.convexHull(cv2.findNonZero(mask.astype(np.uint8))).reshape(-1, 2).astype(float)


def _frame(pixels: np.ndarray) -> np.ndarray:
    """The ellipse that a tight crop holds."""
    return _ellipse(np.array([[0, 0], pixels.shape[1::-1]]))


def _ellipse(corners: np.ndarray) -> np.ndarray:
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    unit = (np.column_stack([np.cos(angles), np.sin(angles)]) + 1) / 2
    return corners[0] + unit * (corners[1] - corners[0])
