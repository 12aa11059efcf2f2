"""From the list of volumes to a comparison by site, in the browser."""

import re
from xml.etree import ElementTree

import pytest
from playwright.sync_api import expect

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.comparison import Selection
from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer
from benthoscope.api.frames import FrameChange
from benthoscope_gateway.reports.wording import figure
from support.browsing import PASSWORD
from support.scenes.sparse_survey import SparseSurvey
from support.scenes.spot_detector import write_images
from support.surveys import ingested

pytestmark = pytest.mark.browser

NORTH = "North <b>"
FOOTNOTED = "\N{EN DASH}a"
# The frames that show an urchin and those that show a star. Each of a dive's 8 frames has 2 m².
ANIMALS = {"one": ([0, 1, 2, 4], [5]), "two": ([0], [4, 5]), "three": ([0, 1], [])}


@pytest.fixture(scope="module")
def dives(server, team, tmp_path_factory):
    """The first two have two transects each, and the third has one. Depths go from 100 to 117 m."""
    made = []
    for name, (urchins, stars) in ANIMALS.items():
        folder = tmp_path_factory.mktemp("dives") / name
        # The same files would count only once in a group.
        dive = SparseSurvey(server, folder, [name == "two"] * 8, client=team.client)
        team.client.rename_volume(dive.id, name)
        rows = [
            f"{n:02}.jpg,{'A' if n < 4 or not stars else 'B'},{100 + n + 10 * (not stars)},{n % 2}"
            for n in range(8)
        ]
        dive.give("filename,transect,depth,camera", *rows)
        for frames, label, x in (urchins, "urchin", 50), (stars, "star", 150):
            for frame in frames:
                dive.draw(frame, label, x=x)
        dive.change(range(8), fully_searched=True)
        made.append(dive)
    return made


def table(page, name):
    return page.get_by_role("table", name=name, exact=True)


def cells(page, name, row):
    heading = page.get_by_role("rowheader", name=row)
    return table(page, name).get_by_role("row").filter(has=heading).get_by_role("cell")


def columns(page):
    return table(page, "Density").get_by_role("columnheader")


def test_three_dives_are_compared_by_site_in_a_few_clicks(app, team, dives):
    page = app.open("/", team)
    page.get_by_role("link", name="Compare", exact=True).click()
    expect(columns(page)).to_have_text(["Label", *ANIMALS])
    page.get_by_label("Group by").select_option("Site…")
    for volume, site in zip(ANIMALS, [NORTH, NORTH, "South"], strict=True):
        page.get_by_role("dialog").get_by_label(volume).fill(site)
    app.press("Enter")
    expect(columns(page)).to_have_text(["Label", NORTH, "South"])

    comparison = team.client.compare(Selection(by="site"))
    north = next(row for row in comparison.labels if row.name == "urchin").groups[0].density
    low, high = figure(north.low), figure(north.high)  # as the report writes them
    expect(cells(page, "Density", "urchin")).to_have_text(
        [
            f"0.156 ({low}\N{EN DASH}{high})5 found on 32 m²",
            "0.125 (no interval)2 found on 16 m²",
        ]
    )
    warnings = page.get_by_role("list", name="Warnings").get_by_role("listitem")
    assert comparison.warnings
    expect(warnings).to_have_text([warning.text for warning in comparison.warnings])

    page.get_by_role("button", name="State the kind of 2 labels").click()
    page.get_by_label("All of them").check()
    app.click("organism")
    # Five urchins and three stars
    expect(cells(page, "Diversity", NORTH)).to_have_text(["8", "2", "1.5", "0.66", "0.47"])

    plot = page.get_by_role("img", name="Density by site")
    assert plot.evaluate("picture => picture.decode().then(() => picture.naturalWidth)") > 0
    with page.expect_download() as download:
        app.click("Download Density by site as SVG")
    assert ElementTree.parse(download.value.path()).getroot().tag.endswith("svg")

    # The choice goes along to the other tabs, and outlasts a reload.
    app.click("All 3 volumes ▾")
    page.get_by_role("checkbox", name="two").click()
    app.press("Escape")
    app.go(None, "Map")
    page.reload()
    app.go(None, "Figures")
    expect(cells(page, "Density", "urchin").first).to_contain_text("4 found on 16 m²")
    expect(columns(page)).to_have_text(["Label", NORTH, "South"])


