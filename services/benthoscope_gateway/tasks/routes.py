"""Following, cancelling and retrying tasks."""

from fastapi import APIRouter

from benthoscope.api.catalogue import SkippedFile
from benthoscope.api.fields import Page
from benthoscope.api.jobs import Task
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId
from benthoscope_gateway.tasks import cancellation, outcomes
from benthoscope_gateway.tasks.dependencies import RunnerDep

router = APIRouter(tags=["tasks"])


@router.get("/tasks/{task_id}")
def get_task(task_id: PathId, backends: BackendsDep, caller: Viewer) -> Task:
    with backends.db.reading() as session:
        return Task.model_validate(get(session, caller, t.Task, task_id))


@router.get("/tasks/{task_id}/skipped")
def list_skipped_images(
    task_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[SkippedFile]:
    """The images that a search could not read, with the reasons."""
    with backends.db.reading() as session:
        return outcomes.skipped_page(session, get(session, caller, t.Task, task_id), paging)


@router.post("/tasks/{task_id}/cancel")
def cancel_task(task_id: PathId, backends: BackendsDep, caller: Annotator) -> Task:
    """What has been found so far is kept."""
    with backends.db.writing() as session:
        task = cancellation.steerable_task(session, caller, task_id)
        cancellation.cancel(session, task)
        return Task.model_validate(task)


@router.post("/tasks/{task_id}/retry", status_code=202)
def retry_task(task_id: PathId, caller: Annotator, runner: RunnerDep) -> Task:
    """Go on from where a failed or cancelled task stopped."""
    with runner.queueing() as session:
        task = cancellation.steerable_task(session, caller, task_id)
        cancellation.retry(session, caller, task)
        return Task.model_validate(task)
