"""Tell which cow, sheep or goat is in a photo, or that it is none of the enrolled ones."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from bovid_match.errors import (
    BatchError,
    BovidError,
    ClashError,
    ClusterError,
    ConflictError,
    GalleryError,
    MissingExtraError,
    ModelError,
    NotFoundError,
    OptionError,
    PhotoError,
    TakenError,
    TrainingError,
)

if TYPE_CHECKING:
    from bovid_match.evaluation.evaluate import evaluate
    from bovid_match.evaluation.matrices import embed, similarity
    from bovid_match.gallery.gallery import Gallery, verify
    from bovid_match.gallery.grouping import group
    from bovid_match.gallery.herd import Animal
    from bovid_match.gallery.journal import Change
    from bovid_match.gallery.vetting import Finding
    from bovid_match.matcher.result import Result
    from bovid_match.matching.gms import gms
    from bovid_match.matching.hamming import nearest
    from bovid_match.options import Options
    from bovid_match.results.answers import Candidate, Failure
    from bovid_match.results.duplicate import Duplicate
    from bovid_match.results.sighting import Group, Sighting
    from bovid_match.search.pairs import PairMatch, match_pair
    from bovid_match.training.train import train as train  # not in __all__: it needs the extra

# onnxruntime reads this as it loads. Without it, it keeps a device ID and reports to Microsoft.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

__all__ = [
    "Animal",
    "BatchError",
    "BovidError",
    "Candidate",
    "Change",
    "ClashError",
    "ClusterError",
    "ConflictError",
    "Duplicate",
    "Failure",
    "Finding",
    "Gallery",
    "GalleryError",
    "Group",
    "MissingExtraError",
    "ModelError",
    "NotFoundError",
    "OptionError",
    "Options",
    "PairMatch",
    "PhotoError",
    "Result",
    "Sighting",
    "TakenError",
    "TrainingError",
    "embed",
    "evaluate",
    "gms",
    "group",
    "match_pair",
    "nearest",
    "similarity",
    "verify",
]

# These load on first use, so that `bovid-match --help` does not wait for numba and OpenCV.
_MODULES = {
    "Animal": "gallery.herd",
    "Candidate": "results.answers",
    "Change": "gallery.journal",
    "Duplicate": "results.duplicate",
    "Failure": "results.answers",
    "Finding": "gallery.vetting",
    "Gallery": "gallery.gallery",
    "Options": "options",
    "PairMatch": "search.pairs",
    "Result": "matcher.result",
    "embed": "evaluation.matrices",
    "similarity": "evaluation.matrices",
    "evaluate": "evaluation.evaluate",
    "gms": "matching.gms",
    "group": "gallery.grouping",
    "Group": "results.sighting",
    "Sighting": "results.sighting",
    "match_pair": "search.pairs",
    "nearest": "matching.hamming",
    "train": "training.train",
    "verify": "gallery.gallery",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    try:
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
    except ModuleNotFoundError as error:
        if error.name in ("torch", "onnx"):
            raise MissingExtraError("training", "torch onnx", "train") from error
        raise


def __dir__() -> list[str]:
    return __all__
