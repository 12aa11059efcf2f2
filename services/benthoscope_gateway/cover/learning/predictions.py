"""The classifier's stored probabilities for every point, with which cover is estimated.

None of them has seen its own point's answer. An image's points are stored together, whatever
their ranks, so it says nothing about the sample whether an image has its row yet.
"""

from collections.abc import Collection, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

import numpy as np
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats, Ints, from_halves, to_halves
from benthoscope.cover.classifier import cross_fit
from benthoscope_gateway.cover.learning.examples import Examples
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows, update_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings.points import vectors_of

_ID = "<i8"


class ImagePredictions(NamedTuple):
    image_id: int
    point_ids: Ints
    label_ids: Ints  # They may have been merged or deleted since.
    probabilities: Floats  # (points, labels)


def stored(
    session: Session, survey_id: int, image_ids: Collection[int] | None = None
) -> Iterator[ImagePredictions]:
    """Yield the predictions of each image that has any."""
    table = t.PointPredictions
    rows = select(table.image_id, table.point_ids, table.label_ids, table.probabilities)
    rows = rows.filter_by(survey_id=survey_id).execution_options(yield_per=200)
    if image_ids is not None:
        rows = rows.where(among(table.image_id, image_ids))
    for image_id, points, labels, probabilities in session.execute(rows):
        point_ids, label_ids = np.frombuffer(points, _ID), np.frombuffer(labels, _ID)
        shaped = from_halves([probabilities]).reshape(len(point_ids), len(label_ids))
        yield ImagePredictions(image_id, point_ids, label_ids, shaped)


class Predictor:
    """Labels a survey's points. Its own examples get what it says while they are left out."""

    def __init__(self, survey_id: int, examples: Examples) -> None:
        self._survey_id, self._label_ids = survey_id, np.array(examples.label_ids)
        self._fit = cross_fit(examples.embeddings, examples.classes, len(examples.label_ids))
        self._held_out = dict(zip(examples.point_ids, self._fit.held_out, strict=True))

    def predict(self, session: Session, image_ids: Sequence[int]) -> list[ImagePredictions]:
        """Return the predictions of those images whose points are all described."""
        point = t.SamplePoint
        # With the survey in the condition, SQLite would go through all its points by rank.
        points = select(point.image_id, point.id, point.survey_id)
        points = points.where(among(point.image_id, image_ids), point.rank.is_not(None))
        rows = sorted(tuple(r) for r in session.execute(points) if r.survey_id == self._survey_id)
        vectors = vectors_of(session, (row[1] for row in rows))
        by_image = ((key, [row[1] for row in own]) for key, own in groupby(rows, lambda r: r[0]))
        return [
            self._of_image(image_id, point_ids, from_halves([vectors[i] for i in point_ids]))
            for image_id, point_ids in by_image
            if all(point_id in vectors for point_id in point_ids)
        ]

    def _of_image(
        self, image_id: int, point_ids: list[int], embeddings: Floats
    ) -> ImagePredictions:
        probabilities = self._fit.probabilities(embeddings)
        for row, point_id in enumerate(point_ids):
            if point_id in self._held_out:
                probabilities[row] = self._held_out[point_id]
        return ImagePredictions(image_id, np.array(point_ids), self._label_ids, probabilities)


def store(session: Session, survey_id: int, predictions: Sequence[ImagePredictions]) -> None:
    """Store predictions in place of their images' earlier ones, under the survey's lock."""
    # An image or a label may have been deleted while they were computed.
    images = select(t.Image.id).where(among(t.Image.id, (each.image_id for each in predictions)))
    image_ids = set(session.scalars(images))
    named = {label_id for each in predictions for label_id in each.label_ids.tolist()}
    label_ids = set(session.scalars(select(t.Label.id).where(among(t.Label.id, named))))
    rows, best = [], {}
    for each in (each for each in predictions if each.image_id in image_ids):
        rows.append(
            {
                "image_id": each.image_id,
                "point_ids": each.point_ids.astype(_ID).tobytes(),
                "label_ids": each.label_ids.astype(_ID).tobytes(),
                "probabilities": to_halves(each.probabilities),
            }
        )
        labels = each.label_ids[each.probabilities.argmax(axis=1)].tolist()
        confidences = each.probabilities.max(axis=1).tolist()
        for key, label, confidence in zip(each.point_ids, labels, confidences, strict=True):
            known = label if label in label_ids else None
            best[int(key)] = {"predicted_label_id": known, "confidence": confidence}
    earlier = delete(t.PointPredictions).filter_by(survey_id=survey_id)
    earlier = earlier.where(among(t.PointPredictions.image_id, image_ids))
    session.execute(earlier.execution_options(synchronize_session=False))
    insert_rows(session, t.PointPredictions, rows, survey_id=survey_id)
    update_rows(session, t.SamplePoint, best)
