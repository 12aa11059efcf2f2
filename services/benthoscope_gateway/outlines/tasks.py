"""Outline all: turning a volume's points, circles and boxes into automatic outlines."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from itertools import cycle, groupby
from statistics import quantiles
from typing import NamedTuple

from pydantic import BaseModel
from sqlalchemy import BigInteger, Select, cast, func, select, update
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.review import OutlineSource, Status
from benthoscope.geometry.messages import from_message, to_message
from benthoscope.geometry.shapes import Shape
from benthoscope.v1.outlines_pb2 import OutlineAllRequest, OutlineAllResponse, ShapesInImage
from benthoscope.wording import counted
from benthoscope_gateway.annotations.automatic_outlines import (
    Outlined,
    left_to_outline,
    store_outlines,
)
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.database import insert_rows
from benthoscope_gateway.http.access import Caller
from benthoscope_gateway.outlines.segmenter import ensure_graph
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, Series, TaskKind
from benthoscope_gateway.tasks.skipped import skipped_notes
from benthoscope_gateway.tasks.starting import start_task
from benthoscope_gateway.volumes.fan_out import BATCH_DEADLINE_S, streaming
from benthoscope_gateway.volumes.images import image_ref

_REGIONS_A_STEP = 1000
# A group is stored, and its task can be stopped, only when all of it is done.
_REGIONS_A_GROUP = 16
# An image is gone through in bands, so that a group holds neighbours, which may share a crop.
_BAND_PX = 512
# A wrong rough size misleads the segmenter more than none does. So a label has one only if it has
# this many sized shapes, whose quartiles are within this factor.
_FEWEST_SIZES = 5
_WIDEST_SPREAD = 1.6


class OutlineCheckpoint(BaseModel):
    """The regions themselves say which of them are left."""

    usual_radii: dict[int, float] | None = None  # by label
    outlined: int = 0
    unseen: int = 0


OUTLINE = TaskKind(
    name="outline",
    title="Outlining annotations",
    queue=Queue.COMPUTE,
    role=Role.ANNOTATOR,
    parameters=Nothing,
    checkpoint=OutlineCheckpoint,
    series=Series("outlines", "The volume is being outlined already. Wait for that, or cancel it"),
)


class _Group(NamedTuple):
    region_ids: list[int]
    message: ShapesInImage


def start_outlining(session: Session, caller: Caller, volume: t.Volume) -> t.Task:
    task = start_task(session, OUTLINE, caller, Nothing(), volume=volume)
    images = left_to_outline(volume.id).with_only_columns(t.Region.image_id).distinct()
    entries = [{"image_id": image_id} for image_id in session.scalars(images)]
    insert_rows(session, t.TaskImage, entries, task_id=task.id)
    return task


@OUTLINE.step("outline")
def outline(attempt: Attempt) -> None:
    """Outline the next regions. One that is reshaped meanwhile comes up again in a later step."""
    with attempt.transaction() as (_, task):
        volume_id, radii = task.volume.id, OUTLINE.checkpoint_of(task).usual_radii
    with attempt.backends.db.reading() as session:
        radii = _usual_radii(session, volume_id) if radii is None else radii
        left = _left(task, volume_id)
        count = session.scalars(left.with_only_columns(func.count(t.Region.id))).one()
        band = cast(t.Region.y / _BAND_PX, BigInteger)
        in_turn = left.order_by(t.Region.image_id, band, t.Region.x, t.Region.id)
        groups = [*_groups(task, session.scalars(in_turn.limit(_REGIONS_A_STEP)).all(), radii)]
    with attempt.transaction() as (session, task):
        checkpoint = OUTLINE.checkpoint_of(task)
        checkpoint.usual_radii = radii
        OUTLINE.save_checkpoint(task, checkpoint)
        attempt.report(task, task.done, task.done + count)
        if not groups:
            task.notes = [*_notes(checkpoint), *skipped_notes(session, task)]
            return attempt.finish_phase(task)
    ensure_graph(attempt.backends)
    return _outline_groups(attempt, groups)


def _left(task: t.Task, volume_id: int) -> Select[t.Region]:
    readable = select(t.TaskImage.image_id).filter_by(task_id=task.id, skipped_reason=None)
    return left_to_outline(volume_id).where(t.Region.image_id.in_(readable))


def _usual_radii(session: Session, volume_id: int) -> dict[int, float]:
    """Return the median radius of each label whose annotations in the volume agree on a size."""
    sized = select(t.RegionLabel.label_id, t.Region.r).join_from(t.RegionLabel, t.Region)
    sized = sized.where(
        t.Region.status == Status.ACCEPTED,
        t.Region.present_shape().not_in([str(Shape.POINT), str(Shape.LINE)]),
        t.Region.outline_source.is_distinct_from(OutlineSource.AUTOMATIC),
    )
    radii = defaultdict(list)
    for label_id, r in session.execute(sized.join(t.Image).where(t.Image.volume_id == volume_id)):
        radii[label_id].append(r)
    return {label_id: usual for label_id, own in radii.items() if (usual := usual_radius(own))}


def usual_radius(radii: Sequence[float]) -> float | None:
    """Return the median, unless the radii are too few or too unlike to tell the next one."""
    if len(radii) < _FEWEST_SIZES:
        return None
    lower, median, upper = quantiles(radii, method="inclusive")
    return median if upper <= _WIDEST_SPREAD * lower else None


def _groups(
    task: t.Task, regions: Sequence[t.Region], radii: Mapping[int, float]
) -> Iterator[_Group]:
    for image, in_image in groupby(regions, lambda region: region.image):
        ref, own = image_ref(image), [*in_image]
        ref.trial = f"{task.name} {task.retries}"
        for start in range(0, len(own), _REGIONS_A_GROUP):
            group, message = own[start : start + _REGIONS_A_GROUP], ShapesInImage(image=ref)
            for region in group:
                message.shapes.append(to_message(region.geometry))
                message.radii.append(next((radii[i] for i in region.label_ids if i in radii), 0))
            yield _Group([region.id for region in group], message)


def _outline_groups(attempt: Attempt, groups: Sequence[_Group]) -> None:
    """Deal the groups out to the replicas, and store each answer as it comes."""
    detection = attempt.backends.detection
    replicas = detection.ready()[: len(groups)]
    with ExitStack() as calls:
        streams = []
        for index, replica in enumerate(replicas):
            request = OutlineAllRequest(groups=[g.message for g in groups[index :: len(replicas)]])
            call = replica.OutlineAll(request, timeout=BATCH_DEADLINE_S)
            streams.append(calls.enter_context(streaming(detection.name, call)))
        for group, replies in zip(groups, cycle(streams)):
            _store(attempt, group, next(replies))


def _store(attempt: Attempt, group: _Group, reply: OutlineAllResponse) -> None:
    with attempt.transaction() as (session, task):
        if reply.skipped_reason:
            entry = update(t.TaskImage).filter_by(task_id=task.id, image_id=group.message.image.id)
            session.execute(entry.values(skipped_reason=reply.skipped_reason))
        else:
            answers = [*_answers(group, reply)]
            checkpoint = OUTLINE.checkpoint_of(task)
            checkpoint.outlined += store_outlines(session, task.project_id, answers)
            checkpoint.unseen += sum(answer.polygon is None for answer in answers)
            OUTLINE.save_checkpoint(task, checkpoint)
        attempt.report(task, task.done + len(group.region_ids), task.total)


def _answers(group: _Group, reply: OutlineAllResponse) -> Iterator[Outlined]:
    asked = group.message.shapes
    for region_id, shape, found in zip(group.region_ids, asked, reply.outlines, strict=True):
        polygon = from_message(found.geometry) if found.HasField("geometry") else None
        yield Outlined(region_id, from_message(shape), polygon, found.doubt)


def _notes(checkpoint: OutlineCheckpoint) -> Iterator[str]:
    if checkpoint.outlined:
        yield f"Outlined {counted(checkpoint.outlined, 'annotation')}"
    if unseen := checkpoint.unseen:
        whose = "its shape" if unseen == 1 else "their shapes"
        yield f"{counted(unseen, 'annotation')} kept {whose}, because no outline could be seen"
    if not (checkpoint.outlined or unseen):
        yield "No point, circle or box was outlined. Each is tried once, until its shape changes"
