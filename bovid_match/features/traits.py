"""What decides whether two views can be compared at all."""

from dataclasses import dataclass

import numpy as np

from bovid_match.features.base import Arrays
from bovid_match.photos.decode import Photo
from bovid_match.photos.framing import View
from bovid_match.photos.segmenter import KINDS
from bovid_match.photos.settings import FRAMING


@dataclass(frozen=True, eq=False)
class Traits(Arrays):
    """The probability of each of the `kinds` (3,), and `is_sound` (1,): 1 if the view has no flaw."""

    kinds: np.ndarray
    is_sound: np.ndarray


@dataclass(frozen=True)
class TraitReader:
    key, kind = "traits", Traits

    def extract(self, photo: Photo) -> Traits:
        assert isinstance(photo, View)
        # Photos that are taken whole all count as one kind.
        kinds = photo.segments.kinds if photo.segments else np.eye(len(KINDS))[0]
        return Traits(kinds.astype(np.float32), np.array([not photo.flaws], np.uint8))


TRAITS = TraitReader()


def comparable(views: Traits, photos: Traits) -> np.ndarray:
    """(views, photos) from two stacks: whether the photo is sound, and probably of the view's kind."""
    same_kind = np.einsum("vk,pk->vp", views.kinds, photos.kinds)
    return (same_kind > FRAMING.same_kind) & (photos.is_sound.T > 0)
