"""The routes that freeze, list, rename and delete test sets."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy import delete

from benthoscope.api import test_sets as api
from benthoscope.api.fields import Page
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get, visible
from benthoscope_gateway.http.callers import Admin, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, file_reply
from benthoscope_gateway.http.downloads import download
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.leaderboard import freezing, test_sets
from benthoscope_gateway.leaderboard.judges import Judges
from benthoscope_gateway.leaderboard.truth_files import FILENAMES, truth_file

router = APIRouter(tags=["leaderboard"])


@router.post("/volumes/{volume_id}/test-sets/preview", dependencies=LONG)
def preview_test_set(
    volume_id: PathId, choice: api.TestImageChoice, backends: BackendsDep, caller: Admin
) -> api.TestSetPreview:
    """What these images would give as a test set, and what that would cost later training."""
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return freezing.preview(session, volume, freezing.draft(session, volume, choice))


@router.post("/volumes/{volume_id}/test-sets", status_code=201, dependencies=LONG)
def create_test_set(
    volume_id: PathId, new: api.NewTestSet, backends: BackendsDep, caller: Admin
) -> api.TestSet:
    """Freeze fully annotated images. The volume's frames must have been measured."""
    with backends.db.snapshot() as session:
        drafted = freezing.draft(session, get(session, caller, t.Volume, volume_id), new)
    with backends.db.writing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        test_set_id = freezing.store(session, volume, new, drafted).id
    return get_test_set(test_set_id, backends, caller)


@router.get("/test-sets")
def list_test_sets(backends: BackendsDep, caller: Viewer, paging: Paged) -> Page[api.TestSet]:
    with backends.db.snapshot() as session:
        query = visible(caller.project_id, t.TestSet)
        return page_by_id(session, query, paging, partial(test_sets.show_test_set, session))


@router.get("/test-sets/{test_set_id}")
def get_test_set(test_set_id: PathId, backends: BackendsDep, caller: Viewer) -> api.TestSet:
    with backends.db.snapshot() as session:
        return test_sets.show_test_set(session, get(session, caller, t.TestSet, test_set_id))


@router.get("/test-sets/{test_set_id}/images")
def list_test_images(
    test_set_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.TestImage]:
    """Its images with their frozen truth."""
    with backends.db.snapshot() as session:
        return test_sets.image_page(session, get(session, caller, t.TestSet, test_set_id), paging)


@router.get(
    "/test-sets/{test_set_id}/export",
    response_class=Response,
    responses=file_reply("application/json", "text/csv"),
    dependencies=LONG,
)
def export_test_set(
    test_set_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    kind: Annotated[api.TruthFile, Query(alias="format")] = api.TruthFile.COCO,
) -> Response:
    """The list of its images, or its frozen truth. That leaves out the places that are ignored."""
    with backends.db.snapshot() as session:
        test_set = get(session, caller, t.TestSet, test_set_id)
        volume, judges = test_set.volume, Judges(session, test_set, None)
    return download(iter([truth_file(backends.db, volume, judges, kind)]), FILENAMES[kind])


@router.patch("/test-sets/{test_set_id}")
def change_test_set(
    test_set_id: PathId, change: api.TestSetChange, backends: BackendsDep, caller: Admin
) -> api.TestSet:
    with backends.db.writing() as session:
        test_set = get(session, caller, t.TestSet, test_set_id)
        if change.name.casefold() != test_set.name.casefold():
            test_sets.require_free_name(session, caller.project_id, change.name)
        test_set.name = change.name
    return get_test_set(test_set_id, backends, caller)


@router.delete("/test-sets/{test_set_id}", status_code=204)
def delete_test_set(test_set_id: PathId, backends: BackendsDep, caller: Admin) -> None:
    """Delete it with its leaderboard. Later models learn from its images again."""
    with backends.db.writing() as session:
        test_set = get(session, caller, t.TestSet, test_set_id)
        session.execute(delete(t.TestSet).filter_by(id=test_set.id))
