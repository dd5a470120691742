"""A method is a list of branches. With a retrieval embedding, they run as a cascade."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from typing import Any

import numpy as np

from bovid_match import threads
from bovid_match.features.base import KEYPOINTS, Extractor, extracted, stacked
from bovid_match.features.embedding import Compact, Embedding
from bovid_match.features.orb import Orb
from bovid_match.features.sift import Sift
from bovid_match.features.surf import Surf
from bovid_match.features.traits import TRAITS, comparable
from bovid_match.options import Options
from bovid_match.photos.framing import Framer, View
from bovid_match.photos.markings import boldness
from bovid_match.runtime import Network
from bovid_match.search import shared
from bovid_match.search.branch import Branch
from bovid_match.search.branches import BRANCHES
from bovid_match.search.branches.embedding import EmbeddingBranch
from bovid_match.search.cascade import Cascade, scanned
from bovid_match.search.counting import AblatedCount, CountBranch, GmsCount
from bovid_match.search.enrolled import Enrolled
from bovid_match.search.evidence import Comparison, Evidence
from bovid_match.search.poses import poses_of
from bovid_match.search.retrieval import ANY, Wanted, likeness_of, retrieve
from bovid_match.search.settings import ALL, EXHAUSTIVE, GLANCE, SEARCH, UNTILTED, Effort
from bovid_match.search.state import Known, Search


@dataclass(frozen=True)
class Method:
    """`retrieval` is always the bundled embedding, whose recall has been measured."""

    name: str
    branches: tuple[Branch, ...]
    retrieval: Compact | None = None
    effort: Effort = UNTILTED
    hides_shared: bool = True

    @classmethod
    def of(cls, options: Options, effort: Effort | None = None) -> Method:
        match name := options.method_name:
            case "gms":
                return cls._of_gms(options)
            case "orb":
                return cls(name, (CountBranch(Orb()),))
            case "sift":
                return cls(name, (CountBranch(Sift()),))
            case "surf":
                return cls(name, (CountBranch(Surf()),))
            case "embedding":
                return cls(name, (EmbeddingBranch(Compact(Embedding.of(options))),))
        return cls(
            name,
            tuple(filter(None, (branch.of(options) for branch in BRANCHES))),
            Compact(Embedding.of(Options())),
            EXHAUSTIVE if options.exhaustive else effort or Effort(),
        )

    @classmethod
    def _of_gms(cls, options: Options) -> Method:
        """An ablation has a name of its own, and so none of the bundled thresholds."""
        name, orb = "gms-paper" if options.preset else "gms", Orb(options.keypoints or KEYPOINTS)
        count = GmsCount(not options.preset, options.rotation, options.scale)
        if not (options.gms and options.ransac):
            count = AblatedCount(**vars(count), gms=options.gms, ransac=options.ransac)
        name += (
            f"-{orb.keypoints}" * (orb != Orb())
            + "-no-gms" * (not options.gms)
            + "-no-ransac" * (not options.ransac)
        )
        return cls(name, (CountBranch(orb, count),), hides_shared=not options.preset)

    @property
    def extractors(self) -> Sequence[Extractor[Any]]:
        """What it needs of each enrolled photo."""
        needed = [extractor for branch in self.branches for extractor in branch.extractors]
        return [*needed, TRAITS, *filter(None, [self.retrieval])]

    @property
    def has_short_cuts(self) -> bool:
        """Whether it may answer from a quicker pass than its own."""
        return self.retrieval is not None and self.effort.photos != ALL

    def without(self, *names: str) -> Method:
        return replace(self, branches=tuple(b for b in self.branches if b.name not in names))

    def herdless(self) -> Method:
        """For comparing photo with photo, where the others are no herd of other animals."""
        return self.without(*(branch.name for branch in self.branches if branch.needs_herd))

    def search(
        self,
        views: Sequence[View],
        gallery: Enrolled,
        wanted: Wanted = ANY,
        known: Known | None = None,
    ) -> Comparison:
        """Turn the views upright and compare; then again without what several animals share."""
        views = list(threads.each(partial(self._upright, gallery), views))
        comparison = self.compare(views, gallery, wanted, known)
        for _ in range(SEARCH.hidings if self.hides_shared else 0):
            rest = shared.without_shared(comparison)
            if rest == list(comparison.views):
                break
            if any(map(shared.is_face_hidden, rest)):
                return replace(comparison, shared=True)
            comparison = self.compare(rest, gallery, wanted, known)
        return comparison

    def glance(
        self, views: Sequence[View], gallery: Enrolled, wanted: Wanted, known: Known
    ) -> Comparison | None:
        """A quick pass. None if this method has none, or if several animals share a part of a view."""
        if not self.has_short_cuts:
            return None
        comparison = replace(self, effort=GLANCE).compare(views, gallery, wanted, known)
        return comparison if shared.without_shared(comparison) == list(views) else None

    def compare(
        self,
        views: Sequence[View],
        gallery: Enrolled,
        wanted: Wanted = ANY,
        known: Known | None = None,
    ) -> Comparison:
        """One pass over the views as they are."""
        self._extract(views)
        if self.retrieval:
            near = retrieve(
                likeness_of(self.retrieval, views, gallery, self.effort),
                gallery,
                self.effort,
                wanted,
            )
            search = scanned(self.branches, views, near.enrolled, self.effort, known)
            shortlist = Cascade(self.branches, search, near).run()
            return self._found(search, shortlist, near.claimed, near.herd)
        search, count = scanned(self.branches, views, gallery, self.effort), len(gallery.animals)
        return self._found(search, range(count), wanted.claimed, count)

    def _extract(self, views: Sequence[View]) -> None:
        """On all cores, the slowest features first."""
        needs = [need for own in reversed(self.branches) for need in own.needs(views, self.effort)]
        if self.retrieval:
            needs += product([self.retrieval], poses_of(views, self.effort.retrieval_tilts))
        missing = [need for need in dict.fromkeys(needs) if need[0].key not in need[1].memo]
        list(threads.each(lambda need: extracted(*need), missing))

    def _found(
        self, search: Search, shortlist: Collection[int], claimed: int | None, herd: int
    ) -> Comparison:
        views, enrolled = search.views, search.enrolled
        by_photo = np.array([search.found[branch.name] for branch in self.branches])
        boldnesses = np.array([boldness(view) for view in views])
        evidence = Evidence(
            self.branches,
            enrolled.best(by_photo),
            enrolled.counts,
            boldnesses,
            comparable_in(enrolled, views),
            herd,
        )
        return Comparison(views, enrolled, claimed, by_photo, evidence, shortlist)

    def _upright(self, gallery: Enrolled, view: View) -> View:
        """Where the locator was in doubt, the turn that fits some enrolled photo clearly best."""
        if not self.retrieval or not view.framing.other_turns or view.flaws:
            return view
        views, leading = [view, *map(view.turned, view.framing.other_turns)], self.branches[0]
        likeness = likeness_of(self.retrieval, views, gallery, UNTILTED)
        near = retrieve(likeness, gallery, replace(UNTILTED, further=0))
        search = scanned([leading], views, near.enrolled, UNTILTED)
        Cascade([leading], search, near).match_coarsely(near.passed)
        fits = search.coarse[leading.name].max(axis=1)
        needed = max(SEARCH.clearly_turned * fits[0], SEARCH.chance_fit)
        return views[fits.argmax()] if fits.max() > needed else view


def comparable_in(enrolled: Enrolled, views: Sequence[View]) -> np.ndarray:
    """(views, animals): whether the animal has a sound photo of the view's kind."""
    traits = stacked([extracted(TRAITS, view) for view in views])
    return enrolled.best(comparable(traits, enrolled.stack(TRAITS)))


def models_of(framer: Framer, method: Method) -> dict[str, str]:
    """The start of the SHA-256 of each network behind an answer."""
    networks = {name: own for name, own in vars(framer).items() if isinstance(own, Network)}
    found = {name: network.digest for name, network in networks.items()}
    return found | {b.name: b.model.rpartition("/")[2] for b in method.branches if b.model}
