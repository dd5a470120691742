import shutil
from datetime import date, datetime, timedelta

import pytest
from PIL import Image, ImageOps

import bovid_match as bm
from bovid_match.gallery import audit
from bovid_match.photos.decode import encoded, load


@pytest.fixture
def gallery(folder):
    return bm.Gallery.open(folder)


def test_an_answer_is_logged_only_if_asked(gallery, views, run):
    gallery.identify(*views(2))
    assert list(gallery.log()) == []
    words = "verify", *views(2), "--animal", "0002", "--gallery", gallery.path, "--format", "json"
    [answer] = run(*words, "--log", "--query", "C-17").answers
    [entry] = gallery.log()
    assert (entry.action, entry.animal, entry.details["query"]) == ("verify", "0002", "C-17")
    assert entry.details["sha256"] == [view["sha256"] for view in answer["views"]]
    assert all(entry.details[name] == answer[name] for name in ("verdict", "thresholds", "models"))
    gallery.decide("paid", case=entry.key, by="Di", note="seen on the farm")
    [again] = run(*words, "--query", "C-17").answers
    assert (again["verdict"], again["decisions"][0]["note"]) == ("match", "seen on the farm")


@pytest.mark.parametrize(
    "edit",
    [
        None,
        lambda own: own.resize((150, 250)),
        ImageOps.mirror,
        lambda own: own.crop((12, 20, 180, 300)),
    ],
    ids=["same", "resized", "mirrored", "cropped"],
)
def test_a_photo_of_an_earlier_claim_makes_a_review(gallery, views, tmp_path, edit):
    first, fresh = views(2)
    assert gallery.verify("0002", first, log=True).verdict == "match"
    gallery.rename("0002", "Daisy")
    copy = shutil.copy(first, tmp_path)
    if edit:
        with Image.open(first) as image:
            edit(image).save(copy, quality=80)
    result = bm.Gallery.open(gallery.path).verify("Daisy", copy)
    assert (result.verdict, result.reason_code, result.reused[0].query) == (
        "review",
        "reused",
        str(first),
    )
    assert gallery.verify("Daisy", fresh).verdict == "match"


def test_a_claim_photo_from_before_the_enrolment_is_flagged(gallery, views):
    def dated(path, year):
        return encoded(load(path).pixels, taken=datetime(year, 6, 1))

    for path in gallery.path.glob("0002/*"):
        path.write_bytes(dated(path, 2025))
    assert gallery.verify("0002", dated(views(2)[0], 2026)).verdict == "match"
    result = gallery.verify("0002", dated(views(2)[0], 2024), dated(views(2)[1], 2026))
    assert (result.reason_code, [view.predates for view in result.views]) == (
        "predates_enrolment",
        [True, False],
    )


def test_the_log_by_animal_and_date(gallery, views, run):
    with pytest.raises(bm.ConflictError) as stopped:
        gallery.enroll("new", views(2))
    assert stopped.value.other == "0002"
    gallery.enroll("new", views(2), force=True)
    gallery.set("0003", owner="Ann")
    gallery.rename("new", "newer")
    gallery.enroll("new", views(7))

    def actions(**filters):
        return [own.action for own in bm.Gallery.open(gallery.path).log(**filters)]

    assert actions(animal="newer") == ["rename", "enroll", "refuse"]
    catalogue = gallery.path / ".bovid/index/log.txt"
    whole = catalogue.read_bytes()
    for cut in range(1, 90, 8):
        catalogue.write_bytes(whole[:-cut])
        assert (actions(animal="0002"), actions(animal="0003")) == (["refuse"], ["set"])
    today, day = date.today(), timedelta(1)
    assert len(actions(since=today - day, until=str(today))) == 5
    assert actions(until=today - 2 * day) == actions(since=today + day) == []
    words = "gallery", "log", "--gallery", gallery.path
    table = run(*words, "--animal", "newer").stdout.splitlines()
    assert (
        {"newer", "new"} <= set(table[1].split()),
        "forced" in table[2],
        "0002" in table[3],
    ) == (True,) * 3
    assert "like 2026-03-31" in run(*words, "--since", "1/2/2026").stderr


def test_an_upload_with_no_name_is_the_same_query_only_for_a_day(gallery, views, monkeypatch):
    photo = views(2)[0].read_bytes()
    assert [gallery.verify("0002", photo, log=True).verdict for _ in range(2)] == ["match"] * 2
    monkeypatch.setattr(audit, "_UNNAMED_FOR", timedelta(-1))
    assert gallery.verify("0002", photo).reason_code == "reused"
