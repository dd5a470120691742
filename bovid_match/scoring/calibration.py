"""From fused terms to comparable scores and thresholds, and the file that holds the numbers."""

import json
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from bovid_match import durable
from bovid_match.errors import GalleryError
from bovid_match.photos.markings import COATS
from bovid_match.scoring import fusion
from bovid_match.scoring.comparison import Evidence

FORMAT_VERSION = 1
FILE_NAME = "calibration.json"
TAIL_SHARE = 0.1  # of strangers; their scores above this quantile fall off about exponentially
_SAFETY = 5  # thresholds aim this far under the rate, as a few herds place a tail only roughly
_LEAST_MATCH = 0.5  # log odds; no rate names an animal unless it is likelier than a stranger
_SOFT_LIMIT = 15.0  # log ratios past it grow slowly, as no calibration set can vouch for them


@dataclass(frozen=True)
class Tail:
    """TAIL_SHARE of strangers pass log odds `start`, and each further `spread` leaves 1/e of them."""

    start: float
    spread: float

    def threshold(self, rate: float) -> float:
        return self.start + self.spread * math.log(TAIL_SHARE / rate)


@dataclass(frozen=True)
class Limits:
    """For one kind of coat. `tails` has one for each herd that was measured.

    `ruled_out` is the log ratio below which an animal is not the query's. It is None unless this
    coat was measured across days: plain hair that fails to match may only have changed.
    """

    tails: tuple[Tail, ...] = ()
    ruled_out: float | None = None

    def match(self, rate: float) -> float:
        """Log odds that keep every measured herd within `rate`."""
        return max([_LEAST_MATCH, *(tail.threshold(rate / _SAFETY) for tail in self.tails)])


@dataclass(frozen=True)
class Scale:
    """The numbers for one of `fusion.CONTEXTS`. `identify` and `verify` are by coat."""

    weights: dict[str, float]
    bias: float
    identify: dict[str, Limits] = field(default_factory=lambda: dict.fromkeys(COATS, Limits()))
    verify: dict[str, Limits] = field(default_factory=lambda: dict.fromkeys(COATS, Limits()))

    def log_ratios(self, evidence: Evidence) -> np.ndarray:
        """For each animal, how much likelier its evidence is from itself than from a stranger."""
        terms = fusion.terms(evidence)
        raw = np.sum(
            [weight * terms[name] for name, weight in sorted(self.weights.items())], axis=0
        )
        return _SOFT_LIMIT * np.arcsinh(
            (raw + self.bias - fusion.photo_edge(evidence)) / _SOFT_LIMIT
        )


@dataclass(frozen=True)
class Calibration:
    """`strangers` counts the real queries behind the tails."""

    scales: dict[str, Scale]
    strangers: int


def handicaps(log_ratios: np.ndarray, claim: bool) -> np.ndarray:
    """What to take from each log ratio to give log odds against all the other explanations.

    A query is taken to be as likely a stranger as enrolled, so the bar rises with the gallery's
    size. A `claim` starts at even odds instead. Either way, a strong rival counts against.
    """
    order = np.argsort(log_ratios)
    odds = np.exp(log_ratios[order])
    rivals = np.empty(len(odds))
    rivals[order] = np.cumsum([0, *odds[:-1]]) + np.cumsum([0, *odds[:0:-1]])[::-1]
    against = np.log1p(rivals / max(len(odds) - 1, 1)) if claim else np.log(len(odds) + rivals)
    return against + fusion.likeness(log_ratios)


def probability(log_odds: float) -> float:
    return float(np.exp(-np.logaddexp(0, -log_odds)))


def read(path: Path) -> dict[str, Calibration]:
    """The calibrations in a file, by method key; none if there is no file."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            raise GalleryError(f"{path} has format {stored['format']}: upgrade bovid-match")
        return {
            key: Calibration(
                {name: _scale(entry["scales"][name]) for name in fusion.CONTEXTS},
                int(entry["strangers"]),
            )
            for key, entry in stored["methods"].items()
        }
    except (FileNotFoundError, NotADirectoryError):
        return {}
    except (OSError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise GalleryError(
            f"cannot read {path} ({error}): delete it and calibrate again"
        ) from error


def _scale(stored: dict[str, Any]) -> Scale:
    def numbers(values: dict[str, Any]) -> dict[str, float]:
        return {name: float(value) for name, value in values.items()}

    def limits(own: dict[str, Any]) -> Limits:
        tails = tuple(Tail(**numbers(tail)) for tail in own["tails"])
        return Limits(tails, None if own["ruled_out"] is None else float(own["ruled_out"]))

    by_coat = (
        {coat: limits(stored[job][coat]) for coat in COATS} for job in ("identify", "verify")
    )
    return Scale(numbers(stored["weights"]), float(stored["bias"]), *by_coat)


def write(path: Path, calibrations: dict[str, Calibration]) -> None:
    methods = {key: asdict(calibration) for key, calibration in sorted(calibrations.items())}
    text = json.dumps({"format": FORMAT_VERSION, "methods": methods}, indent=1)
    try:
        path.parent.mkdir(exist_ok=True)
        durable.replace(path, f"{text}\n".encode())
    except OSError as error:
        raise GalleryError(f"cannot write {path}: {error.strerror}") from error
