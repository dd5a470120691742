"""The herd, one animal's record, the trash and the history."""

from itertools import islice

from fastapi.responses import Response

from bovid_match.errors import OptionError, TakenError
from bovid_match.gallery import ids
from bovid_match.gallery.herd import Animal
from bovid_match.gallery.journal import Change
from bovid_match.gallery.lineage import CHANGES_OF_ID, Since
from bovid_match.runtime import digest_of
from bovid_match.web.screens.site import Given, Site, address, changed

_PAGE, _RECENT = 48, 8


class Herd:
    def __init__(self, site: Site) -> None:
        self._site, self._gallery = site, site.gallery
        site.page("/herd", self.herd)
        site.page("/animal", self.animal)
        site.page("/animal/merge", self.offer_merge)
        site.page("/animal/erase", self.offer_erasure)
        site.page("/trash", self.trash)
        site.page("/history", self.history)
        for act in (self.set, self.rename, self.merge, self.remove, self.erase):
            site.action(f"/animal/{act.__name__}", act)
        site.action("/trash/restore", self.restore)
        site.action("/trash/empty", self.empty)
        site.action("/undo", self.undo)

    def herd(self, given: Given) -> Response:
        search, name, value = given["search"], given["where"], given["equals"].strip()
        found = self._site.service.animals(search, {name: value} if name and value else None)
        return self._site.render(
            "herd",
            tab="herd",
            parts={"search": search, "where": value and name, "equals": value},
            names=self._gallery.attribute_names(),
            total=len(found),
            animals=found[given.page * _PAGE :][:_PAGE],
            page=given.page,
            has_more=len(found) > (given.page + 1) * _PAGE,
            done=self._site.entry(given["done"]),
        )

    def animal(self, given: Given) -> Response:
        name = given["id"]
        animal, done = self._gallery.get(name), self._site.entry(given["done"])
        entries = list(islice(self._gallery.log(animal=name), _RECENT))
        if animal is None:
            last = next((own for own in entries if own.action in CHANGES_OF_ID), None)
            renamed = last if last and last.details.get("from") == name else None
            now = renamed and Since(self._gallery.path, renamed.key).animal(str(renamed.animal))
            is_removed = any(own.owner == name for own in self._gallery.trash())
            return self._site.render(
                "absent",
                200 if done else 404,
                tab="herd",
                name=name,
                now=now,
                is_removed=is_removed,
                done=done,
            )
        fields = dict.fromkeys(self._gallery.attribute_names()[:_RECENT], "") | animal.attributes
        return self._site.render(
            "animal",
            tab="herd",
            animal=animal,
            fields=fields,
            records=self._gallery.describe(name, **self._site.service.options),
            entries=entries,
            done=done,
        )

    def offer_merge(self, given: Given) -> Response:
        pair = [self._gallery.get(given[name]) for name in ("id", "into")]
        if not all(pair):
            raise changed("one of the two records")
        return self._site.render("merge", tab="herd", animal=pair[0], into=pair[1])

    def offer_erasure(self, given: Given) -> Response:
        return self._site.render(
            "erase", tab="herd", name=given["id"], animal=self._gallery.get(given["id"])
        )

    def trash(self, given: Given) -> Response:
        removals = self._gallery.trash()
        return self._site.render(
            "trash",
            tab="herd",
            removals=removals[given.page * _PAGE :][:_PAGE],
            total=sum(len(own.change.photos) for own in removals),
            trash_version=self._trash_version(),
            taken=given["taken"],
            page=given.page,
            has_more=len(removals) > (given.page + 1) * _PAGE,
            done=self._site.entry(given["done"]),
        )

    def history(self, given: Given) -> Response:
        parts = {name: given[name].strip() or None for name in ("animal", "since", "until")}
        found = self._gallery.log(
            animal=parts["animal"], since=parts["since"], until=parts["until"]
        )
        entries = list(islice(found, given.page * _PAGE, (given.page + 1) * _PAGE + 1))
        return self._site.render(
            "history",
            tab="herd",
            parts=parts,
            entries=entries[:_PAGE],
            page=given.page,
            has_more=len(entries) > _PAGE,
        )

    def set(self, given: Given) -> str:
        return _after(self._gallery.set(self._shown(given).animal, given.attributes))

    def rename(self, given: Given) -> str:
        animal, new = self._shown(given).animal, ids.new_id(given.typed("new", "the new ID"))
        try:
            return _after(self._gallery.rename(animal, new))
        except TakenError:
            return address("/animal/merge", id=animal, into=new)

    def merge(self, given: Given) -> str:
        into = self._site.unchanged(given["into"], given["into_version"])
        return _after(self._gallery.rename(self._shown(given).animal, into.animal, merge=True))

    def remove(self, given: Given) -> str:
        return _after(self._gallery.remove(self._shown(given).animal, given.all("photo") or None))

    def erase(self, given: Given) -> str:
        name = given["id"]
        if given["version"] or self._gallery.get(name):
            self._shown(given)
        if given["confirm"].strip() != name.strip():
            raise OptionError(f"type {name} to confirm")
        return address("/herd", done=self._gallery.erase(name, by=given["by"].strip()).key)

    def restore(self, given: Given) -> str:
        try:
            return _after(self._gallery.restore(given["id"], bool(given["merge"]), given["key"]))
        except TakenError:
            return address("/trash", taken=given["key"])

    def empty(self, given: Given) -> str:
        if given["version"] != self._trash_version():
            raise changed("the trash")
        if not given["sure"]:
            raise OptionError("tick the box first: this cannot be undone")
        return address("/trash", done=self._gallery.empty_trash(given["by"].strip()).key)

    def undo(self, given: Given) -> str:
        """Of one entry, and only while nothing later has touched its animal's photos or ID."""
        entry = self._site.entry(given["key"])
        if entry is None or entry.action not in ("enroll", "remove", "rename"):
            raise changed("the history")
        name = str(entry.animal)
        if entry.action == "remove":
            return self.restore(Given({"id": name, "key": entry.key}, given.form))
        later = (own for own in self._gallery.log(animal=name) if own.key > entry.key)
        if any(own.photos or own.action == "unmerge" for own in later):
            raise changed(name)
        if entry.action == "enroll":
            return _after(self._gallery.remove(name, entry.photos))
        if entry.details.get("merged"):
            return _after(self._gallery.unmerge(entry.key))
        return _after(self._gallery.rename(name, entry.details["from"]))

    def _shown(self, given: Given) -> Animal:
        return self._site.unchanged(given["id"], given["version"])

    def _trash_version(self) -> str:
        return digest_of([own.change.key for own in self._gallery.trash()])


def _after(change: Change) -> str:
    return address("/animal", id=change.animal, done=change.key)
