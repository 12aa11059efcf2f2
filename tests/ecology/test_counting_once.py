"""Counts, audits and reports on frames that overlap."""

import csv
import io

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import expect

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.frames import FrameChange, FrameRules
from benthoscope.formats import files
from benthoscope.settings import Settings
from benthoscope.synthetic.survey import photograph, sediment
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from support.browsing import Team
from support.reports import report, sheet, table
from support.surveys import ingested, verdict

HEIGHT, WIDTH = 320, 448
# Where each frame's top lies on the seabed. The camera halts once, and ends by going back.
TOPS = 0, 120, 240, 240, 360, 480, 300
FRAME_M2 = 3.2


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder, rng = tmp_path_factory.mktemp("overlapping"), np.random.default_rng(0)
    seabed = sediment(max(TOPS) + HEIGHT, WIDTH, rng)
    for number, top in enumerate(TOPS):
        pixels = photograph(seabed[top : top + HEIGHT].copy(), "", rng)
        Image.fromarray(pixels).save(folder / f"{number}.jpg", quality=92)
    return folder


class Dive:
    """Places are given on the seabed, of which a row of pixels has 0.01 m²."""

    def __init__(self, team, folder):
        self.team, self.client = team, team.client
        self.id = ingested(self.client, folder).id
        rows = [f"{n}.jpg,54,7,2026-01-05 09:0{n}Z,{FRAME_M2}\n" for n in range(len(TOPS))]
        self.give("filename,lat,lng,taken_at,area\n" + "".join(rows))
        self.client.wait(self.client.measure(self.id).id)
        self.image_ids = [frame.id for frame in self.frames()]

    def give(self, text):
        self.client.import_file(self.id, "table.csv", text.encode())

    def frames(self):
        return list(self.client.counts(self.id))

    def found(self):
        return [frame.found for frame in self.frames()]

    def draw(self, frame, x, y, label="urchin"):
        circle = {"x": x, "y": y - TOPS[frame], "r": 8}
        label_ids = [self.client.label(label).id]
        new = verdict("accept", image_id=self.image_ids[frame], circle=circle, label_ids=label_ids)
        return self.client.submit([new])[0].region_id

    def change(self, frames, **change):
        ids = [self.image_ids[number] for number in frames]
        self.client.change_frames(self.id, FrameChange(image_ids=ids, **change))

    def summary(self):
        return self.client.summary(self.id)

    def audit(self, audit, animals):
        """Mark every animal in view, in the part or not. Return the frames that were waiting."""
        waiting = [unit for unit in self.client.audit_units(audit.id) if not unit.is_done]
        for unit in waiting:
            top = TOPS[self.image_ids.index(unit.image_id)]
            marks = [AuditMark(x=x, y=y - top, r=8) for x, y in animals if 0 <= y - top <= HEIGHT]
            marking = Marking(marks=marks, is_done=True, revision=unit.revision)
            assert self.client.mark_unit(audit.id, unit.id, marking).unmarked == []
        return sorted(self.image_ids.index(unit.image_id) for unit in waiting)


@pytest.fixture
def dive(server, folder):
    return Dive(Team(server), folder)


