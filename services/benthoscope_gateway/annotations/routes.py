"""The routes that read regions, their patches and verdicts, and annotations."""

import base64
from dataclasses import dataclass
from typing import Annotated

from fastapi import APIRouter, Depends, Query, Response
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.fields import Page
from benthoscope.api.review import (
    MAX_NOTE,
    Annotation,
    ChangedRegions,
    OutlineDecision,
    OutlineSource,
    Patch,
    Patches,
    PatchRequest,
    Region,
    Status,
    Tally,
    Verdict,
)
from benthoscope.errors import NotFoundError, UnreadableImageError
from benthoscope_gateway.annotations import annotations, automatic_outlines, regions
from benthoscope_gateway.annotations.patches import patches
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, get, visible
from benthoscope_gateway.http.callers import Annotator, ProjectViewer, Viewer
from benthoscope_gateway.http.dependencies import (
    JPEG_REPLY,
    BackendsDep,
    Paged,
    PathId,
    QueryId,
    QueryLevel,
    jpeg,
)
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.http.selection import QueryVolumeIds, chosen_volumes

router = APIRouter(tags=["regions"])

_NotePart = Annotated[
    str | None,
    Query(max_length=MAX_NOTE, pattern=r"^[^\x00]*$", description="Text that the note contains."),
]


@dataclass
class _Filters:
    """The query of a list of regions."""

    status: Status | None = None
    label_id: QueryId = None
    finer: Annotated[
        bool, Query(description="Also the labels below `label_id`, or in that group.")
    ] = False
    refined: Annotated[bool | None, Query(description="Whether it was fitted or outlined.")] = None
    unlabelled: Annotated[bool, Query(description="Only those without any label.")] = False
    tag_id: QueryId = None
    has_note: bool | None = None
    note: _NotePart = None
    outline_source: OutlineSource | None = None
    once: Annotated[bool, Query(description="Each track only by its best sighting.")] = False

    def read(self, session: Session, caller: Caller) -> regions.RegionFilter:
        return regions.RegionFilter(
            status=self.status,
            label_ids=regions.labels_meant(session, caller, self.label_id, self.finer),
            unlabelled=self.unlabelled,
            refined=self.refined,
            tag_ids=regions.labels_meant(session, caller, self.tag_id, finer=True),
            has_note=self.has_note,
            note=self.note,
            outline_source=self.outline_source,
            once=self.once,
        )


_Filtered = Annotated[_Filters, Depends()]


@router.get("/volumes/{volume_id}/regions")
def list_volume_regions(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged, filters: _Filtered
) -> Page[Region]:
    """The regions of all jobs, and those that people added.

    `tag_id` includes the tags below it. With `outline_source=automatic`, the most doubtful
    outlines come first. `once` has no effect with a filter by tag, note, fit or outline.
    """
    with backends.db.snapshot() as session:
        ids = [get(session, caller, t.Volume, volume_id).id]
        return regions.filtered_page(session, caller, ids, filters.read(session, caller), paging)


@router.get("/projects/{project_id}/regions")
def list_project_regions(
    backends: BackendsDep,
    caller: ProjectViewer,
    paging: Paged,
    filters: _Filtered,
    volume_ids: QueryVolumeIds = (),
) -> Page[Region]:
    """The regions of several volumes in one list, with the filters of a volume's list."""
    with backends.db.snapshot() as session:
        ids = [volume.id for volume in chosen_volumes(session, caller.project_id, volume_ids)]
        return regions.filtered_page(session, caller, ids, filters.read(session, caller), paging)


@router.post("/outline-decisions")
def decide_on_outlines(
    decision: OutlineDecision, backends: BackendsDep, caller: Annotator
) -> ChangedRegions:
    """Confirm or refuse automatic outlines. The state `automatic` takes either back.

    A region without such an outline, such as one that has been reshaped since, stays as it is.
    """
    with backends.db.writing() as session:
        overtaken_ids = automatic_outlines.decide(session, caller, decision)
    with backends.db.snapshot() as session:
        items = regions.regions_by_id(session, caller, decision.region_ids)
    return ChangedRegions(items=items, overtaken_ids=overtaken_ids)


@router.get("/images/{image_id}/regions")
def list_image_regions(
    image_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[Region]:
    with backends.db.snapshot() as session:
        query = select(t.Region).filter_by(image_id=get(session, caller, t.Image, image_id).id)
        listed = query.where(regions.LISTED, regions.DISTINCT)
        return regions.region_page(session, caller, listed, paging)


@router.get("/regions/{region_id}")
def get_region(region_id: PathId, backends: BackendsDep, caller: Viewer) -> Region:
    with backends.db.snapshot() as session:
        return regions.show_regions(session, caller, [get(session, caller, t.Region, region_id)])[0]


@router.get("/regions/{region_id}/patch", **JPEG_REPLY)
def get_patch(region_id: PathId, backends: BackendsDep, caller: Viewer) -> Response:
    """The square of the image that the region's `patch` describes."""
    with backends.db.reading() as session:
        found = patches(backends.store, [get(session, caller, t.Region, region_id)], boost=False)
    if not found:
        raise UnreadableImageError("The region's image cannot be read any more")
    return jpeg(found[region_id])


@router.post("/patches")
def get_patches(request: PatchRequest, backends: BackendsDep, caller: Viewer) -> Patches:
    """Return a whole page of patches in one reply."""
    with backends.db.reading() as session:
        query = visible(caller.project_id, t.Region).where(t.Region.id.in_(request.region_ids))
        rows = session.scalars(query).all()
        if unknown := set(request.region_ids) - {region.id for region in rows}:
            raise NotFoundError(f"There is no region {min(unknown)}")
        found = patches(backends.store, rows, request.boost)
    encoded = {region_id: base64.b64encode(data).decode() for region_id, data in found.items()}
    return Patches(items=[Patch(region_id=i, jpeg=encoded.get(i)) for i in request.region_ids])


@router.get("/volumes/{volume_id}/annotations")
def list_annotations(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    level: QueryLevel = None,
) -> Page[Annotation]:
    with backends.db.snapshot() as session:
        return annotations.annotation_page(
            session, get(session, caller, t.Volume, volume_id), paging, level
        )


@router.get("/volumes/{volume_id}/tally")
def get_tally(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, level: QueryLevel = None
) -> Tally:
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return annotations.tally(session, volume.project_id, [volume.id], level)


@router.get("/projects/{project_id}/tally")
def get_project_tally(
    backends: BackendsDep,
    caller: ProjectViewer,
    volume_ids: QueryVolumeIds = (),
    level: QueryLevel = None,
) -> Tally:
    with backends.db.reading() as session:
        ids = [volume.id for volume in chosen_volumes(session, caller.project_id, volume_ids)]
        return annotations.tally(session, caller.project_id, ids, level)


@router.get("/regions/{region_id}/verdicts")
def list_verdicts(
    region_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[Verdict]:
    with backends.db.reading() as session:
        query = select(t.Verdict).filter_by(region_id=get(session, caller, t.Region, region_id).id)
        return page_by_id(session, query, paging, Verdict.model_validate)
