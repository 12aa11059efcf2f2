"""Audits on a running server, with a simulated auditor who marks from the truth."""

import csv
import io
import zipfile
from collections import Counter

import numpy as np
import pytest

from benthoscope import synthetic
from benthoscope.api.catalogue import NewLabel
from benthoscope.api.client import Client
from benthoscope.api.ecology import AuditMark, Marking
from benthoscope.api.frames import FrameChange
from benthoscope.api.labels import LabelChange
from benthoscope.errors import ConflictError, ForbiddenError, InvalidInputError
from benthoscope.images.decoding import encode_jpeg
from support.surveys import ingested, truth_of, verdict


def new_project(server):
    return Client(server.url, server.token, server.client().create_project("Audit").id)


class Survey:
    """Every fourth animal has not been found, and each image shows 2 square metres."""

    def __init__(self, server, folder):
        self.project_id = server.client().create_project("Audit").id
        self.client, self.truth = (
            Client(server.url, server.token, self.project_id),
            truth_of(folder),
        )
        self.id = ingested(self.client, folder / "images").id
        self.marks = [mark for marks in self.truth.values() for mark in marks]
        self.found = [mark for number, mark in enumerate(self.marks) if number % 4]
        rows = [f"{m.filename},{m.x},{m.y},{m.r},{m.label}" for m in self.found]
        self.give("filename,x,y,r,label", *rows)
        self.give("filename,area", *(f"{name},2" for name in self.truth))

    def give(self, *rows):
        self.client.import_file(self.id, "table", "\n".join(rows).encode())

    def measure(self):
        self.client.wait(self.client.measure(self.id).id)

    def audit(self, audit, units):
        ids = {name: self.client.label(name).id for name in synthetic.LABELS}
        for unit in units:
            marks = [
                AuditMark(x=m.x + 2, y=m.y, r=4, label_id=ids[m.label])
                for m in self.truth[unit.filename]
            ]
            self.client.mark_unit(audit.id, unit.id, Marking(marks=marks, is_done=True, revision=0))

    def summary(self, **wishes):
        return self.client.summary(self.id, **wishes)


@pytest.fixture
def dive(server, survey):
    return Survey(server, survey)


def test_counts_are_only_found_until_an_audit_corrects_them(dive):
    client = dive.client
    unmeasured = dive.summary().all
    assert (unmeasured.found, unmeasured.found_density) == (len(dive.found), None)
    assert "Overlap" in unmeasured.no_total
    dive.measure()
    before = dive.summary().all
    assert (before.total, before.recall, before.no_total) == (None, None, "There is no audit yet")

    audit = client.create_audit(dive.id, 12)
    units = list(client.audit_units(audit.id))
    assert [unit.unmarked for unit in units] == [None] * 12
    dive.audit(audit, units[1:])
    assert (dive.summary().audit.done, dive.summary().all.total) == (0, None)
    dive.audit(audit, units[:1])
    sampled = {unit.filename for unit in units}
    missed = sum(m.filename in sampled for m in dive.marks if m not in dive.found)
    after = dive.summary(precision=0.01).all
    assert (after.found, after.total.value) == (len(dive.found), len(dive.found) + 2 * missed)
    assert after.total.low < after.total.value < after.total.high
    assert after.density.value == pytest.approx(after.total.value / 48)
    assert after.recall.value == pytest.approx(after.found / after.total.value)
    assert (after.more_units, dive.summary(precision=0.5).all.more_units) == (12, 0)

    # What is found later changes the found count, and not the frozen one.
    late = dive.marks[0]
    dive.give("filename,x,y,r,label", f"{late.filename},{late.x},{late.y},{late.r},litter")
    later = dive.summary()
    assert (later.all.found, later.all.total) == (after.found + 1, after.total)
    assert "Too rare" in later.labels[-1].no_total

    client.resize_audit(audit.id, 1000)
    dive.audit(audit, list(client.audit_units(audit.id))[12:])
    *confirmed, litter = dive.summary().labels
    # The auditor saw every image and no litter, so the totals would not add up with it.
    assert (litter.name, litter.total) == ("litter", None)
    assert "Start a new audit" in litter.no_total
    totals = {each.name: [*dict(each.total).values()] for each in confirmed}
    for name in synthetic.LABELS:
        assert totals[name] == pytest.approx([sum(mark.label == name for mark in dive.marks)] * 3)
    assert dive.summary().all.recall.value == pytest.approx(len(dive.found) / len(dive.marks))


