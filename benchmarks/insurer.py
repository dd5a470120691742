"""An insurer's work by command: workbooks of 1,000 policies, and filters in a large register."""

import json
import os
import shutil
import time
from datetime import UTC, datetime, timedelta

import bovid_match as bm
from benchmarks.bench import cold, median_ms, process
from benchmarks.tiling import pad
from bovid_match.gallery import attributes, journal
from bovid_match.tables import spreadsheet
from data_tools.render_herd import Plan

POLICIES, ENTRIES_PER_ANIMAL = 1000, 10


def run(bench):
    bench.table("A large register", filters(bench))
    bench.table("From workbooks", workbooks(bench, min(POLICIES, bench.animals)))


def workbooks(bench, count):
    herd = bench.herd(
        f"policies-{count}", Plan(count, photos=1, asked_every=10, height=200, seed=41)
    )
    shutil.rmtree(folder := herd / "register", ignore_errors=True)
    policies = [
        (f"TAG-{own.name}", f"gallery/{own.name}/1.jpg", f"Customer {int(own.name) // 5}")
        for own in sorted(herd.glob("gallery/*"))
    ]
    (herd / "policies.xlsx").write_bytes(
        spreadsheet.as_workbook([("Ear Tag", "Face Photo", "Owner"), *policies])
    )
    yield _timed(
        f"enroll {count} rows", "enroll", "--batch", herd / "policies.xlsx", "--gallery", folder
    )
    enrolled = {own.animal for own in bm.Gallery.open(folder).list()}
    claims = [
        (
            f"CLAIM-{own.name}",
            f"TAG-{own.name}",
            *(f"queries/{own.name}/1_{view}.jpg" for view in "ab"),
        )
        for own in sorted(herd.glob("queries/*"))
        if f"TAG-{own.name}" in enrolled
    ]
    (herd / "claims.xlsx").write_bytes(
        spreadsheet.as_workbook([("Claim No", "Ear Tag", "Photo 1", "Photo 2"), *claims])
    )
    (herd / "answers.xlsx").unlink(missing_ok=True)
    words = "--log", "--output", herd / "answers.xlsx", "--report", herd / "claims.html"
    yield _timed(
        f"verify {len(claims)} rows, with a report",
        "verify",
        "--batch",
        herd / "claims.xlsx",
        "--gallery",
        folder,
        *words,
    )
    [customer] = [owner for tag, _, owner in policies if tag == claims[-1][1]]
    words = [tag for tag, _, owner in policies if owner == customer] + [
        f'{customer}"',
        claims[-1][0],
    ]
    row = _timed(
        "erase one customer",
        "gallery",
        "erase",
        "--where",
        f"owner={customer}",
        "--yes",
        "--gallery",
        folder,
    )
    files = (path.read_bytes() + bytes(path) for path in folder.rglob("*") if path.is_file())
    traces = sum(word.encode() in data for data in files for word in words)
    yield row | {"Enrolled": len(enrolled), "Traces left": traces}


def filters(bench):
    """The records are written directly."""
    folder, herd = bench.work / f"filters-{bench.animals}", bench.herd("few", Plan(40, photos=2))
    if not folder.exists():
        _fill(folder, herd / "gallery", bench.animals)
    gallery, day, owner = bm.Gallery.open(folder), "2026-01-20", {"owner": "Customer-0"}
    gallery.index()
    time.sleep(2)  # until new files have settled
    views = sorted(herd.glob("queries/0001/*"))
    assert gallery.identify(*views, where=owner).animal == "0001"
    jobs = {
        "identify --where owner=Customer-0": lambda: gallery.identify(*views, where=owner),
        "gallery list --where owner=Customer-0": lambda: gallery.list(owner),
        "gallery log --animal 0007": lambda: list(gallery.log(animal="0007")),
        f"gallery log --since {day} --until {day}": lambda: list(gallery.log(since=day, until=day)),
        "gallery log": lambda: next(gallery.log()),
    }
    for line, job in jobs.items():
        words = [
            *line.split(),
            *(views if line.startswith("identify") else ()),
            "--gallery",
            folder,
        ]
        (first, _), (seconds, peak) = process(*words), cold(*words)
        yield {
            "Command": line,
            "Python, ms": median_ms(job),
            "Command, s": f"{seconds:.2f}",
            "Its first time, s": f"{first:.2f}",
            "Peak, MB": peak,
        }


def _fill(folder, photos, count):
    shutil.copytree(photos, folder)
    pad(folder, sorted(folder.glob("00[1-4]?/*.jpg")), count - len(os.listdir(photos)))
    animals = sorted(own.name for own in folder.glob("[!.]*"))
    described = {
        a: {"owner": f"Customer-{n // 5}", "policy": f"P{n}"} for n, a in enumerate(animals)
    }
    with journal.writing(folder):
        journal.commit(folder, bm.Change("set", None), attributes.staged(folder, described))
    for number in range(count * ENTRIES_PER_ANIMAL):
        moment = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=5 * number)
        details = {"query": f"claim {number}", "sha256": [f"{number:064}"], "reason": "x" * 600}
        key = f"{moment:%Y%m%dT%H%M%S.%fZ}-0000"
        entry = bm.Change("verify", animals[number % count], (), ("match",), details, key)
        (folder / journal.LOG / f"{key}-verify.json").write_text(
            json.dumps(journal.stored_form(entry, ()))
        )


def _timed(job, *words):
    seconds, peak = process(*words, statuses=(0, 1))
    return {"Job": job, "Seconds": seconds, "Peak, MB": peak}
