"""Looking for laser dots, overlap and surround."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from pydantic import BaseModel
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.api.accounts import Role
from benthoscope.api.jobs import Phase
from benthoscope.arrays import Bools
from benthoscope.ecology.overlap import Features, MotionFinder, features_of
from benthoscope.ecology.path import NEIGHBOURS
from benthoscope.ecology.registration import Registration
from benthoscope.ecology.seabed import encode_map, find_seabed, sampling_step
from benthoscope.ecology.spots import find_spots
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import is_mosaic
from benthoscope.images.mosaic import Mosaic
from benthoscope.images.parts import Cutout
from benthoscope.images.reading.raster import Raster
from benthoscope.images.stored import open_image
from benthoscope.parallel import overlapped
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import lock_all
from benthoscope_gateway.frames.overlap.crossings import check_crossings
from benthoscope_gateway.frames.path import PathEntry, path_of
from benthoscope_gateway.frames.scale.lasers import choose_dots, store_dots
from benthoscope_gateway.frames.unlinked import mark_unlinked
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tasks.kinds import Nothing, Queue, TaskKind
from benthoscope_gateway.volumes.images import image_ref
from benthoscope_gateway.volumes.metadata.positions import place_all
from benthoscope_gateway.volumes.volumes import VOLUME_SERIES

_Comparison = Callable[[], dict[int, Registration]]

_BATCH = 1000
# Two larger images at once would take too much of the gateway's memory.
_MOST_PIXELS_SIDE_BY_SIDE = 30_000_000
_UNREAD = {"spots": None, "seabed_share": None, "seabed_map": None}


class MeasureCheckpoint(BaseModel):
    has_begun: bool = False
    first_unreadable: str | None = None
    unreadable_count: int = 0


MEASURE = TaskKind(
    name="measure",
    title="Finding lasers and overlap",
    queue=Queue.INGEST,
    role=Role.ANNOTATOR,
    parameters=Nothing,
    checkpoint=MeasureCheckpoint,
    series=VOLUME_SERIES,
)


@MEASURE.step(Phase.MEASURE)
def measure(attempt: Attempt) -> None:
    """Measure a batch of images. Each batch reads the path anew, which may have changed."""
    with attempt.transaction() as (_, task):
        volume_id, done = task.volume.id, task.done
    if not MEASURE.checkpoint_of(task).has_begun:
        place_all(attempt.backends, volume_id)
        _forget_unreadable(attempt, volume_id)
    with attempt.backends.db.reading() as session:
        path = path_of(session, volume_id)
    waiting = [index for index, entry in enumerate(path) if not entry.is_measured]
    total = done + len(waiting)
    for entry, columns, motions in measured(attempt, path, waiting[:_BATCH]):
        image, done = entry.image, done + 1
        with attempt.transaction() as (session, task):
            store_measured(session, entry, columns, motions)
            if columns is _UNREAD:
                _note_unreadable(task, image.filename)
            attempt.report(task, done, total)
    if not waiting:
        finish_measuring(attempt, volume_id)
        with attempt.transaction() as (_, task):
            attempt.finish_phase(task)


def store_measured(
    session: Session, entry: PathEntry, columns: dict[str, Any], motions: dict[int, Registration]
) -> None:
    """Store what `measured` has found, in place of the image's earlier measurement."""
    image_id = entry.image.id
    lock_all(session, t.Image, [image_id])
    is_filmed = entry.image.video_time_s is not None
    had_motion = session.scalar(select(t.Overlap.id).filter_by(image_id=image_id).limit(1))
    was_guessed = is_filmed and entry.image.measured_after is not None and not had_motion
    session.execute(delete(t.Overlap).filter_by(image_id=image_id))
    session.add_all(
        t.Overlap(image_id=image_id, earlier_id=earlier_id, **found.columns())
        for earlier_id, found in motions.items()
    )
    values = {"measured_after": entry.predecessors, "crossings_checked": None, **columns}
    session.execute(update(t.Image).filter_by(id=image_id).values(values))
    if motions or is_filmed:
        mark_unlinked(session, [image_id], cuts=was_guessed and bool(motions))


