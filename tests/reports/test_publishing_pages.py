from zipfile import ZipFile

import pytest
from playwright.sync_api import expect

from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import KindsChange
from benthoscope.api.reports import ReportDetails
from support.browsing import Team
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
    expect(page.get_by_text("Its GPS time suggests UTC+10:00.")).to_be_visible()
    page.get_by_label("Time zone of the clock").fill("+10:00")
    app.click("Save the time zone")
    expect(page.get_by_text("which is 2026-01-05 09:00:00 in UTC")).to_be_visible()
    expect(page.get_by_role("main").get_by_role("alert")).to_have_count(0)

    with page.expect_download() as download:
        app.click("Download Darwin Core")
    data = download.value.path().read_bytes()
    assert [*occurrences(data)] == [("a.jpg", "sea star")]
    assert sheet(data, "event")[-1]["eventDate"] == "2026-01-05T09:00:00Z"


def test_she_heads_a_report_on_two_volumes_and_saves_its_figure(app, chromium, team, tmp_path):
    client = team.client
    for name in ("north", "south"):
        volume = client.create_volume(name)
        image = client.upload_image(volume.id, "a.jpg", photo(90 + len(name))).image
        client.import_file(volume.id, "areas.csv", b"filename,area\na.jpg,2\n")
        mark = {"circle": {"x": 15, "y": 20, "r": 5}, "label_ids": [client.label("sea star").id]}
        client.submit([verdict("accept", image_id=image.id, **mark)])
        client.change_frames(volume.id, FrameChange(image_ids=[image.id], fully_searched=True))
        client.wait(client.measure(volume.id).id)
    page = app.open("/compare/report", team)
    page.get_by_label("Title", exact=True).fill("Two dives")
    page.get_by_label("Authors, one on each line").fill("Ada Lovelace\n\nvan der Berg, Anna\n")
    page.get_by_label("Licence").select_option("CC0-1.0")
    page.get_by_label("email").fill("ada")
    expect(page.get_by_role("button", name="Download report")).to_be_disabled()
    page.get_by_label("email").fill("ada@example.org")
    for tab in ("Map", "Report"):
        page.get_by_role("link", name=tab, exact=True).click()
    expect(page.get_by_label("Title", exact=True)).to_have_value("Two dives")
    page.get_by_label("Title", exact=True).fill("Our two dives")
    with page.expect_download() as download:
        app.click("Download report")
    download.value.save_as(saved := tmp_path / "report.html")

    page = chromium.new_page()
    page.goto(saved.as_uri())
    heading = "Our two dives Ada Lovelace and Anna van der Berg"
    expect(page.get_by_role("banner")).to_contain_text(heading)
    assert page.get_by_alt_text("Density by survey").evaluate("picture => picture.naturalWidth")
    with page.expect_download() as download:
        page.get_by_role("link", name="Download SVG").click()
    assert download.value.suggested_filename == "figure-1-density.svg"
    assert ">south<" in download.value.path().read_text(encoding="utf-8")
    page.emulate_media(media="print")
    expect(page.get_by_role("link", name="Download SVG")).to_have_count(0)
    page.close()


def test_she_publishes_two_of_three_dives_with_one_zone_and_her_earlier_licence(app, server):
    team = Team(server)
    client, star = team.client, team.client.label("sea star").id
    client.state_kinds(KindsChange(kind="organism", label_ids=[star]))
    for shade, name in enumerate(("north", "south", "lost")):
        volume = client.create_volume(name)
        image = client.upload_image(volume.id, "a.jpg", photo(90 + shade)).image
        if name != "lost":
            client.import_file(volume.id, "places.csv", b"filename,lat,lng\na.jpg,-16,146\n")
        mark = {"circle": {"x": 15, "y": 20, "r": 5}, "label_ids": [star]}
        client.submit([verdict("accept", image_id=image.id, **mark)])
    client.set_report_details([], ReportDetails(authors=["Ada Lovelace"], licence="CC0-1.0"))
    page = app.open("/compare/report", team)
    expect(page.get_by_text("These labels are not tied to it: sea star.")).to_be_visible()
    app.click("Download Darwin Core")
    problems = page.get_by_role("main").get_by_role("alert").get_by_role("paragraph")
    expect(problems).to_contain_text(["north, south: The times have no", "Leave it out"])
    expect(problems.last).to_be_in_viewport(ratio=1)
    page.get_by_label("Time zone of the clock").fill("+10:00")
    app.click("Save for 3 volumes")
    expect(page.get_by_text("which is 2026-01-05 09:00:00 in UTC")).to_have_count(3)

    page.get_by_title("Choose volumes").click()
    page.get_by_role("group", name="Volumes").get_by_role("checkbox", name="lost").click()
    app.press("Escape")
    expect(page.get_by_label("Licence")).to_have_value("")
    app.click("Use them here")
    expect(page.get_by_label("Licence")).to_have_value("CC0-1.0")
    with page.expect_download() as download:
        app.click("Download Darwin Core")
    with ZipFile(download.value.path()) as archive:
        assert all(words in archive.read("eml.xml") for words in (b"Lovelace", b"CC0 1.0"))
    expect(page.get_by_text("Then download the archive again")).to_be_in_viewport()
