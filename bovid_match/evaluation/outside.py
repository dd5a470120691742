"""Someone else's scores between the photos, put through our protocol."""

import os
import zipfile
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from bovid_match.errors import OptionError
from bovid_match.evaluation.dataset import Dataset
from bovid_match.evaluation.protocol import Outcome, Query
from bovid_match.search.enrolled import Enrolled, Entry


class Outside:
    """More is more alike. It has no thresholds, so it gives no verdicts.

    The matrix is square, over all the listed photos; or its rows are those that the split gives as
    queries, and its columns those that it gives as the gallery.
    """

    def __init__(self, scores: Any, dataset: Dataset) -> None:
        self._matrix, listed = _read(scores), dataset.listed
        everything = [own.source for own in listed]
        asked, kept = (
            [own.source for own in listed if own.side == s] for s in ("queries", "gallery")
        )
        shapes = {(len(everything),) * 2: (everything, everything)}
        shapes |= {(len(asked), len(kept)): (asked, kept)} if dataset.split == "given" else {}
        if self._matrix.shape not in shapes:
            wanted = " or ".join(f"{rows} x {columns}" for rows, columns in shapes)
            raise OptionError(
                f"the scores must be {wanted}, in the photos' order, not {self._matrix.shape}"
            )
        self._rows, self._columns = (
            {photo: n for n, photo in enumerate(own)} for own in shapes[self._matrix.shape]
        )
        self.is_square = len(self._rows) == len(set(everything))
        entries = {Entry(a, str(photo), str(photo)): photo for a, photo in dataset.gallery_photos}
        self.enrolled = Enrolled(entries, lambda stored, own: [], entries.__getitem__)

    def between(self, asked: Sequence[Any], enrolled: Sequence[Any]) -> np.ndarray:
        rows, columns = [self._rows[own] for own in asked], [self._columns[own] for own in enrolled]
        return np.asarray(self._matrix[np.ix_(rows, columns)], float)

    def asker(self, query: Query) -> Callable[[Enrolled], Outcome]:
        """An animal's score is its best photo's, averaged over the views. A tie is a loss."""

        def ask(gallery: Enrolled) -> Outcome:
            scores = self.between(query.photos, list(map(gallery.source, gallery.entries)))
            scores = gallery.best(scores).mean(axis=0)
            is_own = np.array(gallery.animals) == query.animal
            first = np.lexsort([is_own, -scores])[0]
            own = float(scores[is_own][0]) if is_own.any() else -np.inf
            rank = int((scores >= own).sum()) if is_own.any() else np.inf
            return Outcome(
                query,
                gallery,
                None,
                gallery.animals[first],
                float(scores[first]),
                rank,
                own_score=own,
            )

        return ask


def _read(scores: Any) -> np.ndarray:
    """An array, a .npy file, or a .npz file of `scores` or of `vectors`, whose cosines are taken."""
    try:
        if isinstance(scores, str | os.PathLike):
            with open(scores, "rb") as file:
                scores = np.load(file)
                if not isinstance(scores, np.ndarray):
                    scores = scores["scores"] if "scores" in scores else _cosines(scores["vectors"])
        matrix = np.asarray(scores)
    except (OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile) as error:
        raise OptionError(
            f"give the scores as an array, a .npy file, or a .npz file of scores or vectors ({error})"
        ) from error
    if matrix.dtype.kind not in "iuf" or np.isnan(matrix).any():
        raise OptionError("the scores must all be numbers")
    return matrix


def _cosines(vectors: np.ndarray) -> np.ndarray:
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True).clip(1e-20)
    return np.asarray(units @ units.T)
