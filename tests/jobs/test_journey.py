"""From a folder to exported annotations, with nothing but the app."""

import csv
import itertools
import json
import shutil
import sys

import pytest
from playwright.sync_api import expect

from benthoscope.evaluation.metrics import evaluate
from benthoscope.formats.files import read_marks
from benthoscope.geometry.circles import as_array, match_greedily
from support.processes import Process, environment, eventually
from support.surveys import truth_of

pytestmark = pytest.mark.browser

MARKUP = "<img src=x onerror=alert(1)>"
# The grid takes a quicker Enter for a double tap.
GLANCE_MS = 350


def animals_among(regions, left):
    """Returns the positions of the regions that show an animal, which is then no longer `left`."""
    positions = []
    for filename, animals in left.items():
        here = [region for region in regions if region.filename == filename]
        matches = list(match_greedily(as_array(here), as_array(animals)))
        positions += [regions.index(r) for r, at in zip(here, matches, strict=True) if at >= 0]
        left[filename] = [animal for at, animal in enumerate(animals) if at not in matches]
    return positions


def test_from_upload_to_export(app, client, small_survey, tmp_path):
    folder = shutil.copytree(small_survey / "images", tmp_path / "ridge 42")
    (folder / f"{MARKUP}.jpg").write_bytes(b"")
    (folder / "notes.txt").write_text("calm sea")
    page, truth = app.open(), truth_of(small_survey)
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(folder)
    expect(page.get_by_role("row")).to_have_text([f"{MARKUP}.jpgthe file is empty"])
    expect(page.get_by_text("5 images", exact=True)).to_be_visible()
    expect(page.get_by_text("Passed over 2 files")).to_be_visible()
    page.get_by_text("Settings").click()
    page.get_by_label("Training steps").fill("40")
    app.click("Start the review")
    expect(app.tiles.first).to_be_visible(timeout=120_000)
    job_id = int(page.url.rpartition("/")[2])

    # The survey is too small for the usual few dozen accepts. Training starts when hits dry up.
    app.pick_label(MARKUP)
    planted, left, seen = sum(map(len, truth.values())), dict(truth), set()
    for number in itertools.count(1):
        grid = page.get_by_role("listbox", name=f"Patches, page {number}").get_by_role("option")
        expect(grid.first.or_(page.get_by_text("Training the detector")).first).to_be_visible()
        if client.job(job_id).round:
            break
        regions = [client.region(region_id) for region_id in app.shown_ids(number)]
        seen |= {region.id for region in regions}
        for at in animals_among(regions, left):
            app.tiles.nth(at).click()
        page.wait_for_timeout(GLANCE_MS)
        app.press("Enter")
        page.wait_for_timeout(GLANCE_MS)
        if page.get_by_role("button", name="Not now").is_visible():
            app.press("n")
    picked = planted - sum(map(len, left.values()))
    assert picked >= 2 / 3 * planted
    expect(page.get_by_role("button", name=MARKUP).locator(".LabelPanel_count")).to_have_text(
        str(picked)
    )

    app.go("Review", "Progress")
    app.click("Cancel")
    expect(page.get_by_role("button", name="Retry")).to_be_visible()
    app.go("Results", "Export")
    for name in ("CSV", "COCO"):
        with page.expect_download() as download:
            page.get_by_role("button", name=f"Download {name}").click()
        download.value.save_as(tmp_path / name)
        result = evaluate(read_marks(tmp_path / name).marks, truth).one_to_one
        assert (result.precision, result.recall) == pytest.approx((1, picked / planted))
    with (tmp_path / "CSV").open(newline="") as file:
        rows = {(row["label"], row["author_kind"]) for row in csv.DictReader(file)}
    assert rows == {(MARKUP, "person")}
    assert len(json.loads((tmp_path / "COCO").read_text())["annotations"]) == picked

    app.go("Review", "Pick the animals")
    paused = page.get_by_role("status").filter(has_text="Learning is paused")
    paused.get_by_role("button", name="Retry").click()
    expect(page.get_by_role("button", name="As predicted")).to_be_visible(timeout=300_000)
    page.get_by_label("Verdict").select_option("accepted")
    expect(app.tiles.first).to_contain_text(MARKUP)

    app.go("Review", "Progress")
    page.get_by_role("link", name="Show unusual objects").click()
    assert not set(app.shown_ids(page=1)) & seen

    # The model travels as a file, and another job starts from it.
    page.get_by_role("link", name="Benthoscope").click()
    page.get_by_role("link", name="Models", exact=True).click()
    with page.expect_download() as download:
        own_model = page.get_by_role("listitem").filter(has_text="from ridge 42")
        own_model.get_by_role("button", name="Download", exact=True).click()
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Upload a model").click()
    with page.expect_response(
        lambda reply: reply.request.method == "POST" and "/models" in reply.url
    ):
        chooser.value.set_files(download.value.path())
    name = f"Model {max(model.id for model in client.models())}"
    page.get_by_role("link", name="Volumes", exact=True).click()
    page.get_by_role("link", name="ridge 42").click()
    page.get_by_text("Start another job").click()
    page.get_by_label("Start from").select_option(f"{name}, from ridge 42")
    page.get_by_text("Settings").click()
    page.get_by_label("Go in four separate stages").check()
    page.get_by_role("button", name="Search about").click()
    expect(page.get_by_role("button", name="Train another round")).to_be_visible(timeout=120_000)
    page.get_by_role("link", name="ridge 42").click()
    page.get_by_text("How well each detector finds").click()
    expect(page.get_by_role("row", name=name)).to_contain_text("5 images")


def test_a_folder_on_the_server_is_read_in_place(app, small_survey):
    page = app.open()
    for part in (str(small_survey.parent), small_survey.name, "images"):
        page.get_by_role("button", name=f"▸ {part}", exact=True).click()
    expect(page.get_by_text("5 images here")).to_be_visible()
    page.get_by_role("button", name="Use this folder").click()
    expect(page.get_by_text(f"5 images, read from {small_survey / 'images'}")).to_be_visible()


def test_a_stranger_is_asked_for_the_token(app, server):
    page = app.context.new_page()
    page.goto(server.url)
    for typed, outcome in (("wröng", "not this server"), (server.token, "Drop a folder")):
        page.get_by_label("Link or token").fill(typed)
        page.keyboard.press("Enter")
        expect(page.get_by_text(outcome)).to_be_visible()


def test_annotate_opens_the_job_without_showing_the_token(chromium, small_survey, tmp_path):
    opener = tmp_path / "open.py"
    opener.write_text("import sys, pathlib; pathlib.Path(sys.argv[1]).write_text(sys.argv[2])")
    env = environment() | {"BROWSER": f"{sys.executable} {opener} {tmp_path / 'url'} %s"}
    command = Process("annotate", small_survey / "images", "--data", tmp_path, "--port", 0, env=env)
    try:
        token = command.ready().partition("token=")[2]
        url = eventually(lambda: (tmp_path / "url").exists() and (tmp_path / "url").read_text())
        assert token not in url
        with chromium.new_page() as page:
            page.goto(url)
            expect(page.get_by_role("listbox", name="Patches, page 1")).to_be_attached()
            assert "token" not in page.url
    finally:
        command.stop()