def measured(
    attempt: Attempt, path: Sequence[PathEntry], indices: Sequence[int]
) -> Iterator[tuple[PathEntry, dict[str, Any], dict[int, Registration]]]:
    """Yield these entries of the path, with their columns and their motions from earlier images."""
    needed = sorted({i for index in indices for i in range(max(0, index - NEIGHBOURS), index + 1)})
    examined = overlapped(
        lambda entry: _examine(attempt, entry.image.id),
        (path[index] for index in needed),
        alone=lambda entry: entry.image.width * entry.image.height > _MOST_PIXELS_SIDE_BY_SIDE,
    )
    finder, wanted = MotionFinder(), set(indices)

    def comparisons() -> Iterator[tuple[PathEntry, dict[str, Any], _Comparison]]:
        for index, (features, columns) in zip(needed, examined, strict=True):
            entry = path[index]
            if index in wanted:
                yield entry, columns, finder.comparison(entry.image.id, features)
            else:
                finder.remember(entry.image.id, features)

    return overlapped(lambda each: (each[0], each[1], each[2]()), comparisons())


def _forget_unreadable(attempt: Attempt, volume_id: int) -> None:
    """Measure unreadable images again, since they may be back, and those that follow them."""
    lost = select(t.Image.id).filter_by(volume_id=volume_id, seabed_share=None)
    with attempt.backends.db.reading() as session:
        lost_ids = {*session.scalars(lost.where(t.Image.measured_after.is_not(None)))}
        ids = [entry.image.id for entry in path_of(session, volume_id)] if lost_ids else []
    again: set[int] = set()
    for position, image_id in enumerate(ids):
        if image_id in lost_ids:
            again.update(ids[position : position + 1 + NEIGHBOURS])
    with attempt.transaction() as (session, task):
        if again:
            session.execute(
                update(t.Image), [{"id": i, "measured_after": None} for i in sorted(again)]
            )
        MEASURE.save_checkpoint(task, MeasureCheckpoint(has_begun=True))


def _examine(attempt: Attempt, image_id: int) -> tuple[Features | None, dict[str, Any]]:
    """Return an image's features and the values of its columns, null if it cannot be read."""
    store = attempt.backends.store
    with attempt.backends.db.reading() as session:
        if (image := session.get(t.Image, image_id)) is None:
            return None, _UNREAD
        ref = image_ref(image)
    step = sampling_step(image.width, image.height)
    try:
        picture = open_image(store, ref)
        if isinstance(picture, Mosaic):
            overview, transparent = picture.raster(step.bit_length() - 1, slice(None), slice(None))
            seabed = find_seabed(overview, step, transparent)
            return None, {"spots": [], **_seabed_columns(image, seabed)}
    except UnreadableImageError:
        return None, _UNREAD
    pixels = picture[:, :]
    whole = picture.raster if isinstance(picture, Cutout) else Raster(pixels)
    sample, transparent = whole.part(slice(None, None, step), slice(None, None, step))
    seabed = find_seabed(sample, step, transparent)
    return features_of(pixels), {"spots": find_spots(pixels), **_seabed_columns(image, seabed)}


def _seabed_columns(image: t.Image, seabed: Bools) -> dict[str, Any]:
    if seabed.all():
        return {"seabed_share": 1.0, "seabed_map": None}
    encoded = encode_map(seabed, is_mosaic(image.width, image.height))
    return {"seabed_share": float(seabed.mean()), "seabed_map": encoded}


def _note_unreadable(task: t.Task, filename: str) -> None:
    checkpoint = MEASURE.checkpoint_of(task)
    checkpoint.first_unreadable = checkpoint.first_unreadable or filename
    checkpoint.unreadable_count += 1
    MEASURE.save_checkpoint(task, checkpoint)
    first, count = checkpoint.first_unreadable, checkpoint.unreadable_count
    if count == 1:
        task.notes = [f"The image {first} could not be read. Relink or exclude it"]
    else:
        task.notes = [
            f"{count:,} images, such as {first}, could not be read. Relink or exclude them"
        ]


def finish_measuring(attempt: Attempt, volume_id: int) -> None:
    """Do what needs all of a volume's measured images."""
    while check_crossings(attempt, volume_id):
        pass
    with attempt.backends.db.reading() as session:
        dots = choose_dots(session, volume_id)
    with attempt.transaction() as (session, _):
        store_dots(session, volume_id, dots)
