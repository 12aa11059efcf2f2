"""Substrate maps, and the animals on each substrate."""

import csv
import uuid

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benthoscope.api.comparison import Selection
from benthoscope.api.cover import NewCoverSurvey, NewPointAnswer, PointPageRequest
from benthoscope.api.frames import FrameChange
from benthoscope.cover.cells import grid_of
from benthoscope.errors import BenthoscopeError, NotFoundError
from benthoscope.settings import Settings
from benthoscope.synthetic.survey import photograph, sediment
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from support.browsing import Team, middle
from support.processes import succeed
from support.reports import report, table
from support.surveys import ingested, verdict

SIDE, ROCK_FROM = 400, 250  # The cells are 50 px wide, so five of eight columns are sand.
TOPS = 0, 130, 130, 700  # Where each frame's top lies on the seabed
M2_A_PX = 1e-5
TREE = b"""label,parent,rank,kind
seabed,,class,substrate
sand,seabed,order,
rock,seabed,order,
tape,,,artefact
urchin,,,organism
burrow,,,trace
"""


class Dive:
    """Sand on the left and rock on the right, in frames of which three overlap."""

    def __init__(self, server, folder):
        rng = np.random.default_rng(0)
        seabed = sediment(max(TOPS) + SIDE, SIDE, rng)
        stones = rng.uniform(0.2, 0.7, (len(seabed) // 10, (SIDE - ROCK_FROM) // 10, 1))
        seabed[:, ROCK_FROM:] *= stones.repeat(10, axis=0).repeat(10, axis=1) * (1, 0.6, 0.6)
        for number, top in enumerate(TOPS):
            pixels = photograph(seabed[top : top + SIDE].copy(), "", rng)
            Image.fromarray(pixels).save(folder / f"{number}.jpg", quality=92)
        self.team, self._server = Team(server), server
        self.client = client = self.team.client
        client.import_labels(TREE)
        self.labels = {label.name: label.id for label in client.labels()}
        self.id = ingested(client, folder).id
        rows = "".join(f"{n}.jpg,{SIDE**2 * M2_A_PX}\n" for n in range(len(TOPS)))
        client.import_file(self.id, "areas.csv", f"filename,area\n{rows}".encode())
        client.wait(client.measure(self.id).id)
        self.image_ids = [frame.id for frame in client.counts(self.id)]
        new = NewCoverSurvey(points_per_image=24, margin=0, skips_overlap=False)
        survey = client.create_cover_survey(self.id, new)
        self.survey_id = survey.id
        # Nothing is described until a map needs it.
        client.cancel(survey.task.id)

    def draw(self, frame, x, y, label="urchin"):
        circle, label_ids = {"x": x, "y": y - TOPS[frame], "r": 8}, [self.labels[label]]
        new = verdict("accept", image_id=self.image_ids[frame], circle=circle, label_ids=label_ids)
        self.client.submit([new])

    def change(self, frames, **change):
        ids = [self.image_ids[number] for number in frames]
        self.client.change_frames(self.id, FrameChange(image_ids=ids, **change))

    def truth(self, x):
        return self.labels["sand" if x < ROCK_FROM else "rock"]

    def label_sample(self, count):
        points = self.client.point_page(self.survey_id, PointPageRequest(limit=count)).items
        self.answer(*({"point_id": p.id, "label_id": self.truth(p.x)} for p in points))
        return points

    def answer(self, *answers):
        keyed = [NewPointAnswer(key=uuid.uuid4().hex, **each) for each in answers]
        return self.client.answer_points(self.survey_id, keyed)

    def store_true_maps(self, frames, held_out=()):
        """In place of the classifier's, whose mistakes would spoil a calculation by hand."""
        cells = [self.truth(x) for x, _ in grid_of(SIDE, SIDE).centres]
        settings = Settings(data_dir=self._server.data, database_url=self._server.database_url)
        database = Database(database_url(settings))
        with database.writing() as session:
            for number in frames:
                own = {"survey_id": self.survey_id, "image_id": self.image_ids[number]}
                session.add(
                    t.SubstrateMap(**own, classifier="", label_ids=cells, held_out=held_out)
                )
        database.engine.dispose()

    def figures(self, label="urchin", **levels):
        """By substrate: what was found, and the count and the square pixels of its density."""
        densities = self.client.substrates(self.survey_id, **levels)
        at = [each.name for each in densities.labels].index(label)
        summary = self.client.summary(self.id, levels.get("level"))
        for place, total in enumerate((summary.all, *summary.labels)):
            counts = [each.counts[place] for each in densities.substrates]
            for field in ("found", "density_found", "density_area_m2"):
                parts = sum(getattr(each, field) or 0 for each in counts)
                assert parts == pytest.approx(getattr(total, field) or 0)
        assert densities.no_density == summary.no_density
        if not levels and densities.mapped:
            compared = self.client.compare(Selection(volume_ids=[self.id], by="substrate"))
            groups = zip(compared.groups, compared.all.groups, strict=True)
            assert {group.name: own.density and own.density.value for group, own in groups} == {
                each.name: pytest.approx(each.counts[0].found_density)
                for each in densities.substrates
                if each.label_id
            }
        return {
            each.name: (own.found, own.density_found or 0, (own.density_area_m2 or 0) / M2_A_PX)
            for each in densities.substrates
            for own in [each.counts[at]]
        }


@pytest.fixture
def dive(server, tmp_path):
    return Dive(server, tmp_path)


def near(**rows):
    return {name.replace("_", " "): pytest.approx(row, rel=0.01) for name, row in rows.items()}


def test_the_substrates_divide_the_counts_and_their_areas(dive, http):
    dive.draw(0, 100, 300), dive.draw(1, 100, 300), dive.draw(2, 100, 300)  # one animal
    dive.draw(2, 300, 480)  # only in a frame that owns nothing
    dive.draw(0, 380, 20), dive.draw(3, 300, 800), dive.draw(0, 20, 200, "burrow")
    dive.store_true_maps([0, 1, 2])
    assert dive.figures() == near(sand=(1, 0, 0), rock=(2, 0, 0), Not_mapped=(1, 0, 0))

    dive.change(range(4), fully_searched=True)
    assert dive.figures() == near(
        sand=(1, 1, 250 * 530), rock=(2, 2, 150 * 530), Not_mapped=(1, 1, 400 * 400)
    )
    assert dive.figures("burrow")["sand"][0] == dive.figures("All animals")["sand"][0] == 1
    assert dive.figures(substrate_level="class")["seabed"] == pytest.approx((3, 3, 212_000), 0.01)

    # A zone takes its area and its animal from the rock alone.
    zone = {"left": 0.8, "top": 0, "right": 1, "bottom": 0.1}
    headers = {"Benthoscope-Project": str(dive.team.project.id)}
    path = f"/volumes/{dive.id}/zones?allow_loss=9"
    http.post(path, json=zone, headers=headers).raise_for_status()
    dive.store_true_maps([3])
    dive.change([3], review_withdrawn=True)
    assert dive.figures() == near(sand=(1, 1, 250 * 530), rock=(2, 1, 150 * 530 - 80 * 40))

    # The latest extra point in a cell decides it, and an artefact is no substrate.
    place = {"image_id": dive.image_ids[0], "x": 110, "y": 310}
    dive.answer(place | {"label_id": dive.labels["rock"]})
    assert dive.figures()["rock"] == pytest.approx((3, 2, 150 * 530 - 80 * 40 + 2500), 0.01)
    [extra] = dive.answer(place | {"label_id": dive.labels["tape"]})
    assert dive.figures()["Artefact or unclear"] == pytest.approx((1, 1, 2500), 0.01)
    dive.answer({"point_id": extra.id, "label_id": None})
    assert [*dive.figures()] == ["sand", "rock"]


def test_the_map_is_checked_on_the_sample_by_classifiers_that_have_not_seen_it(dive):
    dive.draw(0, 100, 300)
    dive.change(range(4), fully_searched=True)
    dive.change([3], transect="far")
    sample = dive.label_sample(64)
    # Points of her own choice are no random sample.
    last = dive.client.point_page(dive.survey_id, PointPageRequest(limit=16)).items[-1]
    dive.answer({"point_id": last.id, "label_id": dive.truth(last.x)})
    mapped = [point for point in sample if point.image_id in dive.image_ids[:2]]
    on_sand = [point for point in mapped if point.x < ROCK_FROM]
    dive.store_true_maps([0, 1, 2], [[point.id, dive.labels["rock"]] for point in on_sand[:2]])

    densities = dive.client.substrates(dive.survey_id)
    assert (densities.check.points, densities.check.right) == (len(mapped), len(mapped) - 2)
    sand, rock, unmapped = (each.check for each in densities.substrates)
    assert (sand.points - sand.right, rock.points - rock.right, unmapped) == (0, 2, None)
    assert (densities.frames, densities.mapped, densities.outdated) == (3, 2, 2)
    assert [len(each.substrates) for each in densities.transects] == [2, 1]

    page, notes = report(dive.client, dive.id, "html")
    how_right = f"The map is right at {len(mapped) - 2} of {len(mapped)} points"
    assert page.decode().count(how_right) == 2  # in the notes, and in the methods
    assert "<h3>Animals by substrate</h3>" in page.decode()
    assert "Counted frames without a substrate map: 1" in notes
    rows = table(report(dive.client, dive.id, "csv")[0], "substrates.csv")
    first = rows[0]
    assert (first["scope"], first["substrate"], first["found"]) == ("volume", "sand", "1")
    assert float(first["found_per_m2"]) == pytest.approx(1 / (250 * 530 * M2_A_PX), 0.01)


def test_one_skipped_point_does_not_end_the_check_of_the_map(dive):
    first, *others = dive.label_sample(64)
    dive.answer({"point_id": first.id, "label_id": None})
    dive.store_true_maps(range(4))
    mapped = [point for point in others if point.image_id != dive.image_ids[2]]
    assert dive.client.substrates(dive.survey_id).check.points == len(mapped)


@pytest.mark.parametrize(("sampled", "wrong", "cause"), [(8, 0, "Fewer"), (48, 14, "under 70%")])
def test_a_substrate_that_is_mapped_badly_has_no_density(dive, sampled, wrong, cause):
    dive.draw(0, 300, 300)
    dive.change(range(4), fully_searched=True)
    sample = dive.label_sample(sampled)
    on_sand = [p for p in sample if p.x < ROCK_FROM and p.image_id != dive.image_ids[2]]
    dive.store_true_maps(range(4), [[point.id, dive.labels["rock"]] for point in on_sand[:wrong]])
    rock = dive.client.substrates(dive.survey_id).substrates[1]
    assert (rock.name, rock.counts[0].found, rock.counts[0].found_density) == ("rock", 1, None)
    assert cause in rock.no_density


@pytest.mark.long
@pytest.mark.browser
def test_she_corrects_the_classifiers_map_and_gets_densities(dive, app, server, tmp_path):
    client, image_id = dive.client, dive.image_ids[3]
    assert "at least two labels" in client.substrate_map(dive.survey_id, image_id).no_map
    with pytest.raises(BenthoscopeError, match="at least two labels"):
        client.wait(client.map_substrates(dive.survey_id).id)
    other = client.upload_image(
        client.create_volume("b").id, "b.jpg", (tmp_path / "0.jpg").read_bytes()
    )
    with pytest.raises(NotFoundError):
        client.substrate_map(dive.survey_id, other.image.id)
    dive.draw(3, 75, 775)
    dive.change(range(4), fully_searched=True)
    dive.label_sample(40)

    page = app.open(f"/volumes/{dive.id}", dive.team)
    app.go("Results", "By substrate")
    app.click("Map 3 images")
    rows = page.get_by_role("table", name="The whole volume").get_by_role("row")
    expect(rows.first).to_be_visible(timeout=300_000)  # The network may have to be built first.
    expect(rows.filter(has_text="sand").get_by_role("cell").nth(2)).to_have_text("1")
    check = client.substrates(dive.survey_id).check
    assert check.points > 20
    assert check.share.value > 0.75
    expect(page.get_by_text(f"of {check.points} points of your random sample")).to_be_visible()

    page.get_by_role("link", name="Look at it, and correct it").click()
    legend = page.get_by_role("region", name="Substrate map")
    expect(legend).to_contain_text("rock")
    page.goto(page.url.replace(f"images/{dive.image_ids[0]}", f"images/{image_id}"))
    expect(page.get_by_role("heading", name="3.jpg")).to_be_visible()
    x, y = middle(page.locator('[data-part="cell"]').nth(9))
    page.mouse.dblclick(x + 12, y + 12)
    page.wait_for_timeout(400)
    page.get_by_role("button", name="rock").click()
    expect(page.locator(".Map_corrected")).to_have_count(1)
    shown = client.substrate_map(dive.survey_id, image_id)
    assert (shown.corrected, shown.legend[shown.cells[9]].name) == ([9], "rock")

    legend.get_by_role("link", name="Animals by substrate").click()
    expect(rows.filter(has_text="rock").get_by_role("cell").nth(2)).to_have_text("1")
    expect(page.get_by_role("button", name="Update the map")).to_be_visible()

    out = tmp_path / "substrates.csv"
    access = {"token": server.token, "project": dive.team.project.id}
    succeed("cover", "substrates", dive.id, "--out", out, "--server", server.url, **access)
    found = {row["substrate"]: row["found"] for row in csv.DictReader(out.open())}
    assert found == {"sand": "0", "rock": "1"}
    assert not client.substrates(dive.survey_id).outdated
