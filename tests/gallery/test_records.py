import errno
import itertools
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from PIL import Image

import bovid_match as bm
from bovid_match.gallery import ids
from bovid_match.photos.decode import Upload, load
from bovid_match.runtime import MODELS


@pytest.fixture
def gallery(folder):
    return bm.Gallery.open(folder)


def records(folder):
    return {
        a.animal: sorted((folder / p).read_bytes() for p in a.photos)
        for a in bm.Gallery.open(folder).list()
    }


def test_enrol_copies_the_very_bytes_and_can_be_run_again(gallery, views):
    change = gallery.enroll("0007", views(7))
    assert change.photos == ("0007/1_a.jpg", "0007/1_b.jpg")
    assert records(gallery.path)["0007"] == sorted(path.read_bytes() for path in views(7))
    assert gallery.enroll("0007", views(7)).photos == ()
    assert gallery.identify(*views(7)).animal == "0007"
    assert list(gallery.log()) == [change]


def test_an_array_is_kept_without_loss_and_no_name_is_overwritten(gallery, views, tmp_path):
    pixels, before = load(views(2)[0]).pixels, (gallery.path / "0002/1.jpg").read_bytes()
    change = gallery.enroll("0002", [pixels, shutil.copy(views(2)[1], tmp_path / "1.JPG")])
    assert change.photos == ("0002/photo 1.png", "0002/1 (2).JPG")
    np.testing.assert_array_equal(load(gallery.path / change.photos[0]).pixels, pixels)
    assert (gallery.path / "0002/1.jpg").read_bytes() == before


def test_enrol_stops_unless_forced(gallery, views):
    before = records(gallery.path)
    for animal, photos, cause in [
        ("new", views(2), "show 0002, which is enrolled already"),
        ("new", [views(7)[0], views(2)[0]], "two different animals"),
        ("new", [gallery.path / "0003/1.jpg"], "is a copy of 0003/1.jpg"),
        ("0002", views(7), "another animal than the enrolled photos of 0002"),
        ("new", [np.zeros((99, 99, 3), np.uint8)], "blank"),
    ]:
        with pytest.raises(bm.ConflictError, match=cause):
            gallery.enroll(animal, photos)
    with pytest.raises(bm.PhotoError):
        gallery.enroll("new", [views(7)[0], b"no photo"], force=True)
    assert records(gallery.path) == before
    assert len(gallery.enroll("new", views(2), force=True).photos) == 2


@given(
    st.text(max_size=20) | st.sampled_from(["CON", "nul.txt", "..", "a.", " a", "%41", "Thumbs.db"])
)
def test_any_id_has_a_name_that_every_disk_holds(text):
    try:
        animal = ids.new_id(text)
    except bm.GalleryError:
        assume(False)
    name = ids.safe_name(animal)
    assert ids.id_of(name) == animal
    assert not set(name) & set('<>:"/\\|?*')
    assert name.strip(". ") == name
    assert name.split(".")[0].upper() not in ("CON", "NUL", "THUMBS")


def test_ids_stay_inside_and_apart(tmp_path, views):
    gallery = bm.Gallery.open(tmp_path / "herd", create=True)
    animals = ["../out", "/abs", ".bovid", "12/345", "CON", "daisy", "Daisy", "DAISY"]
    for animal in animals:
        gallery.enroll(animal, views(1)[:1], force=True)
    assert sorted(animals) == [own.animal for own in gallery.list()]
    assert os.listdir(tmp_path) == ["herd"]
    assert len({name.lower() for name in os.listdir(gallery.path)}) == len(animals) + 1
    for animal in ("", " ", "a\nb", "x" * 201, "9.82E+14", 42):
        with pytest.raises(bm.GalleryError):
            gallery.enroll(animal, views(1))


def test_a_link_out_of_the_gallery_is_not_written_through(gallery, views, tmp_path):
    (gallery.path / "0002").rename(tmp_path / "elsewhere")
    (gallery.path / "0002").symlink_to(tmp_path / "elsewhere")
    with pytest.raises(bm.GalleryError, match="outside the gallery"):
        gallery.enroll("0002", views(2))
    assert len(os.listdir(tmp_path / "elsewhere")) == 2


