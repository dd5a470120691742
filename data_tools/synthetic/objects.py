"""Things that get in front of an animal: plates, straps, writing, bars, hands, paint and cut-outs."""

import string
from collections.abc import Callable, Sequence

import cv2
import numpy as np

from bovid_match.photos.decode import resize
from data_tools.synthetic.noise import blend, field, step

_LETTERS = list(string.ascii_letters + string.digits * 4 + " .:/-" * 3)


class _Easel:
    """A square float RGB `picture` that objects are put on. `covered` is 1 where one lies."""

    def __init__(
        self, pixels: np.ndarray, textures: Sequence[np.ndarray], rng: np.random.Generator
    ) -> None:
        self.picture, self.textures, self.rng = pixels.astype(np.float32), textures, rng
        self.side = len(pixels)
        self.shape = (self.side, self.side)
        self.covered = np.zeros(self.shape, np.float32)

    def sheet(self) -> np.ndarray:
        return np.zeros(self.shape, np.uint8)

    def spot(self) -> np.ndarray:
        return self.rng.uniform(0.03, 0.97, 2) * self.side

    def colour(self, vivid: bool = False) -> np.ndarray:
        rng = self.rng
        if not vivid and rng.random() < 0.35:  # black, steel, white, leather and hemp
            return rng.uniform(5, 250) * (
                1 + rng.uniform(0, 0.3) * np.array([1, 0, -1]) * rng.integers(2)
            )
        hsv = np.array([[[rng.uniform(0, 360), rng.uniform(0.45, 1), rng.uniform(60, 255)]]], "f4")
        return cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB)[0, 0]

    def photo(self) -> np.ndarray:
        texture = self.textures[int(self.rng.integers(len(self.textures)))]
        return resize(texture, self.shape).astype(np.float32)

    def material(self) -> np.ndarray:
        """Flat, striped, woven or grainy, and shaded."""
        rng, choice = self.rng, self.rng.random()
        surface = np.broadcast_to(self.colour(), (*self.shape, 3)).astype(np.float32)
        if choice < 0.35:
            waves = [self._waves() for _ in range(rng.integers(1, 3))]
            surface = blend(
                surface, self.colour(), step(np.prod(waves, axis=0) - rng.uniform(-0.3, 0.7), 0.5)
            )
        elif choice < 0.5:
            photo = self.photo()
            surface = surface * (photo + 20) / (photo.mean() + 20)
        shading = (
            0.2 * field(rng, self.shape, 5, 5) + 0.1 * field(rng, self.shape, 70, 70) * rng.random()
        )
        return surface * (1 + rng.choice([0, 0.5, 1]) * shading)[..., None].astype(np.float32)

    def writing(self, corner: np.ndarray, size: np.ndarray) -> np.ndarray:
        """Lines of letters or a bar code in a rectangle, as a sheet."""
        rng, (width, height) = self.rng, np.maximum(size, 4).astype(int).tolist()
        lines = int(np.clip(rng.integers(1, 5), 1, max(height // 6, 1)))
        page = np.zeros((32 * lines, max(int(32 * lines * width / height), 16)), np.uint8)
        for line in range(lines):
            text = "".join(
                rng.choice(_LETTERS, int(page.shape[1] / 15 * rng.uniform(0.6, 1.1)) + 1)
            )
            font, thickness = int(rng.choice([0, 2, 3, 4, 6])), int(rng.integers(1, 5))
            cv2.putText(page, text, (2, 32 * line + 26), font, 0.9, [255], thickness, cv2.LINE_AA)
        if rng.random() < 0.12:
            page = 255 * (rng.random((int(rng.choice([1, 9])), 14)) < 0.5).astype(np.uint8).repeat(
                8, 0
            ).repeat(8, 1)
        move = np.column_stack([np.eye(2), corner])
        return cv2.warpAffine(resize(page, (width, height)), move, self.shape)

    def turned(
        self, sheets: Sequence[np.ndarray], centre: np.ndarray, spread: float
    ) -> list[np.ndarray]:
        turn = cv2.getRotationMatrix2D(centre.tolist(), self.rng.normal(0, spread), 1)
        return [cv2.warpAffine(sheet, turn, self.shape) for sheet in sheets]

    def put(
        self, sheet: np.ndarray, surface: np.ndarray, opacity: float = 1, shadow: bool = False
    ) -> None:
        alpha: np.ndarray = sheet.astype(np.float32) / 255
        if self.rng.random() < 0.4:
            alpha = cv2.GaussianBlur(alpha, (0, 0), self.rng.uniform(0.5, 1.5))
        if shadow and self.rng.random() < 0.5:
            cast = np.roll(cv2.blur(alpha, (7, 7)), self.rng.integers(-3, 5, 2), (0, 1))
            self.picture *= 1 - self.rng.uniform(0.1, 0.5) * cast[..., None]
            surface = surface * (0.5 + 0.5 * cv2.blur(alpha, (5, 5)))[..., None]  # rounded edges
        self.picture = blend(self.picture, surface, alpha * opacity)
        self.covered = np.maximum(self.covered, np.minimum(2 * alpha, 1))

    def _waves(self) -> np.ndarray:
        angle, length = self.rng.uniform(0, np.pi), self.rng.uniform(3, 18)
        y, x = np.indices(self.shape, np.float32)
        return np.sin((x * np.cos(angle) + y * np.sin(angle)) * (2 * np.pi / length)).astype("f4")


def _plate(easel: _Easel) -> None:
    rng, centre, sheet = easel.rng, easel.spot(), easel.sheet()
    radii = easel.side * rng.uniform(0.05, 0.2) * np.exp(rng.normal(0, 0.22, 2))
    angles = np.linspace(0, 2 * np.pi, rng.choice([3, 5, 6, 40, 40, 40, 40]), endpoint=False)
    unit = np.column_stack([np.cos(angles), np.sin(angles)])
    outline = np.sign(unit) * np.abs(unit) ** rng.choice([1, 0.5, 0.25, 0.05])
    cv2.fillPoly(sheet, [(centre + outline * radii).astype(np.int32)], [255], cv2.LINE_AA)
    if rng.random() < 0.3:
        neck = (centre - [0, 1.6 * radii[1]]).astype(int).tolist()
        cv2.line(
            sheet, centre.astype(int).tolist(), neck, [255], int(radii[0] / 2) + 1, cv2.LINE_AA
        )
    ink = easel.writing(centre - 0.75 * radii, 1.5 * radii) * (rng.random() < 0.8)
    sheet, ink = easel.turned([sheet, ink.astype(np.uint8)], centre, 20)
    surface = easel.material()
    colour = easel.colour() if rng.random() < 0.3 else 255 * float(surface.mean() < 90)
    easel.put(sheet, blend(surface, colour, ink / np.float32(255)), shadow=True)


def _straps(easel: _Easel) -> None:
    rng, sheet, fittings = easel.rng, easel.sheet(), easel.sheet()
    width, joint = max(int(easel.side * rng.uniform(0.1, 0.33) ** 2), 1), easel.spot()
    along = np.linspace(0, 1, 24)[:, None]
    for _ in range(rng.integers(1, 5)):
        end = rng.uniform(-0.3, 1.3, 2) * easel.side
        start = joint if rng.random() < 0.5 else 2 * joint - end
        sag = rng.normal(0, 0.5 * easel.side, 2) * rng.integers(2) * along * (1 - along)
        path = (start + along * (end - start) + sag).astype(np.int32)
        cv2.polylines(sheet, [path], False, [255], width, cv2.LINE_AA)
        for point in path[:: rng.integers(1, 9)].tolist() if rng.random() < 0.3 else ():
            cv2.circle(
                fittings,
                point,
                max(int(width * rng.uniform(0.2, 0.7)), 1),
                [255],
                int(rng.choice([-1, 1])),
            )
        joint = path[rng.integers(len(path))]
    easel.put(sheet, easel.material(), shadow=True)
    easel.put(fittings, easel.colour())


def _caption(easel: _Easel) -> None:
    rng, panel = easel.rng, easel.sheet()
    size = easel.side * np.array([rng.uniform(0.25, 1), rng.uniform(0.05, 0.28)])
    corner = np.clip(rng.uniform(-0.4, 1.4, 2), 0, 1) * (easel.side - size)
    cv2.rectangle(
        panel, corner.astype(int).tolist(), (corner + size).astype(int).tolist(), [255], -1
    )
    panel, ink = easel.turned(
        [panel, easel.writing(corner + 1, size - 2)], corner + size / 2, int(rng.choice([0, 4, 35]))
    )
    is_light = rng.random() < 0.7
    if rng.random() < 0.55:
        colour = easel.colour() if rng.random() < 0.5 else np.full(3, 0.0 if is_light else 255.0)
        easel.put(panel, colour, min(rng.uniform(0.3, 1.3), 1))
    colour = easel.colour() if rng.random() < 0.3 else np.full(3, 255.0 if is_light else 0.0)
    easel.put(ink, colour, min(rng.uniform(0.35, 1.5), 1))
    easel.covered = np.maximum(easel.covered, cv2.dilate((ink > 60).astype("f4"), np.ones((3, 5))))


def _bars(easel: _Easel) -> None:
    rng, sheet = easel.rng, easel.sheet()
    width = max(int(easel.side * rng.uniform(0.08, 0.36) ** 2), 1)
    gap = max(int(easel.side * rng.uniform(0.2, 1)), 5 * width)
    for grid in (sheet, sheet.T)[: rng.integers(1, 3)]:
        for start in range(rng.integers(gap), easel.side, gap):
            grid[start : start + width] = 255
    [sheet] = easel.turned([sheet], np.full(2, easel.side / 2), int(rng.choice([5, 60])))
    easel.put(sheet, easel.material(), shadow=True)


def _hand(easel: _Easel) -> None:
    rng, palm = easel.rng, easel.spot()
    palm[rng.integers(2)] = easel.side * rng.choice([0.05, 0.95])
    width, towards = easel.side * rng.uniform(0.04, 0.1), easel.side / 2 - palm
    skin = rng.uniform(90, 245) * np.array([1, rng.uniform(0.62, 0.8), rng.uniform(0.48, 0.68)])
    surface = (
        easel.material()
        if rng.random() < 0.25
        else skin * (1 + 0.08 * field(rng, easel.shape, 14, 14))[..., None]
    )
    for finger in range(-2, 3):
        angle = np.arctan2(towards[1], towards[0]) + finger * rng.uniform(0.2, 0.35)
        tip = palm + width * rng.uniform(3.5, 5.5) * np.array([np.cos(angle), np.sin(angle)])
        sheet = easel.sheet()
        cv2.line(
            sheet,
            palm.astype(int).tolist(),
            tip.astype(int).tolist(),
            [255],
            int(width),
            cv2.LINE_AA,
        )
        cv2.circle(sheet, palm.astype(int).tolist(), int(2 * width), [255], -1, cv2.LINE_AA)
        easel.put(sheet, surface, shadow=True)


def _paint(easel: _Easel) -> None:
    rng, centre = easel.rng, easel.spot()
    size = easel.side * rng.uniform(0.2, 0.5, 2)
    mark = cv2.dilate(easel.writing(centre - size / 2, size), np.ones((rng.integers(1, 6),) * 2))
    sheet = mark if rng.random() < 0.5 else _blob(easel, centre, rng.uniform(0.1, 0.6))
    hair = 0.55 + easel.picture.mean(axis=2, keepdims=True) / 400
    easel.put(sheet, easel.colour(vivid=True) * hair, rng.uniform(0.6, 1))


def _cut_out(easel: _Easel) -> None:
    easel.put(
        _blob(easel, easel.spot(), 0.03),
        easel.photo() * easel.rng.uniform(0.6, 1.3, 3),
        shadow=True,
    )


def _blob(easel: _Easel, centre: np.ndarray, softness: float) -> np.ndarray:
    rng = easel.rng
    offsets = (np.indices(easel.shape, np.float32).T - centre) / (
        easel.side * rng.uniform(0.07, 0.25, 2)
    )
    reach = np.linalg.norm(offsets, int(rng.choice([1, 2, 8])), axis=2)
    reach += rng.uniform(0, 0.3) * field(rng, easel.shape, 9, 9)
    return (255 * step(1 - reach, softness)).astype(np.uint8)


_FAMILIES: list[Callable[[_Easel], None]] = [
    *(_plate, _straps, _caption) * 2,
    *(_bars, _hand, _paint, _cut_out),
]


def with_objects(
    pixels: np.ndarray, count: int, textures: Sequence[np.ndarray], rng: np.random.Generator
) -> tuple[np.ndarray, np.ndarray]:
    """A square RGB picture with random objects on it, and a float mask of them.

    `textures` are pictures without animals.
    """
    easel = _Easel(pixels, textures, rng)
    for family in rng.integers(len(_FAMILIES), size=count):
        _FAMILIES[family](easel)
    return easel.picture.clip(0, 255).astype(np.uint8), easel.covered
