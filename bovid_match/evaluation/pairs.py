"""Pair accuracy in the manner of Labeled Faces in the Wild, which the sheep paper reports."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

import numpy as np

MAX_PAIRS = 600
FOLDS = 10
_PHOTOS_PER_ANIMAL = 100  # of which pairs are drawn; more would only cost memory


def draw_pairs(
    animals: Sequence[str], sides: Sequence[bool] | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """(n, 2) photo numbers, none repeated, and whether each pair is one animal: half of them are.

    `animals` names each photo's animal. With `sides`, a pair joins a True photo and a False one.
    """
    rng = np.random.default_rng(0)

    def allowed(a: int, b: int) -> bool:
        return sides is None or sides[a] != sides[b]

    own = defaultdict(list)
    for photo in rng.permutation(len(animals)).tolist():
        own[animals[photo]].append(photo)
    same = [
        p
        for photos in own.values()
        for p in combinations(photos[:_PHOTOS_PER_ANIMAL], 2)
        if allowed(*p)
    ]
    same = [same[i] for i in rng.permutation(len(same))[: MAX_PAIRS // 2]]
    drawn = np.sort(rng.integers(len(animals), size=(100 * MAX_PAIRS, 2))).tolist()
    different = list(
        dict.fromkeys((a, b) for a, b in drawn if animals[a] != animals[b] and allowed(a, b))
    )
    count = min(len(same), len(different))
    pairs = np.array(
        [pair for two in zip(same[:count], different[:count], strict=True) for pair in two]
    )
    return pairs, np.arange(2 * count) % 2 == 0


def cross_validated(scores: np.ndarray, same: np.ndarray) -> np.ndarray:
    """Call each pair same or different, by the most accurate threshold on the other folds."""
    folds, called = np.arange(len(scores)) // 2 % FOLDS, np.zeros(len(scores), bool)
    for fold in np.unique(folds):
        rest = folds != fold
        levels = np.unique(scores[rest])
        thresholds = np.array([-np.inf, *(levels[1:] + levels[:-1]) / 2, np.inf])
        correct = ((scores[rest] > thresholds[:, None]) == same[rest]).sum(axis=1)
        called[~rest] = scores[~rest] > thresholds[correct.argmax()]
    return called
