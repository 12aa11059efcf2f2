"""When the task that describes and labels a survey's points is started."""

from pydantic import BaseModel
from sqlalchemy import ColumnElement, func, select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import ACTIVE_STATES, Phase, TaskState
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.embeddings.points import is_embedded
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.kinds import Queue, TaskKind
from benthoscope_gateway.tasks.starting import start_task

# All points are labelled anew when people's labels have grown by a share, and by at least a
# number. That number grows with the survey, since a pass reads all its embeddings.
_GROWTH, _FEWEST_NEW, _POINTS_FOR_EACH_NEW = 0.1, 10, 2000
# They are named here, since the module with their steps is loaded only when the task runs.
_PHASES = Phase.DESCRIBE, Phase.NAME


class Describing(BaseModel):
    collection: str  # The survey's, which unlike its id is the same after an archive's restore.
    predicts: bool = True  # A new extra point is not worth labelling all points anew.


class DescribingCheckpoint(BaseModel):
    is_planned: bool = False  # Whether the task has its list of images.
    unreadable: list[int] = []  # images, which may be another survey's
    last_predicted_image_id: int = 0
    answered: int | None = None  # How many points had people's labels when predicting began.


DESCRIBE = TaskKind(
    name="describe_points",
    title="Learning from sample points",
    queue=Queue.COMPUTE,
    role=Role.ANNOTATOR,
    parameters=Describing,
    checkpoint=DescribingCheckpoint,
)


def start(session: Session, caller: Caller, survey: t.CoverSurvey, predicts: bool = True) -> t.Task:
    """Start the task, or return the one that is active, which will see to any new points.

    The caller holds the survey's lock.
    """
    task = latest_task(session, survey)
    if task is None or task.state not in ACTIVE_STATES:
        parameters = Describing(collection=survey.collection, predicts=predicts)
        task = start_task(
            session, DESCRIBE, caller, parameters, volume=survey.volume, phases=_PHASES
        )
        survey.task_id = task.id
    return task


def keep_up(
    session: Session, caller: Caller, survey: t.CoverSurvey, has_new_points: bool = False
) -> None:
    """Start the task if it is due, after answers or with new points or a new survey to learn from.

    One that has failed or was cancelled is not started again, and a survey in which people have
    labelled every point needs none. The caller holds the survey's lock.
    """
    task = latest_task(session, survey)
    if (task and task.state != TaskState.SUCCEEDED) or not has_unanswered(session, survey.id):
        return
    if has_new_points or task is None or has_learnt_more(session, survey):
        start(session, caller, survey)
    elif _has(session, survey.id, _is_undescribed_extra()):
        start(session, caller, survey, predicts=False)


def _is_undescribed_extra() -> ColumnElement[bool]:
    return t.SamplePoint.rank.is_(None) & t.SamplePoint.label_id.is_not(None) & ~is_embedded()


def latest_task(session: Session, survey: t.CoverSurvey) -> t.Task | None:
    task = session.get(t.Task, survey.task_id) if survey.task_id else None
    is_own = task and (task.kind, task.volume_id) == (DESCRIBE.name, survey.volume_id)
    return task if is_own else None


def has_unanswered(session: Session, survey_id: int) -> bool:
    point = t.SamplePoint
    return _has(session, survey_id, point.label_id.is_(None) & point.rank.is_not(None))


def count_answered(session: Session, survey_id: int) -> int:
    return _count(session, survey_id, t.SamplePoint.label_id.is_not(None))


def has_learnt_more(session: Session, survey: t.CoverSurvey) -> bool:
    """Return whether the stored predictions are worth computing anew."""
    new = abs(count_answered(session, survey.id) - survey.predicted_from)
    if new < max(_FEWEST_NEW, _GROWTH * survey.predicted_from):
        return False
    return new * _POINTS_FOR_EACH_NEW >= _count(session, survey.id)


def _has(session: Session, survey_id: int, condition: ColumnElement[bool]) -> bool:
    points = select(t.SamplePoint.id).filter_by(survey_id=survey_id).where(condition)
    return session.scalar(points.limit(1)) is not None


def _count(session: Session, survey_id: int, *conditions: ColumnElement[bool]) -> int:
    points = select(func.count(t.SamplePoint.id)).filter_by(survey_id=survey_id)
    return session.scalars(points.where(*conditions)).one()
