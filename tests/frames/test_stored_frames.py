"""What is stored about a volume's frames always equals a fresh computation."""

import sqlite3
from datetime import UTC, datetime

import pytest
from sqlalchemy import delete, func, select, text, update

from benthoscope.api.review import Status
from benthoscope.settings import Settings
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url, insert_rows
from benthoscope_gateway.db.derived import DerivedValues
from benthoscope_gateway.db.triggers import WATCHES, remove_triggers
from benthoscope_gateway.ecology.counts import count_page
from benthoscope_gateway.ecology.review_facts import gather_review_facts
from benthoscope_gateway.frames.derived import derive_frames, frame_index
from benthoscope_gateway.frames.frames import neighbours_of
from benthoscope_gateway.frames.overlap.pairs import overlap_page
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.labels.tree import ensure_label

NOON = datetime(2024, 6, 3, 12, tzinfo=UTC)
DOTS = [100, 50, 200, 50]


def image_row(number, **columns):
    size = {"width": 400, "height": 300, "altitude_m": 2, "seabed_share": 1}
    names = {"filename": f"{number}.jpg", "key": "", "sha256": f"{number}" * 8}
    return {"id": number, "volume_id": 1, **names, **size, **columns}


def add(table, **columns):
    return lambda session: insert_rows(session, table, [columns])


def change(table, row_id, **values):
    return lambda session: session.execute(update(table).filter_by(id=row_id).values(values))


def remove(table, **columns):
    return lambda session: session.execute(delete(table).filter_by(**columns))


def all_of(*writes):
    return lambda session: [write(session) for write in writes]


def drawing(number, image_id):
    circle = {"x": 50, "y": 50, "r": 9}
    region = {"id": number, "image_id": image_id, "points": [50, 50, 9], **circle}
    verdict = {"volume_id": 1, "agent_id": 1, "key": f"{number}", "decision": "accept"}
    return all_of(
        add(t.Region, **region, status=Status.ACCEPTED),
        add(t.Verdict, **verdict, region_id=number, label_ids=[], circle=circle),
    )


