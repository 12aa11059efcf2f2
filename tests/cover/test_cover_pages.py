"""Percent cover in the app: from a folder of quadrats to the table."""

import csv
import re
from collections import Counter

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer
from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import LabelChange
from support.browsing import Team, middle
from support.surveys import ingested

pytestmark = pytest.mark.browser

SIDE = 480
# Past the time in which the app takes a key for one that was meant for the picture before.
GLANCE_MS = 350


def truth(x, y):
    return "Tape" if y < 0.2 * SIDE else "Sand" if x < 0.6 * SIDE else "Coral"


def write_quadrats(folder, count):
    """Pale sand on the left and dark coral on the right, below a yellow tape."""
    colours = {"Tape": (230, 210, 40), "Sand": (200, 190, 160), "Coral": (110, 60, 90)}
    plain = np.array([[colours[truth(x, y)] for x in range(SIDE)] for y in range(SIDE)])
    for number in range(count):
        noise = np.random.default_rng(number).integers(-20, 20, (SIDE, SIDE, 1))
        Image.fromarray((plain + noise).astype(np.uint8)).save(folder / f"{number}.jpg")


def shown(app, page_number):
    """Waits for a page, and returns the caption of each of its points."""
    expect(app.page.get_by_role("listbox", name=f"Patches, page {page_number}")).to_be_attached()
    expect(app.tiles.first).to_be_visible()
    return {
        int(tile.get_attribute("data-point")): tile.get_attribute("title") or ""
        for tile in app.tiles.all()
    }


def make_label(app, name, kind_key):
    app.press("l")
    app.page.keyboard.type(name)
    app.press("Enter")
    expect(app.page.get_by_role("dialog")).to_contain_text(f"What is “{name}”?")
    # A second Enter must not choose a kind.
    app.press("Enter", kind_key)
    expect(app.page.get_by_role("button", name=name, pressed=True)).to_be_visible()


def stored(client, survey_id):
    names = {label.id: label.name for label in client.labels()}
    points = client.sample_points(survey_id)
    return {point.id: names[point.label_id] for point in points if point.label_id}


@pytest.mark.long
def test_from_a_folder_of_quadrats_to_the_cover_table(app, server, tmp_path):
    write_quadrats(tmp_path, 3)
    team = Team(server)
    page, client = app.open("/", team), team.client
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Choose a folder").click()
    chooser.value.set_files(tmp_path)
    page.get_by_role("link", name="Estimate percent cover").click()
    page.get_by_label("Points on each image").fill("16")
    app.click("Place the points")
    first = shown(app, 1)
    survey_id = int(re.search(r"cover/(\d+)", page.url)[1])
    points = {point.id: point for point in client.sample_points(survey_id)}
    names = {key: truth(point.x, point.y) for key, point in points.items()}

    def tile(point_id):
        return page.locator(f'[data-point="{point_id}"]')

    page.wait_for_timeout(GLANCE_MS)
    app.press("Enter")
    expect(page.get_by_text("This page has 24 points to label still")).to_be_visible()
    for name, kind_key in (("Tape", "n"), ("Coral", "o")):
        make_label(app, name, kind_key)
        for point_id in (key for key in first if names[key] == name):
            tile(point_id).click()
    make_label(app, "Sand", "s")
    app.press("a")
    kinds = {label.name: label.kind for label in client.labels()}
    assert kinds == {"Tape": "artefact", "Coral": "organism", "Sand": "substrate"}
    client.wait(client.cover_survey(survey_id).task.id)
    page.wait_for_timeout(GLANCE_MS)
    app.press("Enter", "Enter")

    # The classifier has learnt, and the second Enter has confirmed nothing.
    second = shown(app, 2)
    by_hand = {key: names[key] for key in first}
    assert stored(client, survey_id) == by_hand
    suggested = {key: caption.removesuffix("?") for key, caption in second.items()}
    assert set(suggested.values()) <= set(kinds)
    order = [*suggested.values()]
    assert order == sorted(order, key=order.index)
    page.wait_for_timeout(GLANCE_MS)
    app.press("Enter")
    expect(page.get_by_role("heading", name="Every point has a label")).to_be_visible()
    assert stored(client, survey_id) == by_hand | suggested
    app.press("z")
    assert shown(app, 2) == second
    app.saved()
    assert stored(client, survey_id) == by_hand
    for point_id in (key for key in second if suggested[key] != names[key]):
        page.get_by_role("complementary").get_by_role("button", name=names[point_id]).first.click()
        tile(point_id).click()
    app.press("Enter")

    page.get_by_role("link", name="See the cover").click()
    by_image = [
        Counter(names[key] for key, point in points.items() if point.filename == f"{number}.jpg")
        for number in range(3)
    ]
    sand = [100 * each["Sand"] / (each["Sand"] + each["Coral"]) for each in by_image]
    pooled = sum(by_image, Counter())
    of_all = 100 * pooled["Sand"] / (pooled["Sand"] + pooled["Coral"])
    rows = page.get_by_role("table", name="Cover of the volume").locator("tbody tr")
    expect(rows).to_contain_text([f"{of_all:.1f}%exact", f"{100 - of_all:.1f}%exact"])
    expect(rows).to_have_count(2)
    images = page.get_by_role("table", name="Cover of each image").locator("tbody tr")
    expect(images).to_contain_text([f"{share:.1f}%" for share in sand])

    volume_id = client.cover_survey(survey_id).volume_id
    for image in client.images(volume_id):
        name = "B" if image.filename == "2.jpg" else "A"
        client.change_frames(volume_id, FrameChange(image_ids=[image.id], transect=name))
    hard = client.create_label(NewLabel(name="Scleractinia", rank="order", kind="organism"))
    client.change_label(client.label("Coral").id, LabelChange(parent_id=hard.id))
    page.reload()
    page.get_by_label("Level").select_option("order")
    transects = page.get_by_role("table", name="Cover of each transect")
    expect(transects).to_contain_text("Scleractinia")
    expect(transects.get_by_role("row", name="B 16 of 16")).to_contain_text(f"{sand[2]:.1f}%")
    with page.expect_download() as download:
        app.click("Download the table")
    with download.value.path().open(encoding="utf-8-sig") as file:
        assert {row["label"] for row in csv.DictReader(file)} == {"Sand", "Scleractinia"}

    images.first.get_by_role("link").click()
    expect(page.get_by_text("16 of 16 points labelled")).to_be_visible()
    app.press("m")
    expect(page.get_by_role("region", name="Substrate map")).to_contain_text("Sand")


