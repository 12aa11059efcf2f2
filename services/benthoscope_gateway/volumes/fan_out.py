"""Shares a task's images among the replicas of a service, and stores what they find."""

import math
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from contextvars import copy_context
from typing import TypeVar, cast

import grpc
from pydantic import BaseModel
from sqlalchemy import delete, func, select
from sqlalchemy.orm import Session

from benthoscope.errors import BenthoscopeError, GaveWayError, UnavailableError
from benthoscope.rpc.replicas import Replicas
from benthoscope.rpc.status import calling
from benthoscope.v1.common_pb2 import ImageRef, ImageResult
from benthoscope.v1.detection_pb2 import DetectResponse
from benthoscope.v1.novelty_pb2 import ProposeResponse
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.db.locks import lock
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.skipped import skipped_notes
from benthoscope_gateway.tasks.states import fail
from benthoscope_gateway.volumes.images import image_ref
from benthoscope_gateway.volumes.volumes import record_outcome

Stub = TypeVar("Stub")
Reply = TypeVar("Reply")
# Stores a result, while its image is locked against verdicts and other jobs.
Keep = Callable[[Session, t.Task, ImageResult], None]

# Deadlines only catch a hung service, so they are far above what a slow machine needs.
BATCH_DEADLINE_S = 3600
_BATCHES_IN_A_MOSAIC = 10
_BATCH = 16
# After this many batches the replicas are looked up again, so that a new one gets its share.
_BATCHES_PER_REPLICA = 8
# If this many images in a row crash a service, the service is at fault.
_MAX_CRASHING_IMAGES = 3


class Crashes(BaseModel):
    """The ids of the images that have brought a service down during a task."""

    in_a_row: list[int] = []
    put_back: list[int] = []  # to be tried once more, after all others


def fan_out_images(
    attempt: Attempt,
    replicas: Replicas[Stub],
    call: Callable[[Stub, list[ImageRef]], Iterator[ProposeResponse | DetectResponse]],
    keep: Keep,
) -> None:
    """Send the task's next images to the replicas, and store each result with `keep`.

    Each replica takes the next batch when it is free. What one leaves undone is for the next step.
    """
    stubs = replicas.ready()
    with attempt.transaction() as (session, task):
        images = outstanding_images(session, task, len(stubs) * _BATCHES_PER_REPLICA * _BATCH)
        image_count = select(func.count(t.TaskImage.id)).filter_by(task_id=task.id)
        total = task.total or session.scalars(image_count).one()
        if not images:
            return _finish(attempt, session, task)
    size = min(_BATCH, math.ceil(len(images) / len(stubs)))
    batches = deque(images[start : start + size] for start in range(0, len(images), size))

    def next_batch() -> list[ImageRef] | None:
        with suppress(IndexError):
            return batches.popleft()
        return None

    def keep_busy(stub: Stub) -> None:
        try:
            while batch := next_batch():
                with streaming(replicas.name, call(stub, batch)) as replies:
                    for reply in replies:
                        _store(attempt, reply.result, total, keep)
        except Exception as error:
            if not isinstance(error, UnavailableError):
                batches.clear()
            raise

    with ThreadPoolExecutor(len(stubs)) as threads:
        work = [threads.submit(copy_context().run, keep_busy, stub) for stub in stubs]
    errors = [error for each in work if (error := each.exception())]
    if errors:
        raise max(errors, key=_severity)
    return None


def _severity(error: BaseException) -> int:
    """A replica that gave way matters least, and one that is down matters less than a failure."""
    if isinstance(error, GaveWayError):
        return 0
    return 1 if isinstance(error, UnavailableError) else 2


def outstanding_images(session: Session, task: t.Task, limit: int) -> list[ImageRef]:
    """Return the next images that the task has not finished."""
    images = select(t.Image).join(t.TaskImage).filter_by(task_id=task.id, done=False)
    refs = [*map(image_ref, session.scalars(images.order_by(t.TaskImage.id).limit(limit)))]
    for ref in refs:  # a retry gives an image that crashed a service another chance
        ref.trial = f"{task.name} {task.retries}"
    return refs


def batch_deadline(
    images: list[ImageRef], deadline: float | None = BATCH_DEADLINE_S
) -> float | None:
    """Return the deadline for a batch, which each mosaic in it extends. None sets no deadline."""
    if deadline is None:
        return None
    mosaics = sum(bool(image.tiles_key) for image in images)
    return deadline * (1 + _BATCHES_IN_A_MOSAIC * mosaics)


@contextmanager
def streaming(service: str, call: Iterator[Reply]) -> Iterator[Iterator[Reply]]:
    """Give a call's replies. Leaving early, as on cancellation, stops the service's work too."""
    try:
        with calling(service):
            yield call
    finally:
        cast("grpc.Call", call).cancel()


def _store(attempt: Attempt, result: ImageResult, total: int, keep: Keep) -> None:
    """Store one image's result. A result that is delivered twice changes nothing."""
    with attempt.transaction() as (session, task):
        entries = select(t.TaskImage).filter_by(task_id=task.id, image_id=result.image_id)
        entry = session.scalars(entries).one()
        is_new = not entry.done
        if is_new:
            entry.done, entry.novelty_key = True, result.novelty_key or None
            entry.skipped_reason = result.skipped_reason or None
            image = lock(session, t.Image, result.image_id)
            record_outcome(session, image.volume_id, image.filename, result.skipped_reason)
            keep(session, task, result)
        attempt.report(task, task.done + int(is_new), total)
        if is_new and _service_keeps_crashing(session, task, result):
            reason = f"One image after another fails: {result.skipped_reason}"
            fail(task, BenthoscopeError(f"{reason}. See the service's log, and check its memory"))
        elif task.done == total:
            _finish(attempt, session, task)


def _finish(attempt: Attempt, session: Session, task: t.Task) -> None:
    task.notes = [*task.notes, *skipped_notes(session, task)]
    attempt.finish_phase(task)


def _service_keeps_crashing(session: Session, task: t.Task, result: ImageResult) -> bool:
    """Count a crash, and return whether so many came in a row that the service is at fault.

    Those images then go to the back of the task. They are skipped only if they crash it again.
    """
    crashes = Crashes.model_validate(task.crashes)
    put_back = crashes.put_back
    if result.image_id in put_back:
        return False
    in_a_row = [*crashes.in_a_row, result.image_id] if result.crashed else []
    task.crashes = Crashes(in_a_row=in_a_row, put_back=put_back).model_dump()
    if len(in_a_row) < min(_MAX_CRASHING_IMAGES, task.total):
        return False
    entries = delete(t.TaskImage).filter_by(task_id=task.id)
    session.execute(entries.where(t.TaskImage.image_id.in_(in_a_row)))
    insert_rows(session, t.TaskImage, [{"task_id": task.id, "image_id": i} for i in in_a_row])
    task.crashes = Crashes(put_back=put_back + in_a_row).model_dump()
    task.done -= len(in_a_row)
    return True
