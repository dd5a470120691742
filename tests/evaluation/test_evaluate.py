import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from scipy import stats

import bovid_match as bm
from bovid_match.evaluation import measures
from bovid_match.evaluation.dataset import read_dataset
from bovid_match.evaluation.pairs import cross_validated, draw_pairs


def test_binary_measures_worked_by_hand():
    truth, called = (
        np.array([1] * 6 + [0] * 4, bool),
        np.array([1, 1, 1, 1, 0, 0, 1, 0, 0, 0], bool),
    )
    expected = {
        "precision": 4 / 5,
        "recall": 4 / 6,
        "f1": 8 / 11,
        "mcc": (4 * 3 - 1 * 2) / 600**0.5,
    }
    assert measures.classification(truth, called) == pytest.approx(expected)


def test_class_averages_worked_by_hand():
    found = measures.classification(np.array([0, 0, 1, 1, 2, 2]), np.array([0, 0, 0, 1, 2, 2]))
    assert (found["precision"], found["recall"], found["mcc"]) == pytest.approx(
        (8 / 9, 5 / 6, 18 / 528**0.5)
    )


@given(st.integers(0, 99))
def test_area_under_roc_is_the_mann_whitney_statistic(seed):
    scores, same = np.random.default_rng(seed).integers(0, 9, 30), np.arange(30) < 12
    assert measures.area_under_roc(scores, same) == pytest.approx(
        stats.mannwhitneyu(scores[same], scores[~same]).statistic / (12 * 18)
    )


def test_trade_off_and_passing():
    true, false = np.array([9.0, 5, 3, -np.inf]), np.array([1.0, 5])
    assert measures.trade_off(true, false) == [(0, 0.25), (0.5, 0.75), (1, 0.75)]
    assert [measures.passing(true, false, rate) for rate in (0.01, 0.5)] == [0.25, 0.75]


def test_intervals_resample_animals_not_queries():
    hits = np.arange(400) < 200
    few, many = (
        measures.share(hits, animals) for animals in (np.arange(400) // 100, np.arange(400))
    )
    assert few.value == many.value == 0.5
    assert few.high - few.low > 0.45 > 0.12 > many.high - many.low


@pytest.mark.parametrize(("animals", "photos", "expected"), [(24, 4, 288), (40, 9, 600), (2, 2, 4)])
def test_pairs_are_balanced_and_never_repeat(animals, photos, expected):
    names = np.repeat(np.arange(animals), photos)
    pairs, same = draw_pairs(names.tolist())
    assert (
        len({frozenset(pair) for pair in pairs.tolist()})
        == len(pairs)
        == 2 * same.sum()
        == expected
    )
    np.testing.assert_array_equal(names[pairs[:, 0]] == names[pairs[:, 1]], same)


def test_pairs_across_join_the_two_sides():
    sides = np.arange(40) % 4 < 2
    pairs, _ = draw_pairs(np.repeat(np.arange(10), 4).tolist(), sides)
    assert len(pairs) == 80
    assert (sides[pairs].sum(axis=1) == 1).all()


def test_a_fold_has_no_say_in_its_own_threshold():
    same = np.arange(20) % 2 == 0
    scores = np.where(same, 10.0, 0)
    scores[0] = 1  # a threshold fitted on everything would get this one right
    assert np.flatnonzero(cross_validated(scores, same) != same).tolist() == [0]


def test_the_command_on_a_gallery_and_queries_set(run, herd, tmp_path):
    done = run(
        "evaluate", herd, "--method", "dense", "--format", "json", "--plot", tmp_path / "curves.png"
    )
    [found] = done.answers
    assert found["counts"] == {
        "animals": 6,
        "gallery_photos": 12,
        "queries": 6,
        "strangers": 7,
        "pairs": 74,
        "near_identical": found["counts"]["near_identical"],
    }
    assert (
        found["identification"]["rank1"]["value"],
        found["identification"]["let_in"]["value"],
    ) == (1, 0)
    assert found["pairs"]["accuracy"]["value"] > 0.9
    assert (tmp_path / "curves.png").read_bytes().startswith(b"\x89PNG")
    assert not list(herd.rglob(".bovid"))


def test_a_plain_folder_is_split_and_near_identical_frames_are_noticed(run, folder):
    with Image.open(folder / "0001" / "1.jpg") as image:
        image.crop((3, 3, 190, 318)).save(folder / "0001" / "2.jpg")
    done = run("evaluate", folder, "--method", "embedding")
    assert "6 animals, 6 gallery photos, 6 queries" in done.stdout
    assert "queries have a near-identical frame in the gallery" in done.stderr


def test_dated_photos_are_split_by_day(folder, views):
    for name, day, source in (
        ("1.jpg", 9, views(1)[0]),
        ("2.jpg", 9, views(1)[1]),
        ("3.jpg", 2, views(2)[0]),
    ):
        exif = Image.Exif()
        exif.get_ifd(0x8769)[0x9003] = f"2026:03:0{day} 10:00:00"
        with Image.open(source) as image:
            image.save(folder / "0001" / name, exif=exif)
    shutil.copytree(folder / "0001", folder / "0009")
    dataset = read_dataset(folder)
    assert (dataset.split, list(dataset.gallery)) == ("day", ["0001", "0009"])
    assert dataset.gallery["0001"] == [folder / "0001" / "3.jpg"]
    assert dataset.queries["0001"] == [[folder / "0001" / "1.jpg", folder / "0001" / "2.jpg"]]


def test_too_few_animals(folder, tmp_path):
    shutil.copytree(folder / "0001", tmp_path / "one" / "0001")
    with pytest.raises(bm.GalleryError, match="takes two animals"):
        bm.evaluate(tmp_path / "one")
