"""Starts the tasks that embed regions, and that train and apply a classifier."""

from collections.abc import Collection, Iterable

from pydantic import BaseModel
from sqlalchemy import ColumnElement, delete, false, func, select
from sqlalchemy.orm import Session

from benthoscope.api import jobs
from benthoscope.api import naming as api
from benthoscope.api.accounts import Role
from benthoscope.api.jobs import Phase
from benthoscope.api.naming import Scope
from benthoscope.api.review import Status
from benthoscope.models.classifier_folder import ClassifierManifest
from benthoscope.models.embedders import Embedder
from benthoscope.storage import ObjectStore
from benthoscope.v1.common_pb2 import Crop
from benthoscope.v1.training_pb2 import Examples
from benthoscope_gateway.annotations.regions import LISTED
from benthoscope_gateway.classification.crops import MAX_CROPS, crop_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.models.models import adopt_labels
from benthoscope_gateway.tasks.kinds import Nothing, Queue, Series, TaskKind
from benthoscope_gateway.tasks.starting import latest_in_series, start_task

_LEARNT_BY_HEART = (
    "This classifier knows its own examples by heart, so it cannot list disagreements among them. "
    "Train a new one for that"
)


class ClassifyParameters(BaseModel):
    embedder: Embedder
    scope: Scope = Scope.NONE
    seed: int = 0


_SERIES = Series(
    "classifier", "A classifier is at work on the volume. Wait for it, or cancel its task"
)
# Its steps are in `tasks.py`. A task has those that it needs: embedding, training, classifying.
CLASSIFY = TaskKind(
    name="classify",
    title="Classifying",
    queue=Queue.COMPUTE,
    role=Role.ANNOTATOR,
    parameters=ClassifyParameters,
    checkpoint=Nothing,
    series=_SERIES,
)


def examples_key(task: t.Task) -> str:
    return f"{task.key}/examples.pb"


def show_classification(session: Session, volume: t.Volume) -> api.Naming:
    task = latest_in_series(session, volume.id, _SERIES)
    latest = select(t.Prediction.model_id).join(t.Image).filter_by(volume_id=volume.id)
    latest = latest.where(t.Prediction.region_id.is_not(None)).order_by(t.Prediction.id.desc())
    return api.Naming(
        task=jobs.Task.model_validate(task) if task else None,
        classifier_id=session.scalar(latest.limit(1)),
    )


def start_training(
    session: Session,
    store: ObjectStore,
    caller: Caller,
    volume: t.Volume,
    plan: Examples,
    learning: api.Learning,
) -> t.Task:
    of_regions = Embedder.REGIONS_AS_PUBLISHED if learning.paper else Embedder.REGIONS
    embedder = Embedder.IMAGES if learning.whole_images else of_regions
    task = start_embedding(session, store, caller, volume, plan, embedder)
    task.phases = [*task.phases, Phase.LEARN]
    if learning.scope != Scope.NONE:
        task.phases = [*task.phases, Phase.NAME]
    task.title = "Training a classifier"
    parameters = ClassifyParameters(embedder=embedder, scope=learning.scope, seed=learning.seed)
    CLASSIFY.save_parameters(task, parameters)
    return task


def start_embedding(
    session: Session,
    store: ObjectStore,
    caller: Caller,
    volume: t.Volume,
    plan: Examples,
    embedder: Embedder,
) -> t.Task:
    task = start_task(
        session,
        CLASSIFY,
        caller,
        ClassifyParameters(embedder=embedder),
        volume=volume,
        title="Computing embeddings",
        phases=[Phase.DESCRIBE],
    )
    store.put(examples_key(task), plan.SerializeToString())
    wanted = [example.crop for example in plan.examples]
    missing = embeddings.not_embedded(session, embedder, wanted)
    _plan_images(session, task, {crop.image_id for crop in missing})
    return task


