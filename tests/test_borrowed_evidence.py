"""A verdict must rest on the animal, and on every photo of it."""

import csv
import io
import shutil

import cv2
import numpy as np
import pytest
from PIL import Image, ImageEnhance, ImageOps

import bovid_match as bm
from benchmarks.borrowing import wearing
from bovid_match.photos.decode import load
from data_tools.synthetic.back import back
from data_tools.synthetic.yard import pasted, write_clip, yard

YARD = yard(np.random.default_rng(0))
LEFT, RIGHT = (90, 200, 282, 520), (600, 210, 792, 530)


@pytest.fixture
def gallery(folder):
    return bm.Gallery.open(folder)


@pytest.fixture
def face(views):
    return lambda number, view=0: load(views(number)[view]).pixels


def coat(seed):
    return back(np.random.default_rng(seed), 240)[0]


def supports(result):
    return [view.supports for view in result.views]


@pytest.mark.parametrize("seed", range(4))
def test_shared_objects_make_no_match(folder, views, seed):
    reference = [wearing(path, seed) for path in (folder / "0002").iterdir()]
    own, other = (
        bm.verify(*(wearing(p, seed) for p in views(n)), against=reference) for n in (2, 7)
    )
    assert other.verdict != "match"
    assert own.candidates[0].score > 0.9 > other.candidates[0].score


def test_one_photo_of_another_animal_spoils_a_match(gallery, face):
    for result in (gallery.verify("0002", face(2), face(7)), gallery.identify(face(2), face(7))):
        assert (result.reason_code, supports(result)) == ("mixed_views", [True, False])
    for result in (gallery.verify("0002", face(2), face(3)), gallery.identify(face(2), face(3))):
        assert result.reason_code in ("mixed_views", "two_animals")


def test_so_does_a_frame_of_a_clip(gallery, face, tmp_path):
    clip = write_clip(tmp_path / "a.mp4", [face(2)] * 12 + [face(7)] * 12, (192, 320))
    assert gallery.verify("0002", clip).reason_code in ("mixed_views", "unsupported_view")


def test_a_blurred_view_does_not(gallery, face):
    result = gallery.verify("0002", face(2), cv2.GaussianBlur(face(7), (0, 0), 10), face(2, 1))
    assert (result.verdict, supports(result)) == ("match", [True, None, True])
    assert (result.reason, result.reason_code, result.views[0].kind) == (None, None, "face")


def test_every_format_says_which_views_support(run, folder, views, tmp_path):
    words = ["verify", views(2)[0], views(7)[0], "--animal", "0002", "--gallery", folder]
    assert (
        "1_a.jpg: does not support this (face)"
        in run(*words, "--report", tmp_path / "r.html").stdout
    )
    assert "1_a.jpg does not fit the photos of 0002" in (tmp_path / "r.html").read_text("utf-8")
    [row] = csv.DictReader(io.StringIO(run(*words, "--format", "csv").stdout))
    assert (row["supports"], row["kind"], row["reason_code"]) == (
        "yes; no",
        "face; face",
        "mixed_views",
    )


@pytest.mark.parametrize(
    "edit",
    [
        lambda image: ImageEnhance.Brightness(image).enhance(1.4),
        lambda image: image.rotate(5, Image.Resampling.BICUBIC),
        ImageOps.mirror,
    ],
    ids=["brightened", "tilted", "mirrored"],
)
def test_an_edited_copy_is_flagged(gallery, edit):
    with Image.open(gallery.path / "0003/2.jpg") as image:
        result = gallery.verify("0003", edit(image))
    assert (result.reason_code, [copy.photo for copy in result.resent]) == (
        "resent",
        ["0003/2.jpg"],
    )


def test_each_refusal_has_its_own_reason(gallery, views):
    assert gallery.identify(*views(7)).reason_code == "no_fit"
    assert gallery.verify("0002", *views(7)).reason_code == "markings_differ"
    assert gallery.verify("0002", *views(3)).reason_code == "other_animal"
    (gallery.path / "twin").mkdir()
    (gallery.path / "0002/2.jpg").rename(gallery.path / "twin/2.jpg")
    assert gallery.identify(*views(2)).reason_code == "two_animals"


