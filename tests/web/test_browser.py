"""The pages in headless Chromium, against the real command."""

import shutil
from pathlib import Path

import numpy as np
from playwright.sync_api import expect

import bovid_match as bm
from benchmarks.serving import serving
from bovid_match.photos.decode import encoded, load
from data_tools.synthetic.yard import pasted, write_clip, yard

HOSTILE = "<b>12/345</b>"
HEIC = Path(__file__).parents[1] / "photos/upright.heic"


def photos_of(folder):
    return {own.animal: len(own.photos) for own in bm.Gallery.open(folder).list()}


def test_enrolling(user, serve, herd, views, tmp_path):
    folder, page = tmp_path / "herd", user.page
    page.goto(serve(folder))
    user.see("No animal is enrolled yet", "empty")
    user.press("Enrol the first animal")
    user.see("Enrol an animal", "enrol")
    user.press("Enrol")
    user.see("Add a photo first")
    (tmp_path / "notes.jpg").write_text("no photo")
    clip = write_clip(tmp_path / "clip.mp4", [load(views(2)[0]).pixels] * 6, (192, 320))
    user.type("Animal ID", HOSTILE)
    user.upload([herd / "gallery/0002/1.jpg", clip, HEIC, tmp_path / "notes.jpg"])
    user.see("Not added: notes.jpg", "enrol-photos")
    user.see("Will not do"), user.see("Still missing")
    user.press("Owner and other attributes")
    user.type("New attribute", "owner"), user.type("Its value", "Ann")
    page.reload()
    user.press("Enrol")
    user.see(f"Added 2 photos to {HOSTILE}", "enrolled")
    user.see("owner: Ann")

    user.press("Enrol another animal")
    user.upload(views(4))
    user.type("Animal ID", HOSTILE), user.enter()
    user.see("is enrolled already", "taken")
    user.press(f"It is the same animal: add to {HOSTILE}")
    user.see("another animal than the enrolled photos", "stopped")
    user.type("Animal ID", "0004")
    user.press("Enrol anyway")
    user.see("Added 2 photos to 0004.")
    page.go_back()
    user.see("These photos have been enrolled", "enrol-sent")

    user.press("Enrol another animal")
    user.upload([views(2)[1]])
    user.type("Animal ID", "twin"), user.enter()
    user.see("which is enrolled already", "stopped-other")
    user.press(f"Add these photos to {HOSTILE}")
    user.see(f"Added 1 photo to {HOSTILE}")
    user.press("Undo")
    user.see("to the trash")
    assert photos_of(folder) == {"0004": 2, HOSTILE: 2}


def test_a_result_outlasts_reload_back_a_rename_and_a_restart(user, folder, views, tmp_path):
    page, blank = user.page, tmp_path / "blank.jpg"
    blank.write_bytes(encoded(np.zeros((200, 200, 3), np.uint8)))
    with serving(folder) as (address, _):
        user.identify(address, [*views(2), blank])
        user.see("This is 0002", "match")
        page.reload()
        user.press("Herd"), user.see("6 animals")
        page.go_back()
        user.see("This is 0002")
        bm.Gallery.open(folder).rename("0002", "Daisy")
        user.press("Add 2 photos to 0002")
        user.see("0002 has changed since", "changed")
        result = page.url
    user.press("Add 2 photos to 0002")
    user.see("The server cannot be reached", "unreachable")
    with serving(folder, "--port", address.split(":")[2].strip("/")):
        page.goto(result)
        user.see("0002 has since been renamed to Daisy", "renamed")
        user.press("Add 2 photos to Daisy")
        user.see("Added 2 photos to Daisy")
        page.go_back()
        user.press("Report")
        user.press("The evidence in numbers")
        user.see("Before any likeness is counted", "report")
        with page.expect_download() as download:
            user.press("Save")
        assert str(folder) not in Path(download.value.path()).read_text("utf-8")
        page.goto(result[:-4] + "0000")
        user.see("That result is gone", "gone")
    assert ("0002" in photos_of(folder), photos_of(folder)["Daisy"]) == (False, 4)


