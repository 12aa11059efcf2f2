import pytest
from playwright.sync_api import expect

from support.reports import occurrences, sheet
from support.scenes.cameras import photo
from support.surveys import verdict

pytestmark = pytest.mark.browser


def test_the_app_asks_for_kinds_and_the_time_zone_before_it_publishes(app, team):
    client = team.client
    volume = client.create_volume("dive")
    image = client.upload_image(volume.id, "a.jpg", photo(90, gps_time=(9, 0, 0))).image
    client.import_file(volume.id, "places.csv", b"filename,lat,lng\na.jpg,-16,146\n")
    for x, name in ((15, "sea star"), (45, "Laser points")):
        mark = {"circle": {"x": x, "y": 20, "r": 5}, "label_ids": [client.label(name).id]}
        client.submit([verdict("accept", image_id=image.id, **mark)])
    page = app.open(f"/volumes/{volume.id}/report", team)
    app.click("Download Darwin Core")
    expect(page.get_by_role("main").get_by_role("alert")).to_contain_text("Laser points, sea star")

    app.click("State the kind of 2 labels")
    for name, kind in (("Laser points", "artefact"), ("sea star", "organism")):
        page.get_by_role("dialog").get_by_label(name).check()
        app.click(kind)
        expect(page.get_by_role("dialog").get_by_label(name)).to_have_count(0)
    expect(page.get_by_text("Its GPS time suggests UTC+10:00. Darwin Core")).to_be_visible()
    page.get_by_label("Time zone of the clock").fill("+10:00")
    app.click("Save the time zone")
    expect(page.get_by_text("which is 2026-01-05 09:00:00 in UTC")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("alert")).to_have_count(0)

    with page.expect_download() as download:
        app.click("Download Darwin Core")
    data = download.value.path().read_bytes()
    assert [*occurrences(data)] == [("a.jpg", "sea star")]
    assert sheet(data, "event")[-1]["eventDate"] == "2026-01-05T09:00:00Z"
