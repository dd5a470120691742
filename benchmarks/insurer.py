"""An insurer's work by command: workbooks of 1,000 policies, and filters in a large register."""

import json
import os
import shutil
from datetime import UTC, datetime, timedelta

import bovid_match as bm
from benchmarks.bench import cold, median_ms, process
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
    """No photo is compared here, so one file serves for all, and the records are written directly."""
    folder = bench.work / f"filters-{bench.animals}"
    if not folder.exists():
        _fill(folder, bench.herd("one", Plan(1, photos=3)) / "gallery/0001", bench.animals)
    gallery, day = bm.Gallery.open(folder), "2026-01-20"
    jobs = {
        "list --where owner=Customer-7": lambda: gallery.list({"owner": "Customer-7"}),
        "log --animal 00007": lambda: list(gallery.log(animal="00007")),
        f"log --since {day} --until {day}": lambda: list(gallery.log(since=day, until=day)),
        "log": lambda: next(gallery.log()),
    }
    for words, job in jobs.items():
        first, _ = process("gallery", *words.split(), "--gallery", folder)
        seconds, peak = cold("gallery", *words.split(), "--gallery", folder)
        yield {
            "gallery": words,
            "Python, ms": median_ms(job),
            "Command, s": f"{seconds:.2f}",
            "Its first time, s": f"{first:.2f}",
            "Peak, MB": peak,
        }


def _fill(folder, photos, count):
    animals = [f"{number:05}" for number in range(count)]
    for animal in animals:
        shutil.copytree(photos, folder / animal, copy_function=os.link)
    described = {
        own: {"owner": f"Customer-{int(own) // 5}", "policy": f"P{own}"} for own in animals
    }
    with journal.writing(folder):
        journal.commit(folder, bm.Change("set", None), attributes.staged(folder, described))
    for number in range(count * ENTRIES_PER_ANIMAL):
        time = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(minutes=5 * number)
        details = {"query": f"claim {number}", "sha256": [f"{number:064}"], "reason": "x" * 600}
        key = f"{time:%Y%m%dT%H%M%S.%fZ}-0000"
        entry = bm.Change("verify", animals[number % count], (), ("match",), details, key)
        (folder / journal.LOG / f"{key}-verify.json").write_text(
            json.dumps(journal.stored_form(entry, ()))
        )


def _timed(job, *words):
    seconds, peak = process(*words, statuses=(0, 1))
    return {"Job": job, "Seconds": seconds, "Peak, MB": peak}
