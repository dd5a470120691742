"""A gallery that 0.1.0 wrote (commit 34ecb45) must open whole in every later version.

It holds synthetic animals 0001 to 0010, calibrated for `hybrid`, with an index. Its history: enrol
0011 and 0012; rename 0012 to 12/345; remove 0011; add a photo to 0001 and remove it; rename 0001 to
Łaciata; decide on a pair. Never write it again with a later version.
"""

import shutil
import tarfile
from dataclasses import replace
from pathlib import Path

import pytest

import bovid_match as bm
from bovid_match.matcher import keys


@pytest.fixture
def old(tmp_path):
    with tarfile.open(Path(__file__).with_name("written-by-0.1.0.tar.xz")) as archive:
        archive.extractall(tmp_path)
    return tmp_path / "gallery"


@pytest.fixture
def ask(old):
    """Identify 0002 in the newly opened gallery. `ask.bars` has the labels of the progress bars."""

    def ask(**options):
        ask.bars = []
        gallery = bm.Gallery.open(old, lambda items, total, label: ask.bars.append(label) or items)
        return gallery.identify(*old.parent.glob("queries/0002/*"), **options)

    return ask


def test_its_animals_log_and_trash(old):
    gallery = bm.Gallery.open(old)
    assert [own.animal for own in gallery.list()] == [
        *(f"{n:04}" for n in range(2, 11)),
        *("12/345", "Łaciata"),
    ]
    actions = " ".join(change.action for change in gallery.log())
    assert actions == "decide rename remove enroll remove rename enroll enroll"
    assert next(gallery.log()).details == {"pair": ["0002", "0003"]}
    assert gallery.restore("0011").photos == ("0011/1_a.jpg", "0011/1_b.jpg")
    assert gallery.restore("Łaciata").photos == ("Łaciata/1_a.jpg",)


def test_it_stays_calibrated_and_is_refitted_once_for_each_change(old, ask, monkeypatch):
    stored = (old / ".bovid/calibration.json").read_bytes()
    first = ask()
    assert (first.animal, first.thresholds.calibration) == ("0002", "gallery")
    assert "Calibrating" in ask.bars
    assert (ask(), "Calibrating" in ask.bars) == (first, False)
    assert ask(exhaustive=True).thresholds.calibration == "gallery"
    assert ask(method="embedding").thresholds.calibration == "bundled"

    for animal in ("0008", "0009", "0010"):  # too few for `calibrate`
        shutil.rmtree(old / animal)
    monkeypatch.setattr(keys, "SCORING", replace(keys.SCORING, safety=6))
    assert (ask().thresholds.calibration, "Calibrating" in ask.bars) == ("gallery", True)
    assert (old / ".bovid/calibration.json").read_bytes() == stored


def test_it_never_falls_back_when_it_cannot_be_refitted(old, ask):
    for photo in old.glob("*/3.jpg"):
        photo.unlink()
    with pytest.raises(bm.GalleryError, match="must be calibrated again, but too few photos"):
        ask()
