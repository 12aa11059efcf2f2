"""The one undo history."""

import pytest
from playwright.sync_api import expect

from benthoscope.api.ecology import Marking
from benthoscope.api.review import DescriptionChange
from support.accounts import Person
from support.given_outlines import diamond, give_outline
from support.pointing import click_at, drag_in_image, open_image, wait_for_image
from support.projects import Project

pytestmark = pytest.mark.browser

STAR, CUCUMBER = "Asteroidea", "Holothuroidea"


@pytest.fixture
def project(server, image_files):
    return Project(server, next(iter(image_files.values())))


def type_in(app, key, text):
    app.press(key)
    app.page.keyboard.type(text)
    app.press("Enter")


def test_undo_takes_back_each_kind_of_step_in_turn_after_a_reload(app, server, project, http):
    client, image = project.client, project.image
    http.headers["Benthoscope-Project"] = str(project.id)
    lists = f"/images/{image}/lengths", f"/volumes/{project.volume}/zones"
    page = open_image(app, server, project)

    def state():
        app.saved()
        frame = client.frame(image)
        return (
            [(a.geometry, a.labels, a.tags, a.note) for a in client.annotations(project.volume)],
            [len(http.get(path).json()["items"]) for path in lists],
            http.get(f"/images/{image}/labels").json()["label_ids"],
            (frame.laser_dots, frame.unusable),
        )

    def draw(key, start, end):
        app.press(key)
        drag_in_image(page, start, end)
        app.press("v")

    def tag():
        type_in(app, "Shift+T", "torn")
        expect(page.get_by_label("Remove the tag torn")).to_be_visible()

    def exclude():
        draw("d", (5, 5), (60, 40))
        expect(page.locator(".Zones_zone")).to_have_count(1)

    steps = {
        "the new box": lambda: draw("Shift+R", (100, 100), (160, 140)),
        "your change to the box": lambda: drag_in_image(page, (130, 120), (150, 120)),
        f"your labelling of 1 annotation as “{STAR}”": lambda: (
            app.pick_label(STAR),
            app.press("y"),
        ),
        "the tag “torn” of 1 annotation": tag,
        "the new note": lambda: type_in(app, "Shift+N", "on a nodule"),
        "the length": lambda: draw("b", (120, 120), (180, 120)),
        "the laser dots": lambda: draw("m", (100, 280), (300, 280)),
        "the new zone": exclude,
        f"the image\N{RIGHT SINGLE QUOTATION MARK}s label “{CUCUMBER}”": lambda: type_in(
            app, "t", CUCUMBER
        ),
        "your removal of 1 annotation": lambda: app.press("x"),
    }
    states = []
    for step in steps.values():
        states.append(state())
        step()
        assert state() != states[-1]

    last = state()
    page.goto(page.url.split("/images/")[0] + "/scale")
    page.get_by_label("Laser spacing").fill("20")
    app.click("Save")
    expect(page.get_by_role("main").get_by_text("Saved")).to_be_visible()
    page.go_back()
    page.reload()
    wait_for_image(page)
    app.press("z")
    expect(page.get_by_text("Z cannot take back the laser spacing")).to_be_visible()
    assert state() == last
    for what in reversed(steps):
        app.press("z")
        expect(page.get_by_text(f"Took back {what}.")).to_be_visible()
        before = states.pop()
        assert state() == before
        expect(page.locator(".Ring_region")).to_have_count(len(before[0]))
    app.press("z")
    expect(page.get_by_text("There is nothing to undo")).to_be_visible()


def test_undo_names_another_image_and_leads_there(app, server, project, image_files):
    project.client.upload_image(project.volume, "b.jpg", [*image_files.values()][1])
    page = open_image(app, server, project)
    app.press("Shift+P")
    click_at(page, (100, 100))
    app.press("n")
    expect(page.get_by_role("heading", name="b.jpg")).to_be_visible()
    app.press("z")
    expect(page.get_by_text("Took back the new point on a.jpg.")).to_be_visible()
    expect(page.get_by_role("heading", name="a.jpg")).to_be_visible()
    app.saved()
    assert project.labels() == []


