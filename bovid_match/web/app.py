"""The routes."""

import asyncio
import io
import json
import mimetypes
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import Body, FastAPI, File, Form, Query, Request, UploadFile
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, HTMLResponse, JSONResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from bovid_match import threads
from bovid_match.errors import BovidError, ConflictError, OptionError
from bovid_match.gallery import ids
from bovid_match.gallery.gallery import Gallery
from bovid_match.matcher.result import Result
from bovid_match.options import MAX_VIEWS, Options
from bovid_match.photos.decode import Upload, encoded, fitted, load
from bovid_match.reports import pages
from bovid_match.tables import spreadsheet
from bovid_match.threads import Outcome
from bovid_match.web.guard import Access, Guard, refusal
from bovid_match.web.state import Cases, PhotoIds, Search

_STATIC = Path(__file__).parent / "static"
# Python reads these from the Windows registry, where other programs may have changed them.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}
Photos = Annotated[list[UploadFile], File(description="Photos or clips of one animal")]
Top = Annotated[int | None, Form(ge=1, le=100)]
Choice = Annotated[str | None, Form()]
Boxes = Annotated[
    list[str] | None, Form(description="left,top,right,bottom or auto, for each photo")
]
Field = Annotated[str, Body(embed=True)]


class _Json(JSONResponse):
    """As the command line prints it."""

    def render(self, content: Any) -> bytes:
        return json.dumps(content).encode()


