"""The map of two dives that lie 500 km apart, in the API and in the app."""

import io
import json
import math
import re
from contextlib import suppress
from typing import NamedTuple

import pyproj
import pytest
from playwright.sync_api import expect

from benthoscope.api.comparison import Selection
from benthoscope.api.cover import NewCoverSurvey
from benthoscope.errors import ConflictError, NotFoundError
from benthoscope_gateway.http.selection import chosen_volumes
from benthoscope_gateway.maps.counts import count_figures
from support.scenes.cameras import photo
from support.scenes.point_counts import give_label
from support.scenes.sites import Shot, Sites
from support.scenes.sparse_survey import SparseSurvey

EARTH = pyproj.Geod(ellps="WGS84")
STEP_M = 10


class Dives(NamedTuple):
    ridge: SparseSurvey
    basin: SparseSurvey
    survey_id: int


def position(latitude, number):
    """Both dives run east across the 180th meridian."""
    longitude, latitude, _ = EARTH.fwd(179.9997, latitude, 90, STEP_M * number)
    return round(latitude, 8), round(longitude, 8)


def place(dive, latitude, seconds, transects):
    rows = [
        f"{n:02}.jpg,2024-05-01T10:{s // 60:02}:{s % 60:02}Z,{y},{x},{transect}"
        for n, (s, transect) in enumerate(zip(seconds, transects, strict=True))
        for y, x in [position(latitude, n)]
    ]
    dive.give("filename,taken_at,lat,lng,transect", *rows)
    dive.client.wait(dive.client.measure(dive.id).id)


@pytest.fixture(scope="module")
def dives(server, team, tmp_path_factory):
    """On the ridge, a detector has looked for urchins. The basin has only a drawing, and cover."""
    client = team.client
    ridge = SparseSurvey(server, tmp_path_factory.mktemp("ridge"), scaled=5, client=client)
    client.rename_volume(ridge.id, "Ridge <b>")
    place(ridge, -40, [0, 5, 10, 15, 3000, 3005, 3010], "AAAAAAB")
    job = ridge.search()
    ridge.accept(job, [0, 3, 5])
    client.finish_review(job.id)
    for frame, x in (1, 50), (1, 150), (2, 50):
        ridge.draw(frame, "star", x=x)
    ridge.change([1, 4], fully_searched=True)
    ridge.change([6], unusable=True)

    basin = SparseSurvey(server, tmp_path_factory.mktemp("basin"), [0] * 3, client=client)
    client.rename_volume(basin.id, "Basin")
    place(basin, -44.5, [0, 5, 10], "CCC")
    basin.draw(0, "crab")
    survey = client.create_cover_survey(basin.id, NewCoverSurvey(points_per_image=4))
    if survey.task:
        with suppress(ConflictError):
            client.cancel(survey.task.id)
    for image, labels in zip(basin.images, ["sand sand sand rock", "sand " * 4], strict=False):
        points = (each for each in client.sample_points(survey.id) if each.image_id == image.id)
        for point, label in zip([*points], labels.split(), strict=True):
            give_label(client, point, label)
    return Dives(ridge, basin, survey.id)


def figures_of(figures, dive, taxon):
    """Return each image's state, value and density."""
    key = next(each.key for each in figures.taxa if each.name == taxon)
    own = next(each for each in figures.volumes if each.volume_id == dive.id)
    by_id = {image_id: tuple(rest) for image_id, *rest in own.of(key)}
    return [by_id[image.id] for image in dive.images]


def test_lines_break_at_a_pause_and_at_a_new_transect(dives):
    ridge, basin = dives.ridge.client.survey_map().volumes
    numbers = {image.id: number for number, image in enumerate(dives.ridge.images)}
    lines = [(line.transect, [*map(numbers.get, line.image_ids)]) for line in ridge.lines]
    assert lines == [("A", [0, 1, 2, 3]), ("A", [4, 5]), ("B", [6])]
    assert (ridge.unplaced, basin.unplaced) == (1, 0)
    assert (basin.lines[0].latitudes[2], basin.lines[0].longitudes[2]) == position(-44.5, 2)


def test_not_reviewed_for_a_taxon_is_not_none(dives):
    figures = dives.ridge.client.map_counts()
    assert [each.name for each in figures.taxa] == ["All animals", "star", "urchin", "crab"]
    unknown, none, unusable = ("unreviewed", None, None), ("known", 0, 0), ("unusable", None, None)
    assert figures_of(figures, dives.ridge, "urchin") == [
        *(("known", 1, 0.5), none, none, ("known", 1, 0.5), none),
        *(("known", 1, None), unusable, ("known", 0, None)),
    ]
    assert figures_of(figures, dives.ridge, "star") == [
        *(unknown, ("known", 2, 1), ("unreviewed", 1, None), unknown, none),
        *(unknown, unusable, unknown),
    ]
    # Only the other volume has this label.
    assert figures_of(figures, dives.ridge, "crab")[:3] == [unknown, none, unknown]
    assert figures_of(figures, dives.basin, "crab") == [("unreviewed", 1, None), unknown, unknown]
    assert figures.volumes[1].no_density == dives.basin.summary().no_density is not None


