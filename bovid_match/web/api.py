"""The JSON API. Results are those that the command line prints."""

import json
import os
import tempfile
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, Form, Query, Request, Security
from fastapi.responses import HTMLResponse, JSONResponse, Response
from fastapi.security import HTTPBearer
from starlette.exceptions import HTTPException

from bovid_match.errors import OptionError
from bovid_match.gallery.attributes import names_in, value_of
from bovid_match.gallery.herd import Animal
from bovid_match.gallery.naming import file_name
from bovid_match.options import values_by_name
from bovid_match.reports import pages
from bovid_match.tables import spreadsheet
from bovid_match.web import schemas
from bovid_match.web.service import Service, uploaded

_UPLOAD = Form(media_type="multipart/form-data")
_WORKBOOK = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"
_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": schemas.Error, "description": description}
    for status, description in (
        (409, "An enrolment was stopped"),
        (422, "A field is missing, unknown or malformed"),
        ("4XX", "The request was refused"),
    )
}


class Json(JSONResponse):
    """As the command line prints it."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def router(service: Service) -> APIRouter:
    """The guard checks the token. It is named here for the sake of /openapi.json."""
    api, routes = (
        _Api(service),
        APIRouter(
            prefix="/api", responses=_ERRORS, dependencies=[Security(HTTPBearer(auto_error=False))]
        ),
    )

    def add(
        method: str, path: str, answer: Any, gives: Any, status: int = 200, has_query: bool = False
    ) -> None:
        """It `gives` a schema, or a file of this media type."""
        is_file = isinstance(gives, str)
        routes.add_api_route(
            path,
            answer,
            methods=[method],
            operation_id=answer.__name__,
            status_code=status,
            response_model=None if is_file else gives,
            response_class=Response if is_file else Json,
            responses={
                200: {"content": {gives: {"schema": {"type": "string", "format": "binary"}}}}
            }
            if is_file
            else None,
            dependencies=[] if has_query else [Depends(_no_query)],
        )

    add("GET", "/health", api.health, schemas.Health)
    add("POST", "/identify", api.identify, schemas.Result)
    add("POST", "/verify", api.verify, schemas.Result)
    add("POST", "/scan", api.scan, schemas.Scan)
    for change in (
        api.enroll,
        api.set,
        api.rename,
        api.unmerge,
        api.remove,
        api.restore,
        api.erase,
        api.empty_trash,
        api.decide,
    ):
        add("POST", f"/{change.__name__.replace('_', '-')}", change, schemas.Change)
    add("GET", "/animals", api.animals, schemas.Animals, has_query=True)
    add("GET", "/animals.csv", api.animals_as_csv, "text/csv", has_query=True)
    add("GET", "/animals.xlsx", api.animals_as_workbook, _WORKBOOK, has_query=True)
    add("GET", "/photos/{photo}", api.photo, "image/jpeg", has_query=True)
    add("GET", "/log", api.log, schemas.Log, has_query=True)
    add("GET", "/trash", api.trash, schemas.Trash)
    add("GET", "/reviews", api.reviews, schemas.Reviews)
    add("GET", "/cases/{case}", api.case, schemas.Result)
    add("GET", "/cases/{case}/evidence", api.evidence, "text/html")
    add("GET", "/cases/{case}/report", api.report, "text/html")
    add("GET", "/cases/{case}/report.html", api.report_to_save, "text/html")
    add("POST", "/duplicates", api.search_for_duplicates, schemas.Started, 202)
    add("GET", "/duplicates", api.duplicates, schemas.Duplicates, has_query=True)
    return routes


async def _no_query(request: Request) -> None:
    for name in request.query_params:
        raise HTTPException(422, f"{name}: this route takes nothing in its address")


class _Api:
    def __init__(self, service: Service) -> None:
        self._service, self._gallery = service, service.gallery

    async def health(self) -> Response:
        return Json({"status": "ok", "version": version("bovid-match")})

    async def identify(self, given: Annotated[schemas.IdentifyRequest, _UPLOAD]) -> Response:
        """Which enrolled animal is it? The header X-Case has its key, and Location its report."""
        return await self._answer(given, None, where=values_by_name(given.where))

    async def verify(self, given: Annotated[schemas.VerifyRequest, _UPLOAD]) -> Response:
        """Is it this animal?"""
        return await self._answer(given, given.animal)

    async def scan(self, given: Annotated[schemas.ScanRequest, _UPLOAD]) -> Response:
        """Name every animal in these photos and clips."""
        return await self._service.work(lambda: self._scanned(given))

    async def enroll(self, given: Annotated[schemas.EnrollRequest, _UPLOAD]) -> Response:
        """Answers 409 if the photos match another animal or contradict this one, unless forced."""
        attributes = {name: own[-1] for name, own in values_by_name(given.attribute).items()}
        options = self._options(given, "box", "false_match_rate")
        change = await self._service.work(
            lambda: self._gallery.enroll(
                given.animal, uploaded(given.photos), given.force, attributes=attributes, **options
            )
        )
        return Json(change.to_dict())

    def set(self, given: schemas.SetRequest) -> Response:
        """Change an animal's attributes."""
        return Json(self._gallery.set(given.animal, given.attributes).to_dict())

    def rename(self, given: schemas.RenameRequest) -> Response:
        return Json(self._gallery.rename(given.animal, given.new, given.merge).to_dict())

    def unmerge(self, given: schemas.UnmergeRequest) -> Response:
        """Take back the merge with this key."""
        return Json(self._gallery.unmerge(given.key).to_dict())

    def remove(self, given: schemas.RemoveRequest) -> Response:
        """Move an animal, or these photos of it, to the trash."""
        return Json(self._gallery.remove(given.animal, given.photos).to_dict())

    def restore(self, given: schemas.RestoreRequest) -> Response:
        """Bring back an animal's last removal, or the one with this key."""
        return Json(self._gallery.restore(given.animal, given.merge, given.key).to_dict())

    def erase(self, given: schemas.EraseRequest) -> Response:
        """Destroy all that the gallery holds of an animal. It cannot be undone."""
        return Json(self._gallery.erase(given.animal, by=given.by).to_dict())

    def empty_trash(self, given: schemas.Signed) -> Response:
        return Json(self._gallery.empty_trash(given.by).to_dict())

    def decide(self, given: schemas.DecideRequest) -> Response:
        """Log what a person decided about a case, or about a pair of suspected duplicates."""
        if (given.case is None) == (given.pair is None):
            raise OptionError("give either a case or a pair")
        if given.case is not None:
            self._service.kept.case(given.case)
        return Json(self._gallery.decide(**given.model_dump()).to_dict())

    def animals(self, given: Annotated[schemas.AnimalsQuery, Query()]) -> Response:
        found = self._found(given)
        page = [
            own.to_dict() | {"photo_ids": list(map(self._service.photo_id, own.photos))}
            for own in found[given.offset : given.offset + given.limit]
        ]
        return Json({"total": len(found), "animals": page})

    def animals_as_csv(self, given: Annotated[schemas.HerdQuery, Query()]) -> Response:
        return _download(spreadsheet.as_csv(self._rows(given)), "animals.csv", "text/csv")

    def animals_as_workbook(self, given: Annotated[schemas.HerdQuery, Query()]) -> Response:
        return _download(spreadsheet.as_workbook(self._rows(given)), "animals.xlsx", _WORKBOOK)

    async def photo(self, photo: str, given: Annotated[schemas.PhotoQuery, Query()]) -> Response:
        data = await self._service.work(lambda: self._service.photo(photo, given.side))
        return Response(data, media_type="image/jpeg")

    def log(self, given: Annotated[schemas.LogQuery, Query()]) -> Response:
        """Newest first."""
        entries = self._gallery.log(animal=given.animal, since=given.since, until=given.until)
        page = islice(entries, given.offset, given.offset + given.limit)
        return Json({"entries": [own.to_dict() for own in page]})

    def trash(self) -> Response:
        return Json({"removals": [own.to_dict() for own in self._gallery.trash()]})

    def reviews(self) -> Response:
        """The kept cases for review that nobody has decided, newest first."""
        return Json({"cases": self._service.open_reviews()})

    async def case(self, case: str) -> Response:
        return Json((await self._service.work(lambda: self._service.result(case))).to_dict())

    async def evidence(self, case: str) -> Response:
        """The verdict and its pictures, as part of a page."""
        return HTMLResponse(await self._page(lambda result: pages.evidence(result), case))

    async def report(self, case: str) -> Response:
        return HTMLResponse(
            await self._page(lambda result: pages.answers([result], "report.html"), case)
        )

    async def report_to_save(self, case: str) -> Response:
        page = await self._page(lambda result: pages.answers([result]), case)
        return _download(page, f"report-{case[:15]}.html", "text/html")

    async def search_for_duplicates(self) -> Response:
        self._service.search.start()
        return Json({"state": self._service.search.state}, 202)

    def duplicates(self, given: Annotated[schemas.DuplicatesQuery, Query()]) -> Response:
        """How far the search is, and the pairs that nobody has decided yet."""
        search, where = self._service.search, values_by_name(given.where)
        progress = {name: getattr(search, name) for name in ("state", "error", "done", "total")}
        wanted = {own.animal for own in self._gallery.list(where)} if where else None
        pairs = [
            own.to_dict()
            for own in (search.pairs() if progress["state"] == "done" else [])
            if (given.decided or not own.decision)
            and (wanted is None or wanted.intersection(own.animals))
        ]
        return Json(progress | {"pairs": pairs})

    def _options(self, given: schemas.Strict, *names: str) -> dict[str, Any]:
        return self._service.options | {n: own for n in names if (own := getattr(given, n))}

    async def _answer(
        self, given: schemas.IdentifyRequest | schemas.VerifyRequest, claim: str | None, **more: Any
    ) -> Response:
        options = given.model_dump(include={"method", "top", "false_match_rate", "box", "query"})
        key, result = await self._service.work(
            lambda: self._service.ask(uploaded(given.photos), claim, **options, **more)
        )
        return Json(
            result.to_dict(), headers={"location": f"/api/cases/{key}/report", "x-case": key}
        )

    def _scanned(self, given: schemas.ScanRequest) -> Response:
        """Each upload gets a folder, as two may have one name. The folders are left out of the answer."""
        options = self._options(given, "method", "top", "false_match_rate")
        with tempfile.TemporaryDirectory() as scratch:
            paths = []
            for number, upload in enumerate(uploaded(given.photos)):
                paths.append(Path(scratch, str(number), file_name(upload.name, None, "")))
                paths[-1].parent.mkdir()
                paths[-1].write_bytes(upload.data)
            done = self._gallery.scan(paths, where=values_by_name(given.where), **options)
            sightings = [own.to_dict() for own in done]
        text = json.dumps({"sightings": sightings, "unread": done.unread, "empty": done.empty})
        for path in paths:
            text = text.replace(json.dumps(f"{path.parent}{os.sep}")[1:-1], "")
        return Response(text, media_type="application/json")

    def _found(self, given: schemas.HerdQuery) -> list[Animal]:
        found = self._service.animals(given.search, values_by_name(given.where))
        return [own for own in found if given.animal in (None, own.animal)]

    def _rows(self, given: schemas.HerdQuery) -> list[list[Any]]:
        found = self._found(given)
        names = names_in(own.attributes for own in found)
        rows = (
            [own.animal, len(own.photos), own.newest, *(value_of(own.attributes, n) for n in names)]
            for own in found
        )
        return [["animal", "photos", "newest", *names], *rows]

    async def _page(self, draw: Any, case: str) -> bytes:
        text = await self._service.work(lambda: draw(self._service.result(case)))
        return self._service.without_paths(text).encode(errors="replace")


def _download(data: bytes, name: str, media_type: str) -> Response:
    return Response(
        data, 200, {"content-disposition": f'attachment; filename="{name}"'}, media_type
    )
