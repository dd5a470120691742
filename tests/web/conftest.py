import os
import shutil
import time
from contextlib import ExitStack

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.serving import serving

CHROMIUM = shutil.which("chromium")
expect.set_options(timeout=30_000)
_FAULTS = """() => [
    ...[...document.querySelectorAll("a, button, input:not([type=hidden]), select, summary")]
        .filter((own) => own.checkVisibility({visibilityProperty: true}))
        .filter((own) => own.tabIndex < 0 || !(own.ariaLabel || own.innerText || own.labels?.[0]?.innerText
            || own.querySelector("img")?.alt)),
    ...[...document.images].filter((own) => own.complete && !own.naturalWidth),
    ...[...document.querySelectorAll("main table, html")].filter((own) => own.scrollWidth > innerWidth),
].map((own) => own.outerHTML.slice(0, 200))"""


@pytest.fixture
def serve():
    """Start the real command on a free loopback port; gives its address."""
    with ExitStack() as stack:
        yield lambda gallery, *words: stack.enter_context(serving(gallery, *words))[0]


class User:
    """Taps on a phone. On a laptop, presses buttons and links from the keyboard."""

    def __init__(self, browser, width, height):
        self.is_phone, self.errors = width < 500, []
        size = {"width": width, "height": height}
        self.page = browser.new_page(viewport=size, has_touch=self.is_phone)
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.another = lambda: User(browser, width, height)

    def see(self, text, screen=None):
        """BOVID_SCREENSHOTS names a folder for a picture of each screen."""
        expect(self.page.get_by_text(text).locator("visible=true").first).to_be_visible()
        if screen:
            self.page.wait_for_load_state()
            assert self.page.evaluate(_FAULTS) == []
            if folder := os.environ.get("BOVID_SCREENSHOTS"):
                self.page.wait_for_timeout(300)
                path = f"{folder}/{self.page.viewport_size['width']}-{screen}.png"
                self.page.screenshot(path=path, full_page=True)

    def control(self, name):
        page = self.page
        found = page.get_by_role("button", name=name, exact=True).or_(
            page.get_by_role("link", name=name, exact=True)
        )
        return found.or_(page.locator("summary").get_by_text(name)).last

    def press(self, name):
        expect(self.control(name)).to_be_visible()
        self.page.wait_for_load_state()
        if self.is_phone:
            self.page.evaluate("delete sessionStorage.tap")  # nobody taps as fast as a test
            self.control(name).tap()
        else:
            self.control(name).press("Enter")

    def tap_twice(self, name):
        self.page.wait_for_load_state()
        self.control(name).scroll_into_view_if_needed()
        x, y, width, height = self.control(name).bounding_box().values()
        for _ in range(2):
            (self.page.touchscreen.tap if self.is_phone else self.page.mouse.click)(
                x + width / 2, y + height / 2
            )
            time.sleep(0.1)

    def type(self, label, text):
        """With real keys, a slip and a backspace: `fill` would press none."""
        box = self.page.get_by_label(label, exact=True)
        expect(box).to_be_visible()
        self.page.wait_for_load_state()
        box.press("ControlOrMeta+a")
        self.page.keyboard.type(f"{text}1")
        self.page.keyboard.press("Backspace")
        expect(box).to_have_value(text)

    def enter(self):
        self.page.keyboard.press("Enter")

    def upload(self, photos):
        expect(self.page.locator("input[multiple]")).to_be_attached()
        self.page.wait_for_load_state()
        with self.page.expect_event("load"):
            self.page.locator("input[multiple]").set_input_files(photos)

    def identify(self, address, photos, claim="", number=""):
        self.page.goto(address)
        self.upload(photos)
        self.type("Claim number (optional)", number)
        self.type("Claimed ID (optional)", claim)
        self.enter()


@pytest.fixture(params=[(390, 844), (1280, 800)], ids=["phone", "laptop"])
def user(request):
    if not CHROMIUM:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM)
        yield (user := User(browser, *request.param))
        browser.close()
    assert not user.errors
