"""Stores answers on sample points, a batch at a time."""

from collections.abc import Sequence

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.catalogue import AgentKind
from benthoscope.api.cover import NewPointAnswer
from benthoscope.errors import ConflictError, ForbiddenError, InvalidInputError, NotFoundError
from benthoscope.labels.taxonomy import Taxonomy
from benthoscope_gateway.annotations.sample_points import (
    answers_by_point,
    outcome_of,
    settle_points,
    time_after,
)
from benthoscope_gateway.cover.points.surveys import lock_survey
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import lock_tree, require_allowed


def submit(
    session: Session, caller: Caller, survey: t.CoverSurvey, answers: Sequence[NewPointAnswer]
) -> list[int]:
    """Store the answers and settle their points. Return the id of each answer's point."""
    taxonomy = lock_tree(session, caller.project_id)
    lock_survey(session, survey.id)
    agent = session.get_one(t.Agent, caller.agent_id)
    may_rule = agent.kind == AgentKind.PERSON and caller.role.includes(Role.ADMIN)
    keys = {key for new in answers for key in (new.key, new.point_key) if key}
    own = select(t.PointAnswer).filter_by(survey_id=survey.id, agent_id=agent.id)
    by_key = {each.key: each for each in session.scalars(own.where(t.PointAnswer.key.in_(keys)))}
    named = {new.point_id for new in answers if new.point_id}
    _require_points(session, survey, named)
    history = answers_by_point(session, named | {each.point_id for each in by_key.values()})

    for new in answers:
        if new.overrule and not may_rule:
            raise ForbiddenError("Only a person who is an admin can overrule other answers")
        if new.point_key and new.point_key not in by_key:
            raise NotFoundError(f"You have given no answer with the key {new.point_key}")
        point_id = by_key[new.point_key].point_id if new.point_key else new.point_id
        if new.key in by_key:
            _require_repeat(session, new, point_id, by_key[new.key])
            continue
        if new.label_id:
            _require_label(taxonomy, caller, new.label_id)
        point_id = point_id or _add_extra_point(session, survey, new)
        earlier = history[point_id]
        answer = by_key[new.key] = t.PointAnswer(
            survey_id=survey.id,
            point_id=point_id,
            agent=agent,
            agent_id=agent.id,
            key=new.key,
            label_id=new.label_id,
            level=caller.level or new.level,
            overrules=False,
            created_at=time_after(earlier),
        )
        earlier.append(answer)
        if may_rule and any(other.agent_id != agent.id for other in earlier):
            _decide_on_ruling(earlier, new.overrule, taxonomy)
        session.add(answer)

    point_ids = [by_key[new.key].point_id for new in answers]
    settle_points(session, point_ids, taxonomy)
    return point_ids


def check_on_image(image: t.Image, x: float, y: float) -> None:
    if not (0 <= x <= image.width and 0 <= y <= image.height):
        raise InvalidInputError(
            f"The point at ({x:g}, {y:g}) lies outside {image.filename}, which is "
            f"{image.width} x {image.height} px"
        )


def image_in(session: Session, survey: t.CoverSurvey, image_id: int) -> t.Image:
    image = session.get(t.Image, image_id)
    if image is None or image.volume_id != survey.volume_id:
        raise NotFoundError(f"There is no image {image_id} in the volume of this survey")
    return image


def _require_points(session: Session, survey: t.CoverSurvey, point_ids: set[int]) -> None:
    found = select(t.SamplePoint.id, t.SamplePoint.survey_id)
    rows = session.execute(found.where(among(t.SamplePoint.id, point_ids)))
    if unknown := point_ids - {row.id for row in rows if row.survey_id == survey.id}:
        raise NotFoundError(f"There is no point {min(unknown)} in this survey")


def _require_label(taxonomy: Taxonomy, caller: Caller, label_id: int) -> None:
    if label_id in taxonomy.tags:
        raise InvalidInputError(f"{taxonomy.name(label_id)} is a tag, and a point needs a label")
    require_allowed(taxonomy, caller, label_id)


def _require_repeat(
    session: Session, new: NewPointAnswer, point_id: int | None, stored: t.PointAnswer
) -> None:
    """Refuse an answer that has the key of a stored one, but says something else."""
    if point_id is None:
        point = session.get_one(t.SamplePoint, stored.point_id)
        if (point.image_id, point.x, point.y) == (new.image_id, new.x, new.y):
            point_id = point.id
    if (point_id, new.label_id) != (stored.point_id, stored.label_id):
        raise ConflictError(f"The key {new.key} was already used for a different answer")


def _add_extra_point(session: Session, survey: t.CoverSurvey, new: NewPointAnswer) -> int:
    check_on_image(image_in(session, survey, new.image_id or 0), new.x or 0, new.y or 0)
    point = t.SamplePoint(survey_id=survey.id, image_id=new.image_id, x=new.x, y=new.y)
    session.add(point)
    session.flush()
    return point.id


def _decide_on_ruling(
    history: list[t.PointAnswer], wanted: bool | None, taxonomy: Taxonomy
) -> None:
    """Make an admin's new answer, the last of the history, a ruling if it has to be one.

    An answer that nobody contradicts is no ruling, so others can still dispute it later.
    """
    answer = history[-1]
    if answer.label_id and wanted is not False:
        answer.overrules = bool(wanted) or outcome_of(history, taxonomy).is_disputed
