"""Which frames may show the same seabed, or the same animals, as some chosen ones."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

import numpy as np
from sqlalchemy import select
from sqlalchemy.orm import Session, aliased

from benthoscope.api.review import Status
from benthoscope.arrays import Ints
from benthoscope_gateway.db import tables as t
from benthoscope_gateway.db.id_lists import among
from benthoscope_gateway.frames.derived import DerivedFrame, frame_index
from benthoscope_gateway.frames.overlap.stretches import earliest_assumed, unmeasured_in
from benthoscope_gateway.frames.path import PathImage, path_of


class Neighbours(NamedTuple):
    """Image ids. The chosen ones are among the `known`."""

    known: set[int]
    assumed: set[int]  # only because the overlap has not been measured there
    # For each chosen image: the place on the path of the first chosen one near it, and its own.
    stretches: dict[int, tuple[int, int]]


def neighbours_of(session: Session, volume: t.Volume, chosen: Collection[int]) -> Neighbours:
    """Return the frames that overlap the chosen ones, or share a scene or a track with them."""
    path = path_of(session, volume.id)
    images = {entry.image.id: entry.image for entry in path}
    ids, places = np.array([*images]), {key: place for place, key in enumerate(images)}
    frames = {frame.image_id: frame for frame in frame_index(session, volume).along_path()}
    is_chosen = np.isin(ids, [*chosen])
    in_scene = earliest_assumed(path, ())
    is_known = _within_reach(in_scene, is_chosen)
    firsts = {key: int(in_scene[places[key]]) for key in chosen}
    for key, others in _overlapping(frames, images, chosen):
        near = np.array([places[other] for other in others])
        is_known[near] = True
        firsts[key] = int(near[is_chosen[near]].min(initial=firsts[key]))
    known = {*ids[is_known].tolist(), *_on_the_same_tracks(session, chosen)}
    for frame in frames.values():
        if frame.unmatched_id and (frame.image_id in firsts or frame.unmatched_id in firsts):
            known |= {frame.image_id, frame.unmatched_id}
    is_assumed = _within_reach(earliest_assumed(path, unmeasured_in(volume, path)), is_chosen)
    stretches = {key: (first, places[key]) for key, first in firsts.items()}
    return Neighbours(known, {*ids[is_assumed].tolist()} - known, stretches)


def _within_reach(earliest: Ints, is_chosen: np.ndarray) -> np.ndarray:
    """Return which places a chosen one reaches back to, and which reach back to a chosen one."""
    places, end = np.arange(len(earliest)), len(earliest)
    reached = np.minimum.accumulate(np.where(is_chosen, earliest, end)[::-1])[::-1]
    last_chosen = np.maximum.accumulate(np.where(is_chosen, places, -1))
    return np.asarray((reached <= places) | (last_chosen >= earliest))


def _overlapping(
    frames: Mapping[int, DerivedFrame], images: Mapping[int, PathImage], chosen: Collection[int]
) -> Iterator[tuple[int, list[int]]]:
    """Yield each linked one of the chosen frames, with all that have some of their box in it."""
    members, wanted = defaultdict(list), defaultdict(list)
    for frame in frames.values():
        if frame.station_id:
            members[frame.station_id].append(frame.image_id)
    for key in chosen:
        if station_id := frames[key].station_id:
            wanted[station_id].append(key)
    for station_id, own in wanted.items():
        others, corners = [], []
        for other_station_id, *numbers in frames[station_id].nearby or ():
            for other in members[other_station_id]:
                width, height = images[other].width, images[other].height
                box = np.array([[0, width, width, 0], [0, 0, height, height], [1, 1, 1, 1]])
                corners.append(np.reshape(numbers, (3, 3)) @ _to_station(frames[other]) @ box)
                others.append(other)
        at_station, other_ids = np.array(corners), np.array(others)
        for key in own:
            carried = np.linalg.inv(_to_station(frames[key])) @ at_station
            # A corner behind the camera is taken to lie far out on its side.
            places = carried[:, :2] / np.maximum(carried[:, 2:], 1e-9)
            size = images[key].width, images[key].height
            meets = ((places.max(axis=2) > 0) & (places.min(axis=2) < size)).all(axis=1)
            meets &= carried[:, 2].max(axis=1) > 0
            meets &= ~np.isin(other_ids, frames[key].distinct_from_ids or ())
            yield key, other_ids[meets].tolist()


def _to_station(frame: DerivedFrame) -> np.ndarray:
    return np.reshape(frame.to_station or (), (3, 3))


def _on_the_same_tracks(session: Session, chosen: Collection[int]) -> list[int]:
    own = aliased(t.Region)
    tracks = select(own.track).where(among(own.image_id, chosen), own.status == Status.ACCEPTED)
    return [*session.scalars(select(t.Region.image_id).where(t.Region.track.in_(tracks)))]
