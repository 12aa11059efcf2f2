"""The steps of describing a survey's points, and of giving each the machine's label."""

from collections import Counter
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, Select, func, select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import Phase
from benthoscope.cover.classifier import notes_on_examples
from benthoscope.errors import NotFoundError
from benthoscope.v1.common_pb2 import Crop, ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import DetectResponse
from benthoscope.v1.detection_pb2_grpc import DetectionServiceStub
from benthoscope.wording import counted
from benthoscope_gateway.cover.learning import places, predictions, starting
from benthoscope_gateway.cover.learning.examples import (
    example_ids,
    examples_of,
    labels_to_learn,
    notes_on_teacher,
)
from benthoscope_gateway.cover.learning.starting import DESCRIBE
from benthoscope_gateway.cover.points import selection
from benthoscope_gateway.cover.points.surveys import lock_survey, surveys_of
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched_by_size
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings.points import is_embedded, save_points
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.labels.tree import taxonomy_of
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.fan_out import FIRST_BATCH, fan_out_images

# So many of the points that the next pages will show are described before all others.
_AHEAD = 600
# Those are described in calls of this size, so that a new answer's point does not wait long.
_URGENT_A_STEP = 200
_POINTS_A_TRANSACTION = 2500


@DESCRIBE.step(Phase.DESCRIBE)
def describe(attempt: Attempt) -> None:
    """Describe the points that people need soon, or else those of the next images.

    Going by rank throughout would decode an image for each point.
    """
    with attempt.transaction() as (_, task):
        checkpoint = DESCRIBE.checkpoint_of(task)
    with attempt.backends.db.reading() as session:
        survey = _survey_of(session, task)
        urgent = _urgent(session, survey, checkpoint.unreadable)
        image_ids = [] if checkpoint.is_planned else _undescribed_images(session, survey)
    if not checkpoint.is_planned:
        _plan(attempt, image_ids)
    if urgent:
        _describe_now(attempt, urgent[:_URGENT_A_STEP])
    else:
        _describe_images(attempt, survey.id)


@DESCRIBE.step(Phase.NAME)
def predict(attempt: Attempt) -> None:
    """Store the classifier's probabilities for all points."""
    with attempt.transaction() as (session, task):
        checkpoint = DESCRIBE.checkpoint_of(task)
        if checkpoint.answered is None:
            checkpoint.answered = starting.count_answered(session, _survey_of(session, task).id)
            DESCRIBE.save_checkpoint(task, checkpoint)
    with attempt.backends.db.reading() as session:
        survey = _survey_of(session, task)
        examples = examples_of(session, labels_to_learn(session, survey))
        names = [*map(taxonomy_of(session, task.project_id).name, examples.label_ids)]
        sizes = _points_by_image(session, survey.id, checkpoint.last_predicted_image_id)
        notes = notes_on_examples(Counter(names[index] for index in examples.classes))
        notes += notes_on_teacher(session, survey)
    if len(names) > 1 and DESCRIBE.parameters_of(task).predicts:
        _predict_images(attempt, survey.id, predictions.Predictor(survey.id, examples), sizes)
    _finish(attempt, notes)


def _survey_of(session: Session, task: t.Task) -> t.CoverSurvey:
    collection = DESCRIBE.parameters_of(task).collection
    survey = session.scalar(surveys_of(task.volume_id or 0).filter_by(collection=collection))
    if survey is None:
        raise NotFoundError("The cover survey has been deleted")
    return survey


def _urgent(session: Session, survey: t.CoverSurvey, unreadable: Sequence[int]) -> list[Crop]:
    """Return the undescribed among the examples, and then among the next points of the sample."""
    point = t.SamplePoint
    is_readable = ~among(point.image_id, unreadable)
    unanswered = selection.unanswered(survey).with_only_columns(point.id).order_by(point.rank)
    upcoming = session.scalars(unanswered.limit(_AHEAD)).all()
    to_learn = places.undescribed(
        session, among(point.id, example_ids(session, survey)), is_readable
    )
    to_show = places.undescribed(session, among(point.id, upcoming), is_readable)
    turn = {point_id: index for index, point_id in enumerate(upcoming)}
    to_learn.sort(key=lambda crop: crop.image_id)
    to_show.sort(key=lambda crop: turn[crop.point_id])
    return to_learn + to_show


def _undescribed_images(session: Session, survey: t.CoverSurvey) -> Sequence[int]:
    """Return the images to go through. Where people have labelled every point, there are none."""
    if not starting.has_unanswered(session, survey.id):
        return []
    images = _ranked(survey.id).where(~is_embedded()).distinct()
    return sorted(session.scalars(images))


