"""Say why a request was refused: as JSON to a program, and as a page to a person."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response

from bovid_match.reports import pages

_CODES = {
    400: "bad_request",
    401: "no_token",
    403: "forbidden",
    404: "not_found",
    408: "stalled",
    412: "changed",
    413: "too_large",
    422: "malformed",
    429: "busy",
    503: "stopping",
    507: "disk",
}
TEMPLATES = pages.TEMPLATES.overlay(
    loader=jinja2.FileSystemLoader([Path(__file__).parent / "templates", pages.STYLE.parent])
)


def refusal(
    request: Request,
    status: int,
    text: str,
    code: str | None = None,
    headers: Mapping[str, str] | None = None,
    **more: Any,
) -> Response:
    text = text.encode(errors="replace").decode()  # a file name may hold half a surrogate pair
    if "text/html" in request.headers.get("accept", ""):
        page = TEMPLATES.get_template("refused.html").render(status=status, text=text)
        return HTMLResponse(page, status, headers)
    fields = {"error": text, "code": code or _CODES.get(status, "bad_request"), **more}
    return Response(json.dumps(fields), status, headers, "application/json")
