"""Hold a decision on the evidence against the photos behind it. Each check can only doubt it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from bovid_match.matcher.ties import Ties
from bovid_match.photos import quality
from bovid_match.scoring import reasons
from bovid_match.scoring.reasons import Reason
from bovid_match.scoring.verdict import Decision
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.evidence import Comparison, Evidence
from bovid_match.search.methods import comparable_in

_NAMED_KINDS = 20  # animals whose records are read to say which photo to take
_STANDING = ("other_animal", "two_animals", "uncalibrated")  # reasons that no retake would change


@dataclass(frozen=True)
class Conclusion:
    """`decide` identifies on other evidence, in the same gallery."""

    decision: Decision
    comparison: Comparison
    gallery: Enrolled
    ties: Ties
    decide: Callable[[Evidence], Decision]

    def final(self) -> Decision:
        decision = self.decision
        if reason := self._poor_photo() or (
            self._doubt_of_match() if decision.verdict == "match" else self._doubt_of_refusal()
        ):
            decision = decision.doubted(reason)
        agrees = decision.verdict in ("match", "review")
        supports = tuple(
            agrees if view in self._tied else not agrees if self._comparable[view] else None
            for view in range(len(self.comparison.views))
        )
        return replace(decision, supports=supports)

    @property
    def enrolled(self) -> Enrolled:
        return self.comparison.enrolled

    @property
    def is_claim(self) -> bool:
        return self.comparison.claimed is not None

    @property
    def _animal(self) -> str:
        return self.enrolled.animals[self.decision.subject]

    @property
    def _comparable(self) -> np.ndarray:
        """For each view, whether the subject has a sound photo of its kind."""
        return self.comparison.evidence.comparable[:, self.decision.subject]

    @cached_property
    def _tied(self) -> set[int]:
        """A view that names another animal is not tied to this one, nor does it tie others."""
        views, evidence = self.comparison.views, self.comparison.evidence
        free = [view for view in range(len(views)) if view not in self._strays]
        direct = self.ties.direct(evidence.of_views(free), self.decision.subject)
        return {free[n] for n in self.ties.spread([views[view] for view in free], direct)}

    @cached_property
    def _strays(self) -> dict[int, str]:
        """Among several views, those that alone would name another animal, with its ID."""
        evidence = self.comparison.evidence
        if evidence.views == 1 or (self.is_claim and self.decision.verdict != "match"):
            return {}
        alone = (self.decide(evidence.of_views([view])) for view in range(evidence.views))
        return {
            view: self.enrolled.animals[own.subject]
            for view, own in enumerate(alone)
            if own.verdict == "match" and own.subject != self.decision.subject
        }

    def _poor_photo(self) -> Reason | None:
        advice = quality.joined(view.advice for view in self.comparison.views)
        return reasons.poor_photo(advice) if advice else None

    def _doubt_of_match(self) -> Reason | None:
        row = self.comparison.best_photo(self.enrolled.rows[self.decision.subject])
        flaws = quality.UNFRAMED.intersection(self.enrolled.record(row).flaws)
        if advice := quality.advice(f"the enrolled {self.enrolled.entries[row].photo}", flaws):
            return reasons.poor_enrolled_photo(advice)
        if self.comparison.shared:
            return reasons.SHARED
        views = range(len(self.comparison.views))
        return next(filter(None, map(self._doubt_of_view, views)), None) if len(views) > 1 else None

    def _doubt_of_view(self, view: int) -> Reason | None:
        """A claim needs every view tied to the animal. A name only needs none to speak against it."""
        name, subject = self.comparison.views[view].name, self.decision.subject
        if view in self._strays:
            return reasons.mixed(name, self._animal, self._strays[view])
        if view in self._tied:
            return None
        if not self._comparable[view]:
            return (
                self._nothing_comparable(view, self.enrolled, [subject]) if self.is_claim else None
            )
        if self.ties.rules_out(self.comparison.evidence.of_views([view]).of_animal(subject)):
            return reasons.mixed(name, self._animal, None)
        return reasons.unsupported(name, self._animal) if self.is_claim else None

    def _doubt_of_refusal(self) -> Reason | None:
        """An animal is not ruled out, nor said not to fit, by photos that could never have matched."""
        decision = self.decision
        comparable = np.asarray(self.comparison.evidence.comparable.any(axis=0))
        if self._strays and self._tied:
            return self._doubt_of_view(min(self._strays))
        if decision.reason and decision.reason.code in _STANDING:
            return None
        if decision.verdict == "unknown" and self.enrolled.unread:
            return reasons.unreadable(self.enrolled.unread)
        if decision.verdict == "unknown":
            is_comparable = comparable_in(self.gallery, self.comparison.views).any(axis=0)
            if others := np.flatnonzero(~is_comparable).tolist():
                return self._nothing_comparable(0, self.gallery, others)
        if not (comparable[decision.subject] if self.is_claim else comparable.any()):
            return self._nothing_comparable(0, self.enrolled, [decision.subject])
        return None

    def _nothing_comparable(self, view: int, enrolled: Enrolled, animals: list[int]) -> Reason:
        own = self.comparison.views[view]
        records = map(enrolled.record, enrolled.rows_of(np.array(animals[:_NAMED_KINDS])))
        kinds = sorted({record.kind for record in records if record.kind and not record.flaws})
        names = [enrolled.animals[number] for number in animals]
        return reasons.nothing_comparable(own.name, own.kind, names, kinds)
