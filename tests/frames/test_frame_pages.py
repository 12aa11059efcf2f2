"""Looking at what measuring has guessed, and overruling it."""

import pytest
from playwright.sync_api import expect

from benthoscope.api.frames import Optics
from benthoscope.synthetic import write_transects
from support.pointing import click_at, on_screen
from support.scenes.frames import annotate_each, confirm_dots, density, measured, write_frames
from support.surveys import ingested

pytestmark = pytest.mark.browser

# Dots 60 px apart make a frame of 320 x 240 px 1.92 m².
OPTICS, AREA_M2 = Optics(laser_spacing_m=0.3), 1.92


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_frames(tmp_path_factory.mktemp("dive"), 7)


@pytest.fixture
def volume_id(team, folder):
    made = ingested(team.client, folder).id
    annotate_each(team.client, made)
    team.client.set_optics(made, OPTICS)
    return made


def test_the_numbers_lead_her_to_confirm_or_mark_the_dots(app, team, volume_id):
    page = app.open(f"/volumes/{volume_id}/numbers", team)
    expect(page.get_by_text("The laser dots in 7 frames give no scale until")).to_be_visible()
    densities = page.get_by_role("table", name="Abundance").get_by_text("m²")
    expect(densities).to_have_count(0)
    page.get_by_role("link", name="Check the scale").click()
    close_ups = page.get_by_role("img", name="The dots of")
    expect(close_ups).to_have_count(6)
    expect(close_ups.first.locator("image").first).to_be_visible()
    app.click("There are no lasers")
    expect(page.get_by_text("marked as having no lasers")).to_be_visible()
    app.click("Take that back")
    app.click("Yes, these are the lasers")
    expect(page.get_by_text("The dots are confirmed in 7 of 7 frames")).to_be_visible()
    assert density(team.client, volume_id) == pytest.approx(2 / AREA_M2, rel=0.03)

    app.click("Take that back")
    expect(page.get_by_text("Dots were found in 7 of 7 frames")).to_be_visible()
    page.get_by_role("button", name="Mark the dots here").first.click()
    expect(page.locator(".Viewport_viewport image").first).to_be_visible()
    click_at(page, (130, 120), (190, 120))
    expect(page.get_by_text("The dots are confirmed in 7 of 7 frames")).to_be_visible()
    app.go("Results")
    expect(densities.first).to_be_visible()


def test_a_slip_is_one_dot_an_odd_scale_waits_and_a_zone_shows_at_once(app, team, volume_id):
    measured(team.client, volume_id)
    frame = confirm_dots(team.client, volume_id)[0]
    page = app.open(f"/volumes/{volume_id}/images/{frame.id}", team)
    panel = page.get_by_label("Scale and area")
    expect(panel).to_contain_text("from laser dots")
    app.press("m")
    x, y = on_screen(page, 130, 120)
    app.drag((x, y), (x + 6, y + 2))
    click_at(page, (190, 120))
    expect(panel).to_contain_text("placed by hand")
    assert team.client.frame(frame.id).laser_dots == pytest.approx([130, 120, 190, 120], abs=0.5)

    app.press("m")
    click_at(page, (130, 120), (150, 120))
    expect(panel).to_contain_text("held back, as it is far from the usual scale")
    page.get_by_role("link", name="Check the scale").click()
    held = page.get_by_role("table", name="Scales that are held back")
    expect(held).to_contain_text(frame.filename)
    app.click("Confirm")
    expect(held).to_have_count(0)

    team.client.set_lasers(frame.id, [130, 120, 190, 120])
    page.go_back()
    expect(panel).to_contain_text(f"{AREA_M2} m²")
    app.press("d")
    app.drag(on_screen(page, 160, 235), on_screen(page, 5, 5))
    expect(page.get_by_text("This would take 14 annotations out of the counts")).to_be_visible()
    app.click("Cancel")
    for edge, share in {"left": 50, "top": 0, "right": 100, "bottom": 100}.items():
        page.get_by_label(f"{edge} %").fill(str(share))
    app.click("Exclude")
    expect(panel).to_contain_text(f"{AREA_M2 / 2} m²")


def test_an_overlap_is_seen_overruled_and_switched_off(app, team, tmp_path):
    write_transects(tmp_path, 6, (320, 448), steps=(0.5, 0.5))
    volume_id = ingested(team.client, tmp_path / "images").id
    annotate_each(team.client, volume_id)
    first, second, *_ = measured(team.client, volume_id)
    page = app.open(f"/volumes/{volume_id}/frames", team)
    page.get_by_role("link", name="in part").first.click()
    pair = page.get_by_role("region", name=f"{second.filename} and {first.filename}")
    expect(pair.locator("image")).to_have_count(2)
    expect(pair.locator("polygon")).to_have_count(2)
    app.click("They show different seabed")
    expect(pair).to_contain_text("marked as showing different seabed")
    assert team.client.frame(second.id).owned_share == 1

    app.click("Take that back")
    expect(pair).to_contain_text("which no earlier image shows")
    page.get_by_role("link", name="See all pairs").click()
    expect(page.get_by_role("button", name="They show different seabed")).to_have_count(3)
    app.click("Switch overlap off")
    expect(page.get_by_text("Overlap is switched off")).to_be_visible()
    assert team.client.summary(volume_id).frames.partly_owned == 0