def test_rename_merge_remove_and_restore_lose_nothing(gallery, views):
    before = records(gallery.path)
    (gallery.path / "0002/2.jpg").rename(gallery.path / "0002.jpg")
    gallery.rename("0002", "12/345")
    assert gallery.identify(*views(2)).animal == "12/345"
    with pytest.raises(bm.GalleryError, match="merge"):
        gallery.rename("12/345", "0001")
    gallery.rename("12/345", "0001", merge=True)
    merged = records(gallery.path)
    assert merged["0001"] == sorted(before["0001"] + before["0002"])

    gallery.remove("0001", ["1.jpg"])
    trashed = gallery.remove("0001").photos
    assert "0001" not in records(gallery.path)
    assert [(gallery.path / path).is_file() for path in trashed] == [True] * 3
    assert [len(gallery.restore("0001").photos) for _ in range(2)] == [3, 1]
    assert records(gallery.path) == merged
    for wrong in (
        lambda: gallery.restore("0001"),
        lambda: gallery.remove("0001", ["../0003/1.jpg"]),
    ):
        with pytest.raises(bm.GalleryError):
            wrong()


@pytest.fixture(params=["new", "more", "merge", "remove"])
def change(request, views):
    return {
        "new": lambda gallery: gallery.enroll("0007", views(7), force=True),
        "more": lambda gallery: gallery.enroll("0002", views(2), force=True),
        "merge": lambda gallery: gallery.rename("0001", "0002", merge=True),
        "remove": lambda gallery: gallery.remove("0001"),
    }[request.param]


def test_a_kill_at_any_step_leaves_before_or_after(gallery, change, tmp_path, monkeypatch):
    before, killed, rename = records(gallery.path), [], Path.rename

    def freeze(path, target):
        killed.append(shutil.copytree(gallery.path, tmp_path / str(len(killed))))
        return rename(path, target)

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", freeze)
        change(gallery)
    assert len(killed) >= 2
    for folder in killed:
        assert records(folder) == records(gallery.path) != before
        assert len(list(bm.Gallery.open(folder).log())) == 1


def test_a_full_disk_at_any_step_changes_nothing(gallery, change, monkeypatch):
    before = records(gallery.path)
    for failing in itertools.count():
        calls = itertools.count()

        def fallible(real, calls=calls, failing=failing):
            def call(*arguments):
                if next(calls) == failing:
                    raise OSError(errno.ENOSPC, "No space left on device")
                return real(*arguments)

            return call

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fallible(os.fsync))
            patch.setattr(os, "rename", fallible(os.rename))
            try:
                change(gallery)
                break
            except bm.GalleryError:
                assert records(gallery.path) == before
    assert failing >= 3


