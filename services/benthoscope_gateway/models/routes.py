"""The routes that list, upload and download a project's detectors and classifiers."""

from typing import Any

from fastapi import APIRouter, Response

from benthoscope.api.catalogue import Device, Model
from benthoscope.api.fields import Page
from benthoscope.api.naming import Classifier
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.tables import ModelKind
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.http.callers import Admin, Viewer
from benthoscope_gateway.http.dependencies import (
    BINARY_BODY,
    BackendsDep,
    Paged,
    PathId,
    RawBody,
    file_reply,
)
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.paging import page_by_id
from benthoscope_gateway.models import models
from benthoscope_gateway.models.confusion_plot import confusion_png
from benthoscope_gateway.models.copies import lessons_of_originals
from benthoscope_gateway.models.devices import devices_in_use

router = APIRouter(tags=["models"])

_ZIP_REPLY: dict[str, Any] = {
    "response_class": Response,
    "responses": file_reply("application/zip"),
    "dependencies": LONG,
}


@router.post("/models", status_code=201, openapi_extra=BINARY_BODY, dependencies=LONG)
def upload_model(archive: RawBody, backends: BackendsDep, caller: Admin) -> Model:
    """Add a detector. The body is a zip archive of its folder."""
    return Model.model_validate(_uploaded(backends, caller, ModelKind.DETECTOR, archive))


@router.get("/models")
def list_models(backends: BackendsDep, caller: Viewer, paging: Paged) -> Page[Model]:
    with backends.db.reading() as session:
        query = models.models_of(caller, ModelKind.DETECTOR)
        return page_by_id(session, query, paging, Model.model_validate)


@router.get("/models/{model_id}")
def get_model(model_id: PathId, backends: BackendsDep, caller: Viewer) -> Model:
    return Model.model_validate(_model(backends, caller, ModelKind.DETECTOR, model_id))


@router.get("/models/{model_id}/archive", **_ZIP_REPLY)
def download_model(model_id: PathId, backends: BackendsDep, caller: Viewer) -> Response:
    return _download(backends, _model(backends, caller, ModelKind.DETECTOR, model_id), "model")


@router.post("/classifiers", status_code=201, openapi_extra=BINARY_BODY, dependencies=LONG)
def upload_classifier(archive: RawBody, backends: BackendsDep, caller: Admin) -> Classifier:
    """Add a classifier. The body is a zip archive of its folder."""
    return Classifier.model_validate(_uploaded(backends, caller, ModelKind.CLASSIFIER, archive))


@router.get("/classifiers")
def list_classifiers(backends: BackendsDep, caller: Viewer, paging: Paged) -> Page[Classifier]:
    with backends.db.reading() as session:
        query = models.models_of(caller, ModelKind.CLASSIFIER)
        return page_by_id(session, query, paging, Classifier.model_validate)


@router.get("/classifiers/{classifier_id}")
def get_classifier(classifier_id: PathId, backends: BackendsDep, caller: Viewer) -> Classifier:
    return Classifier.model_validate(_model(backends, caller, ModelKind.CLASSIFIER, classifier_id))


@router.get("/classifiers/{classifier_id}/archive", **_ZIP_REPLY)
def download_classifier(classifier_id: PathId, backends: BackendsDep, caller: Viewer) -> Response:
    model = _model(backends, caller, ModelKind.CLASSIFIER, classifier_id)
    return _download(backends, model, "classifier")


@router.get(
    "/classifiers/{classifier_id}/confusion",
    response_class=Response,
    responses=file_reply("image/png"),
    dependencies=LONG,
)
def get_confusion(classifier_id: PathId, backends: BackendsDep, caller: Viewer) -> Response:
    manifest = get_classifier(classifier_id, backends, caller).manifest
    return Response(confusion_png(manifest), media_type="image/png")


@router.get("/devices")
def list_devices(backends: BackendsDep, caller: Viewer) -> Page[Device]:
    """What models are trained on. The list is empty while no training service answers."""
    return Page(items=devices_in_use(backends), next_cursor=None)


def _model(backends: Backends, caller: Caller, kind: ModelKind, model_id: int) -> t.Model:
    with backends.db.reading() as session:
        return models.get_model(session, caller, kind, model_id)


def _uploaded(backends: Backends, caller: Caller, kind: ModelKind, archive: bytes) -> t.Model:
    key = models.store_archive(backends.store, kind, archive)
    manifest = models.manifest_of(backends.store, kind, key)
    lessons = lessons_of_originals(backends, caller.project_id, key, manifest)
    with backends.db.writing() as session:
        model = models.record_model(session, manifest, caller.project_id, key, lessons)
        model.is_uploaded = True
        return model


def _download(backends: Backends, model: t.Model, name: str) -> Response:
    headers = {"Content-Disposition": f'attachment; filename="{name}-{model.id}.zip"'}
    return Response(
        models.archive_of(backends.store, model), media_type="application/zip", headers=headers
    )
