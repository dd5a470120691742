"""The commands that change a gallery's records."""

from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import bovid_match as bm
from bovid_match.cli.console import printable
from bovid_match.cli.shared import (
    PATH,
    box_option,
    by_name,
    format_option,
    gallery_option,
    method_options,
    opened,
    preload,
    register_of,
    table_of,
    table_options,
    where_option,
)
from bovid_match.cli.sink import Sink
from bovid_match.wording import counted, listed, some

if TYPE_CHECKING:
    from bovid_match import Change, Failure

_DONE = {
    "enroll": "enrolled",
    "rename": "now has",
    "remove": "moved to the trash",
    "restore": "restored",
}
_animal = click.argument("animal", metavar="ID")
_yes = click.option("--yes", is_flag=True, help="Do not ask first.")
_by = click.option("--by", metavar="NAME", help="Who, for the log.  [default: your login]")
_json = format_option("table", "json")


def _single(
    context: click.Context, option: click.Parameter, given: Iterable[str]
) -> dict[str, str]:
    return {name: values[-1] for name, values in by_name(context, option, given).items()}


@click.command()
@click.argument("animal", metavar="[ID]", required=False)
@click.argument("photos", nargs=-1, type=PATH, metavar="[PHOTO_OR_VIDEO]...")
@gallery_option()
@click.option(
    "--batch", type=PATH, metavar="FILE", help="CSV or .xlsx of IDs, photos and attributes."
)
@table_options
@click.option(
    "--set",
    "attributes",
    multiple=True,
    callback=_single,
    metavar="NAME=VALUE",
    help="An attribute; repeatable.",
)
@box_option
@click.option(
    "--force", is_flag=True, help="Enrol although the photos seem to show another animal."
)
@_json
@method_options
def enroll(
    animal: str | None,
    photos: tuple[Path, ...],
    gallery: Path,
    batch: Path | None,
    attributes: dict[str, str],
    sink: Sink,
    **options: Any,
) -> None:
    """Copy photos into an animal's folder.

    It stops if they match another enrolled animal, or contradict this one or each other.
    """
    from bovid_match.gallery.folder import provisional

    table = table_of(batch, options)
    if not (
        (batch and animal is None and not attributes)
        or (animal is not None and photos and not batch)
    ):
        raise click.UsageError("give either an ID with photos, or --batch with no --set")
    preload()
    with provisional(gallery):
        if batch:
            if not _print(opened(gallery).enroll_batch(batch, **table, **options), sink):
                raise click.ClickException("some animals were not enrolled")
            return
        try:
            _print(
                [opened(gallery).enroll(str(animal), photos, attributes=attributes, **options)],
                sink,
            )
        except bm.ConflictError as error:
            raise bm.ConflictError(f"{error}. If that is wrong, repeat with --force") from error


@click.command("set")
@_animal
@click.argument("attributes", nargs=-1, required=True, callback=_single, metavar="NAME=VALUE...")
@gallery_option()
@_json
def set_attributes(animal: str, attributes: dict[str, str], gallery: Path, sink: Sink) -> None:
    """Change an animal's attributes. NAME= deletes one."""
    _print([register_of(gallery).set(animal, attributes)], sink)


@click.command()
@_animal
@click.argument("new", metavar="NEW_ID")
@gallery_option()
@click.option("--merge", is_flag=True, help="NEW_ID is enrolled already, and is the same animal.")
@_json
def rename(animal: str, new: str, gallery: Path, merge: bool, sink: Sink) -> None:
    """Give an animal another ID."""
    _print([register_of(gallery).rename(animal, new, merge)], sink)


@click.command()
@_animal
@click.argument("photos", nargs=-1, metavar="[PHOTO]...")
@gallery_option()
@_json
def remove(animal: str, photos: tuple[str, ...], gallery: Path, sink: Sink) -> None:
    """Move an animal, or some of its photos, to the gallery's trash."""
    _print([register_of(gallery).remove(animal, photos or None)], sink)


@click.command()
@_animal
@gallery_option()
@click.option("--merge", is_flag=True, help="ID was enrolled again, and is the same animal.")
@click.option("--key", help="Of a removal in `gallery trash`.  [default: the last]")
@_json
def restore(animal: str, gallery: Path, merge: bool, key: str | None, sink: Sink) -> None:
    """Bring back what was removed from an animal."""
    _print([register_of(gallery).restore(animal, merge, key)], sink)


@click.command()
@click.argument("key")
@gallery_option()
@_json
def unmerge(key: str, gallery: Path, sink: Sink) -> None:
    """Take back the merge with this KEY in `gallery log`."""
    _print([register_of(gallery).unmerge(key)], sink)


@click.command()
@click.argument("animals", nargs=-1, metavar="[ID]...")
@gallery_option()
@where_option
@_yes
@_by
@_json
def erase(
    animals: tuple[str, ...],
    gallery: Path,
    where: dict[str, list[str]],
    yes: bool,
    by: str | None,
    sink: Sink,
) -> None:
    """Remove animals for good: photos, attributes, trash, and their entries in the log."""
    if bool(animals) == bool(where):
        raise click.UsageError("give either IDs or --where")
    herd = register_of(gallery)
    if where:
        animals = tuple(sorted(herd.erasable(where)))
    question = f"Erase {counted(len(animals), 'animal')} for good: {some(animals, 50)}? This cannot be undone"
    if yes or click.confirm(printable(question), abort=True, err=True):
        _print([herd.erase(*animals, by=by)], sink)


@click.command("empty-trash")
@gallery_option()
@_yes
@_by
@_json
def empty_trash(gallery: Path, yes: bool, by: str | None, sink: Sink) -> None:
    """Destroy the photos in the trash."""
    herd = register_of(gallery)
    photos = sum(len(own.change.photos) for own in herd.trash())
    if yes or click.confirm(f"Destroy {counted(photos, 'photo')} for good?", abort=True, err=True):
        _print([herd.empty_trash(by)], sink)


@click.command()
@click.argument("decision")
@gallery_option()
@click.option("--pair", nargs=2, metavar="ID ID", help="Two IDs that `duplicates` has listed.")
@click.option("--case", metavar="KEY", help="An answer's key in `gallery log`.")
@click.option("--animal", metavar="ID", help="The animal that it was found to be.")
@click.option("--note", help="Why.")
@_by
@_json
def decide(decision: str, gallery: Path, sink: Sink, **details: Any) -> None:
    """Log a person's DECISION, such as "two animals". "undecided" takes one back."""
    if bool(details["pair"]) == bool(details["case"]):
        raise click.UsageError("give either --pair or --case")
    _print([register_of(gallery).decide(decision, **details)], sink)


def _print(changes: Iterable[Change | Failure], sink: Sink) -> bool:
    """Return whether every change was made."""
    return sink.stream(changes, _say)


def _say(change: Change) -> None:
    lines = list(change.notes) or ["nothing has changed"] * (change.action == "set")
    if change.action == "enroll" and change.details.get("attributes"):
        lines.append(listed(change.details["attributes"]))
    if change.action in _DONE:
        headline = f"{change.animal}: {_DONE[change.action]} {counted(len(change.photos), 'photo')}"
    elif change.action == "unmerge":
        headline = f"{change.animal} and {change.details['other']} are two records again"
    else:
        headline = f"{change.animal}:" if change.action == "set" else f"Logged: {lines.pop(0)}"
    click.echo("\n  ".join(map(printable, [headline, *lines])))
