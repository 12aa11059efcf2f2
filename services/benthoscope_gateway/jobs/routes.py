"""The routes that start jobs and their rounds, and report on them."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api.fields import MAX_INT32, Page
from benthoscope.api.jobs import Detection, Extension, Forecast, Job, JobChange, NewJob
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.http.access import get, visible
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    JPEG_REPLY,
    BackendsDep,
    Paged,
    PathId,
    QueryId,
    jpeg,
)
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.jobs import detections, finishing, jobs
from benthoscope_gateway.jobs.forecast import forecast
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.volumes import images

router = APIRouter(tags=["jobs"])


@router.post("/jobs", status_code=201)
def create_job(new: NewJob, caller: Annotator, runner: RunnerDep) -> Job:
    with runner.queueing() as session:
        return jobs.show_job(session, jobs.create_job(session, caller, new))


@router.get("/jobs")
def list_jobs(
    backends: BackendsDep, caller: Viewer, paging: Paged, volume_id: QueryId = None
) -> Page[Job]:
    query = visible(caller.project_id, t.Job)
    if volume_id is not None:
        query = query.where(t.Job.volume_id == volume_id)
    with backends.db.reading() as session:
        return page_by_id(session, query, paging, lambda job: jobs.show_job(session, job))


@router.get("/jobs/{job_id}")
def get_job(job_id: PathId, backends: BackendsDep, caller: Viewer) -> Job:
    with backends.db.reading() as session:
        return jobs.show_job(session, get(session, caller, t.Job, job_id))


@router.patch("/jobs/{job_id}")
def change_job(job_id: PathId, change: JobChange, backends: BackendsDep, caller: Annotator) -> Job:
    """Set the share of the animals at which a continuous review advises stopping."""
    with backends.db.writing() as session:
        job = lock(session, t.Job, get(session, caller, t.Job, job_id).id)
        job.settings = job.settings | change.model_dump()
        return jobs.show_job(session, job)


@router.post("/jobs/{job_id}/extend", status_code=202)
def extend_job(job_id: PathId, extension: Extension, caller: Annotator, runner: RunnerDep) -> Job:
    """Run Stage I on further random images."""
    with runner.queueing() as session:
        job = get(session, caller, t.Job, job_id)
        jobs.extend(session, caller, job, extension.images)
        return jobs.show_job(session, job)


@router.post("/jobs/{job_id}/train", status_code=202)
def train_detector(job_id: PathId, caller: Annotator, runner: RunnerDep) -> Job:
    """Start a round: train on the verdicts so far, then search the images of Stage I."""
    with runner.queueing() as session:
        job = get(session, caller, t.Job, job_id)
        jobs.train(session, caller, job)
        return jobs.show_job(session, job)


@router.post("/jobs/{job_id}/search", status_code=202)
def search_rest(job_id: PathId, caller: Annotator, runner: RunnerDep) -> Job:
    """Search the rest of the volume with the latest detector, skipped images included."""
    with runner.queueing() as session:
        job = get(session, caller, t.Job, job_id)
        jobs.search_rest(session, caller, job)
        return jobs.show_job(session, job)


@router.post("/jobs/{job_id}/finish")
def finish_review(job_id: PathId, backends: BackendsDep, caller: Annotator) -> Job:
    """Count the images that the latest detector has searched as reviewed from now on.

    Those without annotations then count as empty, for the labels that it was trained on.
    """
    with backends.db.writing() as session:
        job = get(session, caller, t.Job, job_id)
        finishing.finish_review(session, caller, job)
        return jobs.show_job(session, job)


@router.get("/jobs/{job_id}/detections")
def list_job_detections(
    job_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    round_number: Annotated[int | None, Query(alias="round", ge=0, le=MAX_INT32)] = None,
    image_id: QueryId = None,
) -> Page[Detection]:
    """List what the job's models found, unchanged by review. Round 0 holds the proposals."""
    with backends.db.reading() as session:
        return detections.detections_of_job(session, caller, job_id, round_number, image_id, paging)


@router.get("/models/{model_id}/detections")
def list_model_detections(
    model_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged, image_id: QueryId = None
) -> Page[Detection]:
    """List what a detector, or a classifier's saliency map, found in any job."""
    with backends.db.reading() as session:
        return detections.detections_of_model(session, caller, model_id, image_id, paging)


@router.get("/volumes/{volume_id}/forecast")
def get_forecast(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, job_id: QueryId = None
) -> Forecast:
    """Estimate the time and review load of the next steps of that job, or of a new one."""
    with backends.db.reading() as session:
        job = get(session, caller, t.Job, job_id) if job_id else None
        if job and job.volume_id != volume_id:
            raise InvalidInputError(f"Job {job_id} is not one of volume {volume_id}")
        return forecast(session, get(session, caller, t.Volume, volume_id), job)


@router.get("/jobs/{job_id}/novelty/{image_id}", **JPEG_REPLY)
def get_novelty_map(
    job_id: PathId, image_id: PathId, backends: BackendsDep, caller: Viewer
) -> Response:
    """Get a grey picture, to stretch over the image, of how much each place stands out."""
    with backends.db.reading() as session:
        job, image = get(session, caller, t.Job, job_id), get(session, caller, t.Image, image_id)
        key = images.novelty_key(session, job, image)
    return jpeg(backends.store.get(key))
