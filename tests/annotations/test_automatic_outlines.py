"""An automatic outline is an annotation's shape, and nobody's verdict."""

import csv
import io
import json
import shutil

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.ecology import Marking
from benthoscope.api.fields import PROJECT_HEADER
from benthoscope.api.frames import FrameChange
from benthoscope.errors import ForbiddenError
from benthoscope.images.decoding import decode
from support.given_outlines import diamond, give_outline
from support.projects import Project
from support.reports import report, sheet, table
from support.surveys import proposals, proposed, verdict

STAR = "star"
SHAPES = {
    "point": [100, 100],
    "circle": [100, 100, 25],
    "rectangle": [70, 80, 130, 80, 130, 120, 70, 120],
}
OUTLINE = diamond(104, 100)


class Outlining(Project):
    def __init__(self, server, http, image):
        super().__init__(server, image)
        self.server, self.http = server, http
        self.client.create_label(NewLabel(name=STAR, kind="organism"))

    def get(self, path, **query):
        headers = {PROJECT_HEADER: str(self.id)}
        reply = self.http.get(f"/volumes/{self.volume}/{path}", params=query, headers=headers)
        return reply.raise_for_status().json()

    def draw(self, shape, points, **more):
        geometry = {"shape": shape, "points": points}
        place = {"image_id": self.image, "geometry": geometry, "label_ids": [self[STAR]]}
        (drawn,) = self.client.submit([verdict("accept", **place, **more)])
        return self.client.region(drawn.region_id)

    def outline(self, region, polygon=OUTLINE, doubt=0.5):
        return give_outline(self.server, self.id, region, polygon, doubt)

    def decide(self, region, state):
        self.client.decide_on_outlines([region.id], state)
        return self.shape_of(region)

    def shape_of(self, region):
        now = self.client.region(region.id)
        return now.geometry.model_dump(), now.outline_source

    def give_scale(self):
        """5 mm a pixel."""
        text = b"filename,lat,lng,taken_at,area\na.jpg,1,2,2026-01-05 09:00Z,3.584"
        self.client.import_file(self.volume, "m.csv", text)
        self.client.wait(self.client.measure(self.volume).id)


@pytest.fixture
def project(server, http, image_files):
    return Outlining(server, http, image_files["frame-0001.jpg"])


@pytest.mark.parametrize("shape", SHAPES)
def test_it_can_be_confirmed_refused_and_reshaped_and_each_can_be_undone(project, shape):
    drawn = project.draw(shape, SHAPES[shape])
    earlier = drawn.geometry.model_dump()
    assert project.outline(drawn)
    assert not project.outline(drawn, diamond(50, 50))
    now = project.client.region(drawn.id)
    assert (now.x, now.y, now.r, now.outline_doubt) == (104, 100, 20, 0.5)
    assert (now.own, now.opinions, now.label_ids) == (drawn.own, drawn.opinions, drawn.label_ids)
    assert now.earlier_geometry == drawn.geometry

    # A relabel may come alone, with her own earlier answer, or with the shape that she sees.
    seen = {"x": now.x, "y": now.y, "r": now.r}
    for place in ({}, {"circle": drawn.own.circle}, {"circle": seen}, {"geometry": OUTLINE}):
        project.say(project.client, drawn, "Holothuroidea", **place)
        assert project.shape_of(drawn) == (OUTLINE, "automatic")
    assert project.decide(drawn, "refused") == (earlier, None)
    assert project.get("tally")["to_outline"] == 0
    assert project.decide(drawn, "automatic") == (OUTLINE, "automatic")
    assert project.decide(drawn, "confirmed") == (OUTLINE, "confirmed")

    project.say(project.client, drawn, STAR, geometry=diamond(90, 90))
    assert project.decide(drawn, "refused") == (diamond(90, 90), "drawn")
    project.say(project.client, drawn, STAR, geometry=OUTLINE)
    assert project.shape_of(drawn) == (OUTLINE, "confirmed")
    project.say(project.client, drawn, STAR, circle=seen | {"x": 110})
    assert project.shape_of(drawn) == (diamond(110, 100), "confirmed")


def test_the_most_doubtful_come_first_and_nothing_is_tried_twice(project):
    regions = [project.annotate(STAR) for _ in range(6)]
    project.draw("line", [10, 200, 60, 220])
    assert project.get("tally")["to_outline"] == 6
    for region, doubt in zip(regions, (0.2, 0.9, 0.2, 0.5), strict=False):
        project.outline(region, diamond(region.x, 50, 15), doubt)
    assert not project.outline(regions[4], None)
    project.say(project.client, regions[5], STAR, circle={"x": 300, "y": 200, "r": 9})
    assert not project.outline(regions[5])
    tally = project.get("tally")
    assert (tally["accepted"], tally["automatic_outlines"], tally["to_outline"]) == (7, 4, 1)
    listed, more = [], {}
    for _ in range(4):
        page = project.get("regions", outline_source="automatic", limit=1, **more)
        listed, more = [*listed, page["items"][0]["id"]], {"cursor": page["next_cursor"]}
    assert (listed, more) == ([regions[i].id for i in (1, 3, 0, 2)], {"cursor": None})


