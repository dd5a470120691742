"""Other people's machines: Windows, shares, old libraries and process pools."""

import os
import pickle
import sqlite3
import subprocess
import sys
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from multiprocessing import get_context
from pathlib import Path, PureWindowsPath
from types import SimpleNamespace

import pytest

import bovid_match as bm
from benchmarks.bench import COMMAND
from bovid_match.gallery import folder as folders
from bovid_match.gallery import store

LIBRARY = "import sys, bovid_match as bm; bm.verify(sys.argv[2], against=sys.argv[4:])"
WORKER = "import pickle, sys; pickle.load(sys.stdin.buffer).session"


def python(code, *words, stdin=None, **environment):
    """In the environment of a user, who has set none of the switches that CI sets."""
    inherited = {k: v for k, v in os.environ.items() if k in ("PATH", "PYTHONPATH")}
    return subprocess.run(
        [sys.executable, "-c", code, *words],
        input=stdin,
        env=inherited | environment,
        capture_output=True,
        check=True,
    ).stdout


@pytest.mark.parametrize("code", [COMMAND, LIBRARY, WORKER], ids=["command", "library", "worker"])
def test_onnxruntime_keeps_no_device_id_and_queues_no_events(code, views, tmp_path):
    from bovid_match.runtime import bundled

    words = ["verify", views(1)[0], "--against", views(1)[1]]
    python(code, *words, stdin=pickle.dumps(bundled("judge")), HOME=str(tmp_path))
    assert [path for path in tmp_path.rglob("*") if path.is_file()] == []


def test_redirected_output_is_utf_8_whatever_the_code_page(folder):
    (folder / "0001").rename(folder / "Łaciata")
    for kind in ("csv", "table"):
        words = ["gallery", "list", "--gallery", folder, "--format", kind]
        assert "Łaciata".encode() in python(COMMAND, *words, PYTHONIOENCODING="cp1252")


def test_the_thread_limit_holds_for_opencv(views):
    code = f"{LIBRARY}; import cv2; print(cv2.getNumThreads())"
    assert int(python(code, "", views(1)[0], "", views(1)[1], BOVID_THREADS="1")) == 1


def test_a_gallery_and_its_errors_cross_a_process_pool(folder, views):
    gallery = bm.Gallery.open(folder, lambda items, total, label: items)
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        assert pool.submit(gallery.identify, *views(2)).result() == gallery.identify(*views(2))
    error = bm.MissingExtraError("SURF", "mahotas", "surf")
    assert str(pickle.loads(pickle.dumps(error))) == str(error)


@pytest.mark.skipif(os.name == "nt", reason="here the path would name a real host")
def test_an_index_on_a_windows_share_opens(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = PureWindowsPath(r"\\nas\herd #1?\50%41.sqlite")
    store.Store(path).prepare()
    assert os.listdir() == [str(path)]


def test_a_rebuild_leaves_the_file_that_a_server_has_open(folder, views, monkeypatch):
    server = bm.Gallery.open(folder)
    expected = server.identify(*views(2))

    def in_use(path, missing_ok=False):
        raise PermissionError(13, "The file is being used by another process")

    monkeypatch.setattr(Path, "unlink", in_use)
    assert bm.Gallery.open(folder).index(rebuild=True, method="embedding").photos == 12
    assert server.identify(*views(2)) == expected


def test_a_file_just_overwritten_on_windows_has_not_settled():
    status = SimpleNamespace(st_mtime_ns=time.time_ns(), st_ctime_ns=10**18)
    assert not folders._settled(status, time.time_ns() - folders._SETTLING_NS)


def test_the_sql_suits_sqlite_before_3_33(folder, monkeypatch):
    statements, connect = [], sqlite3.connect

    def traced(*arguments, **options):
        database = connect(*arguments, **options)
        database.set_trace_callback(statements.append)
        return database

    monkeypatch.setattr(sqlite3, "connect", traced)
    bm.Gallery.open(folder).index(method="embedding")
    assert statements
    assert not [sql for sql in statements if "sqlite_schema" in sql]


def test_a_share_without_locks_gets_its_index_in_the_cache(folder, views, tmp_path, monkeypatch):
    connect, holders = sqlite3.connect, []

    def always_locked(name, *arguments, **options):
        if "gallery" in str(name).replace(tmp_path.name, ""):
            holders.append(connect(name, uri=True))
            holders[-1].execute("BEGIN EXCLUSIVE")
        return connect(name, *arguments, **options)

    monkeypatch.setattr(sqlite3, "connect", always_locked)
    monkeypatch.setattr(store, "_WAIT_FOR_WRITER", 1)
    monkeypatch.setattr(store.platformdirs, "user_cache_path", lambda name: tmp_path / "cache")
    try:
        assert bm.Gallery.open(folder).identify(*views(2)).animal == "0002"
    finally:
        for holder in holders:
            holder.close()
    assert list(tmp_path.glob("cache/*/features.sqlite"))


def test_a_wait_for_a_lock_is_announced(folder, monkeypatch, caplog):
    monkeypatch.setattr(store, "_SILENT_WAIT", 0.05, raising=False)
    bm.Gallery.open(folder).index(method="embedding")
    path = folder / ".bovid/index/features.sqlite"
    with closing(sqlite3.connect(path, check_same_thread=False)) as other:
        other.execute("BEGIN EXCLUSIVE")
        threading.Timer(1.5, other.rollback).start()
        assert bm.Gallery.open(folder).index(method="embedding").photos == 12
    assert "waiting for another program" in caplog.text