@pytest.mark.parametrize("level", [None, "object"])
def test_the_images_add_up_to_the_counts_page(dives, level):
    ridge = dives.ridge
    figures, summary = ridge.client.map_counts([ridge.id], level), ridge.summary(level=level)
    for row in summary.all, *summary.labels:
        images = figures_of(figures, ridge, row.name)
        sampled = [value for _, value, density in images if density is not None]
        assert sum(value or 0 for _, value, _ in images) == row.found
        assert sum(sampled) / (2 * len(sampled)) == row.found_density


def test_cover_is_that_of_the_surveys_table(dives):
    client = dives.basin.client
    figures = client.map_cover()
    assert [each.volume_id for each in figures.volumes] == [dives.basin.id]
    rock = [value for _, value, _ in figures_of(figures, dives.basin, "rock")]
    table = [row.shares and row.shares[1].value for row in client.image_cover(dives.survey_id)]
    assert rock == table == [0.25, 0, None]


def test_the_map_and_geojson_agree(dives):
    client, file = dives.ridge.client, io.BytesIO()
    client.report_to(file, Selection(), "geojson")
    written = {
        each["properties"]["image_id"]: (
            each["geometry"]["coordinates"],
            each["properties"].get("animals"),
            each["properties"].get("animals_per_m2"),
        )
        for each in json.loads(file.getvalue())["features"]
        if each["properties"]["feature"] == "image"
    }
    figures = {each.image_id: each for own in client.map_counts().volumes for each in own.of("all")}
    assert written == {
        key: (pytest.approx([x, y], abs=1e-7), figures[key].value, figures[key].per_m2)
        for volume in client.survey_map().volumes
        for line in volume.lines
        for key, x, y in zip(line.image_ids, line.longitudes, line.latitudes, strict=True)
    }


def test_positions_are_carried_to_wgs_84_or_held_back(client):
    volume_id = client.create_volume("North Sea").id
    client.upload_image(volume_id, "a.jpg", photo(0))

    def mapped(system):
        ifdo = {
            "image-set-header": {"image-coordinate-reference-system": system},
            "image-set-items": {"a.jpg": [{"image-latitude": 56, "image-longitude": 3}]},
        }
        client.import_file(volume_id, "ifdo.json", json.dumps(ifdo).encode())
        return client.survey_map([volume_id]).volumes[0]

    # ED50 lies a good hundred metres off here.
    (line,) = mapped("EPSG:4230").lines
    assert 100 < EARTH.inv(3, 56, *line.longitudes, *line.latitudes)[2] < 140
    unknown = mapped("the ship's own")
    assert (unknown.lines, "cannot be converted" in unknown.no_lines) == ([], True)


def test_a_dive_that_named_only_the_family_has_no_zero_for_its_species(tmp_path):
    sites = Sites.in_folder(tmp_path)
    species = sites.label("species", parent_id=sites.label("family"))
    ids = [
        sites.add(name, [Shot("T", [name]), Shot("T")]) for name in ("species", "family", "crab")
    ]
    with sites.db.snapshot() as session:
        volumes = chosen_volumes(session, sites.project_id, ids)
        figures = count_figures(session, volumes, None).volumes
    values = [[image.value for image in own.of(str(species))] for own in figures]
    assert values == [[1, 0], [None, None], [0, 0]]
    assert "Only the coarser label family" in figures[1].doubts[str(species)]


def test_another_projects_volume_is_not_found(dives, client):
    with pytest.raises(NotFoundError, match="There is no volume"):
        client.map_counts([dives.ridge.id])


