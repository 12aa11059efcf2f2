"""The app in a real Chromium."""

import shutil
import uuid
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

from benthoscope.api.accounts import NewMember, NewUser
from benthoscope.api.client import Client

expect.set_options(timeout=30_000)

PASSWORD = "brittle star 1872"


@contextmanager
def chromium():
    # The whole browser builds a window with its toolbar for each test, which doubles the cost.
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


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
        assert self._faults == [], self._faults

    def _check_host(self, request):
        if not request.url.startswith((self._server.url, "blob:", "data:")):
            self._faults.append(request.url)

    def _check_policy(self, message):
        if "Content Security Policy" in message.text:
            self._faults.append(message.text)

    def open(self, path="/", team=None):
        """In a new tab."""
        project = f"&project={team.project.id}" if team else ""
        return self.visit(f"/?token={self._server.token}{project}#{path}")

    def visit(self, link):
        """In a new tab, as whoever this profile is signed in as."""
        self.page = self.context.new_page()
        self.page.goto(self._server.url + link)
        self.tiles = self.page.locator(".Grid_tile[role=option]")
        self.saving = self.page.get_by_label("Saving")
        return self.page

    def sign_in(self, name, password):
        self.page.get_by_label("Name", exact=True).fill(name)
        self.page.get_by_label("Password", exact=True).fill(password)
        self.press("Enter")

    def choose_in_menu(self, text):
        self.page.get_by_role("button", name="Project and account").click()
        self.page.locator(".AccountMenu_menu").get_by_text(text, exact=True).click()

    def go(self, view, tool=None):
        """Opens one of the volume's tabs, and then one of the pages in the row below it."""
        for bar, name in (("Views", view), ("Pages of this view", tool)):
            if name:
                tabs = self.page.get_by_role("navigation", name=bar, exact=True)
                tab = tabs.get_by_role("link", name=name, exact=True)
                tab.click()
                expect(tab).to_have_attribute("aria-current", "page")

    def click(self, button):
        self.page.get_by_role("button", name=button, exact=True).click()

    def open_grid(self, job):
        self.open(f"/jobs/{job.id}/proposals")
        return self.shown_ids(page=1)

    def shown_ids(self, page):
        expect(self.page.get_by_role("listbox", name=f"Patches, page {page}")).to_be_attached()
        expect(self.tiles.first).to_be_visible()
        return self.tiles.evaluate_all("tiles => tiles.map(tile => Number(tile.dataset.region))")

    def point_at(self, region_id):
        """Returns its tile, with the suggestions below it."""
        tile = self.page.locator(f'[data-region="{region_id}"]')
        tile.hover()
        return self.page.locator(".Grid_cell").filter(has=tile)

    def refining(self, number, of):
        expect(self.page.get_by_text(f"Shape {number} of {of}")).to_be_visible()
        expect(
            self.page.locator('[aria-busy="false"] .Viewport_viewport image').first
        ).to_be_visible()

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


def unique(name):
    return f"{name} {uuid.uuid4().hex[:4]}"


class Team:
    """A project of its own, with a client for its admin, the server's owner."""

    def __init__(self, server):
        with server.client() as owner:
            self.project = owner.create_project(unique("Abyss"))
        self.client = Client(server.url, server.token, self.project.id)

    def user(self, name, role=None, **more):
        user = self.client.create_user(NewUser(name=unique(name), password=PASSWORD))
        if role:
            self.client.set_member(self.project.id, NewMember(name=user.name, role=role, **more))
        return user

    def link(self, path="/"):
        return f"/?project={self.project.id}#{path}"

    def roles(self):
        return {member.name: member.role for member in self.client.members(self.project.id)}


def choose_file(page, button, path):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name=button).click()
    chooser.value.set_files(path)


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