def test_a_second_survey_is_made_once_and_its_keys_and_buttons_stay_put(app, server, tmp_path):
    team = Team(server)
    client, volumes = team.client, []
    for name, count in (("north", 2), ("south", 1)):
        (tmp_path / name).mkdir()
        write_quadrats(tmp_path / name, count)
        volumes.append(ingested(client, tmp_path / name))
    teacher, twin = (
        client.create_cover_survey(each.id, NewCoverSurvey(points_per_image=2)) for each in volumes
    )
    mud = client.create_label(NewLabel(name="Mud", rank="class", kind="substrate"))
    labels = [
        client.create_label(NewLabel(name=name, parent_id=mud.id, kind="substrate"))
        for name in ("Pale mud with burrows, tracks and other traces of life", "Dark mud")
    ] + [client.create_label(NewLabel(name="Water", kind="artefact"))]
    answers = [
        NewPointAnswer(key=label.name, point_id=point.id, label_id=label.id)
        for label, point in zip(labels, client.sample_points(teacher.id), strict=False)
    ]
    client.answer_points(teacher.id, answers)
    page = app.open(f"/volumes/{twin.volume_id}/cover/new", team)
    page.set_viewport_size({"width": 1366, "height": 768})
    teachers = page.get_by_label("Learn also from")
    expect(teachers.get_by_role("option")).to_have_text(["no other survey", "north: Cover"])
    teachers.select_option(str(teacher.id))
    page.get_by_label("Points on each image").fill("3")
    # She clicks twice at once, and again whenever the form is there to be clicked.
    page.get_by_role("button", name="Place the points").evaluate(
        "button => { button.click(); button.click(); setInterval(() => button.click(), 5) }"
    )
    shown(app, 1)
    assert [each.points_per_image for each in client.cover_surveys(twin.volume_id)] == [2, 3]

    def picked(key):
        app.press(key)
        return page.get_by_role("complementary").get_by_role("button", pressed=True).first

    enter = page.locator("footer").get_by_role("button", name="Enter")
    place = enter.bounding_box()
    expect(picked("1")).to_contain_text("Pale mud")
    assert enter.bounding_box() == place
    page.set_viewport_size({"width": 1000, "height": 768})
    narrow = enter.bounding_box()
    assert narrow["y"] == place["y"]
    assert narrow["x"] == pytest.approx(place["x"] - 366, abs=1)
    page.get_by_label("Level").select_option("class")
    expect(page.get_by_role("button", name="1 Mud")).to_be_visible()
    expect(page.get_by_role("button", name="3 Water")).to_be_visible()
    page.get_by_label("Level").select_option("")
    expect(page.get_by_role("button", name="2 Dark mud")).to_be_visible()

    # The second click of a double click comes after the first has been answered.
    page.get_by_role("link", name="Cover table").click()
    app.click("Change")
    page.get_by_label("Name", exact=True).fill("Cover")
    sent = []
    page.on("request", lambda request: request.method == "PATCH" and sent.append(request))
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("dialog")).to_contain_text("named Cover already")
    page.get_by_role("button", name="Save").dispatch_event("click", {"detail": 2})
    page.wait_for_timeout(GLANCE_MS)
    assert len(sent) == 1


