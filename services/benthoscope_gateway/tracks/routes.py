"""The routes that list, split and join tracks."""

from fastapi import APIRouter

from benthoscope.api.fields import Page
from benthoscope.api.review import Region, Status
from benthoscope.api.tracks import Rearranged, Track, TrackJoin, TrackSplit
from benthoscope.errors import NotFoundError
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, QueryId
from benthoscope_gateway.tracks import arranging, listing

router = APIRouter(tags=["tracks"])


@router.get("/regions/{region_id}/track")
def list_track(
    region_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[Region]:
    """The sightings of the region's animal, itself included, in the order of the frames."""
    with backends.db.reading() as session:
        region = get(session, caller, t.Region, region_id)
        return listing.sightings_page(session, caller, region, paging)


@router.get("/volumes/{volume_id}/tracks")
def list_tracks(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    video_id: QueryId = None,
    status: Status | None = None,
) -> Page[Track]:
    """Each animal once, also those with one sighting. `video_id` keeps to that video's frames."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        video = get(session, caller, t.Video, video_id) if video_id else None
        if video and video.volume_id != volume.id:
            raise NotFoundError(f"The volume has no video {video_id}")
        return listing.tracks_page(session, volume, video, status, paging)


@router.post("/tracks/split")
def split_track(request: TrackSplit, backends: BackendsDep, caller: Annotator) -> Rearranged:
    """Make some sightings a track of their own. Sending it again changes nothing.

    The part in which nobody has answered a sighting loses the verdict that it had inherited.
    """
    with backends.db.writing() as session:
        return arranging.split(session, caller, request)


@router.post("/tracks/join")
def join_tracks(request: TrackJoin, backends: BackendsDep, caller: Annotator) -> Rearranged:
    """Make one track of several. Sending it again changes nothing.

    Sightings without an answer take that of the others.
    """
    with backends.db.writing() as session:
        return arranging.join(session, caller, request)
