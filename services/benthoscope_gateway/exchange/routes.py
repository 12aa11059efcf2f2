"""Files of other tools, other servers, and project archives."""

import json
import tempfile
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api import exchange as api
from benthoscope.api.exchange import Format, Import, ImportAnswer
from benthoscope.api.fields import Name, Page, PathText
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.registry import WRITERS
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange import exports, import_coverage
from benthoscope_gateway.exchange.imports import Source, import_marks
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin, Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    BINARY_BODY,
    BackendsDep,
    Paged,
    PathId,
    QueryLevel,
    RawBody,
    file_reply,
)
from benthoscope_gateway.http.downloads import download, read_once
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.labels.tree import taxonomy_of

router = APIRouter(tags=["exchange"])


@router.get("/export-formats")
def list_export_formats(caller: Viewer) -> api.ExportFormats:
    """The formats in which a volume can be exported."""
    return api.ExportFormats(items=[api.ExportFormat.model_validate(WRITERS[f]) for f in Format])


@router.post("/volumes/{volume_id}/import", openapi_extra=BINARY_BODY, dependencies=LONG)
def import_file(
    volume_id: PathId,
    data: RawBody,
    backends: BackendsDep,
    caller: Admin,
    name: Annotated[Name, Query(description="Stands in for unnamed authors.")] = "a file",
    within: Annotated[PathText | None, Query(description="The subfolder that it is about.")] = None,
    searched: Annotated[
        api.Searched | None,
        Query(description="Which images its authors searched. COCO and YOLO files say that."),
    ] = None,
) -> api.Imported:
    """The body is a file of annotations, metadata or labels. Importing it again adds nothing."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    source = Source(name, within or "", searched=searched)
    try:
        return import_marks(backends.db, caller, volume, files.parse(data), source)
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
    backends: BackendsDep,
    caller: Viewer,
    file_format: Annotated[Format, Query(alias="format")] = Format.CSV,
    base_url: Annotated[PathText | None, Query(description="Where the images are hosted.")] = None,
    level: QueryLevel = None,
) -> Response:
    """Accepted regions only. The header Benthoscope-Notes lists, as JSON, what the file lacks."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        level = level and taxonomy_of(session, caller.project_id).level(level)
    images = exports.VolumeImages(
        backends.db, volume, base_url and files.checked_base(base_url), level
    )
    with backends.db.reading() as session:
        context = exports.context_of(session, volume, images)
        context.notes += exports.level_notes(session, volume, level)
    # On disk first, so that a failure is an error and not a short file.
    file = tempfile.TemporaryFile(dir=backends.scratch)  # noqa: SIM115
    files.write(file_format, exports.every_annotation(backends.db, volume, images), context, file)
    file.flush()
    with backends.db.reading() as session:
        get(session, caller, t.Volume, volume_id)  # one that was deleted meanwhile has come short
    reply = download(read_once(file), f"annotations-{volume_id}.{WRITERS[file_format].suffix}")
    reply.headers[api.NOTES_HEADER] = json.dumps(context.notes)
    return reply


@router.get("/volumes/{volume_id}/imports")
def list_imports(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[Import]:
    """The volume's imports of annotations, each with the images that its authors searched."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return import_coverage.import_page(session, volume, paging)


@router.patch("/volumes/{volume_id}/imports/{import_id}")
def answer_import(
    volume_id: PathId,
    import_id: PathId,
    answer: ImportAnswer,
    backends: BackendsDep,
    caller: Annotator,
) -> Import:
    """Say which images its authors searched. An answer can be changed."""
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return import_coverage.answer(session, caller, volume, import_id, answer.searched)
