"""Refinement and the image view."""

import math
from itertools import combinations

import pytest
from playwright.sync_api import expect

from support.browsing import middle
from support.pointing import on_screen
from support.surveys import proposals, verdict

pytestmark = pytest.mark.browser


def bare_spot(regions, near):
    """The place near a region that is farthest from the centre of any."""
    centres = [complex(r.x, r.y) for r in regions if r.image_id == near.image_id]
    spots = [(near.x + dx, near.y + dy) for dx in range(-70, 71, 7) for dy in range(-50, 51, 5)]
    inside = [(x, y) for x, y in spots if 20 < x < 428 and 20 < y < 300]
    return max(inside, key=lambda spot: min(abs(complex(*spot) - centre) for centre in centres))


def shows(page, regions, filename):
    expect(page.locator(".Ring_region")).to_have_count(sum(filename in r.filename for r in regions))


def circles(client, job):
    return [(a.x, a.y, a.r) for a in client.annotations(job.volume_id)]


def test_refinement_by_mouse_and_by_keys(app, client, job):
    regions = proposals(client, job)
    first, second, third = sorted(regions[:3], key=lambda region: region.id)
    client.submit([verdict("accept", region) for region in (first, second, third)])
    page = app.open(f"/jobs/{job.id}/refine")
    app.refining(1, of=3)
    app.drag(on_screen(page, first.x, first.y), on_screen(page, first.x + 6, first.y - 4))
    page.mouse.wheel(0, -500)
    expect(page.locator(".Ring_selected .Ring_line")).not_to_have_attribute(
        "r", str(round(first.r, 1))
    )
    app.press("Enter")
    app.refining(2, of=3)
    app.press("ArrowRight", "ArrowRight", "s", "Enter")
    app.refining(3, of=3)
    missed = bare_spot(regions, third)
    page.mouse.dblclick(*on_screen(page, *missed))
    app.press("Enter", "x")
    expect(page.get_by_text("No circles are left")).to_be_visible()
    app.saved()

    dragged, keyed, added = circles(client, job)
    assert dragged[:2] == pytest.approx((first.x + 6, first.y - 4), abs=1)
    assert dragged[2] > 1.1 * first.r
    assert keyed == pytest.approx((second.x + 0.16 * second.r, second.y, second.r / 1.08), abs=0.2)
    assert added[:2] == pytest.approx(missed, abs=1)

    app.press("z", "z", "z", "z")
    expect(page.get_by_text("Circle 2 of 3")).to_be_visible()
    app.saved()
    assert circles(client, job) == [dragged, *((r.x, r.y, r.r) for r in (second, third))]


def test_a_circle_that_was_deleted_on_the_way_does_not_come_up(app, client, job):
    pairs = combinations(sorted(proposals(client, job), key=lambda region: region.id), 2)
    first, twin = next(
        (a, b)
        for a, b in pairs
        if a.image_id == b.image_id and 30 < math.dist((a.x, a.y), (b.x, b.y)) < 60
    )
    client.submit([verdict("accept", region) for region in (first, twin)])
    page = app.open(f"/jobs/{job.id}/refine")
    app.refining(1, of=2)
    page.locator(".Ring_region:not(.Ring_selected) .Ring_line").dispatch_event("pointerdown")
    app.press("x", "Enter")
    expect(page.get_by_text("No circles are left")).to_be_visible()
    app.saved()
    assert [a.region_id for a in client.annotations(job.volume_id)] == [first.id]


def test_a_change_is_kept_if_the_tab_closes_at_once(app, client, job):
    region = proposals(client, job)[0]
    client.submit([verdict("accept", region)])
    page = app.open(f"/jobs/{job.id}/refine")
    expect(page.get_by_text("Circle 1 of 1")).to_be_visible()
    app.press("w")
    page.reload()
    expect(page.get_by_text("No circles are left")).to_be_visible()
    assert circles(client, job)[0][2] == pytest.approx(1.08 * region.r, abs=0.1)


def test_adding_editing_and_deleting_in_the_image_even_offline(app, client, job):
    regions = proposals(client, job)
    region, label = regions[0], client.label("viewed eel")
    page = app.open(f"/jobs/{job.id}/images/{region.image_id}")
    shows(page, regions, region.filename)
    app.press("h")
    expect(page.locator(".ImagePage_novelty")).to_be_attached()

    app.context.set_offline(True)
    x, y = bare_spot(regions, region)
    page.mouse.dblclick(*on_screen(page, x, y))
    app.drag(middle(page.locator(".Ring_handle")), on_screen(page, x + 12, y))
    app.pick_label(label.name)
    app.context.set_offline(False)
    app.saved()
    (added,) = client.annotations(job.volume_id)
    assert (added.x, added.y, added.r) == pytest.approx((x, y, 12), abs=1)
    assert added.labels == [label.name]

    app.press("Delete")
    shows(page, regions, region.filename)
    app.press("z")
    # On a proposal, adding takes it over and makes no second region.
    page.mouse.dblclick(*on_screen(page, region.x, region.y))
    app.saved()
    assert {a.region_id for a in client.annotations(job.volume_id)} == {added.region_id, region.id}
    page.reload()
    expect(page.locator(".Ring_region.Ring_accepted")).to_have_count(2)


def test_a_zone_drawn_in_one_image_is_excluded_in_all(app, client, job):
    regions = proposals(client, job)
    page = app.open(f"/jobs/{job.id}/images")
    shows(page, regions, "0001")
    app.press("d")
    app.drag(on_screen(page, -3, 2), on_screen(page, 224, 318))
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    left = proposals(client, job)
    assert 0.3 < len(left) / len(regions) < 0.7
    assert not [region for region in left if region.x < 223 and 3 < region.y < 317]
    app.press("g")
    page.keyboard.type("0004")
    expect(page.get_by_role("listbox", name="Go to image").get_by_role("option")).to_have_count(1)
    app.press("Enter")
    shows(page, left, "0004")
    page.get_by_role("button", name="Remove").click()
    shows(page, regions, "0004")


def test_refinement_offers_the_radius_that_earlier_corrections_suggest(app, client, job):
    regions = proposals(client, job)
    first, second = sorted(regions[:2], key=lambda region: region.id)
    client.submit(
        [
            verdict("accept", r, circle={"x": r.x, "y": r.y, "r": r.patch.side / 2})
            for r in regions[2:32]
        ]
        + [verdict("accept", region) for region in (first, second)]
    )
    page = app.open("/")
    with page.expect_response("**/radii"):
        page.evaluate("hash => { location.hash = hash }", f"#/jobs/{job.id}/refine")
    app.refining(1, of=2)
    app.press("n")
    app.refining(2, of=2)
    app.press("Enter")
    app.saved()
    assert client.region(first.id).r == first.r
    assert client.region(second.id).r == pytest.approx(second.patch.side / 2, abs=0.1)
