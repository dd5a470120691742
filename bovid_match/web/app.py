"""Put the pages, the API and the guard together."""

import mimetypes
from functools import partial
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.middleware.cors import CORSMiddleware

from bovid_match.errors import BovidError, ConflictError
from bovid_match.gallery.gallery import Gallery
from bovid_match.reports import pages
from bovid_match.web import api, screens
from bovid_match.web.guard import Access, Guard
from bovid_match.web.refusals import refusal
from bovid_match.web.service import Service

_STATIC = Path(__file__).parent / "static"
# Python reads these from the Windows registry, where other programs may have changed them.
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".html": "text/html"}


def create_app(gallery: Gallery, options: dict[str, Any], access: Access) -> FastAPI:
    """`options` are the fields of `Options`, for every request."""
    service = Service(gallery, options)
    service.kept.tidy()
    app = FastAPI(
        title="bovid-match",
        version=version("bovid-match"),
        docs_url=None,
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    for suffix, media_type in _MEDIA_TYPES.items():
        mimetypes.add_type(media_type, suffix)
    app.add_middleware(Guard, access=access)
    if access.origins:  # outside the guard, as a browser's preflight has no token
        app.add_middleware(
            CORSMiddleware,
            allow_origins=list(access.origins),
            allow_methods=["GET", "POST"],
            allow_headers=["authorization"],
            expose_headers=["x-case", "location", "retry-after"],
        )
    for kind in (BovidError, OSError, HTTPException, RequestValidationError):
        app.add_exception_handler(kind, partial(_explained, service))
    app.include_router(api.router(service))
    app.include_router(screens.router(service), include_in_schema=False)
    app.get("/evidence.css", include_in_schema=False)(lambda: FileResponse(pages.STYLE))
    app.mount("/static", StaticFiles(directory=_STATIC))
    return app


def _explained(service: Service, request: Request, error: Exception) -> Response:
    if isinstance(error, HTTPException):
        return refusal(request, error.status_code, error.detail, headers=error.headers)
    if isinstance(error, RequestValidationError):
        return refusal(
            request, 422, "; ".join(f"{own['loc'][-1]}: {own['msg']}" for own in error.errors())
        )
    if not isinstance(error, BovidError):
        return refusal(request, 507, f"the server's disk failed: {getattr(error, 'strerror', '')}")
    text = service.without_paths(str(error))
    if isinstance(error, ConflictError):
        return refusal(request, 409, text, error.code, animal=error.other)
    return refusal(request, 400, text, error.code)
