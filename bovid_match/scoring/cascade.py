"""The methods `dense` and `hybrid`: ever closer looks at ever fewer animals."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import product

import numpy as np

from bovid_match import threads
from bovid_match.features import Extractor, Features
from bovid_match.features.base import extracted
from bovid_match.features.dense import Dense, Thumbnail
from bovid_match.features.embedding import Compact
from bovid_match.features.orb import Orb, Sketch
from bovid_match.photos.decode import Photo, resize
from bovid_match.photos.framing import View, cut
from bovid_match.photos.markings import boldness, coat
from bovid_match.runtime import Network
from bovid_match.scoring.comparison import Comparison
from bovid_match.scoring.enrolled import Enrolled
from bovid_match.scoring.overlay import align_features, overlay, warp_between
from bovid_match.scoring.poses import TILTS, best_poses, glance, posed, strength, tilted
from bovid_match.scoring.simple_methods import GmsCount, cosines

_CONVINCING = 1.0  # from the judge; under 1% of plain strangers get this much
# A turn must glance this much better than the locator's own choice, and better than chance does.
_CLEARLY, _CHANCE = 1.1, 0.2
_PHOTOS_OF_ONE = 8  # that the first stage passes on, so that no animal crowds the others out
_FROM_FURTHER = 3  # animals
_ORB = Orb(4000)  # a sixth of the matching time of the paper's 10,000
_SKETCH = Sketch(_ORB)
_THUMBNAIL = Thumbnail()


@dataclass(frozen=True)
class Effort:
    """How much each stage passes on. The defaults lose under a point of rank-1 to EVERYTHING."""

    tilts: Sequence[float] = TILTS
    photos: int = 96  # from the first stage to the glance
    further: int = 300  # animals beyond those, of which one photo gets a glance if none convinces
    by_dense: int = 5  # animals from the glance to the close look
    by_others: int = 2  # the same, for ORB and for the embedding
    widening: int = 4  # times as many animals, for a plain face that convinces with none
    close_photos: int = 2  # of each animal, for each view
    finalists: int = 2  # animals that get full ORB, by the close look and again by ORB's glance


_ALL = 2**31
EVERYTHING = Effort(photos=_ALL, by_dense=_ALL, close_photos=_ALL, finalists=_ALL)
_TURNING = Effort(tilts=TILTS[:1])
EVERY_ANIMAL = Effort(photos=_ALL, by_dense=_ALL, finalists=_ALL)
# For searching a gallery with its own photos, where each pair is met from both sides.
BRIEF = Effort(photos=64, further=0, by_dense=2, by_others=1, widening=3, finalists=1)


@dataclass(frozen=True)
class Cascade:
    """Dense matching and the judge; with `gms` and `embedding` as well, it is `hybrid`.

    `gist` serves the first stage. It is always the bundled embedding, whose recall is measured.
    """

    dense: Dense
    judge: Network
    gist: Compact
    gms: GmsCount | None = None
    embedding: Compact | None = None
    effort: Effort = Effort()

    @property
    def keys(self) -> Sequence[str]:
        own = f"{'hybrid' if self.gms else 'dense'}/{self.dense.network.digest}/{self.judge.digest}"
        return [f"{own}/{self.embedding.embedding.key}", own] if self.embedding else [own]

    @property
    def keypoints(self) -> Extractor | None:
        return _ORB if self.gms else None

    @property
    def extractors(self) -> Sequence[Extractor]:
        hybrid: list[Extractor | None] = [_ORB, _SKETCH, self.embedding] if self.gms else []
        return [self.dense, _THUMBNAIL, self.gist, *filter(None, hybrid)]

    def compare(
        self, views: Sequence[View], enrolled: Enrolled, claimed: int | None = None
    ) -> Comparison:
        search = _Search(self, views, enrolled, claimed)
        search.look_closely(1)
        if not search.is_convinced and search.reach_further():
            search.look_closely(1)
        # A glance ranks plain faces poorly, so look at more of them.
        if not search.is_convinced and coat(list(map(boldness, views))) == "plain":
            search.look_closely(self.effort.widening)
        return search.found

    def upright(self, enrolled: Enrolled, view: View) -> View:
        """Where the locator was in doubt, the turn that fits some enrolled photo clearly best."""
        views = [
            view,
            *(cut(view.photo, replace(view.framing, turn=k)) for k in view.framing.other_turns),
        ]
        if len(views) == 1 or view.framing.flaws:
            return view
        search = _Search(
            replace(self, gms=None, embedding=None, effort=_TURNING), views, enrolled, None
        )
        fits = search.glances["dense"].max(axis=1)
        return views[fits.argmax()] if fits.max() > max(_CLEARLY * fits[0], _CHANCE) else view


class _Search:
    """One query's way through the stages, starting with the first and the glance.

    All arrays are (views, photos). `rows` holds the photos of each animal that has passed.
    """

    def __init__(
        self, cascade: Cascade, views: Sequence[View], enrolled: Enrolled, claimed: int | None
    ) -> None:
        self.cascade, self.effort = cascade, cascade.effort
        self.views, self.enrolled = views, enrolled
        self.claimed = set() if claimed is None else {claimed}
        self.poses = [[posed(view, tilt) for tilt in self.effort.tilts] for view in views]
        shape = len(views), len(enrolled.entries)
        self.tilts = np.zeros(shape, int)
        self.glances = {"dense": np.zeros(shape)}
        self.found = {"dense": np.zeros(shape), "judge": np.full(shape, np.nan)}
        self.rows: dict[int, np.ndarray] = {}
        self.grids: dict[int, Features] = {}
        self.seen: set[int] = set()
        self.finalists: set[int] = set()

        poses = [pose for own in self.poses for pose in own]
        jobs: list[tuple[Extractor, Photo]] = [(_SKETCH, view) for view in views if cascade.gms]
        list(threads.each(lambda job: extracted(*job), [*jobs, *product([cascade.dense], poses)]))
        self.cosines = {
            embedding: cosines(embedding, poses, enrolled).reshape(shape[0], -1, shape[1])
            for embedding in {cascade.embedding or cascade.gist, cascade.gist}
        }
        if cascade.embedding:
            upright = self.cosines[cascade.embedding][:, 0].copy()
            self.found["embedding"] = self.glances["embedding"] = upright
        if cascade.gms:
            self.glances["orb"], self.found["inliers"] = np.zeros(shape), np.full(shape, np.nan)
        self._first_stage()

    @property
    def is_convinced(self) -> bool:
        return bool(np.nanmax(self.found["judge"]) >= _CONVINCING)

    def reach_further(self) -> bool:
        """Glance at one photo of each animal that came next in the first stage, and pass the best."""
        if not self.next_best:
            return False
        rows = np.sort([self._nearest_photos(animal, 1)[0] for animal in self.next_best])
        grids, values = self.enrolled.stack(self.cascade.dense, rows), np.zeros(self.tilts.shape)
        for number, view in enumerate(self.views):
            _, values[number, rows] = best_poses([extracted(self.cascade.dense, view)], grids)
        self._glance(self._leaders(values, sorted(self.next_best), _FROM_FURTHER), _PHOTOS_OF_ONE)
        return True

    def look_closely(self, widening: int) -> None:
        """Full dense matching and the judge for the shortlist, then full ORB for the best of it."""
        effort, views = self.effort, range(len(self.views))
        shortlist = set(self.claimed)
        for branch, values in self.glances.items():
            count = effort.by_dense if branch == "dense" else effort.by_others
            shortlist.update(self._leaders(values, sorted(self.rows), widening * count))
        list(threads.each(self._overlay, product(views, shortlist - self.seen)))
        self.seen |= shortlist
        if self.cascade.gms:
            finalists = self.claimed.union(
                *(
                    self._leaders(values, sorted(self.seen), min(widening, 2) * effort.finalists)
                    for values in (self.found["judge"], self.glances["orb"])
                )
            )
            list(threads.each(self._count_inliers, product(views, finalists - self.finalists)))
            self.finalists |= finalists

    def _first_stage(self) -> None:
        """Pass the animals that the embedding finds most alike."""
        enrolled, budget = self.enrolled, self.effort.photos
        likeness, animals = (
            self.cosines[self.cascade.gist].max(axis=1),
            range(len(enrolled.animals)),
        )
        self.nearness = likeness.max(axis=0)
        self.next_best: list[int] = []
        if 3 * len(enrolled.entries) <= 4 * budget:  # too few to be worth the risk of a miss
            return self._glance(animals, _ALL)
        ranked = np.array(self._leaders(likeness, animals, budget + self.effort.further))
        passing = np.cumsum(np.minimum(enrolled.counts[ranked], _PHOTOS_OF_ONE)) <= budget
        self.next_best = [a for a in ranked[~passing].tolist() if a not in self.claimed]
        del self.next_best[self.effort.further :]
        return self._glance({*ranked[passing].tolist(), *self.claimed}, _PHOTOS_OF_ONE)

    def _nearest_photos(self, animal: int, count: int) -> np.ndarray:
        return np.sort(_best(np.array(self.enrolled.rows[animal]), self.nearness, count))

    def _glance(self, animals: Iterable[int], photos_of_one: int) -> None:
        """Align each view roughly with these animals' photos, which also settles its tilt."""
        cascade, passed = (
            self.cascade,
            {a: self._nearest_photos(a, photos_of_one) for a in sorted(animals)},
        )
        rows = np.concatenate(list(passed.values()))
        grids = self.enrolled.stack(cascade.dense, rows)
        sketches = self.enrolled.stack(_SKETCH, rows) if cascade.gms else None
        self.rows |= passed
        self.grids |= {row: grids.at(slice(n, n + 1)) for n, row in enumerate(rows.tolist())}

        def glance_from(view: int) -> None:
            tilts, fit = best_poses(
                [extracted(cascade.dense, pose) for pose in self.poses[view]], grids
            )
            self.tilts[view, rows], self.glances["dense"][view, rows] = tilts, fit
            # The close look replaces these. Halved, they rank the other animals below the shortlist.
            self.found["dense"][view, rows] = fit / 2
            if cascade.embedding:
                self.found["embedding"][view, rows] = self.cosines[cascade.embedding][
                    view, tilts, rows
                ]
            if sketches:
                self.glances["orb"][view, rows] = glance(
                    extracted(_SKETCH, self.views[view]), sketches
                )

        list((map if len(self.views) == 1 else threads.each)(glance_from, range(len(self.views))))

    def _leaders(self, values: np.ndarray, animals: Sequence[int], count: int) -> list[int]:
        by_view = np.sort(
            self.enrolled.best(values), axis=0
        )  # sorted, so their order cannot matter
        return _best(np.array(animals), by_view.mean(axis=0) + by_view[-1], count).tolist()

    def _overlay(self, task: tuple[int, int]) -> None:
        (view, animal), aligned = task, {}
        for row in self.rows[animal]:
            grid = extracted(self.cascade.dense, self.poses[view][self.tilts[view, row]])
            alignment = align_features(grid, self.grids[row])
            aligned[row] = grid, self.grids[row].points[0], alignment
            [self.found["dense"][view, row]] = strength(grid, alignment)
        for row in _best(
            np.array(list(aligned)), self.found["dense"][view], self.effort.close_photos
        ):
            tilt = self.tilts[view, row]
            layers = overlay(
                extracted(_THUMBNAIL, self.poses[view][tilt]).descriptors,
                self.enrolled.features(_THUMBNAIL, row).descriptors,
                warp_between(*aligned[row])[0],
            )
            if (hidden := self.views[view].hidden) is not None:
                layers[2] *= tilted(resize(hidden, layers.shape[1:]), self.effort.tilts[tilt]) < 0.2
            [[self.found["judge"][view, row]]] = self.cascade.judge.run(layers[None])

    def _count_inliers(self, task: tuple[int, int]) -> None:
        assert self.cascade.gms
        view, rows = task[0], self.rows[task[1]]
        count = max(self.effort.close_photos // 2, 1)
        for row in np.union1d(
            *(_best(rows, v[view], count) for v in (self.found["dense"], self.glances["orb"]))
        ):
            self.found["inliers"][view, row] = self.cascade.gms(
                extracted(_ORB, self.views[view]), self.enrolled.features(_ORB, row)
            )


def _best(among: np.ndarray, values: np.ndarray, count: int) -> np.ndarray:
    return among[np.argsort(-values[among], kind="stable")[:count]]
