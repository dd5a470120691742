"""Refit the bundled calibration: python -m data_tools.fit_calibration DATA [METHOD...]

`hybrid` refits `dense` and `embedding` too.
It uses the quarter of each `train/` folder that no network has seen, and synthetic look-alikes.
With --folds, the other animals are used too, each through networks that have not seen it.
It writes next to the models in use, so set BOVID_MODELS for a folder of rebuilt ones.
"""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, groupby
from pathlib import Path
from typing import Self
from unittest.mock import patch

import click
import numpy as np

from bovid_match import threads
from bovid_match.cli.console import progress_bar
from bovid_match.matcher.keys import key_for
from bovid_match.matcher.matcher import Matcher
from bovid_match.options import Options
from bovid_match.photos.decode import Photo, load
from bovid_match.runtime import models_folder
from bovid_match.scoring import calibration_file
from bovid_match.scoring.calibration import Calibration, Scale
from bovid_match.scoring.fitting import Trial, Trials, fit_thresholds, fit_weights
from bovid_match.scoring.fusion import CONTEXTS
from bovid_match.search.methods import Method
from bovid_match.search.settings import EVERY_ANIMAL
from data_tools.herds import FOLDS, LICENSED_SETS, SETS, day_of, train_animals
from data_tools.stand_in import on_another_day
from data_tools.synthetic import breed, photograph

_DRAWS = 4
_SECOND_LABELS = ("s101", "s107")  # these sheep look the very same as s100 and s109
_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
# The options, and the branch to leave out, that each run's evidence serves. Beside a user's own
# model, the other branches need weights without the embedding.
_RUNS = {
    "hybrid": [
        (Options(), ""),
        (Options(), "embedding"),
        (Options("dense"), ""),
        (Options("embedding"), ""),
    ],
    "gms-paper": [(Options(preset="paper"), "")],
    **{name: [(Options(name), "")] for name in ("gms", "orb", "sift", "surf")},
}


@dataclass(frozen=True)
class Animal:
    gallery: Sequence[Photo]
    queries: Sequence[Sequence[Photo]]
    dated: bool = False
    mirrored: bool = False


def real_draws(data: Path, name: str, fold: int) -> list[list[Animal]]:
    """A herd with dated photos is enrolled several times over, as thresholds turn on the draw."""
    first = list(_real_animals(data, name, fold, 0))
    more = range(1, _DRAWS) if any(animal.dated for animal in first) else ()
    draws = [first, *(list(_real_animals(data, name, fold, 100 * draw)) for draw in more)]
    return [
        [replace(a, queries=a.queries[2 * n :][:4]) for a in herd] for n, herd in enumerate(draws)
    ]


def _real_animals(data: Path, name: str, fold: int, seed: int) -> Iterator[Animal]:
    """Dated photos are enrolled from the first day and asked for from the later ones."""
    for number, paths in enumerate(train_animals(data, name, held_out=True, fold=fold)):
        if paths[0].parent.name in _SECOND_LABELS:
            continue
        days = [list(own) for day, own in groupby(paths, day_of) if day.isdigit()]
        if len(days) > 1:
            yield _dated(days, seed + number)
            yield _mirrored(_dated(days[::-1], seed + number + 1))  # another cow, to double so few
        elif len(paths) < 3:
            yield Animal([load(p) for p in paths], [])
        else:  # the ends of a burst differ most
            yield Animal(
                [load(p) for p in paths[:-2][: 1 + number % 2]], [[load(p) for p in paths[-2:]]]
            )


def _dated(days: list[list[Path]], seed: int) -> Animal:
    rng = np.random.default_rng(seed)
    first = max(days[:2], key=len)
    later = [day for day in days if day is not first and len(day) > 1]

    def draw(day: list[Path], count: int) -> list[Photo]:
        return [load(day[i]) for i in rng.permutation(len(day))[:count]]

    queries = [draw(later[i % len(later)], 2) for i in range(10)] if later else []
    return Animal(draw(first, 3 + seed % 4), queries, dated=True)


def weathered(herd: Sequence[Animal]) -> list[Animal]:
    """A stand-in for another day, from the same photos."""
    changed = []
    for number, animal in enumerate(herd):
        rng = np.random.default_rng(number)
        queries = [on_another_day([p.pixels for p in query], rng) for query in animal.queries]
        changed.append(Animal(animal.gallery, [list(map(load, query)) for query in queries]))
    return changed


def _mirrored(animal: Animal) -> Animal:
    def flip(photos: Sequence[Photo]) -> list[Photo]:
        return [load(photo.pixels[:, ::-1]) for photo in photos]

    return Animal(flip(animal.gallery), [flip(query) for query in animal.queries], True, True)


