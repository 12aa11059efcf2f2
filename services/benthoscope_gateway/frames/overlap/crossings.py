"""Overlap where the path comes back to itself, which the frames' positions point to.

Each frame remembers which earlier frames it has been compared with for that. When positions change,
so do its candidates, and it is then due again.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache, partial
from itertools import groupby
from typing import NamedTuple
from zlib import crc32

from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from benthoscope.ecology.overlap import Features, features_of, likeness, register
from benthoscope.ecology.path import NEIGHBOURS
from benthoscope.ecology.registration import Registration
from benthoscope.errors import UnreadableImageError
from benthoscope.images.decoding import is_mosaic
from benthoscope.images.stored import open_image
from benthoscope.navigation.crossings import Crossings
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

_BATCH = 1000
_MOST_PIXELS_SIDE_BY_SIDE = 30_000_000
# Successive frames share most of their candidates.
_FEATURES_KEPT = 256
# One link is enough to chain a frame to its surroundings. A second bridges a break in that chain.
_MOST_LINKS = 2
# Positions may be metres off, so the candidates that look most alike are compared in full. So are
# the nearest, since a quick look can miss a match on bare mud.
_MOST_ALIKE, _NEAREST = 4, 2
# A frame without a scale is taken to be so large.
_COMMON_SIDE_M = 1.0


class _Check(NamedTuple):
    """A frame whose crossings are still to be looked for."""

    image: PathImage
    candidate_ids: list[int]  # nearest first
    neighbour_ids: list[int]  # Its links to any other frames are found anew.
    signature: str | None


class PathCrossings:
    """What the present positions say of a volume's path."""

    def __init__(self, session: Session, volume: t.Volume, path: Sequence[PathEntry]) -> None:
        image, self._ids = t.Image, [entry.image.id for entry in path]
        known = select(image.id, image.latitude, image.longitude, image.crossings_checked).where(
            image.volume_id == volume.id,
            image.latitude.is_not(None) | image.crossings_checked.is_not(None),
        )
        rows = session.connection().execute(known).all() if rules_of(volume).checks_overlap else ()
        positions = {key: (y, x) for key, y, x, _ in rows if y is not None and x is not None}
        self._crossings = _crossings_of(path, positions)
        # Until these are checked, their overlap is not known.
        self.due = [*self._due(path, {key: checked for key, _, _, checked in rows})]

    def unmatched(
        self,
        areas_m2: Mapping[int, float | None],
        links: Iterable[tuple[int, int]],
        distinct: Mapping[int, Iterable[int]],
    ) -> dict[int, int]:
        """Return the frames that lie on an earlier pass without a match, each with a frame of it.

        All go by image ids. `areas_m2` has the usable frames that are linked to any other. Each of
        the `links` is a frame and an earlier one that it overlaps.
        """
        if not self._crossings.candidates:
            return {}
        places = {key: place for place, key in enumerate(self._ids)}
        found = self._crossings.unmatched(
            {places[key]: m2**0.5 if m2 else _COMMON_SIDE_M for key, m2 in areas_m2.items()},
            ((places[key], places[earlier]) for key, earlier in links),
            (
                (places.get(key, -1), places.get(o, -1))
                for key, own in distinct.items()
                for o in own
            ),
        )
        return {self._ids[place]: self._ids[earlier] for place, earlier in found.items()}

    def _due(
        self, path: Sequence[PathEntry], checked: Mapping[int, str | None]
    ) -> Iterator[_Check]:
        hashes = [crc32(entry.image.sha256.encode()) for entry in path]
        for place, entry in enumerate(path):
            candidates = self._crossings.candidates.get(place, ())
            signature = f"{sum(map(hashes.__getitem__, candidates)):x}" if candidates else None
            if signature != checked.get(entry.image.id):
                neighbour_ids = self._ids[max(0, place - NEIGHBOURS) : place]
                candidate_ids = [self._ids[at] for at in candidates]
                yield _Check(entry.image, candidate_ids, neighbour_ids, signature)


def check_crossings(attempt: Attempt, volume_id: int) -> bool:
    """Check a batch of frames, and return whether there was any. Measure their neighbours first."""
    with attempt.backends.db.reading() as session:
        volume = session.get_one(t.Volume, volume_id)
        due = PathCrossings(session, volume, path_of(session, volume_id)).due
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


def _crossings_of(
    path: Sequence[PathEntry], positions: dict[int, tuple[float, float]]
) -> Crossings:
    places = [
        place
        for place, entry in enumerate(path)
        if entry.image.id in positions and entry.image.seabed_share is not None
    ]
    transects = [
        [Waypoint(_seconds(path[at].image), *positions[path[at].image.id]) for at in own]
        for _, own in groupby(places, lambda place: path[place].transect)
    ]
    return Crossings(transects, places, NEIGHBOURS)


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
    if not check.candidate_ids or not (own := features(check.image.id)):
        return {}
    readable = {key: each for key in check.candidate_ids if (each := features(key))}
    by_likeness = sorted(readable, key=lambda key: -likeness(readable[key], own))
    links = {}
    for key in dict.fromkeys([*by_likeness[:_MOST_ALIKE], *[*readable][:_NEAREST]]):
        if found := register(readable[key], own, any_heading=True):
            links[key] = found
        if len(links) == _MOST_LINKS:
            break
    return links


def _store(session: Session, check: _Check, links: dict[int, Registration]) -> None:
    image_id, named = check.image.id, {check.image.id, *links}
    lock_all(session, t.Image, named)
    if {*session.scalars(select(t.Image.id).where(t.Image.id.in_(named)))} != named:
        return  # One of them has been deleted, so the candidates are others now.
    lost = (
        t.Overlap.image_id == image_id,
        t.Overlap.earlier_id.not_in([*check.neighbour_ids, *links]),
    )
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
