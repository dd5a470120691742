"""Tell whether the photos of one enrolment show two animals.

Two profiles of one cow match no better than two cows do, so failing to match is not enough. But a
face is nearly symmetric: the mirror image of one profile does look like the other.
"""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product

import numpy as np

from bovid_match.features.embedding import Embedding
from bovid_match.options import Options
from bovid_match.photos.framing import View
from bovid_match.photos.markings import boldness, coat
from bovid_match.scoring import fusion
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.methods import Method
from bovid_match.search.settings import UNTILTED
from bovid_match.search.state import best

_GROUP_VIEWS = 5  # of each group, so that the work grows no faster than the photos
_COSINE_WEIGHT = 7.0  # log odds for each unit of cosine
_USUAL_COSINE = 0.2  # of two Holsteins
_GROWTH = 0.1  # 1 if all pairs of photos were independent evidence
_CONTRADICTS = -1.3  # 2 to 5% of random draws from a held-out training Holstein fall below it
_OTHER_SPECIES = 0.85  # difference in the mean probability of cattle


def contradiction(views: Sequence[View]) -> tuple[View, View] | None:
    """Two of these sound views that cannot be of one animal. Only faces have been measured.

    A group of faces contradicts the others if, over their n pairs of photos,
    n^growth x mean(judge + weight x (cosine - usual)) is too low.
    """
    faces = sorted((view for view in views if view.kind in ("face", None)), key=lambda v: v.digest)
    if len(faces) < 2:
        return None
    method = Method.of(Options("dense"), UNTILTED)  # each tilt is another chance for two animals
    cosines = _cosines(faces)

    @cache
    def judged(first: int, second: int) -> float:
        evidence = method.compare([faces[first]], Enrolled.of_views([faces[second]])).evidence
        return float(fusion.terms(evidence)["judge"][0])

    for halves in _splits(cosines):
        one, other = ([faces[n] for n in half] for half in halves)
        if _species_differ(one, other):
            return one[0], other[0]
        # Plain hair that fails to match may only be seen from another side.
        if "marked" in (coat(list(map(boldness, group))) for group in (one, other)):
            fits = [
                judged(*sorted(pair)) + _COSINE_WEIGHT * (cosines[pair] - _USUAL_COSINE)
                for pair in product(*halves)
            ]
            if len(fits) ** _GROWTH * np.mean(fits) < _CONTRADICTS:
                return one[0], other[0]
    return None


def _cosines(faces: Sequence[View]) -> np.ndarray:
    """(faces, faces): the mean cosine of two faces, each as it is and mirrored.

    Nothing is painted over, as a blaze that was taken for an object would make another animal.
    """
    pictures = (face.pixels if face.bare is None else face.bare for face in faces)
    means = np.array(list(map(Embedding.of(Options()).either_way, pictures)))
    return np.asarray(means @ means.T)


def _splits(cosines: np.ndarray) -> Iterator[tuple[list[int], list[int]]]:
    """Each cluster in a tree of the faces, loosest first, with the most alike of the other faces."""
    from scipy.cluster.hierarchy import linkage, to_tree

    faces = range(len(cosines))
    distances = np.maximum(1 - cosines, 0)[np.triu_indices(len(faces), 1)]
    root, nodes = to_tree(linkage(distances, "average"), rd=True)
    for node in reversed(nodes):
        if node is not root and node is not root.right:  # the latter is the rest of `root.left`
            group = sorted(node.pre_order())
            rest = np.setdiff1d(faces, group)
            yield group[:_GROUP_VIEWS], best(rest, cosines[group].mean(0), _GROUP_VIEWS).tolist()


def _species_differ(one: Sequence[View], other: Sequence[View]) -> bool:
    cattle = [[view.segments.cattle for view in group if view.segments] for group in (one, other)]
    return all(cattle) and bool(abs(np.mean(cattle[0]) - np.mean(cattle[1])) > _OTHER_SPECIES)
