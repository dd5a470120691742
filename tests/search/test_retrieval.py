import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import bovid_match as bm
from bovid_match.features.thumbnail import Thumbnail
from bovid_match.matcher.matcher import Matcher
from bovid_match.search.enrolled import Enrolled, Entry
from bovid_match.search.methods import Method
from bovid_match.search.retrieval import Wanted, retrieve
from bovid_match.search.settings import SEARCH, Effort
from bovid_match.search.state import best


def herd_of(counts):
    entries = (Entry(f"{a:05}", str(n), "") for a, count in enumerate(counts) for n in range(count))
    return Enrolled(entries, None, None)


@given(
    st.lists(st.sampled_from([0.0, 1.0, 2.5, np.nan]), min_size=40, max_size=90), st.integers(0, 6)
)
def test_the_best_are_those_of_a_stable_sort(values, count):
    expected = np.argsort(-np.array(values), kind="stable")[:count]
    np.testing.assert_array_equal(best(np.arange(len(values)), np.array(values), count), expected)


@given(st.lists(st.integers(1, 4), min_size=1, max_size=9), st.data())
def test_a_part_of_a_gallery_is_like_one_made_of_its_photos(counts, data):
    whole = herd_of(counts)
    gone = data.draw(st.sets(st.integers(1, sum(counts)))) - {sum(counts)}
    part, made = whole.without(gone), [e for n, e in enumerate(whole.entries) if n not in gone]
    made = Enrolled(made, None, None)
    assert (part.entries, part.animals, part.rows) == (made.entries, made.animals, made.rows)


def test_the_nearest_animals_pass_and_so_does_a_claimed_one():
    gallery, likeness = herd_of([2] * 50), np.linspace(0, 0.01, 100)[None]
    near = retrieve(likeness, gallery, Effort(photos=5, further=2), Wanted(claimed=7, at_least=6))
    assert [int(own) for own in near.enrolled.animals] == [7, 44, 45, 46, 47, 48, 49]
    assert (near.claimed, near.passed, near.next_best) == (0, [0, 5, 6], [3, 4])


@pytest.mark.parametrize(("alike", "herd"), [(0, SEARCH.fewest_alike), (3000, 3000)])
def test_only_look_alikes_raise_the_bar(alike, herd):
    likeness = np.where(np.arange(3000) < alike, 0.5, -0.1)[None]
    assert retrieve(likeness, herd_of([1] * 3000), Effort()).herd == herd


def test_a_glance_settles_a_clear_match_and_nothing_else(folder, views, monkeypatch):
    searched, search = [], Method.search
    monkeypatch.setattr(Method, "search", lambda *own: searched.append(own) or search(*own))
    gallery = bm.Gallery.open(folder)
    assert (gallery.identify(*views(2)).animal, len(searched)) == ("0002", 0)
    assert (gallery.identify(*views(7)).animal, len(searched)) == (None, 1)
    assert (gallery.verify("0002", views(2)[0], views(7)[0]).verdict, len(searched)) == (
        "review",
        2,
    )
    gallery.enroll("twin", [views(2)[1], folder / "0002/1.jpg"], force=True)
    assert (gallery.identify(views(2)[0]).reason_code, len(searched)) == ("two_animals", 3)


def test_the_whole_search_gets_the_same_values_from_what_a_glance_knows(folder, views):
    matcher = Matcher(bm.Options())
    enrolled = matcher.enrol((path.parent.name, path) for path in folder.glob("*/*.jpg"))
    asked, known = matcher.views(views(7)), {}
    matcher.method.glance(asked, enrolled, Wanted(), known)
    glanced = dict(known)
    after, alone = (matcher.method.search(asked, enrolled, Wanted(), own) for own in (known, None))
    np.testing.assert_array_equal(after.by_photo, alone.by_photo)
    assert 0 < len(glanced) < len(known)
    assert all(known[key] is value for key, value in glanced.items())


def test_an_indexed_view_gives_the_evidence_of_its_photo(folder):
    matcher = Matcher(bm.Options(), effort=Effort(tilts=(0,), retrieval_tilts=(0,)))
    enrolled = matcher.enrol((path.parent.name, path) for path in folder.glob("*/*.jpg"))
    views = matcher.indexed_view(enrolled, 0), matcher.stored_view(enrolled, 0)
    found = (matcher.method.compare([view], enrolled.without([0])).evidence for view in views)
    np.testing.assert_allclose(*(matcher.calibration.log_ratios(own)[0] for own in found), atol=0.3)


@given(arrays(np.uint8, (160, 160)), arrays(np.uint8, (40, 40)))
def test_a_thumbnail_is_packed_without_loss(grey, covered):
    own = Thumbnail(grey, np.array([90, 186], np.float32), covered)
    for before, after in zip(own.arrays, Thumbnail.unpack(own.pack()).arrays, strict=True):
        np.testing.assert_array_equal(before, after)
