"""Gathering photos, and then asking about them or enrolling them."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

from fastapi.responses import RedirectResponse, Response
from starlette.exceptions import HTTPException

from bovid_match.errors import ConflictError, OptionError, PhotoError
from bovid_match.features.record import PhotoRecord
from bovid_match.gallery import attributes, ids
from bovid_match.options import MAX_VIEWS, Box, Options
from bovid_match.photos import angles, boxes, quality
from bovid_match.photos.decode import Upload, load, original
from bovid_match.photos.framing import checked_box
from bovid_match.search.views import load_all
from bovid_match.web.kept import DRAFT_DAYS, Draft, DraftPhoto
from bovid_match.web.screens.site import Given, Site, address, changed, version_of
from bovid_match.web.service import Service, drawn, uploaded

_ADVICE = quality.ADVICE | {"several heads": "shows several heads: choose one"}
_OFFERED = 8  # attributes that get a field of their own


def add_photo(
    service: Service, key: str, draft: Draft, upload: Upload, box: Box | None = None
) -> None:
    """With what the framer makes of it. A clip gives its best frames."""
    for photo in load_all([upload], service.framer):
        if any(own.sha256 == photo.sha256 for own in draft.photos):
            continue
        if len(draft.photos) == MAX_VIEWS:
            raise PhotoError(f"{photo.name}: more than the limit of {MAX_VIEWS} photos")
        held = DraftPhoto(photo.name, service.kept.add_photo(key, original(photo)[0]))
        draft.photos.append(_rated(service, key, held, None))
        if box:
            draft.photos[-1] = _rated(service, key, draft.photos[-1], box)


def enrol(site: Site, key: str, draft: Draft, version: str, force: bool) -> str:
    """An ID that is taken needs the `version` of that record, which shows that the user has seen it."""
    service, animal = site.service, ids.new_id(draft.animal)
    usable = [own for own in draft.photos if not own.flaw] or draft.photos
    with site.changing:
        holder = site.gallery.get(animal)
        draft.stop = draft.reason = draft.other = None
        if version and (holder is None or version != version_of(holder)):
            raise changed(animal)
        try:
            if holder and not version:
                draft.stop = "taken"
            else:
                options = service.options | {"box": [own.box for own in usable]}
                change = site.gallery.enroll(
                    animal,
                    _uploads(service, key, usable),
                    force,
                    attributes=draft.attributes,
                    **options,
                )
                if change.photos:
                    service.kept.save_draft(key, Draft(sent=change.key))
                    return address("/animal", id=animal, done=change.key)
                draft.notes = [f"{animal} has these photos already"]
        except ConflictError as error:
            draft.stop, draft.reason, draft.other = "refused", str(error), error.other
    service.kept.save_draft(key, draft)
    return f"/enrol/{key}"


class Drafts:
    def __init__(self, site: Site) -> None:
        self._site, self._service, self._kept = site, site.service, site.service.kept
        site.page("/", partial(self.show, "identify"))
        for job, send in (("identify", self.identify), ("enrol", self.enrol)):
            site.page(f"/{job}", partial(self.show, job))
            site.page(f"/{job}/{{draft}}", partial(self.show, job))
            site.page(f"/{job}/{{draft}}/{{photo}}", partial(self.choose_head, job))
            for name, act in (
                ("add", self.add),
                ("drop", self.drop),
                ("mark", self.mark),
                ("send", send),
            ):
                site.action(f"/{job}/{{draft}}/{name}", partial(self._act, job, act))
        site.page("/kept/{key}/{photo}", self.picture)

    def show(self, job: str, given: Given) -> Response:
        key, gallery = given["draft"] or self._kept.new_draft(), self._site.gallery
        draft = self._kept.draft(key)
        if draft is None and given["draft"]:
            raise HTTPException(
                404, f"those photos are gone: unsent ones are kept for {DRAFT_DAYS} days"
            )
        draft = draft or Draft(animal=given["animal"])
        if draft.sent:
            entry = self._site.entry(draft.sent)
            views = self._kept.case(draft.sent)["result"]["views"] if job == "identify" else []
            return self._site.render("sent", tab=job, key=draft.sent, entry=entry, views=views)
        if job == "identify" and not draft.photos and not gallery.list():
            return self._site.render("empty", tab=job)
        turns = [own.turn for own in draft.photos if own.turn is not None and not own.flaw]
        names = gallery.attribute_names()
        return self._site.render(
            job,
            tab=job,
            key=key,
            draft=draft,
            advice=_ADVICE,
            angles=[
                own.turn is not None and angles.ANGLES[angles.angle(own.turn)]
                for own in draft.photos
            ],
            missing=angles.in_words(angles.missing(turns)) if turns else None,
            fields={
                name: draft.attributes.get(name, "")
                for name in (*names[:_OFFERED], *draft.attributes)
            },
            names=names,
            holder=gallery.get(draft.animal) if draft.animal and job == "enrol" else None,
            other=gallery.get(draft.other) if draft.other else None,
        )

    def choose_head(self, job: str, given: Given) -> Response:
        draft = self._kept.draft(given["draft"])
        photos = [own for own in (draft.photos if draft else ()) if own.sha256 == given["photo"]]
        if not photos:
            return RedirectResponse(f"/{job}/{given['draft']}", 303)
        return self._site.render("head", tab=job, key=given["draft"], photo=photos[0])

    def picture(self, given: Given) -> Response:
        data = self._kept.photo(given["key"], given["photo"])
        return Response(drawn(data, 1200 if given["large"] else 480), media_type="image/jpeg")

    def add(self, key: str, draft: Draft, given: Given) -> None:
        """A file that cannot be used is named, and the others are added."""
        for upload in uploaded(given.files):
            try:
                add_photo(self._service, key, draft, upload)
            except PhotoError as error:
                draft.notes.append(f"Not added: {error}")

    def drop(self, key: str, draft: Draft, given: Given) -> None:
        draft.photos = [own for own in draft.photos if own.sha256 != given["photo"]]

    def mark(self, key: str, draft: Draft, given: Given) -> None:
        box = given["box"] or ",".join(given[side] for side in ("left", "top", "right", "bottom"))
        draft.photos = [
            _rated(self._service, key, own, box) if own.sha256 == given["photo"] else own
            for own in draft.photos
        ]

    def identify(self, key: str, draft: Draft, given: Given) -> str:
        _check(draft, given)
        claim, filters = (
            draft.animal or None,
            {given["where"]: given["equals"]} if given["equals"].strip() else None,
        )
        if claim and filters:
            raise OptionError("a claim is checked against the whole herd: leave the filter empty")
        uploads, marked = (
            _uploads(self._service, key, draft.photos),
            [own.box for own in draft.photos],
        )
        case, _ = self._service.ask(uploads, claim, query=draft.query, box=marked, where=filters)
        self._kept.save_draft(key, Draft(sent=case))
        return f"/cases/{case}"

    def enrol(self, key: str, draft: Draft, given: Given) -> str:
        """A button that overrides a stop holds only for the ID that it names."""
        _check(draft, given)
        if given["to"]:
            return enrol(
                self._site,
                key,
                replace(draft, animal=given["to"], attributes={}),
                given["version"],
                False,
            )
        is_as_shown = given.typed("animal", "the animal's ID") == given["shown"]
        version, force = (
            given["version"] if is_as_shown else "",
            is_as_shown and bool(given["force"]),
        )
        return enrol(self._site, key, draft, version, force)

    def _act(self, job: str, act: Callable[[str, Draft, Given], str | None], given: Given) -> str:
        """What has been typed is saved with every action."""
        key = given["draft"]
        draft = self._kept.draft(key) or Draft()
        if draft.sent:
            return (
                f"/cases/{draft.sent}" if job == "identify" and not given.files else f"/{job}/{key}"
            )
        if "animal" in given.form:
            draft.animal, draft.query = given["animal"].strip(), given["query"].strip()
            draft.attributes = attributes.checked(given.attributes)
        draft.notes, draft.stop, draft.reason, draft.other = [], None, None, None
        if went := act(key, draft, given):
            return went
        self._kept.save_draft(key, draft)
        return f"/{job}/{key}"


def _check(draft: Draft, given: Given) -> None:
    if not draft.photos:
        raise OptionError("add a photo first")
    if given["photos_version"] != draft.version:
        raise changed("the set of photos")


def _uploads(service: Service, key: str, photos: list[DraftPhoto]) -> list[Upload]:
    return [Upload(own.name, service.kept.photo(key, own.sha256)) for own in photos]


def _rated(service: Service, key: str, held: DraftPhoto, given: Box | str | None) -> DraftPhoto:
    """With the `given` box, or with the head left to the locator."""
    photo = load(service.kept.photo(key, held.sha256), held.name)
    [box] = Options(box=[given]).boxes
    view = service.framer.view(photo, box)
    return replace(
        held,
        size=photo.size,
        heads=held.heads if box else [boxes.in_pixels(own, photo.size) for own in view.boxes],
        box=boxes.in_pixels(checked_box(box, photo), photo.size) if box else None,
        flaw=quality.worst(PhotoRecord.of(view).flaws),
        kind=view.kind,
        turn=angles.degrees(view.grey) if view.kind == "face" else None,
    )
