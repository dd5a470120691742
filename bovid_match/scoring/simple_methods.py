"""The methods that compare every photo in one way: the cattle paper's, its baselines, embeddings."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from bovid_match import threads
from bovid_match.features import Extractor, Features
from bovid_match.features.base import extracted
from bovid_match.features.embedding import Compact
from bovid_match.matching.dots import dots
from bovid_match.matching.ratio import ratio_matches
from bovid_match.photos.decode import Photo
from bovid_match.scoring.comparison import Comparison
from bovid_match.scoring.enrolled import Enrolled, stacked
from bovid_match.scoring.pairs import match_features

_TIE_BREAK = 1e-5  # per match: the matches before the last stage add less than one inlier in all


@dataclass(frozen=True)
class GmsCount:
    """Inliers after GMS and RANSAC. The paper counts matches; distinct keypoints rank better."""

    distinct: bool = True
    rotation: bool = False
    scale: bool = False

    def __call__(self, query: Features, other: Features) -> float:
        found = match_features(query, other, self.rotation, self.scale)
        inliers = found.distinct_inliers if self.distinct else found.inliers
        return inliers + _TIE_BREAK * int(found.gms_mask.sum())


def ratio_count(query: Features, other: Features) -> float:
    kept = ratio_matches(query.descriptors, other.descriptors)
    return len(kept) + _TIE_BREAK * len(np.unique(kept))


@dataclass(frozen=True)
class KeypointMethod:
    """With no `gms`, it counts the matches that pass a ratio test."""

    name: str
    extractor: Extractor
    gms: GmsCount | None = None

    @property
    def keys(self) -> Sequence[str]:
        return [self.name]

    @property
    def extractors(self) -> Sequence[Extractor]:
        return [self.extractor]

    @property
    def keypoints(self) -> Extractor | None:
        return self.extractor if self.gms else None

    def compare(
        self, views: Sequence[Photo], enrolled: Enrolled, claimed: int | None = None
    ) -> Comparison:
        queries = list(threads.each(partial(extracted, self.extractor), views))
        count = self.gms or ratio_count

        def against(row: int) -> list[float]:
            other = enrolled.features(self.extractor, row)
            return [count(query, other) for query in queries]

        return {"inliers": np.array(list(threads.each(against, range(len(enrolled.entries))))).T}


@dataclass(frozen=True)
class EmbeddingMethod:
    embedding: Compact
    keypoints = None

    @property
    def keys(self) -> Sequence[str]:
        return [self.embedding.embedding.key]

    @property
    def extractors(self) -> Sequence[Extractor]:
        return [self.embedding]

    def compare(
        self, views: Sequence[Photo], enrolled: Enrolled, claimed: int | None = None
    ) -> Comparison:
        return {"embedding": cosines(self.embedding, views, enrolled)}


def cosines(embedding: Compact, views: Sequence[Photo], enrolled: Enrolled) -> np.ndarray:
    """(views, photos)."""
    ours = stacked(list(threads.each(partial(extracted, embedding), views)))
    theirs = enrolled.stack(embedding)
    return (
        np.ascontiguousarray(dots(ours.descriptors, theirs.descriptors))
        * ours.weights
        * theirs.weights.T
    )