def test_an_audit_follows_exclusions_levels_and_an_archive(dive, server):
    client = dive.client
    parent = client.create_label(NewLabel(name="Echinodermata", rank="phylum"))
    dive.measure()
    audit = client.create_audit(dive.id, 24)
    first, *others = client.audit_units(audit.id)
    dive.audit(audit, others)
    client.change_frames(dive.id, FrameChange(image_ids=[first.image_id], unusable=True))
    true = len(dive.marks) - len(dive.truth[first.filename])
    for name in synthetic.LABELS:
        client.change_label(client.label(name).id, LabelChange(parent_id=parent.id))
    summary = dive.summary(level="phylum")
    (phylum,) = summary.labels
    assert (summary.area_m2, summary.audit.done) == (46, 23)
    assert (phylum.name, phylum.density.value) == (parent.name, pytest.approx(true / 46))

    before = [(each.name, each.total, each.recall) for each in dive.summary().labels]
    client.archive_to(archive := io.BytesIO(), images=False)
    client.delete_volume(dive.id)
    home = new_project(server)
    (volume,) = home.restore(archive.getvalue()).volume_ids
    assert [(each.name, each.total, each.recall) for each in home.summary(volume).labels] == before


def test_unreviewed_frames_are_not_empty_ones_and_transects_stand_apart(server, small_survey):
    client = new_project(server)
    volume = ingested(client, small_survey / "images").id
    images = sorted(client.images(volume), key=lambda image: image.filename)
    rows = [f"{image.filename},2,{'AABBB'[n]}" for n, image in enumerate(images)]
    client.import_file(volume, "nav", "\n".join(["filename,area,transect", *rows]).encode())
    client.wait(client.measure(volume).id)
    places = [(0, 20), (0, 90), (2, 20), (2, 90), (2, 160)]
    client.submit(
        [
            verdict("accept", image_id=images[n].id, circle={"x": x, "y": 50, "r": 9})
            for n, x in places
        ]
    )
    client.change_frames(volume, FrameChange(image_ids=[images[1].id], fully_searched=True))
    assert [(frame.review, frame.found) for frame in client.counts(volume)] == [
        ("partial", 2),
        ("complete", 0),
        ("partial", 3),
        ("unreviewed", 0),
        ("unreviewed", 0),
    ]
    assert client.summary(volume).all.found_density is None
    drawn_on = [images[0].id, images[2].id]
    client.change_frames(volume, FrameChange(image_ids=drawn_on, fully_searched=True))
    summary = client.summary(volume)
    assert [(each.name, each.found_density) for each in summary.transects] == [
        ("A", 0.5),
        ("B", 1.5),
    ]
    assert summary.all.found_density == pytest.approx(5 / 6)
    assert dict(summary.all.between_transects) == pytest.approx(
        {"transects": 2, "mean": 1, "sd": 0.5**0.5}
    )
    assert "Unreviewed frames, which found densities leave out: 2" in summary.notes


