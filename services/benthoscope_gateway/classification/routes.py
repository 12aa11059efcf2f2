"""Classifiers at work on a volume, splitting a label, and labels of whole images."""

from typing import Annotated

from fastapi import APIRouter, Query
from sqlalchemy import select

from benthoscope.api import naming as api
from benthoscope.api.fields import Page
from benthoscope.api.jobs import Task
from benthoscope.api.review import Region
from benthoscope.models.embedders import Embedder
from benthoscope_gateway.classification import classifiers, image_labels, splitting, suggestions
from benthoscope_gateway.classification.examples import plan_examples
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.http.access import get
from benthoscope_gateway.http.callers import Annotator, Viewer
from benthoscope_gateway.http.dependencies import BackendsDep, Paged, PathId, QueryLevel
from benthoscope_gateway.http.long_requests import LONG
from benthoscope_gateway.http.paging import rows_by_id
from benthoscope_gateway.models.models import get_model
from benthoscope_gateway.tasks.dependencies import RunnerDep

router = APIRouter(tags=["classification"])


@router.get("/volumes/{volume_id}/naming")
def get_naming(volume_id: PathId, backends: BackendsDep, caller: Viewer) -> api.Naming:
    with backends.db.reading() as session:
        return classifiers.show_classification(session, get(session, caller, t.Volume, volume_id))


@router.post("/volumes/{volume_id}/naming/train", status_code=202, dependencies=LONG)
def train_classifier(
    volume_id: PathId,
    learning: api.Learning,
    backends: BackendsDep,
    caller: Annotator,
    runner: RunnerDep,
) -> Task:
    """Learn the volume's labels, then suggest labels for the regions in `scope`."""
    with backends.db.snapshot() as session:
        volume = get(session, caller, t.Volume, volume_id)
        plan = plan_examples(session, volume, learning)
    with runner.queueing() as session:
        task = classifiers.start_training(session, backends.store, caller, volume, plan, learning)
        return Task.model_validate(task)


@router.post("/volumes/{volume_id}/naming/apply", status_code=202)
def apply_classifier(
    volume_id: PathId, applying: api.Applying, caller: Annotator, runner: RunnerDep
) -> Task:
    """Classify the regions in `scope` that lack a prediction, or images if it learnt those."""
    with runner.queueing() as session:
        volume = get(session, caller, t.Volume, volume_id)
        classifier = get_model(session, caller, t.ModelKind.CLASSIFIER, applying.classifier_id)
        task = classifiers.start_applying(session, caller, volume, classifier, applying.scope)
        return Task.model_validate(task)


@router.post("/suggestions")
def get_suggestions(
    request: api.SuggestionRequest, backends: BackendsDep, caller: Viewer
) -> api.Suggestions:
    """The classifier's suggestions for these regions. None is finer than you may label."""
    with backends.db.reading() as session:
        return suggestions.suggestions(session, caller, request)


@router.get("/volumes/{volume_id}/disagreements", dependencies=LONG)
def list_disagreements(
    volume_id: PathId,
    backends: BackendsDep,
    caller: Viewer,
    paging: Paged,
    level: QueryLevel = None,
) -> Page[Region]:
    """The annotations that the classifier would label otherwise, the most doubted first.

    One leaves the list when a person gives it the same labels again.
    """
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        return suggestions.disagreements(session, caller, volume, paging, level)


@router.post("/volumes/{volume_id}/split/prepare", status_code=202, dependencies=LONG)
def prepare_split(
    volume_id: PathId,
    request: api.SplitLabel,
    backends: BackendsDep,
    caller: Annotator,
    runner: RunnerDep,
) -> Task:
    """Embed the label's annotations, 20,000 at a time. A split can go on meanwhile."""
    with backends.db.reading() as session:
        volume = get(session, caller, t.Volume, volume_id)
        plan = splitting.plan_embeddings(session, volume, request.label_id)
    with runner.queueing() as session:
        task = classifiers.start_embedding(
            session, backends.store, caller, volume, plan, Embedder.REGIONS
        )
        return Task.model_validate(task)


@router.post("/volumes/{volume_id}/split", dependencies=LONG)
def split_label(
    volume_id: PathId, request: api.SplitRequest, backends: BackendsDep, caller: Viewer
) -> api.Split:
    """Sorts the label's annotations by those that have a finer one. Nothing is changed."""
    with backends.db.reading() as session:
        return splitting.split(session, caller, get(session, caller, t.Volume, volume_id), request)


@router.get("/volumes/{volume_id}/image-labels")
def list_image_labels(
    volume_id: PathId, backends: BackendsDep, caller: Viewer, paging: Paged
) -> Page[api.ImageLabels]:
    with backends.db.reading() as session:
        images = select(t.Image).filter_by(volume_id=get(session, caller, t.Volume, volume_id).id)
        rows, cursor = rows_by_id(session, images, paging)
        return Page(items=image_labels.show_labels(session, caller, rows), next_cursor=cursor)


@router.get("/images/{image_id}/labels")
def get_image_labels(image_id: PathId, backends: BackendsDep, caller: Viewer) -> api.ImageLabels:
    with backends.db.reading() as session:
        image = get(session, caller, t.Image, image_id)
        return image_labels.show_labels(session, caller, [image])[0]


@router.put("/images/{image_id}/labels/{label_id}", status_code=204)
def add_image_label(
    image_id: PathId, label_id: PathId, backends: BackendsDep, caller: Annotator
) -> None:
    with backends.db.writing() as session:
        image_labels.add_label(session, caller, get(session, caller, t.Image, image_id), label_id)


@router.delete("/images/{image_id}/labels/{label_id}", status_code=204)
def remove_image_label(
    image_id: PathId,
    label_id: PathId,
    backends: BackendsDep,
    caller: Annotator,
    only_own: Annotated[bool, Query(description="Even as an admin, remove only your own.")] = False,
) -> None:
    """Remove your own label from the image. An admin removes it whoever gave it."""
    with backends.db.writing() as session:
        image_labels.remove_label(
            session, caller, get(session, caller, t.Image, image_id), label_id, only_own
        )
