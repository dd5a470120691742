import hashlib
import shutil
from pathlib import Path

import pytest
from starlette.testclient import TestClient

import bovid_match as bm
from bovid_match.web.app import create_app
from bovid_match.web.guard import Access

WORDS = ["FIRST-ID", "TWIN/ID", "TWIN%2FID", "LAST-ID", "Achieng", "POL-991", "CLAIM-55", "kisumu"]


def traces(folder, words):
    names = "\n".join(str(path.relative_to(folder)) for path in folder.rglob("*")).encode()
    contents = [names, *(path.read_bytes() for path in folder.rglob("*") if path.is_file())]
    return [word for word in words if any(word.encode() in own for own in contents)]


@pytest.fixture
def gallery(folder, views):
    """0002 has been through everything, and is now LAST-ID."""
    gallery = bm.Gallery.open(folder)
    client = TestClient(create_app(gallery, {}, Access()), "http://localhost")
    gallery.rename("0002", "FIRST-ID")
    gallery.set("FIRST-ID", owner="Achieng", policy="POL-991")
    for number, fields in (
        (2, {"query": "CLAIM-55"}),
        (2, {"animal": "0001"}),
        (3, {"query": "kept"}),
    ):
        photos = [("photos", ("a.jpg", views(number)[0].read_bytes()))]
        route = "verify" if "animal" in fields else "identify"
        case = client.post(f"/api/{route}", files=photos, data=fields).headers["x-case"]
        gallery.decide("seen", case=case, note="not FIRST-ID, surely")
    with pytest.raises(bm.ConflictError):
        gallery.enroll("someone else", views(2))
    gallery.enroll("TWIN/ID", views(2), force=True, attributes={"village": "kisumu"})
    gallery.decide("two animals", pair=("0001", "TWIN/ID"))
    gallery.remove("TWIN/ID", ["1_a.jpg"])
    gallery.rename("TWIN/ID", "FIRST-ID", merge=True)
    gallery.rename("FIRST-ID", "LAST-ID")
    gallery.unmerge(gallery.rename("0006", "LAST-ID", merge=True).key)
    gallery.remove("0005")
    list(gallery.log(animal="LAST-ID")), gallery.index()
    return gallery


def test_nothing_is_left_and_nothing_else_is_lost(gallery, herd, views, run):
    photos = [*herd.glob("gallery/0002/*"), views(2)[1]]
    words = [*WORDS, *(hashlib.sha256(path.read_bytes()).hexdigest() for path in photos[:2])]
    assert traces(gallery.path, words) == words
    command = "gallery", "erase", "--where", "owner=achieng", "--gallery", gallery.path
    assert (run(*command).exit_code, len(gallery.list())) == (1, 5)
    assert run(*command, "--yes").exit_code == 0
    assert traces(gallery.path, words) == []
    held = {path.read_bytes() for path in gallery.path.rglob("*") if path.is_file()}
    assert held.isdisjoint(path.read_bytes() for path in (*photos, *views(2)))

    actions = [own.action for own in gallery.log()]
    assert (actions[0], actions.count("erase"), actions.count("identify")) == ("erase", 1, 1)
    assert next(gallery.log("refuse")).details["other"] == "[erased]"
    client = TestClient(create_app(gallery, {}, Access()), "http://localhost")
    assert "This is 0003" in client.get(f"/cases/{next(gallery.log('identify')).key}").text
    assert len(gallery.restore("0005").photos) == 2
    assert gallery.identify(*views(2)).animal is None
    with pytest.raises(bm.NotFoundError):
        gallery.erase("LAST-ID")


def test_it_is_finished_after_a_kill_at_any_step(gallery, tmp_path, monkeypatch):
    killed, rename = [], Path.rename

    def freeze(path, target):
        rename(path, target)
        killed.append(shutil.copytree(gallery.path, tmp_path / str(len(killed))))

    with monkeypatch.context() as patch:
        patch.setattr(Path, "rename", freeze)
        gallery.erase("LAST-ID")
    assert len(killed) > 15
    for folder in killed:
        assert bm.Gallery.open(folder).list() == gallery.list()
        assert traces(folder, WORDS) == []
        assert list(bm.Gallery.open(folder).log()) == list(gallery.log())


def test_an_id_that_has_gone_to_another_animal_is_left_alone(folder, views):
    gallery = bm.Gallery.open(folder)
    gallery.rename("0001", "1")
    gallery.enroll("0001", views(7), attributes={"dam": "1"})
    gallery.remove("0003", ["1.jpg"])
    assert gallery.erase("1").notes[1] == "an attribute of 0001 still holds an erased ID"
    assert [(own.action, own.animal) for own in gallery.log()][1:] == [
        ("remove", "0003"),
        ("enroll", "0001"),
    ]
    assert gallery.restore("0003").photos == ("0003/1.jpg",)


def test_a_customers_removed_animal_is_erased_too(folder):
    gallery = bm.Gallery.open(folder)
    gallery.set("0001", owner="Achieng")
    gallery.remove("0001")
    gallery.erase(*gallery.erasable({"owner": "Achieng"}))
    assert traces(folder, ["Achieng", '"0001"', "0001/"]) == []


def test_a_link_goes_but_not_what_it_leads_to(folder, tmp_path):
    (folder / "0002").rename(tmp_path / "elsewhere")
    (folder / "0002").symlink_to(tmp_path / "elsewhere")
    assert "a link was erased" in bm.Gallery.open(folder).erase("0002").notes[1]
    assert len(list(tmp_path.glob("elsewhere/*"))) == 2


def test_emptying_the_trash(folder, run):
    gallery = bm.Gallery.open(folder)
    gallery.remove("0001")
    assert run("gallery", "empty-trash", "--gallery", folder).exit_code == 1
    assert "0001" in run("gallery", "trash", "--gallery", folder).stdout
    assert run("gallery", "empty-trash", "--yes", "--gallery", folder).exit_code == 0
    assert (gallery.trash(), len(list(folder.rglob("*.jpg")))) == ([], 10)


def test_animals_that_were_merged_and_parted_are_erased_apart(folder):
    gallery = bm.Gallery.open(folder)
    gallery.set("0001", owner="Ann")
    gallery.unmerge(gallery.rename("0002", "0001", merge=True).key)
    gallery.erase("0002")
    assert [(own.action, own.animal) for own in gallery.log()] == [("erase", None), ("set", "0001")]
