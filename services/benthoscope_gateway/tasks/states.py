"""The one place where a task changes its state, and what it leaves when it ends."""

from pydantic import BaseModel, JsonValue

from benthoscope.api.fields import Problem
from benthoscope.api.jobs import ACTIVE_STATES, TaskState
from benthoscope.errors import BenthoscopeError, ConflictError
from benthoscope.operations.logs import log
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import now
from benthoscope_gateway.http.errors import problem_of

_NEXT_STATES = {
    TaskState.QUEUED: {TaskState.RUNNING, TaskState.CANCELLED},
    # A running task is queued again when another gateway has to take it over.
    TaskState.RUNNING: set(TaskState),
    TaskState.SUCCEEDED: set(),
    TaskState.FAILED: {TaskState.QUEUED},
    TaskState.CANCELLED: {TaskState.QUEUED},
}


class Download(BaseModel):
    """A file that a task has made."""

    key: str
    filename: str
    size: int
    headers: dict[str, str] = {}


class Outcome(BaseModel):
    """What a task has ended with. At most one of the fields is set."""

    value: JsonValue = None
    download: Download | None = None
    problem: Problem | None = None


def outcome_of(task: t.Task) -> Outcome:
    return Outcome.model_validate(task.outcome or {})


def change_state(task: t.Task, state: TaskState, outcome: Outcome | None = None) -> None:
    """Move a task to another state. The caller holds the lock on its row."""
    if state == task.state:
        return
    if state not in _NEXT_STATES[task.state]:
        raise ConflictError(f"The task has already {task.state}")
    task.state, task.seconds_left = state, None
    task.ended_at = None if state in ACTIVE_STATES else now()
    task.outcome = outcome.model_dump(mode="json") if outcome else None
    task.error = outcome.problem.message if outcome and outcome.problem else None
    if state == TaskState.QUEUED:
        # From now on, the earlier attempt can write nothing more.
        task.attempt += 1
    elif state == TaskState.SUCCEEDED:
        forget_parameters(task)


def forget_parameters(task: t.Task) -> None:
    """Clear what a task needed in order to go on, since that may include a token."""
    task.parameters, task.checkpoint, task.crashes = {}, {}, {}


def succeed(task: t.Task, result: BaseModel | None) -> None:
    if isinstance(result, Download):
        outcome = Outcome(download=result)
    else:
        outcome = Outcome(value=result.model_dump(mode="json")) if result else Outcome()
    change_state(task, TaskState.SUCCEEDED, outcome)


def fail(task: t.Task, error: BenthoscopeError) -> None:
    log.error("A task failed", task_id=task.id, job_id=task.job_id, reason=str(error))
    change_state(task, TaskState.FAILED, Outcome(problem=problem_of(error)))