def test_every_piece_of_seabed_and_every_animal_counts_once(dive, http):
    areas = [frame.area_m2 or 0 for frame in dive.frames()]
    assert areas == pytest.approx([3.2, 1.2, 1.2, 0, 1.2, 1.2, 0], abs=0.02)
    dive.draw(1, 50, 200)  # only in a frame that does not own its place
    dive.draw(6, 100, 500)  # only in a frame that owns nothing
    dive.draw(0, 200, 322 - 4), dive.draw(1, 200, 322)  # on both sides of a border
    dive.draw(1, 300, 438 + 1), dive.draw(2, 300, 438), dive.draw(3, 301, 438)
    swimmer = [dive.draw(4, 40, 600), dive.draw(5, 400, 750)]
    assert dive.found() == [2, 1, 1, 0, 1, 1, 0]
    dive.client.join_tracks(swimmer)
    assert dive.found() == [2, 1, 1, 0, 1, 0, 0]
    assert [frame.annotations for frame in dive.frames()] == [1, 3, 1, 1, 1, 1, 1]

    headers, paged, cursor = {"Benthoscope-Project": str(dive.team.project.id)}, [], {}
    while cursor is not None:
        page = http.get(
            f"/volumes/{dive.id}/counts", params={"limit": 1, **cursor}, headers=headers
        )
        paged += [frame["found"] for frame in page.json()["items"]]
        cursor = page.json()["next_cursor"] and {"cursor": page.json()["next_cursor"]}
    assert paged == dive.found()

    # An animal in a reviewed frame enters no density while the owner of its place is not reviewed.
    dive.change([1, 2, 3, 4, 5, 6], fully_searched=True)
    dive.change([0], review_withdrawn=True)
    row = dive.summary().all
    assert (row.found, row.density_found) == (5, 3)
    assert row.density_area_m2 == pytest.approx(4.8, abs=0.03)

    def exclude(frame):
        change = {"image_ids": [dive.image_ids[frame]], "unusable": True}
        return http.post(f"/volumes/{dive.id}/frames?allow_loss=0", json=change, headers=headers)

    assert exclude(0).status_code == 204
    assert dive.found()[1:] == [3, 1, 0, 1, 0, 0]
    assert exclude(6).status_code == 204
    assert dive.found()[1:6] == [3, 1, 0, 1, 0]

    # What lies under a zone in one frame belongs to the next that shows it.
    zone = {"left": 0, "top": 0.75, "right": 1, "bottom": 1}
    http.post(f"/volumes/{dive.id}/zones", json=zone, headers=headers).raise_for_status()
    assert dive.summary().area_m2 == pytest.approx((480 + 240 - 120) / 100, abs=0.03)


def test_an_animal_on_an_unusable_frame_counts_where_its_seabed_does(dive, http):
    dive.draw(0, 50, 50)  # No other frame shows this place.
    only_here = dive.draw(0, 100, 200)
    dive.draw(0, 300, 250), dive.draw(1, 300, 250)
    dive.client.set_length(only_here, [90, 200, 110, 200])
    change = {"image_ids": dive.image_ids[:1], "unusable": True}
    headers = {"Benthoscope-Project": str(dive.team.project.id)}
    asked = http.post(f"/volumes/{dive.id}/frames?allow_loss=0", json=change, headers=headers)
    assert "take 1 annotation out" in asked.text

    dive.change([0], unusable=True)
    summary = dive.summary()
    assert (summary.all.found, dive.found()[1]) == (2, 2)
    tables, _ = report(dive.client, dive.id, "csv")
    rows = table(tables, "counts.csv")
    for column, total in {"found": 2, "found: urchin": 2, "area_m2": summary.area_m2}.items():
        assert sum(float(row[column] or 0) for row in rows) == pytest.approx(total)
    assert (rows[0]["annotations"], float(rows[0]["whole_area_m2"])) == ("3", FRAME_M2)
    assert not table(tables, "lengths.csv")
    assert "near strip" not in str(table(tables, "notes.csv"))


def test_an_export_says_which_animal_each_annotation_counts_as(dive, server):
    client = dive.client
    # Two tracks lie on each other, as when linking has found their sizes too different.
    on_each_other = [dive.draw(frame, 100, 300) for frame in (1, 2, 3)]
    swimmer = [dive.draw(4, 40, 600), dive.draw(5, 400, 750)]
    client.join_tracks(swimmer)
    lost = dive.draw(0, 50, 50)
    dive.change([0], unusable=True)
    db = Database(database_url(Settings(data_dir=server.data, database_url=server.database_url)))
    with db.writing() as session:
        for key, track in zip(on_each_other, ("a", "a", "b"), strict=True):
            region = session.get_one(t.Region, key)
            region.track, region.is_linked = track, True
    db.engine.dispose()

    notes = client.export_to(file := io.BytesIO(), dive.id, "csv")
    rows = {int(r["region_id"]): r for r in csv.DictReader(io.StringIO(file.getvalue().decode()))}
    assert len({row["track_id"] for row in rows.values()}) == 4
    assert {key: row["animal_id"] for key, row in rows.items()} == {
        **dict.fromkeys(on_each_other, str(on_each_other[0])),
        **dict.fromkeys(swimmer, str(swimmer[0])),
        lost: "",
    }
    assert dive.summary().all.found == 2
    assert any("count as 2 animals" in note and "leaves out 1 of" in note for note in notes)

    for name in ("csv", "coco"):
        marks = files.parse(client.export(dive.id, name)).marks
        assert len({mark.track for mark in marks}) == 3
        assert len({mark.animal for mark in marks} - {""}) == 2
    edited = file.getvalue().replace(f",{on_each_other[2]},0,".encode(), b",mine,0,")
    assert len({mark.track for mark in files.parse(edited).marks}) == 4


