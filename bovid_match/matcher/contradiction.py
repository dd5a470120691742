"""Tell whether the photos of one enrolment show two animals.

Two profiles of one cow match no better than two cows do. So failing to match is not enough: the
faces must also look unlike as a whole, which the embedding judges with some regard for pose.
"""

from collections.abc import Sequence

import numpy as np

from bovid_match.features.base import extracted
from bovid_match.matcher.matcher import Matcher
from bovid_match.options import Options
from bovid_match.photos.framing import View
from bovid_match.photos.markings import boldness, coat

_GROUP_VIEWS = 3  # of the smaller group, as a query against the larger
_COSINE_WEIGHT = 10.0  # log ratio for each unit of cosine
_CONTRADICTS = -1.0  # 2% of one-day enrolments of the held-out training Holsteins fall below it
_OTHER_SPECIES = 0.85  # difference in the mean probability of cattle


def contradiction(views: Sequence[View]) -> tuple[View, View] | None:
    """Two of these sound views that cannot be of one animal. Only faces have been measured."""
    faces = [view for view in views if view.kind in ("face", None)]
    return _among(sorted(faces, key=lambda view: view.digest), Matcher(Options()))


def _among(faces: Sequence[View], matcher: Matcher) -> tuple[View, View] | None:
    """Split the faces into the two least alike groups and test those; then split each group."""
    if len(faces) < 2:
        return None
    from scipy.cluster.hierarchy import linkage, to_tree

    assert matcher.method.retrieval
    vectors = [extracted(matcher.method.retrieval, face) for face in faces]
    units = np.array([vector.levels * vector.scale for vector in vectors])
    cosines = units @ units.T
    root = to_tree(linkage(np.maximum(1 - cosines, 0)[np.triu_indices(len(faces), 1)], "average"))
    halves = sorted((root.left.pre_order(), root.right.pre_order()), key=len)
    smaller, larger = ([faces[n] for n in sorted(half)] for half in halves)
    if _species_differ(smaller, larger):
        return smaller[0], larger[0]
    # Plain hair that fails to match may only be seen from another side.
    if "marked" in (coat(list(map(boldness, group))) for group in (smaller, larger)):
        ratio = matcher.ties.log_ratio(smaller[:_GROUP_VIEWS], larger)
        if ratio + _COSINE_WEIGHT * cosines[np.ix_(*halves)].max() < _CONTRADICTS:
            return smaller[0], larger[0]
    return _among(larger, matcher) or _among(smaller, matcher)


def _species_differ(one: Sequence[View], other: Sequence[View]) -> bool:
    cattle = [[view.segments.cattle for view in group if view.segments] for group in (one, other)]
    return all(cattle) and bool(abs(np.mean(cattle[0]) - np.mean(cattle[1])) > _OTHER_SPECIES)