def test_a_large_image_is_audited_in_tiles_that_share_no_animal(server):
    client = new_project(server)
    volume = client.create_volume("large").id
    image = client.upload_image(
        volume, "a.jpg", encode_jpeg(np.zeros((1600, 3000, 3), np.uint8))
    ).image
    places = [(0, 0), (1500, 800), (3000, 1600), (1499, 1600)]
    client.submit(
        [verdict("accept", image_id=image.id, circle={"x": x, "y": y, "r": 9}) for x, y in places]
    )
    audit = client.create_audit(volume)
    assert (audit.is_tiled, audit.units, audit.size) == (True, 4, 4)
    units, nothing = list(client.audit_units(audit.id)), Marking(marks=[], is_done=True, revision=0)
    shown = [m for unit in units for m in client.mark_unit(audit.id, unit.id, nothing).unmarked]
    assert sorted((mark.x, mark.y) for mark in shown) == sorted(places)

    corner = next(unit for unit in units if unit.tile.left == unit.tile.top == 0)

    def mark(x, revision):
        marking = Marking(marks=[AuditMark(x=x, y=3, r=5)], revision=revision)
        return client.mark_unit(audit.id, corner.id, marking)

    with pytest.raises(InvalidInputError, match="outside the tile"):
        mark(1600, 0)
    marked = mark(3, 0)
    assert (marked.is_done, marked.unmarked, mark(3, 0)) == (True, [], marked)
    with pytest.raises(ConflictError, match="meanwhile"):
        mark(400, 0)


def test_marks_without_a_label_take_nothing_from_the_labels_that_were_found(dive):
    dive.measure()
    audit = dive.client.create_audit(dive.id, 24)
    for unit in dive.client.audit_units(audit.id):
        marks = [AuditMark(x=m.x, y=m.y, r=m.r) for m in dive.truth[unit.filename]]
        dive.client.mark_unit(audit.id, unit.id, Marking(marks=marks, is_done=True, revision=0))
    summary, missed = dive.summary(), len(dive.marks) - len(dive.found)
    totals = {each.name: each.total.value for each in summary.labels}
    assert totals == pytest.approx(Counter(m.label for m in dive.found) | {"unlabelled": missed})
    assert (
        f"Audit marks without a label, which no label's total includes: {missed}" in summary.notes
    )

    dive.client.create_audit(dive.id)
    assert "Earlier audits, which were set aside: 1" in dive.summary().notes
    with pytest.raises(ConflictError, match="newer audit"):
        dive.audit(audit, [unit])


def test_a_zone_is_left_out_of_counts_marks_and_area(dive, http):
    dive.measure()
    dive.audit(audit := dive.client.create_audit(dive.id, 24), dive.client.audit_units(audit.id))
    for left, right in ((0, 0.3), (0.2, 0.5)):
        zone = {"left": left, "top": 0, "right": right, "bottom": 1}
        project = {"Benthoscope-Project": str(dive.project_id)}
        http.post(f"/volumes/{dive.id}/zones", json=zone, headers=project).raise_for_status()
    summary = dive.summary()
    assert summary.area_m2 == pytest.approx(24)
    assert summary.all.found == sum(mark.x > 224 for mark in dive.found)
    assert summary.all.total.value == pytest.approx(sum(mark.x + 2 > 224 for mark in dive.marks))
    dive.client.report_to(tables := io.BytesIO(), dive.id, "csv")
    units = [*csv.DictReader(io.StringIO(zipfile.ZipFile(tables).read("audit.csv").decode()))]
    sums = [sum(int(unit[column]) for unit in units) for column in ("frozen_found", "marked")]
    assert sums == pytest.approx([summary.all.found, summary.all.total.value])


def test_a_program_cannot_pass_for_a_person(dive):
    dive.measure()
    audit = dive.client.create_audit(dive.id, 1)
    (unit,) = dive.client.audit_units(audit.id)
    dive.audit(audit, [unit])
    dive.client.act_as("script")
    dive.client.mark_unit(audit.id, unit.id, Marking(marks=[], revision=1))
    notes = dive.client.report_to(io.BytesIO(), dive.id, "csv")
    assert "Audit units that a model or program marked, not a person: 1" in notes
    with pytest.raises(ForbiddenError, match="Only a person"):
        dive.client.change_frames(
            dive.id, FrameChange(image_ids=[unit.image_id], fully_searched=True)
        )
