"""Reports on one volume or on several, and what must be known before they are published."""

from collections.abc import Sequence
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy.orm import Session

from benthoscope.api.catalogue import NewTimeZone, TimeZone
from benthoscope.api.ecology import ReportFormat
from benthoscope.api.labels import UnstatedKinds
from benthoscope.api.reports import ComparisonFigures, ReportDetails, StatedDetails
from benthoscope.errors import ConflictError
from benthoscope_gateway.comparison.comparing import compare
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.http.callers import Annotator, ProjectAnnotator, ProjectViewer, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, PathId, QueryLevel, file_reply
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.selection import QueryVolumeIds, Selected, chosen_volumes
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.reports.details import show_details, state_details
from benthoscope_gateway.reports.figures.groups import figures_of
from benthoscope_gateway.reports.italics import Italics
from benthoscope_gateway.reports.organisms import labels_without_kind
from benthoscope_gateway.reports.tasks import REPORT, ReportParameters
from benthoscope_gateway.tasks.replies import ACCEPTED, WorkDep
from benthoscope_gateway.volumes.metadata import time_zones

router = APIRouter(tags=["ecology"])

_Format = Annotated[ReportFormat, Query(alias="format")]
_FILES = file_reply("text/html", "application/zip", "application/geo+json") | ACCEPTED


@router.get("/projects/{project_id}/report", response_class=Response, responses=_FILES)
def download_project_report(
    backends: BackendsDep,
    work: WorkDep,
    caller: ProjectViewer,
    selection: Selected,
    file_format: _Format = ReportFormat.HTML,
) -> Response:
    """The header Benthoscope-Notes lists, as JSON, what a reader of the file must know."""
    with backends.db.reading() as session:
        volumes = _reported(session, caller, selection.volume_ids)
    chosen = selection.model_dump() | {"volume_ids": [volume.id for volume in volumes]}
    parameters = ReportParameters(file_format=file_format, **chosen)
    return work.run(REPORT, caller, parameters, volume=volumes[0] if len(volumes) == 1 else None)


@router.get("/volumes/{volume_id}/report", response_class=Response, responses=_FILES)
def download_report(
    volume_id: PathId,
    backends: BackendsDep,
    work: WorkDep,
    caller: Viewer,
    file_format: _Format = ReportFormat.HTML,
    level: QueryLevel = None,
) -> Response:
    """As the project's report on this one volume, but its tables have no comparison."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
    parameters = ReportParameters(file_format=file_format, level=level)
    return work.run(REPORT, caller, parameters, volume=volume)


@router.get("/projects/{project_id}/report-details")
def get_report_details(
    backends: BackendsDep, caller: ProjectViewer, volume_ids: QueryVolumeIds = ()
) -> StatedDetails:
    with backends.db.reading() as session:
        return show_details(session, _reported(session, caller, volume_ids))


@router.put("/projects/{project_id}/report-details")
def set_report_details(
    details: ReportDetails,
    backends: BackendsDep,
    caller: ProjectAnnotator,
    volume_ids: QueryVolumeIds = (),
) -> StatedDetails:
    """Replace the title, authors and licence of the report on exactly these volumes."""
    with backends.db.writing() as session:
        volumes = _reported(session, caller, volume_ids)
        state_details(session, volumes, details)
        return show_details(session, volumes)


@router.get("/projects/{project_id}/comparison/figures", dependencies=LONG)
def get_comparison_figures(
    backends: BackendsDep, caller: ProjectViewer, selection: Selected
) -> ComparisonFigures:
    """The comparison, with the figures that its report has."""
    with backends.db.snapshot() as session:
        comparison = compare(session, backends.store, caller.project_id, selection)
        italics = Italics(taxonomy_of(session, caller.project_id))
    figures = [*map(italics.in_figure, figures_of(comparison))]
    return ComparisonFigures(comparison=comparison, figures=figures)


def _reported(session: Session, caller: Caller, volume_ids: Sequence[int]) -> list[t.Volume]:
    if not (volumes := chosen_volumes(session, caller.project_id, volume_ids)):
        raise ConflictError("The project has no volume to report on")
    return volumes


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
