"""The index's SQLite file: features by photo content, and the content last seen at each path."""

import hashlib
import logging
import os
import shutil
import sqlite3
import tempfile
import threading
import time
import weakref
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Any
from urllib.parse import quote

import platformdirs

from bovid_match.errors import GalleryError
from bovid_match.features.base import Packable

log = logging.getLogger(__name__)

FORMAT_VERSION = 3  # raise it when the tables, the packing or the decoding of photos changes
_WAIT_FOR_WRITER, _SILENT_WAIT = 120.0, 2.0  # seconds
_MOST_SOUGHT = 900  # photos; only a stack of the whole gallery asks for more
_SCHEMA = f"""
    PRAGMA page_size = 4096;
    PRAGMA auto_vacuum = FULL;
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS files (path BLOB PRIMARY KEY, stamp TEXT, digest TEXT);
    CREATE INDEX IF NOT EXISTS files_by_digest ON files (digest);
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""
_DAYS = "CREATE TABLE IF NOT EXISTS days (path BLOB PRIMARY KEY, stamp TEXT, day TEXT)"
_TABLES = "SELECT name FROM sqlite_master WHERE type = 'table' AND name GLOB 'features_[0-9a-f]*'"
Described = tuple[str, dict[str, Packable]]  # a photo's digest, and its features by key
# Trouble with the disk or with another process, which a rebuild would not cure.
_NOT_DAMAGE = ("BUSY", "LOCKED", "FULL", "IOERR", "READONLY", "CANTOPEN", "PERM", "NOMEM")


class DamagedIndexError(GalleryError):
    """The index must be thrown away and built again."""


def folders(root: Path) -> tuple[Path, Path]:
    """For what is derived: inside the gallery, and in the user's cache."""
    name = hashlib.sha256(os.fsencode(root.resolve())).hexdigest()[:24]
    return root / ".bovid" / "index", platformdirs.user_cache_path("bovid-match") / name


def purge(root: Path) -> None:
    """Leave nothing of the photos that are gone in what is derived, not even in a free page."""
    for path in (path for folder in folders(root) for path in folder.glob("*")):
        if path.name == "features.sqlite":
            index = Store(path)
            try:
                index.prepare()
                index.keep_only(lambda own: os.path.lexists(root / own))
            except DamagedIndexError:
                index.discard()
            finally:
                index.close()
        elif path.is_file() and not path.name.startswith(("features.sqlite", "calibration")):
            path.unlink()
    shutil.rmtree(folders(root)[1] / "cases", ignore_errors=True)  # from while it was read-only


def location(root: Path) -> Path | None:
    """Inside the gallery; if that is read-only or has no locks, in the user's cache; else None."""
    for folder in folders(root):
        path = folder / "features.sqlite"
        with suppress(OSError):
            folder.mkdir(parents=True, exist_ok=True)
            if (os.access(path, os.W_OK) or not path.exists()) and has_locks(folder):
                return path
    return None


def has_locks(folder: Path) -> bool:
    """Whether a new file there can be locked. On some shares, every lock seems to be taken."""
    with tempfile.TemporaryDirectory(prefix=".", dir=folder) as private:
        try:
            with closing(sqlite3.connect(Path(private, "probe"), timeout=0)) as database:
                database.execute("PRAGMA user_version")
        except sqlite3.OperationalError:
            return False
    return True


