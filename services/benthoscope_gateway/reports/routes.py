"""A volume's report, and what must be known before it is published."""

from typing import Annotated

from fastapi import APIRouter, Query, Response

from benthoscope.api.catalogue import NewTimeZone, TimeZone
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.labels import UnstatedKinds
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, PathId, QueryLevel, file_reply
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.reports.organisms import labels_without_kind
from benthoscope_gateway.reports.tasks import REPORT, ReportParameters
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep
from benthoscope_gateway.volumes.metadata import time_zones

router = APIRouter(tags=["ecology"])


@router.get(
    "/volumes/{volume_id}/report",
    response_class=Response,
    responses=file_reply("text/html", "application/zip") | ACCEPTED,
)
def download_report(
    volume_id: PathId,
    backends: BackendsDep,
    work: WorkDep,
    caller: Viewer,
    file_format: Annotated[ReportFormat, Query(alias="format")] = ReportFormat.HTML,
    level: QueryLevel = None,
) -> Response:
    """The header Benthoscope-Notes lists, as JSON, what a reader of the file must know."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    parameters = ReportParameters(file_format=file_format, level=level)
    return work.run(REPORT, caller, parameters, volume=volume)


@router.get("/volumes/{volume_id}/time-zone")
def get_time_zone(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> TimeZone:
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return time_zones.show_time_zone(session, backends.store, volume)


@router.put("/volumes/{volume_id}/time-zone", dependencies=LONG)
def set_time_zone(
    volume_id: PathId, stated: NewTimeZone, backends: BackendsDep, caller: Annotator
) -> TimeZone:
    """State the time zone of all times that came without one, or are added later without one."""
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
