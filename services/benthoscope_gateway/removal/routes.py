"""Deleting jobs, images and projects, and saying what goes with them."""

from fastapi import APIRouter

from benthoscope.api.accounts import Role
from benthoscope.api.removal import ImageDeletion, JobDeletion, ProjectDeletion
from benthoscope_gateway.accounts.projects import managed_project
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin, InPerson
from benthoscope_gateway.http.dependencies import BackendsDep, PathId
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.removal import images, jobs, projects

router = APIRouter(tags=["removal"])


@router.get("/jobs/{job_id}/deletion")
def preview_job_deletion(job_id: PathId, backends: BackendsDep, caller: Admin) -> JobDeletion:
    """Say what deleting the job would take with it. Nothing is changed."""
    with backends.db.reading() as session:
        return jobs.consequences(session, get(session, caller, t.Job, job_id))


@router.delete("/jobs/{job_id}", status_code=204, dependencies=LONG)
def delete_job(job_id: PathId, backends: BackendsDep, caller: Admin) -> None:
    """Delete it with its triages and its unanswered regions. Answers and detectors stay."""
    with backends.db.reading() as session:
        job = get(session, caller, t.Job, job_id)
    jobs.delete_job(backends, job.id)


@router.get("/images/{image_id}/deletion")
def preview_image_deletion(image_id: PathId, backends: BackendsDep, caller: Admin) -> ImageDeletion:
    """Say what deleting the image would take with it. Nothing is changed."""
    with backends.db.reading() as session:
        return images.consequences(session, get(session, caller, t.Image, image_id))


@router.delete("/images/{image_id}", status_code=204, dependencies=LONG)
def delete_image(image_id: PathId, backends: BackendsDep, caller: Admin) -> None:
    """Delete it with its annotations. It is not added again while it is listed as skipped."""
    with backends.db.reading() as session:
        image = get(session, caller, t.Image, image_id)
    images.delete_image(backends, image.volume_id, image.id)


@router.get("/projects/{project_id}/deletion")
def preview_project_deletion(
    project_id: PathId, backends: BackendsDep, identity: InPerson
) -> ProjectDeletion:
    """Say what deleting the project would take with it. Only its admins and operators may ask."""
    with backends.db.reading() as session:
        project = managed_project(session, identity, project_id, Role.ADMIN)
        return projects.consequences(session, project)


@router.delete("/projects/{project_id}", status_code=204, dependencies=LONG)
def delete_project(project_id: PathId, backends: BackendsDep, identity: InPerson) -> None:
    """Delete it with all that it holds. Only its admins and the server's operators may."""
    with backends.db.reading() as session:
        project = managed_project(session, identity, project_id, Role.ADMIN)
    projects.delete_project(backends, project.id)
