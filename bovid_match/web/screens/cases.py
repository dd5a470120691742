"""An answer, what to do about it, and the queue of reviews."""

from typing import Any

from fastapi.responses import Response
from markupsafe import Markup

from bovid_match.errors import NotFoundError, OptionError
from bovid_match.gallery.decisions import UNDECIDED
from bovid_match.gallery.journal import time_of
from bovid_match.gallery.lineage import Since
from bovid_match.photos.decode import Upload
from bovid_match.reports import pages
from bovid_match.web.kept import CASE_DAYS, REVIEW_DAYS, Draft
from bovid_match.web.screens import drafts
from bovid_match.web.screens.site import Given, Site, changed

THIS, NONE = "this animal", "none of the candidates"
_PAGE, _CHOICES = 24, 3


class Cases:
    def __init__(self, site: Site) -> None:
        self._site, self._service, self._kept = site, site.service, site.service.kept
        site.page("/reviews", self.queue)
        site.page("/cases/{case}", self.show)
        site.action("/cases/{case}/decide", self.decide)
        site.action("/cases/{case}/add", self.add)
        site.action("/cases/{case}/again", self.again)

    def queue(self, given: Given) -> Response:
        """Open reviews oldest first, or else all results newest first."""
        reviews = self._service.open_reviews()[::-1]
        keys = self._kept.cases() if given["all"] else reviews
        shown = keys[given.page * _PAGE :][:_PAGE]
        return self._site.render(
            "reviews",
            tab="reviews",
            everything=given["all"],
            open_count=len(reviews),
            cases=[(key, time_of(key), self._kept.case(key)["result"]) for key in shown],
            page=given.page,
            has_more=len(keys) > (given.page + 1) * _PAGE,
            days=(CASE_DAYS, REVIEW_DAYS),
        )

    def show(self, given: Given) -> Response:
        """Every button names an animal by the ID that it has now."""
        key, gallery = given["case"], self._site.gallery
        result, since = self._service.result(key), Since(gallery.path, key)
        listed = [
            own.animal for own in (*result.candidates[:_CHOICES], *filter(None, [result.rival]))
        ]
        now = {name: since.animal(name) for name in listed} if not result.shows_no_animal else {}
        decisions = self._service.decisions(key)
        standing = decisions[-1] if decisions and decisions[-1].notes[0] != UNDECIDED else None
        named, at = (standing.animal, standing.key) if standing else (result.animal, key)
        subject = named and Since(gallery.path, at).animal(named)
        return self._site.render(
            "case_page",
            tab="reviews" if result.verdict == "review" else "identify",
            key=key,
            result=result,
            evidence=Markup(pages.evidence(result)),
            moved={old: new for old, new in now.items() if old != new},
            choices=list(filter(None, map(gallery.get, dict.fromkeys(filter(None, now.values()))))),
            latest=decisions[-1].key if decisions else "",
            standing=standing,
            subject=gallery.get(subject) if subject else None,
            fit=[view["photo"] for view, _ in self._usable(key, standing is not None)],
        )

    def decide(self, given: Given) -> str:
        key, choice = given["case"], given["choice"]
        self._kept.case(key)
        decisions, animal = self._service.decisions(key), None
        if given["latest"] != (decisions[-1].key if decisions else ""):
            raise changed("the decision")
        if choice == "typed":
            if (animal := self._site.gallery.get(given.typed("animal", "the animal's ID"))) is None:
                raise NotFoundError(f"no animal with the ID {given['animal']} is enrolled")
        elif choice not in ("none", "reopen"):
            animal = self._site.unchanged(given["animal_is"], given["version"])
        decision = THIS if animal else UNDECIDED if choice == "reopen" else NONE
        by, note = given["by"].strip(), given["note"].strip() or None
        self._site.gallery.decide(
            decision, animal.animal if animal else None, case=key, by=by, note=note
        )
        return f"/cases/{key}#next"

    def add(self, given: Given) -> str:
        """Only the photos that the page listed."""
        animal = self._site.unchanged(given["animal"], given["version"])
        key, draft = self._draft(given["case"], self._usable(given["case"], bool(given["decided"])))
        draft.animal = animal.animal
        return drafts.enrol(self._site, key, draft, given["version"], force=False)

    def again(self, given: Given) -> str:
        """The photos go back into a form: to be enrolled as a new animal, or asked about again."""
        case, is_new = given["case"], given["job"] == "enrol"
        result = self._kept.case(case)["result"]
        key, draft = self._draft(case, self._usable(case, True) if is_new else self._views(case))
        if not is_new:
            draft.animal, draft.query = result["claimed"] or "", result["query"]
        self._kept.save_draft(key, draft)
        return f"/{'enrol' if is_new else 'identify'}/{key}"

    def _views(self, case: str) -> list[tuple[dict[str, Any], Any]]:
        """Each with the box that it was given."""
        stored = self._kept.case(case)
        views = stored["result"]["views"]
        return list(zip(views, stored["boxes"] or [None] * len(views), strict=True))

    def _usable(self, case: str, is_decided: bool) -> list[tuple[dict[str, Any], Any]]:
        """Unless a person has vouched for them, they must support the verdict."""
        sound = [
            (view, box) for view, box in self._views(case) if view["used"] and not view["flaw"]
        ]
        return [(view, box) for view, box in sound if is_decided or view["supports"]]

    def _draft(self, case: str, views: list[tuple[dict[str, Any], Any]]) -> tuple[str, Draft]:
        if not views:
            raise OptionError("none of these photos can be used")
        key, draft = self._kept.new_draft(), Draft()
        for view, box in views:
            upload = Upload(view["photo"], self._kept.photo(case, view["sha256"]))
            drafts.add_photo(self._service, key, draft, upload, box)
        return key, draft
