import cv2
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image

import bovid_match as bm
from bovid_match.photos import boxes
from bovid_match.photos.decode import encoded, load, resize
from bovid_match.photos.framing import Framer
from data_tools.synthetic.yard import pasted, yard

YARD = yard(np.random.default_rng(0))
LEFT, RIGHT, SMALL = (90, 200, 282, 520), (600, 210, 792, 530), (700, 80, 790, 230)


@pytest.fixture
def face(views):
    return lambda number, view=0: load(views(number)[view]).pixels


@pytest.fixture
def gallery(folder):
    return bm.Gallery.open(folder)


def holds(box, face):
    """Whether a head's box is that of this face, give or take the ears."""
    return boxes.overlap(np.array(box), np.array(face)) > 0.35


def test_a_cropped_gallery_matches_an_uncropped_query(gallery, face):
    result = gallery.identify(pasted(YARD, face(2), LEFT), pasted(YARD, face(2, 1), RIGHT))
    assert result.animal == "0002"
    assert holds(result.views[0].box, LEFT)
    assert holds(result.views[1].box, RIGHT)


def test_the_place_names_nobody(tmp_path, face):
    for number in (1, 2, 3):
        place = yard(np.random.default_rng(number))
        Image.fromarray(pasted(place, face(number), LEFT)).save(tmp_path / f"{number}.png")
    gallery, first = bm.Gallery.open(tmp_path), yard(np.random.default_rng(1))
    assert gallery.identify(pasted(first, face(2, 1), LEFT)).candidates[0].animal == "2"
    stranger = pasted(first, face(7), LEFT)
    assert gallery.identify(stranger).verdict != "match"
    assert gallery.identify(stranger, preset="paper").animal == "1"
    assert gallery.identify(stranger, crop=False).views[0].box is None


def test_a_small_head_in_a_large_photo_keeps_its_detail(face):
    box = (2400, 900, 2790, 1550)
    photo = load(encoded(pasted(resize(YARD, (5200, 3900)), face(2), box)))
    view = Framer.of(bm.Options()).view(photo)
    assert photo.pixels.shape[1] == 650
    assert len(view.pixels) >= 240
    assert holds(boxes.in_pixels(view.framing.box, photo.size), box)


@pytest.mark.parametrize("quarters", [1, 2, 3])
@pytest.mark.parametrize("cropped", [True, False])
def test_a_photo_on_its_side(gallery, face, quarters, cropped):
    photos = [face(2, n) if cropped else pasted(YARD, face(2, n), LEFT) for n in (0, 1)]
    result = gallery.identify(*(np.rot90(photo, quarters) for photo in photos))
    assert (result.animal, result.views[0].turned) == ("0002", 360 - 90 * quarters)


