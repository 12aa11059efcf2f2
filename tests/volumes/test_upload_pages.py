"""A volume does not look complete while files are missing from it."""

import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.browser


def test_failed_and_unfinished_uploads_are_listed_after_a_reload(app, team, small_survey):
    good, failed, unfinished = sorted((small_survey / "images").iterdir())[:3]
    page = app.open("/", team)
    refusal = {"error": {"code": "unavailable", "message": "The disk is full"}}
    page.route(f"**/files/{failed.name}*", lambda route: route.fulfill(status=507, json=refusal))
    page.route(f"**/files/{unfinished.name}*", lambda route: None)

    def drop(*files):
        page.get_by_label("Images", exact=True).set_input_files(files)

    drop(good, failed, unfinished)
    expect(page.get_by_text("Uploading: 2 of 3")).to_be_visible()
    page.close()

    page = app.open("/", team)
    page.get_by_role("link", name="2 files not uploaded").click()
    expect(page.get_by_role("row", name=failed.name)).to_contain_text("The disk is full")
    expect(page.get_by_role("row", name=unfinished.name)).to_contain_text("has not finished")
    drop(failed)
    expect(page.get_by_text("1 file not uploaded")).to_be_visible()
    app.click("Go on without them")
    expect(page.get_by_text("not uploaded")).to_have_count(0)
