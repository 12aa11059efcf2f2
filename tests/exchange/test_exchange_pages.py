"""Other tools and servers, and mosaics, in the app."""

import re
import shutil
import zipfile

import pytest
from playwright.sync_api import expect

from support.browsing import App, Team, choose_file
from support.long_work import annotation_table, blank_volume, cancelled_import
from support.processes import Server
from support.scenes.mosaics import SEABED, write_mosaic
from support.stand_ins.biigle import EMAIL, TOKEN
from support.surveys import figures, ingested, proposals, proposed, verdict

pytestmark = pytest.mark.browser


def test_from_pull_to_push(app, biigle, tmp_path):
    page = app.open()
    page.get_by_text("Pull from BIIGLE").click()
    for label, text in {
        "Server": biigle.url,
        "Volume id": "12",
        "Email": EMAIL,
        "API token": TOKEN,
    }.items():
        page.get_by_label(label).fill(text)
    page.get_by_role("button", name="Pull", exact=True).click()
    expect(page.get_by_text("Has 5 of 5 images")).to_be_visible()

    (tmp_path / "old.csv").write_text(
        "filename,x,y,r,label\nframe-0001.jpg,50,60,20,<b>\nx.jpg,1,1,1,a"
    )
    choose_file(page, "Import a file", tmp_path / "old.csv")
    expect(page.get_by_text("added 1 annotation")).to_be_visible()
    expect(page.get_by_role("row", name="x.jpg")).to_be_visible()

    app.go("Results", "Export")
    with page.expect_download():
        page.get_by_role("button", name="Download iFDO").click()
    expect(page.get_by_text("iFDO requires these header fields")).to_be_visible()
    page.get_by_label("Email").fill(EMAIL)
    page.get_by_label("API token").fill(TOKEN)
    page.get_by_label("Also what no person").check()
    page.get_by_role("button", name="Show what would be sent").click()
    expect(page.get_by_role("button", name="Choose the labels first")).to_be_disabled()
    page.get_by_label("Their label for <b>").select_option("Fauna > sea star")
    page.get_by_role("button", name="Send 1 annotation").click()
    expect(page.get_by_text("1 annotation sent")).to_be_visible()
    assert [(a["points"], a["labels"][0]["label_id"]) for a in biigle.annotations] == [
        ([50, 60, 20], 2)
    ]
    assert TOKEN not in page.evaluate("JSON.stringify([localStorage, sessionStorage])")


def test_an_unfinished_import_is_shown_and_retried(app, team):
    volume_id = blank_volume(team.client, 14)
    cancelled_import(team.client, volume_id, annotation_table([1000] * 14))
    page = app.open(f"/volumes/{volume_id}/export", team)
    page.get_by_role("link", name="Unfinished import").click()
    expect(page.get_by_text("The import of survey.csv is unfinished")).to_be_visible()
    expect(page.get_by_role("radio")).to_have_count(0)
    app.click("Retry")
    expect(page.get_by_text("Which images were searched completely")).to_be_visible()
    assert len(list(team.client.annotations(volume_id))) == 14_000


def test_a_cancelled_import_goes_on_from_its_form(app, team, tmp_path):
    volume_id = blank_volume(team.client, 14)
    (tmp_path / "many.csv").write_bytes(annotation_table([1000] * 14))
    page = app.open(f"/volumes/{volume_id}", team)

    def cancel_at_once(route):
        reply = route.fetch(post_data=(tmp_path / "many.csv").read_bytes())
        team.client.cancel(reply.json()["id"])
        route.fulfill(response=reply)

    page.route(re.compile(r"/import\?"), cancel_at_once)
    choose_file(page, "Import a file", tmp_path / "many.csv")
    expect(page.get_by_text(": cancelled")).to_be_visible()
    polling = re.compile(r"/tasks/\d+$")
    page.route(polling, lambda route: route.abort())
    app.click("Retry")
    expect(page.get_by_text("This work goes on when the server is back")).to_be_visible()
    page.unroute(polling)
    expect(page.get_by_text("added 14,000 annotations")).to_be_visible()


def test_an_archive_is_downloaded_by_ticket_and_uploaded(chromium, tmp_path):
    server = Server(tmp_path / "data", allow=tmp_path)
    try:
        with App(chromium, server) as app, server.client() as client:
            client.create_volume("Dive")
            page = app.open()
            with page.expect_download() as download:
                page.get_by_role("button", name="Download an archive").click()
            assert "records.sqlite" in zipfile.ZipFile(download.value.path()).namelist()
            assert app.context.request.get(download.value.url).status == 401
            choose_file(page, "Import an archive", download.value.path())
            expect(page.get_by_text("The volume Dive is on this server already")).to_be_visible()
    finally:
        server.stop()


def test_an_archive_that_is_not_whole_is_refused_until_she_goes_on(
    app, server, small_survey, tmp_path
):
    team, downloads = Team(server), []
    dive = shutil.copytree(small_survey / "images", tmp_path / "dive")
    ingested(team.client, dive)
    page = app.open(team=team)
    page.on("download", lambda download: downloads.append(download))

    # The drive is unplugged just after the app has checked the files.
    def unplug(route):
        dive.rename(tmp_path / "away")
        route.continue_()

    page.route(re.compile(r"/archive\?"), unplug, times=1)
    app.click("Download an archive")
    expect(page.get_by_text("dive lacks 5 images (the folder is gone")).to_be_visible()

    (tmp_path / "away").rename(dive)
    (dive / "frame-0002.jpg").unlink()
    app.click("Download an archive")
    expect(
        page.get_by_text("dive lacks 1 image (the file is gone): frame-0002.jpg")
    ).to_be_in_viewport()
    assert downloads == []
    with page.expect_download() as download:
        app.click("Download without them")
    names = zipfile.ZipFile(download.value.path()).namelist()
    assert ("missing.json" in names, sum(n.startswith("images/") for n in names)) == (True, 4)
    expect(page.get_by_text("This archive is not whole")).to_be_visible()


def test_a_mosaic_is_proposed_on_reviewed_and_refined(app, client, tmp_path):
    truth = write_mosaic(tmp_path / "mosaic.jpg")
    job = proposed(client, tmp_path)
    regions = proposals(client, job)
    assert figures(regions[:5], {"mosaic.jpg": truth}).recall == 1
    assert all(at in SEABED for r in regions for at in (int(r.x), int(r.y)))

    assert regions[0].id in app.open_grid(job)
    client.submit([verdict("accept", regions[0])])
    page = app.open(f"/jobs/{job.id}/refine")
    app.refining(1, of=1)
    app.press("w", "Enter")
    expect(page.get_by_text("No shapes are left")).to_be_visible()
    app.saved()
    assert [a.r for a in client.annotations(job.volume_id)] == pytest.approx(
        [1.08 * regions[0].r], abs=0.1
    )