def test_claims_and_reviews(user, serve, folder, views, tmp_path):
    page, address, gallery = user.page, serve(folder), bm.Gallery.open(folder)
    gallery.set("0001", owner="Ann")
    page.goto(address)
    user.type("Claimed ID (optional)", "ann")
    expect(page.locator("datalist option")).to_have_attribute("value", "0001")
    user.see("Which animal is this?", "identify")
    user.identify(address, views(2), "0001")
    user.see("This is not 0001", "different")
    user.see("Another enrolled animal, 0002, fits better")
    expect(page.get_by_alt_text("Enrolled photo of 0002")).to_be_visible()

    user.identify(address, views(2), "0002", "C-2")
    user.see("was sent before", "review")
    user.press("Reviews")
    user.see("1 review is open", "reviews")
    page.locator("a.card").click()
    user.type("Your name", "Di"), user.type("Note (optional)", "seen it")
    second = user.another()
    second.page.goto(page.url)
    user.press("It is 0002")
    user.see("Decided by Di", "decided")
    second.press("None of these")
    second.see("The decision has changed")
    user.press("Change the decision")
    user.type("Another animal's ID", "0006"), user.enter()
    user.see("Add 2 photos to 0006")
    assert [own.animal for own in gallery.log("decide")] == ["0006", "0002"]
    user.press("Reviews"), user.see("0 reviews are open")
    user.press("Show all results"), user.see("different", "results")

    user.identify(address, views(7))
    user.see("This animal is not enrolled", "unknown")
    page.go_back()
    user.see("These photos have been answered", "answered")
    user.press("See the result"), user.press("Enrol as a new animal")
    user.type("Animal ID", "0003"), user.enter()
    user.see("0003 is enrolled already")
    assert photos_of(folder)["0003"] == 2

    (tmp_path / "yard.jpg").write_bytes(encoded(yard(np.random.default_rng(0))))
    user.identify(address, [tmp_path / "yard.jpg"])
    user.see("No animal's face was found", "no-animal")
    assert "It is " not in page.locator("#next").inner_text()


def test_choosing_a_head(user, serve, folder, views, tmp_path):
    page, scene = user.page, yard(np.random.default_rng(0))
    for number, left in ((2, 90), (4, 600)):
        scene = pasted(scene, load(views(number)[0]).pixels, (left, 200, left + 192, 520))
    (tmp_path / "two.jpg").write_bytes(encoded(scene))
    user.identify(serve(folder), [tmp_path / "two.jpg"])
    user.press("Choose the head")
    user.see("shows several heads: choose one", "several-heads")
    user.press("Choose the head in two.jpg")
    user.see("Tap a head")
    user.press("Head 1")
    user.see("as marked")
    user.press("Choose the head in two.jpg")
    user.see("Tap a head", "heads")
    x, y, width, height = page.locator(".canvas").bounding_box().values()
    page.mouse.move(x + 0.61 * width, y + 0.26 * height), page.mouse.down()
    page.mouse.move(x + 0.84 * width, y + 0.74 * height, steps=4), page.mouse.up()
    user.type("Top", "190")
    user.see("Tap a head", "drawn")
    user.press("Use this box")
    user.see("as marked")
    user.press("Identify")
    user.see("This is 0004")


