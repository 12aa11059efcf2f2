"""Comparing groups of transects across a project's volumes."""

from fastapi import APIRouter

from benthoscope.api import comparison as api
from benthoscope_gateway.comparison import attributes
from benthoscope_gateway.comparison.columns import Columns
from benthoscope_gateway.comparison.comparing import compare
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.frames.derived import frame_index
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Admin, ProjectViewer
from benthoscope_gateway.http.dependencies import BackendsDep, PathId
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.selection import QueryVolumeIds, Selected, chosen_volumes

router = APIRouter(tags=["comparison"], dependencies=LONG)


@router.get("/projects/{project_id}/comparison")
def compare_groups(
    backends: BackendsDep, caller: ProjectViewer, selection: Selected
) -> api.GroupComparison:
    """Density, cover, size and diversity of each group, with the transect as the unit."""
    with backends.db.snapshot() as session:
        return compare(session, backends.store, caller.project_id, selection)


@router.get("/projects/{project_id}/groupings")
def list_groupings(
    backends: BackendsDep, caller: ProjectViewer, volume_ids: QueryVolumeIds = ()
) -> api.GroupingColumns:
    """The columns by which these volumes can be grouped, and each volume's attributes."""
    with backends.db.snapshot() as session:
        return Columns(session, chosen_volumes(session, caller.project_id, volume_ids)).shown()


@router.put("/volumes/{volume_id}/attributes", status_code=204)
def set_volume_attribute(
    volume_id: PathId, change: api.AttributeChange, backends: BackendsDep, caller: Admin
) -> None:
    """Give all images that the volume has now one value, such as their site."""
    with backends.db.writing() as session:
        attributes.set_attribute(session, get(session, caller, t.Volume, volume_id), change)
    # A camera's tilt may come from an attribute, so the frames are derived anew. If that is done
    # now, the comparison that follows need not do it for all of its volumes at once.
    with backends.db.snapshot() as session:
        frame_index(session, get(session, caller, t.Volume, volume_id))
