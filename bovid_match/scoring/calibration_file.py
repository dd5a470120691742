"""The file of calibrations: the bundled one, or a gallery's own."""

import json
import re
from collections.abc import Mapping
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from bovid_match import durable
from bovid_match.errors import GalleryError
from bovid_match.photos.markings import COATS
from bovid_match.scoring.calibration import Calibration, CoatThresholds, Scale, Tail
from bovid_match.scoring.fusion import CONTEXTS

FORMAT_VERSION = 1
FILE_NAME = "calibration.json"
_FIRST_EMBEDDING = "2728db6f377f6c11"  # the digest of the one that 0.1.0 bundled


@dataclass(frozen=True, order=True)
class Key:
    """What a calibration was fitted for.

    `purpose` is what the user chose: the method, their own model and unusual options. It outlasts
    upgrades. `models` adds the bundled networks, and `settings` is a digest of all tuned numbers.
    """

    purpose: str
    models: str
    settings: str


def read(path: Path) -> dict[Key, Calibration]:
    """None if there is no file."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            raise GalleryError(f"{path} has format {stored['format']}: upgrade bovid-match")
        return {
            _key(models, entry): Calibration(
                {name: _scale(entry["scales"][name]) for name in CONTEXTS}, int(entry["strangers"])
            )
            for models, entry in stored["methods"].items()
        }
    except FileNotFoundError, NotADirectoryError:
        return {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise GalleryError(
            f"cannot read {path} ({error}): delete it and calibrate again"
        ) from error


def update(path: Path, fitted: Mapping[Key, Calibration]) -> None:
    """Each takes the place of those with the same purpose."""
    purposes = {key.purpose for key in fitted}
    kept = {key: own for key, own in read(path).items() if key.purpose not in purposes}
    methods = {
        key.models: {"purpose": key.purpose, "settings": key.settings, **asdict(own)}
        for key, own in [*kept.items(), *fitted.items()]
    }
    text = json.dumps({"format": FORMAT_VERSION, "methods": methods}, indent=1, sort_keys=True)
    try:
        path.parent.mkdir(exist_ok=True)
        durable.replace(path, f"{text}\n".encode())
    except OSError as error:
        raise GalleryError(f"cannot write {path}: {error.strerror}") from error


def _key(models: str, entry: dict[str, Any]) -> Key:
    """0.1.0 wrote only the models, from which the purpose can be told."""
    method, plus, options = models.partition("+")
    own_model = re.search(f"embedding/(?!{_FIRST_EMBEDDING}$).*", method)
    purpose = "/".join([method.partition("/")[0], *([own_model[0]] if own_model else [])])
    return Key(
        str(entry.get("purpose", purpose + plus + options)), models, str(entry.get("settings", ""))
    )


def _scale(stored: dict[str, Any]) -> Scale:
    def numbers(values: dict[str, Any]) -> dict[str, float]:
        return {name: float(value) for name, value in values.items()}

    def thresholds(own: dict[str, Any]) -> CoatThresholds:
        tails = tuple(Tail(**numbers(tail)) for tail in own["tails"])
        return CoatThresholds(tails, None if own["ruled_out"] is None else float(own["ruled_out"]))

    by_coat = (
        {coat: thresholds(stored[job][coat]) for coat in COATS} for job in ("identify", "verify")
    )
    return Scale(numbers(stored["weights"]), float(stored["bias"]), *by_coat)