@pytest.mark.parametrize("reference", ["coat", "blurred", "empty"])
def test_nothing_comparable_is_no_refusal(face, reference):
    photo = {"coat": coat(1), "blurred": cv2.GaussianBlur(face(3), (0, 0), 10), "empty": YARD}[
        reference
    ]
    result = bm.verify(face(2), face(2, 1), against=[photo])
    assert (result.verdict, result.reason_code) == ("review", "nothing_comparable")
    assert supports(result) == [None, None]
    assert result.reason.endswith("the coat" if reference == "coat" else "better photos")


def test_a_new_kind_is_no_conflict_and_kinds_are_fused(gallery, face):
    again = np.ascontiguousarray(coat(1)[12:, 8:])
    again = cv2.remap(
        again,
        *(
            np.indices(again.shape[:2], "f4")[::-1]
            + 2 * np.sin(np.indices(again.shape[:2], "f4") / 19)
        ),
        1,
    )
    alone = gallery.identify(face(2))
    both = gallery.identify(face(2), again)
    assert (both.animal, supports(both)) == ("0002", [True, None])
    assert both.candidates[0].score == pytest.approx(alone.candidates[0].score)
    assert gallery.verify("0002", face(2), again).reason_code == "nothing_comparable"
    gallery.enroll("0002", [coat(1)])
    both = gallery.identify(face(2), again)
    assert (both.animal, supports(both)) == ("0002", [True, True])
    assert [view.kind for view in both.views] == ["face", "coat"]
    assert gallery.check() == []


def test_an_enrolment_of_two_animals_stops_and_check_finds_one(tmp_path, views, face):
    gallery = bm.Gallery.open(tmp_path / "herd", create=True)
    clip = write_clip(
        tmp_path / "a.mp4", [face(n) for n in range(1, 5) for _ in range(6)], (192, 320)
    )
    for photos in ([*views(1), *views(2)], [clip]):
        with pytest.raises(bm.ConflictError, match="two different animals"):
            gallery.enroll("cow", photos)
    gallery.enroll("cow", [*views(1), *views(2)], force=True)
    assert [(finding.kind, finding.animals) for finding in gallery.check()] == [("mixed", ("cow",))]


def test_unusable_photos_are_left_out_unless_forced(gallery, face):
    photos = [face(7), YARD, pasted(pasted(YARD, face(7, 1), LEFT), face(3), RIGHT)]
    change = gallery.enroll("0007", photos)
    assert change.photos == ("0007/photo 1.png",)
    assert [note[:23] for note in change.notes] == [
        "left out: photo 2 shows",
        "left out: photo 3 shows",
    ]
    assert len(gallery.enroll("0007", photos, force=True).photos) == 2


def test_an_enrolled_box_is_kept(run, tmp_path, face):
    path, herd = tmp_path / "two.png", tmp_path / "herd"
    Image.fromarray(pasted(pasted(YARD, face(2), LEFT), face(3), RIGHT)).save(path)
    for animal, box in (("left", LEFT), ("right", RIGHT)):
        assert (
            run(
                "enroll", animal, path, "--box", ",".join(map(str, box)), "--gallery", herd
            ).exit_code
            == 0
        )
    gallery = bm.Gallery.open(herd)
    assert gallery.enroll("left", [path], box=LEFT).photos == ()
    [kept] = gallery.rename("left", "Daisy").photos
    assert (kept, (herd / kept).read_bytes()) == (
        "Daisy/two [head 90,200,282,520].png",
        path.read_bytes(),
    )
    shutil.rmtree(herd / ".bovid")
    results = [bm.Gallery.open(herd).identify(face(number, 1)) for number in (2, 3)]
    assert [result.animal for result in results] == ["Daisy", "right"]
    assert "There are no pictures" not in results[0]._repr_html_()