def test_volumes_are_checked_for_overlap_without_being_asked(app, team, tmp_path):
    ids = []
    for name in ("five", "six"):
        write_images(tmp_path / name, [0, 1])
        ids.append(ingested(team.client, tmp_path / name).id)
        team.client.import_file(ids[-1], "areas", b"filename,area\n00.jpg,2\n01.jpg,2")
        images = [image.id for image in team.client.images(ids[-1])]
        team.client.change_frames(ids[-1], FrameChange(image_ids=images, fully_searched=True))
    assert not any(v.is_measured for v in team.client.compare(Selection(volume_ids=ids)).volumes)
    page = app.open(f"/compare?volume={ids[0]}&volume={ids[1]}", team)
    expect(cells(page, "Density", "All animals")).to_contain_text(["0 found on 4 m²"] * 2)
    expect(page.get_by_role("region", name="Checks for overlap")).to_have_count(0)
    for volume_id in ids:
        team.client.delete_volume(volume_id)


def test_bands_are_chosen_and_values_of_single_images_are_not_replaced_unasked(app, team, dives):
    page = app.open("/compare?by=depth", team)
    page.get_by_label("in bands of").fill("10")
    app.press("Enter")
    expect(table(page, "Groups").get_by_role("rowheader")).to_contain_text(["100", "110"])
    expect(cells(page, "Density", "star")).to_contain_text(["3 found on 32", "0 found on 16"])

    page.get_by_role("button", name="Set each volume").click()
    page.get_by_label("Column").fill("Camera")
    first = page.get_by_role("dialog").get_by_label("one")
    first.fill("left")
    expect(page.get_by_role("dialog")).to_contain_text("the images of one have now")
    first.fill("")
    app.click("Save and compare")
    expect(columns(page)).to_have_text(["Label", "0", "1"])


def test_a_viewer_sees_cover_and_size_and_why_a_dive_has_none(app, server, team, dives, tmp_path):
    client, first = team.client, dives[0]
    unreviewed = SparseSurvey(server, tmp_path / "four", client=client)
    # A pixel is 0.638 cm long.
    client.set_length(next(client.annotations(first.id)).region_id, [0, 0, 30, 40])
    survey = client.create_cover_survey(first.id, NewCoverSurvey(points_per_image=8))
    rock, sand = (
        client.create_label(NewLabel(name=n, kind="substrate")).id for n in ("rock", "sand")
    )
    answers = [
        NewPointAnswer(key=f"{point.id}", point_id=point.id, label_id=sand if n % 4 else rock)
        for n, point in enumerate(client.sample_points(survey.id))
    ]
    client.answer_points(survey.id, answers)

    page = app.visit(team.link(f"/compare?volume={dives[0].id}&volume={unreviewed.id}"))
    app.sign_in(team.user("Vi", "viewer").name, PASSWORD)
    cell = team.client.compare(Selection(volume_ids=[dives[0].id, unreviewed.id])).all.groups[1]
    expect(cells(page, "Density", "All animals").last).to_have_text(FOOTNOTED)
    expect(page.get_by_role("list", name="Notes on Density")).to_contain_text(cell.no_density)
    expect(cells(page, "Cover", "rock")).to_have_text([re.compile(r"^25\.0% \("), FOOTNOTED])
    size = "31.9 (no interval)median 31.9, of 1 animal"
    expect(cells(page, "Size", "urchin")).to_have_text([size, FOOTNOTED])
    expect(page.get_by_role("button", name="Set each volume")).to_have_count(0)
    page.get_by_role("link", name="four").click()
    expect(page).to_have_url(re.compile(f"#/volumes/{unreviewed.id}/numbers$"))
    client.delete_cover_survey(survey.id, allow_loss=len(answers))
    client.delete_volume(unreviewed.id)
