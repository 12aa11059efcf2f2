"""Cancelling and retrying tasks. Both take the role that it takes to start the task."""

from sqlalchemy.orm import Session

from benthoscope.api.jobs import TaskState
from benthoscope.errors import ConflictError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.tasks.files import was_refused
from benthoscope_gateway.tasks.kinds import AnyKind
from benthoscope_gateway.tasks.starting import latest_in_series, latest_of_job
from benthoscope_gateway.tasks.states import change_state


def cancel(session: Session, caller: Caller, kind: AnyKind, task: t.Task) -> None:
    """Stop a task. Cancelling it a second time changes nothing."""
    caller.require(kind.role)
    lock(session, t.Task, task.id)
    if task.state == TaskState.CANCELLED:
        return
    change_state(task, TaskState.CANCELLED)
    if kind.on_cancel:
        kind.on_cancel(session, task)


def retry(session: Session, caller: Caller, kind: AnyKind, task: t.Task) -> None:
    """Go on from where a failed or cancelled task stopped."""
    caller.require(kind.role)
    _require_latest(session, kind, task)
    lock(session, t.Task, task.id)
    if task.state not in (TaskState.FAILED, TaskState.CANCELLED):
        raise ConflictError(
            f"Only a failed or cancelled task can be retried; this one is {task.state}"
        )
    if kind.is_temporary and was_refused(task):
        raise ConflictError("The same request would be refused again. Change it, and send it anew")
    change_state(task, TaskState.QUEUED)
    task.retries, task.interruptions = task.retries + 1, 0
    if kind.on_retry:
        kind.on_retry(session, caller, task)


def _require_latest(session: Session, kind: AnyKind, task: t.Task) -> None:
    if task.job_id is not None:
        lock(session, t.Job, task.job_id)
        if latest_of_job(session, task.job_id) is not task:
            raise ConflictError("The job has gone on to another task since")
    elif kind.series and task.volume_id is not None:
        lock(session, t.Volume, task.volume_id)
        if latest_in_series(session, task.volume_id, kind.series) is not task:
            raise ConflictError("The volume has gone on to another task since")
