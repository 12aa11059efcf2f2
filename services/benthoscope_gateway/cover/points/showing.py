"""Sample points as the API gives them."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

from sqlalchemy import ColumnElement, or_, select
from sqlalchemy.orm import Session

from benthoscope.api import cover as api
from benthoscope.api.naming import Choice
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.sample_points import answers_by_point, outcome_of
from benthoscope_gateway.cover.learning.suggestions import suggest
from benthoscope_gateway.cover.points.selection import is_set_aside
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import taxonomy_of


def suggestions_for(
    session: Session,
    caller: Caller,
    survey: t.CoverSurvey,
    point_ids: Collection[int],
    level: str | None,
) -> dict[int, list[Choice]]:
    """Return the best labels at that level, or at the caller's. Use a session that only reads."""
    level = caller.level or level
    level = level and taxonomy_of(session, caller.project_id).level(level)
    return suggest(session, survey, point_ids, level=level)


def show_points(
    session: Session,
    caller: Caller,
    survey: t.CoverSurvey,
    point_ids: Sequence[int],
    suggestions: Mapping[int, list[Choice]] | None = None,
) -> list[api.SamplePoint]:
    """Return the points in the order of their ids here, without any that have been deleted."""
    taxonomy, histories = (
        taxonomy_of(session, caller.project_id),
        answers_by_point(session, point_ids),
    )
    point, image = t.SamplePoint, t.Image
    columns = select(
        *(point.id, point.survey_id, point.image_id, point.x, point.y, point.number),
        image.filename,
        image.width.label("image_width"),
        image.height.label("image_height"),
        point.rank.is_(None).label("is_extra"),
        is_set_aside().label("is_set_aside"),
    )
    rows = session.execute(columns.join_from(point, image).where(among(point.id, point_ids)))
    shown = {
        row.id: api.SamplePoint(
            **row._asdict(),
            **_answered(histories[row.id], row.is_extra, caller.agent_id, taxonomy),
            suggestions=(suggestions or {}).get(row.id, []),
        )
        for row in rows
        if row.survey_id == survey.id
    }
    return [shown[key] for key in point_ids if key in shown]


def _answered(
    history: Sequence[t.PointAnswer], is_extra: bool, agent_id: int, taxonomy: Taxonomy
) -> dict[str, Any]:
    """Return the fields that follow from a point's answers."""
    outcome, own, opinions = outcome_of(history, taxonomy), None, []
    for answer in outcome.opinions:
        label_id = taxonomy.valid(answer.label_id or 0)
        if answer.agent_id == agent_id:
            own = api.OwnPointAnswer(label_id=label_id, level=answer.level)
        opinions.append(
            api.PointOpinion(
                agent_id=answer.agent_id,
                name=answer.agent.name,
                kind=answer.agent.kind,
                label_id=label_id,
                created_at=answer.made_at or answer.created_at,
                counts=answer in outcome.standing,
                overrules=answer.agent_id in outcome.ruled_by,
            )
        )
    is_added = is_extra and history and history[0].agent_id == agent_id
    return {
        "label_id": outcome.label_id and taxonomy.valid(outcome.label_id),
        "is_disputed": outcome.is_disputed,
        "machine_label_id": outcome.machine_label_id and taxonomy.valid(outcome.machine_label_id),
        "own": own,
        "added_by_key": history[0].key if is_added else None,
        "opinions": opinions,
    }


def is_listed() -> ColumnElement[bool]:
    """An extra point whose answers have all been taken back is as good as gone."""
    point = t.SamplePoint
    return or_(
        *(each.is_not(None) for each in (point.rank, point.label_id, point.machine_label_id))
    )


def points_on(
    session: Session, caller: Caller, survey: t.CoverSurvey, image: t.Image, level: str | None
) -> api.ImagePoints:
    point = t.SamplePoint
    own = select(point.id).filter_by(image_id=image.id, survey_id=survey.id).where(is_listed())
    ids = session.scalars(own.order_by(point.number.is_(None), point.number, point.id)).all()
    suggestions = suggestions_for(session, caller, survey, ids, level)
    turn = select(t.SurveyImage.id).filter_by(
        survey_id=survey.id, image_id=t.Image.id, no_points=None
    )
    usable = select(t.Image.id).filter_by(volume_id=survey.volume_id, unusable=False)
    others, name = usable.where(turn.exists()).limit(1), t.Image.filename
    return api.ImagePoints(
        items=show_points(session, caller, survey, ids, suggestions),
        previous_image_id=session.scalar(others.where(name < image.filename).order_by(name.desc())),
        next_image_id=session.scalar(others.where(name > image.filename).order_by(name)),
    )
