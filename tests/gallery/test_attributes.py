import csv
import io
import shutil

import openpyxl
import pytest

import bovid_match as bm


@pytest.fixture
def gallery(folder):
    gallery = bm.Gallery.open(folder)
    gallery.set("0001", owner="Ann", village="North")
    gallery.set("0002", {"Owner": "Bob", "Policy no": "007"}, village="South")
    return gallery


def described(gallery):
    return {own.animal: own.attributes for own in gallery.list() if own.attributes}


def test_they_follow_rename_merge_remove_and_restore(gallery):
    before = described(gallery)
    with pytest.raises(bm.ClashError, match="owner is Ann for one and Bob for the other"):
        gallery.rename("0001", "0002", merge=True)
    gallery.set("0003", OWNER="ann", breed="Boran")
    merge = gallery.rename("0003", "0001", merge=True)
    assert described(gallery)["0001"] == {"OWNER": "Ann", "breed": "Boran", "village": "North"}
    gallery.unmerge(merge.key)
    assert (gallery.get("0003").photos, described(gallery)["0001"]) == (
        ("0003/1.jpg", "0003/2.jpg"),
        before["0001"],
    )
    with pytest.raises(bm.GalleryError, match="changed since"):
        gallery.unmerge(merge.key)
    gallery.rename("0002", "12/345")
    gallery.remove("12/345", ["1.jpg"])
    gallery.remove("12/345")
    assert "12/345" not in described(gallery)
    gallery.restore("12/345")
    assert described(gallery)["12/345"] == before["0002"]
    assert gallery.set("12/345", owner=None, village="South").notes == ("Owner: Bob to (none)",)


def test_a_new_animal_inherits_nothing_and_an_old_one_keeps_its_owner(gallery, views):
    shutil.rmtree(gallery.path / "0001")
    gallery.enroll("0001", views(7), attributes={"owner": "Cy"})
    assert described(gallery)["0001"] == {"owner": "Cy"}
    with pytest.raises(bm.ConflictError, match="Owner is Bob for one and Cy for the other"):
        gallery.enroll("0002", views(2), attributes={"owner": "Cy"})
    gallery.enroll("0001", views(7), attributes={"owner": "cy", "breed": "Boran"})
    assert described(gallery)["0001"]["breed"] == "Boran"


def test_where(gallery, views):
    def listed(**where):
        return [own.animal for own in gallery.list(where)]

    assert listed(OWNER=" bob") == listed(policy_no="007") == ["0002"]
    assert (listed(owner=["Ann", "Bob"]), listed(owner="Ann", village="South")) == (
        ["0001", "0002"],
        [],
    )
    assert len(listed(owner="")) == 4
    with pytest.raises(bm.OptionError, match="did you mean village"):
        gallery.identify(*views(1), where={"vilage": "North"})
    with pytest.raises(bm.NotFoundError, match="village: West"):
        gallery.identify(*views(1), where={"village": "West"})
    result = gallery.identify(*views(1), where={"village": "north"})
    assert (result.animal, [own.attributes["owner"] for own in result.candidates]) == (
        "0001",
        ["Ann"],
    )
    assert "searched" in gallery.identify(*views(2), where={"village": "north"}).reason


def test_a_narrow_search_names_no_animal_that_a_claim_would_not(gallery, views):
    shutil.copytree(gallery.path / "0001", gallery.path / "twin")
    result = gallery.identify(*views(1), where={"owner": "Ann"})
    assert gallery.verify("0001", *views(1)).verdict == result.verdict == "review"
    assert result.rival.animal == "twin"
    assert [own.verdict for own in gallery.scan(views(1), where={"owner": "Ann"})] == ["review"] * 2


def test_one_animal_under_two_owners_stands_out_until_it_is_decided(gallery, views, run):
    gallery.enroll("twin", views(2), force=True, attributes={"owner": "Eve"})
    words = "duplicates", "--gallery", gallery.path, "--format", "csv"
    [row] = csv.DictReader(io.StringIO(run(*words, "--where", "owner=eve").stdout))
    assert (row["Owner_a"], row["Owner_b"]) == ("Bob", "Eve")
    assert gallery.duplicates(where={"owner": "Ann"}) == []
    run(
        "gallery",
        "decide",
        "two animals",
        "--pair",
        "twin",
        "0002",
        "--by",
        "Di",
        "--gallery",
        gallery.path,
    )
    gallery.rename("twin", "other")
    assert "1 decided pair" in run(*words).stderr
    assert gallery.duplicates(decided=True)[0].decision.by == "Di"
    gallery.remove("other", ["1_a.jpg"])
    assert [own.animals for own in gallery.duplicates()] == [("0002", "other")]


def test_a_policy_workbook_and_a_claims_workbook(herd, views, tmp_path, run):
    def saved(name, rows):
        book = openpyxl.Workbook()
        for row in rows:
            book.active.append([cell if isinstance(cell, int) else str(cell) for cell in row])
        for [cell] in book.active.iter_rows(max_col=1):
            cell.number_format = "0000"
        book.save(tmp_path / name)
        return tmp_path / name

    rows = [(n, *sorted(herd.glob(f"gallery/000{n}/*")), f"Owner {n}") for n in (1, 2)]
    policies = saved("policies.xlsx", [("Ear Tag", "Face Photo", "Side Photo", "Owner"), *rows])
    gallery = "--gallery", tmp_path / "register"
    done = run("enroll", "--batch", policies, *gallery)
    assert (done.exit_code, "kept as attributes: Owner" in done.stderr) == (0, True)
    rows = [(1, "C1", views(1)[0], 900), (1, "C2", views(1)[0], 800), (3, "C3", views(3)[0], 700)]
    claims = saved("claims.xlsx", [("Animal ID", "Claim No", "Photo", "Amount"), *rows])
    words = "verify", "--batch", claims, *gallery, "--output", tmp_path / "answers.xlsx"
    assert run(*words, "--report", tmp_path / "claims.html").exit_code == 1
    header, *cells = openpyxl.load_workbook(tmp_path / "answers.xlsx").active.values
    wanted = [
        header.index(name) for name in ("candidate", "reason_code", "candidate Owner", "Amount")
    ]
    assert [[row[n] for n in wanted] for row in cells] == [
        ["0001", None, "Owner 1", "900"],
        ["0001", "reused", "Owner 1", "800"],
        [None, None, None, "700"],
    ]
    assert "Amount: 800" in (tmp_path / "claims.html").read_text("utf-8")
    assert "exists already" in run(*words).stderr
    assert (
        run("gallery", "set", "0001", "owner=Ann", *gallery).stdout
        == "0001:\n  Owner: Owner 1 to Ann\n"
    )
