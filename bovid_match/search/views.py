"""From a query's photos and clips to its views, and which of them count."""

from collections.abc import Sequence

from bovid_match import threads
from bovid_match.errors import OptionError
from bovid_match.features.base import extracted
from bovid_match.features.thumbnail import BARE_THUMBNAILS
from bovid_match.options import MAX_VIEWS, Box
from bovid_match.photos import clips, video
from bovid_match.photos.decode import Photo, PhotoSource, load
from bovid_match.photos.framing import Framer, View
from bovid_match.search.copies import is_copy


def load_all(sources: Sequence[PhotoSource], framer: Framer, role: str = "photo") -> list[Photo]:
    """A clip gives its best frames."""
    if not 0 < len(sources) <= MAX_VIEWS:
        raise OptionError(f"give 1 to {MAX_VIEWS} {role}s, not {len(sources)}")

    def read(number: int) -> list[Photo]:
        source, name = sources[number], f"{role} {number + 1}"
        return (
            video.best_frames(source, name, framer)
            if clips.is_clip(source)
            else [load(source, name)]
        )

    each = threads.each if len(sources) > 1 else map  # a lone clip then has all the cores
    return [photo for photos in each(read, range(len(sources))) for photo in photos]


def views_of(
    photos: Sequence[Photo], framer: Framer, marked: Sequence[Box | None] = ()
) -> list[View]:
    pairs = zip(photos, boxes_for(photos, marked), strict=True)
    return list(threads.each(lambda pair: framer.view(*pair), pairs))


def boxes_for(photos: Sequence[object], marked: Sequence[Box | None]) -> Sequence[Box | None]:
    if marked and len(marked) != len(photos):
        raise OptionError(f"give one box for each photo, not {len(marked)} for {len(photos)}")
    return marked or [None] * len(photos)


def usable_views(views: Sequence[View]) -> list[View]:
    """The sound views or else the flawed ones, in order, with the largest of each set of copies."""
    sound = [view for view in views if not view.flaws]
    candidates = sound or [view for view in views if "blank" not in view.flaws]
    kept: list[View] = []
    for view in sorted(candidates, key=lambda v: (-v.size[0] * v.size[1], v.digest)):
        if not any(
            is_copy(*(extracted(BARE_THUMBNAILS, v) for v in (view, other))) for other in kept
        ):
            kept.append(view)
    return [view for view in views if view in kept]
