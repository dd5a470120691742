"""A large gallery in one file, so that a program that asks once need not list every folder.

It holds the photos, the features that a query reads for all of them, and the stamps by which to
tell that nothing has changed. Like the rest of the index, it may be deleted at any time.
"""

import io
import json
import os
import zipfile
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from bovid_match import durable
from bovid_match.gallery import folder
from bovid_match.search.enrolled import Describer, Entry

FEWEST_PHOTOS = 1000  # a smaller gallery is listed in a few hundredths of a second
_NAME = "summary.zip"


@dataclass(frozen=True)
class Summary:
    """`stamps` are those of every folder and photo, by path. `stacks` are by extractor's key."""

    stamps: dict[str, str]
    entries: list[Entry]
    stacks: dict[str, Any]


def read(root: Path, index: Path, describer: Describer) -> Summary | None:
    """None unless it is sound, and true of the gallery as it is now."""
    try:
        with zipfile.ZipFile(index.with_name(_NAME)) as file:
            stored = json.loads(file.read("gallery.json"))
            stamps = dict(zip(stored["paths"], stored["stamps"], strict=True))
            if stored["made for"] != _purpose(index, describer) or not folder.has_stamps(
                root, stamps
            ):
                return None
            kinds = {own.key: own.kind for own in describer.extractors}
            stacks = {key: kinds[key].unpack(file.read(key)) for key in stored["stacks"]}
            return Summary(stamps, list(map(Entry, *stored["entries"], strict=True)), stacks)
    except Exception:  # a damaged archive can raise nearly anything
        return None


def write(root: Path, index: Path, describer: Describer, summary: Summary) -> None:
    path, archive = index.with_name(_NAME), io.BytesIO()
    with suppress(OSError):  # it only saves time
        stored = {
            "made for": _purpose(index, describer),
            "paths": list(summary.stamps),
            "stamps": list(summary.stamps.values()),
            "entries": list(zip(*summary.entries, strict=True)),
            "stacks": list(summary.stacks),
        }
        with zipfile.ZipFile(archive, "w") as file:
            file.writestr("gallery.json", json.dumps(stored))
            for key, stack in summary.stacks.items():
                file.writestr(key, stack.pack())
        durable.replace(path, archive.getvalue())
        if not folder.has_stamps(
            root, {"": summary.stamps[""]}
        ):  # an erasure may have come between
            path.unlink()


def _purpose(index: Path, describer: Describer) -> list[str]:
    return [folder.stamp(os.stat(index)), *describer.keys]