def synthetic_animals(marked: bool) -> Iterator[Animal]:
    """Sixteen animals in families of four look-alikes."""
    for number in range(16):
        seed = 500_000 + 16 * marked + number
        animal, rng = (
            breed(seed, family=seed // 4, marked=marked, detail=256),
            np.random.default_rng(seed),
        )
        photos = [
            load(photograph(animal, rng, (120, 200), change=0.8).pixels)
            for _ in range(7 + number % 4)
        ]
        yield Animal(photos[6:], [photos[0:2], photos[2:4], photos[4:6]])


def _part_of(draws: Sequence[Sequence[Animal]]) -> list[list[Animal]]:
    """For the keypoint methods, which are ten times slower for each photo."""
    return [[replace(a, gallery=a.gallery[:2], queries=a.queries[:2]) for a in draws[0][:12]]]


def trials_of(matcher: Matcher, draws: Sequence[Sequence[Animal]]) -> Trials:
    return [trial for herd in draws for trial in _ask_all(matcher, herd)]


def _ask_all(matcher: Matcher, herd: Sequence[Animal]) -> Trials:
    enrolled = matcher.enrol(
        (f"{n:03}", p) for n, animal in enumerate(herd) for p in animal.gallery
    )
    asked = [(number, views) for number, animal in enumerate(herd) for views in animal.queries]

    def ask(query: tuple[int, Sequence[Photo]]) -> Trial:
        # Not `search`: no threshold should count on a shared place being noticed.
        evidence = matcher.method.compare(matcher.views(query[1]), enrolled).evidence
        return Trial.exhaustive(query[0], evidence, herd[query[0]].dated)

    return list(progress_bar(threads.each(ask, asked), len(asked), matcher.method.name))


def _without_own_mirror(trial: Trial, herd: Sequence[Animal]) -> Trial:
    """A mirrored animal comes just after its original."""
    originals = np.arange(len(herd)) - np.array([animal.mirrored for animal in herd])
    kept = originals != originals[trial.truth]
    kept[trial.truth] = True
    evidence = replace(trial.evidence.of_animals(kept), herd=int(kept.sum()))
    return Trial.exhaustive(int(kept[: trial.truth].sum()), evidence, trial.other_day)


@dataclass(frozen=True)
class Measured:
    """Trials by herd. The `real` and the `made` ones, synthetic or weathered, weigh the terms.

    The thresholds come from `deciding`, which are real too, and have so many `strangers`.
    """

    real: list[Trials]
    made: list[Trials]
    deciding: list[Trials]
    strangers: int

    @classmethod
    def of(
        cls,
        options: Options,
        data: Path,
        sets: Sequence[str] = SETS,
        fold: int = 0,
        own_mirror: bool = True,
    ) -> Self:
        """One fold's few cows hold no look-alike, so each one's `own_mirror` image stands in.

        A cross-fit does without: a symmetric blaze makes it more alike than any other cow is.
        """
        # Every animal gets a close look, so that any one can stand for a gallery of one.
        matcher = Matcher(options, effort=EVERY_ANIMAL)
        herds, made = [real_draws(data, name, fold) for name in sets], []
        if matcher.method.branches[0].ranks_alone:
            herds = list(map(_part_of, herds))
        else:
            made = [list(synthetic_animals(marked)) for marked in (True, False)]
            made += [weathered(first) for first, *_ in herds if not any(a.dated for a in first)]
        real = [trials_of(matcher, draws) for draws in herds]
        deciding = [
            trials if own_mirror else [_without_own_mirror(trial, first) for trial in trials]
            for trials, (first, *_) in zip(real, herds, strict=True)
        ]
        return cls(
            real,
            [trials_of(matcher, [herd]) for herd in made],
            deciding,
            sum(bool(a.queries) and not a.mirrored for draws in herds for a in draws[0]),
        )

    @classmethod
    def cross_fitted(cls, data: Path, sets: Sequence[str], folds: Path) -> Self:
        """Each herd's trials of `hybrid`, from all the folds."""
        parts = [cls.of(Options(), data, sets, own_mirror=False)]
        for fold in range(1, len(FOLDS)):
            with patch.dict(os.environ, BOVID_MODELS=str(folds / str(fold))):
                parts.append(cls.of(Options(), data, sets, fold, own_mirror=False))
        return cls(
            _pooled(part.real for part in parts),
            _pooled(part.made for part in parts),
            _pooled(part.deciding for part in parts),
            sum(part.strangers for part in parts),
        )

    def fit(self, method: Method) -> Calibration:
        """For a method with no other branches than those measured.

        A herd that spans days counts once more for every two made ones, which would drown it out.
        """
        names = [branch.name for branch in method.branches]
        real, made, deciding = (
            [
                [Trial.exhaustive(t.truth, t.evidence.of_branches(names), t.other_day) for t in own]
                for own in herds
            ]
            for herds in (self.real, self.made, self.deciding)
        )
        dated = [trials for trials in real if any(trial.other_day for trial in trials)]
        weighed = real + made + dated * (len(made) // 2)
        scales = {c: fit_thresholds(fit_weights(weighed, c), deciding, c) for c in CONTEXTS}
        return Calibration({c: _sparing_plain(own) for c, own in scales.items()}, self.strangers)


def _pooled(folds: Iterable[list[Trials]]) -> list[Trials]:
    return [list(chain(*herd)) for herd in zip(*folds, strict=True)]


def _sparing_plain(scale: Scale) -> Scale:
    """The plain faces across days are a few black Holsteins. They say nothing of wool or muzzles."""
    identify, verify = (
        by_coat | {"plain": replace(by_coat["plain"], ruled_out=None)}
        for by_coat in (scale.identify, scale.verify)
    )
    return replace(scale, identify=identify, verify=verify)


@click.command(help=__doc__)
@click.argument("data", type=_FOLDER)
@click.argument("names", nargs=-1, type=click.Choice(list(_RUNS)))
@click.option("--folds", type=_FOLDER, help="The folder that train_folds wrote.")
@click.option("--licensed-only", is_flag=True, help="Use CC BY and synthetic photos alone.")
def main(data: Path, names: tuple[str, ...], folds: Path | None, licensed_only: bool) -> None:
    path = models_folder() / calibration_file.FILE_NAME
    sets = LICENSED_SETS if licensed_only else SETS
    for name in names or _RUNS:
        if folds and name == "hybrid":  # no other run scores with a network
            measured = Measured.cross_fitted(data, sets, folds)
        else:
            measured = Measured.of(_RUNS[name][0][0], data, sets)
        for options, left_out in _RUNS[name]:
            fitted = measured.fit(Method.of(options).without(left_out))
            calibration_file.update(path, {key_for(options, left_out): fitted})


if __name__ == "__main__":
    main()
