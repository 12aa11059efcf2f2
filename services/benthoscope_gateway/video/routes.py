"""The sightings of one animal in a video."""

from fastapi import APIRouter

from benthoscope.api.fields import Page
from benthoscope.api.review import Region
from benthoscope_gateway.annotations import regions
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get, visible
from benthoscope_gateway.http.callers import Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId

router = APIRouter(tags=["video"])


@router.get("/regions/{region_id}/track")
def list_track(
    region_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[Region]:
    """List the regions that show the same animal in a video's frames, this one included."""
    with backends.db.reading() as session:
        region = get(session, caller, t.Region, region_id)
        same = t.Region.track == region.track if region.track else t.Region.id == region.id
        query = visible(caller.project_id, t.Region).where(same)
        return regions.region_page(session, caller, query, paging)
