"""The tuned numbers of the search, but for each branch's own. The calibration's key covers them."""

from dataclasses import dataclass, replace

ALL = 2**31


@dataclass(frozen=True)
class Effort:
    """How much each stage passes on. The defaults lose under a point of rank-1 to EXHAUSTIVE."""

    tilts: tuple[float, ...] = (0, -28, 28)  # degrees; descriptors hold to about 15 either way
    retrieval_tilts: tuple[float, ...] = tilts
    photos: int = 96  # from retrieval to the coarse match
    photos_of_one: int = 8  # among those, so that no animal crowds the others out
    further: int = 300  # animals beyond those, of which one photo is tried if none convinces
    from_further: int = 3  # animals that then pass
    by_leading: int = 5  # animals from the coarse to the close match, by the leading branch
    by_others: int = 2  # the same, by each other branch
    close_photos: int = 2  # of each animal, for each view
    finalists: int = 2  # animals that get the final match, by each branch that picks them


UNTILTED = Effort(tilts=(0,), retrieval_tilts=(0,))
# A first pass, which is all that an obvious match needs.
GLANCE = replace(UNTILTED, photos=24, further=0, by_leading=2, by_others=1, close_photos=1)
EXHAUSTIVE = Effort(photos=ALL, photos_of_one=ALL, by_leading=ALL, close_photos=ALL, finalists=ALL)
EVERY_ANIMAL = Effort(photos=ALL, by_leading=ALL, finalists=ALL)
# For searching a gallery with its own photos, where each pair is met from both sides.
BRIEF = replace(GLANCE, tilts=Effort.tilts, photos=64, close_photos=2, finalists=1)
SCREEN = replace(GLANCE, photos=32, photos_of_one=2, by_leading=1, finalists=1)


@dataclass(frozen=True)
class SearchSettings:
    clearly_turned: float = 1.1  # times the coarse fit of the locator's own turn
    chance_fit: float = 0.2  # a coarse fit that a wrong turn seldom reaches

    # Counting the animals that could be mistaken for a query.
    alike_from: float = 0.23  # cosine; the median from two views to another Holstein's photo
    alike_share: float = 0.5  # of a calibration herd's other animals reach it
    fewest_alike: int = 64  # animals; a smaller herd is counted whole

    # Hiding what a view shares with several animals' photos.
    hidings: int = 2  # with the boldest part of a watermark hidden, the rest comes to light
    suspicious: float = 0.015  # inliers for each keypoint; unrelated faces seldom reach it
    fewest_keypoints: int = 1000  # counted for a view with fewer, as chance gives it as many
    sharers: int = 4  # animals whose photos are searched for shared parts
    same_thing: int = 48  # bits; one object seen twice comes this close, two animals' eyes seldom
    shared_inliers: int = 2  # in a cell, for one animal to share it
    shared_cells: int = 3  # fewer are chance
    shared_reach: int = 5  # cells across, hidden around each shared one
    face_radius: float = 0.36  # of the side: the middle of a view
    face_hidden: float = 0.4  # share of that middle, past which the shared part is the face itself


SEARCH = SearchSettings()
