"""The web service under load, on loopback."""

import shutil
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import httpx2
import numpy as np
import psutil

import bovid_match as bm
from benchmarks.bench import seconds
from benchmarks.register import gallery_of, sizes
from benchmarks.serving import serving

CLIENTS, REQUESTS = 8, 1000


def run(bench):
    source, real, made = gallery_of(bench, sizes(bench)[0])
    queries = [[path.read_bytes() for path in views] for _, views in (real + made)[:48]]
    with tempfile.TemporaryDirectory() as scratch:
        gallery = bm.Gallery.open(shutil.copytree(source, Path(scratch, "herd")))
        with (
            serving(gallery.path) as (address, server),
            httpx2.Client(base_url=address, trust_env=False, timeout=120) as client,
        ):
            time.sleep(2)  # until the copies have settled
            bench.table("A warm identify", _latency(gallery, client, queries))
            bench.table(
                f"{REQUESTS} mixed requests from {CLIENTS} clients",
                [_soak(gallery, client, queries, psutil.Process(server.pid))],
            )


def _post(client, route, photos, **fields):
    return client.post(
        f"/api/{route}", files=[("photos", ("a.jpg", own)) for own in photos], data=fields
    )


def _latency(gallery, client, queries):
    def over_http(photos):
        return seconds(lambda: _post(client, "identify", photos).raise_for_status())

    gallery.identify(*queries[0])
    python, alone = zip(
        *((seconds(gallery.identify, *own), over_http(own)) for own in queries), strict=True
    )
    with ThreadPoolExecutor(CLIENTS) as pool:
        together = list(pool.map(over_http, queries * 2))
    for name, times in (
        ("Python", python),
        ("HTTP, 1 client", alone),
        (f"HTTP, {CLIENTS} clients", together),
    ):
        median, slow = 1000 * np.quantile(times, [0.5, 0.95])
        yield {
            "Caller": name,
            "Median, ms": median,
            "95th percentile, ms": slow,
            "Median over Python's": f"{np.median(times) / np.median(python):.2f}",
        }


def _soak(gallery, client, queries, server):
    enrolled, memory = [], []

    def request(number):
        photos, kind = queries[number % len(queries)], number % 20
        memory.append(server.memory_info().rss / 1e6)
        if kind == 0:
            response = _post(
                client, "enroll", photos, animal=f"new {number}", force=number % 40 == 0
            )
            enrolled.extend([f"new {number}"] * response.is_success)
        elif kind < 5:
            response = _post(
                client,
                "enroll" if kind == 1 else "verify",
                [photos[0][: 300 * (kind - 1)]],
                animal="broken",
            )
        elif kind < 11:
            response = _post(client, "identify", photos)
            response = client.get(response.headers["location"]) if kind == 5 else response
        elif kind < 13:
            response = _post(client, "verify", photos, animal="0001")
        else:
            listed = client.get("/api/animals").json()["animals"]
            response = client.get(f"/api/photos/{listed[number % len(listed)]['photo_ids'][0]}")
        return response.status_code

    with ThreadPoolExecutor(CLIENTS) as pool:
        statuses = Counter(pool.map(request, range(REQUESTS)))
    return {
        "Statuses": ", ".join(f"{count} x {status}" for status, count in sorted(statuses.items())),
        "Enrolled": len(enrolled),
        "Lost": len(
            set(enrolled)
            - {own.animal for own in gallery.list() if len(own.photos) == len(queries[0])}
        ),
        "Median MB in each quarter": ", ".join(
            f"{np.median(part):.0f}" for part in np.array_split(memory, 4)
        ),
    }
