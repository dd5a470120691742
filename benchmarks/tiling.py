"""Make a huge gallery for timing, without extracting the features of every photo in it."""

import hashlib
import sqlite3
from contextlib import closing
from itertools import cycle

import bovid_match as bm


def pad(folder, photos, count):
    """Add `count` animals of one photo: the indexed `photos` in turn, each with other final bytes."""
    bm.Gallery.open(folder).index()
    twins = []
    for number, photo in zip(range(count), cycle(photos)):
        if not (own := folder / f"tile {number:06}").exists():
            original = photo.read_bytes()
            own.mkdir()
            (own / "0.jpg").write_bytes(twin := original + b"%d" % number)
            twins.append([hashlib.sha256(data).hexdigest() for data in (twin, original)])
    with closing(sqlite3.connect(folder / ".bovid/index/features.sqlite")) as index, index:
        tables = index.execute("SELECT name FROM sqlite_master WHERE name GLOB 'features_*'")
        for (table,) in tables.fetchall():
            index.executemany(
                f"INSERT INTO {table} SELECT ?, checksum, arrays FROM {table} WHERE digest = ?",
                twins,
            )