class ShownMap:
    """Finds places on the screen from the view in the address, without the app's projection."""

    def __init__(self, page):
        self.page, self.canvas = page, page.get_by_role("img", name="Map of the images")
        self.card = page.locator("[data-part=card]")
        self.legend = page.get_by_role("region", name="Legend")

    def view(self):
        return [*map(float, re.search(r"at=([^&]+)", self.page.url)[1].split("_"))]

    def moving(self, act):
        """Act, and wait until the address has the new view."""
        before = self.page.url
        act()
        expect(self.page).not_to_have_url(before)
        return self.view()

    def pixel(self, latitude, longitude):
        middle_y, middle_x, metres_a_px = self.view()
        bearing, _, metres = EARTH.inv(middle_x, middle_y, longitude, latitude)
        box, px, angle = self.canvas.bounding_box(), metres / metres_a_px, math.radians(bearing)
        return (
            box["x"] + box["width"] / 2 + px * math.sin(angle),
            box["y"] + box["height"] / 2 - px * math.cos(angle),
        )

    def colour(self, latitude, longitude):
        read = """(canvas, [x, y]) => {
          const { left, top } = canvas.getBoundingClientRect();
          return [...canvas.getContext("2d").getImageData(x - left, y - top, 1, 1).data];
        }"""
        return "#" + bytes(self.canvas.evaluate(read, self.pixel(latitude, longitude))[:3]).hex()

    def colour_of(self, entry):
        item = self.legend.get_by_role("listitem").filter(has_text=re.compile(f"^{entry}$"))
        return item.locator("circle, polygon").get_attribute("fill")


@pytest.mark.browser
def test_she_zooms_to_a_dive_colours_it_opens_an_image_and_comes_back(app, team, dives):
    page = app.open("/compare/map", team)
    shown, bar = ShownMap(page), page.get_by_label("Scale bar")
    expect(shown.legend).to_contain_text("All animals, per m²")
    expect(bar).to_contain_text("100 km")
    expect(page.get_by_label("Group by")).to_have_count(0)
    volumes = page.get_by_role("region", name="Volumes on the map")
    expect(volumes).to_contain_text("Ridge <b>There is no position for 1 image.BasinIt has no dens")

    # From afar, a dive is one dot with the density of the Counts page.
    shown.moving(lambda: app.press("f"))
    page.mouse.move(*shown.pixel(*position(-40, 3)), steps=3)
    expect(shown.card).to_contain_text(f"7 images here: {dives.ridge.density()} per m², from the 5")

    *_, metres_a_px = shown.moving(page.get_by_title("Zoom to Ridge <b>").click)
    expect(bar).to_have_text("10 m")
    assert bar.bounding_box()["width"] == pytest.approx(10 / metres_a_px, abs=0.1)
    page.get_by_label("Colour by").select_option("star")
    expect(shown.legend).to_contain_text("star, per m²")
    entries = {0: "Not reviewed for this", 1: "1 or more", 4: "None", 6: "Density not known"}
    colours = {number: shown.colour(*position(-40, number)) for number in entries}
    assert colours == {number: shown.colour_of(entry) for number, entry in entries.items()}
    assert len({*colours.values()}) == len(entries)
    page.mouse.move(*shown.pixel(*position(-40, 2)), steps=3)
    expect(shown.card).to_contain_text("02.jpg1 found so far, not fully reviewed")

    # A drag that ends on a dot opens nothing, and the wheel keeps the place under the mouse.
    x, y = shown.pixel(*position(-40, 1))
    shown.moving(lambda: app.drag((x, y), (x + 150, y - 90)))
    assert shown.pixel(*position(-40, 1)) == pytest.approx((x + 150, y - 90), abs=1)
    *_, closer = view = shown.moving(lambda: page.mouse.wheel(0, -300))
    assert closer < 0.8 * metres_a_px
    assert shown.pixel(*position(-40, 1)) == pytest.approx((x + 150, y - 90), abs=2)

    page.mouse.click(*shown.pixel(*position(-40, 1)))
    expect(page.get_by_role("heading", name="01.jpg")).to_be_visible()
    page.go_back()
    expect(shown.legend).to_contain_text("star, per m²")
    assert shown.view() == view
    assert shown.colour(*position(-40, 1)) == colours[1]


@pytest.mark.browser
def test_a_volumes_map_shows_cover_and_works_by_keyboard(app, team, dives):
    page = app.open(f"/volumes/{dives.basin.id}", team)
    page.get_by_role("link", name="Open the map").click()
    shown = ShownMap(page)
    expect(shown.legend).to_contain_text("All animals, per image")
    page.get_by_label("Measure").select_option("Cover")
    expect(shown.legend).to_contain_text("sand, % of the seabed")
    first_y, first_x, first_metres = shown.moving(lambda: app.press("f"))
    y, x, metres = shown.moving(lambda: app.press("ArrowUp", "e"))
    assert (y > first_y, x, first_metres / metres) == (True, first_x, pytest.approx(1.4))
    app.press("n", "n")
    expect(shown.card).to_contain_text("02.jpgNo cover for this label")
    app.press("p", "p")
    expect(shown.card).to_contain_text("00.jpg75%")
    app.press("Enter")
    expect(page.get_by_role("heading", name="00.jpg")).to_be_visible()
