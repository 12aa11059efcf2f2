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
    expect(dialog.get_by_label("The images that were searched fully")).to_be_checked()
    expect(dialog).to_contain_text("must be checked for overlap")
    expect(dialog.get_by_role("alert")).to_have_count(0)
    expect(dialog.get_by_role("button", name="Freeze")).to_be_disabled()
    dialog.get_by_label("Name").fill("<b>Searched</b>")
    app.click("Check them")
    expect(dialog).to_contain_text("12 images will be kept out of training. That leaves 0")
    dialog.get_by_label("How many images at most").fill("1")
    expect(dialog).to_contain_text("5 animals in 1 image")
    app.click("Freeze")
    expect(page.get_by_role("link", name="<b>Searched</b>")).to_be_visible()

    page.get_by_role("link", name="Images and truth").click()
    with page.expect_download() as download:
        app.click("Truth as CSV")
    assert len(download.value.path().read_text().splitlines()) == 1 + 5
    page.get_by_role("list", name="Images").get_by_role("button").click()
    expect(dialog.locator("[data-role=animal]")).to_have_count(5)
    page.go_back()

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
