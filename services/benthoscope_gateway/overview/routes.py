"""What the first page and the overview of images show of a volume."""

from typing import Annotated

from fastapi import APIRouter, Query

from benthoscope.api import overview as api
from benthoscope.api.fields import MAX_INT32, Page, PathText
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get, visible
from benthoscope_gateway.http.callers import Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, QueryId
from benthoscope_gateway.http.paging import rows_by_id
from benthoscope_gateway.overview.cards import cards_of
from benthoscope_gateway.overview.gallery import Choice, gallery_page
from benthoscope_gateway.overview.path_map import path_map

router = APIRouter(tags=["overview"])


@router.get("/volume-cards")
def list_volume_cards(backends: BackendsDep, caller: Viewer, paging: Paged) -> Page[api.VolumeCard]:
    """List how far the work on each volume has come, the newest volume first."""
    with backends.db.reading() as session:
        own = visible(caller.project_id, t.Volume)
        volumes, cursor = rows_by_id(session, own, paging, newest_first=True)
        return Page(items=cards_of(session, volumes), next_cursor=cursor)


@router.get("/volumes/{volume_id}/card")
def get_volume_card(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> api.VolumeCard:
    with backends.db.reading() as session:
        return cards_of(session, [get(session, caller, t.Volume, volume_id)])[0]


@router.get("/volumes/{volume_id}/map")
def get_path_map(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> api.PathMap:
    with backends.db.reading() as session:
        return path_map(session, get(session, caller, t.Volume, volume_id))


@router.get("/volumes/{volume_id}/gallery")
def get_gallery(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    page: Annotated[int, Query(ge=1, le=MAX_INT32)] = 1,
    size: Annotated[int, Query(ge=1, le=api.MAX_GALLERY_PAGE)] = 48,
    order: api.GalleryOrder = api.GalleryOrder.NAME,
    name: Annotated[PathText | None, Query(description="A part of the file name.")] = None,
    annotated: Annotated[
        bool | None, Query(description="Only images with annotations, or only those without.")
    ] = None,
    around: QueryId = None,
) -> api.GalleryPage:
    """List images with their numbers of annotations. `around` turns to that image's page."""
    with backends.db.reading() as session:
        choice = Choice(get(session, caller, t.Volume, volume_id).id, order, name, annotated)
        return gallery_page(session, choice, page, size, around)
