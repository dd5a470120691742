import io
import shutil

import numpy as np
import pytest
from PIL import Image

import bovid_match as bm
from bovid_match.features import surf
from bovid_match.options import METHODS


def scores(result):
    return [(candidate.animal, candidate.score) for candidate in result.candidates]


def resaved(path, crop=0.0, zoom=1.0):
    with Image.open(path) as image:
        width, height = image.size
        part = image.crop((crop * width, crop * height / 2, width, height - crop * height / 2))
    stream = io.BytesIO()
    part.resize((int(part.width * zoom), int(part.height * zoom))).save(stream, "JPEG", quality=65)
    return stream.getvalue()


@pytest.mark.parametrize(
    "options", [*({"method": m} for m in METHODS), {"preset": "paper"}], ids=str
)
def test_every_method_ranks_the_animal_first_and_names_no_stranger(folder, views, options):
    gallery = bm.Gallery.open(folder)
    is_weak = options == {"method": "surf"}  # little better than chance on another pose
    photos = [resaved(folder / "0002/1.jpg", crop=0.1)] if is_weak else views(2)
    result = gallery.identify(*photos, **options)
    assert result.candidates[0].animal == "0002"
    assert result.thresholds.calibration == "bundled"
    assert [c.score for c in result.candidates] == sorted(
        (c.score for c in result.candidates), reverse=True
    )
    assert gallery.identify(*views(7), **options).verdict != "match"


def test_the_default_names_every_animal_and_turns_a_stranger_away(folder, views):
    gallery = bm.Gallery.open(folder)
    assert [gallery.identify(*views(n)).animal for n in range(1, 7)] == [
        f"{n:04}" for n in range(1, 7)
    ]
    stranger = gallery.identify(*views(7))
    assert (stranger.verdict, stranger.animal) == ("unknown", None)
    assert stranger.candidates[0].score < stranger.thresholds.unknown


@pytest.mark.parametrize("method", ["hybrid", "gms"])
def test_threads_and_the_order_of_views_and_files_change_nothing(
    folder, views, method, monkeypatch
):
    expected = scores(bm.Gallery.open(folder).identify(*views(3), method=method))
    shutil.rmtree(folder / ".bovid")
    for photo in folder.glob("*/1.jpg"):
        photo.rename(photo.with_name("9.jpg"))
    monkeypatch.setenv("BOVID_THREADS", "1")
    assert scores(bm.Gallery.open(folder).identify(*views(3)[::-1], method=method)) == expected


def test_paths_bytes_images_and_arrays_agree(folder, views):
    gallery, path = bm.Gallery.open(folder), views(1)[0]
    with Image.open(path) as image:
        for source in (str(path), path.read_bytes(), image, np.asarray(image)):
            assert scores(gallery.identify(source)) == scores(gallery.identify(path))


def test_the_same_photo_twice_is_one_view_and_a_blank_one_is_none(folder, views):
    gallery, path, blank = bm.Gallery.open(folder), views(1)[0], np.zeros((99, 99, 3), np.uint8)
    assert scores(gallery.identify(path, path, resaved(path, zoom=0.7), blank)) == scores(
        gallery.identify(path)
    )
    result = gallery.identify(blank)
    assert (result.verdict, result.candidates) == ("review", ())
    assert "is blank or black: take it again" in result.reason


def test_a_useless_view_does_not_spoil_good_ones(folder, views):
    noise = np.random.default_rng(0).integers(0, 256, (200, 120, 3), dtype=np.uint8)
    result = bm.Gallery.open(folder).identify(noise, *views(2))
    assert result.animal == "0002"
    assert [view.view for view in result.candidates[0].views] == list(map(str, views(2)))
    assert [(view.used, view.flaw) for view in result.views] == [
        (False, "no animal"),
        (True, None),
        (True, None),
    ]


@pytest.mark.parametrize(
    "change",
    [
        lambda image: image.rotate(30, Image.Resampling.BILINEAR),
        lambda image: image.rotate(-30, Image.Resampling.BILINEAR, expand=True),
        lambda image: image.crop((38, 0, 230, 320)),
        lambda image: image.crop((19, 32, 173, 288)),
    ],
)
def test_other_framing(folder, views, change):
    with Image.open(views(2)[0]) as first, Image.open(views(2)[1]) as second:
        assert bm.Gallery.open(folder).identify(change(first), change(second)).animal == "0002"


def test_an_animal_enrolled_twice_is_for_review(folder, views):
    (folder / "twin").mkdir()
    (folder / "0002" / "2.jpg").rename(folder / "twin" / "2.jpg")
    gallery = bm.Gallery.open(folder)
    result = gallery.identify(*views(2))
    assert result.verdict == "review"
    assert {candidate.animal for candidate in result.candidates[:2]} == {"0002", "twin"}
    assert "also resemble" in result.reason


