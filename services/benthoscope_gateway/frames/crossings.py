"""Overlap where the path comes back to itself, which the frames' positions point to.

Each frame remembers which earlier frames it has been compared with for that. When positions change,
so do its candidates, and it is then due again.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.ecology.overlap import Features, features_of, register
from benthoscope.ecology.path import NEIGHBOURS
from benthoscope.ecology.registration import Registration
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import is_mosaic
from benthoscope.images.stored import open_image
from benthoscope.navigation.crossings import crossing_candidates
from benthoscope.navigation.distances import Waypoint
from benthoscope.navigation.logs import seconds_of
from benthoscope.parallel import overlapped
from benthoscope_gateway.backends import Backends
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.batches import lock_all
from benthoscope_gateway.db.database import insert_missing
from benthoscope_gateway.frames.path import PathEntry, PathImage, path_of, rules_of
from benthoscope_gateway.frames.unlinked import mark_unlinked
from benthoscope_gateway.tasks.attempt import Attempt
from benthoscope_gateway.volumes.images import image_ref

_HASH_DIGITS = 8
_BATCH = 1000
_MOST_PIXELS_SIDE_BY_SIDE = 30_000_000
# Successive frames share most of their candidates.
_FEATURES_KEPT = 64
# One link is enough to chain a frame to its surroundings. A second bridges a break in that chain.
_MOST_LINKS = 2


class _Check(NamedTuple):
    """A frame whose crossings are still to be looked for."""

    image: PathImage
    candidates: list[PathImage]
    outdated: list[int]  # the earlier frames of the links that it had, which are found anew

    @property
    def signature(self) -> str | None:
        return " ".join(sorted(each.sha256[:_HASH_DIGITS] for each in self.candidates)) or None


def unchecked_crossings(session: Session, volume: t.Volume, path: Sequence[PathEntry]) -> set[int]:
    """Return the ids of the images whose overlap is not known until their crossings are checked."""
    return {check.image.id for check in _due(session, volume, path)}


def check_crossings(attempt: Attempt, volume_id: int) -> bool:
    """Check a batch of frames, and return whether there was any. Measure their neighbours first."""
    with attempt.backends.db.reading() as session:
        due = _due(session, session.get_one(t.Volume, volume_id), path_of(session, volume_id))
    features = lru_cache(_FEATURES_KEPT)(partial(_features, attempt.backends))
    checked = overlapped(
        lambda check: (check, _links(check, features)),
        due[:_BATCH],
        alone=lambda check: check.image.width * check.image.height > _MOST_PIXELS_SIDE_BY_SIDE,
    )
    total = None
    for check, links in checked:
        with attempt.transaction() as (session, task):
            total = total or task.done + len(due)
            _store(session, check, links)
            attempt.report(task, task.done + 1, total)
    return bool(due)


def _due(session: Session, volume: t.Volume, path: Sequence[PathEntry]) -> list[_Check]:
    if not rules_of(volume).checks_overlap:
        return []
    image = t.Image
    known = select(image.id, image.latitude, image.longitude, image.crossings_checked).where(
        image.volume_id == volume.id,
        image.latitude.is_not(None) | image.crossings_checked.is_not(None),
    )
    rows = session.connection().execute(known).all()
    positions = {row.id: (row.latitude, row.longitude) for row in rows if None not in row[1:3]}
    checked = {row.id: row.crossings_checked for row in rows}
    candidates = _candidates(path, positions)
    places = {entry.image.sha256[:_HASH_DIGITS]: place for place, entry in enumerate(path)}
    due = []
    for place, entry in enumerate(path):
        check = _Check(entry.image, [path[at].image for at in candidates.get(place, ())], [])
        if check.signature != (before := checked.get(entry.image.id)):
            earlier = (places[name] for name in (before or "").split() if name in places)
            # A frame that has become a neighbour is linked as one.
            check.outdated.extend(
                path[at].image.id for at in earlier if not 0 < place - at <= NEIGHBOURS
            )
            due.append(check)
    return due


def _candidates(
    path: Sequence[PathEntry], positions: dict[int, tuple[float, float]]
) -> dict[int, list[int]]:
    """Return the places on the path of the earlier frames to compare with, by a frame's place."""
    places = [
        place
        for place, entry in enumerate(path)
        if entry.image.id in positions and entry.image.seabed_share is not None
    ]
    transects = [
        [Waypoint(_seconds(path[at].image), *positions[path[at].image.id]) for at in own]
        for _, own in groupby(places, lambda place: path[place].transect)
    ]
    return crossing_candidates(transects, places, NEIGHBOURS)


def _seconds(image: PathImage) -> float | None:
    return seconds_of(image.taken_at) if image.taken_at else image.video_time_s


def _features(backends: Backends, image_id: int) -> Features | None:
    with backends.db.reading() as session:
        image = session.get(t.Image, image_id)
        if image is None or is_mosaic(image.width, image.height):
            return None
        ref = image_ref(image)
    with suppress(UnreadableImageError):
        return features_of(open_image(backends.store, ref)[:, :])
    return None


def _links(check: _Check, features: Callable[[int], Features | None]) -> dict[int, Registration]:
    """Return the motions from those candidates that show the same seabed, by their ids."""
    links = {}
    for candidate in check.candidates:
        own, earlier = features(check.image.id), features(candidate.id)
        if own and earlier and (found := register(earlier, own, any_heading=True)):
            links[candidate.id] = found
        if len(links) == _MOST_LINKS:
            break
    return links


def _store(session: Session, check: _Check, links: dict[int, Registration]) -> None:
    image_id, named = check.image.id, {check.image.id, *links}
    lock_all(session, t.Image, named)
    if {*session.scalars(select(t.Image.id).where(t.Image.id.in_(named)))} != named:
        return  # One of them has been deleted, so the candidates are others now.
    lost = t.Overlap.image_id == image_id, t.Overlap.earlier_id.in_({*check.outdated} - {*links})
    if session.scalar(select(t.Overlap.id).where(*lost).limit(1)):
        mark_unlinked(session, [image_id], cuts=True)
        session.execute(delete(t.Overlap).where(*lost))
    if links:
        rows = [{"image_id": image_id, "earlier_id": k, **v.columns()} for k, v in links.items()]
        insert_missing(session, t.Overlap, rows)
        mark_unlinked(session, [image_id])
    session.execute(
        update(t.Image).filter_by(id=image_id).values(crossings_checked=check.signature)
    )
