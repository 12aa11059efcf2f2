"""Giving a camera's tilt in the app, and moving the near strip."""

import pytest
from playwright.sync_api import expect

from benthoscope.synthetic.oblique import write_oblique_transect
from support.scenes.frames import annotate_each, density, measured, write_frames
from support.surveys import ingested

pytestmark = pytest.mark.browser


def test_the_counts_ask_for_the_tilt_and_she_drags_the_strip(app, team, tmp_path):
    client, truth = team.client, write_oblique_transect(tmp_path, 40, 11, lasers=())
    volume_id = ingested(client, tmp_path).id
    client.import_file(volume_id, "animals.csv", truth.animals_csv(), searched="all")
    client.import_file(volume_id, "heights.csv", truth.heights_csv())
    page = app.open(f"/volumes/{volume_id}/numbers", team)
    expect(page.get_by_text("in 11 frames wait for its geometry")).to_be_visible()
    page.get_by_role("link", name="Check the scale").click()
    card = page.get_by_role("region", name="Camera tilt")
    card.get_by_label("Tilt from straight down").fill("50")
    card.get_by_label("Field of view across").fill("60")
    app.click("Save the tilt")
    expect(card.get_by_text("The motion shows a tilt of about 40°")).to_be_visible()
    card.get_by_label("Measure it from the frames").click()
    app.click("Save the tilt")
    expect(card.get_by_text("squares are 20 cm wide")).to_be_visible()
    expect(card.get_by_label("Measure it from the frames")).to_be_checked()

    picture = card.get_by_role("group", name="0000.jpg").locator("image").first
    picture.scroll_into_view_if_needed()
    frame, line = picture.bounding_box(), card.get_by_role("slider").bounding_box()
    x = frame["x"] + frame["width"] / 2
    page.mouse.move(x, line["y"] + line["height"] / 2)
    page.mouse.down()
    page.mouse.move(x, frame["y"] + 0.6 * frame["height"], steps=4)
    page.mouse.up()
    expect(card.get_by_role("button", name="Reset the strip")).to_be_visible()
    (camera,) = client.cameras(volume_id)
    assert camera.setup.near_share == pytest.approx(0.4, abs=0.02)
    assert density(client, volume_id) == pytest.approx(truth.density, rel=0.05)

    card.get_by_role("link", name="0000.jpg").click()
    expect(page.locator('[data-part="beyond"]')).to_be_visible()
    expect(page.get_by_role("figure", name="Scale bar")).to_contain_text("across the centre")


def test_she_gives_one_height_for_the_camera_and_a_scale_for_one_folder(app, team, tmp_path):
    client = team.client
    for seed, name in enumerate(("dive1", "dive2")):
        write_frames(tmp_path / name, 1, name=name, seed=seed)
    volume_id = ingested(client, tmp_path).id
    measured(client, volume_id)
    annotate_each(client, volume_id)
    page = app.open(f"/volumes/{volume_id}/scale", team)
    card = page.get_by_role("region", name="One height or scale")
    app.click("Give a height or scale")
    card.get_by_label("Height of the lens").fill("1")
    card.get_by_label("Field of view across").fill("90")
    app.click("Use it")
    expect(card.get_by_text("In all frames, the camera is 1 m above")).to_be_visible()
    app.click("Give a height or scale")
    card.get_by_label("It holds for").select_option("dive2")
    card.get_by_label("I know").select_option("pixel")
    card.get_by_label("Side of a pixel, mm").fill("5")
    app.click("Use it")
    expect(card.get_by_text("In dive2, the view is 1.6")).to_be_visible()
    assert density(client, volume_id) == pytest.approx(4 / (2 * 1.5 + 1.6 * 1.2))
    card.get_by_role("button", name="Remove").last.click()
    expect(card.get_by_text("In dive2")).to_be_hidden()
    assert density(client, volume_id) == pytest.approx(4 / 6)
