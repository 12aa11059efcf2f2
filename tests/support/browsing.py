"""The app in a real Chromium."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

expect.set_options(timeout=30_000)


@contextmanager
def chromium():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"))


class App:
    """One browser profile. Leaving it fails on a script error, or a request to another host."""

    def __init__(self, browser, server):
        self._server, self._faults = server, []
        self.context = browser.new_context(viewport={"width": 1366, "height": 768})
        self.context.set_default_timeout(60_000)
        self.context.on("weberror", lambda fault: self._faults.append(fault.error))
        self.context.on("request", self._check_host)
        self.context.on("console", self._check_policy)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.context.close()
        assert self._faults == []

    def _check_host(self, request):
        if not request.url.startswith((self._server.url, "blob:", "data:")):
            self._faults.append(request.url)

    def _check_policy(self, message):
        if "Content Security Policy" in message.text:
            self._faults.append(message.text)

    def open(self, path="/"):
        """In a new tab."""
        return self.visit(f"/?token={self._server.token}#{path}")

    def visit(self, link):
        """In a new tab, as whoever this profile is signed in as."""
        self.page = self.context.new_page()
        self.page.goto(self._server.url + link)
        self.tiles = self.page.locator(".tile[role=option]")
        self.saving = self.page.get_by_label("Saving")
        return self.page

    def sign_in(self, name, password):
        self.page.get_by_label("Name", exact=True).fill(name)
        self.page.get_by_label("Password", exact=True).fill(password)
        self.press("Enter")

    def choose_in_menu(self, text):
        self.page.get_by_role("button", name="Project and account").click()
        self.page.locator(".menu").get_by_text(text, exact=True).click()

    def click(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def open_grid(self, job):
        self.open(f"/jobs/{job.id}/proposals")
        return self.shown_ids(page=1)

    def shown_ids(self, page):
        expect(self.page.get_by_role("listbox", name=f"Patches, page {page}")).to_be_attached()
        expect(self.tiles.first).to_be_visible()
        return self.tiles.evaluate_all("tiles => tiles.map(tile => Number(tile.dataset.region))")

    def refining(self, number, of):
        expect(self.page.get_by_text(f"Circle {number} of {of}")).to_be_visible()
        expect(self.page.locator('[aria-busy="false"] .viewport image').first).to_be_visible()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def pick_label(self, name):
        self.press("l")
        self.page.keyboard.type(name)
        self.press("Enter")
        expect(self.page.get_by_role("button", name=name, pressed=True)).to_be_visible()

    def drag(self, start, end):
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=2)
        self.page.mouse.up()

    def saved(self):
        expect(self.saving).to_have_text("✓ All saved")


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
