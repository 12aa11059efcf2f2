"""Stores the points and answers that another tool has made, a batch of images at a time."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Any, NamedTuple

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from benthoscope.cover.placing import rank_of
from benthoscope_gateway.annotations.sample_points import (
    answers_by_point,
    revise,
    settle_points,
    time_after,
)
from benthoscope_gateway.cover.points.answers import check_on_image, image_in
from benthoscope_gateway.cover.points.placing import name_for_seed
from benthoscope_gateway.cover.points.surveys import lock_survey
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.database import insert_missing, insert_rows, update_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.labels.tree import lock_tree


class ImportedAnswer(NamedTuple):
    agent_id: int  # of the kind IMPORTED for a person, and MODEL or PROGRAM for a machine
    label_id: int | None  # None takes an earlier import's label back
    made_at: datetime | None = None
    score: float | None = None


class ImportedPoint(NamedTuple):
    image_id: int
    x: float
    y: float
    number: int
    remote_id: str | None = None
    answers: Sequence[ImportedAnswer] = ()  # oldest first


def store_points(session: Session, survey: t.CoverSurvey, points: Sequence[ImportedPoint]) -> None:
    """Add the points and answers that the survey lacks. Doing so again changes nothing.

    A point is known by its image and its number. Give a few thousand at a time.
    """
    taxonomy = lock_tree(session, session.get_one(t.Volume, survey.volume_id).project_id)
    lock_survey(session, survey.id)
    images = {key: image_in(session, survey, key) for key in {each.image_id for each in points}}
    point = t.SamplePoint
    known = select(point.image_id, point.number, point.id).where(among(point.image_id, images))
    # With `+ 0` the database looks the points up by their images, and not by their survey.
    rows = session.execute(known.where(point.survey_id + 0 == survey.id))
    ids = {(image_id, number): key for image_id, number, key in rows}
    given = {(each.image_id, each.number): each for each in points}
    links = {
        ids[key]: {"remote_id": each.remote_id}
        for key, each in given.items()
        if each.remote_id and key in ids
    }
    update_rows(session, point, links)
    new = {k: _row_of(survey, images[k[0]], each) for k, each in given.items() if k not in ids}
    new_ids = insert_rows(session, point, [*new.values()], survey_id=survey.id)
    ids.update(zip(new, new_ids, strict=True))
    insert_missing(
        session, t.SurveyImage, [{"survey_id": survey.id, "image_id": k} for k in images]
    )
    if new:
        turns = update(t.SurveyImage).filter_by(survey_id=survey.id)
        session.execute(turns.where(among(t.SurveyImage.image_id, images)).values(no_points=None))
        revise(session, [survey.id])

    answers = _new_answers(session, {ids[key]: each for key, each in given.items()})
    insert_rows(session, t.PointAnswer, answers, survey_id=survey.id, overrules=False)
    settle_points(session, {row["point_id"] for row in answers}, taxonomy)


def _row_of(survey: t.CoverSurvey, image: t.Image, point: ImportedPoint) -> dict[str, Any]:
    check_on_image(image, point.x, point.y)
    rank = rank_of(survey.seed, name_for_seed(image), point.number)
    place = {"image_id": image.id, "x": point.x, "y": point.y}
    return place | {"number": point.number, "rank": rank, "remote_id": point.remote_id}


def _new_answers(session: Session, points: dict[int, ImportedPoint]) -> list[dict[str, Any]]:
    """Return the rows of the answers, unless the last word of their kind is the same already."""
    agent_ids = {answer.agent_id for point in points.values() for answer in point.answers}
    kinds = {key: session.get_one(t.Agent, key).kind for key in agent_ids}
    histories, rows = answers_by_point(session, points), []
    for point_id, point in points.items():
        history = histories[point_id]
        before = {each.agent.kind: (each.agent_id, each.label_id) for each in history}
        after = {kinds[each.agent_id]: (each.agent_id, each.label_id) for each in point.answers}
        time = time_after(history)
        for answer in point.answers:
            if before.get(kinds[answer.agent_id]) != after[kinds[answer.agent_id]]:
                stamp = {"point_id": point_id, "key": unique_name(), "created_at": time}
                rows.append(answer._asdict() | stamp)
                time += timedelta(microseconds=1)
    return rows