def test_a_record_is_corrected_removed_restored_and_erased(user, serve, folder):
    page, gallery = user.page, bm.Gallery.open(folder)
    shutil.copy(folder / "0002/1.jpg", folder / "0002/3.jpg")
    gallery.rename("0002", "UK0123456 00002")
    gallery.set("0001", owner="Ann")
    page.goto(serve(folder) + "herd")
    user.see("6 animals", "herd")
    user.type("Search by ID or attribute", "uk01"), user.enter()
    user.see("1 animal")
    page.locator("a.card").click()
    user.see("3 photos", "animal")
    page.go_back()
    expect(page.get_by_label("Search by ID or attribute")).to_have_value("uk01")
    page.go_forward()

    user.tap_twice("Remove 1.jpg")
    user.see("Moved 1 photo", "removed")
    assert photos_of(folder)["UK0123456 00002"] == 2
    user.press("Undo"), user.see("Restored 1 photo")
    user.type("owner", "Bob"), user.enter()
    user.see("owner: (none) to Bob")
    user.type("New ID", "0001"), user.enter()
    user.see("0001 is enrolled already", "merge")
    user.press("Merge into 0001")
    user.see("owner is Bob for one and Ann for the other")
    user.press("Back")
    user.type("New ID", "0003"), user.enter()
    user.press("Merge into 0003"), user.see("5 photos")
    user.press("Undo"), user.see("out of 0003 again")

    user.press("Remove the animal")
    user.see("is not enrolled", "absent")
    user.press("the trash")
    user.see("owner: Bob", "trash")
    user.press("Restore UK0123456 00002"), user.see("Restored 3 photos")
    user.press("All its history")
    user.see("Merged UK0123456 00002 into 0003", "history")
    user.type("Animal ID", "0001"), user.enter()
    user.press("0001"), user.press("Erase for good…")
    user.see("Erase 0001 for good?", "erase")
    user.press("Erase"), user.see("Type 0001 to confirm")
    user.type("Type its ID to confirm", "0001"), user.enter()
    user.see("1 animal erased")
    gallery.remove("0005")
    user.press("Trash")
    page.get_by_label("Destroy 2 photos for good").press("Space")
    user.press("Empty the trash"), user.see("The trash is empty")
    assert list(photos_of(folder)) == ["0003", "0004", "0006", "UK0123456 00002"]


def test_duplicates_with_a_second_user(user, serve, folder, views):
    page, gallery = user.page, bm.Gallery.open(folder)
    for number in (2, 4):
        gallery.enroll(f"twin {number}", views(number), force=True, attributes={"owner": "Eve"})
    page.goto(serve(folder) + "duplicates")
    user.see("Find animals", "duplicates-idle")
    user.press("Search the herd")
    user.see("2 pairs to look at", "duplicates")
    gallery.rename("twin 4", "other")
    page.reload()
    user.press("0004 and other")
    user.see("These are one animal", "pair")
    user.tap_twice("Two different animals")
    user.see("1 pair to look at")
    assert len(list(gallery.log("decide"))) == 1

    user.press("0002 and twin 2"), user.see("These are one animal")
    second = user.another()
    second.page.goto(page.url)
    user.press("Merge, keep 0002")
    user.see("No pair is left", "duplicates-decided")
    second.press("Two different animals")
    second.see("This pair has changed")
    user.press("Undo merging twin 2"), user.see("out of 0002 again")
    user.press("Duplicates"), user.press("0004 and other"), user.press("Take the decision back")
    user.see("2 pairs to look at")
    user.press("Search again"), user.see("Searching"), user.see("2 pairs to look at")


def test_a_token_a_proxys_error_and_a_hung_request(user, serve, folder, views):
    page, (address, token) = (
        user.page,
        serve(folder, "--allow-host", "barn.example").split("?token="),
    )
    page.goto(address + "herd")
    user.see("This herd needs a token", "token")
    user.type("Or paste the token", token), user.enter()
    user.upload(views(2))
    page.route("**/send", lambda route: route.fulfill(status=502, body="<h1>Bad Gateway</h1>"))
    user.press("Identify")
    user.see("gave error 502", "proxy")
    page.route("**/send", lambda route: None)
    user.press("Identify")
    user.see("Working…", "hung")
    user.press("Cancel"), user.see("Cancelled")
    page.unroute_all(behavior="ignoreErrors")
    page.route("**/send", lambda route: (route.fetch(), route.abort()), times=1)
    user.press("Identify"), user.see("The server cannot be reached")
    user.press("Identify"), user.see("This is 0002")
    assert len(list(bm.Gallery.open(folder).log())) == 1