SEARCH = {"job_id": 1, "round": 1, "model_id": 1}
TASK = {"project_id": 1, "kind": "detect", "title": "", "phases": ["search"], "phase": "search"}
# Each is made in turn, and each changes what the pages show.
CHANGES = {
    "optics": change(t.Volume, 1, optics={"field_of_view_deg": 60, "laser_spacing_m": 0.5}),
    "a new image": add(t.Image, **image_row(10, filename="0.jpg")),
    "a time": change(t.Image, 5, taken_at=NOON),
    "a transect": change(t.Image, 6, transect="east"),
    "a name": change(t.Image, 4, filename="44.jpg"),
    "a footprint": change(t.Image, 6, area_m2=400),
    "a confirmed scale": change(t.Image, 6, confirmed_scale=(400 / 120_000) ** 0.5),
    "a measurement": change(t.Image, 5, measured_after="", seabed_share=0.5),
    "found dots": change(t.Image, 1, found_dots=DOTS),
    "confirmed dots": change(t.Image, 1, dot_ruling="confirmed"),
    "drawn dots": change(t.Image, 2, drawn_dots=DOTS),
    "a zone": add(t.Zone, volume_id=1, left=0.9, top=0, right=1, bottom=1),
    "an overlap": add(t.Overlap, image_id=2, earlier_id=1, motion=[1, 0, 0, 0.2]),
    "a second overlap": add(t.Overlap, image_id=3, earlier_id=2, motion=[1, 0, 0, 0.2]),
    "another motion": change(t.Overlap, 2, motion=[1, 0, 0, 0.3]),
    "a zone on overlap": add(t.Zone, volume_id=1, left=0, top=0, right=0.5, bottom=0.1),
    "an exclusion": change(t.Image, 1, unusable=True),
    "a ruling": add(t.OverlapRuling, image_id=3, earlier_id=2),
    "no ruling": remove(t.OverlapRuling),
    "a rule": change(t.Volume, 1, frame_rules={"checks_overlap": False}),
    "no zone": remove(t.Zone),
    "a drawing on the first frame": drawing(1, image_id=5),
    "a drawing after a gap": drawing(2, image_id=2),
    "a searched gap": change(t.Image, 10, fully_searched=True),
    "an import": all_of(
        add(t.Import, id=1, volume_id=1, name="table", source="table", searched="all"),
        add(t.ImportImage, import_id=1, image_id=3, is_listed=True),
    ),
    "an import's answer": change(t.Import, 1, searched=None),
    "a finished review": all_of(
        add(t.Job, id=1, volume_id=1, settings={}),
        add(t.Model, id=1, project_id=1, key="model", manifest={"labels": [""]}),
        add(t.Task, id=1, volume_id=1, **TASK, **SEARCH),
        add(t.TaskImage, task_id=1, image_id=2, done=True, reviewed_by_id=1),
    ),
    "a label": add(t.RegionLabel, region_id=2, label_id=1),
    "a score": add(t.Score, region_id=2, value=0.5, **SEARCH),
    "a rejection": change(t.Region, 2, status=Status.REJECTED),
    "a reopened review": change(t.TaskImage, 1, reviewed_by_id=None),
    "a deleted image": remove(t.Image, id=5),
}


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def db(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    database = Database(database_url(Settings(data_dir=tmp_path, database_url=url)))
    database.migrate()
    with database.writing() as session:
        insert_rows(session, t.Project, [{"name": "Stored"}])
        insert_rows(session, t.Agent, [{"name": "diver", "kind": "person"}])
        insert_rows(session, t.Volume, [{"project_id": 1, "name": "Dive"}])
        insert_rows(session, t.Image, [image_row(number) for number in range(1, 7)])
        insert_rows(session, t.LabelTree, [{"project_id": 1, "name": "Fauna"}])
        ensure_label(session, 1, "urchin")
    yield database
    database.engine.dispose()


def all_pages(read_page, limit):
    page = read_page(Paging(limit))
    items = page.items
    while page.next_cursor:
        page = read_page(Paging(limit, page.next_cursor))
        items += page.items
    return items


def shown(session):
    volume = session.get_one(t.Volume, 1)
    counts = all_pages(lambda paging: count_page(session, volume, None, paging), 4)
    pairs = all_pages(lambda paging: overlap_page(session, volume, paging, None), 1)
    return counts, pairs, neighbours_of(session, session.get_one(t.Image, 3))


def are_stored(session):
    return [DerivedValues(session, 1, topic).are_current for topic in t.Topic]


def checked_pages(db):
    """Return what the pages show, which must be the same whether it is computed or stored."""
    with db.reading() as session:  # Only a snapshot uses what is stored.
        fresh, volume = shown(session), session.get_one(t.Volume, 1)
        # Any session keeps the stored parts of the chains that have not changed.
        assert frame_index(session, volume).along_path() == derive_frames(session, volume)
    with db.snapshot() as session:
        assert shown(session) == fresh
    with db.snapshot() as session:
        assert all(are_stored(session))
        assert shown(session) == fresh
    return fresh


def test_every_kind_of_change_reaches_the_stored_values(db):
    before = checked_pages(db)
    for name, write in CHANGES.items():
        with db.writing() as session:
            write(session)
        after = checked_pages(db)
        assert after != before, name
        before = after

    with db.writing() as session:
        session.execute(delete(t.Volume))
        assert {session.scalar(select(func.count(table.id))) for table in t.DERIVED} == {0}


def test_changes_made_during_a_computation_or_without_triggers_are_not_missed(db):
    def counted():
        return sum(frame.is_counted for frame in checked_pages(db)[0])

    def exclude(image_id):
        with db.writing() as session:
            change(t.Image, image_id, unusable=True)(session)

    with db.snapshot() as session:
        shown(session)
        exclude(1)
    assert counted() == 5

    # A slow reader must not store its older values over those of a later one.
    exclude(2)
    with db.snapshot() as slow:
        shown(slow)
        with db.writing() as session:
            session.execute(text("UPDATE images SET unusable = FALSE"))
        assert counted() == 6
    assert counted() == 6

    # As during a migration.
    with db.writing() as session:
        remove_triggers(session.connection())
    exclude(3)
    db.migrate()
    assert counted() == 5
    db.migrate()
    with db.snapshot() as session:
        assert all(are_stored(session))


@pytest.mark.parametrize("db", ["sqlite"], indirect=True)
def test_triggers_watch_every_column_that_stored_values_are_computed_from(db):
    read = {topic: set() for topic in t.Topic}
    computations = {t.Topic.FRAMES: derive_frames, t.Topic.REVIEWS: gather_review_facts}
    for write in CHANGES.values():
        with db.writing() as session:
            write(session)
            volume = session.get_one(t.Volume, 1)
            connection = session.connection().connection.driver_connection
            for topic, compute in computations.items():

                def note(action, table, column, *_, topic=topic):
                    if action == sqlite3.SQLITE_READ and column:
                        read[topic].add((table, column))
                    return sqlite3.SQLITE_OK

                connection.set_authorizer(note)
                compute(session, volume)
                connection.set_authorizer(None)

    never_changed = {("agents", "id"), ("agents", "kind"), ("tasks", "id")}
    never_changed |= {("json_each", "value"), ("sqlite_master", "ROWID")}  # a list of ids
    for topic, columns in read.items():
        watched = {
            (watch.table.__tablename__, name)
            for watch in WATCHES
            if topic in watch.topics
            for name in watch.columns or watch.table.__table__.columns.keys()
        }
        assert ("images", "volume_id") in columns
        assert columns - watched - never_changed == set(), topic
