"""Listing labels and levels."""

from fastapi import APIRouter

from benthoscope.api import labels as api
from benthoscope.api.catalogue import Label
from benthoscope.api.fields import Page
from benthoscope_gateway.http.callers import Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, QueryLevel
from benthoscope_gateway.labels import tree

router = APIRouter(tags=["labels"])


@router.get("/labels")
def list_labels(
    backends: BackendsDep, caller: Viewer, paging: Paged, level: QueryLevel = None
) -> Page[Label]:
    with backends.db.reading() as session:
        return tree.label_page(session, caller.project_id, paging, level)


@router.get("/levels")
def list_levels(backends: BackendsDep, caller: Viewer) -> api.Levels:
    with backends.db.reading() as session:
        return tree.levels_of(tree.taxonomy_of(session, caller.project_id), caller)