def create_app(gallery: Gallery, options: dict[str, Any], access: Access) -> FastAPI:
    """`options` are the fields of `Options`, for every request."""
    Options(**options)
    app = FastAPI(
        title="bovid-match",
        version=version("bovid-match"),
        docs_url=None,
        redoc_url=None,
        default_response_class=_Json,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.add_middleware(Guard, access=access)
    for kind in (BovidError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, _explained)
    service = _Service(gallery, options)
    for route in (service.health, service.animals, service.duplicates):
        app.get(f"/api/{route.__name__}")(route)
    for name in ("identify", "verify", "enroll", "rename", "remove", "restore", "decide"):
        app.post(f"/api/{name}")(getattr(service, name))
    app.post("/api/duplicates", status_code=202)(service.search_for_duplicates)
    app.get("/api/animals.csv")(service.animals_as_csv)
    app.get("/api/photos/{photo}")(service.photo)
    app.get("/api/cases/{case}/evidence")(service.evidence)
    app.get("/api/cases/{case}/report")(service.report)
    app.get("/evidence.css", include_in_schema=False)(lambda: FileResponse(pages.STYLE))
    app.get("/", include_in_schema=False)(lambda: FileResponse(_STATIC / "index.html"))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


class _Service:
    def __init__(self, gallery: Gallery, options: dict[str, Any]) -> None:
        self._gallery, self._options = gallery, options
        self._cases, self._photos, self._search = Cases(), PhotoIds(), Search(gallery, options)
        # Only these threads hold pixels, which bounds the memory whatever the queue's length.
        self._workers = ThreadPoolExecutor(threads.count() + 1, "request")

    async def health(self) -> dict[str, str]:
        return {"status": "ok", "version": version("bovid-match")}

    async def identify(
        self, photos: Photos, method: Choice = None, top: Top = None, box: Boxes = None
    ) -> Response:
        """Which enrolled animal is it? The header Location leads to the report."""
        options = self._merged(method, top, box)
        return await self._answer(lambda own: self._gallery.identify(*own, **options), photos)

    async def verify(
        self,
        animal: Annotated[str, Form()],
        photos: Photos,
        method: Choice = None,
        box: Boxes = None,
    ) -> Response:
        """Is it this animal?"""
        options = self._merged(method, None, box)
        return await self._answer(lambda own: self._gallery.verify(animal, *own, **options), photos)

    async def enroll(
        self,
        animal: Annotated[str, Form()],
        photos: Photos,
        force: Annotated[bool, Form()] = False,
        box: Boxes = None,
    ) -> Response:
        """Answers 409 if the photos match another animal or contradict this one, unless forced."""
        options = self._merged(None, None, box)
        change = await self._with(
            photos, lambda own: self._gallery.enroll(animal, own, force, **options)
        )
        return _Json(change.to_dict())

    def rename(self, animal: Field, new: Field, merge: Annotated[bool, Body()] = False) -> Response:
        return _Json(self._gallery.rename(animal, new, merge).to_dict())

    def remove(self, animal: Field, photos: Annotated[list[str] | None, Body()] = None) -> Response:
        """Move an animal, or these photos of it, to the trash."""
        return _Json(self._gallery.remove(animal, photos).to_dict())

    def restore(self, animal: Field, merge: Annotated[bool, Body()] = False) -> Response:
        """Bring back what was last removed from an animal."""
        return _Json(self._gallery.restore(animal, merge).to_dict())

    def decide(
        self,
        decision: Annotated[str, Body(max_length=2000)],
        animal: Annotated[str | None, Body()] = None,
        case: Annotated[str | None, Body()] = None,
        pair: Annotated[tuple[str, str] | None, Body()] = None,
    ) -> Response:
        """Log what a person decided about a case, or about a pair of suspected duplicates."""
        if (case is None) == (pair is None):
            raise OptionError("give either a case or a pair")
        subject = {"pair": pair} if case is None else {"result": self._cases[case].to_dict()}
        return _Json(self._gallery.decide(decision, animal, **subject).to_dict())

    def animals(
        self,
        search: str = "",
        animal: str | None = None,
        offset: Annotated[int, Query(ge=0)] = 0,
        limit: Annotated[int, Query(ge=0, le=1000)] = 100,
    ) -> Response:
        """`search` finds part of an ID, ignoring case and spaces; `animal` finds one exactly."""
        wanted = "".join(ids.folded(search).split())
        found = [
            own
            for own in self._gallery.list()
            if animal in (None, own.animal)
            and (not wanted or wanted in "".join(ids.folded(own.animal).split()))
        ]
        page = [
            own.to_dict() | {"photo_ids": [self._photos.of(path) for path in own.photos]}
            for own in found[offset : offset + limit]
        ]
        return _Json({"total": len(found), "animals": page})

    def animals_as_csv(self) -> Response:
        stream = io.StringIO()
        spreadsheet.write(
            stream,
            [("animal", "photos"), *((a.animal, len(a.photos)) for a in self._gallery.list())],
        )
        headers = {"content-disposition": 'attachment; filename="animals.csv"'}
        return Response(stream.getvalue().encode("utf-8-sig", "replace"), 200, headers, "text/csv")

    async def photo(
        self, photo: str, side: Annotated[int, Query(ge=32, le=2000)] = 480
    ) -> Response:
        """Drawn afresh as a JPEG, so it has no GPS or other tags."""
        path = self._gallery.path / self._photos[photo]

        def draw() -> bytes:
            if not path.is_file():
                raise HTTPException(404, "no such photo")
            pixels = load(path, side=side / 2).pixels
            return encoded(fitted(pixels, min(side, max(pixels.shape))))

        return Response(await self._work(draw), media_type="image/jpeg")

    async def evidence(self, case: str) -> HTMLResponse:
        """The verdict and its pictures, as part of a page."""
        result = self._cases[case]
        return _page(await self._work(lambda: pages.evidence(result)))

    async def report(self, case: str) -> HTMLResponse:
        result = self._cases[case]
        return _page(await self._work(lambda: pages.answers([result])))

    async def search_for_duplicates(self) -> dict[str, str]:
        self._search.start()
        return {"state": self._search.state}

    def duplicates(self) -> Response:
        """How far the search is, and the pairs that nobody has decided yet."""
        progress = {
            name: getattr(self._search, name) for name in ("state", "error", "done", "total")
        }
        pairs = self._search.open_pairs() if progress["state"] == "done" else []
        return _Json(progress | {"pairs": [pair.to_dict() for pair in pairs]})

    def _merged(
        self, method: str | None, top: int | None, boxes: list[str] | None
    ) -> dict[str, Any]:
        given = {"method": method, "top": top, "box": boxes}
        return self._options | {name: value for name, value in given.items() if value}

    async def _answer(
        self, ask: Callable[[list[Upload]], Result], photos: list[UploadFile]
    ) -> Response:
        result = await self._with(photos, ask)
        case = self._cases.add(result, sum(photo.size or 0 for photo in photos))
        return _Json(
            result.to_dict(), headers={"location": f"/api/cases/{case}/report", "x-case": case}
        )

    async def _with(
        self, photos: list[UploadFile], work: Callable[[list[Upload]], Outcome]
    ) -> Outcome:
        if len(photos) > MAX_VIEWS:
            raise HTTPException(413, f"more than the limit of {MAX_VIEWS} photos")
        return await self._work(
            lambda: work([Upload(p.filename or "photo", p.file.read()) for p in photos])
        )

    async def _work(self, work: Callable[[], Outcome]) -> Outcome:
        return await asyncio.wrap_future(self._workers.submit(work))


def _page(text: str) -> HTMLResponse:
    return HTMLResponse(text.encode(errors="replace"))


def _explained(request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(error.status_code, error.detail, **error.headers or {})
    if isinstance(error, RequestValidationError):
        return refusal(422, "; ".join(f"{own['loc'][-1]}: {own['msg']}" for own in error.errors()))
    return refusal(409 if isinstance(error, ConflictError) else 400, str(error))
