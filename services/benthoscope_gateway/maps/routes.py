"""The map of some of a project's volumes."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from fastapi import APIRouter
from sqlalchemy.orm import Session

from benthoscope.api import maps as api
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.callers import ProjectViewer
from benthoscope_gateway.http.dependencies import BackendsDep, QueryLevel
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.selection import QueryVolumeIds, chosen_volumes
from benthoscope_gateway.maps.counts import count_figures
from benthoscope_gateway.maps.cover import cover_figures
from benthoscope_gateway.maps.places import require_mappable, survey_map

router = APIRouter(tags=["maps"], dependencies=LONG)


@router.get("/projects/{project_id}/map")
def get_map(
    backends: BackendsDep, caller: ProjectViewer, volume_ids: QueryVolumeIds = ()
) -> api.SurveyMap:
    """Where the images lie, and which of them a line joins."""
    with _reading(backends, caller, volume_ids) as (session, volumes):
        return survey_map(session, volumes)


@router.get("/projects/{project_id}/map/counts")
def get_map_counts(
    backends: BackendsDep,
    caller: ProjectViewer,
    volume_ids: QueryVolumeIds = (),
    level: QueryLevel = None,
) -> api.MapFigures:
    """Each image's count of every taxon, and the area that makes it a density."""
    with _reading(backends, caller, volume_ids) as (session, volumes):
        return count_figures(session, volumes, level)


@router.get("/projects/{project_id}/map/cover")
def get_map_cover(
    backends: BackendsDep,
    caller: ProjectViewer,
    volume_ids: QueryVolumeIds = (),
    level: QueryLevel = None,
) -> api.MapFigures:
    """The cover of every label on each image that has sample points."""
    with _reading(backends, caller, volume_ids) as (session, volumes):
        return cover_figures(session, volumes, level)


@contextmanager
def _reading(
    backends: Backends, caller: Caller, volume_ids: Sequence[int]
) -> Iterator[tuple[Session, list[t.Volume]]]:
    with backends.db.snapshot() as session:
        volumes = chosen_volumes(session, caller.project_id, volume_ids)
        require_mappable(session, volumes)
        yield session, volumes