def test_points_are_labelled_in_the_viewer_also_offline_and_then_in_the_grid(app, server, tmp_path):
    write_quadrats(tmp_path, 1)
    team = Team(server)
    client = team.client
    client.create_label(NewLabel(name="Sand", kind="substrate"))
    volume = ingested(client, tmp_path)
    survey = client.create_cover_survey(volume.id, NewCoverSurvey(points_per_image=3))
    one, two, three = sorted(client.sample_points(survey.id), key=lambda point: point.number)
    page = app.open(f"/volumes/{volume.id}/cover/{survey.id}/images", team)
    in_hand = page.get_by_role("region", name="This point")

    def at(point):
        expect(in_hand).to_contain_text(f"Point {point.number}")
        expect(page.locator(".Viewport_viewport image").first).to_be_visible()
        page.wait_for_timeout(GLANCE_MS)

    at(one)
    page.get_by_role("button", name="Sand").click()
    at(two)
    app.press("u")
    at(three)
    app.saved()
    assert stored(client, survey.id) == {one.id: "Sand", two.id: "Unclear"}
    assert client.label("Unclear").kind == "artefact"

    page.route("**/answers", lambda route: route.abort())
    app.press("z")
    at(two)
    expect(in_hand).to_contain_text("No label yet")
    # A point that she has dragged out of sight is brought back, and not labelled.
    x, y = middle(page.locator(".Viewport_viewport"))
    app.drag((x + 400, y), (x - 400, y))
    app.press("1")
    expect(page.get_by_text("The point was out of sight")).to_be_visible()
    at(two)
    # The second key comes before she can have seen the next point.
    page.evaluate("for (const _ of 'ab') dispatchEvent(new KeyboardEvent('keydown', {key: '1'}))")
    at(three)
    app.press("f")
    page.mouse.dblclick(x + 20, 130)
    expect(in_hand).to_contain_text("Pick a label to keep it")
    app.press("1")
    expect(app.saving).to_contain_text("3 point labels")
    page.unroute("**/answers")
    app.saved()
    (extra,) = (point for point in client.sample_points(survey.id) if point.is_extra)
    assert stored(client, survey.id) == {one.id: "Sand", two.id: "Sand", extra.id: "Sand"}
    expect(page.locator("[data-point]")).to_have_count(4)
    app.press("z")
    expect(page.locator("[data-point]")).to_have_count(3)
    app.saved()
    assert client.cover_progress(survey.id).extra == 0

    page.get_by_role("link", name="the random sample").click()
    assert [*shown(app, 1)] == [three.id]
    app.press("1", "a")
    expect(app.tiles).to_have_text("✓Sand")
    app.press("Enter")
    page.get_by_role("link", name="See the cover").click()
    expect(page.get_by_role("table", name="Cover of the volume")).to_contain_text("100.0%exact")
    app.click("Change")
    page.get_by_label("Name", exact=True).fill("Reef <b>")
    app.click("Save")
    expect(page.get_by_role("heading", name="Reef <b>")).to_be_visible()
    app.click("Delete")
    expect(page.get_by_role("dialog")).to_contain_text("People have labelled 3 points")
    app.click("Delete the survey")
    expect(page.get_by_role("button", name="Place the points")).to_be_visible()
