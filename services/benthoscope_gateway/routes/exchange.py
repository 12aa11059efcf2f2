"""Files of other tools, other servers, and project archives."""

import json
import tempfile
from itertools import chain
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api import exchange as api
from benthoscope.api.archives import ArchiveCheck, Restored
from benthoscope.api.catalogue import Volume
from benthoscope.api.exchange import Format
from benthoscope.api.fields import Name, PathText
from benthoscope.api.jobs import Phase, Task
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope_gateway import remote
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.routes.callers import Admin, Viewer
from benthoscope_gateway.routes.dependencies import (
    BINARY_BODY,
    FileBody,
    PathId,
    QueryLevel,
    RawBody,
    Running,
    Using,
    file_reply,
)
from benthoscope_gateway.routes.downloads import download, read_once
from benthoscope_gateway.routes.guard import ARCHIVE
from benthoscope_gateway.routes.long_requests import LONG
from benthoscope_gateway.usecases import connections, exports
from benthoscope_gateway.usecases.access import get
from benthoscope_gateway.usecases.archive import export, restore
from benthoscope_gateway.usecases.imports import Source, import_marks
from benthoscope_gateway.usecases.labels import taxonomy_of
from benthoscope_gateway.usecases.pushing import plan_push, require_mapped
from benthoscope_gateway.usecases.volumes import show_volume

router = APIRouter(tags=["exchange"])

_SUFFIXES = dict.fromkeys(files.FOLDERS, "zip") | {Format.COCO: "json", Format.IFDO: "json"}


@router.post("/volumes/{volume_id}/import", openapi_extra=BINARY_BODY, dependencies=LONG)
def import_file(
    volume_id: PathId,
    data: RawBody,
    using: Using,
    caller: Admin,
    name: Annotated[Name, Query(description="Stands in for unnamed authors.")] = "a file",
    within: Annotated[PathText | None, Query(description="The subfolder that it is about.")] = None,
    searched: Annotated[
        api.Searched | None,
        Query(description="Which images its authors searched. COCO and YOLO files say that."),
    ] = None,
) -> api.Imported:
    """The body is a file of annotations, metadata or labels. Importing it again adds nothing."""
    with using.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    source = Source(name, within or "", searched=searched)
    try:
        return import_marks(using.db, caller, volume, files.parse(data), source)
    except InvalidInputError as error:
        raise InvalidInputError(f"{name}: {error}") from error


@router.get(
    "/volumes/{volume_id}/export",
    response_class=Response,
    responses=file_reply("text/csv", "application/json", "application/zip"),
    dependencies=LONG,
)
def export_annotations(
    volume_id: PathId,
    using: Using,
    caller: Viewer,
    file_format: Annotated[Format, Query(alias="format")] = Format.CSV,
    base_url: Annotated[PathText | None, Query(description="Where the images are hosted.")] = None,
    level: QueryLevel = None,
) -> Response:
    """Accepted regions only. The header Benthoscope-Notes lists, as JSON, what the file lacks."""
    with using.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        level = level and taxonomy_of(session, caller.project_id).level(level)
    images = exports.VolumeImages(
        using.db, volume, base_url and files.checked_base(base_url), level
    )
    with using.db.reading() as session:
        context = exports.context_of(session, volume, images)
        context.notes += exports.level_notes(session, volume, level)
    # On disk first, so that a failure is an error and not a short file.
    file = tempfile.TemporaryFile(dir=using.scratch)  # noqa: SIM115
    files.write(file_format, exports.every_annotation(using.db, volume, images), context, file)
    file.flush()
    with using.db.reading() as session:
        get(session, caller, t.Volume, volume_id)  # one that was deleted meanwhile has come short
    reply = download(
        read_once(file), f"annotations-{volume_id}.{_SUFFIXES.get(file_format, 'csv')}"
    )
    reply.headers[api.NOTES_HEADER] = json.dumps(context.notes)
    return reply


@router.post("/pulls", status_code=202, dependencies=LONG)
def pull(connection: api.Connection, using: Using, caller: Admin, runner: Running) -> Volume:
    """Follow the volume's `task`. A second pull brings the same volume up to date."""
    with remote.connect(connection, using.settings) as survey:
        title = survey.title()
    with runner.queueing() as session:
        volume = connections.volume_for(session, caller, connection, title)
        connections.start_sealed(session, using.settings, caller, volume, Phase.PULL, connection)
        return show_volume(session, volume)


@router.post("/volumes/{volume_id}/push/plan", dependencies=LONG)
def plan(volume_id: PathId, push: api.Push, using: Using, caller: Admin) -> api.Plan:
    """What a push would do. Nothing is changed on either side."""
    with using.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    with remote.connect(push.connection, using.settings) as survey:
        return plan_push(using.db, volume, survey, push)[0]


@router.post("/volumes/{volume_id}/push", status_code=202, dependencies=LONG)
def push(volume_id: PathId, push: api.Push, using: Using, caller: Admin, runner: Running) -> Task:
    """Sends what the other server lacks, so it is safe to repeat."""
    require_mapped(plan(volume_id, push, using, caller))
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        task = connections.start_sealed(session, using.settings, caller, volume, Phase.PUSH, push)
        volume.remote = volume.remote or push.connection.without_secrets().model_dump(mode="json")
        return Task.model_validate(task)


@router.get(f"{ARCHIVE}/check", dependencies=LONG)
def check_archive(using: Using, caller: Admin, images: bool = True) -> ArchiveCheck:
    """The files that an archive would lack, if it were made now."""
    return export.check(using, caller, images)


@router.get(
    ARCHIVE, response_class=Response, responses=file_reply("application/zip"), dependencies=LONG
)
def download_archive(
    using: Using,
    caller: Admin,
    images: bool = True,
    skip_missing: Annotated[bool, Query(description="Go on without what cannot be read.")] = False,
) -> Response:
    """The whole project, or 409 with what is missing. A browser may give a `ticket` as a query."""
    chunks = export.archive(using, caller, images, skip_missing)
    return download(chain([next(chunks)], chunks), "benthoscope-project.zip")


@router.post(ARCHIVE, openapi_extra=BINARY_BODY, dependencies=LONG)
def restore_archive(
    archive: FileBody,
    using: Using,
    caller: Admin,
    as_me: Annotated[bool, Query(description="Whether its exporter's verdicts are yours.")] = False,
    allow_loss: Annotated[
        int | None,
        Query(ge=0, description="How many annotations a merge may take out of the exports."),
    ] = None,
) -> Restored:
    """Adds the archive's volumes, models and labels, and merges the volumes that are here."""
    return restore.restore(using, caller, archive, as_me, allow_loss)
