"""The tuned numbers from evidence to a verdict. The calibration's key covers them."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ScoringSettings:
    # Fusion.
    best_view: float = 0.5  # the best view's share, beside the mean: a bad view spoils little
    photo_edge: float = 0.5  # 1 if an animal's photos were independent tries, and 0 if all alike
    soft_limit: float = (
        15.0  # log ratios past it grow slowly, as no calibration set vouches for them
    )

    # A herd of look-alikes.
    rivals: int = 3  # animals after the best
    rival_level: float = -1.0  # log ratio; in the calibration herds, rivals are seldom above it
    calibration_herd: int = 20  # animals; a larger gallery holds better rivals by chance alone

    # Thresholds.
    tail_share: float = 0.1  # of impostors; their scores above it fall off about exponentially
    safety: float = 1.4  # thresholds aim this far under the rate
    few_strangers: int = 50  # animals; fewer place a tail only roughly
    few_safety: float = 5.0  # in place of `safety`, for those
    least_match: float = 0.5  # log odds; no rate names an animal that is not likelier than not
    clear_lead: float = 5.0  # log ratio, 150 to 1; two IDs of one animal are closer than this

    beyond_doubt: float = 1.5  # log odds above the threshold, from which a glance is enough

    # Whether several views show one animal.
    tie_rate: float = 0.02  # share of strangers' views that may be tied to an animal

    # Fitting.
    turned_away: float = 0.05  # share of an animal's own queries that may be called unknown
    refused: float = 0.01  # share of true claims that may be called different
    fewest_for_tail: int = 10  # queries
    fewest_other_day: int = 50  # queries with one kind of coat, to rule an animal out
    ridge: float = 5e-3  # on standardised terms; keeps weights finite where classes do not overlap
    smallest_weight: float = 0.02  # likewise; a branch that is ignored altogether would leave ties
    prior_impostors: int = 5  # the weight, in a tail, of the spread of 1 that true log odds have
    smallest_spread: float = 0.5  # log odds; a thinner tail than this is luck


SCORING = ScoringSettings()
