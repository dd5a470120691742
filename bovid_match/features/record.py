"""What the index remembers of a photo, beside its features."""

import json
from dataclasses import asdict, dataclass
from typing import Self

from bovid_match.photos import boxes
from bovid_match.photos.framing import View


@dataclass(frozen=True)
class PhotoRecord:
    """The upright photo's (width, height), its head's box in those pixels, its flaws and kind."""

    size: tuple[int, int]
    box: tuple[int, int, int, int] | None
    flaws: tuple[str, ...]
    kind: str | None

    @classmethod
    def of(cls, view: View) -> Self:
        size, box = view.photo.size, view.framing.box
        return cls(size, None if box is None else boxes.in_pixels(box, size), view.flaws, view.kind)

    def pack(self) -> bytes:
        return json.dumps(asdict(self)).encode()

    @classmethod
    def unpack(cls, packed: bytes) -> Self:
        fields = json.loads(packed)
        return cls(
            tuple(fields["size"]),
            fields["box"] and tuple(fields["box"]),
            tuple(fields["flaws"]),
            fields["kind"],
        )


class Records:
    key, kind = "record", PhotoRecord


RECORDS = Records()
