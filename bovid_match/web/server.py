"""Listen on a port, with a token wherever another machine could connect."""

import io
import re
import secrets
import socket
from collections.abc import Iterable
from typing import Any

import numpy as np
import psutil
import segno
import uvicorn

from bovid_match.errors import OptionError
from bovid_match.gallery.gallery import Gallery
from bovid_match.web.app import create_app
from bovid_match.web.guard import Access, is_loopback

_TOKEN = re.compile(r"[\w.~-]{12,}", re.ASCII)
_GRACE_SECONDS = 3  # for requests under way after Ctrl-C; a change to the gallery is still finished


class Server:
    """The port is open, and the gallery indexed, once this is made."""

    def __init__(
        self,
        gallery: Gallery,
        options: dict[str, Any],
        host: str,
        port: int,
        token: str | None,
        names: Iterable[str],
        origins: Iterable[str] = (),
    ) -> None:
        if token is not None and not _TOKEN.fullmatch(token):
            raise OptionError("a token is 12 or more letters, digits and . _ ~ -")
        names = {name.lower() for name in names}
        origins = set(map(_origin, origins))
        is_open = not is_loopback(host) or bool(names or origins)  # a name means a proxy in front
        token = token or (secrets.token_urlsafe(18) if is_open else None)
        self._app = create_app(gallery, options, Access(token, {*names, host.lower()}, origins))
        self._socket = socket.create_server(
            (host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET
        )
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        _warm_up(gallery, options)
        ending = f":{self._socket.getsockname()[1]}/" + (f"?token={token}" if token else "")
        self.addresses = [
            f"http://{f'[{name}]' if ':' in name else name}{ending}" for name in _reached_by(host)
        ]
        self.qr_code = "" if is_loopback(host) else _qr_code(self.addresses[0])

    def run(self) -> None:
        """No access log: it would hold the token."""
        config = uvicorn.Config(
            self._app,
            log_level="warning",
            access_log=False,
            server_header=False,
            ws="none",
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        uvicorn.Server(config).run([self._socket])


def _origin(text: str) -> str:
    """As a browser sends it."""
    if not (found := re.fullmatch(r"(https?://[\w.\[\]:-]+)/?", text.lower())):
        raise OptionError(f"an origin is written like https://claims.example.com, not {text}")
    return found[1].removesuffix(":443" if found[1].startswith("https") else ":80")


def _warm_up(gallery: Gallery, options: dict[str, Any]) -> None:
    """Load the models, the kernels and the retrieval embeddings before the first user waits for them."""
    if gallery.index(**options).photos:
        gallery.identify(
            np.random.default_rng(0).integers(0, 256, (96, 96, 3), np.uint8), **options
        )


def _reached_by(host: str) -> list[str]:
    if host not in ("", "0.0.0.0", "::"):
        return [host]
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    own = [a.address for each in psutil.net_if_addrs().values() for a in each if a.family == family]
    # A home or farm network comes before a VPN's or a container's, and loopback last.
    return sorted(
        (a for a in own if "%" not in a),
        key=lambda a: (is_loopback(a), not a.startswith("192.168.")),
    ) or ["localhost"]


def _qr_code(text: str) -> str:
    drawn = io.StringIO()
    segno.make(text).terminal(drawn, compact=True)
    return drawn.getvalue()
