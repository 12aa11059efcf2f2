"""The routes that list, merge and keep apart likely duplicates."""

from fastapi import APIRouter

from benthoscope.api.duplicates import DuplicateGroup, DuplicateState, RegionGroup
from benthoscope.api.fields import Page
from benthoscope_gateway.annotations import duplicates
from benthoscope_gateway.annotations.regions import regions_by_id
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller, get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId

router = APIRouter(tags=["duplicates"])


@router.get("/volumes/{volume_id}/duplicates")
def list_duplicates(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    state: DuplicateState = DuplicateState.LIKELY,
) -> Page[DuplicateGroup]:
    """Annotations that seem to mark one animal, or those that were merged or kept apart."""
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return duplicates.group_page(session, caller, volume, state, paging)


@router.post("/duplicates/merge")
def merge_duplicates(
    group: RegionGroup, backends: BackendsDep, caller: Annotator
) -> DuplicateGroup:
    """Count them as one annotation, which has the first one's circle and the labels of all."""
    with backends.db.writing() as session:
        duplicates.require_expected(session, caller, group)
        duplicates.merge(session, caller, group.region_ids)
    return _shown(backends, caller, group)


@router.post("/duplicates/keep-apart")
def keep_apart(group: RegionGroup, backends: BackendsDep, caller: Annotator) -> DuplicateGroup:
    """Count each as an animal of its own, and do not list them as likely duplicates again."""
    with backends.db.writing() as session:
        duplicates.require_expected(session, caller, group)
        duplicates.keep_apart(session, caller, group.region_ids)
    return _shown(backends, caller, group)


@router.post("/duplicates/undo")
def undo_duplicates(group: RegionGroup, backends: BackendsDep, caller: Annotator) -> DuplicateGroup:
    """Take back their merge, or their being kept apart."""
    with backends.db.writing() as session:
        duplicates.require_expected(session, caller, group)
        duplicates.reopen(session, caller, group.region_ids)
    return _shown(backends, caller, group)


def _shown(backends: Backends, caller: Caller, group: RegionGroup) -> DuplicateGroup:
    with backends.db.snapshot() as session:
        return DuplicateGroup(regions=regions_by_id(session, caller, group.region_ids))
