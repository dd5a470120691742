"""Answer a query."""

import logging
from collections.abc import Collection, Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import cache, cached_property, partial
from typing import Any

import numpy as np

from bovid_match.errors import NotFoundError
from bovid_match.features.thumbnail import BARE_THUMBNAILS
from bovid_match.matcher import keys
from bovid_match.matcher.conclusion import Conclusion
from bovid_match.matcher.result import Result
from bovid_match.matcher.ties import Ties
from bovid_match.options import Options
from bovid_match.photos import quality
from bovid_match.photos.decode import Photo, PhotoSource, load
from bovid_match.photos.framing import Framer, View, cut
from bovid_match.photos.heads import Framing
from bovid_match.results import explain
from bovid_match.results.answers import Sources, Thresholds
from bovid_match.runtime import digest_of
from bovid_match.scoring import reasons
from bovid_match.scoring.calibration import Calibration, Scale
from bovid_match.scoring.fusion import CONTEXTS
from bovid_match.scoring.verdict import Decision, decide
from bovid_match.search.enrolled import Describer, Enrolled
from bovid_match.search.evidence import Comparison, Evidence
from bovid_match.search.methods import Method, models_of
from bovid_match.search.retrieval import ANY, Wanted
from bovid_match.search.settings import Effort
from bovid_match.search.state import Known
from bovid_match.search.views import load_all, usable_views, views_of

log = logging.getLogger(__name__)


