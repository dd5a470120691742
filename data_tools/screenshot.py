"""Retake the README's picture of the web app, with synthetic animals: python -m data_tools.screenshot"""

import shutil
import tempfile
import threading
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from bovid_match import Gallery
from bovid_match.photos.decode import encoded, load
from bovid_match.reports.pictures import beside
from bovid_match.web.server import Server
from data_tools.render_herd import Plan, render_herd


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        render_herd(Path(scratch), Plan(animals=9, photos=3, change=0.5, height=480, seed=1))
        server = Server(Gallery.open(Path(scratch, "gallery")), {}, "127.0.0.1", 0, None, ())
        threading.Thread(target=server.run, daemon=True).start()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page, shots = browser.new_page(viewport={"width": 390, "height": 780}, has_touch=True), []

        def shoot(text: str) -> None:
            page.get_by_text(text).first.wait_for()
            page.wait_for_timeout(1000)
            shots.append(
                np.pad(
                    load(page.screenshot()).pixels, ((1, 1), (1, 1), (0, 0)), constant_values=190
                )
            )

        page.goto(server.addresses[0])
        page.locator("input[multiple]").set_input_files(
            sorted(Path(scratch).glob("queries/0002/*"))
        )
        shoot("Leave out")
        page.get_by_role("button", name="Identify").click()
        shoot("This is 0002")
        page.get_by_text("The evidence in numbers").click()
        page.get_by_text("The evidence in numbers").evaluate("node => node.scrollIntoView()")
        shoot("Teal")
        page.get_by_role("link", name="Herd").click()
        shoot("9 animals")
    (Path(__file__).parents[1] / "docs" / "app.jpg").write_bytes(encoded(beside(shots)))


if __name__ == "__main__":
    main()
