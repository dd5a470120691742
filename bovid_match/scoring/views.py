"""Decide which of a query's photos count as views."""

from collections.abc import Sequence

from bovid_match import threads
from bovid_match.errors import OptionError
from bovid_match.features import Features
from bovid_match.features.dense import Thumbnail
from bovid_match.options import MAX_VIEWS
from bovid_match.photos.decode import Photo, PhotoSource, load
from bovid_match.scoring.copies import is_copy

_BLANK = 1.0  # grey levels of standard deviation; the dimmest real night photo has 4
_SMALLEST_SIDE = 16  # pixels


def load_all(sources: Sequence[PhotoSource], role: str = "photo") -> list[Photo]:
    if not 0 < len(sources) <= MAX_VIEWS:
        raise OptionError(f"give 1 to {MAX_VIEWS} {role}s, not {len(sources)}")
    return list(
        threads.each(lambda item: load(item[1], f"{role} {item[0]}"), enumerate(sources, 1))
    )


def usable_views(photos: Sequence[Photo]) -> list[Photo]:
    """In the order given, less blank photos and all but the largest of each set of copies."""
    kept: dict[Photo, Features] = {}
    for photo in sorted(photos, key=lambda p: (-p.size[0] * p.size[1], p.digest)):
        thumbnail = Thumbnail().extract(photo)
        usable = min(photo.size) >= _SMALLEST_SIDE and thumbnail.descriptors.std() >= _BLANK
        if usable and not any(is_copy(thumbnail, other) for other in kept.values()):
            kept[photo] = thumbnail
    return [photo for photo in dict.fromkeys(photos) if photo in kept]
