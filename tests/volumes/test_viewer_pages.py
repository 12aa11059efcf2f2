"""Refinement and the image view."""

import math
import random
from itertools import combinations

import pytest
from playwright.sync_api import expect

from support.browsing import middle
from support.pointing import click_at, drag_in_image, on_screen, wait_for_image
from support.surveys import proposals, verdict

pytestmark = pytest.mark.browser


def bare_spot(regions, near):
    """The place near a region that is farthest from the centre of any."""
    centres = [complex(r.x, r.y) for r in regions if r.image_id == near.image_id]
    spots = [(near.x + dx, near.y + dy) for dx in range(-70, 71, 7) for dy in range(-50, 51, 5)]
    inside = [(x, y) for x, y in spots if 20 < x < 428 and 20 < y < 300]
    return max(inside, key=lambda spot: min(abs(complex(*spot) - centre) for centre in centres))


def shows(page, regions, filename):
    expect(page.locator(".Ring_region")).to_have_count(sum(filename in r.filename for r in regions))


def circles(client, job):
    return [(a.x, a.y, a.r) for a in client.annotations(job.volume_id)]


def test_refinement_by_mouse_and_by_keys(app, client, job):
    regions = proposals(client, job)
    first, second, third = sorted(regions[:3], key=lambda region: region.id)
    client.submit([verdict("accept", region) for region in (first, second, third)])
    page = app.open(f"/jobs/{job.id}/refine")
    app.refining(1, of=3)
    app.drag(on_screen(page, first.x, first.y), on_screen(page, first.x + 6, first.y - 4))
    page.keyboard.down("Shift")
    page.mouse.wheel(0, -500)
    page.keyboard.up("Shift")
    expect(page.locator(".Ring_selected .Ring_line")).not_to_have_attribute(
        "r", str(round(first.r, 1))
    )
    app.press("Enter")
    app.refining(2, of=3)
    app.press("ArrowRight", "ArrowRight", "s", "Enter")
    app.refining(3, of=3)
    missed = bare_spot(regions, third)
    page.mouse.dblclick(*on_screen(page, *missed))
    app.press("Enter", "x")
    expect(page.get_by_text("No shapes are left")).to_be_visible()
    app.saved()

    dragged, keyed, added = circles(client, job)
    assert dragged[:2] == pytest.approx((first.x + 6, first.y - 4), abs=1)
    assert dragged[2] > 1.1 * first.r
    assert keyed == pytest.approx((second.x + 0.16 * second.r, second.y, second.r / 1.08), abs=0.2)
    assert added[:2] == pytest.approx(missed, abs=1)

    app.press("z", "z", "z")
    expect(page.get_by_text("Shape 2 of 3")).to_be_visible()
    app.saved()
    assert circles(client, job) == [dragged, *((r.x, r.y, r.r) for r in (second, third))]


def test_a_circle_that_was_deleted_on_the_way_does_not_come_up(app, client, job):
    pairs = combinations(sorted(proposals(client, job), key=lambda region: region.id), 2)
    first, twin = next(
        (a, b)
        for a, b in pairs
        if a.image_id == b.image_id and 30 < math.dist((a.x, a.y), (b.x, b.y)) < 60
    )
    client.submit([verdict("accept", region) for region in (first, twin)])
    page = app.open(f"/jobs/{job.id}/refine")
    app.refining(1, of=2)
    page.locator(".Ring_region:not(.Ring_selected) .Ring_line").dispatch_event("click")
    app.press("x", "Enter")
    expect(page.get_by_text("No shapes are left")).to_be_visible()
    app.saved()
    assert [a.region_id for a in client.annotations(job.volume_id)] == [first.id]


def test_a_change_is_kept_if_the_tab_closes_at_once(app, client, job):
    region = proposals(client, job)[0]
    client.submit([verdict("accept", region)])
    page = app.open(f"/jobs/{job.id}/refine")
    expect(page.get_by_text("Shape 1 of 1")).to_be_visible()
    app.press("w")
    page.reload()
    expect(page.get_by_text("No shapes are left")).to_be_visible()
    assert circles(client, job)[0][2] == pytest.approx(1.08 * region.r, abs=0.1)


