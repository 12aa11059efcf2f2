"""Following, cancelling and retrying tasks."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api.catalogue import SkippedFile
from benthoscope.api.fields import Name, Page
from benthoscope.api.jobs import Task, TaskState
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get, visible
from benthoscope_gateway.http.callers import Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, QueryId, file_reply
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.tasks import cancellation, skipped
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.replies import ResultReply

router = APIRouter(tags=["tasks"])


@router.get("/tasks")
def list_tasks(
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    volume_id: QueryId = None,
    state: Annotated[list[TaskState] | None, Query(max_length=10)] = None,
    kind: Annotated[list[Name] | None, Query(max_length=50)] = None,
) -> Page[Task]:
    """The project's tasks, newest first. `state` and `kind` may be given more than once."""
    with backends.db.reading() as session:
        tasks = visible(caller.project_id, t.Task)
        if volume_id:
            tasks = tasks.where(t.Task.volume_id == get(session, caller, t.Volume, volume_id).id)
        if state:
            tasks = tasks.where(t.Task.state.in_(state))
        if kind:
            tasks = tasks.where(t.Task.kind.in_(kind))
        return page_by_id(session, tasks, paging, Task.model_validate, newest_first=True)


@router.get("/tasks/{task_id}")
def get_task(task_id: PathId, backends: BackendsDep, caller: Viewer) -> Task:
    with backends.db.reading() as session:
        return Task.model_validate(get(session, caller, t.Task, task_id))


@router.get(
    "/tasks/{task_id}/result",
    response_class=Response,
    responses=file_reply("application/json", "application/zip", "text/csv", "text/html")
    | {204: {"description": "The task has succeeded, and has no result."}},
)
def get_task_result(
    task_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    runner: RunnerDep,
    discard: Annotated[bool, Query(description="Delete a file once all of it is sent.")] = False,
) -> Response:
    """What the route that started the task would have answered: its JSON, file or error.

    The request waits until the task has ended. It takes the role that starting the task takes.
    A browser may give a `ticket` as a query.
    """
    with backends.db.reading() as session:
        task = get(session, caller, t.Task, task_id)
    caller.require(runner.kinds.kind_of(task).role)
    return ResultReply(runner, task.id, discard)


@router.get("/tasks/{task_id}/skipped")
def list_skipped_images(
    task_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[SkippedFile]:
    """The images that a search could not read, with the reasons."""
    with backends.db.reading() as session:
        return skipped.skipped_page(session, get(session, caller, t.Task, task_id), paging)


@router.post("/tasks/{task_id}/cancel")
def cancel_task(task_id: PathId, backends: BackendsDep, caller: Viewer, runner: RunnerDep) -> Task:
    """Stop a task. What it has stored so far is kept. It takes the role that starting it takes."""
    with backends.db.writing() as session:
        task = get(session, caller, t.Task, task_id)
        cancellation.cancel(session, caller, runner.kinds.kind_of(task), task)
    runner.waiters.wake(task.id)
    return Task.model_validate(task)


@router.post("/tasks/{task_id}/retry", status_code=202)
def retry_task(task_id: PathId, caller: Viewer, runner: RunnerDep) -> Task:
    """Go on from where a failed or cancelled task stopped."""
    with runner.queueing() as session:
        task = get(session, caller, t.Task, task_id)
        cancellation.retry(session, caller, runner.kinds.kind_of(task), task)
        return Task.model_validate(task)
