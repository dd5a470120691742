"""Refuse a request before its body is read: wrong host, other site, no token, too large, slow or many."""

import asyncio
import ipaddress
import secrets
import time
from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from bovid_match.web.refusals import refusal

MAX_UPLOAD_BYTES = 200_000_000  # a minute of a phone's 1080p video, or 32 of its photos
MAX_JSON_BYTES = 100_000
# Requests under way. A POST counts as arriving until its body is in, so slow ones block no others.
MAX_QUEUE = {"arriving": 256, "POST": 32, "GET": 256}
STALL_SECONDS = 20.0  # without a byte of the body
_SLOWEST = 2_000  # bytes a second, on average; a bad 2G link is faster
_CLOSE = {"connection": "close"}
_COOKIE_SECONDS = 30 * 86_400
_HEADERS = {
    "content-security-policy": (
        "default-src 'self'; img-src 'self' data: blob:; style-src 'self' 'unsafe-inline'; "
        "frame-ancestors 'none'; base-uri 'none'; form-action 'self'"
    ),
    "cross-origin-resource-policy": "same-origin",
    "referrer-policy": "same-origin",
    "x-content-type-options": "nosniff",
    "cache-control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """Without a `token`, only loopback is served. `names` are DNS names that clients may use.

    Pages of the `origins` may call the API.
    """

    token: str | None = None
    names: Collection[str] = ()
    origins: Collection[str] = ()


def is_loopback(host: str) -> bool:
    return host == "localhost" or bool((address := _address(host)) and address.is_loopback)


class _Body:
    """A request's body, held to its limits of size and of time."""

    def __init__(self, request: Request, receive: Receive) -> None:
        is_upload = request.headers.get("content-type", "").startswith("multipart/form-data")
        self._limit = MAX_UPLOAD_BYTES if is_upload else MAX_JSON_BYTES
        self._check_size(int(request.headers.get("content-length", 0)))
        self._receive, self._received, self._start = receive, 0, time.monotonic()
        self.is_complete = False

    async def receive(self) -> Message:
        if self.is_complete:  # the app is now listening for the client to leave
            return await self._receive()
        behind = max(time.monotonic() - self._start - self._received / _SLOWEST, 0)
        try:
            async with asyncio.timeout(STALL_SECONDS - behind):
                message = await self._receive()
        except TimeoutError:
            raise HTTPException(408, "the upload stalled: send it again", _CLOSE) from None
        self._received += len(message.get("body", b""))
        self._check_size(self._received)
        self.is_complete = not message.get("more_body")
        return message

    def _check_size(self, size: int) -> None:
        if size > self._limit:
            megabytes = self._limit / 10**6
            raise HTTPException(413, f"the request is larger than the limit of {megabytes:g} MB")


class Guard:
    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access
        self._waiting = dict.fromkeys(MAX_QUEUE, 0)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        request = Request(scope)
        queue = "arriving" if request.method == "POST" else "GET"

        async def marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                for name, value in _HEADERS.items():
                    MutableHeaders(scope=message).setdefault(name, value)
            await send(message)

        async def counted() -> Message:
            nonlocal queue
            message = await body.receive()
            if body.is_complete and queue == "arriving":
                self._enter("POST")
                self._waiting[queue] -= 1
                queue = "POST"
            return message

        try:
            answer = self._outsider(request)
            if not answer:
                body = _Body(request, receive)
                self._enter(queue)
        except HTTPException as error:
            answer = refusal(request, error.status_code, error.detail, headers=error.headers)
        if answer:
            return await answer(scope, receive, marked)
        try:
            return await self._app(scope, counted, marked)
        except asyncio.CancelledError:  # after Ctrl-C; the server would print it as a traceback
            with suppress(RuntimeError):  # the answer has begun already
                return await refusal(request, 503, "the server is stopping", headers=_CLOSE)(
                    scope, receive, marked
                )
        finally:
            self._waiting[queue] -= 1

    def _enter(self, queue: str) -> None:
        """An upload is refused before it is sent if there would be no room for it."""
        needed = (queue, "POST") if queue == "arriving" else (queue,)
        if any(self._waiting[name] >= MAX_QUEUE[name] for name in needed):
            raise HTTPException(
                429, "too many requests are waiting: try again", {"retry-after": "2"}
            )
        self._waiting[queue] += 1

    def _outsider(self, request: Request) -> Response | None:
        headers, token = request.headers, self._access.token
        host = headers.get("host", "").lower()
        if not self._is_ours(host):
            return refusal(
                request, 403, "this host name is not served: start the server with --allow-host"
            )
        opening = request.method == "GET" and request.scope["path"] == "/"
        if self._is_from_another_site(request, host):
            return refusal(request, 403, "pages of other sites may not call this server")
        if token is None:
            return None
        cookie = f"bovid-{(request.scope['server'] or ('', 0))[1]}"  # cookies ignore the port
        if opening and _same(request.query_params.get("token", ""), token):
            response = RedirectResponse("/", 303)  # which takes the token out of the address bar
            response.set_cookie(cookie, token, _COOKIE_SECONDS, httponly=True, samesite="lax")
            return response
        offered = (
            headers.get("authorization", "").removeprefix("Bearer "),
            request.cookies.get(cookie, ""),
        )
        if any(_same(own, token) for own in offered):
            return None
        advice = "scan the QR code, or open the link that the server printed"
        return refusal(request, 401, advice, headers={"www-authenticate": "Bearer"})

    def _is_from_another_site(self, request: Request, host: str) -> bool:
        """A link to one of our pages may be followed from anywhere, as from an email."""
        headers, is_api = request.headers, request.scope["path"].startswith(("/api/", "/openapi"))
        origin = headers.get("origin", f"http://{host}").lower()
        if origin in self._access.origins:
            return not is_api
        is_link = request.method == "GET" and headers.get("sec-fetch-dest") == "document"
        is_foreign = headers.get("sec-fetch-site", "none") not in ("none", "same-origin")
        return origin not in (f"http://{host}", f"https://{host}") or (is_foreign and not is_link)

    def _is_ours(self, host: str) -> bool:
        """Another site can point its own name at this machine, but it cannot own an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
        except ValueError:
            return False
        return (
            is_loopback(name)
            or name in self._access.names
            or bool(self._access.token and _address(name))
        )


def _address(host: str) -> ipaddress.IPv4Address | ipaddress.IPv6Address | None:
    try:
        return ipaddress.ip_address(host)
    except ValueError:
        return None


def _same(offered: str, token: str) -> bool:
    return secrets.compare_digest(offered.encode(), token.encode())
