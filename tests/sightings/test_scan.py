import os
from datetime import datetime, timedelta, timezone

import pytest

import bovid_match as bm
from bovid_match.photos import clips, video
from bovid_match.photos.decode import load

NOON = datetime(2026, 3, 1, 12, 0, 5, tzinfo=timezone(timedelta(hours=3)))


def who(sightings):
    return [own.animal or own.verdict for own in sightings]


def test_each_head_of_a_still_is_a_sighting(folder, still):
    gallery, photo = bm.Gallery.open(folder), still("three.jpg", 2, 7, 4, taken=NOON)
    first, stranger, last = gallery.scan(photo)
    assert (first.animal, stranger.animal, last.animal) == ("0002", None, "0004")
    assert (first.start, first.end, first.time) == (None, None, "2026-03-01T12:00:05+03:00")
    assert first.box[0] < 128 < first.box[2] < last.box[0]
    result = gallery.identify(photo)
    assert (len(result.views[0].boxes), result.views[0].taken) == (3, first.time)
    assert "`scan`" in result.reason


def test_two_heads_seen_together_never_get_one_name(folder, still, lane, walk):
    gallery = bm.Gallery.open(folder)
    clip = lane(walk(2, end=2, across=(0.2, 0.3)), walk(2, start=1, end=7, across=(0.7, 0.8)))
    for source in (still("twice.jpg", 2, 2), clip):
        assert [own.reason_code for own in gallery.scan(source)] == ["same_name"] * 2


def test_animals_that_cross_keep_their_names(folder, lane, walk):
    clip = lane(
        walk(2, end=4, down=0.4),
        walk(4, start=0.5, end=4.5, across=(0.8, 0.2), down=0.6),
        creation_time="2026-03-01T09:00:00Z",
    )
    first, second = sorted(bm.Gallery.open(folder).scan(clip), key=lambda own: own.start)
    assert who([first, second]) == ["0002", "0004"]
    assert (first.start, second.end) == pytest.approx((0, 4.25), abs=0.6)
    began = datetime.fromisoformat(second.time) - datetime.fromisoformat("2026-03-01T09:00Z")
    assert began.total_seconds() == second.start


@pytest.mark.parametrize(("other", "name"), [(4, "0004"), (7, None)])
def test_a_track_that_jumps_to_another_animal_is_split(folder, lane, walk, other, name):
    found = sorted(bm.Gallery.open(folder).scan(lane(walk(2, other, end=4))), key=lambda s: s.start)
    assert [own.animal for own in found] == ["0002", name]
    assert found[0].end < 2 <= found[1].start


def test_an_animal_that_comes_back_is_seen_twice_and_at_once(folder, lane, walk, monkeypatch):
    clip, read = lane(walk(2, end=2), walk(2, start=14, end=16)), []
    upright = clips._upright
    monkeypatch.setattr(clips, "_upright", lambda *own: read.append(1) or upright(*own))
    monkeypatch.setattr(video, "MAX_MINUTES", 0.1)
    monkeypatch.setenv("BOVID_THREADS", "1")
    gallery = bm.Gallery.open(folder)
    sightings = gallery.scan(clip)
    assert (next(sightings).animal, len(read) < 30) == ("0002", True)
    assert who(sightings) == ["0002"]
    with pytest.raises(bm.PhotoError, match="use `scan`"):
        gallery.identify(clip)


def test_a_card_with_damaged_and_other_files(folder, still, lane, tmp_path, run):
    still("card/10.JPG", 4), still("card/9.jpg", 2), still("card/later/empty.jpg")
    lane(name="card/quiet.mp4")
    for name in ("1.jpg", "2.mp4", "3.gif", "9.CR3", "notes.txt", ".hidden.jpg"):
        (tmp_path / "card" / name).write_text("no picture")
    if hasattr(os, "mkfifo"):
        os.mkfifo(tmp_path / "card/pipe")
        (tmp_path / "card/loop").symlink_to(tmp_path / "card")
    done = run("scan", tmp_path / "card", "--gallery", folder, "--format", "json")
    assert ([own["animal"] for own in done.answers], done.exit_code) == (["0002", "0004"], 1)
    assert done.stderr.count("left out") == 3
    assert all(
        name in done.stderr for name in ("1.jpg", "2.mp4", "3.gif", "empty.jpg", "quiet.mp4")
    )
    assert "use `scan`" in run("identify", tmp_path / "card", "--gallery", folder).stderr


def test_frames_of_several_animals_point_to_scan(folder, views):
    result = bm.Gallery.open(folder).identify(*(views(n)[0] for n in (1, 2, 3, 4)))
    assert (result.verdict, result.reason_code) == ("review", "mixed_views")
    assert "`scan`" in result.reason


def test_saved_crops_can_be_enrolled_and_the_gallery_is_left_alone(folder, still, views, tmp_path):
    gallery, photo = bm.Gallery.open(folder), still("card/two.jpg", 2, 7, taken=NOON)
    before, saved = gallery.list(), tmp_path / "card/saved"
    known, stranger = gallery.scan(photo.parent, save=saved)
    assert (os.path.dirname(known.saved[0]), load(known.saved[0]).taken) == (
        str(saved / "0002"),
        NOON,
    )
    _, again = gallery.scan(photo.parent, save=saved)
    assert os.path.dirname(again.saved[0]) != os.path.dirname(stranger.saved[0])
    assert gallery.list() == before
    gallery.enroll("new", [os.path.dirname(stranger.saved[0])])
    assert gallery.identify(views(7)[1]).candidates[0].animal == "new"
    with pytest.raises(bm.OptionError, match="is a gallery"):
        gallery.scan(photo, save=folder / "more")


def test_the_roll_call(folder, still, tmp_path):
    gallery = bm.Gallery.open(folder)
    gallery.rename("0004", "<b>4")
    still("card/a.jpg", 2, 7, taken=NOON + timedelta(hours=2)), still("card/b.jpg", 2, taken=NOON)
    assert len(list(gallery.scan(tmp_path / "card", report=tmp_path / "roll.html"))) == 3
    page = (tmp_path / "roll.html").read_text("utf-8")
    assert "1 of 6 animals seen" in page
    assert page.index("0002, first") < page.rindex("12:00:05") < page.index("0002, last")
    assert ("&lt;b&gt;4" in page, "<b>" in page, page.count("<img")) == (True, False, 3)


@pytest.mark.parametrize("options", [{"crop": False}, {"box": (0, 0, 9, 9)}, {"preset": "paper"}])
def test_options_that_find_no_heads_are_refused(folder, views, options):
    with pytest.raises(bm.OptionError, match="every head"):
        bm.Gallery.open(folder).scan(*views(1), **options)


def test_a_sightings_box_serves_in_a_batch(folder, still, tmp_path):
    gallery, photo = bm.Gallery.open(folder), still("two.jpg", 2, 4)
    rows = [f'two.jpg,"{",".join(map(str, own.box))}"' for own in gallery.scan(photo)]
    (tmp_path / "heads.csv").write_text("\n".join(["photo,box", *rows, "two.jpg,", "two.jpg,wide"]))
    *answers, failure = gallery.identify_batch(tmp_path / "heads.csv")
    assert ([own.animal for own in answers], "a box is" in failure.error) == (
        ["0002", "0004", None],
        True,
    )
