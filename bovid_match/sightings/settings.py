"""The tuned numbers of `scan`. They were set on composite lanes and on six real clips."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SightingSettings:
    # Finding heads.
    looks_per_second: int = 4  # a walking animal moves less than a head between two
    longest_side: int = 1920  # pixels; larger frames are reduced
    tile_overlap: float = 0.35  # of a tile, so that a head too small for a wider look lies in one
    fine_tile: float = 0.62  # of the shorter side, for stills
    worth_a_look: float = 0.3  # confidence at first sight; real heads seldom have less
    followed: float = 0.4  # confidence on a closer look that keeps a track going
    sure: float = 0.6  # and that it must reach once; flanks and shadows seldom do
    crop: float = 1.7  # times the head's box, which is all that framing it again looks at

    # Following them.
    reach: float = 1.2  # head lengths between where a head is expected and where it is found
    reach_per_second: float = 1.5  # more of them, for each second that it was not seen
    in_place: float = 0.5  # head lengths, within which it is followed whatever it looks like
    expected_for: float = 0.8  # seconds; after a longer gap, only its looks can tell it
    lost_after: float = 3.0  # seconds; time enough to walk behind another animal
    same_head: float = 0.55  # cosine; nine in ten successive frames have more, and other cows less
    other_head: float = 0.3  # cosine; nine in ten pairs of one cow's poses have more
    remembered: int = 5  # frames that a head is compared with
    crowded: float = 0.1  # share of a face that lies in another
    fewest_frames: int = 3  # half a second

    # Naming them.
    same_view: float = 0.8  # cosine; one pose framed twice stays above it
    views: int = 2  # as many as the thresholds were fitted with
    stretches: int = 4  # in a track; each takes a view
    speaks_for: float = 3.0  # log ratio from which one view shows an animal
    speaks_against: float = -1.0  # and below which another then shows a different one
    longest_wait: float = 30.0  # seconds that a name waits for the tracks that shared its frames


SIGHTINGS = SightingSettings()
