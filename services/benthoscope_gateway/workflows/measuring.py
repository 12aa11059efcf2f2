"""Looking for laser dots and overlap."""

from collections import defaultdict

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.ecology.lasers import Spot, choose_pairs, find_spots
from benthoscope.ecology.overlap import Features, Follower, features_of
from benthoscope.ecology.track import NEIGHBOURS
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import decode, is_mosaic
from benthoscope.images.stored import image_chunks
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.usecases.ecology.frames import track_of
from benthoscope_gateway.usecases.zones import is_in_any, zones_of
from benthoscope_gateway.workflows.attempt import Attempt

_BATCH = 1000


def measure(attempt: Attempt) -> None:
    """What is left is read from the track each time, so it follows whatever changes meanwhile."""
    with attempt.transaction() as (_, task):
        volume_id, done, has_begun = task.volume_id, task.done, task.options.get("has_begun")
    if not has_begun:
        _forget_unreadable(attempt, volume_id)
    with attempt.backends.db.reading() as session:
        track = track_of(session, volume_id)
    waiting = [index for index, place in enumerate(track) if not place.is_measured]
    follower, seen, total = Follower(), 0, done + len(waiting)
    for index in waiting[:_BATCH]:
        for place in track[max(seen, index - NEIGHBOURS) : index]:
            follower.remember(place.image.id, _look(attempt, place.image.id)[0])
        image, seen, done = track[index].image, index + 1, done + 1
        features, spots = _look(attempt, image.id)
        motions = follower.follow(image.id, features)
        with attempt.transaction() as (session, task):
            session.execute(delete(t.Overlap).filter_by(image_id=image.id))
            session.add_all(
                t.Overlap(image_id=image.id, earlier_id=earlier_id, motion=motion.numbers())
                for earlier_id, motion in motions.items()
            )
            measured = {"measured_after": track[index].after, "spots": spots}
            session.execute(update(t.Image).filter_by(id=image.id).values(measured))
            if spots is None:
                _note_unreadable(task, image.filename)
            attempt.report(task, done, total)
    if not waiting:
        _finish(attempt, volume_id)


def _forget_unreadable(attempt: Attempt, volume_id: int) -> None:
    """They may be back. If so, the images after them have something new to be compared with."""
    lost = select(t.Image.id).filter_by(volume_id=volume_id, spots=None)
    with attempt.backends.db.reading() as session:
        lost_ids = {*session.scalars(lost.where(t.Image.measured_after.is_not(None)))}
        ids = [place.image.id for place in track_of(session, volume_id)] if lost_ids else []
    again = {i for n, own in enumerate(ids) if own in lost_ids for i in ids[n : n + 1 + NEIGHBOURS]}
    with attempt.transaction() as (session, task):
        if again:
            session.execute(
                update(t.Image), [{"id": i, "measured_after": None} for i in sorted(again)]
            )
        task.options = task.options | {"has_begun": True}


def _look(attempt: Attempt, image_id: int) -> tuple[Features | None, list[Spot] | None]:
    """The spots are None if it cannot be read."""
    with attempt.backends.db.reading() as session:
        image = session.get(t.Image, image_id)
    if image is None or is_mosaic(image.width, image.height):
        return None, []
    try:
        pixels = decode(b"".join(image_chunks(attempt.backends.store, image.key, image.sha256)))
    except UnreadableImageError:
        return None, None
    return features_of(pixels), find_spots(pixels)


def _note_unreadable(task: t.Task, filename: str) -> None:
    first, count = task.options.get("unreadable", (filename, 0))
    task.options = task.options | {"unreadable": [first, count + 1]}
    task.notes = [
        f"{count + 1:,} images, such as {first}, could not be read. Relink or exclude them"
    ]


def _finish(attempt: Attempt, volume_id: int) -> None:
    with attempt.backends.db.reading() as session:
        cameras = _spots_by_camera(session, volume_id)
    rows = [
        {"id": image_id, "found_dots": dots}
        for size, spots in cameras.items()
        for image_id, dots in zip(spots, choose_pairs([*spots.values()], max(size)), strict=True)
    ]
    found = sum(row["found_dots"] is not None for row in rows)
    with attempt.transaction() as (session, task):
        if rows:
            session.execute(update(t.Image), rows)
        task.notes = [
            *task.notes,
            f"Found a pair of laser dots in {found:,} of {len(rows):,} images",
        ]
        attempt.finish_phase(task)


def _spots_by_camera(
    session: Session, volume_id: int
) -> dict[tuple[int, int], dict[int, list[Spot]]]:
    """By the images' size. A lamp on the vehicle is no laser, if a zone covers it."""
    zones = zones_of(session, volume_id)
    images = select(t.Image.id, t.Image.width, t.Image.height, t.Image.spots)
    cameras: dict[tuple[int, int], dict[int, list[Spot]]] = defaultdict(dict)
    for image_id, width, height, spots in session.execute(
        images.filter_by(volume_id=volume_id).order_by(t.Image.id)
    ):
        cameras[width, height][image_id] = [
            spot for spot in spots or () if not is_in_any(zones, spot[0] / width, spot[1] / height)
        ]
    return cameras
