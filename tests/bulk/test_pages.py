"""Confirming in bulk in the app."""

import pytest
from playwright.sync_api import expect

from support.browsing import App

pytestmark = pytest.mark.browser


@pytest.mark.parametrize("lattice", [11], indirect=True)
def test_she_takes_up_the_offer_sees_what_is_the_models_and_takes_it_back(lattice, app: App):
    client, job = lattice.client, lattice.job
    lattice.answer(client.next_page(job.id).items)
    page = app.open(f"/jobs/{job.id}/candidates", lattice)
    page.get_by_role("link", name="Confirm the sure ones in bulk").click()
    page.get_by_label("Share that must be right").select_option("0.9")
    app.click("Start the check")

    wrong, slip, *_ = app.shown_ids(page=1)
    for region_id in (wrong, slip):
        app.point_at(region_id)
        app.press("x")
    app.press("a", "Enter")
    assert app.shown_ids(page=2) == [wrong, slip]
    expect(page.get_by_role("heading", name="A second look")).to_be_visible()
    app.point_at(slip).click()
    app.press("Enter")
    app.shown_ids(page=3)
    app.press("a", "Enter")
    app.shown_ids(page=4)

    # The rest of the sample is answered elsewhere, and her page goes on to the outcome.
    (check,) = client.bulk_status(job.id).checks
    assert (check.wrong, client.region(slip).status) == (1, "accepted")
    check = lattice.sample(check)
    app.press("PageDown")
    expect(page.get_by_text(f"{check.count} animals can be accepted unseen")).to_be_visible()
    app.click("Accept them")
    expect(
        page.get_by_text(f"{check.count} animals (burrow) accepted in the name of Detector")
    ).to_be_visible()

    app.go("Annotations")
    ids, in_bulk = app.shown_ids(page=1), lattice.in_bulk()
    marked = app.tiles.filter(has_text="by the model")
    expect(marked).to_have_count(len({*ids} & {region.id for region in in_bulk}))
    marked.first.hover()
    app.press("i")
    expect(page.get_by_label("Selected")).to_contain_text("by the model")

    page = app.open(f"/jobs/{job.id}/candidates", lattice)
    app.click("Take back")
    app.click("Take them back")
    expect(page.get_by_text("The confirmation is taken back")).to_be_visible()
    assert lattice.in_bulk() == []
