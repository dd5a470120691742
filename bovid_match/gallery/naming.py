"""Names for new files and folders that every disk holds, and that replace nothing."""

import os
import re
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from bovid_match.gallery import ids
from bovid_match.photos.decode import SUFFIXES, with_box, without_box

_STEM_BYTES = 180  # of a photo's own name; disks allow 255, and a box and a number may be added
_END_BYTES = 30  # kept from the end of a longer one, where cameras count


def file_name(name: str, box: Sequence[int] | None, suffix: str) -> str:
    """The last part of `name`, with its own suffix if that is a photo's."""
    last = re.split(r"[/\\]", name)[-1]
    stem, own = os.path.splitext(last)
    stem, suffix = (stem, own) if own.lower() in SUFFIXES else (last, suffix)
    text = re.sub(r"[^\w .@()-]", "_", without_box(stem)).encode()
    if len(text) > _STEM_BYTES:
        text = text[: _STEM_BYTES - _END_BYTES] + b"_" + text[-_END_BYTES:]
    stem = ids.safe_name(text.decode(errors="ignore").strip(". ") or "photo")
    return with_box(stem, box) + suffix


class Names:
    """Hands out paths that nothing in the gallery has, in any case."""

    def __init__(self, root: Path) -> None:
        self._root = root
        self._taken: dict[str, set[str]] = defaultdict(set)

    def free(self, wanted: str) -> str:
        parent, _, name = wanted.rpartition("/")
        (stem, suffix), taken, number = os.path.splitext(name), self._in(parent), 1
        while ids.folded(name) in taken:
            number += 1
            name = f"{stem} ({number}){suffix}"
        taken.add(ids.folded(name))
        return f"{parent}/{name}"

    def for_animal(self, animal: str, suffix: str = "") -> str:
        """The name of a folder, or with a `suffix` of a loose photo, that stands for this ID."""
        taken, end = self._in(""), ids.folded(suffix)
        stems = {name.removesuffix(end) for name in taken if name.endswith(end)}
        name = ids.safe_name(animal, stems) + suffix
        taken.add(ids.folded(name))
        return name

    def _in(self, parent: str) -> set[str]:
        if parent not in self._taken and (self._root / parent).is_dir():
            self._taken[parent] = set(map(ids.folded, os.listdir(self._root / parent)))
        return self._taken[parent]
