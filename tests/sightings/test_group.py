import shutil
from itertools import combinations
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import bovid_match as bm
from bovid_match.sightings.joining import Groups, Link


def joined(units, links, apart=()):
    groups = Groups(units, apart)
    groups.join(Link(*own) for own in links)
    return sorted(groups.members.values())


def test_one_weak_link_joins_nothing_however_often_it_is_met():
    assert joined([[0], [1]], [(1.5, 0, 1), (1.5, 1, 0)]) == [[0], [1]]
    assert joined([[0], [1]], [(2.5, 0, 1)]) == [[0, 1]]


def test_two_links_must_not_rest_on_one_photo():
    assert joined([[0, 1], [2, 3]], [(1.5, 0, 2), (1.5, 0, 3)]) == [[0, 1], [2, 3]]
    assert joined([[0, 1], [2, 3]], [(1.5, 0, 2), (1.5, 1, 3)]) == [[0, 1, 2, 3]]


def test_large_groups_need_stronger_links():
    units = [list(range(10)), list(range(10, 20))]
    assert joined(units, [(6, 0, 10), (2, 1, 11)]) == units


@given(st.data())
def test_heads_of_one_frame_stay_apart_whatever_links_them(data):
    pairs = st.sampled_from(list(combinations(range(7), 2)))
    links = [(m, *pair) for m, pair in data.draw(st.lists(st.tuples(st.floats(0, 20), pairs)))]
    apart, units = data.draw(st.lists(pairs, max_size=4)), [[n] for n in range(7)]
    groups = joined(units, links, apart)
    assert sorted(n for own in groups for n in own) == list(range(7))
    assert not [pair for pair in apart for own in groups if set(pair) <= set(own)]
    assert joined(units, links[::-1], apart) == groups


def test_photos_become_a_gallery_and_stay_as_they_were(herd, views, still, tmp_path, run):
    card = tmp_path / "card"
    still("card/empty.jpg")
    for animal in (1, 2, 4):
        for number, photo in enumerate(herd.glob(f"*/{animal:04}/*")):
            shutil.copy(photo, card / f"{animal}-{number}.JPG")
    shutil.copy(views(7)[0], card / "7-0.jpg")
    before = {path: path.read_bytes() for path in card.iterdir()}
    words = "group", card, "--output", tmp_path / "new", "--format", "json"
    *groups, rest = run(*words, "--report", tmp_path / "groups.html").answers
    names = {own["group"]: {Path(p).name[0] for p in own["photos"]} for own in groups}
    assert names == {"0001": {"1"}, "0002": {"2"}, "0003": {"4"}}
    assert rest["group"] is None
    assert {"7-0.jpg", "empty.jpg"} <= {Path(p).name for p in rest["photos"]}
    assert {path: path.read_bytes() for path in card.iterdir()} == before
    assert {p.read_bytes() for p in tmp_path.glob("new/*/*")} <= set(before.values())
    assert bm.Gallery.open(tmp_path / "new").identify(*views(4)).animal == "0003"
    assert (tmp_path / "groups.html").read_text("utf-8").count("<img") == 13
    assert run(*words).exit_code == 2


def test_tracks_and_crowded_stills_are_grouped_by_head(still, lane, walk, views, tmp_path):
    photos = [still("pair.jpg", 2, 4), lane(walk(4), walk(7, start=6, end=9)), views(2)[1]]
    groups = bm.group(photos, output=tmp_path / "new")
    assert [{Path(p).name.partition("@")[0] for p in own.photos} for own in groups] == [
        {"pair.jpg", "1_b.jpg"},
        {"pair.jpg", "lane.mp4"},
        {"lane.mp4"},
    ]
    assert len(list(tmp_path.glob("new/*/pair [[]head *"))) == 2
    assert bm.Gallery.open(tmp_path / "new").check() == []


def test_one_animal_twice_in_a_frame_is_not_a_group(still):
    assert [own.group for own in bm.group(still("twice.jpg", 2, 2))] == [None]


def test_nothing_readable_is_an_error(tmp_path):
    with pytest.raises(bm.PhotoError, match="holds no photo"):
        bm.group(tmp_path)
    (tmp_path / "a.jpg").write_text("no")
    with pytest.raises(bm.PhotoError, match="damaged"):
        bm.group(tmp_path)
