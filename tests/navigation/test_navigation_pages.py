"""Adding a log in the app, and the densities along the path."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from support.scenes.dives import START, give_times, log_of, metres_north
from support.scenes.frames import annotate_each, write_frames
from support.surveys import ingested

pytestmark = pytest.mark.browser


def test_a_log_goes_from_the_import_through_its_preview_to_segments(app, client, tmp_path):
    volume_id = ingested(client, write_frames(tmp_path / "dive", 5, lasers_px=None)).id
    give_times(client, volume_id)
    annotate_each(client, volume_id)
    log = log_of(range(60), first=START + timedelta(hours=2))
    log = log.replace(b"time,lat,lon,depth", "Zeit,Breite,Länge,Pegel".encode())
    (tmp_path / "nav.csv").write_bytes(log)
    page = app.open(f"/volumes/{volume_id}")
    with page.expect_file_chooser() as chooser:
        app.click("Import a file")
    chooser.value.set_files(tmp_path / "nav.csv")
    expect(page.get_by_text("was 2 hours behind the log's")).to_be_visible()
    expect(page.get_by_role("button", name="Apply", exact=True)).to_be_disabled()
    app.click("Try that")
    expect(page.get_by_label("Seconds to add")).to_have_value("7200")
    page.get_by_label("Column Pegel").select_option("Depth")
    page.get_by_label("The unit of the depth").select_option("ft")
    expect(page.get_by_label("Covered images")).to_contain_text("5 of 5 images")
    assert metres_north(client, volume_id) == [None] * 5
    app.click("Apply to 5 images")
    page.get_by_role("link", name="See the densities along the path").click()
    expect(page.get_by_role("table", name="Transects").locator("tbody td")).to_have_text(
        ["20", "40 s", "183", "5 of 5", "10", "10", "1", "20", "0.5", ""]
    )
    page.get_by_label("Metres").fill("12")
    app.press("Enter")
    expect(page.get_by_role("table", name="Segments").get_by_role("link")).to_have_text(
        ["0 to 12 m", "12 to 20 m"]
    )