def start_applying(
    session: Session, caller: Caller, volume: t.Volume, classifier: t.Model, scope: Scope
) -> t.Task:
    embedder = ClassifierManifest.model_validate(classifier.manifest).embedder
    parameters = ClassifyParameters(embedder=embedder, scope=scope)
    task = start_task(session, CLASSIFY, caller, parameters, volume=volume, phases=[Phase.NAME])
    task.classifier_id = classifier.id
    adopt_labels(session, classifier, task)
    plan_classification(session, task)
    if _has_lost_its_held_out(session, volume, classifier):
        task.notes = [*task.notes, _LEARNT_BY_HEART]
    return task


def _has_lost_its_held_out(session: Session, volume: t.Volume, classifier: t.Model) -> bool:
    """Return whether the classifier was trained on this volume but has no held-out predictions.

    Release 0.4.0 kept those of a volume's latest classifier only.
    """
    earlier = select(t.Task.phases).filter_by(volume_id=volume.id, classifier_id=classifier.id)
    kept = select(t.HeldOutPrediction.id).filter_by(model_id=classifier.id).limit(1)
    has_learnt_here = any(Phase.LEARN in phases for phases in session.scalars(earlier))
    return has_learnt_here and not session.scalar(kept)


def plan_classification(session: Session, task: t.Task) -> None:
    """Give the task the images on which its classifier still has something to classify."""
    images = select(t.Image.id).filter_by(volume_id=task.volume_id, unusable=False)
    if CLASSIFY.parameters_of(task).embedder == Embedder.IMAGES:
        classified = select(t.Prediction.id).filter_by(
            model_id=task.classifier_id, image_id=t.Image.id
        )
        _plan_images(session, task, session.scalars(images.where(~classified.exists())).all())
        return
    unclassified = images.join(t.Region).where(*_unclassified(task)).group_by(t.Image.id)
    counts: dict[int, int] = dict(session.execute(unclassified.add_columns(func.count())).all())
    _plan_images(session, task, counts)
    if beyond := sum(max(count - MAX_CROPS, 0) for count in counts.values()):
        note = f"An image gets {MAX_CROPS:,} names at a time. Apply it again for {beyond:,} more"
        task.notes = [*task.notes, note]


def crops_to_classify(session: Session, task: t.Task, image_ids: Iterable[int]) -> list[Crop]:
    """Return the images' crops, with as many stored embeddings as a message has room for."""
    found = []
    for image_id in image_ids:
        if CLASSIFY.parameters_of(task).embedder == Embedder.IMAGES:
            found.append(Crop(image_id=image_id))
            continue
        regions = select(t.Region).filter_by(image_id=image_id).where(*_unclassified(task))
        first = regions.order_by(t.Region.status == Status.UNREVIEWED, t.Region.id)
        found += map(crop_of, session.scalars(first.limit(MAX_CROPS)))
    embeddings.fill_in(session, CLASSIFY.parameters_of(task).embedder, found[: 2 * MAX_CROPS])
    return found


def _unclassified(task: t.Task) -> tuple[ColumnElement[bool], ...]:
    """Return the conditions for a region in scope that has no prediction for its present circle."""
    predictions = select(t.Prediction.id).filter_by(model_id=task.classifier_id)
    current = predictions.where(embeddings.has_present_circle(t.Prediction)).correlate(t.Region)
    return _in_scope(task), ~current.exists()


def _in_scope(task: t.Task) -> ColumnElement[bool]:
    judged = t.Region.status.not_in([Status.UNREVIEWED, Status.REJECTED, Status.MERGED])
    detected = select(t.Score.id).where(t.Score.region_id == t.Region.id, t.Score.round > 0)
    shown = t.Region.status.not_in([Status.REJECTED, Status.MERGED]) & LISTED
    return {
        Scope.NONE: false(),
        Scope.ANNOTATIONS: judged,
        Scope.CANDIDATES: judged | shown & detected.correlate(t.Region).exists(),
        Scope.PROPOSALS: shown,
    }[CLASSIFY.parameters_of(task).scope]


def _plan_images(session: Session, task: t.Task, image_ids: Collection[int]) -> None:
    session.execute(delete(t.TaskImage).filter_by(task_id=task.id))
    insert_rows(
        session, t.TaskImage, [{"task_id": task.id, "image_id": i} for i in sorted(image_ids)]
    )
