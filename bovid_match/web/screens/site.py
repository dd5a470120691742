"""How a page is drawn, and how its forms act.

A form names what it acts on, with the version that the page showed, and is refused if that has
changed. It also has a token, by which the same form sent again only leads to the same page.
"""

import secrets
import threading
from collections import OrderedDict
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlencode

from fastapi import APIRouter, Request
from fastapi.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.datastructures import FormData, UploadFile
from starlette.exceptions import HTTPException

from bovid_match.errors import OptionError
from bovid_match.gallery import journal
from bovid_match.gallery.herd import Animal
from bovid_match.gallery.journal import Change
from bovid_match.runtime import digest_of
from bovid_match.web.refusals import TEMPLATES
from bovid_match.web.service import Service

_REMEMBERED = 1000  # forms that have been acted on
_LOCKS = 64
_MOST_TEXT = 10_000  # characters in a field


@dataclass(frozen=True)
class Given:
    """The parts of a request's address, and the fields of its form."""

    address: Mapping[str, str]
    form: FormData

    def __getitem__(self, name: str) -> str:
        value = self.form.get(name, self.address.get(name, ""))
        if not isinstance(value, str) or len(value) > _MOST_TEXT:
            raise OptionError(f"{name} must be text of at most {_MOST_TEXT:,} characters")
        return value

    def typed(self, name: str, what: str) -> str:
        if not (value := self[name].strip()):
            raise OptionError(f"type {what} first")
        return value

    def all(self, name: str) -> list[str]:
        return [own for own in self.form.getlist(name) if isinstance(own, str)]

    @property
    def files(self) -> list[UploadFile]:
        return [
            own
            for own in self.form.getlist("photos")
            if isinstance(own, UploadFile) and own.filename
        ]

    @property
    def attributes(self) -> dict[str, str]:
        pairs = list(zip(self.all("name"), self.all("value"), strict=False))
        if any(value.strip() and not name.strip() for name, value in pairs):
            raise OptionError("give the new attribute a name")
        return {name: value for name, value in pairs if name.strip()}

    @property
    def page(self) -> int:
        return int(self["page"]) if self["page"].isdecimal() and len(self["page"]) < 7 else 0


class Site:
    def __init__(self, service: Service) -> None:
        self.service, self.gallery, self.routes = service, service.gallery, APIRouter()
        self.changing = threading.RLock()  # held from checking a version to acting on it
        self._locks = [threading.Lock() for _ in range(_LOCKS)]
        self._done: OrderedDict[str, str] = OrderedDict()

    def page(self, path: str, draw: Callable[[Given], Response]) -> None:
        async def answer(request: Request) -> Response:
            given = Given({**request.query_params, **request.path_params}, FormData())
            return await self.service.work(lambda: draw(given))

        self.routes.get(path)(answer)

    def action(self, path: str, act: Callable[[Given], str]) -> None:
        """`act` gives the address to go to. Actions on one draft, and all others, take turns."""

        def once(given: Given, sent: str) -> str:
            draft = given.address.get("draft")
            with self._locks[hash(draft) % _LOCKS] if draft else self.changing:
                if not given["once"] or (address := self._done.get(sent)) is None:
                    address = self._done[sent] = act(given)
                if len(self._done) > _REMEMBERED:
                    self._done.popitem(last=False)
                return address

        async def answer(request: Request) -> Response:
            async with request.form() as form:
                given = Given({**request.query_params, **request.path_params}, form)
                sent = digest_of(
                    str(request.url),
                    [
                        (n, v if isinstance(v, str) else (v.filename, v.size))
                        for n, v in form.multi_items()
                    ],
                )
                address = await self.service.work(lambda: once(given, sent))
            if request.headers.get("accept") == "application/json":  # the page's script asks so
                return JSONResponse({"go": address})
            return RedirectResponse(address, 303)

        self.routes.post(path)(answer)

    def render(self, template: str, status: int = 200, **values: Any) -> Response:
        helpers = {
            "address": address,
            "version_of": version_of,
            "once": lambda: secrets.token_hex(8),
            "photo_id": self.service.photo_id,
        }
        text = TEMPLATES.get_template(f"{template}.html").render(values | helpers)
        return HTMLResponse(self.service.without_paths(text).encode(errors="replace"), status)

    def unchanged(self, name: str, version: str) -> Animal:
        """The animal, if it is as the page showed it."""
        animal = self.gallery.get(name)
        if animal is None or version_of(animal) != version:
            raise changed(name)
        return animal

    def entry(self, key: str) -> Change | None:
        return (
            next((own for own, _ in journal.entries_with(self.gallery.path, key)), None)
            if key
            else None
        )


def address(path: str, **parts: object) -> str:
    query = urlencode({name: own for name, own in parts.items() if own}, errors="replace")
    return f"{path}?{query}" if query else path


def version_of(animal: Animal) -> str:
    return digest_of(animal.animal, animal.photos, animal.attributes)


def changed(what: str) -> HTTPException:
    return HTTPException(412, f"{what} has changed since this page was shown, so nothing was done")
