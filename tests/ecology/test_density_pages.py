"""The ways from annotations to a density, and an audit among colleagues."""

import pytest
from playwright.sync_api import expect

from support.browsing import choose_file
from support.pointing import click_at
from support.scenes.sparse_survey import SparseSurvey

pytestmark = pytest.mark.browser


@pytest.fixture
def dive(server, team, tmp_path):
    return SparseSurvey(server, tmp_path / "dive", client=team.client)


def all_animals(page):
    return page.get_by_role("table", name="Abundance").get_by_role("row", name="All animals")


def test_finishing_the_review_leads_to_a_density(app, team, dive, tmp_path):
    (dive.folder / "07.jpg").rename(tmp_path / "07.jpg")
    job = dive.search()
    dive.accept(job, [0, 3])
    page = app.open(f"/jobs/{job.id}", team)
    expect(page.get_by_text("could not be read, and was skipped: 07.jpg")).to_be_visible()
    expect(page.get_by_role("button", name="Search 1 skipped image again")).to_be_visible()
    expect(page.get_by_role("button", name="Finish the review")).to_be_visible()

    page = app.open(f"/volumes/{dive.id}/numbers", team)
    expect(page.get_by_text("No counted frame is reviewed yet")).to_have_count(1)
    app.click("Finish the review")
    expect(page.get_by_text("You have not answered 1 find.")).to_be_visible()
    app.click("Count them as reviewed")
    expect(all_animals(page)).to_contain_text("0.143 (2 on 14 m² in 7 images)")


@pytest.mark.long
def test_an_import_asks_which_images_were_searched(app, team, dive, tmp_path):
    (table := tmp_path / "found.csv").write_text("filename,x,y,r\n00.jpg,50,50,8\n")
    page = app.open(f"/volumes/{dive.id}", team)
    choose_file(page, "Import a file", table)
    page.get_by_label("Only the 1 that it lists").click()
    expect(page.get_by_text("An import gives no density")).to_have_count(0)
    app.go("Results")
    expect(all_animals(page)).to_contain_text("0.5 (1 on 2 m² in 1 image)")
    page.get_by_label("The 7 images that it does not list will count as empty").click()
    expect(all_animals(page)).to_contain_text("0.0625 (1 on 16 m² in 8 images)")


def test_an_audit_starts_once_shows_zones_and_leads_on_when_replaced(app, team, dive, http):
    zone = {"left": 0, "top": 0, "right": 0.25, "bottom": 0.25}
    project = {"Benthoscope-Project": str(team.project.id)}
    http.post(f"/volumes/{dive.id}/zones", json=zone, headers=project).raise_for_status()
    page = app.open(f"/volumes/{dive.id}/numbers", team)
    page.get_by_role("button", name="Start the audit").evaluate("b => { b.click(); b.click() }")
    expect(page.get_by_text("Audit: image 1 of 8")).to_be_visible()
    expect(page.locator(".Viewport_viewport image").first).to_be_visible()
    expect(page.locator(".Viewport_viewport .Zones_zone")).to_have_attribute("width", "64")
    assert not [note for note in dive.summary().notes if "Earlier audits" in note]

    dive.client.create_audit(dive.id, 5)
    click_at(page, (150, 100))
    expect(page.get_by_text("A newer audit has replaced this one")).to_be_visible()
    expect(page.get_by_text("Someone has changed these marks")).to_have_count(0)
    page.get_by_role("link", name="Go to the new audit").click()
    expect(page.get_by_text("Audit: image 1 of 5")).to_be_visible()