def test_copies_of_a_photo_give_an_animal_no_edge(folder, views):
    expected = scores(bm.Gallery.open(folder).identify(*views(1)))
    for number in range(5):
        shutil.copy(folder / "0002" / "1.jpg", folder / "0002" / f"copy {number}.jpg")
    assert scores(bm.Gallery.open(folder).identify(*views(1))) == expected


def test_exhaustive_looks_closely_at_every_animal(folder, views):
    gallery = bm.Gallery.open(folder)
    for number, exhaustive, judged in ((2, False, 2), (7, False, 5), (2, True, 6)):
        result = gallery.identify(*views(number), method="dense", exhaustive=exhaustive, top=6)
        assert (
            sum(candidate.views[0].judge is not None for candidate in result.candidates) == judged
        )


def test_a_lower_false_match_rate_raises_the_bar_and_warns(folder, views, caplog):
    usual, strict = (
        bm.Gallery.open(folder).identify(*views(2), false_match_rate=r) for r in (0.01, 1e-5)
    )
    assert strict.thresholds.match > usual.thresholds.match
    [warning] = caplog.messages
    assert "cannot support a false match rate of 1e-05" in warning


def test_verify_against_a_gallery_and_against_photos(folder, views):
    gallery, reference = bm.Gallery.open(folder), list((folder / "0002").iterdir())
    for number, verdict in ((2, "match"), (4, "different"), (7, "different")):
        result = gallery.verify("0002", *views(number))
        assert (result.verdict, [c.animal for c in result.candidates]) == (verdict, ["0002"])
        assert bm.verify(*views(number), against=reference).verdict == verdict
    with pytest.raises(bm.GalleryError, match="no animal with the ID 2 "):
        gallery.verify("2", *views(2))


@pytest.mark.parametrize("method", ["hybrid", "gms"])
@pytest.mark.parametrize(("crop", "zoom"), [(0, 1), (0, 0.5), (0.3, 1.4)])
def test_a_resent_photo_is_flagged_and_proves_no_claim(folder, views, method, crop, zoom):
    gallery, copy = bm.Gallery.open(folder), resaved(folder / "0003" / "2.jpg", crop, zoom)
    assert [r.photo for r in gallery.identify(copy, method=method).resent] == ["0003/2.jpg"]
    result = gallery.verify("0003", views(3)[0], copy, method=method)
    assert (result.verdict, result.animal, result.resent[0].view) == ("review", None, "photo 2")


def test_match_pair_gives_points_in_the_photos_own_pixels(views):
    with Image.open(views(1)[0]) as image:
        found = bm.match_pair(image.resize((1536, 2560)), image.crop((10, 20, 192, 320)))
    assert found.inliers > 500
    assert not (found.ransac_mask & ~found.gms_mask).any()
    error = found.points_a / 8 - [10, 20] - found.points_b
    assert np.median(np.abs(error[found.ransac_mask])) < 1


def test_match_pair_with_a_blank_photo(views):
    blank = np.zeros((50, 50, 3), np.uint8)
    assert (
        bm.match_pair(views(1)[0], blank).inliers == bm.match_pair(blank, views(1)[0]).inliers == 0
    )


def test_surf_without_its_extra_says_what_to_install(folder, views, monkeypatch):
    monkeypatch.setattr(surf, "find_spec", lambda name: None)
    with pytest.raises(bm.MissingExtraError, match="pip install mahotas"):
        bm.Gallery.open(folder).identify(*views(1), method="surf")


@pytest.mark.parametrize("method", ["hybrid", "gms"])
def test_a_real_cow_from_python_and_the_command_line(data, tmp_path, run, method):
    folder = shutil.copytree(data / "cattle-video-faces" / "gallery", tmp_path / "cows")
    folder.chmod(0o755)
    cow = min((data / "cattle-video-faces" / "queries").iterdir())
    photos = [cow / "1_a.jpg", cow / "1_b.jpg"]
    assert bm.Gallery.open(folder).identify(*photos, method=method).animal == cow.name
    done = run("identify", *photos, "--gallery", folder, "--method", method, "--format", "json")
    assert done.answers[0]["animal"] == cow.name


@pytest.mark.parametrize("method", METHODS)
def test_blank_and_sliver_photos_in_the_gallery_match_nothing(tmp_path, views, method):
    for name, size in (("dot", (1, 1)), ("blank", (300, 200)), ("sliver", (2000, 3))):
        Image.new("L", size, 90).save(tmp_path / f"{name}.png")
    result = bm.Gallery.open(tmp_path).identify(views(1)[0], method=method)
    assert (result.animal, result.resent, len(result.candidates)) == (None, (), 3)
