"""The catalogue's example pictures."""

from fastapi import APIRouter

from benthoscope.api.fields import Page
from benthoscope.api.review import Region
from benthoscope_gateway.annotations.regions import region_page
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId
from benthoscope_gateway.taxonomy import examples

router = APIRouter(tags=["labels"])


@router.get("/examples")
def list_examples(backends: BackendsDep, caller: Viewer, paging: Paged) -> Page[Region]:
    """The starred annotations of all volumes. Each is an example of the labels that it has now."""
    with backends.db.reading() as session:
        return region_page(session, caller, examples.examples_of(caller.project_id), paging)


@router.put("/regions/{region_id}/star", status_code=204)
def star_region(region_id: PathId, backends: BackendsDep, caller: Annotator) -> None:
    """Makes an annotation an example of its labels. Doing so again is harmless."""
    with backends.db.writing() as session:
        examples.star(session, caller.project_id, get(session, caller, t.Region, region_id))


@router.delete("/regions/{region_id}/star", status_code=204)
def unstar_region(region_id: PathId, backends: BackendsDep, caller: Annotator) -> None:
    with backends.db.writing() as session:
        examples.unstar(session, get(session, caller, t.Region, region_id))
