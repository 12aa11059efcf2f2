"""The tasks that put one of the project's models, or an outside file, on a leaderboard."""

from collections.abc import Iterator, Sequence

from pydantic import BaseModel
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.leaderboard import Entered, EntryKind, OutsideEntry
from benthoscope.api.test_sets import Learnt
from benthoscope.errors import InvalidInputError, NotFoundError, naming
from benthoscope.formats import files as formats
from benthoscope.formats.questions import Reading
from benthoscope.v1.common_pb2 import ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import DetectResponse
from benthoscope.v1.detection_pb2_grpc import DetectionServiceStub
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.leaderboard import entries
from benthoscope_gateway.leaderboard.judges import images_for
from benthoscope_gateway.leaderboard.predictions import check_threshold, predictions_in
from benthoscope_gateway.leaderboard.searches import search_with
from benthoscope_gateway.leaderboard.truth import ImageTruth, truth_of
from benthoscope_gateway.tasks import files
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.volumes.fan_out import fan_out_images, streaming

_IMAGES_A_TRANSACTION = 50
_HAS_LEARNT = {Learnt.YES: True, Learnt.NO: False, Learnt.UNKNOWN: None}


class ScoreParameters(BaseModel):
    test_set_id: int
    model_id: int


class PredictionParameters(BaseModel):
    test_set_id: int
    entry: OutsideEntry
    within: str
    reading: Reading


SCORE = TaskKind(
    name="score",
    title="Scoring a model",
    queue=Queue.COMPUTE,
    role=Role.ANNOTATOR,
    parameters=ScoreParameters,
    checkpoint=Nothing,
    is_temporary=True,
)
READ_PREDICTIONS = TaskKind(
    name="read_predictions",
    title="Reading predictions",
    queue=Queue.REQUEST,
    role=Role.ADMIN,
    parameters=PredictionParameters,
    checkpoint=Nothing,
    is_temporary=True,
)


@SCORE.step("prepare")
def prepare(attempt: Attempt) -> None:
    with attempt.transaction() as (session, task):
        asked = SCORE.parameters_of(task)
        entry = entries.entry_for(session.get_one(t.Model, asked.model_id))
    images = images_for(entry.kind, _truth(attempt, asked.test_set_id))
    if not images:
        raise InvalidInputError(
            "A classifier of whole images needs images that were searched in full, and this "
            "test set has only parts of images"
        )
    with attempt.transaction() as (session, task):
        entries.begin(session, task, asked.test_set_id, entry)
        rows = [{"image_id": image.image_id} for image in images]
        insert_rows(session, t.TaskImage, rows, task_id=task.id)
        attempt.finish_phase(task)


@SCORE.step("score")
def score(attempt: Attempt) -> None:
    """Run the model on the next images, and store what it says and how long it takes."""
    with attempt.transaction() as (_, task):
        asked, volume_id = SCORE.parameters_of(task), task.volume.id
    images = {image.image_id: image for image in _truth(attempt, asked.test_set_id)}
    with attempt.backends.db.reading() as session:
        search = search_with(session, session.get_one(t.Model, asked.model_id), volume_id, images)
    service, warm = attempt.backends.detection, set[int]()

    def call(replica: DetectionServiceStub, batch: list[ImageRef]) -> Iterator[DetectResponse]:
        # Loading the model would count as its time. Beside a mosaic, that is negligible.
        if id(replica) not in warm and not batch[0].tiles_key:
            busiest = max(batch, key=lambda image: bool(images[image.id].animals))
            with streaming(service.name, search.send(replica, [busiest])) as replies:
                list(replies)
        warm.add(id(replica))
        return search.send(replica, batch)

    def keep(session: Session, task: t.Task, results: Sequence[ImageResult]) -> None:
        read = [result for result in results if not result.skipped_reason]
        finds = {result.image_id: search.finds_in(result) for result in read}
        seconds = {result.image_id: result.seconds for result in read}
        entries.store_finds(session, entries.entry_of(session, task), finds, seconds)

    fan_out_images(attempt, service, call, keep)


@SCORE.step("enter")
def enter(attempt: Attempt) -> None:
    with attempt.transaction() as (session, task):
        entry = entries.entry_of(session, task)
        entries.finish(session, entry, task.notes)
        attempt.finish_phase(task, Entered(entry_id=entry.id, notes=entry.notes))


@READ_PREDICTIONS.step("read_predictions")
def read_predictions(attempt: Attempt) -> None:
    with attempt.transaction() as (_, task):
        asked, volume = READ_PREDICTIONS.parameters_of(task), task.volume
    said, images = asked.entry, _truth(attempt, asked.test_set_id)
    with naming(said.name):
        marked = formats.parse(files.read_input(attempt.backends, task), asked.reading)
        predictions = predictions_in(attempt, volume, marked, images, asked.within)
        if said.threshold is not None:
            check_threshold(said.threshold, predictions)
    finds, _, notes = predictions
    new = t.Entry(
        name=said.name,
        kind=EntryKind.CLASSIFIER if said.only_names else EntryKind.DETECTOR,
        threshold=said.threshold,
        has_learnt=_HAS_LEARNT[said.learnt],
        seconds_an_image=said.seconds_an_image,
    )
    with attempt.transaction() as (session, task):
        entries.begin(session, task, asked.test_set_id, new)
    done = 0
    for some in batched([*finds.items()], _IMAGES_A_TRANSACTION):
        with attempt.transaction() as (session, task):
            entries.store_finds(session, entries.entry_of(session, task), dict(some))
            attempt.report(task, done := done + len(some), len(finds))
    with attempt.transaction() as (session, task):
        entry = entries.entry_of(session, task)
        entries.finish(session, entry, notes)
        attempt.finish_phase(task, Entered(entry_id=entry.id, notes=notes))


def _truth(attempt: Attempt, test_set_id: int) -> list[ImageTruth]:
    with attempt.backends.db.reading() as session:
        if test_set := session.get(t.TestSet, test_set_id):
            return truth_of(session, test_set)
    raise NotFoundError("The test set has been deleted")
