"""The steps of training and applying a classifier."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

from sqlalchemy.orm import Session

from benthoscope.api.jobs import Phase
from benthoscope.models.classifier_folder import EMBEDDER_FOLDER
from benthoscope.v1.common_pb2 import Crop, ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import ClassifyRequest, DetectResponse
from benthoscope.v1.detection_pb2_grpc import DetectionServiceStub
from benthoscope.v1.training_pb2 import Examples, TrainClassifierRequest
from benthoscope_gateway.classification import classifiers, crops
from benthoscope_gateway.classification.classifiers import CLASSIFY
from benthoscope_gateway.classification.examples import readable_part
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.embeddings import store as embeddings
from benthoscope_gateway.embeddings.graphs import ensure_graph
from benthoscope_gateway.frames.overlap.stretches import mark_examples
from benthoscope_gateway.models.exposure import Lessons
from benthoscope_gateway.models.kept_out import marks_of
from benthoscope_gateway.models.models import manifest_of, record_model
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.fan_out import (
    BATCH_DEADLINE_S,
    FIRST_BATCH,
    batch_deadline,
    fan_out_images,
    streaming,
)


@CLASSIFY.step(Phase.DESCRIBE)
def embed(attempt: Attempt) -> None:
    """Embed those of the examples that have no stored embedding."""
    with attempt.transaction() as (_, task):
        embedder, key = CLASSIFY.parameters_of(task).embedder, classifiers.examples_key(task)
    by_image = defaultdict(list)
    for example in Examples.FromString(attempt.backends.store.get(key)).examples:
        by_image[example.crop.image_id].append(example.crop)

    def lacking(session: Session, image_ids: list[int]) -> list[Crop]:
        wanted = [crop for image_id in image_ids for crop in by_image[image_id]]
        return embeddings.not_embedded(session, embedder, wanted)

    request = ClassifyRequest(embedder=embedder, embedder_key=ensure_graph(attempt, embedder))
    _run_on_images(attempt, request, lacking)


@CLASSIFY.step(Phase.LEARN)
def train(attempt: Attempt) -> None:
    """Train a classifier on the examples' embeddings, and record it."""
    store, training = attempt.backends.store, attempt.backends.training
    with attempt.transaction() as (_, task):
        embedder, key = CLASSIFY.parameters_of(task).embedder, classifiers.examples_key(task)
        project_id = task.volume.project_id
        request = TrainClassifierRequest(
            examples_key=f"{task.key}/embedded/examples.pb",
            held_out_key=f"{task.key}/embedded/held-out.pb",
            model_key=task.model_key,
            embedder=embedder,
            seed=CLASSIFY.parameters_of(task).seed,
        )
    request.embedder_key = ensure_graph(attempt, embedder)
    plan = Examples.FromString(store.get(key))
    with attempt.backends.db.reading() as session:
        embeddings.fill_in(session, embedder, [example.crop for example in plan.examples])
        examples = readable_part(plan)
        mark_examples(session, store, examples)
    store.put(request.examples_key, examples.SerializeToString())
    call = training.ready()[0].TrainClassifier(request, timeout=BATCH_DEADLINE_S)
    with streaming(training.name, call) as replies:
        for reply in replies:
            with attempt.transaction() as (_, task):
                attempt.report(task, reply.steps_done, reply.steps)
    manifest = manifest_of(store, t.ModelKind.CLASSIFIER, request.model_key)
    held_out = ImageResult.FromString(store.get(request.held_out_key))
    with attempt.transaction() as (session, task):
        lessons = Lessons(marks_of(session, {each.crop.image_id for each in examples.examples}))
        model = record_model(session, manifest, project_id, request.model_key, lessons)
        task.classifier_id = model.id
        task.notes = manifest.model_dump()["notes"]
        # It has learnt these labels by heart, so only a held-out prediction could doubt them.
        crops.store_held_out(session, held_out.classifications, task.classifier_id)
        crops.store_classifications(session, held_out.classifications, embedder, task.classifier_id)
        if Phase.NAME in task.phases:
            classifiers.plan_classification(session, task)
        attempt.finish_phase(task)
    store.delete_under(request.examples_key.rpartition("/")[0])


@CLASSIFY.step(Phase.NAME)
def classify(attempt: Attempt) -> None:
    """Predict labels for the regions in the task's scope, or for whole images."""
    with attempt.transaction() as (session, task):
        key = session.get_one(t.Model, task.classifier_id).key
    request = ClassifyRequest(
        embedder=CLASSIFY.parameters_of(task).embedder,
        embedder_key=f"{key}/{EMBEDDER_FOLDER}",
        model_key=key,
    )
    _run_on_images(
        attempt, request, lambda session, ids: classifiers.crops_to_classify(session, task, ids)
    )


def _run_on_images(
    attempt: Attempt, common: ClassifyRequest, wanted: Callable[[Session, list[int]], list[Crop]]
) -> None:
    def call(replica: DetectionServiceStub, images: list[ImageRef]) -> Iterator[DetectResponse]:
        with attempt.backends.db.reading() as session:
            request = ClassifyRequest(images=images, crops=wanted(session, [i.id for i in images]))
        request.MergeFrom(common)
        return replica.Classify(request, timeout=batch_deadline(images))

    def keep(session: Session, task: t.Task, results: Sequence[ImageResult]) -> None:
        classifications = [each for result in results for each in result.classifications]
        crops.store_classifications(session, classifications, common.embedder, task.classifier_id)

    # A request carries the embeddings of all its crops, so a large batch might not fit into one.
    fan_out_images(attempt, attempt.backends.detection, call, keep, largest_batch=FIRST_BATCH)
