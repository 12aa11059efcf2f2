import math

import pytest
from playwright.sync_api import expect

from benthoscope.api.review import Circle
from support.surveys import ingested, proposals, proposed, verdict

pytestmark = pytest.mark.browser


def test_a_patch_shows_what_she_has_just_accepted_on_this_page_and_the_last(
    app, client, small_survey
):
    # With so few images, neighbours have to share a page.
    job = proposed(client, small_survey / "images", subset_size=2)
    regions = {region.id: region for region in proposals(client, job)}
    first_page = app.open_grid(job)

    def neighbours_of(region_id):
        own = regions[region_id]
        near = (r for r in regions.values() if math.dist((r.x, r.y), (own.x, own.y)) < 2.8 * r.r)
        return {r.id for r in near if r.image_id == own.image_id} - {region_id}

    def ring(of, on):
        return app.page.locator(
            f'[data-region="{on}"] [data-annotation="{of}"] .AnnotationRings_tick'
        )

    animal = next(
        key
        for key in first_page
        if neighbours_of(key) & {*first_page} and neighbours_of(key) - {*first_page}
    )
    here, ahead = (
        min(neighbours_of(animal) & {*first_page}),
        min(neighbours_of(animal) - {*first_page}),
    )
    app.point_at(animal).click()
    expect(ring(of=animal, on=here)).to_be_visible()
    app.press("z")
    expect(ring(of=animal, on=here)).to_have_count(0)
    app.point_at(animal).click()
    app.press("Enter")
    assert ahead in app.shown_ids(page=2)
    expect(ring(of=animal, on=ahead)).to_be_visible()


def test_a_region_that_waited_for_an_answer_comes_after_the_last_page(app, client, small_survey):
    job = proposed(client, small_survey / "images", subset_size=1)
    first, *_, last = proposals(client, job)
    client.act_as("colleague")
    client.submit([verdict("unsure", last, circle=Circle(x=first.x, y=first.y, r=first.r))])
    shown = app.open_grid(job)
    assert (first.id in shown, last.id in shown) == (True, False)
    app.point_at(shown[1]).click()
    app.press("Enter")
    assert app.shown_ids(page=2) == [last.id]


def test_duplicates_are_merged_with_one_key_and_kept_apart_with_another(app, client, small_survey):
    volume = ingested(client, small_survey / "images")
    image = next(client.images(volume.id))
    circles = [Circle(x=x, y=100, r=24) for x in (100, 104, 97, 109, 102, 300, 318)]
    drawn = client.submit([verdict("accept", image_id=image.id, circle=each) for each in circles])
    ids = [each.region_id for each in drawn]
    page = app.open(f"/volumes/{volume.id}/annotations")
    expect(page.get_by_text("2 animals may be annotated more than once")).to_be_visible()
    page.get_by_role("link", name="Check the duplicates").click()

    def press_on(position, *keys):
        expect(page.get_by_text(position, exact=True)).to_be_visible()
        expect(page.locator(".Viewport_viewport image").first).to_be_visible()
        app.press(*keys)

    def annotated():
        return [each.region_id for each in client.annotations(volume.id)]

    press_on("1 of 2", "m")
    press_on("2 of 2")
    assert annotated() == [ids[0], *ids[5:]]
    app.press("z")
    press_on("1 of 2")
    assert annotated() == ids
    # She leaves the fourth circle out, and keeps the second.
    app.press("4", "o", "m")
    press_on("2 of 2", "k")
    app.click("Look for more")
    expect(page.get_by_text("There are no likely duplicates")).to_be_visible()
    assert annotated() == [ids[1], ids[3], *ids[5:]]
