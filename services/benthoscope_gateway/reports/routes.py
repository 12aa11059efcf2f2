"""A volume's report, and what must be known before it is published."""

import json
import tempfile
from contextlib import ExitStack
from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api.catalogue import NewTimeZone, TimeZone
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.exchange import NOTES_HEADER
from benthoscope.api.labels import UnstatedKinds
from benthoscope.errors import minding_the_disk
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, PathId, QueryLevel, file_reply
from benthoscope_gateway.http.downloads import download, read_once
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.reports.darwin_core.publishing import write_darwin_core
from benthoscope_gateway.reports.organisms import labels_without_kind
from benthoscope_gateway.reports.page import page
from benthoscope_gateway.reports.survey import survey_of
from benthoscope_gateway.reports.tables import write_tables
from benthoscope_gateway.volumes import time_zones

router = APIRouter(tags=["ecology"])

_FILENAMES = {
    ReportFormat.HTML: "report-{}.html",
    ReportFormat.CSV: "report-{}-tables.zip",
    ReportFormat.DWCA: "report-{}-dwca.zip",
}


@router.get(
    "/volumes/{volume_id}/report",
    response_class=Response,
    responses=file_reply("text/html", "application/zip"),
    dependencies=LONG,
)
def download_report(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    file_format: Annotated[ReportFormat, Query(alias="format")] = ReportFormat.HTML,
    level: QueryLevel = None,
) -> Response:
    """The header Benthoscope-Notes lists, as JSON, what a reader of the file must know."""
    with ExitStack() as on_failure, minding_the_disk(), backends.db.snapshot() as session:
        survey = survey_of(session, get(session, caller, t.Volume, volume_id), level)
        # On disk first, so that a failure is an error and not a short file.
        file = on_failure.enter_context(tempfile.TemporaryFile(dir=backends.scratch))
        notes = survey.notes
        match file_format:
            case ReportFormat.HTML:
                file.write(page(session, backends.store, survey).encode())
            case ReportFormat.CSV:
                write_tables(session, survey, file)
            case ReportFormat.DWCA:
                notes = write_darwin_core(backends, session, survey, file)
        file.flush()
        on_failure.pop_all()
    reply = download(read_once(file), _FILENAMES[file_format].format(volume_id))
    reply.headers[NOTES_HEADER] = json.dumps(notes)
    return reply


@router.get("/volumes/{volume_id}/time-zone")
def get_time_zone(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> TimeZone:
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return time_zones.show_time_zone(session, backends.store, volume)


@router.put("/volumes/{volume_id}/time-zone", dependencies=LONG)
def set_time_zone(
    volume_id: PathId, stated: NewTimeZone, backends: BackendsDep, caller: Annotator
) -> TimeZone:
    """It holds for every time that came without a zone, and for those that are added later."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    time_zones.state_time_zone(backends, volume, stated.name)
    return get_time_zone(volume_id, backends, caller)


@router.get("/volumes/{volume_id}/unstated-kinds")
def list_unstated_kinds(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> UnstatedKinds:
    """While there are any, there is no Darwin Core archive and no species accumulation."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        taxonomy = taxonomy_of(session, volume.project_id)
        return UnstatedKinds(label_ids=labels_without_kind(session, volume, taxonomy))
