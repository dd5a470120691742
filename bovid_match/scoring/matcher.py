"""Answer a query: the whole way from photos to a result, for any method and any enrolled photos."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import Any

from bovid_match import threads
from bovid_match.errors import GalleryError
from bovid_match.features.dense import Thumbnail
from bovid_match.features.flaw import Flaw
from bovid_match.options import Options
from bovid_match.photos.decode import PhotoSource, load
from bovid_match.photos.framing import Framer, View
from bovid_match.photos.quality import ADVICE, UNFRAMED, worst
from bovid_match.runtime import models_folder
from bovid_match.scoring import calibration as calibrations
from bovid_match.scoring import explain, place
from bovid_match.scoring.calibration import Calibration, Scale
from bovid_match.scoring.cascade import Cascade, Effort
from bovid_match.scoring.comparison import Evidence, Weighing
from bovid_match.scoring.enrolled import Describer, Enrolled
from bovid_match.scoring.exhibit import Exhibit
from bovid_match.scoring.fusion import CONTEXTS
from bovid_match.scoring.methods import framer_for, method_for
from bovid_match.scoring.results import Result, Thresholds
from bovid_match.scoring.verdict import Decision, decide
from bovid_match.scoring.views import advice, load_all, report, usable_views, views_of

log = logging.getLogger(__name__)

_RESENT = "a photo is a copy of an enrolled one, which proves nothing: ask for new photos"
_UNCALIBRATED = "this model has no thresholds yet: run `bovid-match calibrate` with it"
_SHARED = "what fits is also in another enrolled animal's photos: compare them yourself"
_HIDINGS = 2  # with the boldest part of a watermark hidden, the rest comes to light


class Matcher:
    """`own_calibration` is the file that `calibrate` writes for a gallery, if there is one."""

    def __init__(
        self, options: Options, own_calibration: Path | None = None, effort: Effort | None = None
    ) -> None:
        self.options, self._arguments = options, (options, own_calibration, effort)
        self.method, self.framer = method_for(options, effort), framer_for(options)
        extractors = dict.fromkeys([*self.method.extractors, Thumbnail(), Flaw()])
        self.describer = Describer(self.framer, tuple(extractors))
        own = calibrations.read(own_calibration) if own_calibration else {}
        files = {"gallery": own, "bundled": bundled_calibrations(models_folder())}
        # Thresholds fitted with these very settings come first, and then those of the usual ones.
        endings = dict.fromkeys([_unusual_settings(options, self.framer), ""])
        self.keys = [key + ending for key in self.method.keys for ending in endings]
        fitting = [
            (name, file[key]) for key in self.keys for name, file in files.items() if key in file
        ]
        self.source = fitting[0][0] if fitting else "none"
        self.calibration = fitting[0][1] if fitting else None
        if (
            own
            and self.source == "bundled"
            and any(k.startswith(f"{options.method_name}/") and "+" not in k for k in own)
        ):
            _warn(
                "the gallery was calibrated for other models, so bundled thresholds apply: calibrate again"
            )
        if self.calibration and options.false_match_rate < min(
            1 / self.calibration.strangers, 0.01
        ):
            _warn(
                f"{self.calibration.strangers} measured strangers cannot support a false match rate of "
                f"{options.false_match_rate:g}: the threshold is extrapolated"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        return Matcher, self._arguments

    def for_vetting(self) -> "Matcher":
        """With no thresholds nothing would ever be found wrong, so the bundled models stand in."""
        if self.calibration or self.options.model is None:
            return self
        _warn("this model has no thresholds yet, so the default method does the checking")
        options, own_calibration, effort = self._arguments
        usual = Options(
            false_match_rate=options.false_match_rate,
            crop=options.crop,
            box=options.box,
            detector=options.detector,
        )
        return Matcher(usual, own_calibration, effort)

    def views(self, sources: Sequence[PhotoSource]) -> list[View]:
        return views_of(load_all(sources, self.framer), self.framer, self.options.boxes)

    def enrol(self, photos: Iterable[tuple[str, PhotoSource]]) -> Enrolled:
        return Enrolled.in_memory(photos, self.describer)

    def stored_view(self, enrolled: Enrolled, row: int) -> View:
        """An enrolled photo as a query, with the features that the index has already."""
        found = {e.key: enrolled.features(e, row) for e in self.describer.extractors}
        view = self.framer.view(load(enrolled.source(enrolled.entries[row])))
        view.memo.update(found)
        return view

    def usable(self, views: Sequence[View]) -> list[View]:
        return list(views) if self.options.preset else usable_views(views)

    def compare(
        self, views: Sequence[View], enrolled: Enrolled, claimed: int | None = None
    ) -> Weighing:
        """One pass of the method over views that are usable."""
        comparison = self.method.compare(views, enrolled, claimed)
        doubt = "; ".join(filter(None, map(advice, views))) or None
        return Weighing(views, comparison, Evidence.of(comparison, views, enrolled), doubt)

    def weigh(
        self, views: Sequence[View], enrolled: Enrolled, claimed: int | None = None
    ) -> Weighing:
        """Compare, and then again without whatever proved common to several animals' photos."""
        if isinstance(self.method, Cascade):
            views = list(threads.each(partial(self.method.upright, enrolled), views))
        weighing, keypoints = self.compare(views, enrolled, claimed), self.method.keypoints
        if keypoints is None or self.options.preset:
            return weighing
        for _ in range(_HIDINGS):
            pairs = zip(weighing.views, weighing.comparison["inliers"], strict=True)
            rest = list(
                threads.each(lambda pair: place.without_shared(*pair, keypoints, enrolled), pairs)
            )
            if rest == list(weighing.views):
                break
            if any(map(place.is_face_hidden, rest)):
                return replace(weighing, shared=True)
            weighing = self.compare(rest, enrolled, claimed)
        return weighing

    def decide(
        self, evidence: Evidence, animals: list[str], claimed: int | None = None
    ) -> Decision:
        rate = self.options.false_match_rate
        decision = decide(evidence, animals, self._calibration_for(evidence), rate, claimed)
        if self.calibration:
            return decision
        return replace(
            decision.doubted(_UNCALIBRATED), match=1, unknown=0, fits=decision.fits & False
        )

    def conclude(
        self, weighing: Weighing, enrolled: Enrolled, claimed: int | None = None
    ) -> Decision:
        """The decision on the evidence, unless the photos on either side cannot bear it."""
        decision = self.decide(weighing.evidence, enrolled.animals, claimed)
        if weighing.doubt:
            return decision.doubted(weighing.doubt)
        if decision.verdict == "unknown" and enrolled.unread:
            first, *others = enrolled.unread
            more = f" and {len(others)} more" if others else ""
            return decision.doubted(
                f"no readable animal fits, but no photo of {first}{more} can be read: "
                "`gallery check` says why"
            )
        if decision.verdict != "match":
            return decision
        rows = enrolled.rows[decision.order[0] if claimed is None else claimed]
        best = rows[weighing.leading[:, rows].max(axis=0).argmax()]
        if flaw := worst(UNFRAMED.intersection(Flaw.read(enrolled.features(Flaw(), best)))):
            return decision.doubted(f"the enrolled {enrolled.entries[best].photo} {ADVICE[flaw]}")
        return decision.doubted(_SHARED) if weighing.shared else decision

    def answer(
        self, query: str, views: Sequence[View], enrolled: Enrolled, animal: str | None = None
    ) -> Result:
        """Identify, or verify the claim that the views show `animal`."""
        if animal is not None and animal not in enrolled.animals:
            raise GalleryError(
                f"no animal with the ID {animal} has a readable photo in the gallery"
            )
        claimed = None if animal is None else enrolled.animals.index(animal)
        options, used = self.options, self.usable(views)
        blank = Result(
            query,
            "review",
            None,
            (),
            "; ".join(filter(None, map(advice, views))),
            (),
            tuple(report(view, view in used) for view in views),
            options.method_name,
            Thresholds(1, 0, options.false_match_rate, self.source),
            animal,
            Exhibit.of(options, views),
        )
        if not used:
            return blank

        weighing = self.weigh(used, enrolled, claimed)
        decision = self.conclude(weighing, enrolled, claimed)
        calibration = self._calibration_for(weighing.evidence)
        listed = decision.order[: options.top] if claimed is None else [claimed]
        candidates = tuple(
            explain.candidate(n, decision.log_odds[n], weighing, enrolled, calibration)
            for n in listed
        )
        resent = explain.resent(weighing, enrolled, claimed)
        if resent and claimed is not None and not weighing.doubt:
            decision = decision.doubted(_RESENT)
        weighed = dict(zip(used, weighing.views, strict=True))
        final = [weighed.get(view, view) for view in views]
        shown = (enrolled.entries[row] for number in listed for row in enrolled.rows[number])
        return replace(
            blank,
            verdict=decision.verdict,
            animal=candidates[0].animal if decision.verdict == "match" else None,
            candidates=candidates,
            reason=decision.reason,
            resent=resent,
            views=tuple(report(view, view in weighing.views) for view in final),
            thresholds=replace(blank.thresholds, match=decision.match, unknown=decision.unknown),
            exhibit=Exhibit.of(
                options,
                final,
                {e.photo: enrolled.source(e) for e in shown},
            ),
        )

    def _calibration_for(self, evidence: Evidence) -> Calibration:
        """With no calibration it still ranks, by the plain sum of the branches."""
        plain = Scale(dict.fromkeys(evidence.branches, 1.0), 0.0)
        return self.calibration or Calibration(dict.fromkeys(CONTEXTS, plain), 0)


def _unusual_settings(options: Options, framer: Framer) -> str:
    """The end of a calibration's key: the settings, beside the method, that move the scores."""
    names = [name for name in ("rotation", "scale", "exhaustive") if getattr(options, name)]
    names += [] if options.crop or options.preset else ["no-crop"]
    names += [f"detector-{framer.detector.digest}"] if framer.detector else []
    return "".join(f"+{name}" for name in names)


@cache
def bundled_calibrations(folder: Path) -> dict[str, Calibration]:
    return calibrations.read(folder / calibrations.FILE_NAME)


@cache
def _warn(message: str) -> None:
    log.warning(message)
