"""Read the bundled segmenter: which part of an animal a view shows, and what in it is no animal."""

from dataclasses import dataclass

import numpy as np

from bovid_match.photos.decode import resize
from bovid_match.photos.settings import FRAMING
from bovid_match.runtime import Network

SIDE = 160  # pixels
CELLS = SIDE // 4
KINDS = ("face", "muzzle", "coat")


@dataclass(frozen=True, eq=False)
class Segments:
    """Probabilities: of each of KINDS, of cattle, and for each cell of an object and of background."""

    kinds: np.ndarray
    cattle: float
    objects: np.ndarray
    background: np.ndarray


def segment(network: Network, pixels: np.ndarray, is_upright: bool = True) -> Segments:
    """The locator can nearly always tell that a face `is_upright`, so a doubt speaks against one."""
    image = resize(pixels, (SIDE, SIDE)).transpose(2, 0, 1)
    [whole], [maps] = network.run(image[None].astype(np.float32))
    logits = whole[:-1] + np.log([1 if is_upright else FRAMING.unsure_face, 1, 1])
    kinds = np.exp(logits - np.logaddexp.reduce(logits))
    cattle, (objects, background) = (np.exp(-np.logaddexp(0, -own)) for own in (whole[-1], maps))
    return Segments(kinds, float(cattle), objects, background)
