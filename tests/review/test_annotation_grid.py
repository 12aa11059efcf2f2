"""The grids of annotations and outlines, worked with the mouse."""

import pytest
from playwright.sync_api import expect

from benthoscope.api.client import Client
from benthoscope.api.labels import LabelChange
from support.browsing import middle
from support.projects import Project
from support.surveys import verdict

pytestmark = pytest.mark.browser

STAR, CUCUMBER = "Asteroidea", "Holothuroidea"


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


def annotate(project, names):
    """Return the ids of new annotations, one for each name."""
    ids = {name: project[name] for name in set(names)}
    verdicts = [
        verdict(
            "accept",
            image_id=project.image,
            circle={"x": 25 + 28 * (n % 15), "y": 25 + 28 * (n // 15), "r": 9},
            label_ids=[ids[name]],
        )
        for n, name in enumerate(names)
    ]
    return [stored.region_id for stored in project.client.submit(verdicts)]


def visit(app, server, project, path):
    return app.visit(f"/?token={server.token}&project={project.id}#{path}")


def open_grid(app, server, project, view="annotations"):
    page = visit(app, server, project, f"/volumes/{project.volume}/{view}")
    app.shown_ids(page=1)
    return page


def click(app, *indices):
    for index in indices:
        app.page.mouse.click(*middle(app.tiles.nth(index)))


def sweep(app, first, last):
    app.drag(middle(app.tiles.nth(first)), middle(app.tiles.nth(last)))


def labels(app, project):
    app.saved()
    return ["+".join(names) for names in project.labels()]


def test_no_click_or_drag_deletes_and_picking_a_label_changes_nothing(app, server, project):
    ids = annotate(project, [STAR] * 5 + [CUCUMBER])
    page = open_grid(app, server, project)
    click(app, 0, 0, 1)
    sweep(app, 2, 4)
    expect(page.get_by_text("4 selected")).to_be_visible()
    app.press("ArrowRight", "2", "1", "0", "2", "Escape")
    assert labels(app, project) == [STAR] * 5 + [CUCUMBER]
    assert len(list(project.client.verdicts(ids[0]))) == 1

    click(app, 0, 0)
    page.mouse.dblclick(*middle(app.tiles.nth(1)))
    sweep(app, 1, 3)
    sweep(app, 3, 0)
    assert labels(app, project) == [CUCUMBER] * 4 + [STAR, CUCUMBER]
    app.press("z")
    assert labels(app, project) == [CUCUMBER] * 2 + [STAR] * 3 + [CUCUMBER]

    app.press("0")
    sweep(app, 2, 3)
    page.get_by_role("button", name="Delete").click()
    assert labels(app, project) == [CUCUMBER] * 2 + [STAR, CUCUMBER]
    app.press("2")
    sweep(app, 1, 4)
    assert labels(app, project) == [CUCUMBER] * 4
    page.reload()
    app.shown_ids(page=1)
    app.press("z", "z")
    assert labels(app, project) == [CUCUMBER] * 2 + [STAR] * 3 + [CUCUMBER]


def test_keys_label_page_and_filter_outlast_a_reload_and_a_look_at_an_image(app, server, project):
    annotate(project, [CUCUMBER] * 125 + ["litter"])
    project.client.change_label(project["damaged"], LabelChange(kind="tag"))
    page = open_grid(app, server, project)
    keys = page.locator(".LabelPanel_labels > button")
    expect(keys).to_contain_text(["0None", f"1{CUCUMBER}", "2litter"])
    expect(keys).to_have_count(3)
    app.pick_label(STAR)
    page.get_by_role("combobox", name="Label", exact=True).select_option(CUCUMBER)
    expect(page.get_by_role("button", name="Clear filters")).to_be_visible()
    app.shown_ids(page=1)
    page.get_by_role("button", name="Skip").click()
    second = app.shown_ids(page=2)
    page.reload()
    assert app.shown_ids(page=2) == second
    expect(keys).to_contain_text(["0None", f"1{CUCUMBER}", "2litter", f"3{STAR}"])

    app.point_at(second[3])
    app.press("i")
    expect(page.locator(".Viewport_viewport")).to_be_visible()
    page.go_back()
    assert app.shown_ids(page=2) == second
    click(app, 0)
    assert labels(app, project)[59:62] == [CUCUMBER, STAR, CUCUMBER]
    app.press("p")
    assert app.shown_ids(page=1)[0] < second[0]


def test_tags_and_notes_are_given_shown_filtered_and_leave_the_taxon(app, server, project):
    annotate(project, [STAR] * 3)
    page = open_grid(app, server, project)
    sweep(app, 0, 1)
    page.get_by_role("button", name="Tags and note").click()
    page.get_by_label("A new tag").fill("damaged")
    app.click("Save")
    expect(app.tiles.nth(1)).to_contain_text("damaged")
    page.mouse.move(*middle(app.tiles.nth(1)))
    app.press("g")
    page.get_by_role("checkbox", name="damaged").uncheck()
    page.get_by_role("textbox", name="Note").fill("<b>four</b> arms")
    app.click("Save")
    expect(app.tiles.nth(1)).to_contain_text("<b>four</b> arms")

    def described():
        app.saved()
        return [(a.labels, a.tags, a.note) for a in project.client.annotations(project.volume)]

    plain, damaged = ([STAR], [], None), ([STAR], ["damaged"], None)
    assert described() == [damaged, ([STAR], [], "<b>four</b> arms"), plain]
    page.get_by_role("combobox", name="Tag").select_option("has a note")
    expect(app.tiles).to_contain_text(["arms"])
    expect(app.tiles).to_have_count(1)
    app.press("Escape", "z", "z")
    assert described() == [damaged, damaged, plain]
    page.get_by_role("combobox", name="Tag").select_option("damaged")
    expect(app.tiles).to_have_count(2)


def test_a_star_reaches_the_card_and_the_printed_catalogue(app, server, project):
    annotate(project, [STAR, CUCUMBER])
    page = open_grid(app, server, project)
    click(app, 0)
    page.get_by_role("button", name="Star as an example").click()
    expect(app.tiles.first.get_by_role("img", name="An example")).to_be_visible()

    page = visit(app, server, project, "/labels")
    page.get_by_role("treeitem", name=STAR).click()
    page.get_by_label("Description").fill("Five thick arms")
    app.click("Colour #ff4d4d")
    app.click("Save")
    expect(page.get_by_text("✓ Saved")).to_be_visible()
    page.get_by_role("treeitem", name=CUCUMBER).click()
    app.click(f"Delete {CUCUMBER}")
    expect(page.get_by_role("dialog")).to_contain_text("1 annotation will become Echinodermata")
    app.click("Delete")
    expect(page.get_by_role("treeitem", name=CUCUMBER)).to_be_hidden()
    page.get_by_role("main").get_by_role("link", name="Catalogue").click()
    page.emulate_media(media="print")
    expect(page.get_by_role("article")).to_contain_text(["Five thick arms"])
    expect(page.get_by_role("img", name=f"{STAR} in a.jpg")).to_be_visible()
    expect(page.get_by_role("link")).to_have_count(0)

    page = open_grid(app, server, project)
    page.get_by_role("button", name=STAR).click()
    card = page.get_by_role("article", name=f"About {STAR}")
    expect(card).to_contain_text("Five thick arms")
    expect(card.get_by_role("img")).to_be_visible()
    key = page.get_by_role("button", name=STAR).locator("kbd")
    expect(key).to_have_css("background-color", "rgb(255, 77, 77)")


def test_bad_outlines_are_refused_and_the_rest_of_the_page_confirmed(app, server, project):
    program = Client(server.url, server.token, project.id)
    program.act_as("segmenter")
    corners = ([x, 40, x + 30, 45, x + 25, 70, x + 5, 65] for x in range(20, 270, 50))
    shapes = ({"shape": "polygon", "points": points} for points in corners)
    program.submit(
        [verdict("accept", image_id=project.image, geometry=each, traced=True) for each in shapes]
    )
    page = open_grid(app, server, project, "outlines")
    expect(app.tiles.locator("[data-shape=polygon]")).to_have_count(5)
    click(app, 0)
    expect(app.tiles.first).to_contain_text("refused")
    click(app, 0)
    expect(app.tiles.first).not_to_contain_text("refused")
    sweep(app, 1, 2)
    page.get_by_role("button", name="Confirm the other 3").click()
    expect(page.get_by_text("No more outlines wait")).to_be_visible()

    def sources():
        app.saved()
        return [each.outline_source for each in project.client.annotations(project.volume)]

    assert sources() == ["confirmed", None, None, "confirmed", "confirmed"]
    app.press("z", "z")
    assert sources() == ["automatic"] * 5
