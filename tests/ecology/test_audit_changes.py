"""What becomes of an audit's totals when frames and annotations change after it began."""

import pytest

from benthoscope.api.catalogue import NewLabel
from benthoscope.api.ecology import AuditMark, Marking
from support.scenes.sparse_survey import SparseSurvey

FRAMES = 14


@pytest.fixture
def dive(server, tmp_path):
    """One urchin has been found in each frame."""
    survey = SparseSurvey(server, tmp_path, [0] * FRAMES)
    survey.give_animals(range(FRAMES), searched="all")
    return survey


def mark(dive, audit, xs=(150,), label="urchin"):
    """Finish the units that wait, with marks at those places. Return how many there were."""
    marks = [AuditMark(x=x, y=100, r=8, label_id=dive.client.label(label).id) for x in xs]
    units = [unit for unit in dive.client.audit_units(audit.id) if not unit.is_done]
    for unit in units:
        dive.client.mark_unit(audit.id, unit.id, Marking(marks=marks, is_done=True, revision=0))
    return len(units)


def number_of(dive, unit):
    return [image.id for image in dive.images].index(unit.image_id)


def test_a_frame_that_comes_to_be_counted_does_not_undo_the_audit(dive):
    audit = dive.client.create_audit(dive.id, 10)
    first, second, *_ = (number_of(dive, unit) for unit in dive.client.audit_units(audit.id))
    dive.change([first], unusable=True)
    mark(dive, audit, xs=(150, 50))
    assert dive.summary().all.total.value == 2 * (FRAMES - 1)

    dive.change([first], unusable=False)
    summary = dive.summary()
    assert (summary.audit.done, summary.audit.size, summary.all.total.value) == (10, 11, 2 * FRAMES)

    dive.change([second], unusable=True)
    summary = dive.summary()
    assert (summary.audit.done, summary.audit.size) == (9, 10)
    assert summary.all.no_total == "The audit needs 1 more image"
    assert mark(dive, audit, xs=(150, 50)) == 1
    assert dive.summary().all.total.value == 2 * (FRAMES - 1)


@pytest.mark.long
def test_excluding_a_frame_brings_in_the_one_that_it_overlapped_and_keeps_the_totals(dive):
    for image in dive.images:
        twin = (dive.folder / image.filename).read_bytes() + b"\0"
        dive.client.upload_image(dive.id, f"{image.filename}.twin.jpg", twin, keep_copies=True)
    dive.client.wait(dive.client.measure(dive.id).id)
    audit = dive.client.create_audit(dive.id, FRAMES)
    assert mark(dive, audit) == dive.summary().frames.overlapping == FRAMES
    dive.change([0], unusable=True)
    summary = dive.summary()
    assert (summary.audit.done, summary.audit.size) == (FRAMES - 1, FRAMES)
    assert summary.all.total.value == FRAMES  # The excluded frame's animal counts in its twin.


def test_a_total_is_never_below_what_has_been_found(dive):
    mark(dive, dive.client.create_audit(dive.id, 10))
    before = dive.summary().all.total
    assert before.value == FRAMES
    assert before.high > FRAMES + 1

    dive.draw(0, "urchin")
    row = dive.summary().all
    assert [*dict(row.total).values()] == [FRAMES + 1, FRAMES + 1, before.high]
    assert row.density.value == row.found_density

    dive.give_animals(range(FRAMES), x=200)
    row = dive.summary().all
    assert (row.found, row.total, row.density) == (2 * FRAMES + 1, None, None)
    assert "Start a new audit" in row.no_total


def test_wrong_annotations_that_the_audit_shows_lower_the_total(dive):
    audit = dive.client.create_audit(dive.id, 10)
    first = next(dive.client.audit_units(audit.id))
    dive.client.mark_unit(audit.id, first.id, Marking(marks=[], is_done=True, revision=0))
    mark(dive, audit)
    row = dive.summary().all
    assert (row.found, row.total.value) == (FRAMES, pytest.approx(0.9 * FRAMES))
    assert 9 <= row.total.low < row.total.value
    assert row.recall.value == 1


@pytest.mark.long
def test_an_audit_that_confirms_too_few_annotations_gives_no_total(dive):
    dive.give_animals(range(FRAMES), x=200)
    mark(dive, dive.client.create_audit(dive.id, FRAMES))
    assert "fewer marks than there are annotations" in dive.summary().all.no_total


@pytest.mark.long
def test_images_that_are_added_later_hold_the_totals_back(dive):
    mark(dive, dive.client.create_audit(dive.id, 10))
    data = (dive.folder / "00.jpg").read_bytes() + b"\0"
    dive.client.upload_image(dive.id, "later/a.jpg", data)
    dive.client.wait(dive.client.measure(dive.id).id)
    assert "Images have been added" in dive.summary().all.no_total


@pytest.mark.long
def test_a_survey_of_burrows_has_a_total_and_no_animals(server, tmp_path):
    dive = SparseSurvey(server, tmp_path)
    dive.client.create_label(NewLabel(name="burrow", kind="trace"))
    dive.give_animals(range(8), "burrow", searched="all")
    mark(dive, dive.client.create_audit(dive.id), xs=(150, 50), label="burrow")
    summary = dive.summary()
    assert (summary.headline.name, summary.headline.total.value) == ("burrow", 16)
    assert (summary.headline.recall.value, summary.all.total.value) == (0.5, 0)


def test_an_interval_does_not_reach_below_the_animals_that_have_been_seen(dive):
    audit = dive.client.create_audit(dive.id, 12)
    first = next(dive.client.audit_units(audit.id))
    marks = [AuditMark(x=x, y=100, r=2) for x in range(10, 200, 10)]
    dive.client.mark_unit(audit.id, first.id, Marking(marks=marks, is_done=True, revision=0))
    mark(dive, audit)
    row = dive.summary().all
    assert row.total.low == FRAMES + 18
    assert row.recall.high == pytest.approx(FRAMES / (FRAMES + 18))
