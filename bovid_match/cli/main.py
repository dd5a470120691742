"""The `bovid-match` command: exit status 0 answered, 1 failed, 2 wrong usage."""

import gc
import io
import logging
import sys
import warnings
from typing import Any

import click

from bovid_match.cli import lists, matching, records, sightings
from bovid_match.cli.console import StderrHandler, printable
from bovid_match.cli.evaluate import embed, evaluate
from bovid_match.cli.serve import serve
from bovid_match.cli.train import train
from bovid_match.errors import BovidError, OptionError


class _Commands(click.Group):
    def invoke(self, ctx: click.Context) -> Any:
        log, handler = logging.getLogger("bovid_match"), StderrHandler()
        log.setLevel(logging.INFO)
        log.addHandler(handler)
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):  # Windows would write files in its code page
                encoding = stream.encoding if stream.isatty() else "utf-8"
                stream.reconfigure(encoding=encoding, errors="backslashreplace")
        try:
            with warnings.catch_warnings():
                warnings.filterwarnings(
                    "ignore", module="PIL"
                )  # about tags, or sizes that we check
                return super().invoke(ctx)
        except OptionError as error:
            raise click.UsageError(printable(str(error))) from error
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` stops
        except (BovidError, OSError) as error:
            raise click.ClickException(printable(str(error))) from error
        finally:
            log.removeHandler(handler)


@click.group(
    commands=[
        *(lists.index, lists.list_animals, lists.check, lists.log, lists.trash),
        *(records.set_attributes, records.rename, records.remove, records.restore),
        *(records.unmerge, records.decide, records.erase, records.empty_trash),
    ]
)
def gallery() -> None:
    """Index, list, check and correct a gallery."""


@click.group(
    cls=_Commands,
    commands=[
        matching.identify,
        matching.verify,
        sightings.scan,
        sightings.group,
        matching.calibrate,
        records.enroll,
        gallery,
        lists.duplicates,
        evaluate,
        embed,
        train,
        serve,
    ],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="bovid-match")
def main() -> None:
    """Tell which cow, sheep or goat is in a photo, or that it is none of the enrolled ones."""


def run() -> None:
    """The installed command. The libraries' many objects are not worth searching for cycles."""
    gc.set_threshold(100_000)
    for name in ("distributed.client", "distributed.batched"):  # tracebacks of a `ClusterError`
        logging.getLogger(name).disabled = True
    try:
        main()
    finally:
        gc.freeze()
