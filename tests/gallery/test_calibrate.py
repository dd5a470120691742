import json
import shutil

import pytest
from PIL import Image

import bovid_match as bm
from bovid_match.gallery import calibrate
from data_tools.render_herd import Plan, render_herd


@pytest.fixture(scope="module")
def burst(tmp_path_factory):
    """Ten look-alikes, each photographed four times with hardly any change."""
    folder = tmp_path_factory.mktemp("burst")
    render_herd(folder, Plan(animals=10, photos=4, family=5, height=120, change=0.15))
    return folder


@pytest.fixture
def gallery(burst, tmp_path):
    return bm.Gallery.open(shutil.copytree(burst / "gallery", tmp_path / "gallery"))


def scales(path):
    methods = json.loads(path.read_text())["methods"]
    return next(entry["scales"] for key, entry in methods.items() if key.startswith("dense/"))


def test_a_burst_can_only_make_thresholds_stricter(gallery, burst):
    query = sorted((burst / "queries" / "0003").iterdir())
    before = gallery.identify(*query, method="dense").thresholds
    report = gallery.calibrate(method="dense")
    assert (report.animals, report.other_day_queries, report.trusted) == (10, 0, False)
    after = gallery.identify(*query, method="dense").thresholds
    assert (after.calibration, after.unknown) == ("gallery", before.unknown)
    assert after.match >= before.match
    assert gallery.identify(*query).thresholds.calibration == "bundled"

    # Strangers as alike as two IDs of one animal must raise the bar.
    for twin in ("0001", "0002"):
        shutil.copytree(burst / "queries" / twin, gallery.path / f"twin of {twin}")
    gallery.calibrate(method="dense")
    assert gallery.identify(*query, method="dense").thresholds.match > after.match


def test_photos_from_other_days_replace_the_bundled_figures(gallery, monkeypatch):
    monkeypatch.setattr(calibrate, "MIN_OTHER_DAY_QUERIES", 20)
    for path in gallery.path.glob("*/*.jpg"):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2026:03:1{int(path.stem) % 2} 10:00:00"
        with Image.open(path) as image:
            image.save(path, exif=exif, quality=90)
    report = gallery.calibrate(method="dense")
    assert (report.other_day_queries, report.trusted) == (20, True)
    assert (
        len(
            scales(gallery.path / ".bovid" / "calibration.json")["several views"]["identify"][
                "marked"
            ]["tails"]
        )
        == 1
    )


def test_a_model_without_thresholds_gets_them(gallery, burst):
    options = {
        "method": "embedding",
        "model": bm.runtime.MODELS / "embedding.onnx",
        "model_bgr": True,
    }
    query = sorted((burst / "queries" / "0003").iterdir())
    assert gallery.identify(*query, **options).thresholds.calibration == "none"
    gallery.calibrate(**options)
    thresholds = gallery.identify(*query, **options).thresholds
    assert thresholds.calibration == "gallery"
    assert thresholds.unknown < 1e-9 < 0.5 <= thresholds.match < 1


@pytest.mark.parametrize(
    "setting", [{"crop": False}, {"exhaustive": True}, {"rotation": True}, {"scale": True}], ids=str
)
def test_calibrating_other_settings_leaves_the_usual_thresholds(
    gallery, burst, setting, monkeypatch
):
    monkeypatch.setattr(calibrate, "MAX_QUERIES", 2)
    query = sorted((burst / "queries" / "0003").iterdir())
    gallery.calibrate(**setting)
    assert gallery.identify(*query).thresholds.calibration == "bundled"
    assert gallery.identify(*query, **setting).thresholds.calibration == "gallery"


def test_a_stranger_is_searched_for_as_hard_as_a_real_one(gallery, monkeypatch):
    fit, seen = calibrate.fit_thresholds, []
    monkeypatch.setattr(calibrate, "fit_thresholds", lambda *a: (seen.extend(a[1][0]), fit(*a))[1])
    gallery.calibrate(method="dense")
    assert min(trial.as_stranger.examined.sum() for trial in seen) >= 5


def test_too_few_photos(run, folder):
    done = run("calibrate", "--gallery", folder)
    assert done.exit_code == 1
    assert "too few photos to calibrate: it takes 10 animals with 3 photos each" in done.stderr


@pytest.mark.parametrize(
    ("text", "cause"), [("{", "delete it and calibrate again"), ('{"format": 2}', "upgrade")]
)
def test_an_unreadable_calibration_is_never_passed_over(folder, views, text, cause):
    (folder / ".bovid").mkdir()
    (folder / ".bovid" / "calibration.json").write_text(text)
    with pytest.raises(bm.GalleryError, match=cause):
        bm.Gallery.open(folder).identify(*views(1))
