"""Which labelled points a survey's classifier learns from.

Their number is bounded, so that relearning takes no longer in a survey of any size.
"""

from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.arrays import Floats, Ints, from_halves
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings.points import is_embedded, vectors_of
from benthoscope_gateway.labels.tree import taxonomy_of

_MOST_EXAMPLES = 4000
# Beyond that number, so that a rare label is not forgotten.
_OF_EACH_LABEL = 10


class Examples(NamedTuple):
    point_ids: list[int]
    embeddings: Floats
    classes: Ints  # indices into `label_ids`
    label_ids: list[int]


def example_ids(session: Session, survey: t.CoverSurvey) -> set[int]:
    """Return the points to learn from, described or not. Another survey's fill the room left."""
    chosen = _chosen(session, survey.id, _MOST_EXAMPLES)
    if teacher := _teacher_of(session, survey):
        offered = _chosen(session, teacher.id, max(_MOST_EXAMPLES - len(chosen), 0))
        chosen |= _on_other_images(session, survey, offered)
    return chosen


def labels_to_learn(session: Session, survey: t.CoverSurvey) -> dict[int, int]:
    """Return the valid label of each example that is described and not disputed, by point id."""
    point, taxonomy = t.SamplePoint, taxonomy_of(session, survey.volume.project_id)
    rows = select(point.id, point.label_id).where(among(point.id, example_ids(session, survey)))
    rows = rows.where(~point.is_disputed, is_embedded()).order_by(point.id)
    return {key: taxonomy.valid(label) for key, label in session.execute(rows) if label}


def examples_of(session: Session, labels: dict[int, int]) -> Examples:
    """Read the embeddings of the points that `labels_to_learn` has given."""
    vectors = vectors_of(session, labels)
    point_ids = [point_id for point_id in labels if point_id in vectors]
    label_ids, classes = np.unique([labels[i] for i in point_ids], return_inverse=True)
    embeddings = from_halves([vectors[point_id] for point_id in point_ids])
    return Examples(point_ids, embeddings, classes, label_ids.tolist())


def notes_on_teacher(session: Session, survey: t.CoverSurvey) -> list[str]:
    """Return a note if the other survey has images whose points are not learnt from."""
    teacher = _teacher_of(session, survey)
    if teacher is None:
        return []
    offered = _chosen(session, teacher.id, _MOST_EXAMPLES)
    if _on_other_images(session, survey, offered) == offered:
        return []
    return [
        f"The points of {teacher.name} on images that this volume has too are not learnt from, "
        "because they could give away the answers that check the classifier"
    ]


def _teacher_of(session: Session, survey: t.CoverSurvey) -> t.CoverSurvey | None:
    teacher = session.get(t.CoverSurvey, survey.learns_from_id) if survey.learns_from_id else None
    return teacher if teacher and not teacher.is_deleted else None


def _on_other_images(session: Session, survey: t.CoverSurvey, point_ids: set[int]) -> set[int]:
    """Return those of the points whose images, or copies of them, are not in the survey's volume.

    The same seed puts the same points on the same image. Learning those would give the sample's
    own answers away, and the intervals would be too narrow.
    """
    own = select(t.Image.sha256).filter_by(volume_id=survey.volume_id).correlate(None)
    points = select(t.SamplePoint.id).join(t.Image).where(among(t.SamplePoint.id, point_ids))
    return set(session.scalars(points.where(t.Image.sha256.not_in(own))))


def _chosen(session: Session, survey_id: int, most: int) -> set[int]:
    """Return all labelled points, or else a random part of them and the latest corrections."""
    point = t.SamplePoint
    labelled = select(point.id).filter_by(survey_id=survey_id).where(point.label_id.is_not(None))
    every = session.scalars(labelled.limit(most + 1)).all()
    if len(every) <= most:
        return set(every)
    extra = labelled.where(point.rank.is_(None)).order_by(point.id.desc())
    answered = select(t.PointAnswer.point_id).filter_by(survey_id=survey_id)
    chosen = {
        *session.scalars(extra.limit(most // 4)),
        *session.scalars(answered.order_by(t.PointAnswer.id.desc()).limit(most // 4)),
    }
    ranked = labelled.where(point.rank.is_not(None))
    # The sum keeps the database from walking through all unanswered points in the order of rank.
    for point_id in session.scalars(ranked.order_by(point.rank + 0).limit(most)).all():
        if len(chosen) < most:
            chosen.add(point_id)
    for label_id in session.scalars(labelled.with_only_columns(point.label_id).distinct()).all():
        own = labelled.where(point.label_id == label_id).order_by(point.rank)
        chosen.update(session.scalars(own.limit(_OF_EACH_LABEL)))
    return chosen
