"""Drawing, editing and outlining in the viewer, with the mouse."""

import pytest
from playwright.sync_api import expect

from benthoscope.api.frames import Optics
from benthoscope.geometry.shapes import Geometry
from support.pointing import click_at, drag_in_image, on_screen, open_image, wait_for_image
from support.projects import Project
from support.surveys import truth_of, verdict

pytestmark = pytest.mark.browser

STAR, CUCUMBER = "Asteroidea", "Holothuroidea"
SQUARE = [100, 100, 140, 100, 140, 140, 100, 140]


@pytest.fixture
def project(server, image_files):
    return Project(server, image_files[min(image_files)])


def shapes(app, project):
    app.saved()
    annotations = project.client.annotations(project.volume)
    return [(a.geometry.shape, pytest.approx(a.geometry.points, abs=1)) for a in annotations]


def add(project, shape, points, *names):
    geometry, label_ids = {"shape": shape, "points": points}, [project[name] for name in names]
    new = verdict("accept", image_id=project.image, geometry=geometry, label_ids=label_ids)
    return project.client.submit([new])[0].region_id


def test_each_tool_draws_its_shape_and_escape_calls_it_off(app, server, project):
    page = open_image(app, server, project)
    app.click("Point")
    page.mouse.dblclick(*on_screen(page, 30, 60))
    app.press("Shift+C")
    drag_in_image(page, (100, 60), (120, 60))
    app.click("Box")
    drag_in_image(page, (220, 90), (160, 40))
    page.mouse.move(*on_screen(page, 300, 200))
    page.mouse.down()
    page.mouse.move(*on_screen(page, 350, 250), steps=2)
    app.press("Escape")
    page.mouse.up()
    app.click("Line")
    click_at(page, (30, 200), (80, 220))
    page.mouse.dblclick(*on_screen(page, 120, 200))
    app.click("Polygon")
    click_at(page, (380, 60), (420, 60), (400, 100))
    app.press("Escape")
    click_at(page, (200, 200), (260, 200), (290, 290))
    app.press("z")
    click_at(page, (230, 260), (200, 200))
    assert shapes(app, project) == [
        ("point", [30, 60]),
        ("circle", [100, 60, 20]),
        ("rectangle", [160, 40, 220, 40, 220, 90, 160, 90]),
        ("line", [30, 200, 80, 220, 120, 200]),
        ("polygon", [200, 200, 260, 200, 230, 260]),
    ]

    before = [annotation.geometry for annotation in project.client.annotations(project.volume)]
    app.press("Escape", "Escape")
    for _ in before:
        app.press("j", "Shift+ArrowDown", "w")
    app.press("Escape")
    app.saved()
    for old, new in zip(before, project.client.annotations(project.volume), strict=True):
        assert (new.geometry.shape, new.geometry != old) == (old.shape, True)


def test_handles_move_a_shape_and_move_add_and_remove_corners(app, server, project):
    add(project, "polygon", SQUARE)
    add(project, "rectangle", [300, 100, 360, 100, 360, 140, 300, 140])
    page = open_image(app, server, project)
    click_at(page, (110, 110))
    drag_in_image(page, (120, 120), (140, 170))
    drag_in_image(page, (160, 190), (180, 200))
    drag_in_image(page, (140, 150), (140, 130))
    page.mouse.click(*on_screen(page, 120, 190), button="right")
    click_at(page, (310, 110))
    drag_in_image(page, (360, 140), (380, 170))
    assert shapes(app, project) == [
        ("polygon", [120, 150, 140, 130, 160, 150, 180, 200]),
        ("rectangle", [300, 100, 380, 100, 380, 170, 300, 170]),
    ]
    app.press(*"zzzzz")
    assert shapes(app, project)[0] == ("polygon", SQUARE)
    expect(page.locator('[data-shape="polygon"] .Ring_line')).to_have_attribute(
        "points", " ".join(map(str, SQUARE))
    )


def test_a_label_is_for_the_next_animal_and_a_tag_joins_the_taxon(app, server, project):
    region_id = add(project, "polygon", SQUARE, STAR)
    project.client.set_optics(project.volume, Optics(laser_spacing_m=0.2))
    project.client.set_lasers(project.image, [100, 280, 300, 280])
    page = open_image(app, server, project)
    expect(page.get_by_label("Scale bar")).to_have_text("5 cm")
    (left, _), (right, _) = on_screen(page, 0, 0), on_screen(page, 50, 0)
    width = page.get_by_label("Scale bar").bounding_box()["width"]
    assert width == pytest.approx(right - left, abs=1)

    row = page.get_by_label("Annotations of this image").get_by_role("button")
    row.click()
    expect(page.get_by_label("Selected")).to_contain_text("5.66 \N{MULTIPLICATION SIGN} 4 cm, 16")
    app.pick_label(CUCUMBER)
    app.press("Shift+T")
    page.keyboard.type("torn")
    app.press("Enter")
    expect(row).to_contain_text("drawn outline · torn")
    app.press("Shift+N")
    page.keyboard.type("x <b>")
    app.press("Enter")
    app.saved()
    (annotation,) = project.client.annotations(project.volume)
    assert (annotation.labels, annotation.tags, annotation.note) == ([STAR], ["torn"], "x <b>")
    app.press("y")
    app.saved()
    assert project.labels() == [[CUCUMBER]]
    assert project.client.region(region_id).tag_ids == [project["torn"]]

    for button in page.locator("main button:visible").all():
        expect(button).to_be_in_viewport(timeout=1000)


