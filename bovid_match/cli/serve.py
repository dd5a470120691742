"""The command serve."""

import gc
from pathlib import Path
from typing import Any

import click

import bovid_match as bm
from bovid_match.cli.console import printable
from bovid_match.cli.shared import gallery_option, method_options, opened


@click.command()
@gallery_option()
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="0.0.0.0 lets phones on your network in."
)
@click.option("--port", default=8000, show_default=True, type=click.IntRange(0, 65535))
@click.option("--token", envvar="BOVID_TOKEN", help="Generated if the host is not loopback.")
@click.option(
    "--allow-host", "names", multiple=True, metavar="NAME", help="A DNS name that clients use."
)
@click.option(
    "--allow-origin",
    "origins",
    multiple=True,
    metavar="URL",
    help="A site whose pages may call the API.",
)
@method_options
def serve(
    gallery: Path,
    host: str,
    port: int,
    token: str | None,
    names: tuple[str, ...],
    origins: tuple[str, ...],
    **options: Any,
) -> None:
    """Run the web app and its JSON API."""
    try:
        from bovid_match.web.server import Server
    except ModuleNotFoundError as error:
        packages = "fastapi psutil python-multipart segno uvicorn"
        raise bm.MissingExtraError("serve", packages, "web") from error
    server = Server(
        opened(gallery, create=True, watch=True), options, host, port, token, names, origins
    )
    for address in server.addresses:
        click.echo(printable(f"Open {address}"))
    if server.qr_code:
        click.echo(server.qr_code)
    gc.freeze()
    gc.set_threshold(700)  # a server must not sit on the uploads that its errors refer to
    server.run()
