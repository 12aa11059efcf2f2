"""Placing a survey's points, and removing a deleted survey's, as tasks."""

from pydantic import BaseModel
from sqlalchemy import delete, select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import ACTIVE_STATES, Phase
from benthoscope.errors import ConflictError
from benthoscope_gateway.cover.learning.starting import keep_up
from benthoscope_gateway.cover.points import placing
from benthoscope_gateway.cover.points.surveys import lock_survey, show_survey
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.frames.path import path_of
from benthoscope_gateway.frames.tasks import finish_measuring, measured, store_measured
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.volumes.deletion import free_later
from benthoscope_gateway.volumes.leftovers import Leftovers

_POINTS_AT_ONCE = 5000
_MOST_IMAGES_AT_ONCE = 500


class SurveyParameters(BaseModel):
    survey_id: int
    agent_id: int


PLACE = TaskKind(
    name="place_points",
    title="Placing sample points",
    queue=Queue.INGEST,
    role=Role.ANNOTATOR,
    parameters=SurveyParameters,
    checkpoint=Nothing,
)


def placing_task(session: Session, survey: t.CoverSurvey) -> t.Task | None:
    """Return the task that is placing the survey's points, if one is."""
    tasks = select(t.Task).filter_by(volume_id=survey.volume_id, kind=PLACE.name)
    active = session.scalars(tasks.where(t.Task.state.in_(ACTIVE_STATES))).all()
    return next((task for task in active if PLACE.parameters_of(task).survey_id == survey.id), None)


def start_placing(session: Session, caller: Caller, survey: t.CoverSurvey) -> t.Task:
    asked = SurveyParameters(survey_id=survey.id, agent_id=caller.agent_id)
    return placing_task(session, survey) or start_task(
        session, PLACE, caller, asked, volume=survey.volume
    )


@PLACE.step(Phase.MEASURE)
def measure(attempt: Attempt) -> None:
    """Find the surround and the overlap of the images that have not been measured."""
    with attempt.transaction() as (_, task):
        volume_id = task.volume.id
    with attempt.backends.db.reading() as session:
        path = path_of(session, volume_id)
    # An image that could not be read may be back.
    waiting = [
        index
        for index, entry in enumerate(path)
        if not entry.is_measured or entry.image.seabed_share is None
    ]
    for done, each in enumerate(measured(attempt, path, waiting), start=1):
        with attempt.transaction() as (session, task):
            store_measured(session, *each)
            attempt.report(task, done, len(waiting))
    if waiting:
        finish_measuring(attempt, volume_id)
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task)


@PLACE.step("place")
def place(attempt: Attempt) -> None:
    db = attempt.backends.db
    with attempt.transaction() as (session, task):
        asked = PLACE.parameters_of(task)
        survey = lock_survey(session, asked.survey_id)
    with db.snapshot() as session:
        turns = placing.turns_of(session, session.get_one(t.CoverSurvey, survey.id))
    at_once = min(_POINTS_AT_ONCE // (survey.points_per_image or 1), _MOST_IMAGES_AT_ONCE)
    done = 0
    for batch in batched(turns, at_once):
        with db.reading() as session:
            placed = placing.draw_points(session, survey, batch)
        done += len(batch)
        with attempt.transaction() as (session, task):
            placing.store_placed(session, lock_survey(session, survey.id), placed)
            attempt.report(task, done, len(turns))
    with attempt.transaction() as (session, task):
        survey = lock_survey(session, survey.id)
        caller = Caller(task.project_id, asked.agent_id, Role.ANNOTATOR, lane=task.lane)
        keep_up(session, caller, survey, has_new_points=True)
        attempt.finish_phase(task, show_survey(session, survey))


def _refuse_to_stop(_session: Session, _task: t.Task) -> None:
    raise ConflictError("The survey is deleted already. This only frees the room that it took")


REMOVE = TaskKind(
    name="remove_cover_survey",
    title="Deleting a cover survey",
    queue=Queue.REQUEST,
    role=Role.ADMIN,
    parameters=SurveyParameters,
    checkpoint=Nothing,
    is_temporary=True,
    on_cancel=_refuse_to_stop,
)


@REMOVE.step("remove")
def remove(attempt: Attempt) -> None:
    """Delete a batch of a hidden survey's points, or else the rest of it."""
    with attempt.transaction() as (session, task):
        survey_id = REMOVE.parameters_of(task).survey_id
        batch = select(t.SamplePoint.id).filter_by(survey_id=survey_id).limit(_POINTS_AT_ONCE)
        points = delete(t.SamplePoint).where(t.SamplePoint.id.in_(batch))
        if session.scalars(points.returning(t.SamplePoint.id)).all():
            return
        survey = session.get_one(t.CoverSurvey, survey_id)
        leftovers = Leftovers(collection=survey.volume.collection, folders=[survey.key])
        session.delete(survey)
        attempt.finish_phase(task)
    free_later(attempt.backends, leftovers, may_be_written=True)
