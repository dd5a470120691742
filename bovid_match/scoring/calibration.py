"""From fused terms to comparable scores and thresholds, and the file that holds the numbers."""

import json
import math
import os
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from bovid_match.errors import GalleryError
from bovid_match.scoring import fusion
from bovid_match.scoring.comparison import Evidence

FORMAT_VERSION = 1
FILE_NAME = "calibration.json"
CONTEXTS = ("herd/views", "herd/view", "alone/views", "alone/view")
TAIL_SHARE = 0.1  # of strangers; their scores above this quantile fall off about exponentially
_SOFT_LIMIT = 12.0  # log ratios past it grow slowly, as no calibration set can vouch for them


@dataclass(frozen=True)
class Tail:
    """TAIL_SHARE of strangers pass log odds `start`, and each further `spread` leaves 1/e of them."""

    start: float
    spread: float

    def threshold(self, rate: float) -> float:
        return self.start + self.spread * math.log(TAIL_SHARE / rate)


@dataclass(frozen=True)
class Scale:
    """One context's numbers. `identify` and `verify` hold a tail for each herd that was measured.

    An animal whose log ratio is below `unknown` is ruled out.
    """

    weights: dict[str, float]
    bias: float
    unknown: float = 0.0
    identify: tuple[Tail, ...] = ()
    verify: tuple[Tail, ...] = ()

    def log_ratios(self, evidence: Evidence) -> np.ndarray:
        """For each animal, how much likelier its evidence is from itself than from a stranger."""
        terms = fusion.terms(evidence)
        raw = self.bias + np.sum(
            [weight * terms[name] for name, weight in sorted(self.weights.items())], axis=0
        )
        return np.asarray(_SOFT_LIMIT * np.arcsinh(raw / _SOFT_LIMIT))

    def threshold(self, rate: float, claim: bool) -> float:
        """Log odds that keep every measured herd within `rate`, and never name a likely stranger."""
        return max(
            [0.0, *(tail.threshold(rate) for tail in (self.verify if claim else self.identify))]
        )


@dataclass(frozen=True)
class Calibration:
    """`strangers` counts the independent real queries behind the tails."""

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
    return np.asarray(
        np.log1p(rivals / max(len(odds) - 1, 1)) if claim else np.log(len(odds) + rivals)
    )


def probability(log_odds: float) -> float:
    return 1 / (1 + math.exp(-log_odds))


def read(path: Path) -> dict[str, Calibration]:
    """The calibrations in a file, by method key; none if there is no file."""
    try:
        stored = json.loads(path.read_bytes())
        if stored["format"] != FORMAT_VERSION:
            raise GalleryError(f"{path} has format {stored['format']}: upgrade bovid-match")
        return {
            key: Calibration(
                {name: _scale(**entry["scales"][name]) for name in CONTEXTS},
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


def _scale(
    weights: dict[str, float],
    bias: float,
    unknown: float,
    identify: list[dict[str, float]],
    verify: list[dict[str, float]],
) -> Scale:
    tails = (
        tuple(Tail(float(t["start"]), float(t["spread"])) for t in ts) for ts in (identify, verify)
    )
    return Scale(
        {name: float(w) for name, w in weights.items()}, float(bias), float(unknown), *tails
    )


def write(path: Path, calibrations: dict[str, Calibration]) -> None:
    """Replace the file in one step, so that a kill leaves the old one or the new."""
    methods = {key: asdict(calibration) for key, calibration in sorted(calibrations.items())}
    partial = path.with_name(f"{path.name}.{os.getpid()}")
    try:
        path.parent.mkdir(exist_ok=True)
        with partial.open("w") as file:
            print(
                json.dumps({"format": FORMAT_VERSION, "methods": methods}, indent=1),
                file=file,
                flush=True,
            )
            os.fsync(file.fileno())
        partial.replace(path)
    except OSError as error:
        raise GalleryError(f"cannot write {path}: {error.strerror}") from error
