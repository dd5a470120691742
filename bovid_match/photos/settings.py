"""The tuned numbers that turn a photo into a view. The index's and the calibration's keys cover them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class FramingSettings:
    # Reading the locator's maps.
    faintest_head: float = 0.15  # confidence; weaker peaks are seldom heads
    same_head: float = 0.45  # share of the smaller box that lies in a surer one
    mask_ramp: tuple[float, float] = (0.2, 0.3)  # where the mask starts to open, and how slowly

    # Telling a close-up from a scene.
    close_up: float = 0.5  # probability
    perhaps_close_up: float = 0.1  # probability; enough for a coat or a muzzle, which has no head
    fills: float = 0.72  # share of a close-up in the face's box; with less, there is a place to cut
    a_detail: float = 0.3  # with less than this, the box is of a nostril or a patch
    no_animal: float = 0.5  # probability, from which a photo without a head is said to have none

    # Confirming heads with a second, closer look.
    second_look: float = 1.7  # times the head's box
    same_face: float = 0.3  # intersection over union of the two looks' boxes
    same_as_marked: float = 0.4  # likewise, with a box that the user gave
    sure_head: float = 0.7  # confidence; real heads reach it
    likely_head: float = 0.55  # confidence; graffiti can reach it
    surely_animal: float = 0.05  # probability of no animal, below which a likely head will do
    tiled_from: int = 300  # pixels; a smaller photo is seen at nearly full detail in one look
    tile: float = 0.6  # of the side, so that a small head lies whole in one of the four

    # Choosing a head and cutting it out.
    dominant: float = 1.8  # times the prominence of the next head
    sure_turn: float = 0.9  # probability; nearly all upright faces reach it, and few muzzles
    margin: float = 1.04  # times the face's box, which is how the cropped training sets are framed
    detail: int = 240  # pixels along the face; with fewer, a reduced photo is decoded again

    # Reading the segmenter.
    surely_an_object: float = 0.8  # probability that some cell of an object must reach
    an_object: float = 0.3  # probability of the cells that are joined to such a one
    background: float = 0.9  # probability from which a cell is not the animal
    unsure_face: float = 0.03  # share of faces, against most muzzles and coats, with no sure turn
    same_kind: float = 0.6  # probability from which one view can speak against another

    # Flaws.
    covered: float = 0.6  # share of the middle of a view under objects
    smallest_head: int = 48  # pixels along its longer side
    thinnest_head: int = 16  # pixels along its shorter side
    blank: float = 1.5  # grey levels of standard deviation; the dimmest real night photo has 4
    blurred: float = 0.33  # sharpness; 999 training photos in 1,000 have more

    # Coats, by `markings.boldness`.
    bold: float = 6.5  # 90% of the Holstein training photos are above it, 97% of plain cattle below
    surely_plain: float = 4.5  # half of the plain cattle are below it, and nine sheep in ten


FRAMING = FramingSettings()
