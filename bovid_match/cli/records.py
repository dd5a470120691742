"""The commands that keep a gallery's records: enroll, gallery and duplicates."""

import json
from pathlib import Path
from typing import Any

import click

import bovid_match as bm
from bovid_match.cli.output import print_changes, print_records
from bovid_match.cli.shared import (
    PATH,
    box_option,
    format_option,
    gallery_option,
    method_options,
    opened,
    report_option,
    scheduler_option,
)

_animal = click.argument("animal", metavar="ID")


@click.command()
@click.argument("animal", metavar="[ID]", required=False)
@click.argument("photos", nargs=-1, type=PATH, metavar="[PHOTO_OR_VIDEO]...")
@gallery_option()
@click.option(
    "--batch", type=PATH, metavar="FILE", help="CSV with columns animal, photo_a, photo_b."
)
@box_option
@click.option(
    "--force", is_flag=True, help="Enrol although the photos seem to show another animal."
)
@format_option("table", "json")
@method_options
def enroll(
    animal: str | None,
    photos: tuple[Path, ...],
    gallery: Path,
    batch: Path | None,
    format_name: str,
    **options: Any,
) -> None:
    """Copy photos into an animal's folder.

    It stops if they match another enrolled animal, or contradict this one or each other.
    """
    from bovid_match.gallery.folder import provisional

    if not ((batch and animal is None) or (animal is not None and photos and not batch)):
        raise click.UsageError("give either an ID with photos, or --batch")
    with provisional(gallery):
        if batch:
            if not print_changes(opened(gallery).enroll_batch(batch, **options), format_name):
                raise click.ClickException("some animals were not enrolled")
            return
        try:
            print_changes([opened(gallery).enroll(str(animal), photos, **options)], format_name)
        except bm.ConflictError as error:
            raise bm.ConflictError(f"{error}. If that is wrong, repeat with --force") from error


@click.command()
@gallery_option()
@click.option(
    "--against", type=PATH, metavar="DIR", help="Pair its animals with this other gallery's."
)
@format_option("table", "json", "csv")
@report_option
@scheduler_option
@method_options
def duplicates(
    gallery: Path,
    against: Path | None,
    format_name: str,
    report: Path | None,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Find animals and photos that are filed under two IDs."""
    pairs = opened(gallery, scheduler).duplicates(against, **options)
    print_records(
        pairs,
        format_name,
        ("verdict", "score", "animal_a", "animal_b", "photo_a", "photo_b", "same_photo"),
        lambda p: (p.verdict, p.score, *p.animals, *p.photos, "yes" if p.same_photo else "no"),
        "No duplicates were found.",
    )
    if report:
        from bovid_match.reports import pages

        pages.write(
            report, pages.duplicates(pairs, (gallery, against or gallery), bm.Options(**options))
        )


@click.group()
def gallery() -> None:
    """Index, list, check and correct a gallery."""


@gallery.command()
@gallery_option()
@click.option("--rebuild", is_flag=True, help="Drop the index first, with other methods' features.")
@format_option("table", "json")
@scheduler_option
@method_options
def index(gallery: Path, format_name: str, scheduler: str | None, **options: Any) -> None:
    """Extract now what the next query would."""
    done = opened(gallery, scheduler).index(**options)
    text = f"Indexed {done.photos} photos of {done.animals} animals; left out {len(done.left_out)}."
    click.echo(json.dumps(done.to_dict()) if format_name == "json" else text)


@gallery.command("list")
@gallery_option()
@format_option("table", "json", "csv")
def list_animals(gallery: Path, format_name: str) -> None:
    """List the animals and their photos."""
    print_records(
        opened(gallery).list(),
        format_name,
        ("animal", "photos", "files", "newest"),
        lambda own: (own.animal, len(own.photos), "; ".join(own.photos), own.newest),
        "No animal is enrolled.",
    )


@gallery.command()
@gallery_option()
@click.option("--advice/--no-advice", default=True, help="Also list animals that need more photos.")
@format_option("table", "json", "csv")
@scheduler_option
@method_options
def check(gallery: Path, format_name: str, scheduler: str | None, **options: Any) -> None:
    """List unreadable, poor and misfiled photos, look-alike IDs, and thin or old records."""
    findings = opened(gallery, scheduler).check(**options)
    print_records(
        findings,
        format_name,
        ("kind", "message"),
        lambda f: (f.kind, f.message),
        "Nothing is wrong.",
    )


@gallery.command()
@_animal
@click.argument("new", metavar="NEW_ID")
@gallery_option()
@click.option("--merge", is_flag=True, help="NEW_ID is enrolled already, and is the same animal.")
@format_option("table", "json")
def rename(animal: str, new: str, gallery: Path, merge: bool, format_name: str) -> None:
    """Give an animal another ID."""
    print_changes([opened(gallery).rename(animal, new, merge)], format_name)


@gallery.command()
@_animal
@click.argument("photos", nargs=-1, metavar="[PHOTO]...")
@gallery_option()
@format_option("table", "json")
def remove(animal: str, photos: tuple[str, ...], gallery: Path, format_name: str) -> None:
    """Move an animal, or some of its photos, to the gallery's trash."""
    print_changes([opened(gallery).remove(animal, photos or None)], format_name)


@gallery.command()
@_animal
@gallery_option()
@click.option("--merge", is_flag=True, help="ID was enrolled again, and is the same animal.")
@format_option("table", "json")
def restore(animal: str, gallery: Path, merge: bool, format_name: str) -> None:
    """Bring back what was last removed from an animal."""
    print_changes([opened(gallery).restore(animal, merge)], format_name)


@gallery.command()
@gallery_option()
@format_option("table", "json", "csv")
def log(gallery: Path, format_name: str) -> None:
    """List changes and people's decisions, newest first."""
    print_records(
        list(opened(gallery).log()),
        format_name,
        ("key", "action", "animal", "photos", "notes"),
        lambda c: (c.key, c.action, c.animal, len(c.photos), "; ".join(c.notes)),
        "The log is empty.",
    )
