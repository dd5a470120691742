"""Make a one-day set stand in for other days: python -m data_tools.stand_in SET OUTPUT

Each animal's two least alike photos go to opposite sides, and its query is relit, turned, blurred
and dirtied. The hair underneath is still that of one day, so a real later visit is harder in ways
that this cannot show. The changes share no code with those that the networks are trained on.
"""

from itertools import combinations
from pathlib import Path

import click
import cv2
import numpy as np

from bovid_match.evaluation.dataset import read_dataset
from bovid_match.photos.decode import encoded, fitted, load, resize
from data_tools.synthetic.noise import blend, field, step

_ENROLLED = 2  # photos of each animal, at most
_QUERIES = 2  # of each animal, from the same two photos with other changes
_YAW, _PITCH, _ROLL = np.radians([30, 15, 15])  # the largest turns
_BULGE = 0.45  # the head's depth, as a share of the photo's half width


def write(source: Path, output: Path) -> None:
    dataset = read_dataset(source)
    for number, (animal, queries) in enumerate(dataset.queries.items()):
        paths = [*dataset.gallery[animal], *(path for views in queries for path in views)]
        photos = _by_side([load(path).pixels for path in paths])
        files = {
            f"gallery/{animal}/{n}.jpg": encoded(pixels, quality=95)
            for n, pixels in enumerate(photos[:-2][:_ENROLLED])
        }
        for query in range(_QUERIES):
            rng = np.random.default_rng([number, query])
            for letter, pixels in zip("ab", on_another_day(photos[-2:], rng), strict=True):
                files[f"queries/{animal}/{query}_{letter}.jpg"] = encoded(pixels, quality=80)
        for name, data in files.items():
            (output / name).parent.mkdir(parents=True, exist_ok=True)
            (output / name).write_bytes(data)


def _by_side(photos: list[np.ndarray]) -> list[np.ndarray]:
    """In order from one of the two least alike photos to the other."""
    alike = np.corrcoef([resize(pixels, (24, 24)).ravel() for pixels in photos])
    first, last = min(combinations(range(len(photos)), 2), key=lambda pair: alike[pair])
    return [photos[n] for n in np.argsort(alike[last] - alike[first], kind="stable")]


def on_another_day(photos: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """The photos of one visit share their dirt and the colour of the light."""
    seed, tint = int(rng.integers(2**32)), np.exp(rng.normal(0, 0.06, 3))
    changed = []
    for pixels in photos:
        image = _dirtied(fitted(pixels, min(max(pixels.shape), 640)) / np.float32(255), seed)
        image = _turned(_relit(image, rng) * tint, rng)
        image = cv2.GaussianBlur(image, (0, 0), 0.3 + rng.random() * len(image) / 170)
        noisy = image + rng.normal(0, 0.006, image.shape)
        changed.append((255 * noisy.clip(0, 1)).astype(np.uint8))
    return changed


def _dirtied(image: np.ndarray, seed: int) -> np.ndarray:
    rng, shape = np.random.default_rng(seed), (len(image), image.shape[1])
    mud = field(rng, shape, 6, 6) + 0.7 * field(rng, shape, 28, 28) - rng.uniform(0.7, 1.6)
    brown = image.mean() * rng.uniform(0.5, 1.3) * np.array([1.15, 0.95, 0.7])
    return blend(image, brown, 0.6 * step(mud, 1.0))


def _relit(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Sun from one side, and the edge of a shadow across the face."""
    shape = (len(image), image.shape[1])
    across = np.tensordot(rng.normal(0, 1, 2), np.indices(shape) / len(image) - 0.5, 1)
    shadow = step(field(rng, shape, 3, 3), 0.15)
    light = np.exp(0.6 * across + rng.normal(0, 0.2)) * (1 - rng.uniform(0.1, 0.55) * shadow)
    return np.asarray(image ** np.exp(rng.normal(0, 0.2)) * light[..., None])


def _turned(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """As if the photo were painted on a dome, which then turns."""
    height, width = image.shape[:2]
    y, x = np.meshgrid(np.linspace(-1, 1, height), np.linspace(-1, 1, width), indexing="ij")
    yaw, pitch, roll = rng.uniform(-1, 1, 3) * [_YAW, _PITCH, _ROLL]
    depth = _BULGE * (np.exp(-1.5 * (x**2 + y**2)) - 0.4)
    x, y = (x - np.sin(yaw) * depth) / np.cos(yaw), (y - np.sin(pitch) * depth) / np.cos(pitch)
    x, y = x * width / 2, y * height / 2
    x, y = x * np.cos(roll) - y * np.sin(roll), x * np.sin(roll) + y * np.cos(roll)
    source = np.dstack([x + width / 2, y + height / 2]).astype(np.float32)
    return cv2.remap(image, source, None, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@click.command(help=__doc__)
@click.argument("source", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.argument("output", type=click.Path(file_okay=False, path_type=Path))
def main(source: Path, output: Path) -> None:
    write(source, output)


if __name__ == "__main__":
    main()