class Matcher:
    """`own` is a gallery's calibration for these options. Without one, the bundled one applies."""

    def __init__(
        self, options: Options, own: Calibration | None = None, effort: Effort | None = None
    ) -> None:
        self.options, self._arguments = options, (options, own, effort)
        self.method, self.framer = Method.of(options, effort), Framer.of(options)
        extractors = dict.fromkeys([*self.method.extractors, BARE_THUMBNAILS])
        self.describer = Describer(self.framer, tuple(extractors))
        fitted = own or keys.bundled_for(self.method)
        self.source = "gallery" if own else "bundled" if fitted else "none"
        # With no calibration it still ranks, by the plain sum of the branches.
        plain = Scale({branch.name: 1.0 for branch in self.method.branches}, 0.0)
        self.calibration = fitted or Calibration(dict.fromkeys(CONTEXTS, plain), 0)
        self.ties = Ties(self.method, self.calibration)
        rate = options.false_match_rate
        if fitted and rate < min(1 / fitted.strangers, Options.false_match_rate):
            warn_once(
                f"the thresholds rest on {fitted.strangers} animals, which cannot support a false "
                f"match rate of {rate:g}: the threshold is extrapolated"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Matcher, self._arguments

    @property
    def is_calibrated(self) -> bool:
        return self.source != "none"

    @cached_property
    def key(self) -> str:
        """Changes with whatever could change an answer, but for the photos."""
        rate = self.options.false_match_rate
        return digest_of(keys.key_for(self.options), self.method, self.calibration, rate)

    def for_one_of(self, tries: int) -> Matcher:
        """Stricter, so that a stranger who is asked about so many times is named no more often."""
        stricter = copy(self)
        stricter.options = replace(
            self.options, false_match_rate=self.options.false_match_rate / tries
        )
        return stricter

    def views(self, sources: Sequence[PhotoSource], boxes: Sequence[Any] = ()) -> list[View]:
        """`boxes` take the place of the options' own."""
        marked = Options(box=boxes).boxes or self.options.boxes
        return views_of(load_all(sources, self.framer), self.framer, marked)

    def enrol(self, photos: Iterable[tuple[str, PhotoSource]]) -> Enrolled:
        return Enrolled.in_memory(photos, self.describer)

    def stored_view(self, enrolled: Enrolled, row: int) -> View:
        """An enrolled photo as a query, with the features that the index has already."""
        view = self.framer.view(load(enrolled.source(enrolled.entries[row])))
        return self._with_features(view, enrolled, row)

    def indexed_view(self, enrolled: Enrolled, row: int) -> View:
        """Likewise, with a thumbnail in place of the photo. It serves only upright and unhidden."""
        small = enrolled.features(BARE_THUMBNAILS, row).filled()
        photo = Photo(
            enrolled.entries[row].photo, np.dstack([small.grey] * 3), enrolled.record(row).size
        )
        view = replace(cut(photo, Framing()), covered=small.covered / 255)
        return self._with_features(view, enrolled, row)

    def _with_features(self, view: View, enrolled: Enrolled, row: int) -> View:
        view.memo.update(
            {own.key: enrolled.features(own, row) for own in self.describer.extractors}
        )
        return view

    def usable(self, views: Sequence[View]) -> list[View]:
        return list(views) if self.options.preset else usable_views(views)

    def decide(
        self, evidence: Evidence, animals: list[str], claimed: int | None = None
    ) -> Decision:
        """The decision on the evidence alone."""
        decision = decide(
            evidence, animals, self.calibration, self.options.false_match_rate, claimed
        )
        if self.is_calibrated:
            return decision
        return replace(
            decision.doubted(reasons.UNCALIBRATED), match=1, unknown=0, fits=decision.fits & False
        )

    def search(
        self, views: Sequence[View], gallery: Enrolled, wanted: Wanted = ANY
    ) -> tuple[Comparison, Decision]:
        """A glance, and the whole search unless that leaves no doubt."""
        known: Known = {}
        glance = self.method.glance(views, gallery, wanted, known) if self.is_calibrated else None
        if glance and (first := self._decided(glance)).verdict == "match" and first.is_clear:
            decision = self._concluded(first, glance, gallery)
            if decision.verdict == "match" and False not in decision.supports:
                return glance, decision
        comparison = self.method.search(views, gallery, wanted, known)
        return comparison, self._concluded(self._decided(comparison), comparison, gallery)

    def _decided(self, comparison: Comparison) -> Decision:
        return self.decide(comparison.evidence, comparison.enrolled.animals, comparison.claimed)

    def _concluded(self, decision: Decision, comparison: Comparison, gallery: Enrolled) -> Decision:
        """That decision, unless the photos on either side cannot bear it."""
        decide = partial(self.decide, animals=comparison.enrolled.animals)
        return Conclusion(decision, comparison, gallery, self.ties, decide).final()

    def among(
        self,
        query: str,
        views: Sequence[View],
        enrolled: Enrolled,
        animals: Collection[str] | None,
        finds_copies: bool = True,
    ) -> Result:
        """Identify among these `animals` alone. A name must then pass as a claim among all of them."""
        if animals is None:
            return self.answer(query, views, enrolled, None, finds_copies)
        result = self.answer(query, views, enrolled.only(animals), None, finds_copies)
        if result.verdict == "unknown":
            return replace(result, reason=reasons.NO_FIT_AMONG.text)
        if result.animal is None:
            return result
        claim = self.answer(query, views, enrolled, result.animal, finds_copies=False)
        if claim.verdict == "match":
            return result
        shown = replace(
            result.sources, enrolled={**claim.sources.enrolled, **result.sources.enrolled}
        )
        result = replace(result, rival=claim.rival, sources=shown)
        return result.doubted(reasons.Reason(str(claim.reason_code), str(claim.reason)))

    def answer(
        self,
        query: str,
        views: Sequence[View],
        gallery: Enrolled,
        animal: str | None = None,
        finds_copies: bool = True,
    ) -> Result:
        """Identify, or verify the claim that the views show `animal`."""
        claimed = None if animal is None else gallery.number_of(animal)
        if animal is not None and claimed is None:
            raise NotFoundError(
                f"no animal with the ID {animal} has a readable photo in the gallery"
            )
        options, used = self.options, self.usable(views)
        retake = reasons.poor_photo(quality.joined(view.advice for view in views))
        blank = Result(
            query=query,
            verdict="review",
            animal=None,
            candidates=(),
            reason=retake.text,
            reason_code=retake.code,
            resent=(),
            views=tuple(explain.query_view(view, False, None) for view in views),
            method=options.method_name,
            thresholds=Thresholds(1, 0, options.false_match_rate, self.source),
            claimed=animal,
            sources=Sources.of(options, views),
            models=models_of(self.framer, self.method),
        )
        if not used:
            return blank

        comparison, decision = self.search(used, gallery, Wanted(claimed, options.top))
        copies = explain.resent(comparison) if finds_copies else ()
        enrolled, claimed = comparison.enrolled, comparison.claimed
        listed = decision.order[: options.top] if claimed is None else [claimed]
        named = decision.reason and decision.reason.rival
        rivals = [enrolled.animals.index(named)] if named else []
        explained = {
            n: explain.candidate(n, decision.log_odds[n], comparison, self.calibration)
            for n in {*listed, *rivals}
        }
        candidates = tuple(explained[n] for n in listed)
        resent = tuple(copies)
        if resent and claimed is not None and not any(view.flaws for view in used):
            decision = decision.doubted(reasons.RESENT)
        compared = dict(zip(used, comparison.views, strict=True))
        supports = dict(zip(comparison.views, decision.supports, strict=True))
        final = [compared.get(view, view) for view in views]
        shown = (enrolled.entries[row] for number in explained for row in enrolled.rows[number])
        first = decision.order[0]
        closest = enrolled.animals[first] if decision.log_ratios[first] > 0 else None
        return replace(
            blank,
            verdict=decision.verdict,
            animal=candidates[0].animal if decision.verdict == "match" else None,
            candidates=candidates,
            reason=decision.reason.text if decision.reason else None,
            reason_code=decision.reason.code if decision.reason else None,
            resent=resent,
            rival=explained[rivals[0]] if rivals else None,
            views=tuple(explain.query_view(v, v in supports, supports.get(v)) for v in final),
            thresholds=replace(blank.thresholds, match=decision.match, unknown=decision.unknown),
            sources=Sources.of(
                options, final, {e.photo: enrolled.source(e) for e in shown}, closest
            ),
        )


@cache
def warn_once(message: str) -> None:
    log.warning(message)
