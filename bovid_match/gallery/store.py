"""The index's SQLite file: features by photo content, and the content last seen at each path."""

import hashlib
import io
import os
import sqlite3
import threading
import weakref
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from bovid_match.errors import GalleryError
from bovid_match.features import Features

FORMAT_VERSION = 1  # raise it when the tables, the packing or the decoding of photos changes
_WAIT_FOR_WRITER = 120.0  # seconds
_SCHEMA = f"""
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT);
    CREATE TABLE IF NOT EXISTS features (
        extractor TEXT, digest TEXT, checksum INTEGER, arrays BLOB, PRIMARY KEY (extractor, digest)
    );
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
# Trouble with the disk or with another process, which a rebuild would not cure.
_NOT_DAMAGE = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "NOMEM")


class DamagedIndexError(GalleryError):
    """The index must be thrown away and built again."""


def location(root: Path) -> Path | None:
    """Inside the gallery; for a read-only one, in the user's cache; failing that, None."""
    name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]
    for folder in (root / ".bovid" / "index", platformdirs.user_cache_path("bovid-match") / name):
        path = folder / "features.sqlite"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if os.access(folder, os.W_OK) and (os.access(path, os.W_OK) or not path.exists()):
                return path
    return None


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, path: Path | None) -> None:
        self._path = path
        self._lock = threading.RLock()
        self._connect()

    def _connect(self) -> None:
        # To SQLite, an empty name is a temporary file that goes when it is closed.
        self._database = sqlite3.connect(
            self._path or "", _WAIT_FOR_WRITER, check_same_thread=False
        )
        self.close = weakref.finalize(self, self._database.close)

    def prepare(self) -> None:
        """Create the tables, or check that they are of this format."""
        [(version,)] = self._rows("PRAGMA user_version")
        if version == 0:
            with self._transaction() as database:
                database.executescript(_SCHEMA)
        elif version != FORMAT_VERSION:
            raise DamagedIndexError(f"the index has format {version}, not {FORMAT_VERSION}")

    def discard(self) -> None:
        with self._lock:
            self.close()
            if self._path:
                self._path.parent.mkdir(parents=True, exist_ok=True)
                self._path.unlink(missing_ok=True)
            self._connect()

    def files(self) -> dict[str, tuple[str, str]]:
        """The stamp and the digest of each path."""
        rows = self._rows("SELECT CAST(path AS BLOB), stamp, digest FROM files")
        return {os.fsdecode(path or b""): (stamp, digest) for path, stamp, digest in rows}

    def update_files(self, changed: dict[str, tuple[str, str]], gone: Iterable[str]) -> None:
        """Record changes, and drop the features of photos that no file holds any more."""
        with self._transaction() as database:
            rows = [(os.fsencode(path), *state) for path, state in changed.items()]
            database.executemany("REPLACE INTO files VALUES (?, ?, ?)", rows)
            database.executemany(
                "DELETE FROM files WHERE path = ?", [(os.fsencode(p),) for p in gone]
            )
            database.execute("DELETE FROM features WHERE digest NOT IN (SELECT digest FROM files)")

    def digests(self, extractor: str) -> set[str]:
        return {
            row[0]
            for row in self._rows("SELECT digest FROM features WHERE extractor = ?", extractor)
        }

    def put(self, entries: Sequence[tuple[str, str, Features]]) -> None:
        """Store (extractor, digest, features) entries in one transaction."""
        packed = [(extractor, digest, _pack(features)) for extractor, digest, features in entries]
        rows = [(extractor, digest, zlib.crc32(blob), blob) for extractor, digest, blob in packed]
        with self._transaction() as database:
            database.executemany("REPLACE INTO features VALUES (?, ?, ?, ?)", rows)

    def get(self, extractor: str, digest: str) -> Features | None:
        sql = "SELECT checksum, arrays FROM features WHERE extractor = ? AND digest = ?"
        for checksum, blob in self._rows(sql, extractor, digest):
            # SQLite checks its own structure, but not the contents of a value.
            if not isinstance(blob, bytes) or zlib.crc32(blob) != checksum:
                raise DamagedIndexError("the index holds damaged features")
            stream = io.BytesIO(blob)
            return Features(*(np.lib.format.read_array(stream) for _ in range(3)))
        return None

    def _rows(self, sql: str, *values: str) -> list[Any]:
        with self._transaction() as database:
            return database.execute(sql, values).fetchall()

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        try:
            with self._lock, self._database:
                yield self._database
        except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
            name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
            if name.startswith(_NOT_DAMAGE) and name != "READONLY_DBMOVED":
                raise GalleryError(f"cannot use the index {self._path}: {error}") from error
            raise DamagedIndexError(f"the index is damaged ({error})") from error


def _pack(features: Features) -> bytes:
    stream = io.BytesIO()
    for array in astuple(features):
        np.lib.format.write_array(stream, array, allow_pickle=False)
    return stream.getvalue()