def test_real_kills_at_random_moments():
    root = Path(__file__).parents[2]
    done = subprocess.run(
        [sys.executable, "-m", "benchmarks.kills", "9"], cwd=root, capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_two_writers_cannot_enrol_one_animal_twice_and_readers_go_on(folder, views):
    def enrol(animal):
        try:
            return bm.Gallery.open(folder).enroll(animal, views(7)).animal
        except bm.ConflictError:
            return None

    reader = bm.Gallery.open(folder)
    with ThreadPoolExecutor(2) as pool:
        writers = [pool.submit(enrol, animal) for animal in "ab"]
        while not all(writer.done() for writer in writers):
            assert reader.identify(*views(2)).animal == "0002"
    assert sum(writer.result() is not None for writer in writers) == 1


def test_a_log_entry_of_format_1_is_read(gallery):
    (gallery.path / ".bovid/log").mkdir(parents=True)
    (gallery.path / ".bovid/trash/20270102T050000.000000Z-0a1b").mkdir(parents=True)
    (gallery.path / "0001").rename(gallery.path / ".bovid/trash/20270102T050000.000000Z-0a1b/0001")
    (gallery.path / ".bovid/log/20270102T050000.000000Z-0a1b-remove.json").write_text(
        '{"format": 1, "action": "remove", "animal": "0001", "photos": [], "notes": [], "details": {},'
        '"key": "20270102T050000.000000Z-0a1b",'
        '"moves": [["0001", ".bovid/trash/20270102T050000.000000Z-0a1b/0001"]]}'
    )
    assert gallery.restore("0001").photos == ("0001/1.jpg", "0001/2.jpg")


def test_check_finds_each_kind_of_fault(gallery, views):
    assert gallery.check() == []
    (gallery.path / "0001/cut.jpg").write_bytes(views(1)[0].read_bytes()[:2000])
    gallery.enroll("0004", [np.zeros((99, 99, 3), np.uint8)], force=True)
    shutil.copy(views(2)[0], gallery.path / "0003/stray.jpg")
    assert "differ only by" in gallery.enroll("5 ", views(7)).notes[0]
    assert [(finding.kind, finding.animals) for finding in gallery.check()] == [
        ("unreadable", ()),
        ("similar ids", ("0005", "5 ")),
        ("misfiled", ("0003", "0002")),
        ("poor", ("0004",)),
    ]


def test_a_merge_counts_all_the_photos_and_nothing_else(run, folder):
    (folder / "0001/notes.txt").write_text("lame")
    done = run("gallery", "rename", "0001", "0002", "--merge", "--gallery", folder)
    assert done.stdout == "0002: now has 4 photos\n"
    assert (folder / "0002/notes.txt").exists()


@pytest.mark.parametrize("rows", ["no header", "animal,photo\n1,gone.jpg", None])
def test_a_refused_enrolment_leaves_no_gallery(run, tmp_path, rows):
    (tmp_path / "b.csv").write_text(rows or "")
    Image.new("RGB", (99, 99)).save(tmp_path / "blank.png")
    words = ["--batch", tmp_path / "b.csv"] if rows else ["1", tmp_path / "blank.png"]
    assert run("enroll", *words, "--gallery", tmp_path / "new/herd").exit_code == 1
    assert not (tmp_path / "new").exists()


def test_a_long_file_name_keeps_its_start_and_its_end(gallery, views):
    names = ["UK0123456 00007 spring inspection north barn left side 1", "Łaciata " * 40 + "IMG_17"]
    uploads = [Upload(f"{n}.jpg", p.read_bytes()) for n, p in zip(names, views(7), strict=True)]
    whole, cut = gallery.enroll("7", uploads).photos
    assert whole == f"7/{names[0]}.jpg"
    assert (cut[:10], cut[-10:], len(cut.encode()) < 200) == ("7/Łaciata ", "IMG_17.jpg", True)


def test_each_stage_is_on_the_disk_before_the_next_begins(gallery, change, monkeypatch):
    unsynced, fsync, rename, stages = set(), os.fsync, os.rename, []

    def renamed(old, new):
        if not stages or "pending.json" in str(old):
            stages.append(set(unsynced))
        unsynced.update(os.stat(Path(path).parent).st_ino for path in (old, new))
        rename(old, new)

    def replaced(old, new):
        unsynced.add(os.stat(Path(new).parent).st_ino)
        rename(old, new)

    monkeypatch.setattr(os, "rename", renamed)
    monkeypatch.setattr(os, "replace", replaced)
    monkeypatch.setattr(os, "fsync", lambda fd: (unsynced.discard(os.fstat(fd).st_ino), fsync(fd)))
    change(gallery)
    folders = {
        path.stat().st_ino for path in gallery.path.glob("**") if ".bovid/trash" not in str(path)
    }
    assert [own & folders for own in (*stages, unsynced)] == [set()] * 3


def test_an_uncalibrated_model_does_not_switch_the_checks_off(gallery, views):
    options = {"method": "embedding", "model": MODELS / "embedding.onnx", "model_bgr": True}
    with pytest.raises(bm.ConflictError, match="0002, which is enrolled already"):
        gallery.enroll("new", views(2), **options)
    shutil.copy(views(2)[0], gallery.path / "0003/stray.jpg")
    assert [finding.kind for finding in gallery.check(**options)] == ["misfiled"]


def test_the_commands(run, views, tmp_path):
    herd = ("--gallery", tmp_path / "new" / "herd")
    rows = [
        f"{animal};{path}"
        for animal, n in (("=1", 1), ("007", 2), ("twin", 2))
        for path in views(n)
    ]
    (tmp_path / "many.csv").write_text("\n".join(["Spring calves", "Animal;Photo", *rows]))
    done = run("enroll", "--batch", tmp_path / "many.csv", *herd, "--format", "json")
    assert (done.exit_code, ["error" in answer for answer in done.answers]) == (
        1,
        [False, False, True],
    )
    assert "--force" in run("enroll", "twin", *views(2), *herd).stderr
    assert run("enroll", "twin", *views(2), *herd, "--force").stdout == "twin: enrolled 2 photos\n"
    assert run("duplicates", *herd, "--format", "json").answers[0]["animals"] == ["007", "twin"]
    for words in (
        ["rename", "twin", "other"],
        ["remove", "other"],
        ["restore", "other"],
        ["remove", "other"],
        ["check"],
    ):
        assert run("gallery", *words, *herd).exit_code == 0
    assert run("gallery", "index", *herd, "--rebuild", "--format", "json").answers[0]["photos"] == 4
    assert (
        run("gallery", "list", *herd, "--format", "csv").stdout.splitlines()[2].startswith("'=1,2,")
    )
    assert [own["action"] for own in run("gallery", "log", *herd, "--format", "json").answers] == [
        *("remove", "restore", "remove", "rename", "enroll", "refuse", "refuse", "enroll", "enroll")
    ]
    assert run("gallery", "remove", "7", *herd).exit_code == 1
