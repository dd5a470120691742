"""A large gallery is not listed for each query, and still no change to it is missed."""

import os
import shutil
import sys

import pytest

import bovid_match as bm
from bovid_match.gallery import duplicates, summary, watcher
from bovid_match.gallery import folder as folders
from bovid_match.matcher.matcher import Matcher


@pytest.fixture(autouse=True)
def as_if_large(monkeypatch):
    for name in ("_SETTLING_NS", "_FEW_FOLDERS", "_FOLDERS_IN_TURN"):
        monkeypatch.setattr(folders, name, 0)
    monkeypatch.setattr(summary, "FEWEST_PHOTOS", 0)


@pytest.fixture
def watched(folder):
    if sys.platform != "linux" or os.stat(folder).st_dev not in watcher._local_disks():
        pytest.skip("only local disks on Linux are watched")
    (folder / "0001/later").mkdir()
    scanner = folders.Scanner(folder)
    scanner.scan()
    return scanner


def swap(folder):
    (folder / "0001").rename(folder.parent / "old")
    shutil.copytree(folder / "0002", folder / "0001/later")


def swap_the_root(folder):
    folder.rename(folder.parent / "old")
    shutil.copytree(folder.parent / "old", folder)


CHANGES = [
    lambda folder: (folder / "0002/1.jpg").write_bytes((folder / "0003/1.jpg").read_bytes()),
    lambda folder: shutil.copy(folder / "0003/1.jpg", folder / "0001/later/new.jpg"),
    lambda folder: shutil.copytree(folder / "0003", folder / "new"),
    lambda folder: (folder / "0002").rename(folder / "Daisy"),
    lambda folder: (folder / "0002/1.jpg").unlink(),
    lambda folder: shutil.rmtree(folder / "0002"),
    swap,
    swap_the_root,
]


@pytest.mark.parametrize("change", CHANGES)
def test_the_watcher_reports_every_change(watched, folder, change):
    before = watched.scan()
    change(folder)
    assert watched.scan() == folders.scan(folder) != before
    shutil.copy(folder / "0004/1.jpg", folder / "0001/later/newer.jpg")
    assert watched.scan() == folders.scan(folder)


def test_an_unchanged_gallery_is_not_looked_at(watched, monkeypatch):
    before, stamped, stamp_at = watched.scan(), [], folders._stamp_at
    monkeypatch.setattr(folders, "_stamp_at", lambda path: stamped.append(path) or stamp_at(path))
    monkeypatch.setattr(folders.Scanner, "_list", None)
    assert watched.scan() is before
    assert len(stamped) == 1


@pytest.mark.parametrize("link", [os.link, os.symlink])
def test_a_photo_that_changes_under_another_name(watched, folder, link, monkeypatch):
    monkeypatch.setattr(folders, "_FEW_FOLDERS", 10)
    link(outside := shutil.copy(folder / "0003/1.jpg", folder.parent), folder / "0002/linked.jpg")
    before = watched.scan()
    shutil.copy(folder / "0004/1.jpg", outside)
    assert watched.scan() == folders.scan(folder) != before


def test_lost_events_have_everything_listed_again(watched, folder, monkeypatch):
    CHANGES[0](folder)
    monkeypatch.setattr(watched._watcher, "changed", lambda: None)
    assert watched.scan() == folders.scan(folder)


def test_a_share_is_not_watched(folder, monkeypatch):
    monkeypatch.setattr(watcher, "_LOCAL", set())
    scanner = folders.Scanner(folder)
    scanner.scan()
    CHANGES[4](folder)
    assert scanner.scan() == folders.scan(folder)
    assert len(scanner._unwatched) == 7


@pytest.fixture
def once(folder, views):
    (folder / "0001/later").mkdir()

    def once(watch=False):
        return bm.Gallery.open(folder, watch=watch).identify(*views(2), method="dense", top=9)

    return once


def test_a_summary_spares_the_listing(once, monkeypatch):
    first = once()
    monkeypatch.setattr(folders.Scanner, "scan", None)
    assert once() == first


@pytest.mark.parametrize("change", CHANGES[:-2])
def test_a_summary_lapses_with_any_change(once, folder, change):
    once()
    index, describer = (
        folder / ".bovid/index/features.sqlite",
        Matcher(bm.Options("dense")).describer,
    )
    assert summary.read(folder, index, describer)
    change(folder)
    assert summary.read(folder, index, describer) is None
    assert once() == once(watch=True)


def test_a_damaged_summary_is_passed_over_and_an_erasure_takes_it(once, folder):
    first, path = once(), folder / ".bovid/index/summary.zip"
    path.write_bytes(path.read_bytes().replace(b'"0002"', b'"0003"'))
    assert once() == first
    bm.Gallery.open(folder).erase("0002")
    assert not path.exists()


def test_duplicates_searches_again_only_where_photos_are_new(folder, views, monkeypatch):
    shutil.copytree(views(2)[0].parent, folder / "again")
    gallery, asked, leads = bm.Gallery.open(folder), [], duplicates._leads
    first = gallery.duplicates()
    monkeypatch.setattr(duplicates, "_leads", lambda *own: asked.append(own) or leads(*own))
    assert (gallery.duplicates(), asked) == (first, [])
    shutil.copytree(views(3)[0].parent, folder / "once more")
    later = gallery.duplicates()
    assert [pair.animals for pair in later if pair.animals != first[0].animals] == [
        ("0003", "once more")
    ]
    (folder / ".bovid/index/searched.txt").write_text("damaged")
    assert gallery.duplicates() == later
