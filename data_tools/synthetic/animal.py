"""What stays the same between photos of one synthetic animal: its skull and its coat."""

from dataclasses import dataclass

import numpy as np

from data_tools.synthetic.noise import blend, field, step

# Half-width and half-depth of the skull from poll to lip, in head lengths.
_STATIONS = np.array([0, 0.03, 0.12, 0.33, 0.5, 0.72, 0.86, 0.96, 1], np.float32)
_WIDTHS = np.array([0.01, 0.13, 0.21, 0.255, 0.21, 0.145, 0.16, 0.125, 0.01], np.float32)
_DEPTHS = np.array([0.01, 0.11, 0.2, 0.27, 0.27, 0.18, 0.15, 0.11, 0.01], np.float32)
_RINGS = 40

# Half-width of each kind of white marking from poll to lip, as a fraction of the way round.
_MARKINGS = np.array(
    [
        [-0.1, -0.02, 0.13, 0.06, -0.03, -0.1, -0.1, -0.1, -0.1, -0.1],  # star
        [-0.1, 0.17, 0.18, 0.11, 0.04, -0.04, -0.1, -0.1, -0.1, -0.08],  # triangle
        [-0.05, 0.16, 0.16, 0.09, 0.02, -0.04, -0.06, 0.0, 0.14, 0.2],  # star and snip
        [0.1, 0.23, 0.2, 0.14, 0.08, 0.04, 0.03, 0.06, 0.18, 0.25],  # stripe
        [0.25, 0.27, 0.22, 0.17, 0.13, 0.12, 0.14, 0.2, 0.33, 0.5],  # blaze
        [0.4, 0.33, 0.26, 0.2, 0.2, 0.25, 0.33, 0.5, 0.7, 0.8],  # bald
    ],
    np.float32,
)
_DARK_COATS = np.array([[0.07, 0.07, 0.08], [0.09, 0.08, 0.08], [0.36, 0.18, 0.09]], np.float32)
_PLAIN_COATS = np.array([[0.13, 0.12, 0.13], [0.4, 0.22, 0.12], [0.74, 0.68, 0.6]], np.float32)
_WHITE = np.array([0.88, 0.87, 0.82], np.float32)
_PINK = np.array([0.75, 0.52, 0.48], np.float32)


@dataclass(frozen=True)
class Animal:
    """One synthetic animal.

    The coat's columns run round the head, with the face's midline in the middle; its rows run
    from poll to lip, as do `widths` and `depths`.
    """

    coat: np.ndarray
    widths: np.ndarray
    depths: np.ndarray
    colour: np.ndarray


