"""Creating and renaming volumes, adding images to them, and deleting them."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import delete, select

from benthoscope.api.catalogue import (
    Addition,
    FailedUpload,
    Folder,
    FrameInterval,
    NewUploads,
    NewVolume,
    Relinking,
    SkipKind,
    SkippedFile,
    Upload,
    UploadPlan,
    Volume,
)
from benthoscope.api.fields import Page, PathText
from benthoscope.api.jobs import Task
from benthoscope.api.overview import VolumeChange
from benthoscope.errors import InvalidInputError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get, visible
from benthoscope_gateway.http.callers import Admin, Viewer
from benthoscope_gateway.http.dependencies import (
    BINARY_BODY,
    BackendsDep,
    FileBody,
    Paged,
    PathId,
)
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.volumes import deletion, renaming, volumes
from benthoscope_gateway.volumes.adding import deleted_images, sources, uploads
from benthoscope_gateway.volumes.adding.intake import Intake
from benthoscope_gateway.volumes.tasks import INGEST, RELINK, ReadingParameters

router = APIRouter(tags=["volumes"])


@router.post("/volumes", status_code=201)
def create_volume(
    new: NewVolume, backends: BackendsDep, caller: Admin, runner: RunnerDep
) -> Volume:
    """A folder is read in the background: follow the volume's `task`."""
    source = sources.survey_source(backends, caller, new.folder) if new.folder else None
    with runner.queueing() as session:
        volume = volumes.create_volume(
            session, caller, new.name, source.location if source else None
        )
        if source:
            reading = ReadingParameters.of(source, new.frame_interval_s)
            start_task(session, INGEST, caller, reading, volume=volume)
        return volumes.show_volume(session, volume)


@router.get("/volumes")
def list_volumes(backends: BackendsDep, caller: Viewer, paging: Paged) -> Page[Volume]:
    with backends.db.reading() as session:
        query = visible(caller.project_id, t.Volume)
        return page_by_id(session, query, paging, lambda row: volumes.show_volume(session, row))


@router.get("/volumes/{volume_id}")
def get_volume(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> Volume:
    with backends.db.reading() as session:
        return volumes.show_volume(session, get(session, caller, t.Volume, volume_id))


@router.patch("/volumes/{volume_id}")
def change_volume(
    volume_id: PathId, change: VolumeChange, backends: BackendsDep, caller: Admin
) -> Volume:
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        renaming.rename(session, volume.id, change.name)
        return volumes.show_volume(session, volume)


@router.delete("/volumes/{volume_id}", status_code=204, dependencies=LONG)
def delete_volume(volume_id: PathId, backends: BackendsDep, caller: Admin) -> None:
    """Delete it with its jobs, verdicts and objects. Models, and images read in place, stay."""
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        deletion.mark_deleted(session, volume)
    deletion.purge(backends, volume)


@router.post("/volumes/{volume_id}/add", status_code=202)
def add_folder(
    volume_id: PathId, new: Addition, backends: BackendsDep, caller: Admin, runner: RunnerDep
) -> Task:
    """Read the images of a folder that the volume does not have yet."""
    with backends.db.reading() as session:
        given = new.folder or get(session, caller, t.Volume, volume_id).folder
    if given is None:
        raise InvalidInputError("The volume has no folder of its own. Name one")
    source = sources.survey_source(backends, caller, given)
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        reading = ReadingParameters.of(source, new.frame_interval_s)
        reading.images_before = volumes.image_count(session, volume.id)
        return Task.model_validate(start_task(session, INGEST, caller, reading, volume=volume))


@router.post("/volumes/{volume_id}/relink", status_code=202)
def relink(
    volume_id: PathId, moved: Relinking, backends: BackendsDep, caller: Admin, runner: RunnerDep
) -> Task:
    """Find the volume's images in a folder by their content, and read them from there."""
    source = sources.survey_source(backends, caller, moved.folder)
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        reading = ReadingParameters.of(source)
        return Task.model_validate(start_task(session, RELINK, caller, reading, volume=volume))


@router.post("/volumes/{volume_id}/uploads", dependencies=LONG)
def plan_uploads(
    volume_id: PathId, new: NewUploads, backends: BackendsDep, caller: Admin
) -> UploadPlan:
    """Offer files, and learn which to upload under which names.

    Each is listed as skipped until it arrives, and so are those of kinds that are not read.
    """
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    return uploads.plan_uploads(Intake(backends, volume), new)


@router.post("/volumes/{volume_id}/uploads/failures", status_code=204)
def report_failed_upload(
    volume_id: PathId, failure: FailedUpload, backends: BackendsDep, caller: Admin
) -> None:
    """Say why a file that was offered has not been uploaded."""
    with backends.db.writing() as session:
        uploads.record_failure(session, get(session, caller, t.Volume, volume_id).id, failure)


@router.put(
    "/volumes/{volume_id}/files/{filename:path}", openapi_extra=BINARY_BODY, dependencies=LONG
)
def upload_image(
    volume_id: PathId,
    filename: PathText,
    file: FileBody,
    backends: BackendsDep,
    caller: Admin,
    frame_interval_s: FrameInterval | None = None,
    rename: Annotated[
        bool, Query(description="If another image has the name, take a new one and do not refuse.")
    ] = False,
    keep_copies: Annotated[
        bool, Query(description="Add it even if the volume has its content under another name.")
    ] = False,
) -> Upload:
    """The body is an image or a video. An unreadable one is listed as skipped, and is no error."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    uploader = uploads.Uploader(Intake(backends, volume), frame_interval_s, keep_copies, rename)
    return uploader.upload(filename, file)


@router.get("/volumes/{volume_id}/skipped")
def list_skipped_files(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[SkippedFile]:
    with backends.db.reading() as session:
        query = select(t.SkippedFile).filter_by(
            volume_id=get(session, caller, t.Volume, volume_id).id
        )
        return page_by_id(session, query, paging, SkippedFile.model_validate)


@router.delete("/volumes/{volume_id}/skipped", status_code=204)
def forget_skipped_files(
    volume_id: PathId, kind: SkipKind, backends: BackendsDep, caller: Admin
) -> None:
    """Take the files of one kind off the list, to go on without them.

    Deleted images can then be added again.
    """
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        if kind == SkipKind.DELETED:
            deleted_images.reopen_videos(session, volume.id)
        session.execute(delete(t.SkippedFile).filter_by(volume_id=volume.id, kind=kind))


@router.get("/folders")
def get_folder(
    backends: BackendsDep, caller: Admin, path: Annotated[PathText | None, Query()] = None
) -> Folder:
    """Browse the folders and bucket prefixes that a volume may be read from."""
    return sources.show_folder(backends, caller, path)
