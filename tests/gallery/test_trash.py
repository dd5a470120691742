"""What is restored goes back to its own animal, whatever has happened to the IDs."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import bovid_match as bm
from bovid_match.photos.decode import load


@pytest.fixture
def gallery(folder):
    return bm.Gallery.open(folder)


def listed(gallery):
    return {own.animal: own.photos for own in gallery.list()}


@pytest.mark.parametrize("first", [None, ["1.jpg"]])
def test_an_id_that_was_given_to_another_animal_stops_a_restore(gallery, views, first):
    gallery.remove("0001", first)
    shutil.rmtree(gallery.path / "0001", ignore_errors=True)
    gallery.enroll("0001", views(7))
    with pytest.raises(bm.GalleryError, match="enrolled again"):
        gallery.restore("0001")
    gallery.rename("0001", "0007")
    assert gallery.restore("0001").animal == "0001"
    assert [gallery.identify(*views(n)).candidates[0].animal for n in (1, 7)] == ["0001", "0007"]


def test_merge_says_that_it_is_the_same_animal(gallery, views, run):
    gallery.remove("0001")
    gallery.enroll("0001", views(1))
    assert run("gallery", "restore", "0001", "--merge", "--gallery", gallery.path).exit_code == 0
    assert len(listed(gallery)["0001"]) == 4


@pytest.mark.parametrize("asked", ["0001", "Daisy"])
def test_a_photo_follows_its_renamed_animal_to_its_old_place(gallery, asked):
    (gallery.path / "0001/March").mkdir()
    (gallery.path / "0001/1.jpg").rename(gallery.path / "0001/March/1.jpg")
    gallery.remove("0001", ["March/1.jpg"])
    gallery.rename("0001", "calf")
    gallery.rename("calf", "Daisy")
    assert gallery.restore(asked).photos == ("Daisy/March/1.jpg",)
    assert "0001" not in listed(gallery)


@pytest.mark.parametrize("link", ["cow", "cow.jpg", "cow/1.jpg", "cow/March/1.jpg"])
def test_a_relative_link_survives_every_change(gallery, views, tmp_path, link):
    shutil.copytree(views(7)[0].parent, tmp_path / "archive")
    target = "archive/1_a.jpg" if link.endswith(".jpg") else "archive"
    (gallery.path / link).parent.mkdir(parents=True, exist_ok=True)
    (gallery.path / link).symlink_to("../" * (1 + link.count("/")) + target)

    def holds_it(animal):
        return views(7)[0].read_bytes() in [
            (gallery.path / path).read_bytes() for path in listed(gallery)[animal]
        ]

    removed = gallery.remove("cow").photos
    assert len(gallery.restore("cow").photos) == len(removed) > 0
    assert holds_it("cow")
    gallery.rename("cow", "Daisy")
    assert holds_it("Daisy")
    gallery.rename("Daisy", "0001", merge=True)
    assert holds_it("0001")
    if link.endswith(".jpg"):
        gallery.remove(
            "0001", [p for p in listed(gallery)["0001"] if (gallery.path / p).is_symlink()]
        )
        gallery.restore("0001")
        assert holds_it("0001")


IDS = st.sampled_from("AB")
STEPS = st.tuples(st.sampled_from(["enrol", "rename", "remove", "remove one", "restore"]), IDS, IDS)


@given(st.lists(STEPS, min_size=8, max_size=25))
def test_no_history_mixes_two_animals_or_splits_one(steps):
    with tempfile.TemporaryDirectory() as name:
        gallery = bm.Gallery.open(name)
        for cow, (action, animal, other) in enumerate(steps):
            with suppress(bm.GalleryError):
                if action == "enrol" and animal not in listed(gallery):
                    photos = [np.full((1, 1 + n, 3), cow, np.uint8) for n in range(3)]
                    gallery.enroll(animal, photos, force=True)
                elif action == "rename":
                    gallery.rename(animal, other)
                elif action == "restore":
                    gallery.restore(animal)
                elif action != "enrol" and animal in listed(gallery):
                    gallery.remove(
                        animal, None if action == "remove" else listed(gallery)[animal][:1]
                    )
            cows = [
                {load(Path(name, path)).pixels.max() for path in photos}
                for photos in listed(gallery).values()
            ]
            assert sum(map(len, cows)) == len(set().union(*cows)) == len(cows)