def breed(
    seed: int,
    *,
    family: int | None = None,
    marked: bool = True,
    detail: int = 384,
    pied: bool = False,
) -> Animal:
    """The animal with this seed. Animals of one `family` are look-alikes.

    An unmarked animal differs from others only in skull, mottling and hair. `detail` is the side
    of the coat in pixels; ask for about the height of the photos. A `pied` animal has patches on its
    cheeks and jaw, which differ from side to side.
    """
    own = np.random.default_rng([0, seed])
    kin = np.random.default_rng([1, seed] if family is None else [2, family])
    shape = (detail, detail)
    along = np.linspace(0, 1, detail, dtype=np.float32)[:, None]
    around = np.linspace(-1, 1, detail, dtype=np.float32)[None, :]

    colour = (_DARK_COATS if marked else _PLAIN_COATS)[kin.integers(3)]
    coat = np.broadcast_to(colour, (*shape, 3))
    if marked:
        white = _marking(own, kin, around, shape)
        coat = blend(coat, _WHITE, _patches(own, kin, white, around, along) if pied else white)
    mottle = field(own, shape, 14, 20) + field(own, shape, 30, 48) + field(own, shape, 50, 96)
    hair = field(own, shape, detail // 7, detail // 2)
    coat = coat * (1 + (0.025 if marked else 0.07) * mottle + 0.06 * hair)[..., None]
    coat = _add_muzzle_and_eyes(coat + 0.012 * hair[..., None], own, kin, around, along)

    rings = np.linspace(0, 1, _RINGS)
    widths, depths = (
        np.interp(rings, _STATIONS, profile * own.normal(1, 0.04, len(profile)))
        for profile in (_WIDTHS, _DEPTHS)
    )
    return Animal(np.clip(coat, 0, 1), widths, depths, colour)


def _marking(
    own: np.random.Generator, kin: np.random.Generator, around: np.ndarray, shape: tuple[int, int]
) -> np.ndarray:
    """The opacity of the white hair: the family sets the outline and the animal its details."""
    knots = _MARKINGS[kin.integers(len(_MARKINGS))] * kin.uniform(0.5, 1.15)
    knots = knots + kin.normal(0, 0.018, len(knots))
    rows = np.linspace(0, len(knots) - 1, shape[0]) + kin.normal(0, 0.25)
    half_width = np.interp(rows, np.arange(len(knots)), knots).astype(np.float32)[:, None]
    midline = kin.uniform(0, 0.03) * field(kin, (shape[0], 1), 5, 1)
    inside = half_width - np.abs(around - midline)

    along = np.linspace(0, 1, shape[0], dtype=np.float32)[:, None]
    if kin.random() < 0.6:  # the dark forelock notches the top, as in a heart
        notch = kin.uniform(0.06, 0.22) - kin.uniform(0.1, 0.8) * np.abs(around - midline)
        inside = np.minimum(inside, 1.5 * (along - notch))
    ragged = kin.uniform(0.3, 1.3)
    inside = inside + kin.uniform(0.005, 0.03) * field(kin, shape, 7, 12)
    inside += 0.012 * ragged * field(own, shape, 12, 18)
    inside += 0.007 * ragged * field(own, shape, 26, 36)
    inside += 0.004 * ragged * field(own, shape, 56, 90)
    if kin.random() < 0.2:  # islands of the other colour
        islands = 0.05 * (field(own, shape, 18, 28) - kin.uniform(1.2, 2.2))
        inside = np.minimum(inside, -islands)
        if kin.random() < 0.3:
            inside = np.maximum(inside, 0.05 * (field(own, shape, 14, 20) - 1.9))
    return step(inside, kin.uniform(0.008, 0.025))


def _patches(
    own: np.random.Generator,
    kin: np.random.Generator,
    white: np.ndarray,
    around: np.ndarray,
    along: np.ndarray,
) -> np.ndarray:
    """White that rises from the jaw, or a white head with a dark patch round each eye."""
    shape = (len(along), len(along))
    ragged = 0.5 * field(kin, shape, 7, 12) + 0.25 * field(own, shape, 16, 26)
    ragged += 0.1 * field(own, shape, 40, 60)
    if kin.random() < 0.5:
        jaw = np.abs(around) + kin.uniform(0.2, 0.8) * along - kin.uniform(0.85, 1.2)
        return np.maximum(white, step(jaw + 0.12 * ragged, 0.02))
    size, dark = kin.uniform(0.08, 0.3), np.zeros(shape, np.float32)
    for side in (-1, 1):
        x, y, radius = kin.normal([0.42 * side, 0.4, size], [0.04, 0.05, 0.3 * size])
        reach = np.hypot(around - x, (along - y) / kin.uniform(0.8, 1.4))
        dark = np.maximum(dark, step(radius - reach + 0.07 * ragged, 0.015))
    return 1 - dark


def _add_muzzle_and_eyes(
    coat: np.ndarray,
    own: np.random.Generator,
    kin: np.random.Generator,
    around: np.ndarray,
    along: np.ndarray,
) -> np.ndarray:
    def spot(x: float, y: float, width: float, height: float) -> np.ndarray:
        """A mirrored pair of ellipses."""
        return step(1 - np.hypot((np.abs(around) - x) / width, (along - y) / height), 0.25)

    shape = (len(along), len(along))
    skin = _PINK if kin.random() < 0.3 else np.full(3, kin.uniform(0.08, 0.3), np.float32)
    beads = 1 + 0.15 * field(own, shape, shape[0] // 3, shape[1] // 4)
    coat = blend(coat, skin * beads[..., None], spot(0, 0.96, 0.36, 0.075))
    coat = blend(coat, 0.03, spot(0.2, 0.935, 0.06, 0.022))
    eye = own.normal(0.38, 0.008)
    coat = blend(coat, 0.02, spot(0.37, eye, 0.05, 0.035))
    return blend(coat, 0.6, spot(0.37, eye, 0.009, 0.007))