def test_outlines_neither_join_nor_part_annotations(project):
    twice = [project.draw("circle", [100, 100, 60]) for _ in range(2)]
    project.outline(twice[0], diamond(130, 130, 6, 4))
    for x in (290, 312):
        project.outline(project.draw("point", [x, 100]), diamond(300, 100))
    assert len(list(project.client.annotations(project.volume))) == 3


def test_only_a_person_confirms(project):
    traced = project.draw(**diamond(50, 200), traced=True)
    assert traced.outline_source == "confirmed"
    project.client.act_as("a script")
    by_program = project.draw(**diamond(150, 200), traced=True)
    assert by_program.outline_source == "automatic"
    with pytest.raises(ForbiddenError):
        project.decide(by_program, "confirmed")
    circle = {"shape": "circle", "points": [150, 200, 20]}
    assert project.decide(by_program, "refused") == (circle, None)


def test_only_outlines_have_sizes_and_every_file_says_where_they_came_from(
    project, server, http, image_files
):
    client, volume = project.client, project.volume
    outlined = project.draw("point", SHAPES["point"])
    project.outline(outlined)
    project.draw(**diamond(200, 100), traced=True)
    project.draw(**diamond(20, 200))
    for shape, points in SHAPES.items():
        project.draw(shape, [n + 150 if n > 30 else n for n in points])
    assert client.region(outlined.id).size is None
    project.give_scale()
    size = {"length_cm": 20, "width_cm": 8.944, "area_cm2": 100, "is_cut_off": False}
    assert client.region(outlined.id).size.model_dump() == size

    sources = ["automatic", "confirmed", "drawn"]
    rows = list(csv.DictReader(io.StringIO(client.export(volume, "csv").decode())))
    assert [(r["outline_source"], r["area_cm2"], r["is_cut_off"]) for r in rows] == [
        *zip(sources, ["100.0"] * 3, "001", strict=True),
        *[("", "", "")] * (len(rows) - 3),
    ]
    entries = json.loads(client.export(volume, "coco"))["annotations"]
    assert entries[0].items() >= size.items()
    assert (entries[3]["area"], entries[3]["segmentation"]) == (0, [])
    for file_format in ("csv", "coco"):
        fresh = Outlining(server, http, image_files["frame-0001.jpg"])
        for each in (fresh, project):
            each.client.import_file(each.volume, "export", client.export(volume, file_format))
            found = [a.outline_source for a in each.client.annotations(each.volume)]
            assert found == [*sources, *[None] * (len(rows) - 3)]
    project.exported("yolo")
    assert any("nobody has checked 1 automatic outline" in note for note in project.notes)
    assert any("stands in for 1 point" in note for note in project.notes)

    client.change_frames(volume, FrameChange(image_ids=[project.image], fully_searched=True))
    assert [
        r["outline_source"] for r in table(report(client, volume, "csv")[0], "sizes.csv")
    ] == sources
    page = report(client, volume, "html")[0].decode()
    assert "measured on 2 outlines (1 made by a model and confirmed by a person; 1 made" in page
    # The confirmed and the unchecked outline share no row, and so no median.
    assert page.count("<small>(unchecked)</small></th>") == 1
    assert page.count("<td>20") == 2
    measured = sheet(report(client, volume, "dwca")[0], "extendedmeasurementorfact")
    lengths = [row for row in measured if row["measurementType"] == "Length"]
    assert [row["measurementValue"] for row in lengths] == ["200.0"] * 2
    assert "nobody has checked" in lengths[0]["measurementRemarks"]


def test_an_audit_shows_unmarked_annotations_in_their_own_shapes(project):
    project.outline(project.draw("circle", SHAPES["circle"]))
    project.draw("point", [300, 200])
    audit = project.client.create_audit(project.volume)
    (unit,) = project.client.audit_units(audit.id)
    done = project.client.mark_unit(audit.id, unit.id, Marking(marks=[], is_done=True, revision=0))
    assert [mark.geometry.shape for mark in done.unmarked] == ["polygon", "point"]


def test_a_patch_is_cut_again_after_a_correction(client, job):
    found = proposals(client, job)[0]
    first = client.patch(found.id)
    circle = {"x": 224, "y": 160, "r": 50}
    client.submit([verdict("accept", found, circle=circle)])
    assert client.region(found.id).patch.model_dump() == {"x": 224, "y": 160, "side": 150}
    assert client.patch(found.id) != first
    client.submit([verdict("clear", found)])
    assert (client.region(found.id).patch, client.patch(found.id)) == (found.patch, first)


def test_a_corrected_patch_comes_from_the_first_one_if_the_image_is_gone(
    client, small_survey, tmp_path
):
    folder = shutil.copytree(small_survey / "images", tmp_path / "dive")
    found = proposals(client, proposed(client, folder))[0]
    shutil.rmtree(folder)
    client.submit([verdict("accept", found, circle={"x": found.x, "y": found.y, "r": 100})])
    patch = decode(client.patch(found.id))
    assert patch[:8, :8].max() < 40 < patch[76:84, 76:84].max()
