"""Making, renaming and deleting test sets in a browser."""

import pytest
from playwright.sync_api import expect

from support.scenes.strip import Strip, write_strip

pytestmark = pytest.mark.browser


def test_an_admin_sees_what_freezing_costs_and_then_freezes(app, server, tmp_path):
    strip = Strip(server, write_strip(tmp_path))
    page = app.visit(f"/?token={server.token}&project={strip.project_id}#/models")
    app.click("New test set")
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("alert")).to_contain_text("The volume has no audit")
    dialog.get_by_label("The images that were searched fully").check()
    dialog.get_by_label("Name").fill("<b>Searched</b>")
    app.click("Check them")
    expect(dialog).to_contain_text("12 images will be kept out of training. That leaves 0")
    dialog.get_by_label("How many images at most").fill("1")
    expect(dialog).to_contain_text("5 animals in 1 image")
    app.click("Freeze")
    expect(page.get_by_role("link", name="<b>Searched</b>")).to_be_visible()

    app.click("Rename")
    dialog.get_by_label("Name").fill("One")
    app.click("Save")
    expect(page.get_by_role("link", name="One", exact=True)).to_be_visible()
    app.click("Delete")
    app.click("Delete the test set")
    expect(page.get_by_text("To compare models fairly")).to_be_visible()

    page.goto(f"{server.url}/?project={strip.project_id}#/volumes/{strip.volume_id}/frames")
    page.get_by_role("row").filter(has_text="05.jpg").get_by_role("checkbox").check()
    app.click("Freeze as test set")
    expect(dialog).to_contain_text("5 images will be kept out of training. That leaves 35")
    dialog.get_by_label("Name").fill("Chosen")
    app.press("Enter")
    expect(page.get_by_text("It keeps 5 images out of training")).to_be_visible()
    (frozen,) = strip.client.test_sets()
    assert [image.filename for image in strip.client.test_images(frozen.id)] == ["05.jpg"]