def test_a_report_has_each_animal_once_under_its_finest_label(dive):
    client = dive.client
    coarse = client.create_label(NewLabel(name="Echinoidea", kind="organism"))
    client.create_label(NewLabel(name="urchin", parent_id=coarse.id, kind="organism"))
    one = dive.draw(1, 100, 300), dive.draw(2, 100, 300), dive.draw(3, 100, 300)
    for region_id, length in zip(one[1:], (20, 30), strict=True):
        client.set_length(region_id, [90, 60, 90 + length, 60])
    twins = dive.draw(4, 300, 600, "Echinoidea"), dive.draw(5, 300, 600)
    dive.change(range(len(TOPS)), fully_searched=True)
    assert [(row.name, row.found) for row in dive.summary().labels] == [("urchin", 2)]

    tables, _ = report(client, dive.id, "csv")
    (length,) = table(tables, "lengths.csv")
    assert (length["filename"], length["counted_in"], length["length_px"]) == (
        "3.jpg",
        "0.jpg",
        "30.0",
    )
    present = [
        r
        for r in sheet(report(client, dive.id, "dwca")[0], "occurrence")
        if r["individualCount"] != "0"
    ]
    assert [row["individualCount"] for row in present] == ["1", "1"]
    assert b"so that 5 gave a count of 2" in report(client, dive.id, "html")[0]

    client.join_tracks(twins, overrule=True)
    client.split_track(twins[:1])
    assert dive.summary().all.found == 3


def test_an_audit_counts_each_part_once_and_asks_again_for_one_that_has_grown(dive):
    found, missed = [(50, 200), (200, 321), (100, 500)], [(300, 100), (350, 400), (400, 700)]
    dive.draw(1, *found[0]), dive.draw(0, 200, 319), dive.draw(6, *found[2])
    audit = dive.client.create_audit(dive.id)
    assert dive.audit(audit, [found[0], (200, 319.5), found[2], *missed]) == [0, 1, 2, 4, 5]
    row = dive.summary().all
    assert (row.found, row.total.value, row.recall.value) == (3, 6, 0.5)

    dive.change([1], unusable=True)
    assert dive.summary().all.no_total == "The audit needs 1 more image"
    assert dive.audit(audit, [found[0], (200, 319.5), found[2], *missed]) == [2]
    assert dive.summary().all.total.value == 6


def test_an_audit_of_whole_images_as_in_earlier_releases_counts_only_the_parts(dive):
    dive.client.set_frame_rules(dive.id, FrameRules(checks_overlap=False))
    dive.draw(0, 50, 200), dive.draw(1, 50, 200)
    dive.audit(dive.client.create_audit(dive.id), [(50, 200), (350, 400)])
    assert dive.summary().all.total.value == 7
    dive.client.set_frame_rules(dive.id, FrameRules(checks_overlap=True))
    row = dive.summary().all
    assert (row.found, row.total.value, row.recall.value) == (1, 2, 0.5)


@pytest.mark.browser
def test_the_app_shows_which_part_counts(dive, app):
    dive.draw(1, 50, 200)
    dive.change([0, 3, 4, 5, 6], unusable=True)
    audit = dive.client.create_audit(dive.id)
    page = app.open(f"/volumes/{dive.id}/frames", dive.team)
    page.get_by_role("link", name="in part: 3").click()
    expect(page.get_by_text("counts the bright 3")).to_be_visible()
    page.get_by_role("link", name="2.jpg").click()
    expect(page.get_by_role("region", name="Scale and area")).to_contain_text("3.2 m²")
    expect(page.locator(".OwnedPart_part[data-faint]")).to_be_attached()

    first, _ = dive.client.audit_units(audit.id)
    if first.owned_outline is None:
        dive.client.mark_unit(audit.id, first.id, Marking(marks=[], is_done=True, revision=0))
    page = app.open(f"/volumes/{dive.id}/audits/{audit.id}", dive.team)
    expect(page.get_by_text("whose centre is in the bright part")).to_be_visible()
    shade = page.locator(".OwnedPart_elsewhere")
    is_dimmed = "(shade, y) => shade.isPointInFill(new DOMPoint(200, y))"
    assert [shade.evaluate(is_dimmed, y) for y in (100, 260)] == [True, False]
