"""The settings of `bovid-match train`. Importing this does not import torch."""

import os
from dataclasses import dataclass, replace
from typing import Any

from bovid_match.errors import OptionError

NETWORK_NAMES = ("sheepfacenet", "mobilefacenet")
LOSS_NAMES = ("li-arcface", "arcface", "cosface", "sphereface")
_EPOCHS, _FEWEST_STEPS = 8, 128


@dataclass(frozen=True)
class Recipe:
    """A `network` starts from nothing. Without one, `model` or the bundled one is fine-tuned."""

    network: str | None = None
    model: str | os.PathLike[str] | None = None
    side: int = 112  # pixels, for a new network
    loss: str = "li-arcface"
    epochs: int | None = None
    batch_size: int = 32
    learning_rate: float = 1e-3
    sgd: bool = False  # the paper's optimiser at a constant rate, in place of Muon with decay
    flip: bool = False  # mirror photos and keep their label, as the paper does
    crop: bool = True  # learn from the heads that the locator finds
    validation: float = 0.2  # share of the animals kept out of training
    seed: int = 0

    def steps(self, batches: int) -> int:
        """For so many batches in an epoch. A small herd gets more than the usual epochs."""
        return self.epochs * batches if self.epochs else max(_EPOCHS * batches, _FEWEST_STEPS)

    def __post_init__(self) -> None:
        if self.network not in (None, *NETWORK_NAMES) or self.loss not in LOSS_NAMES:
            raise OptionError(f"the networks are {NETWORK_NAMES} and the losses {LOSS_NAMES}")
        if self.network and self.model:
            raise OptionError(
                "give either a network to start from nothing, or a model to fine-tune"
            )
        too_short = self.epochs is not None and self.epochs < 1
        if too_short or self.batch_size < 2 or not self.learning_rate > 0 or self.seed < 0:
            raise OptionError(
                "epochs and learning rate must be above 0, batch size above 1 and seed at least 0"
            )
        if not 0 < self.validation < 1 or self.side % 16 or not 32 <= self.side <= 448:
            raise OptionError(
                "validation must be between 0 and 1, and side a multiple of 16 from 32 to 448"
            )


PAPER = Recipe(
    "sheepfacenet", epochs=40, batch_size=16, learning_rate=0.01, sgd=True
)  # its Table 4
_FROM_NOTHING = Recipe(epochs=40, learning_rate=4e-3)


def recipe_for(preset: str | None = None, **changes: Any) -> Recipe:
    """Changes that are None leave the preset's value."""
    if preset not in (None, "paper"):
        raise OptionError(f"the only preset is paper, not {preset!r}")
    base = PAPER if preset else _FROM_NOTHING if changes.get("network") else Recipe()
    return replace(base, **{name: value for name, value in changes.items() if value is not None})
