import os
import shutil
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing

import pytest
from PIL import Image

import bovid_match as bm
from bovid_match.features import thumbnail
from bovid_match.gallery import folder as folders
from bovid_match.gallery import store
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos.decode import load, resize

THUMBNAILS = store._table(Matcher(bm.Options()).describer.key(thumbnail.BARE_THUMBNAILS))


@pytest.fixture
def ask(folder, views):
    """Identify animal 0002 from a newly opened gallery; `ask.indexed` counts extracted photos."""

    def progress(items, total, label):
        ask.indexed += total * (label == "Indexing")
        return items

    def ask(method="dense"):
        ask.indexed = 0
        return bm.Gallery.open(folder, progress).identify(*views(2), method=method, top=99)

    return ask


def database(folder):
    return folder / ".bovid" / "index" / "features.sqlite"


def execute(folder, sql):
    with closing(sqlite3.connect(database(folder))) as connection, connection:
        return connection.execute(sql).fetchall()


def test_features_are_extracted_once_and_photos_never_change(folder, ask):
    before = {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("*/*.jpg")}
    first = ask()
    assert (first.animal, ask.indexed) == ("0002", 12)
    assert (ask(), ask.indexed) == (first, 0)
    assert before == {
        path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.glob("*/*.jpg")
    }


def test_it_keeps_a_record_of_each_photo(tmp_path, views):
    small = resize(load(views(1)[0]).pixels, (26, 44))
    Image.fromarray(small).save(tmp_path / "cow.png")
    gallery, matcher = bm.Gallery.open(tmp_path), Matcher(bm.Options("embedding"))
    record = gallery._index.use(matcher.describer, lambda enrolled: enrolled.record(0))
    assert (record.size, record.box, record.flaws) == ((26, 44), (0, 0, 26, 44), ("small",))


def test_it_follows_moves_additions_and_deletions(folder, ask, views):
    ask()
    (folder / "0002").rename(folder / "Daisy")
    assert (ask().animal, ask.indexed) == ("Daisy", 0)
    shutil.copy(views(1)[0], folder / "0001" / "new.jpg")
    assert (ask().animal, ask.indexed) == ("Daisy", 1)
    shutil.rmtree(folder / "Daisy")
    assert ask().verdict != "match"
    assert execute(folder, f"SELECT count(*) FROM {THUMBNAILS}") == [(11,)]


@pytest.mark.parametrize("settling", [0, folders._SETTLING_NS])
def test_an_open_gallery_sees_a_swap_that_keeps_size_and_time(folder, views, monkeypatch, settling):
    monkeypatch.setattr(folders, "_SETTLING_NS", settling)

    def fill(animal, photos):
        for number, photo in enumerate(photos, 1):
            (folder / animal / f"{number}.jpg").write_bytes(photo.ljust(99_000, b"\0"))
            os.utime(folder / animal / f"{number}.jpg", (1e9, 1e9))

    first, second = ([p.read_bytes() for p in (folder / a).iterdir()] for a in ("0001", "0002"))
    gallery = bm.Gallery.open(folder)
    for one, other in (("0001", "0002"), ("0002", "0001")):
        fill(one, first)
        fill(other, second)
        assert gallery.identify(*views(2), method="dense").animal == other


def overwrite(path, start, length):
    data = bytearray(path.read_bytes())
    data[start : start + length] = b"\x55" * length
    path.write_bytes(data)


@pytest.mark.parametrize(
    "damage",
    [
        lambda folder: database(folder).write_bytes(b"not a database" * 99),
        lambda folder: os.truncate(database(folder), 30_000),
        lambda folder: overwrite(database(folder), 4096, 20_000),
        lambda folder: execute(
            folder, f"UPDATE {THUMBNAILS} SET arrays = zeroblob(length(arrays))"
        ),
        lambda folder: execute(folder, "DROP TABLE files"),
        lambda folder: execute(folder, f"PRAGMA user_version = {store.FORMAT_VERSION + 1}"),
    ],
)
def test_a_damaged_index_is_rebuilt(folder, ask, damage, caplog):
    expected = ask()
    damage(folder)
    assert (ask(), ask.indexed) == (expected, 12)
    assert "rebuilding" in caplog.text


def test_the_index_can_be_deleted_under_an_open_gallery(folder, views):
    gallery = bm.Gallery.open(folder)
    gallery.identify(*views(2), method="dense")
    shutil.rmtree(folder / ".bovid")
    shutil.copy(views(1)[0], folder / "0001" / "new.jpg")
    assert gallery.identify(*views(2), method="dense").animal == "0002"


