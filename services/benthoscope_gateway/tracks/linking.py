"""Links the sightings on the images that wait for it, a few images at a time.

Regions without an answer are linked afresh. Every other link stays, so tracks that have answers
only grow. Each batch is one transaction, which also takes its images off the list.
"""

from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from sqlalchemy import delete, exists, func, select, update
from sqlalchemy.orm import Session

from benthoscope.api.jobs import ACTIVE_STATES
from benthoscope.api.review import Status
from benthoscope.arrays import Bools
from benthoscope.errors import UnavailableError
from benthoscope.tracking.linking import link
from benthoscope.tracking.records import Tracks
from benthoscope_gateway.annotations.changes import record_track_changes
from benthoscope_gateway.annotations.settling.inheritance import disinherit
from benthoscope_gateway.annotations.sightings import in_tracks_of
from benthoscope_gateway.annotations.verdicts import settle
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.base import unique_name
from benthoscope_gateway.db.batches import lock_all
from benthoscope_gateway.db.database import Database, update_rows
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.db.locks import lock_name
from benthoscope_gateway.frames.path import rules_of
from benthoscope_gateway.frames.unlinked import mark_unlinked
from benthoscope_gateway.labels.tree import lock_tree
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.tracks import surroundings
from benthoscope_gateway.tracks.doubt import are_doubtful
from benthoscope_gateway.tracks.pieces import Piece, pieces_of, united
from benthoscope_gateway.tracks.surroundings import Surroundings

# On SQLite, a reviewer's next page waits for the batch that is being written.
_IMAGES_A_BATCH, _REGIONS_A_BATCH = 60, 800


def link_waiting(attempt: Attempt, volume_id: int) -> None:
    """Link all of a volume's images that wait, as a part of a task."""
    with attempt.backends.db.reading() as session:
        is_waiting = count_waiting(session, volume_id) > 0
    while is_waiting:
        with attempt.transaction() as (session, _):
            is_waiting = link_batch(session, volume_id) > 0


def link_idle_volumes(backends: Backends) -> None:
    """Link what no task is going to, such as the frames of an overlap that was overruled."""
    waiting = t.UnlinkedImage.volume_id
    # A job links at its own time, so that the same seed and verdicts give the same run.
    is_busy = exists().where(t.Task.volume_id == waiting, t.Task.state.in_(ACTIVE_STATES))
    idle = select(waiting).join(t.Volume).where(t.Volume.deleted_at.is_(None), ~is_busy).limit(1)
    while True:
        with backends.db.reading() as session:
            if (volume_id := session.scalar(idle)) is None:
                return
        with backends.db.writing() as session:
            link_batch(session, volume_id)


def link_drawings(db: Database, image_ids: Collection[int]) -> None:
    """Link what has just been drawn on these images. What fails here is left to the chore."""
    marks = select(t.UnlinkedImage.volume_id).where(among(t.UnlinkedImage.image_id, image_ids))
    with suppress(UnavailableError):
        while image_ids:
            with db.reading() as session:
                if (volume_id := session.scalar(marks.limit(1))) is None:
                    return
            with db.writing() as session:
                link_batch(session, volume_id, only=image_ids)


def count_waiting(session: Session, volume_id: int) -> int:
    images = select(func.count(t.UnlinkedImage.image_id.distinct()))
    return session.scalars(images.filter_by(volume_id=volume_id)).one()


def link_batch(session: Session, volume_id: int, only: Collection[int] | None = None) -> int:
    """Link the next few images that wait, of all or `only` of these. Return how many they were."""
    if (volume := session.get(t.Volume, volume_id)) is None:
        return 0
    taxonomy = lock_tree(session, volume.project_id)
    lock_name(session, f"tracks of volume {volume_id}")
    if not (marks := _next_marks(session, volume_id, only)):
        return 0
    session.execute(delete(t.UnlinkedImage).where(among(t.UnlinkedImage.id, (m.id for m in marks))))
    image_ids = {mark.image_id for mark in marks}
    if any(mark.cuts for mark in marks):
        unsettled = _cut(session, {mark.image_id for mark in marks if mark.cuts})
        mark_unlinked(session, image_ids)
    else:
        unsettled = _link(session, volume, image_ids) if rules_of(volume).checks_overlap else set()
    settle(session, unsettled, taxonomy)
    return len(image_ids)


def _next_marks(
    session: Session, volume_id: int, only: Collection[int] | None
) -> Sequence[t.UnlinkedImage]:
    """Choose images that follow each other. Those whose tracks are to be cut come first."""
    mark = t.UnlinkedImage
    waiting = select(mark.image_id).filter_by(volume_id=volume_id)
    if only is not None:
        waiting = waiting.where(among(mark.image_id, only))
    if session.scalar(waiting.filter_by(cuts=True).limit(1)):
        waiting = waiting.filter_by(cuts=True)
    first = select(t.Image.id).where(t.Image.id.in_(waiting)).order_by(t.Image.filename)
    image_ids = session.scalars(first.limit(_IMAGES_A_BATCH)).all()
    counts = select(t.Region.image_id, func.count()).where(among(t.Region.image_id, image_ids))
    sizes = dict(session.execute(counts.group_by(t.Region.image_id)).all())
    totals = np.cumsum([sizes.get(key, 0) for key in image_ids])
    batch = image_ids[: int(np.searchsorted(totals, _REGIONS_A_BATCH)) + 1]
    return session.scalars(select(mark).where(among(mark.image_id, batch))).all()