def test_the_picture_is_adjusted_on_the_screen_and_stays_so(app, server, project):
    page = open_image(app, server, project)
    x, y = on_screen(page, 200, 50)
    spot = {"x": x, "y": y, "width": 20, "height": 20}
    plain = page.screenshot(clip=spot)
    app.click("Display")
    page.get_by_label("Brightness").fill("50")
    page.get_by_label("Colour correction").fill("100")
    assert page.screenshot(clip=spot) != plain
    page.reload()
    expect(page.get_by_role("button", name="Display, adjusted")).to_be_visible()


def test_clicks_and_a_box_reach_the_segmenter_and_no_outline_is_lost_unasked(app, server, project):
    add(project, "circle", [300, 200, 25])
    page, prompts = open_image(app, server, project), []
    others = [[x, 40, x + 20, 40, x + 10, 60] for x in (200, 400)]
    answers = iter([None, SQUARE, SQUARE, [280, 180, 320, 180, 300, 220], *others])

    def answer(route):
        prompts.append(route.request.post_data_json)
        points = next(answers)
        geometry = points and {"shape": "polygon", "points": points}
        route.fulfill(json={"geometry": geometry, "doubt": 0.1})

    page.route("**/segmenter/prepare", lambda route: route.fulfill(status=204))
    page.route("**/outline", answer)
    hint = page.get_by_label("Tool", exact=True)
    app.press("o")
    click_at(page, (50, 250))
    expect(hint).to_contain_text("No outline was found")
    app.press("Enter")
    drag_in_image(page, (98, 98), (142, 142))
    expect(hint).to_contain_text("Enter keeps it")
    with page.expect_response("**/outline"):
        page.mouse.click(*on_screen(page, 135, 135), button="right")
    expect(hint).to_contain_text("Enter keeps it")
    assert len(shapes(app, project)) == 1
    app.press("Enter")
    # This animal is annotated already, and must not count twice.
    click_at(page, (302, 202))
    expect(hint).to_contain_text("It replaces the circle")
    app.press("Enter")

    assert shapes(app, project) == [
        ("polygon", [280, 180, 320, 180, 300, 220]),
        ("polygon", SQUARE),
    ]
    assert {a.outline_source for a in project.client.annotations(project.volume)} == {"confirmed"}
    assert (prompts[0].get("radius"), prompts[3]["radius"]) == (None, 25)
    assert prompts[2]["box"] == pytest.approx([98, 98, 142, 142], abs=1)
    assert [click["inside"] for click in prompts[2]["clicks"]] == [False]
    app.press("z")
    assert shapes(app, project)[0] == ("circle", [300, 200, 25])

    # A click on a distant animal keeps the outline, and so does leaving, with the label in hand.
    app.pick_label(STAR)
    for x in (210, 410):
        with page.expect_response("**/outline"):
            click_at(page, (x, 50))
        expect(hint).to_contain_text("Enter keeps it")
    page.get_by_role("link", name="Annotations", exact=True).click()
    expect(page.get_by_text("The outline was kept")).to_be_visible()
    assert shapes(app, project)[2:] == [("polygon", points) for points in others]
    assert len(prompts[5]["clicks"]) == 1
    expect(page.get_by_text("Click to select, or pick a label")).to_be_visible()
    page.go_back()
    wait_for_image(page)
    app.click("Point")
    click_at(page, (30, 60))
    app.saved()
    assert project.labels()[2:] == [[STAR]] * 3


def test_the_segmenter_outlines_the_selected_annotation(app, server, project, small_survey):
    truth = truth_of(small_survey)
    animal = max(truth[min(truth)], key=lambda mark: mark.r)
    circle = [animal.x, animal.y, animal.r]
    region_id = add(project, "circle", circle, STAR)
    project.client.wait(project.client.outline_all(project.volume).id)
    page = open_image(app, server, project)

    def source():
        app.saved()
        return project.client.region(region_id).outline_source

    app.press("j")
    expect(page.get_by_label("Selected")).to_be_visible()
    expect(page.locator('[data-handle="move"]')).to_have_count(0)
    app.press("Space")
    assert source() == "confirmed"
    app.press("z")
    assert source() == "automatic"
    app.press("Shift+X")
    assert shapes(app, project) == [("circle", circle)]

    app.press("Shift+O")
    expect(page.get_by_label("Tool", exact=True)).to_contain_text("Enter keeps it")
    app.press("Enter")
    assert (source(), project.labels()) == ("confirmed", [[STAR]])
    outline = project.client.region(region_id).geometry
    x, y, _ = Geometry(outline.shape, tuple(outline.points)).circle
    assert (x, y) == pytest.approx((animal.x, animal.y), abs=animal.r)
