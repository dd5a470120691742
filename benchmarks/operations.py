"""What is done to one animal, through Python, HTTP and the command, in a small and a large gallery."""

import tempfile
from collections import defaultdict
from itertools import islice
from pathlib import Path
from statistics import median

import httpx2

import bovid_match as bm
from benchmarks.bench import peak_of, process, seconds
from benchmarks.interfaces import as_files, saved, scenes_of_one_animal
from benchmarks.register import gallery_of, sizes
from benchmarks.serving import serving

ROUNDS = 3


def run(bench):
    with tempfile.TemporaryDirectory() as scratch:
        photos = saved(scenes_of_one_animal()[:2], (640, 480), Path(scratch, "photos"))
        for size in dict.fromkeys([sizes(bench)[0], bench.animals]):
            bench.table(f"Among {size} animals", _rows(gallery_of(bench, size)[0], photos))


def _rows(folder, photos):
    gallery = bm.Gallery.open(folder)
    gallery.index()
    with (
        serving(folder) as (address, server),
        httpx2.Client(base_url=f"{address.rstrip('/')}/api", trust_env=False, timeout=300) as http,
    ):
        ways = {"Python, ms": _in_python(gallery, photos), "HTTP, ms": _over_http(http, photos)}
        rows = defaultdict(dict)
        for column, calls in ways.items():
            rounds = [[seconds(call) for call in calls.values()] for _ in range(ROUNDS)]
            for name, times in zip(calls, zip(*rounds, strict=True), strict=True):
                rows[name][column] = 1000 * median(times)
        for name, words in _commands(photos).items():
            took, peak = process(*words, "--gallery", folder)
            rows[name] |= {"Command, ms": 1000 * took, "Its peak, MB": peak}
        rows["the server"]["Its peak, MB"] = peak_of(Path(f"/proc/{server.pid}/status").read_text())
    return ({"Operation": name} | row for name, row in rows.items())


def _in_python(gallery, photos):
    """In this order, the calls leave the gallery with the animals that it had."""
    return {
        "enroll": lambda: gallery.enroll("new", photos),
        "identify, just after": lambda: gallery.identify(*photos),
        "verify": lambda: gallery.verify("new", *photos),
        "identify with a report": lambda: gallery.identify(*photos).report(_page(photos)),
        "scan": lambda: list(gallery.scan(*photos)),
        "set": lambda: gallery.set("new", owner="Ann"),
        "list": gallery.list,
        "log": lambda: list(islice(gallery.log(), 100)),
        "rename": lambda: gallery.rename("new", "old"),
        "remove": lambda: gallery.remove("old"),
        "restore": lambda: gallery.restore("old"),
        "erase": lambda: gallery.erase("old"),
        "index, just after": gallery.index,
    }


def _over_http(http, photos):
    def get(route):
        return http.get(route).raise_for_status()

    def post(route, **fields):
        return http.post(route, json=fields).raise_for_status()

    def upload(route, **fields):
        return http.post(route, files=as_files(photos), data=fields).raise_for_status()

    return {
        "enroll": lambda: upload("enroll", animal="new"),
        "identify, just after": lambda: upload("identify"),
        "verify": lambda: upload("verify", animal="new"),
        "identify with a report": lambda: get(
            f"cases/{upload('identify').headers['x-case']}/report"
        ),
        "scan": lambda: upload("scan"),
        "set": lambda: post("set", animal="new", attributes={"owner": "Ann"}),
        "list": lambda: get("animals"),
        "log": lambda: get("log"),
        "rename": lambda: post("rename", animal="new", new="old"),
        "remove": lambda: post("remove", animal="old"),
        "restore": lambda: post("restore", animal="old"),
        "erase": lambda: post("erase", animal="old"),
    }


def _commands(photos):
    return {
        "enroll": ("enroll", "new", *photos),
        "identify, just after": ("identify", *photos),
        "verify": ("verify", *photos, "--animal", "new"),
        "identify with a report": ("identify", *photos, "--report", _page(photos)),
        "scan": ("scan", *photos),
        "set": ("gallery", "set", "new", "owner=Ann"),
        "list": ("gallery", "list"),
        "log": ("gallery", "log"),
        "rename": ("gallery", "rename", "new", "old"),
        "remove": ("gallery", "remove", "old"),
        "restore": ("gallery", "restore", "old"),
        "erase": ("gallery", "erase", "old", "--yes"),
        "index, just after": ("gallery", "index"),
    }


def _page(photos):
    return photos[0].with_suffix(".html")
