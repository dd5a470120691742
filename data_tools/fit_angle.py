"""Rebuild the weights that tell which way a face is turned: python -m data_tools.fit_angle DATA

It is a ridge regression, and takes half a minute. Synthetic heads have known angles. The training
sheep all walk past the camera to the right, which gives real profiles.
"""

from collections.abc import Iterator
from pathlib import Path

import click
import cv2
import numpy as np

from bovid_match.photos.angles import WEIGHTS, lopsidedness
from bovid_match.photos.decode import load
from data_tools.synthetic import breed, photograph

_SEEDS = range(5 * 10**6, 5 * 10**6 + 700)
_SHOTS, _SHEEP_COPIES = 8, 3
_PROFILE = 60.0  # degrees
_RIDGE = 30.0


def faces(data: Path) -> Iterator[tuple[np.ndarray, float]]:
    for seed in _SEEDS:
        animal = breed(seed, marked=seed % 2 > 0, detail=64, pied=seed % 5 == 0)
        rng = np.random.default_rng(seed)
        for shot in (photograph(animal, rng, (48, 64), turn=1.1) for _ in range(_SHOTS)):
            yield cv2.cvtColor(shot.pixels, cv2.COLOR_RGB2GRAY), float(np.degrees(shot.yaw))
    rng = np.random.default_rng(0)
    for grey in (load(path).grey for path in sorted(data.glob("sheep-faces/train/*/*"))):
        for top, left, bottom, right in rng.integers(1, 20, (_SHEEP_COPIES, 4)):
            yield grey[top:-bottom, left:-right], _PROFILE


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(data: Path) -> None:
    greys, degrees = zip(*faces(data), strict=True)
    design = np.array(list(map(lopsidedness, greys)), float)
    square = design.T @ design + _RIDGE * np.eye(design.shape[1])
    np.save(WEIGHTS, np.linalg.solve(square, design.T @ degrees).astype(np.float32))


if __name__ == "__main__":
    main()
