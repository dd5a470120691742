"""The cosine between two photos' vectors. It still ranks an animal when nothing lines up."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from bovid_match.features.base import Extractor
from bovid_match.features.embedding import Compact, Embedding
from bovid_match.options import Options
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.search.branch import Branch
from bovid_match.search.retrieval import cosines, vectors_of
from bovid_match.search.settings import Effort
from bovid_match.search.state import Search


@dataclass(frozen=True)
class EmbeddingBranch(Branch):
    name, label = "embedding", "Whole face"

    vectors: Compact

    @classmethod
    def of(cls, options: Options) -> Self | None:
        return None if options.method_name == "dense" else cls(Compact(Embedding.of(options)))

    @property
    def model(self) -> str:
        return self.vectors.embedding.key

    @property
    def is_users_own(self) -> bool:
        return self.model != Embedding.of(Options()).key

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        return [self.vectors]

    def needs(
        self, views: Sequence[View], effort: Effort
    ) -> Sequence[tuple[Extractor[Any], Photo]]:
        return [(self.vectors, view) for view in views]

    def scan(self, search: Search) -> np.ndarray:
        ours, theirs = vectors_of(self.vectors, search.views), search.enrolled.stack(self.vectors)
        search.coarse[self.name] = cosines(ours, theirs)
        return search.coarse[self.name]


BRANCH = EmbeddingBranch
