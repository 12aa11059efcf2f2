"""The shapes and corrections that 0.4.0 stored keep their meaning."""

import json

import pytest
from alembic.command import upgrade
from sqlalchemy import select, text

from benthoscope.geometry.messages import from_message
from benthoscope.geometry.shapes import Disc, Geometry, Shape
from benthoscope.settings import Settings
from benthoscope_gateway.annotations.annotations import annotation_page
from benthoscope_gateway.annotations.verdicts import settle
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database, database_url
from benthoscope_gateway.db.schema import alembic_config
from benthoscope_gateway.http.paging import Paging
from benthoscope_gateway.jobs.training_set import training_set
from benthoscope_gateway.labels.tree import taxonomy_of

DAY = "'2026-01-05 09:00:00'"
SOURCE = "import-0123456789abcdef"
TRIANGLE = [0, 0, 40, 0, 10, 40]
ITS_CIRCLE, MOVED = [20, 20, 20], [25, 20, 20]
# Each region's shape and outline, the circle of its last verdict, and that verdict's key. Each
# lies on an image of its own, and an import has first given a polygon its circle.
REGIONS = {
    1: ("polygon", TRIANGLE, None, f"{SOURCE}-b@c"),
    2: ("polygon", TRIANGLE, MOVED, "import-by-my-script"),
    3: ("polygon", TRIANGLE, ITS_CIRCLE, "confirmed"),
    4: ("point", None, None, "triage 1 item 4"),
    5: ("point", None, ITS_CIRCLE, "fitted"),
    6: ("circle", TRIANGLE, ITS_CIRCLE, "detected and confirmed"),
    7: ("circle", TRIANGLE, MOVED, "detected and moved"),
}
# The shape and the outline that 0.4.0 exported.
EXPORTED = [
    ("polygon", TRIANGLE),
    ("circle", None),
    ("polygon", TRIANGLE),
    ("point", None),
    ("circle", None),
    ("circle", TRIANGLE),
    ("circle", None),
]


def as_json(value):
    return f"'{json.dumps(value)}'" if value else "NULL"


def rows_of_0_4_0():
    yield f"projects (id, name, key, created_at) VALUES (1, 'p', 'k', {DAY})"
    yield f"volumes (id, project_id, name, collection, created_at) VALUES (1, 1, 'v', 'c', {DAY})"
    yield f"agents (id, name, kind, created_at) VALUES (1, 'diver', 'person', {DAY})"
    yield "label_trees (id, project_id, name) VALUES (1, 1, 'tree')"
    for n, (shape, outline, corrected, key) in REGIONS.items():
        yield (
            "images (id, volume_id, filename, key, sha256, width, height, unusable, fully_searched)"
            f" VALUES ({n}, 1, '{n}.jpg', 'k', 's', 400, 300, FALSE, FALSE)"
        )
        verdicts = {f"{SOURCE}-{n}": ITS_CIRCLE} if shape == "polygon" else {}
        verdicts[key] = corrected
        x, y, r = corrected or ITS_CIRCLE
        yield (
            "regions (id, image_id, shape, points, outline, x, y, r, status, refined, created_at) "
            f"VALUES ({n}, {n}, '{shape}', '{ITS_CIRCLE}', {as_json(outline)}, {x}, {y}, {r}, "
            f"'accepted', {any(verdicts.values())}, {DAY})"
        )
        for verdict_key, circle in verdicts.items():
            stored = as_json(circle and Disc(*circle)._asdict())
            yield (
                "verdicts (volume_id, region_id, agent_id, key, decision, label_ids, circle, "
                f"created_at) VALUES (1, {n}, 1, '{verdict_key}', 'accept', '[]', {stored}, {DAY})"
            )


@pytest.fixture(params=["sqlite", pytest.param("postgresql", marks=pytest.mark.stack)])
def session(request, tmp_path):
    url = request.getfixturevalue("postgres_url") if request.param == "postgresql" else None
    db = Database(database_url(Settings(data_dir=tmp_path, database_url=url)))
    with db.writing() as writing:
        upgrade(alembic_config(writing.connection()), "0005")
        for row in rows_of_0_4_0():
            writing.execute(text(f"INSERT INTO {row}"))
    db.migrate()
    with db.writing() as writing:
        yield writing
    db.engine.dispose()


def test_stored_shapes_corrections_and_origins_keep_their_meaning(session):
    volume = session.get_one(t.Volume, 1)
    # The same holds once the regions have been worked out anew from their verdicts.
    for _ in range(2):
        annotations = annotation_page(session, volume, Paging(9)).items
        assert [(each.shape, each.outline) for each in annotations] == EXPORTED
        assert [each.outline_source for each in annotations[:4]] == ["drawn", None, "drawn", None]
        assert [each.x for each in annotations] == [20, 25, 20, 20, 20, 20, 25]
        assert list(session.scalars(select(t.Region.id).where(t.Region.is_point))) == [4]
        settle(session, REGIONS, taxonomy_of(session, 1))

    samples = training_set(session, t.Job(volume_id=1, volume=volume, settings={}), None)
    shapes = [[*map(from_message, image.geometries.values())] for image in samples.images]
    triangle, point = Geometry(Shape.POLYGON, tuple(TRIANGLE)), Geometry(Shape.POINT, (20, 20))
    assert shapes == [[triangle], [], [triangle], [point], [], [], []]

    origins = {v.key: (v.origin, v.source) for v in session.scalars(select(t.Verdict))}
    assert origins[f"{SOURCE}-1"] == origins[f"{SOURCE}-b@c"] == ("import", SOURCE)
    assert origins["triage 1 item 4"] == ("triage", None)
    assert origins["import-by-my-script"] == origins["confirmed"] == ("review", None)


def test_a_polygon_that_a_detector_found_stays_automatic_when_it_is_accepted(session):
    session.get_one(t.Region, 3).patch_key = "patches"
    settle(session, [3], taxonomy_of(session, 1))
    assert session.get_one(t.Region, 3).outline_source == "automatic"
