"""Creating, changing and showing cover surveys."""

from sqlalchemy import Select, func, select, update
from sqlalchemy.orm import Session

from benthoscope.api import cover as api
from benthoscope.api.jobs import ACTIVE_STATES, Task, TaskState
from benthoscope.errors import ConflictError, InvalidInputError, LossError, NotFoundError
from benthoscope.wording import counted
from benthoscope_gateway.annotations.sample_points import revise
from benthoscope_gateway.cover.points.names import free_name, rename
from benthoscope_gateway.cover.points.teachers import require_teacher
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.states import change_state


def surveys_of(volume_id: int) -> Select[t.CoverSurvey]:
    return select(t.CoverSurvey).filter_by(volume_id=volume_id, is_deleted=False)


def lock_survey(session: Session, survey_id: int) -> t.CoverSurvey:
    """Lock it until the transaction ends. Whoever needs the label tree locks that first."""
    survey = lock(session, t.CoverSurvey, survey_id)
    if survey.is_deleted:
        raise NotFoundError(f"There is no cover survey {survey_id}")
    return survey


def create_survey(
    session: Session, caller: Caller, volume: t.Volume, new: api.NewCoverSurvey
) -> t.CoverSurvey:
    """Create a survey that has no points yet."""
    if new.learns_from_id:
        require_teacher(session, caller, volume, new.learns_from_id)
    if not require_room(session, volume.id, new.points_per_image):
        raise ConflictError(f"{volume.name} has no usable images to place points on")
    name = free_name(session, volume.id, new.name)
    survey = t.CoverSurvey(volume=volume, name=name, **new.model_dump(exclude={"name"}))
    session.add(survey)
    session.flush()
    return survey


def require_room(session: Session, volume_id: int, points_per_image: int) -> int:
    """Return the number of usable images, unless they would get too many points."""
    usable = select(func.count(t.Image.id)).filter_by(volume_id=volume_id, unusable=False)
    images = session.scalars(usable).one()
    if images * points_per_image > api.MAX_POINTS:
        raise InvalidInputError(
            f"A survey may have {api.MAX_POINTS:,} points. With {counted(images, 'image')}, that "
            f"is {api.MAX_POINTS // images:,} on each at most"
        )
    return images


def change_survey(
    session: Session, caller: Caller, survey: t.CoverSurvey, change: api.CoverSurveyChange
) -> None:
    if change.name and change.name != survey.name:
        rename(session, survey, change.name)
    teacher_id = change.learns_from_id
    if "learns_from_id" in change.model_fields_set and teacher_id != survey.learns_from_id:
        if teacher_id:
            require_teacher(session, caller, survey.volume, teacher_id)
        survey.learns_from_id, survey.predicted_from = teacher_id, 0
        revise(session, [survey.id])


def mark_deleted(session: Session, survey: t.CoverSurvey, allow_loss: int) -> None:
    """Hide a survey at once, unless it has more than `allow_loss` labelled points."""
    own = select(func.count(t.SamplePoint.id)).filter_by(survey_id=survey.id)
    labelled = session.scalars(own.where(t.SamplePoint.label_id.is_not(None))).one()
    if labelled > allow_loss:
        what = counted(labelled, "labelled point")
        raise LossError(f"Deleting {survey.name} would delete {what} for good", labelled)
    survey.is_deleted = True
    pupils = update(t.CoverSurvey).filter_by(learns_from_id=survey.id)
    session.execute(pupils.values(learns_from_id=None))
    task = session.get(t.Task, survey.task_id) if survey.task_id else None
    if task and task.state in ACTIVE_STATES:
        change_state(task, TaskState.CANCELLED)


def show_survey(session: Session, survey: t.CoverSurvey) -> api.CoverSurvey:
    task = session.get(t.Task, survey.task_id) if survey.task_id else None
    names = api.CoverSurvey.model_fields.keys() - {"task"}
    fields = {name: getattr(survey, name) for name in names}
    return api.CoverSurvey(**fields, task=Task.model_validate(task) if task else None)
