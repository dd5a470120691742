"""The animals that bundled models may learn from, and those kept apart to calibrate them."""

from functools import cache
from pathlib import Path

import numpy as np

from bovid_match.options import Options
from bovid_match.photos.decode import load
from bovid_match.photos.framing import Framer
from bovid_match.training.samples import Herd, Sample
from data_tools.synthetic import breed, photograph

SETS = ("holstein-faces", "chute-faces", "sheep-faces")
LICENSED_SETS = ("sheep-faces",)  # CC BY 4.0; the others state no terms
# Each fold's networks never see the animals with these remainders of 8. Fold 0 is the bundled one.
FOLDS = ((3, 7), (0, 1, 2), (4, 5, 6))
_TURN = 1.2  # barn cameras see more profiles than the renderer gives by default
_TRAINING_SEEDS = 10**6  # synthetic animals below this seed are never trained on


def train_animals(data: Path, name: str, held_out: bool, fold: int = 0) -> list[list[Path]]:
    """The photos of each `train/` animal that is `held_out` from a fold's networks, or is not."""
    folders = sorted((data / name / "train").iterdir())
    return [
        sorted(f.iterdir()) for i, f in enumerate(folders) if (i % 8 in FOLDS[fold]) == held_out
    ]


def day_of(photo: Path) -> str:
    """Holstein files start with the month and day; in the other sets an animal has one day."""
    day, separator, _ = photo.stem.partition("_")
    return day if separator else ""


def real_herd(data: Path, name: str, side: int, fold: int) -> Herd:
    animals = train_animals(data, name, held_out=False, fold=fold)
    return [[Sample.of(_view(p), side, day_of(p)) for p in photos] for photos in animals]


@cache
def _view(photo: Path) -> np.ndarray:
    """Cut out and masked, as a network will be given it."""
    return Framer.of(Options()).view(load(photo)).pixels


def synthetic_herd(animals: int, photos: int, side: int, surfaces: bool) -> Herd:
    """Animals 2i and 2i + 1 are look-alikes, and one pair in eight is unmarked, one in five pied."""
    herd = []
    size = (int(0.8 * side), int(1.25 * side))
    for number in range(animals):
        seed, family = _TRAINING_SEEDS + number, _TRAINING_SEEDS + number // 2
        marked, pied = family % 8 > 0, family % 5 == 0
        animal = breed(seed, family=family, marked=marked, detail=int(1.4 * side), pied=pied)
        rng = np.random.default_rng(seed)
        shots = [photograph(animal, rng, size, turn=_TURN) for _ in range(photos)]
        herd.append(
            [
                Sample.of(s.pixels, side, str(day), s.coat_xy if surfaces else None)
                for day, s in enumerate(shots)
            ]
        )
    return herd