def _cut(session: Session, image_ids: Collection[int]) -> set[int]:
    """Undo the links of all tracks that pass through these images. Return the regions to settle."""
    passing = select(t.Region.id).where(among(t.Region.image_id, image_ids))
    sightings = select(t.Region.id, t.Region.image_id, t.Region.track, t.Region.is_linked)
    sightings = sightings.where(in_tracks_of(session.scalars(passing)))
    lock_all(session, t.Image, {row.image_id for row in session.execute(sightings)})
    rows = session.execute(sightings).all()
    parts = defaultdict[str, defaultdict[int, list[int]]](lambda: defaultdict(list))
    for row in rows:
        parts[row.track][row.id if row.is_linked else 0].append(row.id)
    unsettled = {key for each in parts.values() for key in disinherit(session, [*each.values()])}
    linked = [row for row in rows if row.is_linked]
    alone = update(t.Region).values(track=None, is_linked=False, is_doubtful=False, persistence=0)
    session.execute(alone.where(among(t.Region.id, (row.id for row in linked))))
    record_track_changes(session, (row.id for row in linked))
    mark_unlinked(session, {row.image_id for row in linked})
    return unsettled


def _link(session: Session, volume: t.Volume, image_ids: Collection[int]) -> set[int]:
    """Link the sightings on these images with those around. Return the regions to settle."""
    frames = surroundings.frames_around(session, volume, image_ids)
    lock_all(session, t.Image, (frame.key for frame in frames))
    near = surroundings.load(session, volume, frames)
    regions = near.regions
    gone = [each for each in near.left_out if each.is_linked and each.image_id in image_ids]
    is_own = np.array([each.image_id in image_ids for each in regions], bool)
    loose_ids = {each.id for each in gone} | {
        each.id
        for each in regions
        if each.is_linked and each.status == Status.UNREVIEWED and each.image_id in image_ids
    }
    changes: dict[int, dict[str, Any]] = {each.id: _alone() for each in gone}
    unsettled: set[int] = set()
    if regions:
        pieces = pieces_of(session, [each.id for each in regions], loose_ids)
        together = defaultdict(list)
        for index, region in enumerate(regions):
            together[pieces[region.id]].append(index)
        linked = link(near.frames, near.sightings, [*together.values()])
        taken_names = {piece.name for piece in pieces.values()}
        tracks = _tracks(near, linked, [pieces[each.id] for each in regions], is_own)
        changes |= _changes(near, linked, is_own, tracks, taken_names)
        unsettled = {each.region_ids[0] for each in tracks if each.may_have_heirs()}
    _store(session, changes)
    return unsettled


def _alone() -> dict[str, Any]:
    return {"track": None, "is_linked": False, "is_doubtful": False}


def _tracks(
    near: Surroundings, linked: Tracks, pieces: Sequence[Piece], is_own: Bools
) -> list[Piece]:
    """Return the tracks that pass through the batch's own images. The others get their own turn."""
    places = {frame.key: place for place, frame in enumerate(near.frames)}
    numbers, wanted = linked.numbers.tolist(), set(linked.numbers[is_own].tolist())
    animals, met = defaultdict(list), set[Piece]()
    for index in sorted(range(len(pieces)), key=lambda i: places[near.regions[i].image_id]):
        if numbers[index] in wanted and pieces[index] not in met:
            met.add(pieces[index])
            animals[numbers[index]].append(pieces[index])
    return [track for each in animals.values() for track in united(each)]


def _changes(
    near: Surroundings,
    linked: Tracks,
    is_own: Bools,
    tracks: Sequence[Piece],
    taken_names: set[str | None],
) -> dict[int, dict[str, Any]]:
    """Return the columns to set in each region of these tracks."""
    indices = {region.id: index for index, region in enumerate(near.regions)}
    is_doubtful = are_doubtful(near.frames, near.sightings, linked)
    changes = defaultdict[int, dict[str, Any]](dict)
    for track in tracks:
        own = [indices[key] for key in track.region_ids if key in indices]
        name = track.name
        if len(track.region_ids) == 1 and not track.is_fixed:
            name = None
        elif name is None:
            earlier = (near.regions[index].track for index in own)
            name = (
                next((each for each in earlier if each not in taken_names), None) or unique_name()
            )
            taken_names.add(name)
        for key in track.region_ids:
            changes[key]["track"] = name
        persistence = np.log(len(track.region_ids) / (1 + linked.misses[own].max()))
        for index in own:
            region = near.regions[index]
            is_linked = name is not None and (region.is_linked or region.track is None)
            changes[region.id] |= {"is_linked": is_linked, "persistence": round(persistence, 2)}
            if is_own[index] or region.track != name:
                changes[region.id]["clarity"] = round(float(linked.clarity[index]), 3)
                changes[region.id]["is_doubtful"] = is_linked and bool(is_doubtful[index])
    return changes


def _store(session: Session, changes: dict[int, dict[str, Any]]) -> None:
    """Write the columns that differ from what the regions have."""
    names = "track", "is_linked", "is_doubtful", "clarity", "persistence"
    stored = select(t.Region.id, t.Region.image_id, *(getattr(t.Region, name) for name in names))
    rows, image_ids = {}, set()
    for key, image_id, *values in session.execute(stored.where(among(t.Region.id, changes))):
        before = dict(zip(names, values, strict=True))
        if before | changes[key] != before:
            rows[key] = before | changes[key]
            image_ids.add(image_id)
    lock_all(session, t.Image, image_ids)
    update_rows(session, t.Region, rows)
    record_track_changes(session, rows)
