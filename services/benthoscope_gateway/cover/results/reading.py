"""Reads a survey's points and stored predictions into the estimator's arrays."""

from itertools import chain
from typing import NamedTuple

import numpy as np
from sqlalchemy import func, select
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import AgentKind
from benthoscope.arrays import Bools, Floats, Ints
from benthoscope.cover.sample import UNLABELLED, Points, prior_points
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.sample_points import PEOPLE
from benthoscope_gateway.cover.learning import predictions
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.cover.points.placing import waiting_images
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import count_of
from benthoscope_gateway.frames.path import path_of


class CoverImage(NamedTuple):
    id: int
    filename: str
    transect: str | None


class SurveyPoints(NamedTuple):
    points: Points
    ids: Ints  # of the points
    images: list[CoverImage]  # by their numbers in `points`, which follow the path
    label_ids: list[int]  # of the classes: the valid labels that people have given
    disputed: int
    images_to_place: int


def read_points(session: Session, survey: t.CoverSurvey, taxonomy: Taxonomy) -> SurveyPoints:
    point = t.SamplePoint
    columns = point.rank, point.id, point.image_id, func.coalesce(point.label_id, 0)
    query = selection.counted(survey).with_only_columns(*columns, point.is_disputed)
    rows = session.connection().execute(query.execution_options(yield_per=10_000))
    table = np.fromiter(chain.from_iterable(rows), np.int64).reshape(-1, 5)
    _, ids, image_ids, given, is_disputed = table[np.lexsort((table[:, 1], table[:, 0]))].T

    has_points = set(np.unique(image_ids).tolist())
    images = [
        CoverImage(entry.image.id, entry.image.filename, entry.transect)
        for entry in path_of(session, survey.volume_id)
        if entry.image.id in has_points
    ]
    numbers = _Positions(np.array([image.id for image in images], np.int64)).of(image_ids)

    distinct, of_point = np.unique(given, return_inverse=True)
    valid = [taxonomy.valid(label) for label in distinct.tolist()]
    label_ids = sorted({*valid} - {0})
    classes = np.array([label_ids.index(label) if label else UNLABELLED for label in valid], int)
    is_prior = given != 0
    if is_prior.any() and not is_prior.all():
        is_prior = _prior(session, survey, ids, numbers, is_prior)
    return SurveyPoints(
        points=Points(numbers, classes[of_point], is_prior),
        ids=ids,
        images=images,
        label_ids=label_ids,
        disputed=int(is_disputed.sum()),
        images_to_place=count_of(session, waiting_images(survey)),
    )


def _prior(
    session: Session, survey: t.CoverSurvey, ids: Ints, images: Ints, is_labelled: Bools
) -> Bools:
    answer, is_import = t.PointAnswer, t.Agent.kind == AgentKind.IMPORTED
    query = (
        select(answer.point_id, is_import, func.min(answer.created_at))
        .join(t.Agent, t.Agent.id == answer.agent_id)
        .where(answer.survey_id == survey.id, t.Agent.kind.in_(PEOPLE))
        .group_by(answer.point_id, t.Agent.kind)
    )
    rows = session.connection().execute(query.execution_options(yield_per=10_000))
    firsts = np.fromiter(((key, kind, at.timestamp()) for key, kind, at in rows), "i8,?,f8")
    places = _Positions(ids).of(firsts["f0"])
    is_counted = (places >= 0) & is_labelled[places]
    places, is_imported, times = places[is_counted], *(firsts[f][is_counted] for f in ("f1", "f2"))
    answered_at, was_imported = np.full(len(ids), np.inf), np.zeros(len(ids), bool)
    np.minimum.at(answered_at, places, times)
    was_imported[places[is_imported & (times == answered_at[places])]] = True
    return prior_points(images, answered_at, was_imported)


def read_probabilities(
    session: Session, survey: t.CoverSurvey, taxonomy: Taxonomy, read: SurveyPoints
) -> Floats:
    """Return (points, classes). One more class stands for all labels that nobody has given."""
    classes, others = {label: at for at, label in enumerate(read.label_ids)}, len(read.label_ids)
    probabilities = np.zeros((len(read.ids), others + 1), np.float32)
    positions, to_classes = _Positions(read.ids), {}
    for stored in predictions.stored(session, survey.id):
        if (labels := tuple(stored.label_ids)) not in to_classes:
            own = [classes.get(taxonomy.valid(label), others) for label in labels]
            to_classes[labels] = np.eye(others + 1, dtype=np.float32)[own]
        places = positions.of(np.asarray(stored.point_ids))
        probabilities[places[places >= 0]] = stored.probabilities[places >= 0] @ to_classes[labels]
    return probabilities


class _Positions:
    """Finds ids in an array. The position of one that it lacks is -1."""

    def __init__(self, ids: Ints) -> None:
        order = np.argsort(ids)
        self._ids, self._positions = np.append(ids[order], 0), np.append(order, -1)

    def of(self, ids: Ints) -> Ints:
        found = np.searchsorted(self._ids[:-1], ids)
        return np.where(self._ids[found] == ids, self._positions[found], -1)