@pytest.mark.parametrize("cache_works", [True, False])
def test_a_gallery_that_cannot_be_written(folder, ask, tmp_path, monkeypatch, cache_works):
    (folder / ".bovid").touch()  # blocks the index folder even for root
    cache = tmp_path / "cache" if cache_works else folder / ".bovid"
    monkeypatch.setattr(store.platformdirs, "user_cache_path", lambda name: cache)
    ask()
    assert (ask().animal, ask.indexed) == ("0002", 0 if cache_works else 12)


def test_a_bad_photo_is_reported_and_clutter_is_not(folder, ask, caplog):
    (folder / "0001" / "cut.jpg").write_bytes((folder / "0001" / "1.jpg").read_bytes()[:2000])
    for name in ("Thumbs.db", ".DS_Store", "._1.jpg", "notes.txt"):
        (folder / "0002" / name).write_text("clutter")
    shutil.copytree(folder / "0002", folder / ".trash")
    (folder / "0003" / "loop").symlink_to(folder)
    assert len(ask().candidates) == 6
    [warning] = caplog.messages
    assert "cut.jpg: cut off" in warning


@pytest.mark.parametrize("name", ["#recycle", "#snapshot", "@Recently-Snapshot", "@Recycle"])
def test_a_bin_or_a_snapshot_is_no_animal(folder, ask, name):
    (folder / name).mkdir()
    (folder / "0002").rename(folder / name / "0002")
    assert (ask().animal, len(ask().candidates)) == (None, 5)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("0002/.1.jpg.icloud", "only in the cloud"),
        (".0002.jpg.icloud", "only in the cloud"),
        ("0002/March/1.JXL", "not a JPEG"),
        ("0002/1.gif", "not a JPEG"),
        ("0002/1.jpg", "its start is damaged"),
        ("0002/1.mov", "a clip is not read"),
    ],
)
def test_an_animal_that_cannot_be_read_is_not_called_unknown(folder, views, name, cause):
    shutil.rmtree(folder / "0002")
    gallery = bm.Gallery.open(folder)
    assert gallery.identify(*views(2)).verdict == "unknown"
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_text("not for us")
    result = gallery.identify(*views(2))
    assert (result.verdict, "no photo of 0002 can be read" in result.reason) == ("review", True)
    file, animal = gallery.check()
    assert (cause in file.message, animal.kind, animal.animals) == (True, "unreadable", ("0002",))
    with pytest.raises(bm.GalleryError, match="merge"):
        gallery.rename("0001", "0002")


def test_a_folder_without_photos_is_reported_and_a_raw_twin_is_not(folder):
    (folder / "0001/1.CR3").write_text("raw")
    (folder / "0009").mkdir()
    (folder / "0009/scan.pdf").write_text("scan")
    assert bm.Gallery.open(folder).index().left_out == ("0009: holds files, but no photo",)


def test_names_as_people_make_them(folder, ask, caplog):
    (folder / "0002" / "March").mkdir()
    (folder / "0002" / "1.jpg").rename(folder / "0002" / "March" / "IMG 1.JPG")
    (folder / "0002" / "2.jpg").rename(folder / "0002" / "no suffix")
    (folder / "0002").rename(folder / "12%2F345 Zoe\u0308")
    (folder / "0003").rename(folder / "75%beef")
    (folder / "0004").rename(folder / "9.82E+14")
    (folder / "0005" / "1.jpg").rename(folder / "UK0123456 00001.jpeg")
    result = ask()
    assert (result.animal, ask.indexed) == ("12/345 Zoë", 10)
    assert {"75%beef", "UK0123456 00001"} < {candidate.animal for candidate in result.candidates}
    assert "9.82E+14 is a long number that a spreadsheet has rounded" in caplog.text
    ask()
    assert caplog.text.count("lying loose") == 1


def test_a_missing_or_empty_gallery_says_what_to_do(tmp_path, views):
    with pytest.raises(bm.GalleryError, match="does not exist: put each animal's photos"):
        bm.Gallery.open(tmp_path / "nowhere")
    with pytest.raises(bm.GalleryError, match="no readable photos: put each animal's photos"):
        bm.Gallery.open(tmp_path).identify(*views(1))
    assert not list(tmp_path.iterdir())


def test_several_threads_and_connections_index_at_once(folder, views):
    galleries = [bm.Gallery.open(folder), bm.Gallery.open(folder)] * 2
    with ThreadPoolExecutor(4) as pool:
        results = set(
            pool.map(lambda gallery: gallery.identify(*views(2), method="dense"), galleries)
        )
    assert [result.animal for result in results] == ["0002"]
