"""Which calibration belongs to which options."""

from dataclasses import replace
from functools import cache
from pathlib import Path

from bovid_match.options import Options
from bovid_match.photos.framing import Framer
from bovid_match.runtime import digest_of, models_folder
from bovid_match.scoring import calibration_file
from bovid_match.scoring.calibration import Calibration
from bovid_match.scoring.calibration_file import Key
from bovid_match.scoring.settings import SCORING
from bovid_match.search.methods import Method
from bovid_match.search.settings import SEARCH


def key_for(options: Options, without: str = "") -> Key:
    """`without` names a branch that is given no weight, to leave room for a user's own model."""
    method, framer = Method.of(options).without(without), Framer.of(options)
    unusual = [name for name in ("rotation", "scale", "exhaustive") if getattr(options, name)]
    unusual += [] if options.crop or options.preset else ["no-crop"]
    unusual += [f"detector-{framer.detector.digest}"] if framer.detector else []
    ending = "".join(f"+{name}" for name in unusual)
    own_models = [branch.model for branch in method.branches if branch.is_users_own]
    return Key(
        "/".join([method.name, *own_models, *([f"without-{without}"] if without else [])]) + ending,
        _models(method) + ending,
        digest_of(framer.key, method, SEARCH, SCORING),
    )


def usual(options: Options) -> Options:
    """The options whose calibration serves while these have none of their own."""
    return replace(options, rotation=False, scale=False, exhaustive=False, crop=True, detector=None)


def bundled_for(method: Method) -> Calibration | None:
    """A user's own model never borrows thresholds, but the other branches keep theirs."""
    ours = method.without(*(branch.name for branch in method.branches if branch.is_users_own))
    return _bundled(models_folder()).get(_models(ours)) if ours.branches else None


def _models(method: Method) -> str:
    models = "/".join(branch.model for branch in method.branches if branch.model)
    return models if models.startswith(method.name) else f"{method.name}/{models}".rstrip("/")


@cache
def _bundled(folder: Path) -> dict[str, Calibration]:
    stored = calibration_file.read(folder / calibration_file.FILE_NAME)
    return {key.models: calibration for key, calibration in stored.items()}
