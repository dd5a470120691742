"""The settings shared by the Python calls and the command line. Importing this is cheap."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from bovid_match.errors import OptionError

METHODS = ("hybrid", "gms", "dense", "embedding", "orb", "sift", "surf")
PRESETS = ("paper",)
SPLITS = {
    "day": "by day, with each animal's first day enrolled",
    "random": "at random, so queries may be from the day of the enrolment",
    "name": "in halves by name, so queries may be from the day of the enrolment",
    "given": "as given",
}
MAX_KEYPOINTS = 100_000
MAX_VIEWS = 32
Box = Sequence[float]  # left, top, right, bottom


@dataclass(frozen=True)
class Options:
    """Each field is a keyword of `identify` and `verify`, and an option of the command."""

    method: str | None = None  # hybrid, or gms under the paper preset
    preset: str | None = None
    top: int = 5
    false_match_rate: float = 0.01
    exhaustive: bool = False
    rotation: bool = False
    scale: bool = False
    model: str | os.PathLike[str] | None = None
    model_size: int | None = None
    model_mean: Sequence[float] | None = None
    model_std: Sequence[float] | None = None
    model_bgr: bool = False
    crop: bool = True
    box: Box | str | Sequence[Box | str | None] | None = None
    detector: str | os.PathLike[str] | None = None
    keypoints: int | None = None
    gms: bool = True
    ransac: bool = True

    def __post_init__(self) -> None:
        for name, allowed in (("method", METHODS), ("preset", PRESETS)):
            if getattr(self, name) not in (None, *allowed):
                raise OptionError(
                    f"{name} must be one of {', '.join(allowed)}, not {getattr(self, name)!r}"
                )
        if self.top < 1:
            raise OptionError(f"top must be at least 1, not {self.top}")
        if not 0 < self.false_match_rate <= 0.2:
            raise OptionError(
                f"the false match rate must be above 0 and at most 0.2, not {self.false_match_rate}"
            )
        method = self.method_name
        if self.preset and (method != "gms" or self.rotation or self.scale):
            raise OptionError("the paper preset is the method gms, without rotation or scale")
        if (self.rotation or self.scale) and method not in ("gms", "hybrid"):
            raise OptionError("rotation and scale apply only to the methods gms and hybrid")
        if self.is_ablated and method != "gms":
            raise OptionError(
                "keypoints, gms and ransac apply only to the method gms and the paper preset"
            )
        if self.keypoints is not None and not 1 <= self.keypoints <= MAX_KEYPOINTS:
            raise OptionError(
                f"keypoints must be from 1 to {MAX_KEYPOINTS:,}, not {self.keypoints}"
            )
        if self.model is not None and method not in ("embedding", "hybrid"):
            raise OptionError("a model applies only to the methods embedding and hybrid")
        if self.model is None and (
            self.model_size or self.model_mean or self.model_std or self.model_bgr
        ):
            raise OptionError("a model's size, mean, std and channel order need a model")
        if self.detector and (self.preset or not self.crop):
            raise OptionError("a detector has no use when photos are not cropped")
        object.__setattr__(self, "box", self.boxes or None)
        for name in ("model", "detector"):  # a worker on another machine starts somewhere else
            if path := getattr(self, name):
                object.__setattr__(self, name, os.path.abspath(path))

    @property
    def method_name(self) -> str:
        return self.method or ("gms" if self.preset else "hybrid")

    @property
    def is_ablated(self) -> bool:
        return self.keypoints is not None or not (self.gms and self.ransac)

    @property
    def boxes(self) -> list[Box | None]:
        """One for each photo, or none at all."""
        given: list[Any] = (
            [self.box] if isinstance(self.box, str) else [] if self.box is None else list(self.box)
        )
        if any(item is not None and not hasattr(item, "__len__") for item in given):
            given = [given]
        return list(map(_box, given))


def values_by_name(given: Iterable[str]) -> dict[str, list[str]]:
    """From texts like NAME=VALUE."""
    found: dict[str, list[str]] = {}
    for name, equals, value in (text.partition("=") for text in given):
        if not (equals and name.strip()):
            raise OptionError(f"{name + equals + value!r} is not like NAME=VALUE")
        found.setdefault(name.strip(), []).append(value.strip())
    return found


def _box(given: Any) -> Box | None:
    if given is None or (isinstance(given, str) and given == "auto"):
        return None
    with suppress(ValueError, TypeError):
        left, top, right, bottom = box = list(
            map(float, given.replace(",", " ").split() if isinstance(given, str) else given)
        )
        if 0 < right - left < math.inf and 0 < bottom - top < math.inf:
            return box
    raise OptionError(f"a box is left,top,right,bottom in pixels, not {given}")
