"""The scores that release 0.4.0 stored become detections, with a shape only where it is certain."""

import json

from sqlalchemy import select, text

from benthoscope.geometry.shapes import Geometry, Shape
from benthoscope_gateway.db import tables as t
from support.stored_rows import DAY, SEARCH, Release

PROPOSING, SEARCHING = 1, 2
TRIANGLE, BOX = (0.0, 0.0, 9.0, 0.0, 4.0, 8.0), (0.0, 0.0, 40.0, 0.0, 40.0, 20.0, 0.0, 20.0)


def add_region(old, key, task, r, rounds, outline=None, shape="circle", patch_r=None, job=1):
    """The task gave it its shape, and cut its patch when its radius was `patch_r`."""
    old.add(
        "regions",
        id=key,
        image_id=10 * job + 1,
        shape=shape,
        points=json.dumps([20, 10, r]),
        outline=outline and json.dumps(outline),
        x=25,
        y=15,
        r=99,
        refined=True,  # as a reviewer has corrected it
        status="accepted",
        patch_key=task and f"volumes/c{job}/tasks/t{task}/11.patches",
        patch_side=max(3 * (patch_r or r), 48),
        created_at=DAY,
    )
    for number in rounds:
        score = {"value": key + number / 10, "model_id": 1 if number else None}
        old.add("scores", region_id=key, job_id=job, round=number, **score)


def test_a_detection_gets_only_the_shape_that_its_own_search_stored(empty_db):
    with empty_db.writing() as session:
        old = Release(session)
        old.volume(1)
        old.task(PROPOSING, 1, job_id=1, round=0, phase="propose")
        old.task(SEARCHING, 1, **SEARCH)
        add_region(old, 1, PROPOSING, 12.345, rounds=[0, 1])  # found again after it was seen
        add_region(old, 2, SEARCHING, 5.678, rounds=[0, 1], outline=TRIANGLE)  # replaced unseen
        add_region(old, 3, SEARCHING, 20.0, rounds=[1], outline=BOX, shape="rectangle")
        add_region(old, 4, PROPOSING, 21.5, rounds=[0], patch_r=30.123)  # resized
        add_region(old, 5, PROPOSING, 16.0, rounds=[0])  # its patch cannot tell whether resized
        add_region(old, 6, None, 12.345, rounds=[1])  # drawn by a person
        old.volume(2)
        session.execute(text("""UPDATE jobs SET settings = '{"embed": false}' WHERE id = 2"""))
        old.task(3, 2, job_id=2, round=0, phase="propose")
        add_region(old, 7, 3, 15.0, rounds=[0], job=2)  # a job without embeddings never resizes
    empty_db.migrate()

    with empty_db.reading() as session:
        detections = session.scalars(select(t.Detection)).all()
    assert {(each.region_id, each.round): each.geometry for each in detections} == {
        (1, 0): Geometry(Shape.CIRCLE, (20, 10, 12.345)),
        (1, 1): None,
        (2, 0): None,
        (2, 1): Geometry(Shape.POLYGON, TRIANGLE),
        (3, 1): Geometry(Shape.RECTANGLE, BOX),
        (4, 0): None,
        (5, 0): None,
        (6, 1): None,
        (7, 0): Geometry(Shape.CIRCLE, (20, 10, 15)),
    }
    for each in detections:
        assert each.score == each.region_id + each.round / 10
        assert each.model_id == (1 if each.round else None)
