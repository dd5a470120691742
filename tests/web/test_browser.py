"""The page in headless Chromium. BOVID_SCREENSHOTS names a folder for a picture of each screen."""

import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

import bovid_match as bm

CHROMIUM = shutil.which("chromium")
HOSTILE = "<b>12/345</b>"
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="needs chromium on the PATH")
expect.set_options(timeout=30_000)


@pytest.fixture(params=[(390, 844), (1280, 800)], ids=["phone", "desktop"])
def page(request):
    width, height = request.param
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        page, errors = (
            browser.new_page(viewport={"width": width, "height": height}, has_touch=width < 500),
            [],
        )
        page.on("pageerror", lambda error: errors.append(error))
        page.on("dialog", lambda dialog: dialog.accept())
        yield page
        browser.close()
    assert not errors


def see(page, text, screen):
    expect(page.get_by_text(text).first).to_be_visible()
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    if folder := os.environ.get("BOVID_SCREENSHOTS"):
        page.wait_for_timeout(400)
        page.screenshot(path=f"{folder}/{page.viewport_size['width']}-{screen}.png", full_page=True)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def type_in(page, label, text):
    """With real keys, a slip and a backspace: `fill` would press none."""
    box = page.get_by_label(label)
    box.click()
    page.keyboard.type(f"{text}x")
    page.keyboard.press("Backspace")
    expect(box).to_have_value(text)


def go(page, tab, heading):
    page.get_by_role("link", name=tab, exact=True).click()
    expect(page.get_by_role("heading", name=heading)).to_be_visible()


def identify(page, photos):
    go(page, "Herd", "Herd")
    go(page, "Identify", "Which animal")
    page.locator("input[multiple]").set_input_files(photos)
    see(page, "Leave out", "photos")
    press(page, "Identify")


def test_from_an_empty_gallery_to_a_removal(page, serve, herd, views, tmp_path):
    page.goto(serve(tmp_path / "herd"))
    see(page, "No animal is enrolled yet", "empty")
    page.get_by_text("Enrol the first animal").click()
    page.locator("input[multiple]").set_input_files(sorted(herd.glob("gallery/0002/*")))
    type_in(page, "Animal ID", HOSTILE)
    press(page, "Enrol")
    see(page, f"Added 2 photos to {HOSTILE}", "enrolled")

    identify(page, views(2))
    see(page, f"This is {HOSTILE}", "match")
    identify(page, views(4))
    see(page, "This animal is not enrolled", "unknown")
    type_in(page, "Animal ID", "0001")
    press(page, "Enrol as a new animal")
    see(page, "Added 2 photos to 0001", "added")

    go(page, "Herd", "Herd")
    go(page, "Identify", "Which animal")
    page.locator("input[multiple]").set_input_files(views(2))
    type_in(page, "Claimed ID", "0001")
    page.keyboard.press("Enter")
    see(page, "This is not 0001", "different")

    go(page, "Herd", "Herd")
    type_in(page, "Search by ID", "12/")
    see(page, "1 animal", "search")
    page.get_by_role("link", name=HOSTILE).click()
    type_in(page, "New ID", "Daisy")
    page.keyboard.press("Enter")
    see(page, "Daisy", "animal")
    press(page, "Remove the animal")
    see(page, "Moved 2 photos of Daisy to the trash", "removed")
    assert [own.animal for own in bm.Gallery.open(tmp_path / "herd").list()] == ["0001"]


def test_a_review_is_decided_and_the_duplicate_merged(page, serve, folder, views):
    (folder / "twin").mkdir()
    (folder / "0002/2.jpg").rename(folder / "twin/2.jpg")
    gallery = bm.Gallery.open(folder)
    page.goto(serve(folder))
    identify(page, views(2))
    see(page, "A person should look at this", "review")
    press(page, "It is 0002")
    see(page, "Logged: it is 0002", "decided")
    [decision] = gallery.log()
    assert (decision.animal, decision.details["result"]["verdict"]) == ("0002", "review")

    press(page, "Add these photos to 0002")
    see(page, "twin, which is enrolled already", "stopped")
    press(page, "Enrol anyway")
    see(page, "Added 2 photos to 0002", "forced")
    press(page, "Undo")
    see(page, "Undone", "undone")
    assert gallery.list()[1].photos == ("0002/1.jpg",)

    go(page, "Duplicates", "Duplicates")
    press(page, "Search the herd")
    see(page, "These are one animal", "duplicates")
    press(page, "Merge, keep 0002")
    see(page, "No pair is left", "merged")
    go(page, "Herd", "Herd")
    see(page, "6 animals", "herd")
