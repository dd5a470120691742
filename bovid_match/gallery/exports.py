"""Write crops and groups into a folder that the user names, laid out as a gallery. Nothing is replaced."""

import os
from collections.abc import Iterable
from dataclasses import replace
from itertools import count
from pathlib import Path

from bovid_match.errors import OptionError
from bovid_match.gallery import ids
from bovid_match.gallery.naming import Names, file_name
from bovid_match.results.sighting import Crop, Sighting


def checked(folder: str | os.PathLike[str], galleries: Iterable[Path] = ()) -> Path:
    """Photos enter a gallery only through `enroll`, which checks them."""
    real = Path(os.path.realpath(folder))
    known = {Path(os.path.realpath(root)) for root in galleries}
    nearest = next(path for path in (real, *real.parents) if path.exists())
    if any(path in known or (path / ".bovid").is_dir() for path in (real, *real.parents)):
        problem = "it is a gallery, or lies in one"
    elif not (nearest.is_dir() and os.access(nearest, os.W_OK)):
        problem = "it is a file, or read-only"
    else:
        return Path(folder)
    raise OptionError(f"cannot write into {os.fspath(folder)}: {problem}")


class Saver:
    """A named animal's crops go into its own folder. Any other sighting gets a new one."""

    def __init__(self, root: Path) -> None:
        self._root, self._names, self._numbers = root, Names(root), count(1)
        self._homes: dict[str, str] = {}

    def save(self, sighting: Sighting) -> Sighting:
        home = self._home(sighting)
        saved = (self.write(home, crop) for crop in sighting.crops)
        return replace(sighting, saved=tuple(map(str, saved)))

    def write(self, home: str, crop: Crop, suffix: str = ".jpg") -> Path:
        name = os.path.splitext(file_name(crop.name, crop.head, suffix))[0] + suffix
        path = self._root / self._names.free(f"{home}/{name}")
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("xb") as file:
            file.write(crop.data)
        return path

    def _home(self, sighting: Sighting) -> str:
        if (animal := sighting.animal) is None:
            names = (f"{sighting.verdict}-{number:04}" for number in self._numbers)
            return next(name for name in names if not os.path.lexists(self._root / name))
        if animal not in self._homes:
            usual = ids.safe_name(animal)
            is_there = self._root.is_dir() and usual in os.listdir(self._root)
            self._homes[animal] = usual if is_there else self._names.for_animal(animal)
        return self._homes[animal]