def test_adding_editing_and_deleting_in_the_image_even_offline(app, client, job):
    regions = proposals(client, job)
    region, label = regions[0], client.label("viewed eel")
    page = app.open(f"/jobs/{job.id}/images/{region.image_id}")
    shows(page, regions, region.filename)
    app.press("h")
    expect(page.locator(".ImagePage_novelty")).to_be_attached()

    app.context.set_offline(True)
    x, y = bare_spot(regions, region)
    page.mouse.dblclick(*on_screen(page, x, y))
    app.drag(middle(page.locator('[data-handle="size"]')), on_screen(page, x + 12, y))
    app.pick_label(label.name)
    app.press("y")
    app.context.set_offline(False)
    app.saved()
    (added,) = client.annotations(job.volume_id)
    assert (added.x, added.y, added.r) == pytest.approx((x, y, 12), abs=1)
    assert added.labels == [label.name]

    app.press("Delete")
    shows(page, regions, region.filename)
    app.press("z")
    # On a proposal, adding takes it over and makes no second region.
    page.mouse.dblclick(*on_screen(page, region.x, region.y))
    app.saved()
    assert {a.region_id for a in client.annotations(job.volume_id)} == {added.region_id, region.id}
    page.reload()
    expect(page.locator(".Ring_region.Ring_accepted")).to_have_count(2)


def test_a_zone_drawn_in_one_image_is_excluded_in_all(app, client, job):
    regions = proposals(client, job)
    page = app.open(f"/jobs/{job.id}/images/{client.volume(job.volume_id).first_image_id}")
    shows(page, regions, "0001")
    app.press("d")
    app.drag(on_screen(page, -3, 2), on_screen(page, 224, 318))
    expect(page.get_by_role("button", name="Remove")).to_be_visible()
    left = proposals(client, job)
    assert 0.3 < len(left) / len(regions) < 0.7
    assert not [region for region in left if region.x < 223 and 3 < region.y < 317]
    app.press("g")
    page.keyboard.type("0004")
    expect(page.get_by_role("listbox", name="Go to image").get_by_role("option")).to_have_count(1)
    app.press("Enter")
    shows(page, left, "0004")
    page.get_by_role("button", name="Remove").click()
    shows(page, regions, "0004")


def test_refinement_offers_the_radius_that_earlier_corrections_suggest(app, client, job):
    regions = proposals(client, job)
    first, second = sorted(regions[:2], key=lambda region: region.id)
    client.submit(
        [
            verdict("accept", r, circle={"x": r.x, "y": r.y, "r": r.patch.side / 2})
            for r in regions[2:32]
        ]
        + [verdict("accept", region) for region in (first, second)]
    )
    page = app.open("/")
    with page.expect_response("**/radii"):
        page.evaluate("hash => { location.hash = hash }", f"#/jobs/{job.id}/refine")
    app.refining(1, of=2)
    app.press("n")
    app.refining(2, of=2)
    app.press("Enter")
    app.saved()
    assert client.region(first.id).r == first.r
    assert client.region(second.id).r == pytest.approx(second.patch.side / 2, abs=0.1)


def test_a_point_stays_a_point_in_refinement_until_she_draws_its_size(app, client, job):
    image_id = proposals(client, job)[0].image_id
    points = [{"shape": "point", "points": [x, 150]} for x in (150, 300)]
    client.submit([verdict("accept", image_id=image_id, geometry=point) for point in points])
    page = app.open(f"/jobs/{job.id}/refine")
    app.refining(1, of=2)
    app.press("w", "Enter")
    app.refining(2, of=2)
    app.click("Circle")
    drag_in_image(page, (300, 150), (330, 150))
    app.press("Enter")
    expect(page.get_by_text("No shapes are left")).to_be_visible()
    app.saved()
    kept, drawn = (annotation.geometry for annotation in client.annotations(job.volume_id))
    assert (kept.shape, kept.points) == ("point", [150, 150])
    assert (drawn.shape, drawn.points) == ("circle", pytest.approx([300, 150, 30], abs=1))


