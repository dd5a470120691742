"""Which views show one animal. A view is tied to a photo that it fits far better than a stranger."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from bovid_match.photos.framing import View
from bovid_match.scoring.calibration import Calibration
from bovid_match.scoring.fusion import ONE_VIEW
from bovid_match.scoring.settings import SCORING
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.evidence import Evidence
from bovid_match.search.methods import Method
from bovid_match.search.retrieval import Wanted


@dataclass(frozen=True)
class Ties:
    method: Method
    calibration: Calibration

    def direct(self, evidence: Evidence, animal: int) -> set[int]:
        """The views that the animal's own photos tie to it."""
        own = evidence.of_animals(slice(animal, animal + 1))
        return {view for view in range(own.views) if self._is_tie(own.of_views([view]))}

    def spread(self, views: Sequence[View], tied: Collection[int]) -> set[int]:
        """Add the views that are tied to a `tied` one, and then those that are tied to these."""
        tied, latest = set(tied), set(tied)
        while latest and (rest := [n for n in range(len(views)) if n not in tied]):
            known = Enrolled.of_views([views[n] for n in sorted(latest)])
            evidence = self.method.compare([views[n] for n in rest], known, Wanted(0)).evidence
            latest = {rest[view] for view in self.direct(evidence, 0)}
            tied |= latest
        return tied

    def rules_out(self, evidence: Evidence) -> bool:
        """Whether the evidence for one animal would have it called unknown."""
        level = self.calibration.scale(evidence).identify[evidence.coat].ruled_out
        return level is not None and bool(self.calibration.log_ratios(evidence)[0] < level)

    def _is_tie(self, evidence: Evidence) -> bool:
        """For one view and one animal."""
        level = self.calibration.scales[ONE_VIEW].verify[evidence.coat].passed_by(SCORING.tie_rate)
        return bool(self.calibration.log_ratios(evidence)[0] >= level)
