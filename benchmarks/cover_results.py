"""What the cover of a large survey costs. Its labels and predictions are made up."""

import argparse
import io
import json
import resource
import uuid
from contextlib import suppress

import numpy as np
from sample_points import large_volume, timed, times
from sqlalchemy import select

from benthoscope.api.client import Client
from benthoscope.api.cover import NewPointAnswer, PointPageRequest
from benthoscope.errors import ConflictError
from benthoscope_gateway.cover.learning import predictions
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import Database

LABELS, PAGES, POINTS, IMAGES_AT_ONCE = 30, 10, 50, 200


def predict(db: Database, survey_id: int, label_ids: list[int]) -> None:
    """Store probabilities that favour each point's true label, which follows from its id."""
    point, rng = t.SamplePoint, np.random.default_rng(0)
    with db.writing() as session:
        rows = session.execute(select(point.image_id, point.id).order_by(point.image_id))
        images = np.array([tuple(row) for row in rows]).reshape(-1, POINTS, 2)
        for start in range(0, len(images), IMAGES_AT_ONCE):
            made = []
            for own in images[start : start + IMAGES_AT_ONCE]:
                odds = np.exp(
                    4 * np.eye(LABELS)[own[:, 1] % LABELS] + rng.normal(size=(POINTS, LABELS))
                )
                shares = odds / odds.sum(axis=1, keepdims=True)
                made.append(
                    predictions.ImagePredictions(
                        int(own[0, 0]), own[:, 1], np.array(label_ids), shares
                    )
                )
            predictions.store(session, survey_id, made)


def measure(client: Client, db: Database, volume_id: int) -> None:
    label_ids = [client.label(f"label {number}").id for number in range(LABELS)]
    survey = client.create_cover_survey(volume_id)
    if survey.task:
        with suppress(ConflictError):
            client.cancel(survey.task.id)
    for _ in range(PAGES):
        answers = [
            NewPointAnswer(key=uuid.uuid4().hex, point_id=p.id, label_id=label_ids[p.id % LABELS])
            for p in client.point_page(survey.id, PointPageRequest(limit=200)).items
        ]
        client.answer_points(survey.id, answers)
    predict(db, survey.id, label_ids)
    with timed("result"):
        client.cover_result(survey.id)
    with timed("page_of_images"):
        next(client.image_cover(survey.id))
    with timed("table"):
        client.cover_table_to(io.BytesIO(), survey.id)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--images", type=int, default=10_000, help=f"with {POINTS} points each")
    images = parser.parse_args().images
    with large_volume(images) as (client, db, volume_id):
        measure(client, db, volume_id)
    figures = {f"{name}_s": round(seconds, 1) for name, [seconds] in times.items()}
    peak_kb = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss
    print(json.dumps(figures | {"largest_process_mb": peak_kb // 1024}))


if __name__ == "__main__":
    main()