def test_framing_gives_every_head(face):
    photo, places = YARD, [(30 + 310 * (n % 3), 30 + 350 * (n // 3)) for n in range(6)]
    for number, (left, top) in enumerate(places, 1):
        photo = pasted(photo, face(number), (left, top, left + 180, top + 300))
    found = Framer.of(bm.Options()).heads(load(photo)).framings
    centres = [boxes.centre(own.box) * (960, 720) // (310, 350) for own in found]
    assert len(found) == len({tuple(cell) for cell in centres}) >= 5


def test_a_dominant_head_is_taken_and_said_to_be(gallery, face):
    result = gallery.identify(pasted(pasted(YARD, face(2), LEFT), face(3), SMALL))
    assert (result.animal, result.views[0].heads) == ("0002", 2)
    assert "most prominent" in result.views[0].note


def test_two_equal_heads_are_for_review_until_one_is_boxed(gallery, face, tmp_path, run):
    path = tmp_path / "two.png"
    Image.fromarray(pasted(pasted(YARD, face(2), LEFT), face(3), RIGHT)).save(path)
    result = gallery.identify(path)
    assert (result.verdict, result.views[0].flaw) == ("review", "several heads")
    assert gallery.identify(path, box=LEFT).animal == "0002"
    done = run(
        "identify", path, "--gallery", gallery.path, "--box", "600,210,792,530", "--format", "json"
    )
    assert (done.answers[0]["animal"], done.answers[0]["views"][0]["box"]) == ("0003", list(RIGHT))


def test_no_match_rests_on_an_enrolled_photo_of_two_heads(tmp_path, face):
    Image.fromarray(pasted(pasted(YARD, face(2), LEFT), face(3), RIGHT)).save(tmp_path / "a.png")
    results = [bm.Gallery.open(tmp_path).identify(face(number, 1)) for number in (2, 3)]
    assert "match" not in [result.verdict for result in results]


def test_a_second_flaw_does_not_hide_that_an_enrolled_photo_has_two_heads(
    tmp_path, face, monkeypatch
):
    Image.fromarray(pasted(pasted(YARD, face(2), LEFT), face(3), RIGHT)).save(tmp_path / "a.png")
    gallery = bm.Gallery.open(tmp_path)
    with monkeypatch.context() as patch:
        patch.setattr("bovid_match.photos.quality.is_blurred", lambda grey: True)
        gallery.index()
    results = [gallery.identify(face(number, 1)) for number in (2, 3)]
    assert "match" not in [result.verdict for result in results]
    assert any("several heads" in (result.reason or "") for result in results)


@pytest.mark.parametrize("box", ["1,2,3", "9,9,5,20", "a,b,c,d", "0,0,nan,9", "900,900,999,999"])
def test_a_senseless_box_is_wrong_usage(run, folder, views, box):
    assert run("identify", views(1)[0], "--gallery", folder, "--box", box).exit_code == 2


@pytest.mark.parametrize(
    ("spoil", "flaw"),
    [
        (lambda face: face * 0, "blank"),
        (
            lambda face: face * 0 + np.random.default_rng(0).integers(0, 9, face.shape, np.uint8),
            "blank",
        ),
        (lambda face: cv2.GaussianBlur(face, (0, 0), 10), "blurred"),
        (lambda face: cv2.blur(face, (50, 1)), "blurred"),
        (lambda face: resize(face, (26, 44)), "small"),
        (lambda face: YARD, "no animal"),
    ],
)
def test_an_unusable_photo_is_for_review_with_advice(gallery, face, spoil, flaw):
    for result in (gallery.identify(spoil(face(2))), gallery.verify("0001", spoil(face(2)))):
        assert (result.verdict, result.views[0].flaw) == ("review", flaw)
        assert result.reason == result.views[0].note


@pytest.mark.parametrize("method", ["hybrid", "gms"])
def test_a_stamp_on_every_photo_is_no_evidence(folder, face, method):
    def stamped(pixels):
        pixels = pixels.copy()
        pixels[-62:] = 30
        for row, text in enumerate(["FARMCAM 07 R&B", "12/03/26 14:58"]):
            cv2.putText(pixels, text, (4, 284 + 26 * row), 0, 0.72, (255, 255, 255), 2)
        return pixels

    for path in folder.glob("000[1-3]/*.jpg"):
        Image.fromarray(stamped(load(path).pixels)).save(path, quality=92)
    gallery = bm.Gallery.open(folder)
    for number in (2, 5, 7):
        result = gallery.identify(stamped(face(number)), stamped(face(number, 1)), method=method)
        assert result.animal == (f"{number:04}" if number < 7 else None)


@given(st.lists(st.floats(0, 1), min_size=4, max_size=4), st.integers(1, 50), st.integers(1, 50))
def test_any_box_cuts_at_least_one_pixel(box, width, height):
    assert boxes.part(np.zeros((height, width)), np.array(box)).size > 0


@pytest.mark.parametrize("scene", ["wall", "graf", "bikes", "boat"])
def test_two_views_of_a_wall_are_no_animal(data, scene):
    wall = data / "oxford" / scene
    result = bm.verify(wall / "img2.jpg", against=[wall / "img1.jpg"])
    assert result.verdict == "review"
    assert result.views[0].flaw in ("no animal", "no head")