class Store:
    """Safe to share between threads, and to open from several processes."""

    def __init__(self, path: Path | None, writable: bool = True) -> None:
        self.path, self._writable = path, writable
        self._lock = threading.RLock()
        self._connect()

    def _connect(self) -> None:
        # An empty name is a temporary file. `as_uri` would make a Windows share the URI's host.
        mode = "rwc" if self._writable else "ro"
        name = f"file:{quote(os.fsencode(self.path), safe='')}?mode={mode}" if self.path else ""
        try:
            self._database = sqlite3.connect(
                name, timeout=_SILENT_WAIT, check_same_thread=False, uri=True
            )
        except sqlite3.Error as error:
            raise GalleryError(f"cannot use the index {self.path}: {error}") from error
        self.close = weakref.finalize(self, self._database.close)

    def prepare(self) -> None:
        """Create the tables, or check that they are of this format."""
        [(version,)] = self._rows("PRAGMA user_version")
        if version == 0:
            self._transact(lambda database: database.executescript(_SCHEMA))
        elif version != FORMAT_VERSION:
            raise DamagedIndexError("the index is from another version of bovid-match")

    def discard(self) -> None:
        """Empty the file where it is: Windows cannot delete it while a server has it open."""
        with self._lock:
            self.close()
            if self.path and self._writable:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            self._connect()
            if not (self.path and self._writable):
                return
            try:
                self._transact(_overwrite_with_empty)
            except DamagedIndexError:  # so badly that nobody can be using it
                self.close()
                os.truncate(self.path, 0)
                self._connect()

    def files(self) -> dict[str, tuple[str, str]]:
        """The stamp and the digest of each path."""
        rows = self._rows("SELECT CAST(path AS BLOB), stamp, digest FROM files")
        return {os.fsdecode(path or b""): (stamp, digest) for path, stamp, digest in rows}

    def update_files(self, changed: dict[str, tuple[str, str]], gone: Iterable[str]) -> None:
        """Record changes, and drop the features of photos that no file holds any more."""
        if not self._writable:
            return
        left = [(os.fsencode(path),) for path in gone]
        paths = [*((os.fsencode(path),) for path in changed), *left]

        def update(database: sqlite3.Connection) -> None:
            database.execute("BEGIN IMMEDIATE")
            former = [
                row
                for path in paths
                for row in database.execute("SELECT digest FROM files WHERE path = ?", path)
            ]
            database.executemany("DELETE FROM files WHERE path = ?", paths)
            database.execute(_DAYS)
            database.executemany("DELETE FROM days WHERE path = ?", left)
            rows = [(os.fsencode(path), *state) for path, state in changed.items()]
            database.executemany("INSERT INTO files VALUES (?, ?, ?)", rows)
            unheld = [
                digest
                for digest in former
                if not database.execute("SELECT 1 FROM files WHERE digest = ?", digest).fetchone()
            ]
            for (table,) in database.execute(_TABLES).fetchall():
                database.executemany(f'DELETE FROM "{table}" WHERE digest = ?', unheld)

        self._transact(update)

    def keep_only(self, is_kept: Callable[[str], bool]) -> None:
        """Of these paths. The file is then written anew, as SQLite leaves copies in its pages."""
        self.update_files({}, [path for path in {*self.files(), *self.days()} if not is_kept(path)])

        def sweep(database: sqlite3.Connection) -> None:
            for (table,) in database.execute(_TABLES).fetchall():
                database.execute(
                    f'DELETE FROM "{table}" WHERE digest NOT IN (SELECT digest FROM files)'
                )

        self._transact(sweep)
        self._transact(lambda database: database.execute("VACUUM"))

    def days(self) -> dict[str, tuple[str, str | None]]:
        """The stamp of each path whose day has been read, and that day."""
        if not self._rows("SELECT 1 FROM sqlite_master WHERE name = 'days'"):
            return {}
        rows = self._rows("SELECT CAST(path AS BLOB), stamp, day FROM days")
        return {os.fsdecode(path or b""): (stamp, day) for path, stamp, day in rows}

    def update_days(self, changed: dict[str, tuple[str, str | None]]) -> None:
        def update(database: sqlite3.Connection) -> None:
            database.execute("BEGIN IMMEDIATE")
            database.execute(_DAYS)
            rows = [(os.fsencode(path), *state) for path, state in changed.items()]
            database.executemany("REPLACE INTO days VALUES (?, ?, ?)", rows)

        self._transact(update)

    def lacking(self, key: str, digests: set[str]) -> set[str]:
        return digests - {digest for (digest,) in self._select("digest", key, list(digests))}

    def put(self, photos: Sequence[Described]) -> None:
        """In one transaction. Each key has a table, so that small features lie close together."""
        if not self._writable:
            return
        rows = [(_table(k), digest, f.pack()) for digest, own in photos for k, f in own.items()]

        def insert(database: sqlite3.Connection) -> None:
            database.execute("BEGIN IMMEDIATE")
            for table in {row[0] for row in rows}:
                database.execute(
                    f"CREATE TABLE IF NOT EXISTS {table} (digest TEXT PRIMARY KEY, checksum, arrays)"
                )
            for table, digest, blob in rows:
                database.execute(
                    f"REPLACE INTO {table} VALUES (?, ?, ?)", (digest, zlib.crc32(blob), blob)
                )

        self._transact(insert)

    def get[Kind: Packable](
        self, key: str, kind: type[Kind], digests: Sequence[str]
    ) -> dict[str, Kind]:
        found = {}
        for digest, checksum, blob in self._select("digest, checksum, arrays", key, digests):
            # SQLite checks its own structure, but not the contents of a value.
            if not isinstance(blob, bytes) or zlib.crc32(blob) != checksum:
                raise DamagedIndexError("the index holds damaged features")
            try:
                found[digest] = kind.unpack(blob)
            except (ValueError, TypeError, KeyError) as error:
                raise DamagedIndexError(f"the index holds strange features ({error})") from error
        return found

    def _select(self, columns: str, key: str, digests: Sequence[str]) -> Iterator[Any]:
        """Of these photos, and perhaps others: to read a whole table is quicker than to seek most of it."""
        if not digests or not self._rows(f"{_TABLES} AND name = ?", _table(key)):
            return
        if len(digests) > _MOST_SOUGHT:
            yield from self._rows(f"SELECT {columns} FROM {_table(key)}")
        else:
            marks = ",".join("?" * len(digests))
            yield from self._rows(
                f"SELECT {columns} FROM {_table(key)} WHERE digest IN ({marks})", *digests
            )

    def _rows(self, sql: str, *values: str) -> list[Any]:
        return self._transact(lambda database: database.execute(sql, values).fetchall())

    def _transact[Outcome](self, work: Callable[[sqlite3.Connection], Outcome]) -> Outcome:
        """Do `work` in a transaction, and again for as long as another program holds the file."""
        deadline, announced = time.monotonic() + _WAIT_FOR_WRITER, False
        while True:
            try:
                with self._lock, self._database:
                    return work(self._database)
            except (sqlite3.DatabaseError, UnicodeDecodeError) as error:
                name = getattr(error, "sqlite_errorname", "").removeprefix("SQLITE_")
                if not name.startswith(_NOT_DAMAGE) or name == "READONLY_DBMOVED":
                    raise DamagedIndexError(f"the index is damaged ({error})") from error
                if not name.startswith("BUSY") or time.monotonic() > deadline:
                    raise GalleryError(f"cannot use the index {self.path}: {error}") from error
            if not announced:
                log.warning("waiting for another program that has locked %s", self.path)
            announced = True


def _overwrite_with_empty(database: sqlite3.Connection) -> None:
    database.executescript("BEGIN EXCLUSIVE; ROLLBACK")  # a backup would wait without a word
    with closing(sqlite3.connect(":memory:")) as empty:
        empty.executescript(_SCHEMA)
        empty.backup(database)


def _table(key: str) -> str:
    return "features_" + hashlib.sha256(key.encode()).hexdigest()[:16]
