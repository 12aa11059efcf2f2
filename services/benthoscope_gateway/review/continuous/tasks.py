"""The step with which each task of a continuous review ends. It completes a job's kinds of task."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import Phase
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.jobs.tasks import DETECT, LOCATE, PROPOSE
from benthoscope_gateway.review.continuous import steering
from benthoscope_gateway.tasks.attempt import Attempt

# Somebody may be downloading the one that has just been replaced.
_DETECTORS_KEPT = 2


@PROPOSE.step(Phase.PLAN)
@LOCATE.step(Phase.PLAN)
@DETECT.step(Phase.PLAN)
def plan(attempt: Attempt) -> None:
    """Discard the detectors that are of no more use, and start the next task if one is due."""
    with attempt.transaction() as (session, task):
        job = session.get_one(t.Job, task.job_id)
        keys = _discard_detectors(session, job)
    for key in keys:
        attempt.backends.store.delete_under(key)
    with attempt.transaction() as (session, task):
        attempt.finish_phase(task)
        starter = Caller(task.project_id, agent_id=0, role=Role.ANNOTATOR, lane=task.lane)
        steering.start_what_is_due(session, starter, session.get_one(t.Job, job.id))


def _discard_detectors(session: Session, job: t.Job) -> list[str]:
    """Return the keys of all that are discarded. Any that is scored or in use elsewhere stays."""
    own = select(t.Model).filter_by(job_id=job.id, kind=t.ModelKind.DETECTOR)
    older = session.scalars(own.order_by(t.Model.id.desc()).offset(_DETECTORS_KEPT)).all()
    is_reviewed = select(t.TaskImage.id).filter_by(task_id=t.Task.id)
    is_reviewed = is_reviewed.where(t.TaskImage.reviewed_by_id.is_not(None))
    uses = select(t.Task.model_id).where(t.Task.model_id.in_(model.id for model in older))
    in_use = {*session.scalars(uses.where((t.Task.job_id != job.id) | is_reviewed.exists()))}
    entered = select(t.Entry.model_id).where(t.Entry.model_id.in_(model.id for model in older))
    in_use.update(session.scalars(entered))
    for model in older:
        model.is_discarded |= model.id not in in_use
    return [model.key for model in older if model.is_discarded]
