"""Mapping all of a volume's counted frames, as a task."""

from collections.abc import Iterator

from pydantic import BaseModel
from sqlalchemy import select
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import Phase
from benthoscope.errors import ConflictError, NotFoundError
from benthoscope.v1.common_pb2 import ImageRef
from benthoscope.v1.detection_pb2 import DetectResponse
from benthoscope.v1.detection_pb2_grpc import DetectionServiceStub
from benthoscope_gateway.cover.learning import places
from benthoscope_gateway.cover.learning.examples import example_ids
from benthoscope_gateway.cover.learning.learner import classifier_of
from benthoscope_gateway.cover.points.surveys import lock_survey
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import batched
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.embeddings.points import save_points
from benthoscope_gateway.frames.derived import frame_index
from benthoscope_gateway.substrate import cells
from benthoscope_gateway.substrate.painting import TOO_FEW_LABELS, Painter, store_maps
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, Series, TaskKind
from benthoscope_gateway.volumes.fan_out import FIRST_BATCH, fan_out_images

_IMAGES_A_TRANSACTION = 100


class MapParameters(BaseModel):
    survey_id: int


MAP = TaskKind(
    name="map_substrates",
    title="Mapping the substrates",
    queue=Queue.COMPUTE,
    role=Role.ANNOTATOR,
    parameters=MapParameters,
    checkpoint=Nothing,
    series=Series("substrates", "The volume is being mapped already. Wait for that, or cancel it"),
)


@MAP.step(Phase.LEARN)
def learn(attempt: Attempt) -> None:
    """Describe the labelled points that nothing has needed yet, and list the frames to describe."""
    backends = attempt.backends
    with attempt.transaction() as (_, task):
        attempt.report(task, 0, 0)
    with backends.db.reading() as session:
        examples = example_ids(session, _survey_of(session, task))
        crops = places.undescribed(session, among(t.SamplePoint.id, examples))
    images = len({crop.image_id for crop in crops})
    for done, result in enumerate(places.described(backends, crops), start=1):
        with attempt.transaction() as (session, task):
            save_points(session, [result])
            attempt.report(task, done, images)
    with backends.db.snapshot() as session:
        survey = _survey_of(session, task)
        # She should not wait for hours to be told this.
        if not classifier_of(session, survey):
            raise ConflictError(TOO_FEW_LABELS)
        frames = frame_index(session, survey.volume).along_path()
    with attempt.transaction() as (session, task):
        is_counted = among(t.Image.id, [frame.image_id for frame in frames if frame.is_counted])
        lacking = select(t.Image.id).where(is_counted, ~cells.has_cells()).order_by(t.Image.id)
        entries = [{"image_id": image_id} for image_id in session.scalars(lacking)]
        insert_rows(session, t.TaskImage, entries, task_id=task.id)
        attempt.finish_phase(task)


@MAP.step(Phase.DESCRIBE)
def describe(attempt: Attempt) -> None:
    def call(replica: DetectionServiceStub, images: list[ImageRef]) -> Iterator[DetectResponse]:
        places.ensure_graph(attempt.backends)
        return places.call_for(replica, images, [c for i in images for c in cells.crops_of(i)])

    with attempt.transaction() as (session, task):
        _survey_of(session, task)
    fan_out_images(
        attempt,
        attempt.backends.detection,
        call,
        lambda session, _, results: cells.save_cells(session, results),
        FIRST_BATCH,
    )


@MAP.step("paint")
def paint(attempt: Attempt) -> None:
    """All maps are to be of one classifier, so an interrupted pass is begun again."""
    with attempt.transaction() as (_, task):
        described = select(t.Image.id).filter_by(volume_id=task.volume_id).where(cells.has_cells())
    with attempt.backends.db.snapshot() as session:
        survey = _survey_of(session, task)
        painter, image_ids = Painter(session, survey), session.scalars(described).all()
    done = 0
    for some in batched(image_ids, _IMAGES_A_TRANSACTION):
        with attempt.backends.db.reading() as session:
            rows = painter.paint(session, some)
        with attempt.transaction() as (session, task):
            store_maps(session, lock_survey(session, survey.id).id, rows)
            done += len(some)
            attempt.report(task, done, len(image_ids))
    with attempt.transaction() as (_, task):
        attempt.finish_phase(task)


def _survey_of(session: Session, task: t.Task) -> t.CoverSurvey:
    survey = session.get(t.CoverSurvey, MAP.parameters_of(task).survey_id)
    if survey is None or survey.is_deleted:
        raise NotFoundError("The cover survey has been deleted")
    return survey
