"""Progress, warnings and errors, all on stderr."""

import logging
import sys
from collections.abc import Iterable, Iterator

import click

_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(32), *range(127, 160))}


def printable(text: str) -> str:
    """A name must not break a line or steer the terminal."""
    return text.translate(_CONTROLS)


def progress_bar[Item](items: Iterable[Item], total: int, label: str) -> Iterable[Item]:
    return _tracked(items, total, printable(label)) if sys.stderr.isatty() else items


def _tracked[Item](items: Iterable[Item], total: int, label: str) -> Iterator[Item]:
    """Results that are printed meanwhile go above the bar, unless they are bound for a file."""
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    console = Console(stderr=True, soft_wrap=True)
    with Progress(console=console, transient=True, redirect_stdout=sys.stdout.isatty()) as bar:
        yield from bar.track(iter(items), total or None, description=escape(label))


class StderrHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        prefix = "Warning: " if record.levelno >= logging.WARNING else ""
        click.echo(prefix + printable(record.getMessage()), err=True)