def test_undo_leaves_what_a_colleague_has_changed_since(app, server, project):
    region, ann = project.annotate(STAR), Person(project.client, project.id, "annotator").client()
    page = open_image(app, server, project)
    app.press("j", "w", "m")
    drag_in_image(page, (100, 280), (300, 280))
    app.press("v", "b")
    drag_in_image(page, (120, 120), (180, 120))
    type_in(app, "Shift+N", "hers")
    app.saved()

    def overtake(subject, route, change):
        """Ann's change arrives at the last moment, when the undo's request is on its way."""
        page.route(route, lambda request: (change(), request.continue_()), times=1)
        app.press("z")
        expect(page.get_by_text(f"Someone has changed {subject} since")).to_be_visible()

    note = DescriptionChange(region_id=region.id, note="Ann's")
    circle = {"x": 200, "y": 200, "r": 30}
    overtake("the note", "**/descriptions", lambda: ann.describe([note]))
    overtake("the length", "**/length?*", lambda: ann.set_length(region.id, [5, 5, 50, 5]))
    overtake(
        "the laser dots", "**/lasers?*", lambda: ann.set_lasers(project.image, [10, 10, 90, 10])
    )
    overtake(
        "1 region", "**/api/v1/verdicts", lambda: project.say(ann, region, STAR, circle=circle)
    )
    app.saved()
    now = project.client.region(region.id)
    assert (now.x, now.r, now.note) == (200, 30, "Ann's")
    assert project.client.frame(project.image).laser_dots == [10, 10, 90, 10]
    expect(page.locator(".Ring_line")).to_have_attribute("cx", "200")
    expect(page.get_by_text("Ann's").first).to_be_visible()
    assert not page.evaluate("Object.keys(localStorage).some((key) => /outbox\\/\\d/.test(key))")

    # Her own earlier circle must not come back with her earlier label.
    app.pick_label(CUCUMBER)
    app.press("y", "z")
    app.saved()
    assert (project.client.region(region.id).x, project.labels()) == (200, [[STAR]])


def test_an_undo_that_waits_in_the_outbox_spares_a_colleagues_decision(app, server, project):
    regions = [project.annotate(STAR) for _ in range(2)]
    for region in regions:
        give_outline(server, project.id, region, diamond(region.x, region.y, 12), 0.5)
    path = f"/volumes/{project.volume}/outlines"
    page = app.visit(f"/?token={server.token}&project={project.id}#{path}")
    expect(page.locator(".Grid_tile image, .Grid_tile img")).to_have_count(2)

    def sources():
        return [project.client.region(region.id).outline_source for region in regions]

    page.wait_for_timeout(400)  # An Enter that comes sooner is taken for a double tap.
    with page.expect_response("**/outline-decisions"):
        app.press("Enter")
    app.saved()
    assert sources() == ["confirmed", "confirmed"]
    app.context.set_offline(True)
    app.press("z")
    expect(page.get_by_text("Took back your confirmation of 2 outlines")).to_be_visible()
    project.client.decide_on_outlines([regions[1].id], "refused")
    app.context.set_offline(False)
    expect(page.get_by_text("Someone has changed 1 outline since")).to_be_visible()
    app.saved()
    assert sources() == ["automatic", None]


def test_undo_in_an_audit_spares_a_mark_that_a_colleague_has_moved(app, server, project):
    client = project.client
    audit = client.create_audit(project.volume, 2)
    path = f"/volumes/{project.volume}/audits/{audit.id}"
    page = app.visit(f"/?token={server.token}&project={project.id}#{path}")
    expect(page.locator(".Viewport_viewport image").first).to_be_visible()
    click_at(page, (100, 100), (300, 200))
    app.saved()
    unit = next(client.audit_units(audit.id))
    marks = [unit.marks[0], unit.marks[1].model_copy(update={"x": 350})]
    client.mark_unit(audit.id, unit.id, Marking(marks=marks, revision=unit.revision))

    page.reload()
    expect(page.locator(".Ring_region")).to_have_count(2)
    app.press("z")
    expect(page.get_by_text("Someone has changed that mark since")).to_be_visible()
    app.press("z")
    app.saved()
    assert [mark.x for mark in next(client.audit_units(audit.id)).marks] == [350]
