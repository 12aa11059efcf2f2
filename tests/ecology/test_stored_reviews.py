"""Searches, imports and audits that release 0.4.0 stored get the corrected states."""

import pytest
from sqlalchemy import select

from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.ecology.corrections import corrections_of
from benthoscope_gateway.ecology.counts import count_volume
from benthoscope_gateway.exchange.import_coverage import import_page
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.jobs.finishing import UNKNOWN_OUTCOME, finish_review
from support.stored_rows import DAY, Release


def reviews(session, volume_id):
    counts = count_volume(session, session.get_one(t.Volume, volume_id))
    return [frame.review for frame in counts.frames]


def test_stored_searches_imports_and_audits_are_corrected(empty_db):
    with empty_db.writing() as session:
        old = Release(session)
        old.searched_volume(1, answered_by=1)
        old.add("skipped_files", volume_id=1, filename="3.jpg", reason="It is missing")
        old.searched_volume(2, answered_by=None)
        # Relinking has emptied the list of skipped files.
        old.searched_volume(3, answered_by=1)
        old.task(9, 3, round=0, phase="relink")

        old.volume(4)
        old.region(4, 42, agent=2, verdict_key=f"import-{'a' * 16}-{'b' * 32}")
        old.add("audits", id=1, volume_id=4, seed=1, size=2, is_tiled=False, created_at=DAY)
        for key, image, done_by in ((1, 42, None), (2, 41, 1), (3, 43, None)):
            lists = dict.fromkeys(("tile", "found", "likely", "marks"), "[]")
            unit = {"audit_id": 1, "image_id": image, "revision": 0, "done_by_id": done_by}
            old.add("audit_units", id=key, **unit, **lists)
    empty_db.migrate()

    with empty_db.writing() as session:
        skipped = select(t.TaskImage.image_id, t.TaskImage.skipped_reason)
        assert dict(session.execute(skipped.where(~t.TaskImage.was_searched)).all()) == {
            13: "It is missing",
            32: UNKNOWN_OUTCOME,
            33: UNKNOWN_OUTCOME,
        }
        assert reviews(session, 1) == ["complete", "complete", "unreviewed"]
        assert reviews(session, 2) == ["unreviewed"] * 3
        assert reviews(session, 3) == ["partial", "unreviewed", "unreviewed"]
        with pytest.raises(ConflictError, match="Search the other images first"):
            finish_review(session, Caller(1, 1), session.get_one(t.Job, 3))

        (record,) = import_page(session, session.get_one(t.Volume, 4), Paging(9)).items
        assert (record.name, record.listed, record.images) == ("dive.csv", 1, 3)
        assert record.searched is None
        passed_over = select(t.AuditUnit.id).where(t.AuditUnit.passed_over)
        assert session.scalars(passed_over).all() == [1]


def test_stored_audit_marks_give_the_same_totals(empty_db):
    with empty_db.writing() as session:
        old = Release(session)
        old.volume(1)
        old.add("audits", id=1, volume_id=1, seed=1, size=3, is_tiled=False, created_at=DAY)
        # One animal was found in each image. In the first, a missed one lies within its circle.
        marks = {11: "[[3, 3, 2], [4, 3, 2]]", 12: "[[3.2, 3, 1], [8, 8, 1]]", 13: "[[3, 3, 2]]"}
        for image_id, own in marks.items():
            lists = {"tile": "[0, 0, 9, 9]", "found": "[[3, 3, 2]]", "likely": "[]", "marks": own}
            old.add("audit_units", audit_id=1, image_id=image_id, revision=1, done_by_id=1, **lists)
    empty_db.migrate()

    with empty_db.snapshot() as session:
        counts = count_volume(session, session.get_one(t.Volume, 1))
        estimates = corrections_of(session, session.get_one(t.Audit, 1), counts).of("all", 0.1)
    assert (estimates.total.value, estimates.recall.value) == (5, 3 / 5)
