from dataclasses import replace

import cv2
import numpy as np
import pytest

import bovid_match as bm
from bovid_match.features.base import stacked
from bovid_match.features.dense import GRID
from bovid_match.features.keypoints import KEPT
from bovid_match.matcher.matcher import Matcher
from bovid_match.photos.decode import load
from bovid_match.search.branches.attraction import AttractionBranch
from bovid_match.search.branches.keypoints import KeypointBranch
from data_tools import stand_in
from data_tools.synthetic import breed, photograph

BRANCH = KeypointBranch.of(bm.Options())


def plain(seed, day, change=0.5):
    animal = breed(seed, family=1, marked=False)
    return photograph(animal, np.random.default_rng([seed, day]), change=change).pixels


def spots(pixels, covered=None):
    return BRANCH.spots.extract(replace(load(pixels), covered=covered))


def test_plain_look_alikes_are_told_apart_on_another_day():
    enrolled = stacked([spots(plain(seed, 0)) for seed in range(5)])
    for seed in range(5):
        [later] = stand_in.on_another_day([plain(seed, 1)], np.random.default_rng(seed))
        assert BRANCH.strength(spots(later), enrolled).argmax() == seed


def test_marks_join_the_same_places():
    pixels = plain(0, 0)
    moved = cv2.warpAffine(pixels, np.array([[1.0, 0, 12], [0, 1, -20]]), pixels.shape[1::-1])
    ours, theirs = BRANCH.marks(load(pixels), load(moved)).points
    assert len(ours) > 200
    np.testing.assert_allclose(np.median(theirs - ours, axis=0), [12 / 240, -20 / 400], atol=0.003)


def test_a_covered_part_gives_no_keypoint():
    covered = np.zeros((GRID, GRID), np.float32)
    covered[:, : GRID // 2] = 1
    assert spots(plain(0, 0), covered).points[:, 0].min() > GRID / 2 - 1


@pytest.mark.parametrize("opacity", [0, 1])
def test_a_photo_with_nothing_to_see_fits_nothing(opacity):
    empty = spots(np.full((80, 60, 3), 90, np.uint8), np.full((GRID, GRID), opacity, np.float32))
    assert empty.descriptors.shape == (KEPT, 32)
    face = spots(plain(0, 0))
    assert BRANCH.strength(empty, stacked([face])) < BRANCH.floor
    assert BRANCH.strength(face, stacked([empty])) < BRANCH.floor


def test_a_photo_that_other_animals_fit_is_discounted(herd, views):
    matcher = Matcher(bm.Options())
    own = ("cow", herd / "gallery/0002/1.jpg")

    def attraction(others):
        enrolled = matcher.enrol([own, *((str(n), photo) for n, photo in enumerate(others))])
        [claimed] = matcher.answer("", matcher.views(views(2)[:1]), enrolled, "cow").candidates
        return claimed.views[0].attraction, claimed.branches.attraction

    assert attraction([]) == (AttractionBranch.nothing, 0)
    unlike = attraction([herd / f"gallery/000{n}/1.jpg" for n in (1, 3, 4, 5, 6)])
    alike = attraction([load(herd / "gallery/0002/2.jpg").pixels[n:] for n in range(5)])
    assert alike[0] > 3 * unlike[0]
    assert alike[1] < min(unlike[1], 0) - 1


def test_the_stand_in_puts_the_least_alike_photos_on_opposite_sides(tmp_path):
    pixels = plain(0, 0)
    for name, shift in {"gallery/a/1": 20, "queries/a/1_a": 0, "queries/a/1_b": 60}.items():
        for animal in "ab":
            path = tmp_path / "set" / f"{name.replace('/a/', f'/{animal}/')}.png"
            path.parent.mkdir(parents=True, exist_ok=True)
            cv2.imwrite(str(path), np.roll(pixels, shift, axis=1)[..., ::-1])
    stand_in.write(tmp_path / "set", tmp_path / "out")
    [enrolled] = (load(path).pixels for path in (tmp_path / "out/gallery/a").iterdir())
    errors = [np.abs(np.roll(pixels, n, axis=1) - enrolled.astype(int)).mean() for n in (0, 20, 60)]
    assert np.argmin(errors) != 1
    assert len(list((tmp_path / "out/queries/a").iterdir())) == 4
