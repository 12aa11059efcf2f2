"""A volume does not look complete while files are missing from it."""

import re

import pytest
from playwright.sync_api import expect

from support.browsing import choose_file
from support.scenes.cameras import photo

pytestmark = pytest.mark.browser


def test_failed_and_unfinished_uploads_are_listed_after_a_reload(app, team, small_survey):
    good, failed, unfinished = sorted((small_survey / "images").iterdir())[:3]
    page = app.open("/", team)
    refusal = {"error": {"code": "unavailable", "message": "The disk is full"}}
    page.route(f"**/files/{failed.name}*", lambda route: route.fulfill(status=507, json=refusal))
    held = []
    page.route(f"**/files/{unfinished.name}*", lambda route: held.append(route))

    def drop(*files):
        page.get_by_label("Images", exact=True).set_input_files(files)

    drop(good, failed, unfinished)
    expect(page.get_by_text("Uploading: 2 of 3")).to_be_visible()
    # The link goes down. Closing the page would let the request that is held go through.
    page.route("**/uploads/failures", lambda route: route.abort())
    held[0].abort()
    expect(page.get_by_text("2 files not uploaded")).to_be_visible()
    page.close()
    (volume,) = team.client.volumes()
    assert (volume.image_count, volume.unsent_count) == (1, 2)

    page = app.open("/", team)
    page.get_by_role("link", name="2 files not uploaded").click()
    expect(page.get_by_role("row", name=failed.name)).to_contain_text("The disk is full")
    expect(page.get_by_role("row", name=unfinished.name)).to_contain_text("has not finished")
    drop(failed)
    expect(page.get_by_text("1 file not uploaded")).to_be_visible()
    app.click("Go on without them")
    expect(page.get_by_text("not uploaded")).to_have_count(0)


def test_a_dive_with_the_same_names_is_added_and_copies_are_passed_over(app, team, tmp_path):
    def drop(folder):
        page.locator("input[webkitdirectory]").set_input_files(folder)

    for grey, name in enumerate(("monday/1.jpg", "monday/2.jpg", "tuesday/1.jpg")):
        (tmp_path / "cruise" / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / "cruise" / name).write_bytes(photo(50 * grey))
    (tmp_path / "cruise/monday/3.CR2").write_bytes(b"raw")
    (tmp_path / "boxes.csv").write_text("filename,x,y,r\n1.jpg,20,20,10\n")
    page = app.open("/", team)
    drop(tmp_path / "cruise/monday")
    expect(page.get_by_role("row", name="3.CR2")).to_contain_text("RAW files are not read")
    expect(page.get_by_text("2 images", exact=True)).to_be_visible()
    drop(tmp_path / "cruise/tuesday")
    expect(page.get_by_text("3 images", exact=True)).to_be_visible()
    expect(page.get_by_text("so these went into the subfolder tuesday/")).to_be_visible()
    (tmp_path / "cruise/notes.txt").write_text("calm")
    drop(tmp_path / "cruise")
    expect(page.get_by_role("row", name="the volume has it already")).to_have_count(3)
    expect(page.get_by_text("Passed over 6 files")).to_be_visible()
    expect(page.get_by_text(re.compile("Passed over"))).to_have_count(1)
    expect(page.get_by_text("The upload had 1.")).to_be_visible()
    expect(page.get_by_label("take a frame every")).not_to_have_attribute("placeholder", "5")
    *_, volume = team.client.volumes()
    names = sorted(image.filename for image in team.client.images(volume.id))
    assert names == ["1.jpg", "2.jpg", "tuesday/1.jpg"]

    choose_file(page, "Import a file", tmp_path / "boxes.csv")
    expect(page.get_by_role("button", name="The top level")).to_be_visible()
    app.click("The subfolder tuesday")
    expect(page.get_by_text("boxes.csv for the subfolder tuesday").first).to_be_visible()
    title = page.get_by_text("metadata, a navigation log or").bounding_box()
    assert page.get_by_label("Only for the subfolder").bounding_box()["y"] > title["y"] + 30


def test_files_of_which_none_is_read_leave_no_volume(app, team, tmp_path):
    (tmp_path / "a.heic").write_bytes(b"heic")
    volumes_before = len(list(team.client.volumes()))
    page = app.open("/", team)
    page.get_by_label("Images", exact=True).set_input_files(tmp_path / "a.heic")
    expect(page.get_by_text("a.heic: HEIC files are not read")).to_be_visible()
    assert len(list(team.client.volumes())) == volumes_before


def test_the_gallery_is_in_order_of_names_in_whatever_order_they_arrived(app, team):
    volume = team.client.create_volume("uploaded")
    for grey, name in ((50, "b.jpg"), (100, "a.jpg")):
        team.client.upload_image(volume.id, name, photo(grey))
    page = app.open(f"/volumes/{volume.id}/images", team)
    expect(page.get_by_role("main").get_by_role("link")).to_have_text(["a.jpg", "b.jpg"])
