"""Going through suspected duplicates."""

from fastapi.responses import Response

from bovid_match.gallery.decisions import UNDECIDED
from bovid_match.gallery.herd import Animal
from bovid_match.results.duplicate import Duplicate
from bovid_match.web.screens.site import Given, Site, address, changed

_PAGE = 30


class Duplicates:
    def __init__(self, site: Site) -> None:
        self._site, self._gallery, self._search = site, site.gallery, site.service.search
        site.page("/duplicates", self.pairs)
        site.page("/duplicates/pair", self.pair)
        site.action("/duplicates/search", self.search)
        site.action("/duplicates/decide", self.decide)

    def pairs(self, given: Given) -> Response:
        pairs = self._search.pairs()
        undecided = [own for own in pairs if not own.decision]
        merges = (own for own in self._gallery.log("rename") if own.details.get("merged"))
        undone = {own.details["of"] for own in self._gallery.log("unmerge")}
        return self._site.render(
            "duplicates_page",
            tab="duplicates",
            search=self._search,
            state=self._search.state,
            total=len(undecided),
            undecided=undecided[given.page * _PAGE :][:_PAGE],
            decided=[own for own in pairs if own.decision],
            merges=[own for own in merges if own.key not in undone][:_PAGE],
            page=given.page,
            has_more=len(undecided) > (given.page + 1) * _PAGE,
            done=self._site.entry(given["done"]),
        )

    def pair(self, given: Given) -> Response:
        pair = self._found(given)
        animals = [self._gallery.get(name) for name in pair.animals]
        return self._site.render("pair", tab="duplicates", pair=pair, animals=animals)

    def search(self, given: Given) -> str:
        self._search.start()
        return "/duplicates"

    def decide(self, given: Given) -> str:
        """It leads back to the list, so that a second tap cannot land on a pair that nobody has seen."""
        pair, choice = self._found(given), given["choice"]
        animals: dict[str, Animal] = {
            s: self._site.unchanged(given[s], given[f"{s}_version"]) for s in "ab"
        }
        if given["decided"] != (pair.decision.time if pair.decision else ""):
            raise changed("the decision")
        details = {
            "pair": pair.animals,
            "by": given["by"].strip(),
            "note": given["note"].strip() or None,
        }
        if choice not in animals:
            entry = self._gallery.decide(
                UNDECIDED if choice == "reopen" else "two animals", None, **details
            )
            return address("/duplicates", done=entry.key)
        kept, gone = animals.pop(choice).animal, animals.popitem()[1].animal
        merge = self._gallery.rename(gone, kept, merge=True)
        self._gallery.decide("one animal", kept, **details)
        return address("/duplicates", done=merge.key)

    def _found(self, given: Given) -> Duplicate:
        for pair in self._search.pairs():
            if pair.animals == (given["a"], given["b"]):
                return pair
        raise changed("this pair")
