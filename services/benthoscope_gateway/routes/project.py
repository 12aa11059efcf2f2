"""What a project holds beside its volumes: labels, agents and models."""

from fastapi import APIRouter, Response

from benthoscope.api.catalogue import Agent, Label, Model, NewAgent, NewLabel
from benthoscope.api.fields import Page
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.routes.callers import Admin, Annotator, Viewer
from benthoscope_gateway.routes.dependencies import (
    BINARY_BODY,
    Paged,
    PathId,
    RawBody,
    Using,
    file_reply,
)
from benthoscope_gateway.routes.long_requests import LONG
from benthoscope_gateway.usecases import models
from benthoscope_gateway.usecases.access import ensure_agent, get, visible
from benthoscope_gateway.usecases.labels import ensure_label
from benthoscope_gateway.usecases.paging import page_by_id

router = APIRouter(tags=["project"])


@router.post("/labels")
def create_label(new: NewLabel, using: Using, caller: Annotator) -> Label:
    """Returns the existing label if there is one of that name, in any letter case."""
    with using.db.writing() as session:
        return Label.model_validate(ensure_label(session, caller.project_id, new.name))


@router.get("/labels")
def list_labels(using: Using, caller: Viewer, paging: Paged) -> Page[Label]:
    with using.db.reading() as session:
        return page_by_id(
            session, visible(caller.project_id, t.Label), paging, Label.model_validate
        )


@router.post("/agents")
def create_agent(new: NewAgent, using: Using, caller: Annotator) -> Agent:
    """A program or model to give verdicts as. Returns the existing one if there is one."""
    with using.db.writing() as session:
        return Agent.model_validate(ensure_agent(session, caller, new.name, new.kind))


@router.get("/agents")
def list_agents(using: Using, caller: Viewer, paging: Paged) -> Page[Agent]:
    with using.db.reading() as session:
        return page_by_id(
            session, visible(caller.project_id, t.Agent), paging, Agent.model_validate
        )


@router.post("/models", status_code=201, openapi_extra=BINARY_BODY, dependencies=LONG)
def upload_model(archive: RawBody, using: Using, caller: Admin) -> Model:
    """The body is a zip archive of a model folder."""
    key = models.store_archive(using.store, archive)
    manifest = models.manifest_of(using.store, key)
    with using.db.writing() as session:
        return Model.model_validate(models.record_model(session, manifest, caller.project_id, key))


@router.get("/models")
def list_models(using: Using, caller: Viewer, paging: Paged) -> Page[Model]:
    with using.db.reading() as session:
        return page_by_id(
            session, visible(caller.project_id, t.Model), paging, Model.model_validate
        )


@router.get("/models/{model_id}")
def get_model(model_id: PathId, using: Using, caller: Viewer) -> Model:
    with using.db.reading() as session:
        return Model.model_validate(get(session, caller, t.Model, model_id))


@router.get(
    "/models/{model_id}/archive",
    response_class=Response,
    responses=file_reply("application/zip"),
    dependencies=LONG,
)
def download_model(model_id: PathId, using: Using, caller: Viewer) -> Response:
    with using.db.reading() as session:
        model = get(session, caller, t.Model, model_id)
    headers = {"Content-Disposition": f'attachment; filename="model-{model_id}.zip"'}
    return Response(
        models.archive_of(using.store, model), media_type="application/zip", headers=headers
    )