class Onlooker:
    """Looks around at random, and never means to change anything."""

    TOOLS = ("v", "Shift+P", "Shift+C", "Shift+R", "Shift+L", "Shift+G", "o", "m", "d", "b")

    def __init__(self, app, keys, selects):
        self.app, self.page, self.keys, self.random = app, app.page, keys, random.Random(7)
        self.acts = [self.pan, self.pan, self.zoom, self.press, self.press, self.try_tool]
        self.acts += [self.select] * selects
        self.pans_from_shapes = 0

    def look(self, times):
        for _ in range(times):
            self.random.choice(self.acts)()

    def point(self):
        """Moves the mouse into a shape if one is in view, but never onto a handle."""
        x, y, is_in_shape = self.page.evaluate(
            """([choice, across, down]) => {
              const view = document.querySelector('.Viewport_viewport').getBoundingClientRect();
              const within = (box, a, b) => [box.x + a * box.width, box.y + b * box.height];
              const isOn = (place, part) => !!document.elementFromPoint(...place)?.closest(part);
              const places = [...document.querySelectorAll('.Ring_line')]
                .map((line) => within(line.getBoundingClientRect(), across, down).map(Math.round))
                .filter((place) => isOn(place, '.Ring_region'));
              const place = places[Math.floor(choice * places.length)];
              return [...(place ?? within(view, 0.02, 0.5)), !!place];
            }""",
            [self.random.random(), self.random.uniform(0.2, 0.8), self.random.uniform(0.2, 0.8)],
        )
        self.page.mouse.move(x, y)
        return x, y, is_in_shape

    def pan(self):
        x, y, is_in_shape = self.point()
        self.pans_from_shapes += is_in_shape
        dx, dy = (self.random.choice((-1, 1)) * self.random.uniform(10, 60) for _ in "xy")
        self.page.mouse.down()
        self.page.mouse.move(x + dx, y + dy, steps=2)
        self.page.mouse.up()

    def zoom(self):
        self.point()
        self.page.mouse.wheel(0, self.random.uniform(-200, 200))

    def press(self):
        self.app.press(self.random.choice(self.keys))

    def select(self):
        self.point()
        self.page.mouse.down()
        self.page.mouse.up()

    def try_tool(self):
        self.app.press(self.random.choice(self.TOOLS))
        self.page.keyboard.down("Shift")
        self.pan()
        self.page.keyboard.up("Shift")
        self.app.press("Escape")


@pytest.mark.long
def test_hundreds_of_pans_zooms_and_picks_change_nothing(app, client, job):
    regions = proposals(client, job)
    labels = [client.label(name).id for name in ("watched eel", "watched crab")]
    box = {"shape": "rectangle", "points": [150, 100, 300, 100, 300, 220, 150, 220]}
    client.submit(
        [verdict("accept", r, label_ids=[labels[r.id % 2]]) for r in regions[::3]]
        + [verdict("accept", image_id=i.id, geometry=box) for i in client.images(job.volume_id)]
    )
    audit = client.create_audit(job.volume_id, 2)
    page = app.open(f"/volumes/{job.volume_id}/audits/{audit.id}")
    page.route("**/segmenter/prepare", lambda route: route.fulfill(status=204))
    expect(page.locator(".Viewport_viewport image").first).to_be_visible()
    click_at(page, (200, 150), (260, 150), (200, 150))

    def state():
        app.saved()
        marks = [unit.marks for unit in client.audit_units(audit.id)]
        return list(client.annotations(job.volume_id)), proposals(client, job), marks

    before, writes = state(), []
    page.on("request", lambda r: r.method != "GET" and writes.append(r.url.rpartition("/")[2]))
    arrows = [f"Arrow{side}" for side in ("Left", "Right", "Up", "Down")]
    Onlooker(app, [*"012012qefc", *arrows], selects=False).look(40)
    for view, keys, times in (
        (f"images/{regions[0].image_id}", [*"012012qefcjknpuri", *arrows], 160),
        ("refine", [*"012012qecnp"], 60),
    ):
        page.evaluate("hash => { location.hash = hash }", f"#/jobs/{job.id}/{view}")
        expect(page.get_by_role("button", name="Polygon")).to_be_visible()
        wait_for_image(page)
        onlooker = Onlooker(app, keys, selects=True)
        onlooker.look(times)
        assert onlooker.pans_from_shapes > 5
        app.go("Overview")
    assert state() == before
    assert set(writes) <= {"prepare", "radii"}