def _ranked(survey_id: int) -> Select[int]:
    point = t.SamplePoint
    return select(point.image_id).filter_by(survey_id=survey_id).where(point.rank.is_not(None))


def _plan(attempt: Attempt, image_ids: Sequence[int]) -> None:
    with attempt.transaction() as (session, task):
        existing = select(t.Image.id).where(among(t.Image.id, image_ids)).order_by(t.Image.id)
        entries = [{"image_id": image_id} for image_id in session.scalars(existing)]
        insert_rows(session, t.TaskImage, entries, task_id=task.id)
        attempt.report(task, 0, len(entries))
        checkpoint = DESCRIBE.checkpoint_of(task)
        checkpoint.is_planned = True
        DESCRIBE.save_checkpoint(task, checkpoint)


def _describe_now(attempt: Attempt, crops: Sequence[Crop]) -> None:
    for result in places.described(attempt.backends, crops):
        with attempt.transaction() as (session, task):
            _keep(session, task, [result])
        attempt.patience.renew()


def _describe_images(attempt: Attempt, survey_id: int) -> None:
    def call(replica: DetectionServiceStub, images: list[ImageRef]) -> Iterator[DetectResponse]:
        places.ensure_graph(attempt.backends)
        with attempt.backends.db.reading() as session:
            crops = [
                crop
                for image in images
                for crop in places.undescribed(session, _on_image(survey_id, image.id))
            ]
        return places.call_for(replica, images, crops)

    with attempt.transaction() as (_, task):
        # A task that only labels the points anew must not wake the services.
        if not task.total:
            return attempt.finish_phase(task)
    return fan_out_images(attempt, attempt.backends.detection, call, _keep, FIRST_BATCH)


def _on_image(survey_id: int, image_id: int) -> ColumnElement[bool]:
    return (t.SamplePoint.image_id == image_id) & (t.SamplePoint.survey_id == survey_id)


def _keep(session: Session, task: t.Task, results: Sequence[ImageResult]) -> None:
    save_points(session, results)
    if skipped := {result.image_id for result in results if result.skipped_reason}:
        checkpoint = DESCRIBE.checkpoint_of(task)
        checkpoint.unreadable = sorted(skipped.union(checkpoint.unreadable))
        DESCRIBE.save_checkpoint(task, checkpoint)


def _points_by_image(session: Session, survey_id: int, after_id: int) -> list[tuple[int, int]]:
    image_id = t.SamplePoint.image_id
    counts = _ranked(survey_id).add_columns(func.count()).where(image_id > after_id)
    return sorted((key, count) for key, count in session.execute(counts.group_by(image_id)))


def _predict_images(
    attempt: Attempt,
    survey_id: int,
    predictor: predictions.Predictor,
    sizes: Sequence[tuple[int, int]],
) -> None:
    """Go through images, which are given with their numbers of points, a batch at a time."""
    left = len(sizes)
    for images in batched_by_size(sizes, lambda image: image[1], _POINTS_A_TRANSACTION):
        batch = [image_id for image_id, _ in images]
        left -= len(batch)
        with attempt.backends.db.reading() as session:
            predicted = predictor.predict(session, batch)
        with attempt.transaction() as (session, task):
            lock_survey(session, survey_id)
            predictions.store(session, survey_id, predicted)
            checkpoint = DESCRIBE.checkpoint_of(task)
            checkpoint.last_predicted_image_id = batch[-1]
            DESCRIBE.save_checkpoint(task, checkpoint)
            done = task.done + len(batch)
            attempt.report(task, done, done + left)


def _finish(attempt: Attempt, notes: list[str]) -> None:
    """End the task, and start the next if points or answers have come in meanwhile."""
    with attempt.transaction() as (_, task):
        checkpoint = DESCRIBE.checkpoint_of(task)
    with attempt.backends.db.reading() as session:
        survey = _survey_of(session, task)
        new_images = set(_undescribed_images(session, survey)) - set(checkpoint.unreadable)
        has_new_points = bool(new_images or _urgent(session, survey, checkpoint.unreadable))
    with attempt.transaction() as (session, task):
        survey = lock_survey(session, survey.id)
        if DESCRIBE.parameters_of(task).predicts:
            survey.predicted_from = checkpoint.answered or 0
        if checkpoint.unreadable and not task.notes:
            notes.append(f"{counted(len(checkpoint.unreadable), 'image')} could not be read")
        task.notes = [*task.notes, *notes]
        attempt.finish_phase(task)
        is_due = has_new_points or starting.has_learnt_more(session, survey)
        if is_due and starting.has_unanswered(session, survey.id):
            starter = Caller(task.project_id, agent_id=0, role=Role.ANNOTATOR, lane=task.lane)
            starting.start(session, starter, survey)
