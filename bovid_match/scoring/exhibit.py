"""What a result remembers of its photos, so that it can be drawn later. It holds no pixels."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from bovid_match.options import Options
from bovid_match.photos.decode import Photo, PhotoSource
from bovid_match.photos.framing import Framing, View


@dataclass(frozen=True, eq=False)
class Exhibit:
    """Each view has its photo, framing and hidden part. `enrolled` finds a gallery photo by name."""

    options: Options
    views: Sequence[tuple[PhotoSource, Framing, np.ndarray | None]]
    enrolled: Mapping[str, PhotoSource]

    @classmethod
    def of(
        cls,
        options: Options,
        views: Sequence[View],
        enrolled: Mapping[str, PhotoSource] | None = None,
    ) -> "Exhibit":
        def source(view: Photo) -> PhotoSource:
            return view.pixels if view.source is None else view.source

        return cls(
            options, [(source(view), view.framing, view.hidden) for view in views], enrolled or {}
        )
