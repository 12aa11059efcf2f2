"""Importing and exporting the files of other tools."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api import exchange as api
from benthoscope.api.exchange import Format, Import, ImportAnswer
from benthoscope.api.fields import Id, Name, Page, PathText
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.marks import CpcePaths
from benthoscope.formats.questions import Reading
from benthoscope.formats.registry import READ_FORMATS, WRITERS, readers_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.exchange import import_coverage
from benthoscope_gateway.exchange.point_exports import survey_to_export
from benthoscope_gateway.exchange.tasks import EXPORT, IMPORT, ExportParameters, ImportParameters
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin, Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    BINARY_BODY,
    BackendsDep,
    Paged,
    PathId,
    QueryAnswers,
    QueryFrom,
    QueryLevel,
    QueryWithin,
    RawBody,
    file_reply,
)
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.tasks.dependencies import RunnerDep
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep

router = APIRouter(tags=["exchange"])


@router.get("/export-formats")
def list_export_formats(caller: Viewer) -> api.ExportFormats:
    """List the formats in which a volume can be exported."""
    return api.ExportFormats(items=[api.ExportFormat.model_validate(WRITERS[f]) for f in Format])


@router.get("/import-formats")
def list_import_formats(caller: Viewer) -> api.ImportFormats:
    """List the formats that can be imported."""
    items = [api.ImportFormat(name=name, title=title) for name, title in READ_FORMATS.items()]
    return api.ImportFormats(items=items)


@router.post(
    "/volumes/{volume_id}/import",
    openapi_extra=BINARY_BODY,
    response_model=api.Imported,
    responses=ACCEPTED,
)
def import_file(
    volume_id: PathId,
    data: RawBody,
    backends: BackendsDep,
    work: WorkDep,
    caller: Admin,
    name: Annotated[Name, Query(description="Stands in for unnamed authors.")] = "a file",
    within: QueryWithin = None,
    searched: Annotated[
        api.Searched | None,
        Query(description="Which images its authors searched. COCO and YOLO files say that."),
    ] = None,
    file_format: QueryFrom = None,
    answer: QueryAnswers = None,
) -> Response:
    """The body is annotations, sample points, metadata or labels. A repeat adds nothing."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    reading = Reading.of(file_format, answer)
    readers_of(reading.file_format)  # An unknown format is refused before the file is stored.
    parameters = ImportParameters(
        caller=caller, name=name, within=within or "", searched=searched, reading=reading
    )
    return work.run(
        IMPORT, caller, parameters, volume=volume, upload=data, title=f"Importing {name}"
    )


@router.get(
    "/volumes/{volume_id}/export",
    response_class=Response,
    responses=file_reply("text/csv", "application/json", "application/zip") | ACCEPTED,
)
def export_annotations(
    volume_id: PathId,
    backends: BackendsDep,
    work: WorkDep,
    caller: Viewer,
    file_format: Annotated[Format, Query(alias="format")] = Format.CSV,
    base_url: Annotated[PathText | None, Query(description="Where the images are hosted.")] = None,
    level: QueryLevel = None,
    survey_id: Annotated[
        Id | None, Query(description="For sample points or cover, if it has several surveys.")
    ] = None,
    cpce_images: Annotated[
        PathText | None, Query(description="The images' folder on the computer that runs CPCe.")
    ] = None,
    cpce_codes: Annotated[
        PathText | None, Query(description="The code file on the computer that runs CPCe.")
    ] = None,
) -> Response:
    """Accepted regions only, or a cover survey in the formats for those.

    The header Benthoscope-Notes lists, as JSON, what the file lacks.
    """
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        level = level and taxonomy_of(session, caller.project_id).level(level)
        if WRITERS[file_format].content.is_of_a_survey:
            survey_id = survey_to_export(session, volume, survey_id).id
        elif survey_id:
            raise InvalidInputError(f"The format {file_format} holds no sample points and no cover")
    base_url = base_url and files.checked_base(base_url)
    parameters = ExportParameters(
        file_format=file_format,
        base_url=base_url,
        level=level,
        survey_id=survey_id,
        cpce_paths=CpcePaths(cpce_images or "", cpce_codes or ""),
    )
    return work.run(EXPORT, caller, parameters, volume=volume)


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


@router.delete("/volumes/{volume_id}/imports/{import_id}", status_code=204)
def give_up_import(
    volume_id: PathId, import_id: PathId, backends: BackendsDep, caller: Admin, runner: RunnerDep
) -> None:
    """Stop an unfinished import for good. The annotations that it has stored stay."""
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        import_coverage.give_up(session, caller, runner.kinds, volume, import_id)
