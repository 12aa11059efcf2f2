"""The labels that a survey's classifier suggests for some points."""

from collections.abc import Iterable

import numpy as np
from sqlalchemy.orm import Session

from benthoscope.api.naming import Choice
from benthoscope.arrays import from_halves
from benthoscope_gateway.cover.learning.learner import classifier_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.embeddings.points import vectors_of
from benthoscope_gateway.labels.tree import taxonomy_of


def suggest(
    session: Session,
    survey: t.CoverSurvey,
    point_ids: Iterable[int],
    count: int = 3,
    level: str | None = None,
) -> dict[int, list[Choice]]:
    """Return the likeliest labels at a level, best first, for the points that are described.

    It may have to relearn, so call it outside writing transactions.
    """
    vectors = vectors_of(session, point_ids)
    learnt = classifier_of(session, survey) if vectors else None
    if learnt is None:
        return {}
    taxonomy = taxonomy_of(session, survey.volume.project_id)
    rolled_up = [taxonomy.at_level(label_id, level) for label_id in learnt.label_ids]
    label_ids = sorted({label_id for label_id in rolled_up if label_id})
    is_under = np.array([[each == label_id for label_id in label_ids] for each in rolled_up])
    probabilities = learnt.probabilities(from_halves([*vectors.values()])) @ is_under
    return {
        point_id: [
            Choice(label_id=label_ids[index], confidence=round(float(own[index]), 3))
            for index in np.argsort(-own, kind="stable")[:count]
        ]
        for point_id, own in zip(vectors, probabilities, strict=True)
    }
