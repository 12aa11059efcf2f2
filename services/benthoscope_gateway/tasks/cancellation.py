"""Cancelling and retrying tasks."""

from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import ACTIVE_STATES, NAMING_PHASES, Phase, TaskState
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.jobs.jobs import latest_task
from benthoscope_gateway.volumes.sources import granted_to
from benthoscope_gateway.volumes.volumes import naming_task, volume_task


def steerable_task(session: Session, caller: Caller, task_id: int) -> t.Task:
    """To cancel or retry a task takes the role that it takes to start it."""
    task = get(session, caller, t.Task, task_id)
    is_routine = task.job_id or task.phase in (*NAMING_PHASES, Phase.MEASURE)
    caller.require(Role.ANNOTATOR if is_routine else Role.ADMIN)
    return task


def cancel(session: Session, task: t.Task) -> None:
    lock(session, t.Task, task.id)
    if task.state not in (*ACTIVE_STATES, TaskState.CANCELLED):
        raise ConflictError(f"The task has already {task.state}")
    task.state, task.seconds_left = TaskState.CANCELLED, None


def retry(session: Session, caller: Caller, task: t.Task) -> None:
    """Go on from where a failed or cancelled task stopped."""
    if task.job_id is not None:
        lock(session, t.Job, task.job_id)
        if latest_task(session, task.job_id).id != task.id:
            raise ConflictError("The job has gone on to another task since")
    else:
        lock(session, t.Volume, task.volume_id)
        latest = naming_task if task.phase in NAMING_PHASES else volume_task
        if latest(session, task.volume_id) is not task:
            raise ConflictError("The volume has gone on to another task since")
    lock(session, t.Task, task.id)
    if task.state not in (TaskState.FAILED, TaskState.CANCELLED):
        raise ConflictError(
            f"Only a failed or cancelled task can be retried; this one is {task.state}"
        )
    task.state, task.error, task.interruptions = TaskState.QUEUED, None, 0
    task.options = task.options | {"retries": task.options.get("retries", 0) + 1}
    if task.phase in (Phase.INGEST, Phase.RELINK):
        task.options = task.options | {"granted": granted_to(session, caller)}
    task.attempt += 1
