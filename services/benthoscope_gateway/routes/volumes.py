from typing import Annotated, Literal

from fastapi import APIRouter, Query, Response
from fastapi.responses import StreamingResponse
from sqlalchemy import select

from benthoscope.api.catalogue import Folder, NewVolume, NewZone, SkippedFile, Upload, Volume, Zone
from benthoscope.api.fields import Page, PathText
from benthoscope.api.review import Annotation, Tally
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.routes.dependencies import (
    BINARY_BODY,
    Calling,
    Paged,
    PathId,
    RawBody,
    Running,
    Using,
    file_reply,
)
from benthoscope_gateway.usecases import annotations, volumes
from benthoscope_gateway.usecases.access import get, visible
from benthoscope_gateway.usecases.paging import page_by_id
from benthoscope_gateway.usecases.zones import add_zone

router = APIRouter(tags=["volumes"])

_EXPORT_TYPES = {"csv": ("text/csv", "csv"), "coco": ("application/json", "json")}


@router.post("/volumes", status_code=201)
def create_volume(new: NewVolume, using: Using, caller: Calling, runner: Running) -> Volume:
    """A folder is read in the background: follow the volume's `task`."""
    folder = volumes.survey_folder(new.folder, using.settings.allowed_roots) if new.folder else None
    with runner.queueing() as session:
        return volumes.show_volume(
            session, volumes.create_volume(session, caller, new.name, folder)
        )


@router.get("/volumes")
def list_volumes(using: Using, caller: Calling, paging: Paged) -> Page[Volume]:
    with using.db.reading() as session:
        query = visible(caller.project_id, t.Volume)
        return page_by_id(session, query, paging, lambda row: volumes.show_volume(session, row))


@router.get("/volumes/{volume_id}")
def get_volume(volume_id: PathId, using: Using, caller: Calling) -> Volume:
    with using.db.reading() as session:
        return volumes.show_volume(session, get(session, caller, t.Volume, volume_id))


@router.put("/volumes/{volume_id}/files/{filename:path}", openapi_extra=BINARY_BODY)
def upload_image(
    volume_id: PathId, filename: PathText, data: RawBody, using: Using, caller: Calling
) -> Upload:
    """The body is the image file. An unreadable one is listed as skipped, and is no error."""
    return volumes.upload_image(using.db, using.store, caller, volume_id, filename, data)


@router.get("/volumes/{volume_id}/skipped")
def list_skipped_files(
    volume_id: PathId, using: Using, caller: Calling, paging: Paged
) -> Page[SkippedFile]:
    with using.db.reading() as session:
        query = select(t.SkippedFile).filter_by(
            volume_id=get(session, caller, t.Volume, volume_id).id
        )
        return page_by_id(session, query, paging, SkippedFile.model_validate)


@router.get("/volumes/{volume_id}/annotations")
def list_annotations(
    volume_id: PathId, using: Using, caller: Calling, paging: Paged
) -> Page[Annotation]:
    with using.db.reading() as session:
        return annotations.annotation_page(
            session, get(session, caller, t.Volume, volume_id), paging
        )


@router.get(
    "/volumes/{volume_id}/export",
    response_class=Response,
    responses=file_reply("text/csv", "application/json"),
)
def export_annotations(
    volume_id: PathId,
    using: Using,
    caller: Calling,
    file_format: Annotated[Literal["csv", "coco"], Query(alias="format")] = "csv",
) -> Response:
    """Accepted regions only, each with its authors."""
    with using.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    media_type, suffix = _EXPORT_TYPES[file_format]
    return StreamingResponse(
        annotations.export(using.db, volume, file_format),
        media_type=media_type,
        headers={"Content-Disposition": f'attachment; filename="annotations-{volume_id}.{suffix}"'},
    )


@router.get("/volumes/{volume_id}/tally")
def get_tally(volume_id: PathId, using: Using, caller: Calling) -> Tally:
    with using.db.reading() as session:
        return annotations.tally(session, get(session, caller, t.Volume, volume_id).id)


@router.get("/volumes/{volume_id}/zones")
def list_zones(volume_id: PathId, using: Using, caller: Calling, paging: Paged) -> Page[Zone]:
    with using.db.reading() as session:
        query = select(t.Zone).filter_by(volume_id=get(session, caller, t.Volume, volume_id).id)
        return page_by_id(session, query, paging, Zone.model_validate)


@router.post("/volumes/{volume_id}/zones", status_code=201)
def create_zone(volume_id: PathId, new: NewZone, using: Using, caller: Calling) -> Zone:
    """Nobody is asked about regions that are centred in a zone. Annotations there are kept."""
    with using.db.writing() as session:
        return Zone.model_validate(
            add_zone(session, get(session, caller, t.Volume, volume_id), new)
        )


@router.delete("/zones/{zone_id}", status_code=204)
def delete_zone(zone_id: PathId, using: Using, caller: Calling) -> None:
    with using.db.writing() as session:
        session.delete(get(session, caller, t.Zone, zone_id))


@router.get("/folders")
def get_folder(using: Using, path: Annotated[PathText | None, Query()] = None) -> Folder:
    """Browse the folders that a volume may be read from."""
    return volumes.show_folder(path, using.settings.allowed_roots)
