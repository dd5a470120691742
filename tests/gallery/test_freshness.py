from datetime import date, datetime

import numpy as np
import pytest

import bovid_match as bm
from bovid_match.photos import angles
from bovid_match.photos.dates import day_in
from bovid_match.photos.decode import encoded, load
from data_tools.synthetic import breed, photograph


@pytest.mark.parametrize(
    ("path", "day"),
    [
        ("7/2026-03-01/a.jpg", "2026-03-01"),
        ("7/20260301 barn/left/a.jpg", "2026-03-01"),
        ("7/2026-03/a.jpg", "2026-03"),
        ("7/IMG-20260301-WA0001.jpg", "2026-03-01"),
        ("20260301/a.jpg", None),
        ("7/20261341/a.jpg", None),
        ("7/202603015/a.jpg", None),
    ],
)
def test_a_day_in_a_path(path, day):
    assert day_in(path) == day


def test_a_turned_face_is_told_from_its_mirror_image():
    rng = np.random.default_rng(0)
    shots = [photograph(breed(seed), rng, (60, 100)) for seed in range(24)]
    greys, true = [load(s.pixels).grey for s in shots], np.degrees([s.yaw for s in shots])
    assert np.corrcoef(list(map(angles.degrees, greys)), true)[0, 1] > 0.8
    assert angles.degrees(greys[0][:, ::-1]) == pytest.approx(-angles.degrees(greys[0]), abs=0.5)


def test_thin_and_old_records_are_listed(folder, run):
    def dated(name, source, time):
        (folder / name).write_bytes(encoded(load(folder / source).pixels, taken=time))

    (folder / "0001/2.jpg").unlink()
    dated("0002/2.jpg", "0002/1.jpg", datetime.now())
    dated("0003/1.jpg", "0003/1.jpg", datetime(2021, 5, 6))
    dated("0003/2.jpg", "0003/2.jpg", datetime(2020, 1, 1))
    gallery = bm.Gallery.open(folder)
    assert [own.newest for own in gallery.list()[:3]] == [None, str(date.today()), "2021-05-06"]
    found = run("gallery", "check", "--gallery", folder, "--format", "json").answers
    kinds = {(own["kind"], *own["animals"]) for own in found}
    assert {("one photo", "0001"), ("one angle", "0002")} <= kinds
    assert [own for own in kinds if own[0] == "nothing recent"] == [("nothing recent", "0003")]
    dated("0003/2.jpg", "0003/2.jpg", datetime(2022, 1, 1))
    assert gallery.list()[2].newest == "2022-01-01"
