"""Searches, imports and audits that release 0.4.0 stored get the corrected states."""

import pytest
from alembic.command import upgrade
from sqlalchemy import select, text

from benthoscope.errors import ConflictError
from benthoscope.settings import Settings
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, alembic_config, database_url
from benthoscope_gateway.ecology.census import take_census
from benthoscope_gateway.exchange.import_coverage import import_page
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.jobs.finishing import UNKNOWN_OUTCOME, finish_review

DAY, NEXT_DAY = "2026-01-05 09:00:00.000000", "2026-01-06 09:00:00.000000"
SEARCH = {"job_id": 1, "round": 1, "model_id": 1, "phase": "search"}


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def db(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    database = Database(database_url(Settings(data_dir=tmp_path, database_url=url)))
    yield database
    database.engine.dispose()


class Release:
    """Writes rows of the schema of 0.4.0."""

    def __init__(self, session):
        self._session = session
        upgrade(alembic_config(session.connection()), "0005")
        self.add("projects", id=1, name="p", key="k", created_at=DAY)
        self.add("agents", id=1, name="diver", kind="person", created_at=DAY)
        self.add("agents", id=2, name="import of dive.csv", kind="imported", created_at=DAY)
        manifest = '{"labels": [""]}'
        self.add("models", id=1, project_id=1, key="m", manifest=manifest, created_at=DAY)

    def add(self, table, **row):
        columns, values = (", ".join(map(form.format, row)) for form in ('"{}"', ":{}"))
        self._session.execute(text(f'INSERT INTO "{table}" ({columns}) VALUES ({values})'), row)

    def volume(self, key):
        """It has the job with its own id, and the images 10 * key + 1 to 3."""
        self.add("volumes", id=key, project_id=1, name="v", collection=f"c{key}", created_at=DAY)
        self.add(
            "jobs", id=key, volume_id=key, settings="{}", round=1, height_ratio=1, created_at=DAY
        )
        for n in (1, 2, 3):
            image = {"filename": f"{n}.jpg", "key": "k", "sha256": "s", "width": 9, "height": 9}
            flags = {"unusable": False, "fully_searched": False}
            self.add("images", id=10 * key + n, volume_id=key, **image, **flags)

    def task(self, key, volume, **kind):
        lists = {"phases": "[]", "losses": "[]", "paces": "{}"}
        state = {"name": f"t{key}", "state": "succeeded", "attempt": 1, "done": 3, "total": 3}
        self.add("tasks", id=key, volume_id=volume, created_at=DAY, **lists, **state, **kind)

    def region(self, key, image, agent=None, verdict_key="v"):
        place = {"shape": "circle", "points": "[1, 2, 3]", "x": 1, "y": 2, "r": 3, "refined": False}
        status = "accepted" if agent else "unreviewed"
        self.add("regions", id=key, image_id=image, status=status, created_at=DAY, **place)
        if agent:
            answer = {"key": verdict_key, "decision": "accept", "label_ids": "[]"}
            about = {"volume_id": image // 10, "region_id": key, "agent_id": agent}
            self.add("verdicts", created_at=NEXT_DAY, **about, **answer)

    def searched_volume(self, key, answered_by):
        """The detector found one candidate, in the first image."""
        self.volume(key)
        self.task(key, key, **SEARCH | {"job_id": key})
        for n in (1, 2, 3):
            self.add("task_images", task_id=key, image_id=10 * key + n, done=True)
        self.region(key, 10 * key + 1, answered_by)
        self.add("scores", region_id=key, job_id=key, round=1, value=0.5, model_id=1)


def reviews(session, volume_id):
    census = take_census(session, session.get_one(t.Volume, volume_id))
    return [frame.review for frame in census.frames]


def test_stored_searches_imports_and_audits_are_corrected(db):
    with db.writing() as session:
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
    db.migrate()

    with db.writing() as session:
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
