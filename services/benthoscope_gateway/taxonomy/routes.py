"""Routes that edit, import and export the label tree, and that search WoRMS."""

from typing import Annotated

from fastapi import APIRouter, Query, Response
from sqlalchemy.orm import Session

from benthoscope.api import labels as api
from benthoscope.api.catalogue import Label, NewLabel
from benthoscope.api.fields import Name
from benthoscope.errors import InvalidInputError
from benthoscope.formats import files
from benthoscope.formats.marks import Context
from benthoscope.labels import table
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.callers import Admin, Annotator, Viewer
from benthoscope_gateway.http.dependencies import (
    BINARY_BODY,
    AllowLoss,
    BackendsDep,
    PathId,
    RawBody,
    file_reply,
)
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.labels import tree
from benthoscope_gateway.taxonomy import deletion, edits, imports, merges, worms, worms_records

router = APIRouter(tags=["labels"])


@router.post("/labels")
def create_label(new: NewLabel, backends: BackendsDep, caller: Annotator) -> Label:
    """Returns the existing label if there is one of that name or synonym, in any letter case."""
    with backends.db.writing() as session:
        return _shown(session, caller, edits.create(session, caller, new))


@router.patch("/labels/{label_id}", dependencies=LONG)
def change_label(
    label_id: PathId,
    change: api.LabelChange,
    backends: BackendsDep,
    caller: Admin,
    allow_loss: AllowLoss = 0,
) -> Label:
    with backends.db.writing() as session:
        label = edits.change(session, caller.project_id, label_id, change, allow_loss)
        return _shown(session, caller, label)


@router.get("/labels/{label_id}/deletion")
def preview_label_deletion(
    label_id: PathId, backends: BackendsDep, caller: Admin
) -> api.LabelDeletion:
    """Says what deleting this label or synonym would do. Nothing is changed."""
    with backends.db.reading() as session:
        return deletion.preview(session, caller.project_id, label_id)


@router.delete("/labels/{label_id}", status_code=204, dependencies=LONG)
def delete_label(
    label_id: PathId, backends: BackendsDep, caller: Admin, allow_loss: AllowLoss = 0
) -> None:
    """Deletes a label or a synonym for good. `allow_loss` covers each annotation that has it."""
    with backends.db.writing() as session:
        deletion.delete_label(session, caller.project_id, label_id, allow_loss)


@router.put("/label-kinds", status_code=204, dependencies=LONG)
def state_kinds(
    change: api.KindsChange, backends: BackendsDep, caller: Admin, allow_loss: AllowLoss = 0
) -> None:
    """States the kind of many labels at once. It holds for the labels below them too."""
    with backends.db.writing() as session:
        edits.state_kinds(session, caller.project_id, change, allow_loss)


@router.post("/labels/{label_id}/synonyms", dependencies=LONG)
def add_synonym(
    label_id: PathId,
    new: api.NewSynonym,
    backends: BackendsDep,
    caller: Admin,
    allow_loss: AllowLoss = 0,
) -> Label:
    """Add a synonym. With `merge`, the label of that name joins this one. No verdict changes."""
    with backends.db.writing() as session:
        label = merges.add_synonym(session, caller.project_id, label_id, new, allow_loss)
        return _shown(session, caller, label)


@router.post("/labels/{label_id}/separate", dependencies=LONG)
def separate_synonym(
    label_id: PathId, backends: BackendsDep, caller: Admin, allow_loss: AllowLoss = 0
) -> Label:
    """Undoes a merge: the synonym of this id is a label again, with its own verdicts."""
    with backends.db.writing() as session:
        label = merges.separate(session, caller.project_id, label_id, allow_loss)
        return _shown(session, caller, label)


@router.post("/label-tree", openapi_extra=BINARY_BODY, dependencies=LONG)
def import_labels(
    data: RawBody, backends: BackendsDep, caller: Admin, allow_loss: AllowLoss = 0
) -> api.ImportedLabels:
    """The body is a label table, or BIIGLE's label tree."""
    marked = files.parse(data)
    if not marked.labels:
        raise InvalidInputError("The file holds no label tree")
    with backends.db.writing() as session:
        imports.merge_tree(
            session,
            caller.project_id,
            marked.labels,
            marked.notes,
            marked.by_name,
            allow_loss=allow_loss,
        )
    count = sum(not label.must_exist for label in marked.labels.values())
    return api.ImportedLabels(labels=count, notes=marked.notes)


@router.get("/label-tree", response_class=Response, responses=file_reply("text/csv"))
def export_labels(backends: BackendsDep, caller: Viewer) -> Response:
    """Returns the whole tree as a label table."""
    with backends.db.reading() as session:
        context = Context(labels=tree.label_tree(session, caller.project_id))
    headers = {"Content-Disposition": 'attachment; filename="labels.csv"'}
    return Response("".join(table.write([], context)), media_type="text/csv", headers=headers)


@router.get("/worms", dependencies=LONG)
def search_worms(
    name: Annotated[Name, Query(description="The start of a scientific name.")],
    backends: BackendsDep,
    _: Annotator,
) -> api.Taxa:
    with worms.connect(backends.settings) as register:
        return api.Taxa(items=register.search(name))


@router.post("/worms", dependencies=LONG)
def add_taxon(
    new: api.NewTaxon, backends: BackendsDep, caller: Admin, allow_loss: AllowLoss = 0
) -> Label:
    """Adds the accepted taxon with its synonyms, and its ancestors of the main ranks."""
    with worms.connect(backends.settings) as register:
        line = register.line_to(new.aphia_id)
        records = register.classification(int(line[-1].source_id or 0))
    with backends.db.writing() as session:
        label = imports.add_taxon(session, caller.project_id, line, new.label_id, allow_loss)
        worms_records.remember(session, caller.project_id, records)
        return _shown(session, caller, label)


def _shown(session: Session, caller: Caller, label: t.Label) -> Label:
    return tree.show_labels(tree.taxonomy_of(session, caller.project_id), [label])[0]
